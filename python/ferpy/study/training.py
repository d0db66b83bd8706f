"""A model with a user's own labels."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import fercore
from ferpy.analyzer import Analyzer
from ferpy.files import check_outputs
from ferpy.methods.covers import Covers, covers_among
from ferpy.methods.saving import model_output, write_model
from ferpy.progress import Progress
from ferpy.study import catalogue, sources
from ferpy.study.corpus import check_can_learn
from ferpy.study.photos import from_photos
from ferpy.study.sources import Names, Place


@dataclass
class Training:
    """What `train` made its model from."""

    method: str
    labels: dict[str, int]  # how many faces had each
    covers: Covers  # a face that is covered in another way gets no expression from the model
    skipped: list[tuple[str, str]]  # a name, and why
    remarks: list[str]


def train(
    data: Place,
    output: Place,
    method: str = "embedding",
    *,
    labels: Names = None,
    split: Names = None,
    cropped: bool = False,
    seed: int = 0,
    threads: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Training:
    """Write a model for `Analyzer(model=output)`, from the photos that `read_dataset` finds.

    `labels` and `split` keep only those labels and those parts of the set, such as "train". With
    `cropped`, the images are face crops. `threads` photos are read at once; by default, one for
    each core. `options` are `Analyzer`'s, for finding the faces.
    """
    method = catalogue.check_name("method", method, catalogue.TRAINABLE)
    file, analyzer = model_output(output, overwrite), Analyzer(None, **options)
    dataset = sources.labelled_photos(Path(data), labels, None, cropped)
    check_outputs([file], sources.input_files(Path(data), dataset, options))
    if split:
        dataset = sources.only_parts(dataset, sources.listed(split))
    present = {sample.label for sample in dataset.samples}
    check_can_learn(present)
    if len(present) > fercore.MAX_LABELS:
        raise ValueError(
            f"{data}: has {len(present)} labels, and a model holds {fercore.MAX_LABELS}"
        )

    corpus = from_photos(dataset, [method], {}, analyzer, threads, progress)
    if progress:
        progress(f"training on {len(corpus.labels)} faces", 0, None)
    features = clone(catalogue.METHODS[method].features)
    assert corpus.visibilities is not None
    features.covers_ = covers_among(corpus.visibilities, corpus.labels)
    steps = [*catalogue.preparation(method), catalogue.CLASSIFIERS["mlp"](seed)]
    catalogue.fitted(make_pipeline(*steps), corpus.features[method], corpus.labels)
    write_model(make_pipeline(features, *steps), file, corpus.checksums)
    counts = dict(sorted(Counter(corpus.labels.tolist()).items()))
    return Training(method, counts, features.covers_, corpus.skipped, corpus.remarks)
