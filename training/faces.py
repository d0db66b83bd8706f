"""The faces that the face network learns from, with all that the teachers say of them."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

import fercore
from training.data import CROP_SIDE, LABELS, NEGATIVE, TEMPLATE, Scene, load_ferplus
from training.geometry import FAIRFACE_SIDE, SOURCES, Labels, cached, five_landmarks, geometry_of
from training.mesh import LEVEL_PITCH
from training.sets import peer, set_folder
from training.teacher import Teacher, trained_teacher
from training.units import units_of

MASK_SOURCE = "kaggle_mask"
# Where landmarks belong, from -0.5 to 0.5: in FER+'s crops, and in the network's, with the chin.
FERPLUS_FRAMING = (TEMPLATE - (24, 23.5)) * (1, 1.06) / CROP_SIDE
FRAMING = (TEMPLATE - (24, 24.8)) / CROP_SIDE
PROFILE_YAW = 45
OLDER_SHARE = 0.6
NEUTRAL, HAPPINESS = LABELS.index("neutral"), LABELS.index("happiness")


class Chances:
    """Draws positions in proportion to their weights."""

    def __init__(self, weights: np.ndarray) -> None:
        self._ends = np.cumsum(weights, dtype=float)[:-1] / weights.sum(dtype=float)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self._ends.searchsorted(rng.random(count))


def fairface_photos(labels: Labels, runs: Path) -> np.ndarray:
    """Gray, in the order and at the scale of their geometry."""

    def read(number: int) -> np.ndarray:
        gray = cv2.imread(str(set_folder("fairface") / f"train/{number}.jpg"), cv2.IMREAD_GRAYSCALE)
        return cv2.resize(np.asarray(gray), (FAIRFACE_SIDE,) * 2, interpolation=cv2.INTER_AREA)

    numbers = labels["keys"][:, 0]
    photos = cached(runs / "fairface.npz", lambda: {"gray": np.array([*map(read, numbers)])})
    return photos["gray"]


def face_heights(landmarks: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(landmarks[:, 3:].mean(1) - landmarks[:, :2].mean(1), axis=1))


def trusted_meshes(labels: Labels) -> np.ndarray:
    """Whether MediaPipe saw a face, and the same one that was boxed."""
    apart = np.linalg.norm(five_landmarks(labels["meshes"]) - labels["landmarks"], axis=2).mean(1)
    return np.asarray((labels["presences"] > 0) & (apart < 0.4 * face_heights(labels["landmarks"])))


def _yaws_from_noses(landmarks: np.ndarray) -> np.ndarray:
    """Rough degrees, for profiles that MediaPipe cannot read."""
    points = landmarks @ (1, 1j) * np.exp(-1j * fercore.rolls(landmarks))[:, None]
    left_eye, right_eye, nose, left, right = points.real.T
    sideways = nose - (left_eye + right_eye + left + right) / 4
    return np.asarray(np.degrees(np.arctan2(2.1 * sideways, abs(right_eye - left_eye))))


class Faces:
    """Parallel arrays; NaN where nobody knows. Places are in each face's own image."""

    def __init__(
        self, scenes: list[Scene], runs: Path, most: int | None, teacher_steps: int
    ) -> None:
        parts = {source: geometry_of(source, runs, most) for source in SOURCES}
        voted = load_ferplus("Training", majority_only=False)
        own_scenes = [scenes[index] for index in parts["scenes"]["keys"][:, 0]]
        self.images = [*fairface_photos(parts["fairface"], runs), *voted.crops[:most]]
        self.images += [scene.gray for scene in own_scenes]
        sources = np.concatenate([[name] * len(part["keys"]) for name, part in parts.items()])
        self.voted = sources == "ferplus"
        self.mostly_masked = np.zeros(len(sources), bool)
        self.mostly_masked[sources == "scenes"] = [s.source == MASK_SOURCE for s in own_scenes]
        self._place(
            {key: np.concatenate([p[key] for p in parts.values()]) for key in parts["scenes"]}
        )

        self.crowd, older = np.zeros((2, len(sources), len(LABELS)), np.float32)
        self.crowd[self.voted] = voted.shares[:most]
        older[self.voted] = np.eye(len(LABELS))[voted.older[:most]]
        teacher = partial(trained_teacher, runs, teacher_steps, most)
        taught = cached(runs / "teacher-labels.npz", lambda: self._ask(teacher()))["logits"]
        shares = np.exp(taught) / np.exp(taught).sum(2, keepdims=True)
        self.crowd[~self.voted], older[~self.voted] = shares.transpose(1, 0, 2)
        self.eager = self._with_faint_smiles(self.crowd + OLDER_SHARE * (older - self.crowd))
        self._doubt_profiles()
        self.units = units_of(self.blendshapes, self.meshes, self.crowd)

    def heed_smiles(self) -> None:
        """Overrules the teacher where it takes a smile, or a lowered head, for a scowl."""
        doubt = np.interp(np.nan_to_num(self.poses[:, 1]), (-30, -10), (0.7, 0))
        seen = np.interp(self._smiles(), (0.25, 0.7), (0, 0.85))
        for shares in (self.crowd, self.eager):
            moved = shares[:, NEGATIVE] * (seen * ~self.voted)[:, None]
            shares[:, NEGATIVE] -= moved
            shares[:, HAPPINESS] += moved.sum(1)
            self._doubt_negatives(shares, doubt)

    def _place(self, labels: Labels) -> None:
        self.meshed = trusted_meshes(labels)
        self.meshes, self.blendshapes = labels["meshes"], labels["blendshapes"]
        self.poses = labels["poses"] - (0, LEVEL_PITCH, 0)
        for values in (self.meshes, self.blendshapes, self.poses):
            values[~self.meshed] = np.nan
        self.landmarks = labels["landmarks"]
        yaws = _yaws_from_noses(self.landmarks)
        self.in_profile = ~self.meshed & (abs(yaws) > PROFILE_YAW)
        self.poses[self.in_profile, 0] = yaws[self.in_profile]
        self.askew = (abs(self.poses[:, 0]) > 22) | (self.poses[:, 1] < -12)
        self.landmarks[self.meshed] = five_landmarks(self.meshes[self.meshed])
        self.windows = fercore.frame_windows(self.landmarks, FRAMING)
        crops = fercore.crop_windows(self.images, self.windows, CROP_SIDE)[:, 8:-8, 8:-8]
        edges = [cv2.Laplacian(crop, cv2.CV_32F).std() / (crop.std() + 1) for crop in crops]
        self.sharpness = np.argsort(np.argsort(edges)) / len(edges)  # a rank, from 0 to 1

    def _ask(self, teacher: Teacher) -> Labels:
        rows = np.flatnonzero(~self.voted)
        windows = fercore.frame_windows(self.landmarks[rows], FERPLUS_FRAMING)
        crops = fercore.crop_windows([self.images[row] for row in rows], windows, CROP_SIDE)
        return {"logits": teacher.predict(crops)}

    def _smiles(self) -> np.ndarray:
        names = peer("landmarker").BLENDSHAPES
        corners = [names.index(f"mouthSmile{side}") for side in ("Left", "Right")]
        return np.asarray(np.nan_to_num(self.blendshapes[:, corners].mean(1)))

    def _with_faint_smiles(self, shares: np.ndarray) -> np.ndarray:
        """The crowd calls a slight smile neutral, above all a man's. The mesh sees it in anyone."""
        moved = shares[:, NEUTRAL] * np.interp(self._smiles(), (0.06, 0.4), (0, 0.8))
        shares[:, NEUTRAL] -= moved
        shares[:, HAPPINESS] += moved
        return shares

    def _doubt_profiles(self) -> None:
        """The teacher has seen few turned faces, and takes many of them for sad or angry."""
        doubt = np.interp(np.nan_to_num(abs(self.poses[:, 0])), (30, 60), (0, 0.85))
        for shares in (self.crowd, self.eager):
            self._doubt_negatives(shares, doubt)

    def _doubt_negatives(self, shares: np.ndarray, doubt: np.ndarray) -> None:
        shares[:, NEGATIVE] *= 1 - (doubt * ~self.voted)[:, None]
        shares /= shares.sum(1, keepdims=True)
