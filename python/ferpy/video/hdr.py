"""HDR pictures as an ordinary screen shows them. FFmpeg's own mapping is dim, and slow to start."""

from functools import cache

import numpy as np
from PIL import Image, ImageFilter

PQ, HLG = 16, 18  # transfer characteristics, as H.273 numbers them

_WHITE_NITS = 203  # of diffuse white, by BT.2408
_KNEE = 0.75  # of white: darker light is kept as it is, and all that is brighter fits above it
_GAMMA = 2.4
_STEPS = 33
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def tone_mapped(pixels: np.ndarray, transfer: int) -> np.ndarray:
    """Full-range uint8 gray or BGR pixels, from BT.2100's signal to BT.709's."""
    image = Image.fromarray(pixels)
    if pixels.ndim == 2:
        return np.asarray(image.point(_gray_table(transfer)))
    return np.asarray(image.filter(_colour_table(transfer)))


@cache
def _gray_table(transfer: int) -> list[int]:
    grays = np.linspace(0, 1, 256)[:, None].repeat(3, 1)
    return (255 * _standard(grays, transfer)[:, 1]).round().astype(int).tolist()


@cache
def _colour_table(transfer: int) -> ImageFilter.Color3DLUT:
    steps = np.linspace(0, 1, _STEPS)
    rgb = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), -1)  # blue changes fastest
    return ImageFilter.Color3DLUT(_STEPS, _standard(rgb, transfer)[..., ::-1].astype(np.float32))


def _standard(rgb: np.ndarray, transfer: int) -> np.ndarray:
    nits = _pq_nits(rgb) if transfer == PQ else _hlg_nits(rgb)
    light = (nits / _WHITE_NITS @ _BT2020_TO_BT709.T).clip(min=0)
    peak = light.max(-1, keepdims=True).clip(min=_KNEE)  # scaling all three alike keeps the hue
    excess = (peak - _KNEE) / (1 - _KNEE)
    return (light / peak * (_KNEE + (1 - _KNEE) * excess / (1 + excess))) ** (1 / _GAMMA)


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    root = signal ** (1 / 78.84375)
    return 10000 * ((root - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * root)) ** 6.277395


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    """On the reference screen of 1,000 nits."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    return 1000 * (scene @ _LUMINANCE)[..., None] ** 0.2 * scene
