"""Whatever a user calls an image, as an upright array that the core can read."""

from __future__ import annotations

import io
import os
import sys
from typing import IO, TYPE_CHECKING, Any, Protocol

import numpy as np

from ferpy.names import is_address, public_name, unreadable
from ferpy.samples import as_pixels as as_pixels
from ferpy.samples import check_size

if TYPE_CHECKING:
    from PIL.Image import Image


class HasArray(Protocol):
    def __array__(self) -> np.ndarray: ...


type ImageSource = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Image | HasArray
)


def read_image(
    source: ImageSource, order: str = "bgr", colour: bool = True
) -> tuple[np.ndarray, str]:
    """The uint8 or uint16 pixels of `source`, and their channel order: `order` for an array.

    Without `colour`, an RGB picture comes as the very luma that the core would make of it, which
    is far quicker to get out of Pillow.
    """
    if isinstance(source, np.ndarray):
        return _from_array(source), order
    if isinstance(source, str | os.PathLike):
        with _open(source) as file:
            return _from_file(file, os.fsdecode(source), colour), "rgb"
    if isinstance(source, bytes | bytearray | memoryview):
        return _from_file(io.BytesIO(source), f"the {len(source)} bytes given", colour), "rgb"
    if (pillow := sys.modules.get("PIL.Image")) and isinstance(source, pillow.Image):
        from ferpy import photos

        with photos.reading(_name_of(source, "filename", "the PIL image")):
            return photos.pixels_of(source, colour), "rgb"
    if hasattr(source, "__array__") or hasattr(source, "__array_interface__"):
        return _from_array(np.asarray(source)), order
    if isinstance(source, io.TextIOBase):
        raise TypeError('an image\'s file must be opened in binary mode, "rb"')
    if hasattr(source, "read"):
        return _from_file(source, _name_of(source, "name", "the file given"), colour), "rgb"
    raise TypeError(
        "an image must be a path, bytes, an open file, a PIL image or an array, "
        f"not {type(source).__name__}"
    )


def _from_array(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    if array.ndim >= 2:
        check_size(array.shape[1], array.shape[0])  # before it is converted
    return as_pixels(array)


def _open(path: str | os.PathLike[str]) -> IO[bytes]:
    try:
        return open(path, "rb")
    except OSError as error:
        text, advice = os.fsdecode(path), ""
        if text.startswith("data:"):
            advice = "; decode a data URI, and pass its bytes"
        elif is_address(text):
            advice = "; ferpy downloads no image, so pass its bytes"
        raise unreadable(error, path, advice) from None


def _name_of(source: object, attribute: str, otherwise: str) -> str:
    name = getattr(source, attribute, None)
    return public_name(name) if name and isinstance(name, str | os.PathLike) else otherwise


def _from_file(file: Any, name: str, colour: bool) -> np.ndarray:
    from ferpy import photos

    if not (hasattr(file, "seekable") and file.seekable()):
        file = io.BytesIO(file.read())
    is_image = False
    try:
        with photos.reading(name):
            image = photos.open_image(file)
            is_image = True
            if not photos.has_frames(image):
                return photos.decode(image, file, colour)
    except ValueError:
        from ferpy import ffmpeg

        if is_image or not ffmpeg.holds_video(file):
            raise
    what = "has several frames" if is_image else "is a video"
    raise ValueError(f"{name}: {what}; read it with Analyzer().stream(path)")
