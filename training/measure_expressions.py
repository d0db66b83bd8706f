"""How well, and how steadily, expressions are read. A face that gets no label counts as wrong."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

import cv2
import numpy as np

import ferpy
from training.data import LABELS, NEGATIVE, load_ferplus, read_bgr
from training.scored_sets import Posed
from training.sets import peer, set_folder

NO_LABEL = -1
_NO_SCORES = np.full(len(LABELS), np.nan)
# Copies of a photo that should get the same label.
CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "cropped by 3 px": lambda bgr: bgr[3:, 3:],
    "scaled by 0.98": lambda bgr: cv2.resize(bgr, None, None, 0.98, 0.98, cv2.INTER_AREA),
    "mirrored": lambda bgr: bgr[:, ::-1].copy(),
    "saved at JPEG quality 70": lambda bgr: np.asarray(
        cv2.imdecode(cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 70))[1], cv2.IMREAD_COLOR)
    ),
}


class Ours:
    def __init__(self, analyzer: ferpy.Analyzer) -> None:
        self.analyzer, self.crops = analyzer, analyzer.classify

    def photo(self, bgr: np.ndarray) -> np.ndarray:
        faces = self.analyzer.analyze(bgr)
        return faces.scores[0] if faces else _NO_SCORES


class Peer:
    """YuNet-s, then mini-Xception."""

    def __init__(self) -> None:
        self._pipeline = peer("baseline").Baseline("onnxruntime")
        names = peer("baseline").LABELS
        self._to_ours = np.array([[name == label for label in LABELS] for name in names], float)

    def crops(self, crops: np.ndarray) -> np.ndarray:
        return np.array([self._pipeline.classify(crop) for crop in crops]) @ self._to_ours

    def photo(self, bgr: np.ndarray) -> np.ndarray:
        faces = self._pipeline.analyze(bgr)
        if not faces:
            return _NO_SCORES
        return np.asarray(max(faces, key=lambda f: f[0][2] - f[0][0])[1] @ self._to_ours)


Scorer = Ours | Peer


def best(scores: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(scores[..., 0]), NO_LABEL, scores.argmax(-1))


def labels_given(scorers: Sequence[Scorer], photos: Iterable[np.ndarray]) -> np.ndarray:
    """(scorers, photos): each one's label for the largest face."""
    return best(np.array([[scorer.photo(bgr) for scorer in scorers] for bgr in photos])).T


def true_labels(photos: list[Posed]) -> np.ndarray:
    return np.array([LABELS.index(photo.label) for photo in photos])


def recalls(given: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    return {name: np.mean(given[labels == i] == i) for i, name in enumerate(LABELS) if i in labels}


def classification(scores: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    right, confidence = best(scores) == labels, np.nan_to_num(scores).max(1)
    bins, each = np.minimum((confidence * 15).astype(int), 14), recalls(best(scores), labels)
    return {
        "faces": len(labels),
        "accuracy": right.mean(),
        "mean_recall": float(np.mean([each[name] for name in each if name != "contempt"])),
        "calibration_error": abs(np.bincount(bins, right - confidence)).sum() / len(labels),
    } | each


def ferplus(scorer: Scorer, choosing: bool = False) -> dict[str, dict[str, float]]:
    faces = load_ferplus("PublicTest" if choosing else "PrivateTest")
    scores = scorer.crops(faces.crops)
    trained_on = {crop.tobytes() for crop in load_ferplus("Training", majority_only=False).crops}
    fresh = np.array([crop.tobytes() not in trained_on for crop in faces.crops])
    return {
        "all": classification(scores, faces.labels),
        "without_repeats": classification(scores[fresh], faces.labels[fresh]),
    }


def fairface_photos(rows: list[dict[str, str]]) -> Iterable[np.ndarray]:
    """The crops get a border, since a detector expects to see around a face."""
    photos = (read_bgr(set_folder("fairface") / row["file"]) for row in rows)
    return (np.pad(bgr, [(48, 48)] * 2 + [(0, 0)]) for bgr in photos)


def is_negative(given: np.ndarray) -> np.ndarray:
    return np.isin(given, NEGATIVE)


def changed_labels(scorers: Sequence[Scorer], photos: list[Posed]) -> dict[str, np.ndarray]:
    """For each change, the share of labels that it changes for each scorer."""
    originals = [photo.bgr() for photo in photos]
    before = labels_given(scorers, originals)
    return {
        name: (labels_given(scorers, map(change, originals)) != before).mean(1)
        for name, change in CHANGES.items()
    }


def baseline_gain(analyzer: ferpy.Analyzer, photos: list[Posed]) -> tuple[float, float]:
    """Accuracy without and with a baseline: a person's other neutral photos."""
    outcomes = []
    for _, own in groupby(photos, lambda photo: photo.person):
        images = {photo: photo.bgr() for photo in own}
        for photo, bgr in images.items():
            resting = [
                images[other] for other in images if other.label == "neutral" and other != photo
            ]
            if resting:
                readings = (
                    analyzer.analyze(bgr, baseline=b) for b in (None, analyzer.baseline(resting))
                )
                outcomes.append([faces.expressions[:1] == [photo.label] for faces in readings])
    without, with_baseline = np.mean(outcomes, 0)
    return without, with_baseline
