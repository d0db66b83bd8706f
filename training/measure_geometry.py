"""How well pose, mesh and action units are read."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

import ferpy
from training import scored_sets, yunet
from training.data import sizes_of
from training.mesh import LEVEL_PITCH
from training.sets import peer
from training.units import mesh_units

# London's point, and the mesh's.
LONDON_POINTS = {0: 468, 1: 473, 18: 33, 22: 133, 23: 362, 27: 263, 55: 94}
LONDON_POINTS |= {87: 61, 93: 291, 90: 0, 96: 13, 101: 14, 106: 17, 129: 152}
COMPARED_UNITS = [f"AU{number:02}" for number in (1, 2, 4, 5, 7, 12, 15, 17, 20, 25, 27)]


class Geometry(NamedTuple):
    pose: np.ndarray
    mesh: np.ndarray
    units: dict[str, float]


Reader = Callable[[np.ndarray], Geometry | None]  # of the largest face in BGR pixels


def ours(analyzer: ferpy.Analyzer) -> Reader:
    def read(bgr: np.ndarray) -> Geometry | None:
        faces = analyzer.analyze(bgr)
        return Geometry(faces.poses[0], faces.meshes[0], faces[0].action_units) if faces else None

    return read


def mediapipe() -> Reader:
    """Two passes from YuNet-n's box."""
    landmarker = peer("landmarker").Landmarker()

    def read(bgr: np.ndarray) -> Geometry | None:
        boxes = yunet.detect(bgr, runtime="onnxruntime")[:, :4]
        if not len(boxes):
            return None
        mesh = landmarker.follow(bgr, landmarker.read(bgr, boxes[sizes_of(boxes).argmax()]))
        units = mesh_units(mesh.blendshapes[None], mesh.points[None])
        level = mesh.pose() - (0, LEVEL_PITCH, 0)
        return Geometry(level, mesh.points, {name: values[0] for name, values in units.items()})

    return read


def head_pose(read: Reader, choosing: bool = False) -> dict[str, np.ndarray]:
    """Mean errors in degrees on GENKI, as they are and without each angle's constant offset."""
    photos = scored_sets.genki(choosing)
    errors = np.array([found.pose - truth for bgr, truth in photos if (found := read(bgr))])
    return {
        "found": np.array(len(errors) / len(photos)),
        "errors": abs(errors).mean(0),
        "without_offsets": abs(errors - np.median(errors, 0)).mean(0),
    }


def mesh_error(read: Reader, choosing: bool = False) -> float:
    """On London's neutral photos, as a share of the distance between the pupils."""
    marked, errors = scored_sets.london_landmarks(), []
    for photo in scored_sets.half(scored_sets.london(), choosing):
        if photo.label == "neutral" and (found := read(photo.bgr())):
            truth = marked[photo.path.name][list(LONDON_POINTS)]
            apart = np.linalg.norm(found.mesh[list(LONDON_POINTS.values()), :2] - truth, axis=1)
            errors.append(apart.mean() / np.linalg.norm(truth[0] - truth[1]))
    return float(np.mean(errors))


def unit_areas(read: Reader, choosing: bool = False) -> dict[str, tuple[int, float]]:
    """For each unit, how many of CK+'s last frames show it, and the area under the ROC curve."""
    photos = scored_sets.half(scored_sets.ck_plus(), choosing)
    readings = [found.units if (found := read(photo.bgr())) else {} for photo in photos]
    areas = {}
    for unit in max(readings, key=len):
        shown = [unit in photo.units for photo in photos]
        values = np.nan_to_num([reading.get(unit, 0) for reading in readings])
        areas[unit] = sum(shown), float(roc_auc_score(shown, values))
    return areas
