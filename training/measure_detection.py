"""How well faces are found."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np

from training import scored_sets
from training.data import Scene, overlaps, read_bgr, shared_folder, sizes_of

Finder = Callable[[np.ndarray], np.ndarray]  # from BGR pixels to boxes
SCORED_SIZE, MATCHING_OVERLAP = 40, 0.4
STOPS_UNDER = 4


def detection(find: Finder, scenes: Iterable[Scene]) -> dict[str, float]:
    """Of faces and boxes of 40 px and more. A second box on a face is a false positive."""
    hits, by_people, false_positives = [], [], 0
    for scene in scenes:
        boxes = find(cv2.cvtColor(scene.gray, cv2.COLOR_GRAY2BGR))
        table, found = overlaps(boxes, scene.boxes), np.zeros(len(scene.boxes), bool)
        unmatched = sizes_of(boxes) >= SCORED_SIZE
        while table.max(initial=0) >= MATCHING_OVERLAP:
            box, face = np.unravel_index(table.argmax(), table.shape)
            found[face], unmatched[box] = True, False
            table[box], table[:, face] = 0, 0
        false_positives += int(unmatched.sum())
        scored = ~scene.ignored & (sizes_of(scene.boxes) >= SCORED_SIZE)
        hits += found[scored].tolist()
        by_people += scene.boxed_by_people[scored].tolist()
    return {
        "faces": len(hits),
        "recall": float(np.mean(hits)),
        "boxed_by_people": sum(by_people),
        "recall_boxed_by_people": float(np.mean(hits, where=by_people)),
        "false_positives": false_positives,
    }


def faceless_scales(find: Finder) -> int:
    """At how many of 20 scales each the three photos without a face give one."""
    photos = map(read_bgr, (shared_folder() / "data" / "media").glob("noface_*"))
    return sum(
        len(find(cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))) > 0
        for photo in photos
        for scale in np.geomspace(0.3, 2, 20)
    )


def backlit(bgr: np.ndarray) -> np.ndarray:
    """A London portrait against a white window, with the person four stops under."""
    wall = np.median(bgr[:40, :40], (0, 1))
    plain = (abs(cv2.blur(bgr, (5, 5)) - wall).max(2) < 18).astype(np.uint8)
    parts = cv2.connectedComponents(plain)[1]
    window = np.isin(parts, parts[(5, 5), (5, -5)]) & (plain > 0)
    dim = (bgr * 2 ** (-STOPS_UNDER / 2.2)).round().astype(np.uint8)
    return np.where(window[..., None], np.uint8(255), dim)


def backlit_london(find: Finder) -> dict[str, float]:
    """The share found in each self-reported group."""
    subjects = scored_sets.london_subjects()
    found: dict[str, list[bool]] = {}
    for photo in scored_sets.london():
        boxes = find(backlit(photo.bgr()))
        central = (
            (boxes[:, :2] < 270).all(1) & (boxes[:, 2:] > 290).all(1) & (sizes_of(boxes) > 120)
        )
        found.setdefault(subjects[photo.person]["face_eth"], []).append(bool(central.any()))
    return {group: float(np.mean(hits)) for group, hits in sorted(found.items())}
