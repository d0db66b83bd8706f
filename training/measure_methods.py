"""Writes the tables and the picture of docs/methods.md: `python -m training.measure_methods`.

It needs the shared folder, and CK+ in `ckplus` under FERPY_SETS.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline

import fercore
import ferpy
from bench.tables import ROOT, write_table
from ferpy.cli.info import sample_portrait
from ferpy.data.dataset import Sample
from ferpy.images import read_image
from ferpy.study.catalogue import fitted
from ferpy.study.scoring import Result
from training.data import shared_folder
from training.scored_sets import london, london_landmarks, london_subjects
from training.sets import set_folder

CLASSES = {
    "six": ("anger", "disgust", "fear", "happiness", "sadness", "surprise"),
    "three": ("anger", "happiness", "surprise"),
}
# What the table calls it, the classes, the method, the classifier, and the paper's own figure.
METHODS = [
    ("Merged image + MLP", "six", "merged", "mlp", "84%"),
    ("Eye band + MLP", "six", "eyes", "mlp", "80.6%"),
    ("Mouth band + MLP", "six", "mouth", "mlp", "68%"),
    ("RSB + SVM", "six", "rsb", "svm", "about 87.7%"),
    ("PCA + SVM", "six", "pca", "svm", "lower than RSB"),
    ("Gabor + SVM", "six", "gabor", "svm", "lower than RSB"),
    ("Curve points + SVM", "three", "polynomials", "svm", ""),
    ("Curve points + MLP", "three", "polynomials", "mlp", "92.4%"),
    ("Curve points + 1-NN", "three", "polynomials", "1nn", "92.4%"),
    ("Curve points + tree", "three", "polynomials", "tree", "87.3%"),
    ("Coefficients + 1-NN", "three", "coefficients", "1nn", "88.6%"),
    ("Vote on action units from pixels + SVM", "six", "units", "svm", ""),
    ("Vote of the merged image's bands + SVM", "six", "voting", "svm", ""),
    ("The built-in embedding + MLP", "six", "embedding", "mlp", ""),
    ("The built-in model, as it is", "six", "builtin", None, ""),
]
VOTERS = {
    "svm": ("SVM", "86.4%"),
    "forest": ("Random forest", "92.1%"),
    "knn": ("7-NN", "85.8%"),
    "tree": ("Decision tree", "84.4%"),
    "adaboost": ("AdaBoost", "74.9%"),
    "boosting": ("Gradient boosting", "94.8%"),
}
LIGHTS = {"As taken": (1, 0), "At 40% brightness": (0.4, 0), "60 levels brighter": (1, 60)}


def _is_even(person: str | None) -> bool:
    return int(str(person).lstrip("S")) % 2 == 0


def write_methods(folder: Path, samples: Sequence[Sample]) -> None:
    six = [method for _, classes, method, _, _ in METHODS if classes == "six"]
    evaluations = {
        "six": ferpy.compare(folder, six, labels=CLASSES["six"]),
        "three": ferpy.compare(
            folder, "polynomials,coefficients", "svm,mlp,1nn,tree", labels=CLASSES["three"]
        ),
    }
    rows = []
    for title, classes, method, classifier, paper in METHODS:
        evaluation = evaluations[classes]
        (result,) = (
            r for r in evaluation.results if (r.method, r.classifier) == (method, classifier)
        )
        even = {s.name for s in samples if s.label in CLASSES[classes] and _is_even(s.person)}
        even -= {name for name, _ in evaluation.skipped}
        on_even = 1 - sum(mistake.name in even for mistake in result.mistakes) / len(even)
        faces = f"{classes}; {evaluation.faces}"
        rows.append([title, faces, _with_spread(result), f"{on_even:.1%}", paper])
    write_table("methods", ["Method", "Classes; faces", "All", "Even-numbered", "Paper"], rows)


def _with_spread(result: Result) -> str:
    return f"{result.accuracy:.1%} ± {100 * (result.accuracy_std or 0):.1f}"


def write_coded_units() -> None:
    table = shared_folder() / "data" / "action-units" / "ckplus_presence.csv"
    results = ferpy.compare(table, "units", VOTERS).results
    rows = [
        [title, *(f"{x:.1%}" for x in [*result.region_accuracies.values(), result.accuracy]), paper]
        for (title, paper), result in zip(VOTERS.values(), results, strict=True)
    ]
    write_table(
        "coded units", ["Classifier", "Eyes", "Mouth", "Face", "Vote", "Paper's vote"], rows
    )


def write_lighting(analyzer: ferpy.Analyzer, samples: Sequence[Sample]) -> None:
    """Trained on the photos as they are, and tested relit."""
    samples = [sample for sample in samples if sample.label in CLASSES["six"]]
    labels, people = np.array([s.label for s in samples]), [s.person for s in samples]
    curves = [(gain * np.arange(256) + lift).round().clip(0, 255) for gain, lift in LIGHTS.values()]
    crops = np.array(
        [
            [analyzer.align(curve.astype(np.uint8)[pixels], order)[0] for curve in curves]
            for pixels, order in (read_image(sample.image) for sample in samples)
        ]
    )
    splitter = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    even, rows = np.array([_is_even(person) for person in people]), []
    for lighting in "standardise", "adaptive", "otsu", "fixed":
        tables = [
            ferpy.MergedImage(lighting=lighting).transform(lit) for lit in crops.swapaxes(0, 1)
        ]
        is_right = np.zeros((len(LIGHTS), len(labels)), bool)
        for train, test in splitter.split(labels, labels, people):
            model = make_pipeline(ferpy.MLPClassifier(random_state=0))
            fitted(model, tables[0][train], labels[train])
            is_right[:, test] = [model.predict(table[test]) == labels[test] for table in tables]
        shares = (f"{hits.mean():.1%} ({hits[even].mean():.1%})" for hits in is_right)
        rows.append([f"`{lighting}`", *shares])
    write_table("lighting", ["`lighting`", *LIGHTS], rows)


def _true_curves(points: np.ndarray) -> list[np.ndarray]:
    """Points midway between each eyebrow's edges, and on each lip's outer edge."""

    def midline(upper: list[int], lower: list[int]) -> np.ndarray:
        x, top = points[upper].T
        edge = points[lower][points[lower, 0].argsort()]
        return np.asarray(np.c_[x, (top + np.interp(x, *edge.T)) / 2])

    brows = [
        midline([72, 73, 74, 75], [71, 83, 84, 76]),
        midline([78, 79, 80, 81], [77, 85, 86, 82]),
    ]
    return [*brows, points[87:94], points[104:109]]


def _curve_error(
    analyzer: ferpy.Analyzer, photo: Path, marked: np.ndarray, segmentation: str, fit_by: str
) -> float:
    """The curves' mean vertical distance from their landmarks, in distances between the pupils.
    NaN unless all four are found."""
    pixels, order = read_image(photo)
    faces = analyzer.locate(pixels, order)
    to_image = analyzer.crop_to_image(faces)[0]
    points = (marked - to_image[:, 2]) @ np.linalg.inv(to_image[:, :2]).T
    crop = analyzer.align(pixels, order, faces=faces)[0]
    curves = fercore.find_contours(crop, segmentation, fit_by)[0]
    misses = [
        abs(np.polyval(curve[3::-1], true[:, 0]) - true[:, 1]).mean()
        for curve, true in zip(curves, _true_curves(points), strict=True)
    ]
    return float(np.mean(misses) / np.linalg.norm(points[0] - points[1]))


def london_curves(
    analyzer: ferpy.Analyzer, segmentation: str = "adaptive", fit_by: str = "least_squares"
) -> dict[str, dict[str, Any]]:
    """For each group of the London set's people, how many have all four curves, and how closely."""
    subjects, marked = london_subjects(), london_landmarks()
    groups: dict[str, list[float]] = {"all": [], "even-numbered": []}
    groups |= {name: [] for name in sorted({row["face_eth"] for row in subjects.values()})}
    for photo in (photo for photo in london() if photo.label == "neutral"):
        error = _curve_error(analyzer, photo.path, marked[photo.path.name], segmentation, fit_by)
        groups["all"].append(error)
        groups[subjects[photo.person]["face_eth"]].append(error)
        if photo.person % 2 == 0:
            groups["even-numbered"].append(error)

    def summary(errors: np.ndarray) -> dict[str, Any]:
        found = errors[np.isfinite(errors)]
        median = np.median(found) if len(found) else None
        return {"people": len(errors), "found": len(found) / len(errors), "median_error": median}

    return {name: summary(np.array(errors)) for name, errors in groups.items()}


def _heading(group: str) -> str:
    return group.replace("_", " ").capitalize().replace("asian", "Asian")


def write_curves(analyzer: ferpy.Analyzer) -> None:
    def cell(figures: dict[str, Any]) -> str:
        error = f"; {figures['median_error']:.1%}" if figures["found"] else ""
        return f"{figures['found']:.0%}{error}"

    ours, papers = london_curves(analyzer), london_curves(analyzer, "paper", "newton")
    rows = [
        [
            _heading(name),
            figures["people"],
            cell(figures),
            cell(papers[name]),
        ]
        for name, figures in ours.items()
    ]
    write_table(
        "curves", ["People", "Number", "All four found; median error", "Paper's form"], rows
    )


def main() -> None:
    analyzer, folder = ferpy.Analyzer(), set_folder("ckplus")
    samples = ferpy.read_dataset(folder).samples
    write_methods(folder, samples)
    write_coded_units()
    write_lighting(analyzer, samples)
    write_curves(analyzer)
    ferpy.draw_stages(sample_portrait(), ROOT / "docs" / "stages.jpg", overwrite=True)


if __name__ == "__main__":
    main()
