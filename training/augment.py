"""Random changes of camera and light, and things that cover a face."""

import cv2
import numpy as np

from training.data import TEMPLATE

_SUBPIXEL_BITS = 3


def warp(
    gray: np.ndarray, to_crop: np.ndarray, side: int, interpolation: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """Resample through a 2x3 map between coordinates in which pixel i covers [i, i + 1)."""
    between_centres = to_crop.copy()
    between_centres[:, 2] += to_crop[:, :2].sum(1) / 2 - 0.5
    return cv2.warpAffine(
        gray, between_centres, (side, side), flags=interpolation, borderMode=cv2.BORDER_REPLICATE
    )


def similarity(
    centre: np.ndarray, zoom: float, roll: float, side: int, mirror: bool = False
) -> np.ndarray:
    """The map that puts `centre` in the middle of a crop and undoes `roll` (radians, clockwise)."""
    cos, sin = zoom * np.cos(roll), zoom * np.sin(roll)
    flip = -1 if mirror else 1
    matrix = np.array([[flip * cos, flip * sin, 0], [-sin, cos, 0]])
    matrix[:, 2] = side / 2 - matrix[:, :2] @ centre
    return matrix


def relight(crop: np.ndarray, rng: np.random.Generator, darkest: float = 0.3) -> np.ndarray:
    """Another exposure, side light, focus and sensor noise."""
    side = len(crop)
    x: np.ndarray = cv2.pow(
        crop.astype(np.float32) * np.float32(1 / 255), float(np.exp(rng.normal(0, 0.3)))
    )
    shade, focus, dark, noise = rng.random(4)
    if shade < 0.4:
        x *= cv2.resize(rng.uniform(0.45, 1.2, (3, 3)).astype(np.float32), (side, side))
    if focus < 0.12:
        small = int(side * rng.uniform(0.5, 0.85))
        x = cv2.resize(cv2.resize(x, (small, small), interpolation=cv2.INTER_AREA), (side, side))
    elif focus < 0.3:
        x += np.float32(rng.uniform(0.3, 1.2)) * (x - cv2.blur(x, (3, 3)))
    gain = rng.uniform(darkest, 0.7) if dark < 0.2 else rng.uniform(0.7, 1.2)
    x = x * np.float32(255 * gain) + np.float32(rng.uniform(0, 90) * max(0, 1 - gain) ** 2)
    if noise < 0.25:
        x += rng.standard_normal(x.shape, np.float32) * np.float32(rng.uniform(1, 6) * gain)
    return np.asarray(x.clip(0, 255), np.uint8)


def cover(
    crop: np.ndarray,
    region: str,
    landmarks: np.ndarray,
    texture: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Hide the "eyes" or the "mouth", or, for "neither", a patch that leaves both readable.

    `texture` is a crop-sized piece of some photo without a face.
    """
    from_template = np.linalg.lstsq(np.c_[TEMPLATE, np.ones(5)], landmarks, rcond=None)[0]
    shapes = {"eyes": _eye_cover, "mouth": _mouth_cover, "neither": _small_patch}
    outlines, material = shapes[region](rng)
    alpha = np.zeros(crop.shape, np.uint8)
    for outline in outlines:
        points = (outline @ from_template[:2] + from_template[2] - 0.5) * 2**_SUBPIXEL_BITS
        cv2.fillPoly(alpha, [points.astype(np.int32)], (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
    opacity = alpha * np.float32((rng.uniform(0.85, 1) if material == "lens" else 1) / 255)
    fill = _fill(material, crop, texture, rng)
    return np.asarray((crop + opacity * (fill - crop)).clip(0, 255), np.uint8)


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
        blotches = rng.standard_normal(rng.integers(5, 32, 2), np.float32)
        ink, ground = rng.uniform(0, 255, 2)
        return np.where(cv2.resize(blotches, (side, side)) > 0, ink, ground)
    if material == "weave":  # a small random motif, repeated
        motif = rng.normal(rng.uniform(60, 200), rng.uniform(10, 120), rng.integers(2, 9, 2))
        return np.tile(motif.clip(0, 255), (side // 2, side // 2))[:side, :side]
    level, folds = {
        "lens": (rng.uniform(0, 60), rng.uniform(0, 18)),
        "skin": (crop[side // 3 : -side // 3].mean() * rng.uniform(0.85, 1.3), rng.uniform(4, 14)),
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


def _hand(y: float, rng: np.random.Generator) -> list[np.ndarray]:
    tilt = rng.uniform(-0.5, 0.5) + (rng.random() < 0.3) * np.pi / 2
    across = np.array([-np.sin(tilt), np.cos(tilt)]) * rng.uniform(4.6, 5.6)
    x = 24 + rng.normal(0, 2)
    return [
        _rounded(x + i * across[0], y + i * across[1], rng.uniform(15, 22), 2.3, tilt)
        for i in (-1.5, -0.5, 0.5, 1.5)
    ]


def _mouth_cover(rng: np.random.Generator) -> tuple[list[np.ndarray], str]:
    kind = rng.random()
    if kind < 0.45:
        top, half_width = rng.uniform(20, 30), rng.uniform(16, 22)
        cheek = top + rng.uniform(1, 6)
        half = [(0.25, top + 0.5), (1, cheek), (0.95, 38), (0.6, 47), (0.2, rng.uniform(48, 53))]
        right = np.array(half) * (half_width, 1)
        mask = np.r_[right, right[::-1] * (-1, 1)] + (24, 0) + rng.normal(0, 0.8, (10, 2))
        return [mask], "cloth" if rng.random() < 0.75 else "any"
    if kind < 0.6:
        return _hand(rng.uniform(36, 40), rng), "skin"
    if kind < 0.75:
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
    if kind < 0.55:
        return _hand(rng.uniform(14, 18), rng), "skin"
    if kind < 0.7:
        return [
            _rounded(24, 17, rng.uniform(17, 26), rng.uniform(6, 10), rng.normal(0, 0.08))
        ], "any"
    return [_band(-12, rng.uniform(22, 28), rng)], "any"


def _small_patch(rng: np.random.Generator) -> tuple[list[np.ndarray], str]:
    (x, y), (rx, ry) = rng.uniform(0, 48, 2), rng.uniform(3, 8, 2)
    return [_rounded(x, y, rx, ry, rng.uniform(0, 3))], "any"
