"""Image files through Pillow: upright, at their own depth, and within ferpy's limit of size."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO, Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from ferpy.samples import as_pixels, check_size

_ORIENTATION_TAG, _BITS_TAG, _SUBFILE_TAG = 274, 258, 254
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# The core's weights. A JPEG's own luma would be quicker still, but differs where colours clip.
_LUMA = (9798 / 2**15, 19235 / 2**15, 3735 / 2**15, 0)
_DEEP_COLOUR = re.compile(r"(RGB[AX]?|[RGBA]);16([BLN])")
_OTHER_END = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}

_is_reading = ContextVar("ferpy is reading an image", default=False)
_pillows_check = Image._decompression_bomb_check


def _check_for_the_reader(size: tuple[int, int], *others: Any, **named: Any) -> None:
    if _is_reading.get():
        check_size(*size)
    else:
        _pillows_check(size, *others, **named)


# Pillow's limit is under a phone's 200 megapixels, and is one number for the whole program.
# Changing it would disarm the host's other threads, so ours applies only within `reading`.
Image._decompression_bomb_check = _check_for_the_reader


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Name the image in any error. Pillow's plug-ins raise many types for a damaged file."""
    token = _is_reading.set(True)
    try:
        yield
    except UnidentifiedImageError:
        raise ValueError(f"{name}: empty, cut off, or not an image in a known format") from None
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"{name}: cannot read the image: {str(error)[:200]}") from None
    finally:
        _is_reading.reset(token)


def open_image(file: IO[bytes]) -> Image.Image:
    """The header alone. Call this, and the functions below, within `reading`."""
    try:
        image = Image.open(file)
    except UnidentifiedImageError:
        import pi_heif  # slow to import, so not until a file may need it

        file.seek(0)
        try:
            image = pi_heif.HeifImageFile(file)
        except SyntaxError:
            raise UnidentifiedImageError from None
    if image.format == "MPEG":  # Pillow knows its header and no more
        raise UnidentifiedImageError
    return image


def frame_numbers(image: Image.Image) -> Iterator[int]:
    """Step through an animation's frames or a TIFF's pages, but not through previews, depth maps
    and the other pictures that accompany a photo."""
    if image.format not in ("AVIF", "GIF", "PNG", "TIFF", "WEBP"):
        yield image.tell()
        return
    number = int(image.info.get("default_image", False))  # a PNG's poster
    while True:
        try:
            image.seek(number)
        except EOFError:
            return
        if number == 0 or not getattr(image, "tag_v2", {}).get(_SUBFILE_TAG, 0) & 1:
            yield number
        number += 1


def has_frames(image: Image.Image) -> bool:
    """Whether there is more than one. If not, `image` is left at its first."""
    if not getattr(image, "is_animated", False):
        return False
    first, numbers = image.tell(), frame_numbers(image)
    next(numbers)
    if next(numbers, None) is not None:
        return True
    image.seek(first)
    return False


def decode(image: Image.Image, file: IO[bytes], colour: bool) -> np.ndarray:
    """The pixels of `image`, which was opened from `file` and is not loaded yet.

    Pillow keeps only the top 8 of a colour's 16 bits, which leaves little of a 10-bit sensor's.
    """
    check_size(*image.size)
    tiles = getattr(image, "tile", [])
    if image.format == "PPM" and tiles[0][0] == "ppm" and tiles[0][3][1] > 255:
        return _deep_ppm(image, file, offset=tiles[0][2], white=tiles[0][3][1])
    if image.mode in ("RGB", "RGBA") and tiles and _DEEP_COLOUR.fullmatch(_raw_mode(tiles[0])):
        high = pixels_of(image, colour=True)
        if image.format == "TIFF" or not getattr(image, "is_animated", False):
            return high.astype(np.uint16) << 8 | _low_bytes(image, file)
    return pixels_of(image, colour)


def pixels_of(image: Image.Image, colour: bool) -> np.ndarray:
    """Upright, as gray, RGB or RGBA. `image` is not changed."""
    check_size(*image.size)
    image.load()
    is_12_bit = getattr(image, "tag_v2", {}).get(_BITS_TAG) == (12,)
    if (turn := _TO_UPRIGHT.get(_orientation(image))) is not None:
        image = image.transpose(turn)
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        samples = np.asarray(image)
        if image.mode == "I" and samples.min() < -(2**16):
            samples = samples.view(np.uint32)  # Pillow reads unsigned samples as signed
        return (samples >> 4).astype(np.uint8) if is_12_bit else as_pixels(samples)
    if image.mode not in ("L", "RGB", "RGBA"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return np.asarray(image.convert("L", _LUMA) if image.mode == "RGB" and not colour else image)


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(_ORIENTATION_TAG, 1))
    except Exception:  # viewers show a photo whatever its EXIF holds
        return 1


def _deep_ppm(image: Image.Image, file: IO[bytes], offset: int, white: int) -> np.ndarray:
    shape = (image.height, image.width, len(image.getbands()))
    file.seek(offset)
    data = file.read(length := 2 * shape[0] * shape[1] * shape[2])
    if len(data) < length:
        raise ValueError("the file is cut off")
    samples = np.frombuffer(data, ">u2").reshape(shape)
    if white == 65535:  # most writers state this, whatever the samples fill
        return samples.astype(np.uint16)
    return (np.minimum(samples, white) * np.float32(255 / white) + 0.5).astype(np.uint8)


def _raw_mode(tile: Any) -> str:
    return str(tile.args[0] if isinstance(tile.args, tuple) and tile.args else tile.args)


def _low_bytes(image: Any, file: IO[bytes]) -> np.ndarray:
    """Told that the samples have the other byte order, Pillow keeps their other half."""
    if page := image.tell():  # a TIFF forgets a page on leaving it; reopening would walk them all
        image.seek(page - 1)
        image.seek(page)
    else:
        image = Image.open(file)
    for index, tile in enumerate(image.tile):
        mode = _DEEP_COLOUR.sub(lambda m: f"{m[1]};16{_OTHER_END[m[2]]}", _raw_mode(tile))
        arguments = (mode, *tile.args[1:]) if isinstance(tile.args, tuple) else mode
        image.tile[index] = tile._replace(args=arguments)
    return pixels_of(image, colour=True)
