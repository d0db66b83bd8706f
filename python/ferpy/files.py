"""Writing files without losing any, and showing their names."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from fercore import __version__

_STAMP_REACH = 2**20  # bytes at each end of a file, which is where formats keep their metadata
_DESCRIPTORS = ("/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


class Kind(NamedTuple):
    """A kind of file that ferpy writes, and how to know one again.

    Its writer puts `stamp` in the file's metadata as plain ASCII. For formats without metadata,
    `opening` is a regular expression that matches the first bytes of such a file and no other.
    """

    name: str  # such as "annotated picture"
    suffixes: tuple[str, ...] = ()  # those that can be written, in lower case; none allows any
    opening: bytes | None = None

    @property
    def stamp(self) -> str:
        return f"{self.name} by ferpy {__version__}"

    def recognises(self, path: Path) -> bool:
        """Whether ferpy, of any version, wrote `path` as this kind."""
        with open(path, "rb") as file:
            head = file.read(_STAMP_REACH)
            file.seek(max(len(head), os.fstat(file.fileno()).st_size - _STAMP_REACH))
            ends = head + file.read()
        if self.opening and re.match(self.opening, head):
            return True
        return f"{self.name} by ferpy ".encode() in ends


class Output:
    """A file to be written. Making one checks that it can be, so make it before any work.

    Unless `overwrite`, it replaces only an empty file, or one that ferpy wrote as the same kind.
    """

    def __init__(self, path: str | os.PathLike[str], kind: Kind, overwrite: bool = False) -> None:
        self.path, self.kind, self.overwrite = Path(path), kind, overwrite
        self.suffix = self.path.suffix.lower()
        self.check()

    def check(self) -> None:
        path, kind = self.path, self.kind
        if os.path.isdir(path):
            raise ValueError(f"{path}: is a folder; give a file name")
        if is_stream(path):
            return
        if kind.suffixes and self.suffix not in kind.suffixes:
            endings = ", ".join(kind.suffixes)
            raise ValueError(f"{path}: give the {kind.name} a name that ends in one of {endings}")
        folder = os.path.dirname(os.path.realpath(path))
        if not os.path.isdir(folder):
            raise ValueError(f"{path}: its folder does not exist")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise PermissionError(f"{path}: its folder is read-only")
        try:
            size = path.stat().st_size
        except FileNotFoundError:
            return
        if not os.access(path, os.W_OK):
            raise PermissionError(f"{path}: is read-only")
        if size and not self.overwrite and not kind.recognises(path):
            raise FileExistsError(
                f"{path}: exists, and is no {kind.name} that ferpy wrote; choose another name, "
                "or add --overwrite (in Python, overwrite=True)"
            )

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a place to write, with the same suffix. It becomes the file in one step, and only
        if the block ends without an exception."""
        with _replacing(self.path) as draft:
            yield draft
            self.check()  # the name may have been taken during the work


def optional_output(
    path: str | os.PathLike[str] | None, kind: Kind, overwrite: bool = False
) -> Output | None:
    return None if path is None else Output(path, kind, overwrite)


def check_outputs(
    outputs: Iterable[Output | None], inputs: Iterable[str | os.PathLike[str] | None]
) -> None:
    """Refuse outputs that would replace an input or each other, even with `overwrite`."""
    existing, planned = {}, set()
    for output in filter(None, outputs):
        path = output.path
        if is_stream(path):
            continue
        if (place := os.path.realpath(path)) in planned:
            raise ValueError(f"{path}: two outputs have this name; give each its own")
        planned.add(place)
        if path.exists():
            existing[_identity(path)] = path
    for name in filter(None, inputs) if existing else ():
        if os.path.exists(name) and _identity(name) in existing:
            raise ValueError(f"{existing[_identity(name)]}: is also an input; choose another name")


@contextmanager
def _replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft, which replaces `path` if all went well."""
    if is_stream(path):
        yield Path(path)
        return
    target = Path(path).resolve()
    draft = target.with_name(f"{_draft_prefix(target)}{os.urandom(4).hex()}{Path(path).suffix}")
    try:
        try:
            draft.touch(exist_ok=False)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        if target.exists():
            draft.chmod(target.stat().st_mode)
        yield draft
        with open(draft, "rb") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def discard_drafts(paths: Iterable[Path]) -> None:
    """Remove the drafts of `paths` that a killed process left."""
    prefixes = {(target.parent, _draft_prefix(target)) for target in map(Path.resolve, paths)}
    for folder in {folder for folder, _ in prefixes}:
        for draft in folder.glob(".ferpy-*-*"):
            if (folder, draft.name[: draft.name.rindex("-") + 1]) in prefixes:
                draft.unlink(missing_ok=True)


def _draft_prefix(target: Path) -> str:
    return f".ferpy-{zlib.crc32(os.fsencode(target.name)):08x}-"


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether this is a pipe or a device, such as /dev/stdout, which must not be replaced."""
    if is_descriptor(path):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def is_descriptor(path: str | os.PathLike[str]) -> bool:
    """Whether this names a file that the process already has open."""
    return os.fspath(path).startswith(_DESCRIPTORS)


def _identity(path: str | os.PathLike[str]) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts numbers by value, so that 2 comes before 10."""
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def as_text(name: str) -> str:
    """A file name as valid Unicode: bytes that are not UTF-8 become \\xNN."""
    return os.fsencode(name).decode(errors="backslashreplace")


def one_line(text: str) -> str:
    """`text` with nothing that a terminal would act on."""
    text = as_text(text)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def describe(error: BaseException) -> str:
    """An error's message, with its file's name first."""
    if isinstance(error, OSError) and error.filename is not None:
        return as_text(f"{os.fsdecode(error.filename)}: {error.strerror}")
    return as_text(str(error) or type(error).__name__)
