"""`ferpy train`, `evaluate`, `compare` and `stages`. scikit-learn loads only when one runs."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

import ferpy
from ferpy.cli.console import progress, tell
from ferpy.cli.options import OVERWRITE, SENSITIVITY, Decorator, finding_faces, option, section
from ferpy.files import one_line

_METHODS = "embedding, merged, eyes, mouth, rsb, polynomials, coefficients, units"
_ALL_METHODS = f"{_METHODS}, voting, pca, gabor"
_CLASSIFIERS = "mlp, svm, svm-ovr, 1nn, knn, tree, forest, adaboost, boosting"

_CASCADE = option("--cascade", Path, "Find faces with this Haar cascade, as the papers do.")
_READING_DATA = (
    option("--labels", str, "Use only these labels, separated by commas."),
    option("--cropped", bool, "The images are face crops; do not search them."),
    option("--seed", click.IntRange(0), "Of the folds and the classifiers.", 0),
    option("--threads", click.IntRange(1), "Photos read at once; by default, one a core."),
)


def _scoring(*choices: dict[str, Any]) -> Decorator:
    return section(
        "Scoring",
        *choices,
        option("--model", str, "Score this finished model as it is.", metavar="builtin|FILE"),
        option(
            "--person", str, r"Finds the person in each path, such as '/(\d+)_'.", metavar="REGEX"
        ),
        option("--by-person/--mix-people", bool, "Keep each person in one fold.", True),
        option("--folds", click.IntRange(2), "By default 5, or as many as the data allows."),
        option(
            "--split", str, "Score this part of the set, without folds.", metavar="test|validation"
        ),
        option("--estimate-units", bool, "Take action units from photos, even beside coded ones."),
        *_READING_DATA,
        option("--format printed", click.Choice(["table", "json"]), "Of what is printed.", "table"),
        option("--json", Path, "Also write the results here."),
        option("--report", Path, "Also write an HTML report here."),
        OVERWRITE,
    )


@click.argument("data", type=Path)
@section(
    "Training",
    option("--output -o", Path, "The model file to write.", required=True),
    option("--method", str, f"{_METHODS}.", "embedding"),
    option("--split", str, "Use only these parts of the set, such as train."),
    *_READING_DATA,
    OVERWRITE,
)
@finding_faces(_CASCADE)
def train(output: Path, **options: Any) -> None:
    """Train a model on your own labels, for `--model` and for the C++ core.

    DATA is a folder for each label, a CSV of paths and labels, or a public set.
    """
    training = _run(ferpy.train, output=output, **options)
    _tell_of_files(training.skipped, training.remarks)
    counts = ", ".join(f"{label} {count}" for label, count in training.labels.items())
    skipped = f"{len(training.skipped)} skipped"
    print(one_line(f"Saved {output}: {training.method}; {counts}; {skipped}."))
    if unseen := [part for part, seen in training.covers._asdict().items() if not seen]:
        print(f"It gives no expression for a face with covered {' or '.join(unseen)}.")
    print("`ferpy evaluate` tells how well it does on faces that it has not seen.")


@click.argument("data", type=Path)
@_scoring(
    option("--method", str, f"{_ALL_METHODS}. The default is embedding, or units."),
    option("--classifier", str, f"{_CLASSIFIERS}. Each method has a default."),
)
@finding_faces(_CASCADE, SENSITIVITY)
def evaluate(**options: Any) -> None:
    """Score a finished model on your labels, or cross-validate one method by person.

    DATA is as for `ferpy train`.
    """
    _print_evaluation(ferpy.evaluate, **options)


@click.argument("data", type=Path)
@_scoring(
    option("--methods", str, f"Some of {_ALL_METHODS}, builtin. By default, all that apply."),
    option("--classifiers", str, f"Some of {_CLASSIFIERS}; or all."),
)
@finding_faces(_CASCADE, SENSITIVITY)
def compare(**options: Any) -> None:
    """Score the methods and the built-in model side by side, on the same folds.

    DATA is as for `ferpy train`.
    """
    _print_evaluation(ferpy.compare, **options)


@click.argument("photo", type=Path)
@section("Output", option("--output -o", Path, "The picture to write.", required=True), OVERWRITE)
@finding_faces(_CASCADE)
def stages(**options: Any) -> None:
    """Draw each stage of the published methods for a photo's largest face."""
    ferpy.draw_stages(**_for_the_library(**options))


def _for_the_library(cascade: Path | None, **options: Any) -> dict[str, Any]:
    if cascade and options["detector"]:
        raise click.UsageError("give --cascade or --detector, not both")
    if cascade:
        options["detector"] = ferpy.HaarDetector(cascade, options["min_face"])
    return options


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
