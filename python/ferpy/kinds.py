"""Whether a file is a photo, a video or neither."""

import os
from contextlib import suppress
from functools import cache
from typing import IO, Literal

type FileKind = Literal["photo", "video"] | None

_VIDEOS = frozenset(
    """.264 .265 .3g2 .3gp .asf .avc .avi .dav .divx .dv .f4v .flv .h264 .h265 .hevc .ivf .m1v .m2t
    .m2ts .m2v .m4v .mjpeg .mjpg .mkv .mod .mov .mp4 .mpe .mpeg .mpg .mts .mxf .nut .obu .ogm .ogv
    .qt .rm .rmvb .tod .ts .vob .vro .webm .wmv .wtv .y4m""".split()
)
_STILLS = frozenset(".heic .heif .hif .jpeg .jpg".split())
_MAY_MOVE = frozenset(".apng .avif .avifs .gif .png .tif .tiff .webp".split())
# Pillow also knows these, but cannot read them, or they are seldom photos.
_NOT_PHOTOS = frozenset(".bufr .emf .eps .grib .h5 .hdf .palm .pdf .ps .wmf".split())


def kind_by_name(path: str | os.PathLike[str]) -> FileKind:
    """By the suffix alone, for choosing among a folder's files. Animations count as photos."""
    suffix = _suffix(path)
    if suffix in _VIDEOS:
        return "video"
    is_photo = suffix in _STILLS or suffix in _MAY_MOVE or suffix in _pillow_suffixes()
    return "photo" if is_photo else None


def kind_of(path: str | os.PathLike[str]) -> FileKind:
    """How to read a file. Animations and TIFFs of several pages are videos.

    Where the suffix leaves a doubt, the content decides. A file that cannot be read keeps the
    kind of its suffix, so that its reader reports the fault.
    """
    named = kind_by_name(path)
    if (named is None or _suffix(path) in _MAY_MOVE) and os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return _kind_of_content(file) or named
    return named


def is_picture_file(path: str) -> bool:
    """Whether a regular file is in a format of photos, as animations are."""
    if kind_by_name(path) == "video":
        return False
    from ferpy import photos

    with open(path, "rb") as file, suppress(ValueError), photos.reading(""):
        return photos.open_image(file) is not None
    return False


def _kind_of_content(file: IO[bytes]) -> FileKind:
    from ferpy import photos

    with suppress(ValueError), photos.reading(""):
        return "video" if photos.has_frames(photos.open_image(file)) else "photo"

    from ferpy import ffmpeg

    return "video" if ffmpeg.holds_video(file) else None


def _suffix(path: str | os.PathLike[str]) -> str:
    return os.path.splitext(path)[1].lower()


@cache
def _pillow_suffixes() -> frozenset[str]:
    from PIL import Image

    return frozenset(Image.registered_extensions()) - _NOT_PHOTOS
