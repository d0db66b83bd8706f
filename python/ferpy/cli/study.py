"""`ferpy train`, `evaluate`, `compare` and `stages`. scikit-learn loads only when one runs.

Each option has the name of the library's argument, so the commands hand theirs on as they are.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

import ferpy
from ferpy.cli.console import progress, tell
from ferpy.cli.options import (
    BitDepth,
    Detector,
    MinFace,
    Overwrite,
    Rotate,
    Sensitivity,
    Threshold,
    rotation,
)
from ferpy.files import one_line

_METHODS = "embedding, merged, eyes, mouth, rsb, polynomials, coefficients, units"
_ALL_METHODS = f"{_METHODS}, voting, pca, gabor"
_CLASSIFIERS = "mlp, svm, svm-ovr, 1nn, knn, tree, forest, adaboost, boosting"

Data = Annotated[
    Path, Argument(help="A folder for each label, a CSV of paths and labels, or a public set.")
]
Finished = Annotated[
    str | None, Option(metavar="builtin|FILE", help="Score this finished model as it is.")
]
Labels = Annotated[str | None, Option(help="Use only these labels, separated by commas.")]
Person = Annotated[
    str | None, Option(metavar="REGEX", help=r"Finds the person in each path, such as '/(\d+)_'.")
]
ByPerson = Annotated[bool, Option("--by-person/--mix-people", help="Keep each person in one fold.")]
Folds = Annotated[int | None, Option(min=2, help="By default 5, or as many as the data allows.")]
Split = Annotated[
    str | None, Option(metavar="test|validation", help="Score this part of the set, without folds.")
]
Cropped = Annotated[
    bool, Option("--cropped", help="The images are face crops; do not search them.")
]
EstimateUnits = Annotated[
    bool, Option("--estimate-units", help="Take action units from photos, even beside coded ones.")
]
Cascade = Annotated[
    Path | None, Option(help="Find faces with this Haar cascade, as the papers do.")
]
Seed = Annotated[int, Option(min=0, help="Of the folds and the classifiers.")]
Threads = Annotated[int | None, Option(min=1, help="Photos read at once; by default, one a core.")]
Printed = Annotated[Literal["table", "json"], Option("--format", help="Of what is printed.")]
Json = Annotated[Path | None, Option(help="Also write the results here.")]
Html = Annotated[Path | None, Option(help="Also write an HTML report here.")]


def train(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    method: Annotated[str, Option(help=f"{_METHODS}.")] = "embedding",
    labels: Labels = None,
    split: Annotated[
        str | None, Option(help="Use only these parts of the set, such as train.")
    ] = None,
    cropped: Cropped = False,
    seed: Seed = 0,
    threads: Threads = None,
    overwrite: Overwrite = False,
    cascade: Cascade = None,
    detector: Detector = None,
    min_face: MinFace = 32,
    threshold: Threshold = None,
    rotate: Rotate = "0",
    bit_depth: BitDepth = None,
) -> None:
    """Train a model on your own labels, for `--model` and for the C++ core."""
    training = _run(ferpy.train, **locals())
    _tell_of_files(training.skipped, training.remarks)
    counts = ", ".join(f"{label} {count}" for label, count in training.labels.items())
    skipped = f"{len(training.skipped)} skipped"
    print(one_line(f"Saved {output}: {training.method}; {counts}; {skipped}."))
    if unseen := [part for part, seen in training.covers._asdict().items() if not seen]:
        print(f"It gives no expression for a face with covered {' or '.join(unseen)}.")
    print("`ferpy evaluate` tells how well it does on faces that it has not seen.")


def evaluate(
    data: Data,
    method: Annotated[
        str | None, Option(help=f"{_ALL_METHODS}. The default is embedding, or units.")
    ] = None,
    classifier: Annotated[
        str | None, Option(help=f"{_CLASSIFIERS}. Each method has a default.")
    ] = None,
    model: Finished = None,
    labels: Labels = None,
    person: Person = None,
    by_person: ByPerson = True,
    folds: Folds = None,
    split: Split = None,
    cropped: Cropped = False,
    estimate_units: EstimateUnits = False,
    seed: Seed = 0,
    threads: Threads = None,
    printed: Printed = "table",
    json: Json = None,
    report: Html = None,
    overwrite: Overwrite = False,
    cascade: Cascade = None,
    detector: Detector = None,
    min_face: MinFace = 32,
    threshold: Threshold = None,
    sensitivity: Sensitivity = 1.0,
    rotate: Rotate = "0",
    bit_depth: BitDepth = None,
) -> None:
    """Score a finished model on your labels, or cross-validate one method by person."""
    _print_evaluation(ferpy.evaluate, **locals())


def compare(
    data: Data,
    methods: Annotated[
        str | None, Option(help=f"Some of {_ALL_METHODS}, builtin. By default, all that apply.")
    ] = None,
    classifiers: Annotated[str | None, Option(help=f"Some of {_CLASSIFIERS}; or all.")] = None,
    model: Finished = None,
    labels: Labels = None,
    person: Person = None,
    by_person: ByPerson = True,
    folds: Folds = None,
    split: Split = None,
    cropped: Cropped = False,
    estimate_units: EstimateUnits = False,
    seed: Seed = 0,
    threads: Threads = None,
    printed: Printed = "table",
    json: Json = None,
    report: Html = None,
    overwrite: Overwrite = False,
    cascade: Cascade = None,
    detector: Detector = None,
    min_face: MinFace = 32,
    threshold: Threshold = None,
    sensitivity: Sensitivity = 1.0,
    rotate: Rotate = "0",
    bit_depth: BitDepth = None,
) -> None:
    """Score the methods and the built-in model side by side, on the same folds."""
    _print_evaluation(ferpy.compare, **locals())


def stages(
    photo: Path,
    output: Annotated[Path, Option("--output", "-o", help="The picture to write.")],
    overwrite: Overwrite = False,
    cascade: Cascade = None,
    detector: Detector = None,
    min_face: MinFace = 32,
    threshold: Threshold = None,
    rotate: Rotate = "0",
    bit_depth: BitDepth = None,
) -> None:
    """Draw each stage of the published methods for a photo's largest face."""
    ferpy.draw_stages(**_for_the_library(**locals()))


def _for_the_library(cascade: Path | None, rotate: str, **options: Any) -> dict[str, Any]:
    if cascade and options["detector"]:
        raise BadParameter("give --cascade or --detector, not both")
    if cascade:
        options["detector"] = ferpy.HaarDetector(cascade, options["min_face"])
    return {**options, "rotate": rotation(rotate)}


def _run(work: Callable[..., Any], **options: Any) -> Any:
    with progress() as show:
        return work(**_for_the_library(**options), progress=show)


def _print_evaluation(work: Callable[..., Any], printed: str, **options: Any) -> None:
    evaluation = _run(work, **options)
    _tell_of_files(evaluation.skipped, evaluation.remarks)
    print(evaluation.to_json() if printed == "json" else evaluation)


def _tell_of_files(skipped: Iterable[tuple[str, str]], remarks: Iterable[str]) -> None:
    for name, reason in skipped:
        tell(f"Skipped {name}: {reason}")
    for remark in remarks:
        tell(remark)
