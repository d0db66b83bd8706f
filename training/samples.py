"""What the face network is shown, and what it should answer. NaN asks nothing."""

from typing import NamedTuple

import numpy as np

import fercore
from training import frames
from training.backgrounds import Backgrounds
from training.covers import drawn_cover, lay_over
from training.data import sizes_of
from training.faces import Chances, Faces, face_heights
from training.hands import Hands
from training.light import expose
from training.posed import PosedFaces
from training.views import SIDE, Views, jitters, random_windows, views_of

MARGIN = 10  # of the crop, which has no say in standardising it
HALF = SIDE // 2
# Views in a batch, in this order.
SEEN_TWICE, SEEN_ONCE, POSED, AT_REST, MASKED, NOT_FACES = 36, 72, 30, 6, 5, 7
UPPER_HALVES = 192
BALANCE = 0.35  # rare expressions are drawn more often; the calibration settles the final prior
VOTED_SHARE = 0.64  # of the real faces are FER+'s
_HEAD = (HALF, HALF, 0.85 * SIDE)


class Batch(NamedTuple):
    levels: np.ndarray
    views: Views  # of the faces, which come first
    covered: np.ndarray  # (faces, 2): eyes, mouth
    geometry: np.ndarray  # whether the mesh can be trusted
    quality: np.ndarray
    blanked: np.ndarray  # whether half the crop is left out


def face_chances(faces: Faces) -> Chances:
    weights = faces.crowd @ faces.crowd[faces.voted].mean(0).clip(1e-3) ** -BALANCE
    weights *= np.where(faces.voted, 1, faces.sharpness + 0.3)
    weights *= ~faces.mostly_masked * np.where(faces.in_profile, 2, 1)
    for rows, share in ((faces.voted, VOTED_SHARE), (~faces.voted, 1 - VOTED_SHARE)):
        weights[rows] *= share / weights[rows].sum()
    return Chances(weights)


class FaceSamples:
    def __init__(self, faces: Faces, backgrounds: Backgrounds, hands: Hands) -> None:
        self.faces, self._backgrounds, self._hands = faces, backgrounds, hands
        self._chances, self._posed = face_chances(faces), PosedFaces(faces)
        self._masked = Chances(faces.mostly_masked + 1e-9)

    def batch(self, rng: np.random.Generator) -> Batch:
        faces, drawn = self.faces, self._chances.draw(rng, SEEN_TWICE + SEEN_ONCE)
        posed = self._posed.views(rng, POSED)
        views = self._real(np.r_[drawn[:SEEN_TWICE], drawn], rng) + posed
        views += self._real(np.r_[posed.faces[:AT_REST], self._masked.draw(rng, MASKED)], rng)
        count = len(views.faces)
        for labels in (views.crowd, views.eager, views.units, views.blendshapes):
            labels[-MASKED:] = np.nan
        covered = self._cover(views, rng)

        crops = np.concatenate([views.crops, self._not_faces(rng)])
        heads = np.tile(_HEAD, (len(crops), 1))
        sharp = np.r_[~faces.voted[views.faces], np.ones(NOT_FACES, bool)]
        softened = sharp & (rng.random(len(crops)) < 0.4)  # or sharpness tells the sets apart
        exposed = expose(crops, heads, rng, backlit=0.04, ruined=0.025, reduced=softened)
        levels = fercore.standardise(exposed.crops, MARGIN)
        chance = np.where(covered.sum(1) == 0, rng.random(count), 1)
        for rows, kept in ((chance < 0.07, (HALF, SIDE)), (abs(chance - 0.09) < 0.02, (0, HALF))):
            levels[:count][rows] = fercore.standardise(exposed.crops[:count][rows], MARGIN, *kept)

        detail = np.minimum(frames.sides_of(views.windows), exposed.resolutions[:count] * SIDE)
        yaws = np.nan_to_num(abs(views.poses[:, 0]))
        quality = np.interp(detail, (6, 14, 40), (0.02, 0.25, 0.97))
        quality *= np.interp(faces.sharpness[views.faces], (0, 0.25), (0.45, 1))
        quality *= np.interp(exposed.noise[:count], (0.05, 0.5), (1, 0.3))
        quality *= np.interp(yaws, (15, 50, 80), (1, 0.55, 0.2))
        quality *= np.interp(covered.sum(1), (0, 1, 2), (1, 0.5, 0.05))
        geometry = np.where(faces.meshed[views.faces], 1, np.nan)
        geometry[faces.in_profile[views.faces] | (covered.sum(1) == 2) | (detail < 9)] = 0
        return Batch(levels, views, covered, geometry, quality, chance < 0.11)

    def upper_halves(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Input levels, and the votes that the whole faces got."""
        views = self._real(self._chances.draw(rng, UPPER_HALVES), rng)
        crops = expose(views.crops, np.tile(_HEAD, (UPPER_HALVES, 1)), rng, backlit=0.02).crops
        return fercore.standardise(crops, MARGIN, 0, HALF)[:, :HALF].copy(), views.crowd

    def _real(self, rows: np.ndarray, rng: np.random.Generator) -> Views:
        return views_of(self.faces, rows, random_windows(self.faces, rows, rng))

    def _cover(self, views: Views, rng: np.random.Generator) -> np.ndarray:
        """Covers parts of some crops, and says which."""
        count = len(views.faces) - MASKED
        covered = np.r_[np.zeros((count, 2)), np.full((MASKED, 2), np.nan)]
        points = (views.landmarks + 0.5) * SIDE
        heights = face_heights(points)
        kinds = ("eyes", "mouth", "eyes mouth", "hand", "neither", "")
        chosen = rng.choice(kinds, count, p=(0.025, 0.025, 0.008, 0.055, 0.13, 0.757))
        rows = np.flatnonzero(chosen != "")
        patterns = frames.textures(self._backgrounds.empty, len(rows), SIDE, rng)
        for row, pattern in zip(rows, patterns, strict=True):
            for kind in chosen[row].split():
                crop = views.crops[row]
                if kind == "hand":
                    place = _hand_place(points[row], heights[row], rng)
                    pixels, alpha = self._hands.over(crop, place, heights[row], rng)
                    covered[row] = _hidden_by(alpha, points[row])
                else:
                    pixels, alpha = drawn_cover(crop, kind, points[row], pattern, rng)
                    covered[row] += (kind == "eyes", kind == "mouth")
                views.crops[row] = lay_over(crop, pixels, alpha)
        return covered

    def _not_faces(self, rng: np.random.Generator) -> np.ndarray:
        """Lookalikes, any background, and a small part of a face."""
        lookalikes = self._backgrounds.lookalikes
        picks = rng.integers(len(lookalikes), size=NOT_FACES - 3)
        images, boxes = zip(*(lookalikes[pick] for pick in picks), strict=True)
        centres = np.reshape(boxes, (-1, 2, 2)).mean(1)
        windows = frames.square_windows(centres, sizes_of(np.array(boxes)), np.zeros(len(picks)))
        face = self._chances.draw(rng, 1)
        part = frames.square_windows(
            rng.uniform(-0.4, 0.4, (1, 2)), *rng.uniform(0.15, 0.4, (2, 1))
        )
        windows = np.r_[windows, frames.within(self.faces.windows[face], part)]
        windows = frames.within(windows, jitters(np.ones(len(windows)), rng))
        crops = fercore.crop_windows([*images, self.faces.images[face[0]]], windows, SIDE)
        plain = frames.textures(self._backgrounds.empty, 2, SIDE, rng)
        plain[0] = plain[0] if rng.random() < 0.9 else 128
        return np.concatenate([crops, plain])


def _hand_place(points: np.ndarray, height: float, rng: np.random.Generator) -> np.ndarray:
    """Over the mouth, over the eyes, or at the chin or a cheek."""
    mouth, eyes = points[3:].mean(0), points[:2].mean(0)
    beside = mouth + height * np.array([rng.choice((-1.2, 0, 1.2)), rng.uniform(0.6, 1.3)])
    place = (mouth, eyes, beside)[rng.choice(3, p=(0.64, 0.08, 0.28))]
    return np.asarray(place + rng.normal(0, 0.18 * height, 2))


def _hidden_by(alpha: np.ndarray, points: np.ndarray) -> np.ndarray:
    """1 for a region that is mostly hidden, 0 for one that is all but free."""
    lines = np.linspace(points[[0, 3]], points[[1, 4]], 7).astype(int).clip(0, SIDE - 1)
    shares = alpha[lines[..., 1], lines[..., 0]].mean(0) / 255
    return np.select([shares > 0.55, shares < 0.2], [1, 0], np.nan)
