"""A data set's usable faces, with all that the methods and models make of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ferpy.data import labels as spelling
from ferpy.data.action_units import ActionUnits
from ferpy.study.catalogue import UNITS


@dataclass
class Corpus:
    """Every list and array has an entry for each face."""

    layout: str
    names: list[str]
    labels: np.ndarray
    people: list[str | None]
    splits: list[str | None]
    checksums: list[int]  # equal for copies of one image
    features: dict[str, np.ndarray] = field(default_factory=dict)  # by method
    scores: dict[str, np.ndarray] = field(default_factory=dict)  # by finished model; NaN if unread
    seconds_per_face: dict[str, float] = field(default_factory=dict)  # by method or model
    visibilities: np.ndarray | None = None  # of the eyes and the mouth
    regions: dict[str, list[int]] | None = None  # the columns of the action units
    skipped: list[tuple[str, str]] = field(default_factory=list)  # a name, and why
    remarks: list[str] = field(default_factory=list)


def chosen_labels(present: Iterable[str | None], wanted: Sequence[str]) -> set[str]:
    """The data's own spelling of the labels that are wanted; all of them if none is named."""
    known = sorted({label for label in present if label})
    found = spelling.matching(wanted, known)
    if unknown := [name for name in wanted if name not in found]:
        raise ValueError(f"unknown label {unknown[0]!r}; the data has {', '.join(known)}")
    return set(found.values() or known)


def from_action_units(units: ActionUnits, wanted: Sequence[str]) -> Corpus:
    keep, rows, skipped = chosen_labels(units.labels, wanted), [], []
    for row, (name, label) in enumerate(zip(units.names, units.labels, strict=True)):
        if label is None or np.isnan(units.table[row]).all():
            skipped.append((name, "no face found" if label else "no label"))
        elif label in keep:
            rows.append(row)
    labels = [str(units.labels[row]) for row in rows]
    check_none_is_lost(labels, keep, skipped)
    return Corpus(
        "action units",
        [units.names[row] for row in rows],
        np.array(labels),
        [units.people[row] for row in rows],
        [units.splits[row] for row in rows],
        checksums=rows,  # equal units are no sign of a copy
        features={UNITS: units.table[rows]},
        seconds_per_face={UNITS: 0},
        regions=units.regions,
        skipped=skipped,
    )


def check_none_is_lost(
    labels: Sequence[str], expected: set[str], skipped: Sequence[tuple[str, str]]
) -> None:
    if lost := sorted(expected - set(labels)):
        raise ValueError(
            f"no usable face is labelled {lost[0]!r} "
            f"(for one, {skipped[-1][0]}: {skipped[-1][1]}); "
            "leave it out with --labels, or pass --cropped if the images are face crops"
        )


def check_can_learn(labels: Iterable[str]) -> None:
    if len(distinct := set(labels)) < 2:
        raise ValueError(
            f"the only label is {distinct.pop()!r}; at least two are needed, each in its own folder"
        )
