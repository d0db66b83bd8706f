"""Arrays of any number type, as the 8- or 16-bit pixels that the core reads."""

from typing import Any

import numpy as np

import fercore

_STRAYS = 256  # this many hot or dead samples decide nothing; the smallest face has more
_OVERSHOOT = 1.25  # sharpening and resampling go a little past white


def check_size(width: int, height: int) -> None:
    if width * height > fercore.MAX_IMAGE_PIXELS or max(width, height) > fercore.MAX_IMAGE_SIDE:
        raise ValueError(
            f"{width}x{height} is past the limit of {fercore.MAX_IMAGE_PIXELS // 10**6} megapixels "
            f"and {fercore.MAX_IMAGE_SIDE:,} pixels a side; shrink it"
        )


def as_pixels(image: Any) -> np.ndarray:
    """An image or a batch of them, from anything with `__array__`; uint8 and uint16 are not copied.

    Floats may fill 0..1 or 0..255, which gives uint8. Other ranges give uint16, whose depth the
    core estimates. NaN is black.
    """
    if not hasattr(image, "__array__") and not hasattr(image, "__array_interface__"):
        raise TypeError(f"an image must be an array, not {type(image).__name__}")
    array = np.asarray(image)
    kind = array.dtype.kind
    if kind == "u" and array.itemsize <= 2:
        return array
    if kind not in "fiu":
        raise TypeError(f"an image must hold integers or floats, not {array.dtype.name}")

    def many(samples: np.ndarray) -> bool:
        return int(np.count_nonzero(samples)) > min(_STRAYS, array.size // 100)

    values = array.astype(np.float32)
    dtype: type[np.uint8 | np.uint16]
    if kind == "f" and not many(values > 4):  # renderers go well past 1
        white, dtype = 1, np.uint8
    elif kind == "f" and not many(values > 255 * _OVERSHOOT):
        white, dtype = 255, np.uint8
    else:
        whites = (2**bits - 1 for bits in (16, 20, 24, 28, 31))
        white = next((top for top in whites if not many(values > top * _OVERSHOOT)), 2**32 - 1)
        dtype = np.uint16
    if many(values < min(white, 255) * (1 - _OVERSHOOT)):
        raise ValueError(
            "the image has negative values, as if normalised for a network; "
            "give it from 0 to 1, or from 0 to 255"
        )
    np.fmin(np.fmax(values, 0, out=values), white, out=values)
    values *= np.iinfo(dtype).max / white
    return np.rint(values, out=values).astype(dtype)


def as_batch(images: Any) -> np.ndarray | list[np.ndarray]:
    """`as_pixels` for one array of images, or for each of several."""
    if hasattr(images, "__array__") and (array := np.asarray(images)).dtype != object:
        return as_pixels(array)
    return [as_pixels(image) for image in images]
