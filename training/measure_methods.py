"""Figures of the published methods that no command gives: `python -m training.measure_methods`."""

import csv
import os

import cv2
import numpy as np
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline

import fercore
import ferpy
from ferpy.study.evaluation import fitted
from training.data import shared_folder
from training.measure import Figures, by_group, london_photo, london_subjects, show

PARTS = ("left_eyebrow", "right_eyebrow", "upper_lip", "lower_lip")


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


def london_curves(
    analyzer: ferpy.Analyzer, segmentation: str = "adaptive", fit_by: str = "least_squares"
) -> Figures:
    """Each curve's mean vertical distance from its landmarks, in distances between the pupils."""
    with open(shared_folder() / "data" / "london" / "landmarks.csv", newline="") as file:
        marked = {os.path.basename(name): row for name, *row in csv.reader(file)}
    subjects, rows = london_subjects(), []
    for subject in subjects:
        path = london_photo(subject, "neutral")
        photo = np.asarray(cv2.imread(str(path)))
        to_image = analyzer.crop_to_image(analyzer.analyze(photo))[0]
        points = np.array(marked[path.name], float).reshape(-1, 2) - to_image[:, 2]
        points = points @ np.linalg.inv(to_image[:, :2]).T
        curves = fercore.find_contours(analyzer.align(photo)[0], segmentation, fit_by)[0]
        misses = [
            abs(np.polyval(c[3::-1], t[:, 0]) - t[:, 1]).mean()
            for c, t in zip(curves, _true_curves(points), strict=True)
        ]
        rows.append(np.array(misses) / np.linalg.norm(points[0] - points[1]))
    errors = np.array(rows)

    def summarise(chosen: np.ndarray) -> Figures:
        found = errors[chosen & np.isfinite(errors).all(1)]
        if not len(found):
            return {"found": 0}
        by_part = dict(zip(PARTS, np.median(found, 0), strict=True))
        return {
            "found": len(found) / chosen.sum(),
            "median_error": np.median(found.mean(1)),
            **by_part,
        }

    even = np.array([int(subject["face_id"]) % 2 == 0 for subject in subjects])
    return by_group(subjects, summarise) | {"even_people": summarise(even)}


def merged_image_lighting(analyzer: ferpy.Analyzer, folder: str) -> Figures:
    """CK+, six classes, by person: trained on the photos as they are, and tested relit."""
    samples = [
        s for s in ferpy.read_dataset(folder).samples if s.label not in ("neutral", "contempt")
    ]
    photos = [np.asarray(cv2.imread(str(sample.image))) for sample in samples]
    labels, people = np.array([s.label for s in samples]), [s.person for s in samples]
    crops = {
        name: np.array(
            [analyzer.align(cv2.convertScaleAbs(photo, None, gain, lift))[0] for photo in photos]
        )
        for name, gain, lift in (("as_taken", 1, 0), ("darkened", 0.4, 0), ("brightened", 1, 60))
    }
    folds = list(
        StratifiedGroupKFold(5, shuffle=True, random_state=0).split(labels, labels, people)
    )
    figures = {}
    for lighting in "standardise", "adaptive", "otsu", "fixed":
        hits = dict.fromkeys(crops, 0)
        for train, test in folds:
            model = make_pipeline(
                ferpy.MergedImage(lighting=lighting), ferpy.MLPClassifier(random_state=0)
            )
            fitted(model, crops["as_taken"][train], labels[train])
            for name in crops:
                hits[name] += (model.predict(crops[name][test]) == labels[test]).sum()
        figures[lighting] = {name: count / len(labels) for name, count in hits.items()}
    return figures


def main() -> None:
    analyzer = ferpy.Analyzer()
    show(
        {
            "curves": london_curves(analyzer),
            "curves, the paper's form": london_curves(analyzer, "paper", "newton"),
        }
    )
    if folder := os.environ.get("FERPY_CKPLUS"):
        show({"merged image": merged_image_lighting(analyzer, folder)})


if __name__ == "__main__":
    main()
