"""Drawn things that cover part of a face."""

import cv2
import numpy as np

from training.data import TEMPLATE

_SUBPIXEL_BITS = 3
_FROM_LANDMARKS = np.linalg.pinv(np.c_[TEMPLATE, np.ones(5)])


def drawn_cover(
    crop: np.ndarray,
    region: str,
    landmarks: np.ndarray,
    texture: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The pixels and opacity of a cover for the "eyes", the "mouth", or "neither" of them.

    `texture` is a crop-sized piece of some photo without a face.
    """
    from_template = _FROM_LANDMARKS @ landmarks
    shapes = {"eyes": _eye_cover, "mouth": _mouth_cover, "neither": _small_patch}
    outlines, material = shapes[region](rng)
    alpha = np.zeros(crop.shape, np.uint8)
    opacity = rng.uniform(215, 255) if material == "lens" else 255
    for outline in outlines:
        points = (outline @ from_template[:2] + from_template[2] - 0.5) * 2**_SUBPIXEL_BITS
        cv2.fillPoly(alpha, [points.astype(np.int32)], (opacity,), cv2.LINE_AA, _SUBPIXEL_BITS)
    return _fill(material, crop, texture, rng), alpha


def lay_over(crop: np.ndarray, pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return np.asarray((crop + alpha * np.float32(1 / 255) * (pixels - crop)).clip(0, 255), np.uint8)


def _fill(
    material: str, crop: np.ndarray, texture: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    side = len(crop)
    if material == "any":
        material = ("photo", "photo", "flat", "cloth", "print", "weave", "grain")[rng.integers(7)]
    if material == "photo":
        return texture.astype(np.float32)
    if material == "flat":
        return np.full(crop.shape, np.clip(rng.uniform(-40, 295), 0, 255), np.float32)
    if material == "grain":
        return rng.normal(rng.uniform(50, 200), rng.uniform(5, 70), crop.shape).astype(np.float32)
    if material == "print":  # blotches in two tones
        blotches = rng.standard_normal(tuple(rng.integers(5, 32, 2)), np.float32)
        ink, ground = rng.uniform(0, 255, 2)
        return np.where(cv2.resize(blotches, (side, side)) > 0, ink, ground)
    if material == "weave":  # a small random motif, repeated
        motif = rng.normal(rng.uniform(60, 200), rng.uniform(10, 120), tuple(rng.integers(2, 9, 2)))
        return np.tile(motif.clip(0, 255), (side // 2, side // 2))[:side, :side]
    level, folds = {
        "lens": (rng.uniform(0, 60), rng.uniform(0, 18)),
        "cloth": (rng.uniform(10, 250), rng.uniform(2, 16)),
    }[material]
    shading = sum(
        cv2.resize(rng.normal(0, strength, shape).astype(np.float32), (side, side))
        for strength, shape in ((1.5 * folds, (3, 4)), (folds / 2, (rng.integers(6, 24), 5)))
    )
    return np.asarray(level + shading + (texture - texture.mean()) * rng.uniform(0, 0.3))


def _rounded(x: float, y: float, rx: float, ry: float, tilt: float = 0) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    cos, sin = np.cos(angles), np.sin(angles)
    points = rx * np.sign(cos) * abs(cos) ** 0.7 + 1j * ry * np.sign(sin) * abs(sin) ** 0.7
    points = points * np.exp(1j * tilt)
    return np.c_[points.real + x, points.imag + y]


def _band(top: float, bottom: float, rng: np.random.Generator) -> np.ndarray:
    slope = rng.normal(0, 1.5)
    return np.array([(-9, top - slope), (57, top + slope), (57, bottom), (-9, bottom)])


def _mouth_cover(rng: np.random.Generator) -> tuple[list[np.ndarray], str]:
    kind = rng.random()
    if kind < 0.45:
        top, half_width = rng.uniform(20, 30), rng.uniform(16, 22)
        cheek = top + rng.uniform(1, 6)
        half = [(0.25, top + 0.5), (1, cheek), (0.95, 38), (0.6, 47), (0.2, rng.uniform(48, 53))]
        right = np.array(half) * (half_width, 1)
        mask = np.r_[right, right[::-1] * (-1, 1)] + (24, 0) + rng.normal(0, 0.8, (10, 2))
        return [mask], "cloth" if rng.random() < 0.75 else "any"
    if kind < 0.65:
        return [
            _rounded(24, 39, rng.uniform(13, 22), rng.uniform(9, 14), rng.normal(0, 0.3))
        ], "any"
    return [_band(rng.uniform(21, 31), 60, rng)], "any"


def _eye_cover(rng: np.random.Generator) -> tuple[list[np.ndarray], str]:
    kind = rng.random()
    if kind < 0.45:
        y, rx, ry = rng.uniform((18, 6.5, 4.5), (20.5, 8.5, 7))
        lenses = [_rounded(24 + side * (rx + 1.5), y, rx, ry) for side in (-1, 1)]
        return [*lenses, _rounded(24, y - ry / 2, 20, 0.6)], "lens"
    if kind < 0.62:
        return [
            _rounded(24, 17, rng.uniform(17, 26), rng.uniform(6, 10), rng.normal(0, 0.08))
        ], "any"
    return [_band(-12, rng.uniform(22, 28), rng)], "any"


def _small_patch(rng: np.random.Generator) -> tuple[list[np.ndarray], str]:
    (x, y), (rx, ry) = rng.uniform(0, 48, 2), rng.uniform(3, 8, 2)
    return [_rounded(x, y, rx, ry, rng.uniform(0, 3))], "any"
