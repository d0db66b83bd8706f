"""The files below a data set's root, and which of their folders are labels."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from ferpy.data import labels, people
from ferpy.data.splits import split_named
from ferpy.folders import walk

# Folders that hold a set, or a share of it, and say nothing of the faces.
_CONTAINER = re.compile(
    r"a?kdef.*|jaffe.*|.*cohn.?kanade.*|images|imgs|data(set)?|(fold|split)[ _-]?\d+", re.I
)


def files_below(root: Path) -> dict[str, Path]:
    """In natural order, by their paths from `root`."""
    return {os.path.relpath(file, root): Path(file) for file in walk(str(root))}


def label_folders(names: Iterable[str]) -> dict[str, str]:
    """The label of each relative path that has one: its outermost folder that can be a label."""
    chains = {name: chain for name in names if (chain := _possible_labels(name))}
    # One folder around everything, as an archive leaves, is no label unless it sounds like one.
    levels = enumerate(map(set, zip(*chains.values(), strict=False)))
    depth = next((d for d, level in levels if len(level) > 1 or _is_expression(level)), 0)
    return {name: chain[depth] for name, chain in chains.items()}


def _is_expression(folders: Iterable[str]) -> bool:
    return any(map(labels.expression_named, folders))


def _possible_labels(name: str) -> list[str]:
    *folders, file = PurePath(name).parts
    repeated = set()  # public sets have folders that repeat the start of a file's name
    if person := people.in_file_name(file):
        repeated = {person, file[:4].upper()}
    if match := labels.CK_PLUS_NAME.match(file):
        repeated |= {match["sequence"], file[:8].upper()}
    return [
        folder
        for folder in folders
        if not (folder.upper() in repeated or split_named(folder) or _CONTAINER.fullmatch(folder))
    ]
