"""Label the training faces with MediaPipe's Face Landmarker: `python -m training.geometry`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from training import yunet
from training.data import TEMPLATE, load_ferplus, load_scenes, read_bgr, sizes_of
from training.fit import recipe_arguments
from training.sets import fairface_rows, peer, set_folder

FAIRFACE_SIDE = 112
FERPLUS_BOX = (5, 5, 43, 47)
SMALLEST_SCENE_FACE = 26
# Each of the five landmarks is the middle of two points of the mesh.
FIVE_FROM_MESH = np.array([(33, 133), (362, 263), (4, 1), (61, 61), (291, 291)])
Labels = dict[str, np.ndarray]


class Boxed(NamedTuple):
    bgr: np.ndarray
    box: np.ndarray
    landmarks: np.ndarray
    key: tuple[int, int]  # which image of its set, and which of its faces
    shrink: float = 1  # from these pixels to those that training reads


def five_landmarks(meshes: np.ndarray) -> np.ndarray:
    return np.asarray(meshes[..., FIVE_FROM_MESH, :2].mean(-2))


def _ferplus(most: int | None) -> Iterator[Boxed]:
    for index, crop in enumerate(load_ferplus("Training", majority_only=False).crops[:most]):
        yield Boxed(crop, np.array(FERPLUS_BOX), TEMPLATE, (index, 0))


def _scenes(most: int | None) -> Iterator[Boxed]:
    for index, scene in enumerate(load_scenes("train", most)):
        large = sizes_of(scene.boxes) > SMALLEST_SCENE_FACE
        usable = ~scene.ignored & large & (scene.source != "fairface")
        for face in np.flatnonzero(usable & ~np.isnan(scene.landmarks).any((1, 2))):
            yield Boxed(scene.gray, scene.boxes[face], scene.landmarks[face], (index, int(face)))


def _fairface(most: int | None) -> Iterator[Boxed]:
    measured = {Path(s.name).stem for s in load_scenes("valid") if s.source == "fairface"}
    side, margin = 80, 24  # at which YuNet is sure of these tight crops
    for row in fairface_rows("train")[:most]:
        number = Path(row["file"]).stem
        if number in measured:
            continue
        bgr = read_bgr(set_folder("fairface") / row["file"])
        small = cv2.resize(bgr, (side, side), interpolation=cv2.INTER_AREA)
        found = yunet.detect(np.pad(small, [(margin, margin)] * 2 + [(0, 0)]), 0.4)
        if len(found):
            face = found[sizes_of(found[:, :4]).argmax(), :14]
            face = (face - margin) * len(bgr) / side
            key = (int(number), 0)
            yield Boxed(bgr, face[:4], face[4:].reshape(5, 2), key, FAIRFACE_SIDE / len(bgr))


SOURCES: dict[str, Callable[[int | None], Iterator[Boxed]]] = {
    "fairface": _fairface,
    "ferplus": _ferplus,
    "scenes": _scenes,
}


def _label(faces: Iterator[Boxed]) -> Labels:
    rough, exact = (peer("landmarker").Landmarker(exact) for exact in (False, True))
    rows = []
    for face in faces:
        across = face.landmarks[3:].mean(0) - face.landmarks[:2].mean(0)
        first = rough.read(face.bgr, face.box, np.degrees(np.arctan2(-across[0], across[1])))
        mesh = exact.follow(face.bgr, first) if first.presence > -8 else first
        places = (np.float32(face.shrink) * p for p in (face.box, face.landmarks, mesh.points))
        rows.append((face.key, *places, mesh.blendshapes, mesh.pose(), mesh.presence))
    names = ("keys", "boxes", "landmarks", "meshes", "blendshapes", "poses", "presences")
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


def cached(path: Path, make: Callable[[], Labels]) -> Labels:
    if not path.exists():
        draft = path.with_suffix(".part.npz")
        np.savez(draft, allow_pickle=False, **make())
        draft.replace(path)
    return dict(np.load(path))


def geometry_of(source: str, runs: Path, most: int | None = None) -> Labels:
    """A row for each face. Where its presence is under 0, only the box and landmarks hold."""
    return cached(runs / f"{source}-geometry.npz", lambda: _label(SOURCES[source](most)))


if __name__ == "__main__":
    arguments = recipe_arguments(__doc__)
    for name in SOURCES:
        print(name, len(geometry_of(name, arguments.runs, arguments.most)["keys"]), flush=True)
