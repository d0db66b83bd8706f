"""How well a method learns a corpus, and how well a finished model reads it."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from ferpy.data.labels import matching
from ferpy.methods.voting import RegionVotingClassifier
from ferpy.progress import Progress
from ferpy.study.catalogue import fitted, learner
from ferpy.study.corpus import Corpus
from ferpy.study.protocols import Protocol


@dataclass(frozen=True)
class Mistake:
    name: str
    label: str
    predicted: str | None  # None for a face that could not be read


@dataclass
class Result:
    """Of one method and classifier, or of a finished model. Shares are from 0 to 1."""

    method: str  # or "builtin", or a model's file
    classifier: str | None  # None for a finished model
    accuracy: float
    accuracy_std: float | None  # over the folds, if there are several
    fold_accuracies: list[float]
    mean_recall: float
    confusion: list[list[int]]  # a row for each true label, in alphabetical order
    columns: list[str | None]  # those labels, then any other answer; None stands for no answer
    ms_per_face: float
    mistakes: list[Mistake] = field(repr=False)
    region_accuracies: dict[str, float] = field(default_factory=dict)
    accuracy_among_labels: float | None = None  # of a model held to the labels that the data has

    @property
    def title(self) -> str:
        return f"{self.method} + {self.classifier}" if self.classifier else self.method


class _Answers(NamedTuple):
    predicted: np.ndarray  # for each face of the corpus, a label or None
    seconds_per_face: float


def score_method(
    corpus: Corpus,
    method: str,
    classifier: str,
    protocol: Protocol,
    seed: int,
    progress: Progress | None,
) -> Result:
    features, truth = corpus.features[method], corpus.labels
    predicted, seconds = np.full(len(truth), None), 0.0
    region_hits: Counter[str] = Counter()
    for index, (train, test) in enumerate(protocol.folds):
        if progress:
            progress(f"{method} + {classifier}, folds", index, len(protocol.folds))
        fewest = min(Counter(truth[train].tolist()).values())
        model = learner(method, classifier, seed, corpus.regions, fewest)
        fitted(model, features[train], truth[train])
        votes = isinstance(model[-1], RegionVotingClassifier)
        answered = test[~np.isnan(features[test]).all(1)] if votes else test
        if not len(answered):
            continue
        started = time.perf_counter()
        predicted[answered] = model.predict(features[answered]).tolist()
        seconds += time.perf_counter() - started
        if votes:
            region_hits.update(_region_hits(model, features[answered], truth[answered]))

    count = len(protocol.scored)
    answers = _Answers(predicted, corpus.seconds_per_face[method] + seconds / count)
    result = _result(corpus, protocol, method, classifier, answers)
    result.region_accuracies = {region: hits / count for region, hits in region_hits.items()}
    return result


def score_model(corpus: Corpus, name: str, labels: Sequence[str], protocol: Protocol) -> Result:
    """`labels` are the model's, which include all of the corpus's in some spelling."""
    scores, rows = corpus.scores[name], protocol.scored
    meaning = matching(sorted(set(corpus.labels[rows].tolist())), labels)
    right = np.array([labels.index(meaning[label]) for label in corpus.labels[rows].tolist()])
    readable = ~np.isnan(scores[rows]).any(1)
    best = scores[rows].argmax(1)

    as_in_the_data = {theirs: ours for ours, theirs in meaning.items()}
    words = np.array([as_in_the_data.get(label, label) for label in labels], object)
    predicted = np.full(len(scores), None)
    answers = np.where(best == right, corpus.labels[rows].astype(object), words[best])
    predicted[rows[readable]] = answers[readable]
    result = _result(
        corpus, protocol, name, None, _Answers(predicted, corpus.seconds_per_face[name])
    )

    if 1 < len(offered := np.unique(right)) < len(labels):
        best_offered = offered[scores[np.ix_(rows, offered)].argmax(1)]
        result.accuracy_among_labels = float((readable & (best_offered == right)).mean())
    return result


def _region_hits(model: Pipeline, features: np.ndarray, truth: np.ndarray) -> dict[str, int]:
    prepared = model[:-1].transform(features) if len(model) > 1 else features
    votes = model[-1].predict_regions(prepared)
    return {region: int((vote == truth).sum()) for region, vote in votes.items()}


def _result(
    corpus: Corpus, protocol: Protocol, method: str, classifier: str | None, answers: _Answers
) -> Result:
    rows, truth, predicted = protocol.scored, corpus.labels.astype(object), answers.predicted
    is_right = predicted == truth
    accuracies = [float(is_right[test].mean()) for _, test in protocol.folds]
    labels = sorted(set(truth[rows]))
    others = sorted(set(predicted[rows]) - set(labels), key=lambda name: (name is None, name))
    counts = Counter(zip(truth[rows], predicted[rows], strict=True))
    confusion = np.array(
        [[counts[label, answer] for answer in labels + others] for label in labels]
    )
    return Result(
        method,
        classifier,
        accuracy=float(is_right[rows].mean()),
        accuracy_std=float(np.std(accuracies, ddof=1)) if len(accuracies) > 1 else None,
        fold_accuracies=accuracies,
        mean_recall=float(np.mean(confusion.diagonal() / confusion.sum(1))),
        confusion=confusion.tolist(),
        columns=labels + others,
        ms_per_face=1000 * answers.seconds_per_face,
        mistakes=[
            Mistake(corpus.names[row], truth[row], predicted[row]) for row in rows[~is_right[rows]]
        ],
    )
