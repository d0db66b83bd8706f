"""From what a caller names to the source that reads it. Each reader is imported only when used."""

import os
import stat
from fractions import Fraction
from numbers import Integral

from ferpy.kinds import is_picture_file
from ferpy.names import is_address, unreadable
from ferpy.video.live import Live
from ferpy.video.source import Source

type VideoSource = str | os.PathLike[str] | int | Live

_SAY_LIVE = "to open an address, a device or a pipe, pass ferpy.Live(address)"


def open_source(source: VideoSource, rate: float | None, threads: int) -> Source:
    """`rate` is for sources that have no times of their own: folders, and a TIFF's pages."""
    if isinstance(source, int | Integral | Live):
        from ferpy.video.connection import open_live

        return open_live(source if isinstance(source, Live) else Live(int(source)), threads)
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise TypeError(f"a video must be a path, a camera's number or a ferpy.Live, not {kind}")
    path = os.fsdecode(source)
    try:
        mode = os.stat(path).st_mode
    except OSError as error:
        advice = f"; {_SAY_LIVE}" if is_address(path) or path == "-" else ""
        raise unreadable(error, path, advice) from None
    if not stat.S_ISDIR(mode) and not stat.S_ISREG(mode):
        raise ValueError(f"{path}: is not a file; {_SAY_LIVE}")
    if stat.S_ISDIR(mode) or is_picture_file(path):
        from ferpy.video.stills import Animation, Folder

        exact_rate = None if rate is None else Fraction(float(rate)).limit_denominator(10**6)
        return (Folder if stat.S_ISDIR(mode) else Animation)(path, exact_rate)

    from ferpy.video.decoder import VideoFile

    return VideoFile(path, threads)
