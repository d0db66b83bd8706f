"""Cross-validation in which no person is on both sides."""

import time
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import Pipeline

from ferpy.methods.voting import RegionVotingClassifier
from ferpy.progress import Progress
from ferpy.study.catalogue import learner
from ferpy.study.corpus import Corpus

Folds = list[tuple[np.ndarray, np.ndarray]]


def fitted(pipeline: Pipeline, features: np.ndarray, labels: np.ndarray) -> Pipeline:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the commands offer no max_iter
        return pipeline.fit(features, labels)


def make_folds(corpus: Corpus, count: int, by_person: bool, seed: int) -> tuple[Folds, str]:
    """Stratified folds that keep a person, or an image's copies, together; and a description."""
    people = corpus.people if by_person else [None] * len(corpus.labels)
    groups = _groups(people, corpus.fingerprints)
    unknown = people.count(None)
    for label in np.unique(corpus.labels).tolist():
        if (found := len(set(groups[corpus.labels == label]))) < count:
            fewer = f"use --folds {found}, " if found > 1 else ""
            raise ValueError(
                f"label {label!r} has {found} distinct {'faces' if unknown else 'people'}, too few "
                f"for {count} folds; {fewer}add more, or leave it out with --labels"
            )
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    folds = list(splitter.split(groups, corpus.labels, groups))
    if not unknown:
        return folds, f"{count} folds that share none of the {len(set(people))} people"
    why = (
        f"people are unknown for {unknown} of {len(people)} faces"
        if by_person
        else "not split by person"
    )
    return (
        folds,
        f"{count} folds; {why}, so one person may be in both training and test, "
        "and scores may be too high",
    )


def _groups(people: Sequence[str | None], fingerprints: Sequence[int]) -> np.ndarray:
    first_with: dict[object, int] = {}
    links = [
        (row, first_with.setdefault(key, row))
        for row, keys in enumerate(zip(people, fingerprints, strict=True))
        for key in keys
        if key is not None
    ]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), (len(people),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])


def cross_validate(
    corpus: Corpus, method: str, classifier: str, folds: Folds, seed: int, report: Progress
) -> dict[str, Any]:
    features, truth = corpus.features[method], corpus.labels
    predicted, seconds = np.empty_like(truth), 0.0
    region_hits: Counter[str] = Counter()
    for index, (train, test) in enumerate(folds):
        report(f"{method} + {classifier}, folds", index, len(folds))
        model = fitted(
            learner(method, classifier, seed, corpus.regions), features[train], truth[train]
        )
        started = time.perf_counter()
        predicted[test] = model.predict(features[test])
        seconds += time.perf_counter() - started
        if isinstance(model[-1], RegionVotingClassifier):
            prepared = model[:-1].transform(features[test]) if len(model) > 1 else features[test]
            for region, votes in model[-1].predict_regions(prepared).items():
                region_hits[region] += int((votes == truth[test]).sum())

    confusion = confusion_matrix(truth, predicted)
    accuracies = [float((predicted[test] == truth[test]).mean()) for _, test in folds]
    return {
        "method": method,
        "classifier": classifier,
        "accuracy": float((predicted == truth).mean()),
        "accuracy_std": float(np.std(accuracies, ddof=1)),
        "fold_accuracies": accuracies,
        "mean_recall": float(np.mean(confusion.diagonal() / confusion.sum(1))),
        "region_accuracies": {region: hits / len(truth) for region, hits in region_hits.items()},
        "confusion": confusion.tolist(),
        "ms_per_face": 1000 * (corpus.seconds_per_face[method] + seconds / len(truth)),
    }


def evaluate(
    corpus: Corpus,
    pairs: Sequence[tuple[str, str]],
    folds: int,
    by_person: bool,
    seed: int,
    report: Progress,
) -> dict[str, Any]:
    """Each method and classifier on the same folds, as plain data for JSON and the reports."""
    splits, protocol = make_folds(corpus, folds, by_person, seed)
    return {
        "layout": corpus.layout,
        "faces": len(corpus.labels),
        "labels": dict(sorted(Counter(corpus.labels.tolist()).items())),
        "protocol": protocol,
        "by_person": by_person and None not in corpus.people,
        "skipped": [{"name": name, "reason": reason} for name, reason in corpus.skipped],
        "notes": corpus.notes,
        "results": [cross_validate(corpus, *pair, splits, seed, report) for pair in pairs],
    }
