"""Opening containers with FFmpeg, which follows any address that it finds unless told not to."""

import tempfile
import weakref
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

# FFmpeg shows these as video, though they are text or single pictures.
_NOT_VIDEO = frozenset("adf bin idf image2 tty xbin".split())
_COVER_ART = Disposition.attached_pic | Disposition.timed_thumbnails


def open_container(
    source: Any, protocols: str, options: dict[str, str] | None = None, **settings: Any
) -> InputContainer:
    """Neither `source` nor any playlist in it can use a protocol outside the list `protocols`."""
    options = {**(options or {}), "protocol_whitelist": protocols}
    return av.open(source, "r", container_options=options, **settings)


def open_file(path: str) -> InputContainer:
    return open_container(f"file:{path}", "file")  # the prefix keeps a name from being an address


def open_spooled(pieces: Iterable[bytes]) -> InputContainer:
    """For an MP4 whose index comes last, from a source that cannot go back."""
    whole = tempfile.TemporaryFile()  # noqa: SIM115  it has no name, and goes with its reader
    reader = _Nameless(whole)
    weakref.finalize(reader, whole.close)
    whole.writelines(pieces)
    whole.seek(0)
    return open_container(reader, "none")


def video_stream(container: InputContainer) -> av.VideoStream | None:
    """The stream that a player would show, unless that is only cover art."""
    if container.format.name in _NOT_VIDEO:
        return None
    best = container.streams.best("video")
    for stream in sorted(container.streams.video, key=lambda stream: stream is not best):
        if stream.codec_context is not None and not stream.disposition & _COVER_ART:
            return stream
    return None


def as_fraction(rational: Any) -> Fraction:
    """PyAV has a rational type of its own."""
    return Fraction(rational.numerator, rational.denominator)


def restarts(container: InputContainer) -> bool:
    """Whether its clock may begin anew, as where MPEG-TS files were joined end to end."""
    return bool(container.format.flags & Flags.ts_discont.value)


def holds_video(file: Any) -> bool:
    """Whether a seekable binary file is a video."""
    file.seek(0)
    try:
        with open_container(_Nameless(file), "none") as container:
            is_picture = container.format.name.endswith("_pipe")
            return not is_picture and video_stream(container) is not None
    except av.FFmpegError:
        return False


class _Nameless:
    """FFmpeg would believe a file's suffix, and PyAV would close the file."""

    def __init__(self, file: Any) -> None:
        self.read, self.tell, self._file = file.read, file.tell, file

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError, ValueError:  # a damaged header can point anywhere
            return -1
