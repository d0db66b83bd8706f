"""From labelled photos to a corpus, opening each once and keeping no pixels."""

import os
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

import fercore
from ferpy.analyzer import Analyzer
from ferpy.collection.workers import available_cores
from ferpy.data.dataset import Dataset, Sample
from ferpy.files import describe
from ferpy.images import read_image
from ferpy.methods.features import ActionUnitFeatures
from ferpy.progress import Progress
from ferpy.study.catalogue import METHODS, UNITS
from ferpy.study.corpus import Corpus, check_none_is_lost

_FACES_AT_ONCE = 64


class _Reading(NamedTuple):
    """Of a photo's largest face."""

    sample: Sample
    checksum: int
    face_count: int
    visibilities: tuple[float, float]
    scores: dict[str, np.ndarray]  # by model


def from_photos(
    dataset: Dataset,
    methods: Sequence[str],
    models: Mapping[str, Analyzer],
    analyzer: Analyzer,
    threads: int | None,
    progress: Progress | None,
) -> Corpus:
    """The features of `methods` for the faces that `analyzer` finds, and the `models`' scores."""
    # Methods that share their features share the work.
    keys = {name: repr(METHODS[name].features) for name in methods}
    extractors = {key: METHODS[name].features for name, key in keys.items()}
    tables: dict[str, list[np.ndarray]] = defaultdict(list)
    seconds: dict[str, float] = defaultdict(float)
    samples, skipped, readings = dataset.samples, list(dataset.skipped), list[_Reading]()

    def read_or_explain(sample: Sample) -> tuple[np.ndarray, _Reading] | str:
        try:
            return _read(sample, analyzer, models)
        except (OSError, ValueError) as error:
            return describe(error).removeprefix(f"{sample.image}: ")

    def timed(key: str, work: Callable[[np.ndarray], np.ndarray], crops: np.ndarray) -> np.ndarray:
        started = time.perf_counter()
        result = work(crops)
        seconds[key] += time.perf_counter() - started
        return result

    with ThreadPoolExecutor(available_cores() if threads is None else threads) as pool:
        for first in range(0, len(samples), _FACES_AT_ONCE):
            batch, found = samples[first : first + _FACES_AT_ONCE], []
            for sample, outcome in zip(batch, pool.map(read_or_explain, batch), strict=True):
                if isinstance(outcome, str):
                    skipped.append((sample.name, outcome))
                else:
                    found.append(outcome[0])
                    readings.append(outcome[1])
            if found:
                crops = np.array(found)
                for key, extractor in extractors.items():
                    tables[key].append(timed(key, extractor.measure, crops))
                for name, model in models.items():  # as the methods are timed: without the search
                    timed(name, model.classify, crops)
            if progress:
                progress("faces", first + len(batch), len(samples))

    used = [reading.sample for reading in readings]
    check_none_is_lost([s.label for s in used], {s.label for s in samples}, skipped)
    features = {key: np.concatenate(tables.pop(key)) for key in extractors}
    return Corpus(
        dataset.layout,
        [sample.name for sample in used],
        np.array([sample.label for sample in used]),
        [sample.person for sample in used],
        [sample.split for sample in used],
        [reading.checksum for reading in readings],
        {name: features[key] for name, key in keys.items()},
        {name: np.array([reading.scores[name] for reading in readings]) for name in models},
        {name: seconds[keys.get(name, name)] / len(used) for name in [*methods, *models]},
        np.array([reading.visibilities for reading in readings]),
        ActionUnitFeatures().regions if UNITS in methods else None,
        skipped,
        [
            f"{reading.sample.name} has several faces; the largest was used."
            for reading in readings
            if reading.face_count > 1
        ],
    )


def _read(
    sample: Sample, analyzer: Analyzer, models: Mapping[str, Analyzer]
) -> tuple[np.ndarray, _Reading]:
    """The aligned crop, and all else."""
    image = sample.image
    if isinstance(image, Path) and os.path.exists(image) and not os.path.isfile(image):
        raise ValueError("not a regular file")  # a pipe would wait for ever
    pixels, order = read_image(image)
    checksum = zlib.crc32(np.ascontiguousarray(pixels).data)
    readers = {analyzer, *models.values()}
    if sample.cropped:
        upright = _upright(fercore.to_bgr(pixels, order, analyzer.bit_depth or 0), analyzer)
        crop = fercore.resample_crops([upright])[0]
        faces = {reader: reader.read([upright]) for reader in readers}
    else:
        faces = {reader: reader.analyze(pixels, order) for reader in readers}
        if not all(faces.values()):
            raise ValueError("no face found")
        crop = analyzer.align(pixels, order, faces=faces[analyzer][:1])[0]
    found = faces[analyzer]
    visibilities = float(found.eyes_visibilities[0]), float(found.mouth_visibilities[0])
    scores = {name: faces[model].scores[0].copy() for name, model in models.items()}
    return crop, _Reading(sample, checksum, len(found), visibilities, scores)


def _upright(crop: np.ndarray, analyzer: Analyzer) -> np.ndarray:
    if analyzer.rotate == "auto":
        raise ValueError("a ready-made crop is not searched, so give --rotate in degrees")
    return np.rot90(crop, -analyzer.rotate // 90)
