"""Walking folders and globs, in natural order, whatever their depth and links."""

import glob
import os
from collections.abc import Iterator

from ferpy.files import natural_key


def walk(folder: str) -> Iterator[str]:
    """Every file below `folder` that is not hidden. A folder that cannot be listed is yielded
    itself, ending in a separator, so that reading it reports the fault."""
    return (path for path, is_folder in _entries(folder) if not is_folder)


def matches(pattern: str) -> list[str]:
    """The files and folders that a glob matches; `**` stands for any number of folders."""
    parts = pattern.split(os.sep)
    if "**" not in parts:
        return sorted(glob.glob(pattern), key=_path_key)
    # The standard library's `**` recurses, and follows links round in circles.
    at = parts.index("**")
    before, after = os.sep.join([*parts[:at], ""]), os.sep.join(parts[at + 1 :])
    bases = matches(before) if before else [""]
    if not after:
        return [base or os.curdir for base in bases]
    folders = bases + [path for base in bases for path, is_folder in _entries(base) if is_folder]
    found = {path for top in folders for path in matches(os.path.join(glob.escape(top), after))}
    return sorted(found, key=_path_key)


def _path_key(path: str) -> list[tuple[list[str | int], str]]:
    return [natural_key(part) for part in path.split(os.sep)]


def _entries(top: str) -> Iterator[tuple[str, bool]]:
    """All below `top`, depth first, and whether it is a folder. Each folder is entered once."""
    entered, waiting = set(), [(top, True)]
    while waiting:
        path, is_folder = waiting.pop()
        if not is_folder:
            yield path, False
            continue
        try:
            status = os.stat(path or os.curdir)
            if (status.st_dev, status.st_ino) in entered:
                continue
            entered.add((status.st_dev, status.st_ino))
            with os.scandir(path or os.curdir) as listing:
                entries = sorted(listing, key=lambda entry: natural_key(entry.name), reverse=True)
        except OSError:
            yield os.path.join(path, ""), False
            continue
        if path != top:
            yield path, True
        waiting += [
            (os.path.join(path, entry.name), _is_folder(entry))
            for entry in entries
            if not entry.name.startswith(".") and entry.name != "__MACOSX"
        ]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False
