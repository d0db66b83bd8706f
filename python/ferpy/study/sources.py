"""What the commands share: the faces that a user's data, labels and split come to."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ferpy.data.action_units import ActionUnits, has_action_units, read_action_units
from ferpy.data.dataset import Dataset
from ferpy.data.layouts import has_photos, read_dataset
from ferpy.study.corpus import chosen_labels
from ferpy.study.protocols import checked_split

type Place = str | os.PathLike[str]
type Names = str | Iterable[str] | None  # a list, or one text with commas


def listed(names: Names) -> list[str]:
    given = names.split(",") if isinstance(names, str) else names or ()
    return list(dict.fromkeys(name.strip() for name in given if name.strip()))


def coded_units(data: Path, person: str | None) -> ActionUnits | None:
    """The action units that `data` holds, unless they are a stray table among its photos."""
    if not has_action_units(data):
        return None
    units = read_action_units(data, person)
    if len(set(units.labels) - {None}) < 2 and has_photos(data):
        return None
    if not any(units.labels):
        raise ValueError(
            f"{data}: has no labels; add a 'label' column, or use a folder for each label"
        )
    return units


def labelled_photos(data: Path, labels: Names, person: str | None, cropped: bool) -> Dataset:
    dataset = read_dataset(data, person)
    keep = chosen_labels([sample.label for sample in dataset.samples], listed(labels))
    samples = [s._replace(cropped=cropped or s.cropped) for s in dataset.samples if s.label in keep]
    return replace(dataset, samples=samples)


def only_parts(dataset: Dataset, names: Sequence[str]) -> Dataset:
    parts = {checked_split(name, (sample.split for sample in dataset.samples)) for name in names}
    return replace(dataset, samples=[s for s in dataset.samples if s.split in parts])


def input_files(data: Path, dataset: Dataset | None, options: Mapping[str, Any]) -> list[Place]:
    """All that is read, which no output may replace."""
    images = [sample.image for sample in dataset.samples] if dataset else []
    return [x for x in [data, *images, *options.values()] if isinstance(x, str | os.PathLike)]
