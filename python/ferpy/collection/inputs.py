"""From the files, folders and globs that a user names to a stable list of files."""

import os
from collections.abc import Iterable
from functools import cache

from ferpy.folders import matches, walk

VIDEO_SUFFIXES = frozenset(
    ".3gp .avi .flv .h264 .hevc .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg  .mts".split()
    + ".mxf .ogv .ts .webm .wmv".split()
)
ANNOTATED = ".annotated"  # in the names of our own pictures, which a later job must not take up
# Pillow also knows these, but cannot read them, or they are seldom photos.
_NOT_PHOTOS = frozenset(".bufr .emf .eps .grib .h5 .hdf .palm .pdf .ps .wmf".split())
_USUAL_PHOTOS = frozenset(".heic .heif .hif .jpeg .jpg .png".split())


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def is_video(path: str) -> bool:
    return suffix_of(path) in VIDEO_SUFFIXES


def is_photo(path: str) -> bool:
    return suffix_of(path) in _USUAL_PHOTOS or suffix_of(path) in _pillow_suffixes()


@cache
def _pillow_suffixes() -> frozenset[str]:
    from PIL import Image

    return frozenset(Image.registered_extensions()) - _NOT_PHOTOS - VIDEO_SUFFIXES


def find_files(inputs: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Each file once, in the order named. What matches nothing stays, to be reported as missing."""
    files: dict[str, str] = {}
    for name in (os.fspath(item) for item in inputs):
        if os.path.lexists(name) and not os.path.isdir(name):
            found = [name]
        else:
            places = [name] if os.path.isdir(name) else matches(name)
            paths = (
                p for place in places for p in (walk(place) if os.path.isdir(place) else [place])
            )
            found = [path for path in paths if _is_wanted(path)] or [name]
        for path in found:
            files.setdefault(os.path.abspath(path), path)
    return list(files.values())


def _is_wanted(path: str) -> bool:
    is_ours = os.path.splitext(path)[0].endswith(ANNOTATED)
    return not is_ours and (is_video(path) or path.endswith(os.sep) or is_photo(path))
