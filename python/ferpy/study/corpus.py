"""A data set's features, each computed once."""

import time
import zlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

import fercore
from ferpy.analyzer import Analyzer
from ferpy.collection.workers import available_cores
from ferpy.data.action_units import read_action_units
from ferpy.data.dataset import Dataset, Sample
from ferpy.files import describe
from ferpy.images import read_image
from ferpy.progress import Progress
from ferpy.study.catalogue import METHODS, UNITS

_CROPS_AT_ONCE = 64


@dataclass
class Corpus:
    layout: str
    labels: np.ndarray
    people: list[str | None]
    fingerprints: list[int]  # equal for copies of one image
    features: dict[str, np.ndarray]  # by method
    seconds_per_face: dict[str, float]
    skipped: list[tuple[str, str]]
    notes: list[str] = field(default_factory=list)
    regions: dict[str, list[int]] | None = None


def chosen_labels(present: Sequence[str | None], wanted: Sequence[str] | None) -> set[str]:
    known = {label.casefold(): label for label in present if label}
    for name in wanted or ():
        if name.casefold() not in known:
            raise ValueError(
                f"unknown label {name!r}; the data has {', '.join(sorted(known.values()))}"
            )
    return {known[name.casefold()] for name in wanted} if wanted else set(known.values())


def face_crop(analyzer: Analyzer, sample: Sample) -> tuple[np.ndarray, int]:
    """The aligned crop of the sample's largest face, and how many faces it has."""
    pixels, order = read_image(sample.image)
    if sample.cropped:
        size, shrinks = (fercore.ALIGNED_SIDE,) * 2, len(pixels) > fercore.ALIGNED_SIDE
        how = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        return cv2.resize(fercore.to_bgr(pixels, order), size, interpolation=how), 1
    crops = analyzer.align(pixels, order)
    if not len(crops):
        raise ValueError("no face found")
    return crops[0], len(crops)


def from_images(
    dataset: Dataset,
    methods: Sequence[str],
    analyzer: Analyzer,
    wanted: Sequence[str] | None,
    report: Progress,
) -> Corpus:
    keep = chosen_labels([sample.label for sample in dataset.samples], wanted)
    samples = [sample for sample in dataset.samples if sample.label in keep]
    # Methods that share their features share the work.
    extractors = {repr(METHODS[name].features): METHODS[name].features for name in methods}
    parts, seconds = defaultdict(list), dict.fromkeys(extractors, 0.0)
    used, fingerprints, crowded, skipped = [], [], [], list(dataset.skipped)

    def crop_or_reason(sample: Sample) -> tuple[np.ndarray, int] | str:
        try:
            return face_crop(analyzer, sample)
        except (OSError, ValueError) as error:
            return describe(error).removeprefix(f"{sample.image}: ")

    with ThreadPoolExecutor(available_cores()) as pool:
        for first in range(0, len(samples), _CROPS_AT_ONCE):
            batch, crops = samples[first : first + _CROPS_AT_ONCE], []
            for sample, outcome in zip(batch, pool.map(crop_or_reason, batch), strict=True):
                if isinstance(outcome, str):
                    skipped.append((sample.name, outcome))
                    continue
                used.append(sample)
                crops.append(outcome[0])
                fingerprints.append(zlib.crc32(outcome[0].data))
                crowded += [sample.name] * (outcome[1] > 1)
            for key, extractor in extractors.items() if crops else ():
                assert extractor is not None
                started = time.perf_counter()
                parts[key].append(extractor.transform(crops))
                seconds[key] += time.perf_counter() - started
            report("faces", first + len(batch), len(samples))

    _check_counts([sample.label for sample in used], keep, skipped)
    tables = {key: np.concatenate(part) for key, part in parts.items()}
    keys = {name: repr(METHODS[name].features) for name in methods}
    return Corpus(
        dataset.layout,
        np.array([sample.label for sample in used]),
        [sample.person for sample in used],
        fingerprints,
        {name: tables[key] for name, key in keys.items()},
        {name: seconds[key] / len(used) for name, key in keys.items()},
        skipped,
        [f"{name} has several faces; the largest was used." for name in crowded],
    )


def from_action_units(path: Path, wanted: Sequence[str] | None) -> Corpus:
    units = read_action_units(path)
    if not any(units.labels):
        raise ValueError(
            f"{path}: has no labels; add a 'label' column, or use a folder for each label"
        )
    keep, rows, skipped = chosen_labels(units.labels, wanted), [], []
    for row, (name, label) in enumerate(zip(units.names, units.labels, strict=True)):
        if label is None or np.isnan(units.table[row]).all():
            skipped.append((name, "no face found" if label else "no label"))
        elif label in keep:
            rows.append(row)
    labels = [str(units.labels[row]) for row in rows]
    _check_counts(labels, keep, skipped)
    people = [units.people[row] for row in rows]
    features = {UNITS: units.table[rows]}
    return Corpus(
        "action units",
        np.array(labels),
        people,
        rows,
        features,
        {UNITS: 0},
        skipped,
        regions=units.regions,
    )


def _check_counts(labels: list[str], expected: set[str], skipped: list[tuple[str, str]]) -> None:
    if lost := sorted(expected - set(labels)):
        raise ValueError(
            f"no usable face is labelled {lost[0]!r} "
            f"(for one, {skipped[-1][0]}: {skipped[-1][1]}); "
            "leave it out with --labels, or pass --cropped if the images are face crops"
        )
    if len(expected) < 2:
        raise ValueError(
            f"the only label is {labels[0]!r}; at least two are needed, each in its own folder"
        )
