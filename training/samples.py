"""What the face network is shown, and what it should answer. NaN asks nothing."""

from typing import NamedTuple

import numpy as np

import fercore
from training import frames
from training.backgrounds import Backgrounds
from training.covers import drawn_cover, lay_over
from training.data import sizes_of
from training.faces import Chances, Faces, face_heights
from training.hands import Hands, shaded
from training.lessons import Lesson
from training.light import expose
from training.morphs import MorphedFaces, overlay, relight_some, turn_some
from training.posed import PosedFaces
from training.views import SIDE, Views, jitters, random_windows, views_of

MARGIN = 10  # of the crop, which has no say in standardising it
HALF = SIDE // 2
AT_REST, MASKED, NOT_FACES = 6, 5, 7  # in every batch
BALANCE = 0.35  # rare expressions are drawn more often; the calibration settles the final prior
HEAD = (HALF, HALF, 0.85 * SIDE)  # its centre and size in a crop


class Batch(NamedTuple):
    levels: np.ndarray
    views: Views  # of the faces, which come first
    covered: np.ndarray  # (faces, 2): eyes, mouth
    geometry: np.ndarray  # whether the mesh can be trusted
    quality: np.ndarray
    blanked: np.ndarray  # whether half the crop is left out


def face_chances(faces: Faces, voted_share: float, askew_weight: float = 1) -> Chances:
    weights = faces.crowd @ faces.crowd[faces.voted].mean(0).clip(1e-3) ** -BALANCE
    weights *= np.where(faces.voted, 1, faces.sharpness + 0.3)
    weights *= ~faces.mostly_masked * np.where(faces.in_profile, 2, 1)
    weights *= np.where(faces.askew & ~faces.voted, askew_weight, 1)
    for rows, share in ((faces.voted, voted_share), (~faces.voted, 1 - voted_share)):
        weights[rows] *= share / weights[rows].sum()
    return Chances(weights)


class FaceSamples:
    def __init__(
        self, faces: Faces, backgrounds: Backgrounds, hands: Hands, lesson: Lesson
    ) -> None:
        self.faces, self._backgrounds, self._hands = faces, backgrounds, hands
        self.lesson, self._posed, self._morphed = lesson, PosedFaces(faces), MorphedFaces(faces)
        self._chances = face_chances(faces, lesson.voted, lesson.askew_weight)
        self._masked = Chances(faces.mostly_masked + 1e-9)

    def batch(self, rng: np.random.Generator) -> Batch:
        faces, lesson = self.faces, self.lesson
        drawn = self._chances.draw(rng, lesson.seen_twice + lesson.seen_once)
        posed = self._posed.views(rng, lesson.posed)
        views = self._real(np.r_[drawn[: lesson.seen_twice], drawn], rng) + posed
        if lesson.morphed:
            views += self._morphed.views(rng, lesson.morphed)
        if lesson.blended:
            views += self._blended(lesson.blended, rng)
        if lesson.relit:
            relight_some(views, lesson.relit, rng)
        if lesson.turned:
            turn_some(views, lesson.turned, rng)
        views += self._real(np.r_[posed.faces[:AT_REST], self._masked.draw(rng, MASKED)], rng)
        count = len(views.faces)
        for labels in (views.crowd, views.eager, views.units, views.blendshapes):
            labels[-MASKED:] = np.nan
        covered = self._cover(views, rng)

        crops = np.concatenate([views.crops, self._not_faces(rng)])
        heads = np.tile(HEAD, (len(crops), 1))
        sharp = np.r_[~faces.voted[views.faces], np.ones(NOT_FACES, bool)]
        softened = sharp & (rng.random(len(crops)) < 0.4)  # or sharpness tells the sets apart
        exposed = expose(crops, heads, rng, backlit=0.04, ruined=0.025, reduced=softened)
        if lesson.plain:
            plain = (rng.random(len(crops)) < lesson.plain) & ~softened
            exposed.crops[plain], exposed.resolutions[plain], exposed.noise[plain] = (
                crops[plain],
                1,
                0,
            )
        levels = fercore.standardise(exposed.crops, MARGIN)
        chance = np.where(covered.sum(1) == 0, rng.random(count), 1)
        mouths, blanked = (
            chance < lesson.mouth_alone,
            chance < lesson.mouth_alone + lesson.eyes_alone,
        )
        for rows, kept in ((mouths, (HALF, SIDE)), (blanked & ~mouths, (0, HALF))):
            levels[:count][rows] = fercore.standardise(exposed.crops[:count][rows], MARGIN, *kept)

        detail = np.minimum(frames.sides_of(views.windows), exposed.resolutions[:count] * SIDE)
        yaws = np.nan_to_num(abs(views.poses[:, 0]))
        quality = np.interp(detail, (6, 14, 40), (0.02, 0.25, 0.97))
        quality *= np.interp(faces.sharpness[views.faces], (0, 0.25), (0.45, 1))
        quality *= np.interp(exposed.noise[:count], (0.05, 0.5), (1, 0.3))
        quality *= np.interp(yaws, (15, 50, 80), (1, 0.55, 0.2))
        quality *= np.interp(covered.sum(1), (0, 1, 2), (1, 0.5, 0.05))
        quality[faces.meshed[views.faces] & np.isnan(views.poses[:, 0])] = np.nan
        geometry = np.where(faces.meshed[views.faces], 1, np.nan)
        geometry[faces.in_profile[views.faces] | (covered.sum(1) == 2) | (detail < 9)] = 0
        return Batch(levels, views, covered, geometry, quality, blanked)

    def _real(self, rows: np.ndarray, rng: np.random.Generator) -> Views:
        return views_of(self.faces, rows, random_windows(self.faces, rows, rng))

    def _blended(self, count: int, rng: np.random.Generator) -> Views:
        faces, (rows, others) = self.faces, self._chances.draw(rng, 2 * count).reshape(2, -1)
        views = self._real(rows, rng)
        weights = overlay(faces, rows, views.windows, views.crops, others, rng)
        views.crowd += weights * (faces.crowd[others] - views.crowd)
        views.eager += weights * (faces.eager[others] - views.eager)
        views.meshes[:] = views.poses[:] = views.blendshapes[:] = views.units[:] = np.nan
        return views

    def _cover(self, views: Views, rng: np.random.Generator) -> np.ndarray:
        """Covers parts of some crops, and says which."""
        count = len(views.faces) - MASKED
        covered = np.r_[np.zeros((count, 2)), np.full((MASKED, 2), np.nan)]
        points = (views.landmarks + 0.5) * SIDE
        heights = face_heights(points)
        kinds = ("eyes", "mouth", "eyes mouth", "hand", "neither", "")
        shares = self.lesson.covers
        chosen = rng.choice(kinds, count, p=(*shares, 1 - sum(shares)))
        rows = np.flatnonzero(chosen != "")
        patterns = frames.textures(self._backgrounds.empty, len(rows), SIDE, rng)
        for row, pattern in zip(rows, patterns, strict=True):
            for kind in chosen[row].split():
                crop = views.crops[row]
                if kind == "hand":
                    place = _hand_place(points[row], heights[row], rng)
                    pixels, alpha = self._hands.over(crop, place, heights[row], rng)
                    crop = shaded(crop, alpha, self.lesson.hand_shadow * (row % 3) / 2)
                    covered[row] = _hidden_by(alpha, points[row], *self.lesson.hand_hides)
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


def _hidden_by(alpha: np.ndarray, points: np.ndarray, free: float, hidden: float) -> np.ndarray:
    """1 for a region that is mostly hidden, 0 for one that is all but free."""
    lines = np.linspace(points[[0, 3]], points[[1, 4]], 7).astype(int).clip(0, SIDE - 1)
    shares = alpha[lines[..., 1], lines[..., 0]].mean(0) / 255
    return np.select([shares > hidden, shares < free], [1, 0], np.nan)
