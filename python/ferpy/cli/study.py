"""`ferpy train`, `evaluate`, `compare` and `stages`. scikit-learn loads only when one runs."""

from __future__ import annotations

import json
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import fercore
from ferpy.analyzer import Analyzer
from ferpy.cli.console import progress, tell
from ferpy.files import as_text, check_outputs, one_line, replacing

if TYPE_CHECKING:
    from ferpy.study.corpus import Corpus


class Format(StrEnum):
    table = "table"
    json = "json"


_METHODS = "embedding, merged, eyes, mouth, rsb, polynomials, coefficients"
_ALL_METHODS = f"{_METHODS}, voting, pca, gabor, or units for action units"
_CLASSIFIERS = "mlp, svm, svm-ovr, 1nn, knn, tree, forest, adaboost, boosting"

Data = Annotated[
    Path, Argument(help="A folder for each label, a CSV of paths and labels, or a public set.")
]
Labels = Annotated[str | None, Option(help="Use only these labels, separated by commas.")]
Person = Annotated[
    str | None, Option(metavar="REGEX", help=r"Finds the person in each path, such as '/(\d+)_'.")
]
Cropped = Annotated[
    bool, Option("--cropped", help="The images are face crops; do not search them.")
]
Cascade = Annotated[
    Path | None, Option(help="Find faces with this Haar cascade, as the papers do.")
]
Seed = Annotated[int, Option(min=0, help="Of the folds and the classifiers.")]
Folds = Annotated[int, Option(min=2)]
ByPerson = Annotated[bool, Option("--by-person/--mix-people", help="Keep each person in one fold.")]
Printed = Annotated[Format, Option("--format", help="Of what is printed.")]
Json = Annotated[Path | None, Option("--json", help="Also write the results here.")]
Html = Annotated[Path | None, Option("--report", help="Also write an HTML report with plots here.")]


def train(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    method: Annotated[str, Option(help=f"{_METHODS}.")] = "embedding",
    labels: Labels = None,
    cropped: Cropped = False,
    cascade: Cascade = None,
    seed: Seed = 0,
) -> None:
    """Teach a model your own labels, for `--model` and for the C++ core."""
    from sklearn.pipeline import Pipeline

    from ferpy.methods.saving import save_model
    from ferpy.study.catalogue import METHODS, TRAINABLE, check_name, learner
    from ferpy.study.evaluation import fitted

    method = check_name("method", method, TRAINABLE)
    corpus = _image_corpus(data, [method], labels, None, cropped, cascade, [output])
    _tell_skipped(corpus)
    counts = Counter(corpus.labels.tolist())
    if len(counts) > fercore.MAX_LABELS:
        raise ValueError(
            f"{data}: has {len(counts)} labels, and a model holds {fercore.MAX_LABELS}"
        )
    tell(f"Training on {len(corpus.labels)} faces...")
    model = fitted(learner(method, "mlp", seed), corpus.features[method], corpus.labels)
    save_model(Pipeline([("features", METHODS[method].features), *model.steps]), output)
    listed = ", ".join(f"{label} {count}" for label, count in sorted(counts.items()))
    print(one_line(f"Saved {output}: {method}; {listed}; {len(corpus.skipped)} skipped."))
    print("`ferpy evaluate` tells how well it does on faces that it has not seen.")


def evaluate(
    data: Data,
    method: Annotated[
        str | None, Option(help=f"{_ALL_METHODS}. The default is embedding, or units.")
    ] = None,
    classifier: Annotated[
        str | None, Option(help=f"{_CLASSIFIERS}. Each method has a default.")
    ] = None,
    labels: Labels = None,
    person: Person = None,
    by_person: ByPerson = True,
    folds: Folds = 5,
    cropped: Cropped = False,
    cascade: Cascade = None,
    seed: Seed = 0,
    kind: Printed = Format.table,
    json_file: Json = None,
    report: Html = None,
) -> None:
    """Cross-validate one method, with no person in both training and test."""
    method = method or ("units" if _is_only_action_units(data) else "embedding")
    compare(
        data,
        method,
        classifier,
        labels,
        person,
        by_person,
        folds,
        cropped,
        cascade,
        seed,
        kind,
        json_file,
        report,
    )


def compare(
    data: Data,
    methods: Annotated[
        str | None, Option(help=f"Some of {_ALL_METHODS}. By default, all that apply.")
    ] = None,
    classifiers: Annotated[str | None, Option(help=f"Some of {_CLASSIFIERS}; or all.")] = None,
    labels: Labels = None,
    person: Person = None,
    by_person: ByPerson = True,
    folds: Folds = 5,
    cropped: Cropped = False,
    cascade: Cascade = None,
    seed: Seed = 0,
    kind: Printed = Format.table,
    json_file: Json = None,
    report: Html = None,
) -> None:
    """Cross-validate the methods side by side, on the same folds."""
    from ferpy.study import corpus as corpora
    from ferpy.study import evaluation
    from ferpy.study import report as reports
    from ferpy.study.catalogue import CLASSIFIERS, METHODS, UNITS, check_name

    names = [check_name("method", name, list(METHODS)) for name in _listed(methods)]
    if not names:
        names = (
            [UNITS] if _is_only_action_units(data) else [name for name in METHODS if name != UNITS]
        )
        classifiers = classifiers or ("all" if names == [UNITS] else None)
    chosen = list(CLASSIFIERS) if classifiers == "all" else _listed(classifiers)
    chosen = [check_name("classifier", name, list(CLASSIFIERS)) for name in chosen]
    pairs = [
        (name, classifier) for name in names for classifier in chosen or [METHODS[name].classifier]
    ]
    if names == [UNITS]:
        check_outputs([json_file, report], data.rglob("*") if data.is_dir() else [data])
        corpus = corpora.from_action_units(data, _listed(labels))
    elif UNITS in names:
        raise ValueError("units reads action units, not images; run it on its own")
    else:
        corpus = _image_corpus(data, names, labels, person, cropped, cascade, [json_file, report])
    _tell_skipped(corpus)

    with progress() as show:
        results = evaluation.evaluate(corpus, pairs, folds, by_person, seed, show)
    if json_file:
        with replacing(json_file) as draft:
            draft.write_text(json.dumps(results, indent=2) + "\n")
    if report:
        with replacing(report) as draft:
            draft.write_text(
                reports.as_html(results, f"ferpy on {as_text(data.resolve().name)}"), "utf-8"
            )
    print(json.dumps(results, indent=2) if kind is Format.json else reports.as_table(results))


def stages(
    photo: Path, output: Annotated[Path, Option("--output", "-o", help="The picture to write.")]
) -> None:
    """Draw each stage of the published methods for a photo's largest face."""
    from ferpy.study.stages import draw_stages

    check_outputs([output], [photo])
    crops = Analyzer().align(photo)
    if not len(crops):
        raise ValueError(f"{photo}: no face found")
    draw_stages(crops[0], output)


def _listed(names: str | None) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in (names or "").split(",") if name.strip()))


def _is_only_action_units(data: Path) -> bool:
    from ferpy.data.action_units import has_action_units
    from ferpy.folders import walk
    from ferpy.kinds import kind_by_name

    return not (
        data.is_dir() and "photo" in map(kind_by_name, walk(str(data)))
    ) and has_action_units(data)


def _image_corpus(
    data: Path,
    methods: list[str],
    labels: str | None,
    person: str | None,
    cropped: bool,
    cascade: Path | None,
    outputs: list[Path | None],
) -> Corpus:
    from ferpy.data.layouts import read_dataset
    from ferpy.haar import HaarDetector
    from ferpy.study.corpus import from_images

    dataset = read_dataset(data, person)
    images = [sample.image for sample in dataset.samples if isinstance(sample.image, Path)]
    check_outputs(outputs, [data, *images, *([cascade] if cascade else [])])
    if cropped:
        dataset.samples = [sample._replace(cropped=True) for sample in dataset.samples]
    analyzer = Analyzer(detector=HaarDetector(cascade) if cascade else None)
    with progress() as show:
        return from_images(dataset, methods, analyzer, _listed(labels), show)


def _tell_skipped(corpus: Corpus) -> None:
    for name, reason in corpus.skipped:
        tell(f"Skipped {name}: {reason}")
    for note in corpus.notes:
        tell(note)
