"""Writing files without losing any, and showing their names."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a place to write. It becomes `path` in one step, and only if all went well."""
    if is_stream(path):
        yield Path(path)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".ferpy-{os.urandom(6).hex()}{target.suffix}")
    try:
        draft.touch()
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        if target.exists():
            draft.chmod(target.stat().st_mode)
        yield draft
        with open(draft, "rb") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether this is a pipe or a device, such as /dev/stdout, which must not be replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path]) -> None:
    """Refuse outputs that would replace an input or each other, or that have nowhere to go."""
    existing, planned = {}, set()
    for output in filter(None, outputs):
        if output.resolve() in planned:
            raise ValueError(f"{output}: two outputs have this name; give each its own")
        planned.add(output.resolve())
        if output.is_dir():
            raise ValueError(f"{output}: is a folder; give a file name")
        if not output.resolve().parent.is_dir():
            raise ValueError(f"{output}: its folder does not exist")
        if output.exists():
            existing[_identity(output)] = output
    for path in inputs if existing else ():
        if os.path.exists(path) and _identity(path) in existing:
            raise ValueError(f"{existing[_identity(path)]}: is also an input; choose another name")


def _identity(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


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
