"""Photos without a face, and the places in any photo that look most like one."""

from pathlib import Path

import cv2
import numpy as np

from training import yunet
from training.data import Scene, load_scenes, overlaps, read_bgr, sizes_of
from training.geometry import Labels, cached
from training.sets import photos_of

SIDE = 192
# YuNet's scores. Some clothes and packages have faces printed on them.
LOOKALIKE, PRINTED_FACE = 0.1, 0.45


def _screen(most: int | None) -> Labels:
    photos: list[np.ndarray] = []
    lookalikes = []
    for path in photos_of("clothing")[:most] + photos_of("grocery")[:most]:
        whole = read_bgr(path)
        top, left = ((side - min(whole.shape[:2])) // 2 for side in whole.shape[:2])
        square = whole[top : len(whole) - top, left : whole.shape[1] - left]
        bgr = cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        found = yunet.detect(bgr, LOOKALIKE)
        if found[:, -1].max(initial=0) < PRINTED_FACE:
            lookalikes += [(len(photos), *box) for box in found[:, :4]]
            photos.append(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY))
    return {"photos": np.array(photos), "lookalikes": np.reshape(lookalikes, (-1, 5))}


def _lookalikes_in_scenes(most: int | None) -> Labels:
    rows = []
    for index, scene in enumerate(load_scenes("train", most)):
        if scene.source in ("osie", "roboflow", "eyecrowd") or not len(scene.boxes):
            bgr = cv2.cvtColor(scene.gray, cv2.COLOR_GRAY2BGR)
            found = yunet.detect(bgr, LOOKALIKE, "onnxruntime")
            apart = overlaps(found[:, :4], scene.boxes).max(1, initial=0) < 0.05
            unsure = found[:, -1] < PRINTED_FACE - 0.15  # the labels miss a few faces
            rows += [(index, *box) for box in found[apart & unsure, :4]]
    return {"lookalikes": np.reshape(rows, (-1, 5))}


class Backgrounds:
    """`empty` has no face; `lookalikes` pairs an image with a box that holds none."""

    def __init__(self, scenes: list[Scene], runs: Path, most: int | None = None) -> None:
        screened = cached(runs / "faceless.npz", lambda: _screen(most))
        in_scenes = cached(runs / "lookalikes.npz", lambda: _lookalikes_in_scenes(most))
        self.faceless: np.ndarray = screened["photos"]
        self.empty = [*self.faceless, *(scene.gray for scene in scenes if not len(scene.boxes))]
        self.lookalikes = [
            (images[int(row[0])], row[1:])
            for images, found in ((self.empty, screened), ([s.gray for s in scenes], in_scenes))
            for row in found["lookalikes"]
            if sizes_of(row[1:]) > 20
        ]
