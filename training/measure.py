"""Score the built-in models, as shipped and with default settings: `python -m training.measure`.

CK+ is scored too if FERPY_CKPLUS names its folder. Needs no PyTorch.
"""

import csv
import json
import os
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import ferpy
from training.data import (
    CROP_SIDE,
    LABELS,
    Scene,
    decode_gray,
    load_ferplus,
    load_scenes,
    shared_folder,
)

Figures = dict[str, Any]
SCORED_SIZE, MATCHING_OVERLAP = 40, 0.4


def baseline_module() -> Any:
    """The pipeline of public parts that ferpy is measured against."""
    sys.path.append(str(shared_folder() / "peers"))
    return import_module("baseline")


def classification(scores: np.ndarray, labels: np.ndarray) -> Figures:
    right, confidence = scores.argmax(1) == labels, scores.max(1)
    bins = np.minimum((confidence * 15).astype(int), 14)
    recalls = {name: right[labels == i].mean() for i, name in enumerate(LABELS) if i in labels}
    return {
        "faces": len(labels),
        "accuracy": right.mean(),
        "mean_recall": np.mean([share for name, share in recalls.items() if name != "contempt"]),
        "calibration_error": abs(np.bincount(bins, right - confidence)).sum() / len(labels),
        "recalls": recalls,
    }


def ferplus(analyzer: ferpy.Analyzer, usage: str = "PrivateTest") -> Figures:
    faces = load_ferplus(usage)
    scores = analyzer.classify(faces.crops)
    trained_on = {crop.tobytes() for crop in load_ferplus("Training").crops}
    fresh = np.array([crop.tobytes() not in trained_on for crop in faces.crops])
    return {
        "all": classification(scores, faces.labels),
        "without_repeats": classification(scores[fresh], faces.labels[fresh]),
    }


def covers(count: int) -> dict[str, np.ndarray]:
    """Things to put over half a face, none of which training draws."""
    rng, shape = np.random.default_rng(0), (count, CROP_SIDE, CROP_SIDE)
    rows, columns = np.indices(shape[1:])
    dark, light = rng.integers(0, 100, (count, 1, 1)), rng.integers(156, 256, (count, 1, 1))
    periods = rng.integers(2, 7, (count, 1, 1))
    paths = sorted((shared_folder() / "data" / "media").glob("noface_*"))
    photos = [
        cv2.resize(decode_gray(path.read_bytes()), (192, 128), interpolation=cv2.INTER_AREA)
        for path in paths
    ]
    corners = zip(
        rng.integers(3, size=count), *rng.integers(0, (80, 144), (count, 2)).T, strict=True
    )
    return {
        "checks": np.where((rows // periods + columns // periods) % 2, dark, light),
        "stripes": np.where((rows + columns) // periods % 2, dark, light),
        "uniform_noise": rng.integers(0, 256, shape),
        "unseen_photos": np.array(
            [photos[i][y : y + CROP_SIDE, x : x + CROP_SIDE] for i, y, x in corners]
        ),
    }


def covered_ferplus(analyzer: ferpy.Analyzer, usage: str = "PrivateTest") -> Figures:
    faces, figures = load_ferplus(usage), {}
    patterns = covers(len(faces.crops))
    for half, rows in (("lower", slice(CROP_SIDE // 2, None)), ("upper", slice(CROP_SIDE // 2))):
        scores = {}
        for name, pattern in patterns.items():
            crops = faces.crops.copy()
            crops[:, rows] = pattern[:, rows]
            scores[name] = analyzer.classify(crops)
        figures[half] = classification(
            np.concatenate([*scores.values()]), np.tile(faces.labels, len(scores))
        )
        figures[half]["by_cover"] = {
            name: (s.argmax(1) == faces.labels).mean() for name, s in scores.items()
        }
    return figures


def real_masks(analyzer: ferpy.Analyzer, scenes: Iterable[Scene]) -> Figures:
    """The mask photos' faces of 32 px and more, each read from its labelled box."""
    faces = [
        face
        for scene in scenes
        if scene.source == "kaggle_mask"
        for face in analyzer.analyze(
            scene.gray, boxes=scene.boxes[~scene.ignored & (_sizes(scene.boxes) >= 32)]
        )
    ]
    # Model-labelled, by position in that list; all the others have their mouths covered.
    bare, unclear = {3, 35, 66, 67, 68, 71, 72, 73}, {18, 20, 21, 54, 70}
    masked = [face for i, face in enumerate(faces) if i not in bare | unclear]
    return {
        "masked": len(masked),
        "masked_judged_covered": sum(not face.mouth_visible for face in masked),
        "masked_median_confidence": np.median([face.confidence for face in masked]),
        "masked_over_90_percent_sure": sum(face.confidence > 0.9 for face in masked),
        "bare": len(bare),
        "bare_judged_covered": sum(not faces[i].mouth_visible for i in bare),
    }


def overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union of each box with each other."""
    a, b = boxes[:, None], others[None]
    shared = (
        (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    )
    return np.asarray(shared / (_sizes(a) ** 2 + _sizes(b) ** 2 - shared))


def _sizes(boxes: np.ndarray) -> np.ndarray:
    return np.asarray((boxes[..., 2:] - boxes[..., :2]).prod(-1) ** 0.5)


def detection(find: Callable[[np.ndarray], np.ndarray], scenes: Iterable[Scene]) -> Figures:
    """By the rule of the data's README. A second box on a face is a false positive."""
    hits, by_people, sources, false_positives = [], [], [], 0
    for scene in scenes:
        boxes = find(cv2.cvtColor(scene.gray, cv2.COLOR_GRAY2BGR))
        table, found = overlaps(boxes, scene.boxes), np.zeros(len(scene.boxes), bool)
        unmatched = _sizes(boxes) >= SCORED_SIZE
        while table.max(initial=0) >= MATCHING_OVERLAP:
            box, face = np.unravel_index(table.argmax(), table.shape)
            found[face], unmatched[box] = True, False
            table[box], table[:, face] = 0, 0
        false_positives += int(unmatched.sum())
        scored = ~scene.ignored & (_sizes(scene.boxes) >= SCORED_SIZE)
        hits += found[scored].tolist()
        by_people += scene.boxed_by_people[scored].tolist()
        sources += [scene.source] * scored.sum()
    return {
        "faces": len(hits),
        "recall": np.mean(hits),
        "faces_boxed_by_people": sum(by_people),
        "recall_boxed_by_people": np.mean(hits, where=by_people),
        "false_positives": false_positives,
        "recall_by_source": {
            s: np.mean(hits, where=np.equal(sources, s)) for s in sorted(set(sources))
        },
    }


def london_subjects() -> list[dict[str, str]]:
    with open(shared_folder() / "data" / "london" / "subjects.csv", newline="") as file:
        return list(csv.DictReader(file))


def london_photo(subject: dict[str, str], label: str) -> Path:
    return next((shared_folder() / "data" / "london" / label).glob(f"{subject['face_id']}_*"))


def by_group(subjects: list[dict[str, str]], summarise: Callable[[np.ndarray], Figures]) -> Figures:
    """`summarise` takes a mask of the people in a group."""
    groups = {"all": np.ones(len(subjects), bool)}
    for trait in ("face_eth", "face_gender"):
        values = np.array([subject[trait] for subject in subjects])
        groups |= {value: values == value for value in sorted(set(values.tolist()))}
    return {
        name: {"people": int(chosen.sum()), **summarise(chosen)} for name, chosen in groups.items()
    }


def london(analyzer: ferpy.Analyzer) -> Figures:
    subjects, outcomes = london_subjects(), []
    for subject in subjects:
        plain, smiling = (analyzer.analyze(london_photo(subject, label)) for label in LABELS[:2])
        found = len(plain) == len(smiling) == 1
        outcomes.append(
            {
                "found": found,
                "neutral_is_neutral": found and plain[0].expression == "neutral",
                "smile_is_happiness": found and smiling[0].expression == "happiness",
                "happier_when_smiling": found and smiling.scores[0, 1] > plain.scores[0, 1],
                "judged_uncovered": all(
                    f.eyes_visible and f.mouth_visible for f in (*plain, *smiling)
                ),
            }
        )
    return by_group(
        subjects,
        lambda chosen: {
            key: np.mean([o[key] for o in outcomes], where=chosen) for key in outcomes[0]
        },
    )


def ck_plus(analyzer: ferpy.Analyzer, folder: str, odd_people: bool = False) -> Figures:
    """Peak frames without contempt, end to end. A face that is not found counts as wrong."""
    scores, labels = [], []
    for sample in ferpy.read_dataset(folder).samples:
        if (
            sample.label not in ("neutral", "contempt")
            and int(str(sample.person)[1:]) % 2 == odd_people
        ):
            faces = analyzer.analyze(sample.image)
            scores.append(faces.scores[0] if faces else np.eye(len(LABELS))[0])
            labels.append(LABELS.index(sample.label))
    return classification(np.array(scores), np.array(labels))


def tracking(analyzer: ferpy.Analyzer) -> Figures:
    """Tracked against per-frame results. The people in these videos never cross, so an id has
    switched if a face overlaps one in the frame before that had another."""
    figures = {}
    for path in sorted((shared_folder() / "data" / "media").glob("*.mp4")):
        frames = [(frame.faces, analyzer.analyze(frame.image)) for frame in analyzer.stream(path)]
        same = sum(len(a) == len(b) == (overlaps(a.boxes, b.boxes) > 0.5).sum() for a, b in frames)
        switches = sum(
            ((overlaps(a.boxes, b.boxes) > 0.3) & (a.track_ids[:, None] != b.track_ids)).sum()
            for (a, _), (b, _) in pairwise(frames)
        )
        tracks = len({track for faces, _ in frames for track in faces.track_ids})
        figures[path.stem] = {
            "frames": len(frames),
            "same_faces": same,
            "tracks": tracks,
            "id_switches": switches,
        }
    return figures


def show(figures: Figures) -> None:
    plain = json.loads(json.dumps(figures, default=float), parse_float=lambda x: round(float(x), 4))
    for section, parts in plain.items():
        for name, values in parts.items():
            print(f"{section}, {name}: {json.dumps(values)}")


def main() -> None:
    analyzer, scenes = ferpy.Analyzer(), load_scenes("valid")
    show({"FER+ test": ferplus(analyzer), "FER+ test, covered": covered_ferplus(analyzer)})
    ours = detection(lambda bgr: analyzer.analyze(bgr).boxes, scenes)
    theirs = detection(baseline_module().Baseline("onnxruntime").detect, scenes)
    show({"detection": {"ferpy": ours, "baseline": theirs}, "London": london(analyzer)})
    show({"tracking": tracking(analyzer), "scenes": {"masks": real_masks(analyzer, scenes)}})
    if folder := os.environ.get("FERPY_CKPLUS"):
        show(
            {
                "CK+": {
                    "odd people": ck_plus(analyzer, folder, True),
                    "even people": ck_plus(analyzer, folder),
                }
            }
        )


if __name__ == "__main__":
    main()
