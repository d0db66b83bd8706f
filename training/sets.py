"""The larger public sets, each in a folder of its own under FERPY_SETS."""

import csv
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from training.data import shared_folder


def set_folder(name: str) -> Path:
    folder = Path(os.environ.get("FERPY_SETS", shared_folder().parent / "sets")) / name
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is missing; docs/training.md says what it holds")
    return folder


def photos_of(name: str) -> list[Path]:
    return sorted(path for path in set_folder(name).rglob("*") if path.suffix.lower() == ".jpg")


def fairface_rows(split: str) -> list[dict[str, str]]:
    """`file`, `gender` and `race` of the photos of "train" or "val" that are there."""
    folder = set_folder("fairface")
    with open(folder / f"fairface_label_{split}.csv", newline="") as file:
        return [row for row in csv.DictReader(file) if (folder / row["file"]).exists()]


def peer(name: str) -> Any:
    """A module of the shared folder's `peers`: "baseline" or "landmarker"."""
    if (folder := str(shared_folder() / "peers")) not in sys.path:
        sys.path.append(folder)
    return import_module(name)
