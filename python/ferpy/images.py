"""Whatever a user calls an image, as an upright array that the core can read."""

from __future__ import annotations

import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

import fercore

if TYPE_CHECKING:
    from PIL.Image import Image

ImageSource: TypeAlias = (
    "str | os.PathLike[str] | bytes | bytearray | memoryview | Image | np.ndarray"
)

_ORIENTATION_TAG = 0x0112
# The core's weights. A JPEG's own luma would be quicker still, but differs where colours clip.
_LUMA = (9798 / 2**15, 19235 / 2**15, 3735 / 2**15, 0)


def read_image(
    source: ImageSource, order: str = "bgr", colour: bool = True
) -> tuple[np.ndarray, str]:
    """The pixels of `source` and their channel order. An array is returned as it is, with `order`.

    Without `colour`, an RGB picture comes as the very luma that the core would make of it, which
    is far quicker to get out of Pillow.
    """
    if isinstance(source, np.ndarray):
        return source, order
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file:
            return _decode(file, os.fsdecode(source), colour), "rgb"
    if isinstance(source, bytes | bytearray | memoryview):
        return _decode(io.BytesIO(source), f"the {len(source)} bytes given", colour), "rgb"

    from PIL.Image import Image

    if isinstance(source, Image):
        with _reading(getattr(source, "filename", "") or "the PIL image"):
            _check_size(source)
            return _pixels(source, colour), "rgb"
    kind = type(source).__name__
    raise TypeError(f"an image must be a path, bytes, a PIL image or a NumPy array, not {kind}")


def _decode(file: io.BufferedIOBase, name: str, colour: bool) -> np.ndarray:
    from PIL import Image, UnidentifiedImageError

    with _reading(name):
        try:
            image = Image.open(file)  # type: ignore[arg-type]
        except UnidentifiedImageError:
            import pillow_heif  # slow to import, so not until a file may need it

            pillow_heif.register_heif_opener()
            image = Image.open(file)  # type: ignore[arg-type]
        _check_size(image)
        if (
            image.mode in ("RGB", "RGBA")
            and image.format in ("PNG", "TIFF")
            and ";16" in str(image.tile)
        ):
            return _decode_deep_colour(file)
        return _pixels(image, colour)


def _decode_deep_colour(file: io.BufferedIOBase) -> np.ndarray:
    """Pillow keeps only the top 8 of 16 bits, which leaves little of a 10-bit sensor's colours."""
    import cv2

    file.seek(0)
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
    bgr = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    if bgr is None:
        raise ValueError("the file is cut off or damaged")
    return bgr[..., ::-1]


def _check_size(image: Image) -> None:
    width, height = image.size
    if width * height > fercore.MAX_IMAGE_PIXELS or max(image.size) > fercore.MAX_IMAGE_SIDE:
        raise ValueError(f"{width}x{height} is {_PAST_THE_LIMIT}")


def _pixels(image: Image, colour: bool) -> np.ndarray:
    image.load()
    if image.getexif().get(_ORIENTATION_TAG, 1) != 1:
        from PIL import ImageOps

        image = ImageOps.exif_transpose(image)
    if image.mode in ("I", "F"):
        return _from_32_bits(np.asarray(image))
    if image.mode not in ("L", "RGB", "RGBA") and not image.mode.startswith("I;16"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return np.asarray(image.convert("L", _LUMA) if image.mode == "RGB" and not colour else image)


def _from_32_bits(pixels: np.ndarray) -> np.ndarray:
    """Editors fill 0..1, 0..255, 0..65535 or all 32 bits; the core scales what fits in 16."""
    if pixels.dtype.kind == "i" and pixels.min() < -(2**16):
        pixels = pixels.view(np.uint32)  # Pillow reads unsigned samples as signed
    top = float(np.nanmax(pixels))
    gain = 65535 if top < 4 and pixels.dtype.kind == "f" else 65535 / max(top, 65535)
    return np.asarray(np.nan_to_num(pixels * gain).clip(0, 65535).round(), np.uint16)


_PAST_THE_LIMIT = "past the limit of 250 megapixels and 65,535 pixels a side; shrink it"


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Name the image in any error. Pillow's plug-ins raise many types for a damaged file."""
    from PIL import Image, UnidentifiedImageError

    try:
        with _PILLOW_LIMIT:
            yield
    except UnidentifiedImageError:
        raise ValueError(f"{name}: empty, cut off, or not an image in a known format") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise ValueError(f"{name}: {_PAST_THE_LIMIT}") from None
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"{name}: cannot read the image: {error}") from error


class _PillowLimit:
    """Pillow's pixel limit is global, and under a phone's 200 megapixels: lift it while we read."""

    def __init__(self) -> None:
        self._readers = 0
        self._theirs: int | None = None
        self.renew_lock()

    def renew_lock(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        from PIL import Image

        with self._lock:
            if self._readers == 0:
                self._theirs = Image.MAX_IMAGE_PIXELS
                Image.MAX_IMAGE_PIXELS = fercore.MAX_IMAGE_PIXELS
            self._readers += 1

    def __exit__(self, *_: object) -> None:
        from PIL import Image

        with self._lock:
            self._readers -= 1
            if self._readers == 0:
                Image.MAX_IMAGE_PIXELS = self._theirs


_PILLOW_LIMIT = _PillowLimit()
# Pillow's warning at our limit would only precede our error.
warnings.filterwarnings("ignore", f"Image size .* exceeds limit of {fercore.MAX_IMAGE_PIXELS} ")
os.register_at_fork(after_in_child=_PILLOW_LIMIT.renew_lock)
