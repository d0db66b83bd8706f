"""How well covered faces are noticed and read."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

import ferpy
from training.data import CROP_SIDE, Scene, decode_gray, load_ferplus, shared_folder, sizes_of
from training.measure_expressions import best, classification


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


def covered_ferplus(analyzer: ferpy.Analyzer, choosing: bool = False) -> dict[str, Any]:
    faces = load_ferplus("PublicTest" if choosing else "PrivateTest")
    figures: dict[str, Any] = {}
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
            name: (best(s) == faces.labels).mean() for name, s in scores.items()
        }
    return figures


def real_masks(analyzer: ferpy.Analyzer, scenes: Iterable[Scene]) -> dict[str, Any]:
    """The mask photos' faces of 32 px and more, each read from its labelled box."""
    faces = [
        face
        for scene in scenes
        if scene.source == "kaggle_mask"
        for face in analyzer.analyze(
            scene.gray, boxes=scene.boxes[~scene.ignored & (sizes_of(scene.boxes) >= 32)]
        )
    ]
    # Model-labelled, by position in that list; all the others have their mouths covered.
    bare, unclear = {3, 35, 66, 67, 68, 71, 72, 73}, {18, 20, 21, 54, 70}
    masked = [face for i, face in enumerate(faces) if i not in bare | unclear]
    return {
        "masked": len(masked),
        "masked_judged_covered": sum(face.mouth_visible is False for face in masked),
        "bare": len(bare),
        "bare_judged_covered": sum(faces[i].mouth_visible is False for i in bare),
    }
