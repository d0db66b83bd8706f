"""The photos that the detector learns from, and windows on them."""

from pathlib import Path

import numpy as np

import fercore
from training import frames
from training.backgrounds import Backgrounds
from training.covers import drawn_cover, lay_over
from training.data import Scene, load_ferplus, sizes_of
from training.faces import MASK_SOURCE, Chances, fairface_photos, trusted_meshes
from training.geometry import FAIRFACE_SIDE, Labels, five_landmarks, geometry_of
from training.light import expose

# Each source's weight for one face. The first three hold the hard ones: masked, turned, in clutter.
SOURCE_WEIGHTS = {MASK_SOURCE: 2.5, "roboflow": 2.5, "osie": 2.5, "fairface": 0.1, "ferplus": 0.04}
TURNED_WEIGHT = 4  # of FairFace's profiles and lowered heads
LOWERED_PITCH = -22
_RAMP = np.minimum(np.arange(FAIRFACE_SIDE), np.arange(FAIRFACE_SIDE)[::-1]).clip(0, 6) / 6
_FEATHER = np.asarray(255 * np.outer(_RAMP, _RAMP), np.uint8)


def _best_landmarks(labels: Labels) -> np.ndarray:
    """The mesh's where there is one, so that the detector and the face network frame alike."""
    meshed = trusted_meshes(labels)[:, None, None]
    return np.where(meshed, five_landmarks(labels["meshes"]), labels["landmarks"])


def _crop_scene(source: str, gray: np.ndarray, box: np.ndarray, landmarks: np.ndarray) -> Scene:
    return Scene("", source, gray, box[None], landmarks[None], np.zeros(1, bool), np.zeros(1, bool))


class Photos:
    """All faces lie in parallel arrays, photo after photo."""

    def __init__(self, scenes: list[Scene], runs: Path, most: int | None = None) -> None:
        self.backgrounds = Backgrounds(scenes, runs, most)
        placed = geometry_of("scenes", runs, most)
        for (scene, face), points in zip(placed["keys"], _best_landmarks(placed), strict=True):
            scenes[scene].landmarks[face] = points
        scenes = [scene for scene in scenes if scene.source != "fairface"]  # all of it follows
        none = np.zeros((0, 4)), np.zeros((0, 5, 2)), np.zeros(0, bool), np.zeros(0, bool)
        self.whole_scenes = len(scenes)
        scenes += [Scene("", "", gray, *none) for gray in self.backgrounds.faceless]
        self.uncropped = len(scenes)
        before_fairface = sum(len(scene.boxes) for scene in scenes)

        fair, voted = (geometry_of(name, runs, most) for name in ("fairface", "ferplus"))
        parts = zip(fairface_photos(fair, runs), fair["boxes"], _best_landmarks(fair), strict=True)
        scenes += [_crop_scene("fairface", *part) for part in parts]
        turned = ~trusted_meshes(fair) | (fair["poses"][:, 1] < LOWERED_PITCH)
        grimaces = load_ferplus("Training", majority_only=False).crops
        for row in np.flatnonzero(trusted_meshes(voted)):
            mesh = voted["meshes"][row]
            box = np.r_[mesh[:, :2].min(0) - (0, 4), mesh[:, :2].max(0)]  # with the forehead
            scenes.append(_crop_scene("ferplus", grimaces[row], box, five_landmarks(mesh)))

        self.images = [scene.gray for scene in scenes]
        counts = [len(scene.boxes) for scene in scenes]
        self.starts, self.owners = (
            np.r_[0, np.cumsum(counts)],
            np.repeat(range(len(scenes)), counts),
        )
        boxes, self.landmarks, self.ignored = (
            np.concatenate([vars(scene)[name] for scene in scenes])
            for name in ("boxes", "landmarks", "ignored")
        )
        self.extents, self.sizes = boxes[:, 2:] - boxes[:, :2], sizes_of(boxes)
        self.centres = boxes[:, :2] + self.extents / 2
        self.rolls = fercore.rolls(np.nan_to_num(self.landmarks))
        self.rolls[np.isnan(self.landmarks).any((1, 2))] = np.nan
        sources = np.repeat([scene.source for scene in scenes], counts)
        self._coverable = (sources != MASK_SOURCE) & ~np.isnan(self.rolls)
        weights = np.array([SOURCE_WEIGHTS.get(source, 1.0) for source in sources]) * ~self.ignored
        weights[before_fairface:][: len(turned)] *= np.where(turned, TURNED_WEIGHT, 1)
        self.faces = Chances(weights)

    def faces_of(self, photo: int) -> slice:
        return slice(self.starts[photo], self.starts[photo + 1])

    def anywhere(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Uncropped photos and a point on each, at random."""
        ends = np.where(rng.random(count) < 0.6, self.whole_scenes, self.uncropped)
        photos = rng.integers(ends)
        shapes = np.reshape([self.images[photo].shape[::-1] for photo in photos], (-1, 2))
        return photos, rng.uniform(0.05, 0.95, (count, 2)) * shapes

    def is_background(self, photo: int, places: np.ndarray) -> np.ndarray:
        """For rows of x, y and size, whether no labelled face is near."""
        faces = self.faces_of(photo)
        distances = abs(self.centres[faces] - places[:, None, :2]).max(2)
        sizes, own = places[:, 2, None], self.sizes[faces]
        alike = ((sizes > 0.45 * own) | self.ignored[faces]) & (sizes < 2.4 * own)
        return np.asarray(~(alike & (distances < 0.55 * np.maximum(sizes, own))).any(1))

    def render(
        self,
        photos: np.ndarray,
        windows: np.ndarray,
        side: int,
        faces: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """The windows' pixels in any light. The first show `faces`, which are sometimes covered."""
        count, shown = len(photos), len(faces)
        crops = fercore.crop_windows([self.images[photo] for photo in photos], windows, side)
        tight, chance = photos >= self.uncropped, rng.random(count)
        decoy = (self.starts[photos] == self.starts[photos + 1]) & (chance < 0.25)
        seams = (
            windows * FAIRFACE_SIDE / np.array([len(self.images[p]) for p in photos])[:, None, None]
        )
        spans = rng.uniform(1.2, 4, count) * FAIRFACE_SIDE  # so that a seam is no sign of a face
        seams[decoy] = frames.square_windows(rng.uniform(30, 80, (count, 2)), spans, chance)[decoy]
        rows = np.flatnonzero(decoy | (tight & (chance < 0.85)))
        alpha = fercore.crop_windows([_FEATHER] * len(rows), seams[rows], side)
        behind = frames.textures(self.backgrounds.empty, len(rows), side, rng)
        crops[rows] = lay_over(behind, crops[rows].astype(np.float32), alpha)

        points = np.concatenate([self.centres[faces, None], self.landmarks[faces]], 1)
        points = (frames.to_crop(windows[:shown], points) + 0.5) * side
        rows = np.flatnonzero(self._coverable[faces] & (rng.random(shown) < 0.17))
        patterns = frames.textures(self.backgrounds.empty, len(rows), side, rng)
        for row, pattern in zip(rows, patterns, strict=True):
            region = ("mouth", "mouth", "eyes", "neither")[rng.integers(4)]
            cover = drawn_cover(crops[row], region, points[row, 1:], pattern, rng)
            crops[row] = lay_over(crops[row], *cover)

        heads = np.c_[rng.uniform(0.4, 0.6, (count, 2)) * side, rng.uniform(16, 34, count)]
        sizes = self.sizes[faces] * side / frames.sides_of(windows[:shown])
        heads[:shown] = np.c_[points[:, 0], sizes]
        return expose(crops, heads, rng, backlit=0.1).crops
