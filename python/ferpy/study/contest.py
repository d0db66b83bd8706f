"""Which methods and finished models a comparison takes, and on which faces."""

import os
from dataclasses import dataclass, field, replace
from typing import Any

from ferpy import opencv
from ferpy.analyzer import Analyzer, ModelSource
from ferpy.data import fer2013, splits
from ferpy.data.dataset import Dataset
from ferpy.data.labels import matching
from ferpy.study.catalogue import BUILTIN, CLASSIFIERS, METHODS, check_name
from ferpy.study.sources import Names, listed


@dataclass
class Contest:
    methods: list[str]
    classifiers: list[str]  # none stands for each method's own
    models: dict[str, Analyzer]  # finished ones, by the names that results give them
    split: str | None  # the part that is scored; None for folds, or for every face
    notes: list[str] = field(default_factory=list)

    @classmethod
    def named(
        cls,
        methods: Names,
        classifiers: Names,
        model: ModelSource,
        split: str | None,
        options: dict[str, Any],
    ) -> Contest:
        names = [check_name("method", name, [*METHODS, BUILTIN]) for name in listed(methods)]
        if "gabor" in names:
            opencv.load("Gabor wavelets")
        chosen = list(CLASSIFIERS) if listed(classifiers) == ["all"] else listed(classifiers)
        models = {}
        if BUILTIN in names or model == BUILTIN:
            models[BUILTIN] = Analyzer(None, **options)
        if model not in (None, BUILTIN):
            models[_name_of(model)] = Analyzer(model, **options)
        return cls(
            [name for name in names if name != BUILTIN],
            [check_name("classifier", name, list(CLASSIFIERS)) for name in chosen],
            models,
            split,
        )

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [
            (method, classifier)
            for method in self.methods
            for classifier in self.classifiers or [METHODS[method].classifier]
        ]

    def add_all_that_apply(self, dataset: Dataset, builtin: Analyzer) -> None:
        self.methods = list(METHODS)
        try:
            opencv.load("Gabor wavelets")
        except ImportError as error:
            self.methods.remove("gabor")
            self.notes.append(f"gabor is left out: {error}")
        present = {sample.label for sample in dataset.samples}
        unknown = _lacked_by(builtin, dataset)
        if self._would_score_its_training(dataset):
            self.notes.append("builtin was trained on this set; --split test includes it.")
        elif not unknown:
            self.models.setdefault(BUILTIN, builtin)
        elif len(unknown) < len(present):
            self.notes.append(f"builtin is left out, since it has no label {unknown[0]!r}.")

    def faces_for_models(self, dataset: Dataset) -> Dataset:
        """Without the faces whose label a finished model lacks, unless that would drop them from
        the methods too."""
        if BUILTIN in self.models and self._would_score_its_training(dataset):
            has_test = any(sample.split == splits.TEST for sample in dataset.samples)
            self.split = splits.TEST if has_test else None
            self.notes.append("builtin was trained on this set's training part.")
        for name, model in self.models.items():
            unknown = _lacked_by(model, dataset)
            kept = [sample for sample in dataset.samples if sample.label not in unknown]
            if unknown and (self.methods or not kept):
                raise ValueError(
                    f"{name} has no label {unknown[0]!r}, only {', '.join(model.labels)}; "
                    "rename the label, or leave it out with --labels"
                )
            dropped = [
                (sample.name, f"{name} has no label {sample.label!r}")
                for sample in dataset.samples
                if sample.label in unknown
            ]
            dataset = replace(dataset, samples=kept, skipped=dataset.skipped + dropped)
            if unknown:
                self.notes.append(f"Not scored, since {name} lacks them: {', '.join(unknown)}.")
        return dataset

    def _would_score_its_training(self, dataset: Dataset) -> bool:
        return dataset.layout in fer2013.LAYOUTS and self.split is None


def _lacked_by(model: Analyzer, dataset: Dataset) -> list[str]:
    present = {sample.label for sample in dataset.samples}
    return sorted(present - set(matching(present, model.labels)))


def _name_of(model: ModelSource) -> str:
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else "model"
    return os.path.join(os.curdir, name) if name in (*METHODS, BUILTIN) else name
