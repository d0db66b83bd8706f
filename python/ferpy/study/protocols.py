"""Which faces are learned from and which are scored, with no person on both sides."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold

from ferpy.data.splits import TRAIN, split_named
from ferpy.study.corpus import Corpus

_USUAL_FOLDS = 5


class Protocol(NamedTuple):
    folds: list[tuple[np.ndarray, np.ndarray]]  # the rows to learn from, and those to score
    description: str
    by_person: bool = False

    @property
    def scored(self) -> np.ndarray:
        return np.sort(np.concatenate([test for _, test in self.folds]))


def cross_validation(corpus: Corpus, count: int | None, by_person: bool, seed: int) -> Protocol:
    """Stratified folds that keep a person, or an image's copies, together.

    Without a `count` there are five, or as many as the rarest label allows.
    """
    people, groups = _people_and_groups(corpus, by_person)
    sizes = {
        label: len(set(groups[corpus.labels == label])) for label in set(corpus.labels.tolist())
    }
    found, rarest = min((size, label) for label, size in sizes.items())
    count = max(min(_USUAL_FOLDS, found), 2) if count is None else count
    if found < count:
        fewer = f"use --folds {found}, " if found > 1 else ""
        skipped = "".join(
            f" ({len(corpus.skipped)} skipped, such as {name}: {why})"
            for name, why in corpus.skipped[-1:]
        )
        raise ValueError(
            f"label {rarest!r} has {found} distinct {'faces' if None in people else 'people'}, too "
            f"few for {count} folds{skipped}; {fewer}add more, or leave it out with --labels"
        )
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    folds = [fold for fold in splitter.split(groups, corpus.labels, groups) if len(fold[1])]
    if None in people:
        return Protocol(folds, f"{len(folds)} folds; {_caution(people, by_person)}")
    description = f"{len(folds)} folds that share none of the {len(set(people))} people"
    return Protocol(folds, description, by_person=True)


def own_split(corpus: Corpus, part: str, by_person: bool) -> Protocol:
    """Learn from the set's training part, less anyone who is also in the `part` that is scored."""
    people, groups = _people_and_groups(corpus, by_person)
    splits = np.array(corpus.splits, object)
    test = np.flatnonzero(splits == checked_split(part, corpus.splits))
    if split_named(part) == TRAIN:
        raise ValueError(
            "methods learn from the training part; score another, as --split test does"
        )
    offered = splits == checked_split(TRAIN, corpus.splits)
    shared = offered & np.isin(groups, groups[test])
    train = np.flatnonzero(offered & ~shared)
    if unlearned := sorted(set(corpus.labels[test].tolist()) - set(corpus.labels[train].tolist())):
        raise ValueError(
            f"label {unlearned[0]!r} has no training face apart from the people and images of the "
            f"{part} part; leave it out with --labels, or pass --mix-people"
        )
    description = f"the set's own {part} part, after learning from {len(train)} training faces"
    if shared.any():
        description += f" ({shared.sum()} more were left out, as its people or their copies)"
    if None in people:
        description += f"; {_caution(people, by_person)}"
    return Protocol([(train, test)], description, None not in people)


def without_learning(corpus: Corpus, part: str | None) -> Protocol:
    scored = f"the set's own {part} part" if part else "every face"
    description = f"a finished model on {scored}; any face that it was trained on scores too high"
    return Protocol([(np.arange(0), np.arange(len(corpus.labels)))], description)


def checked_split(name: str, present: Iterable[str | None]) -> str:
    """The part that `name` stands for, if the data has it."""
    parts = sorted({part for part in present if part})
    if (part := split_named(name)) and part in parts:
        return part
    has = f"it has {', '.join(parts)}" if parts else "mark parts by folders or a 'split' column"
    raise ValueError(f"the data has no part {name!r}; {has}")


def _caution(people: Sequence[str | None], by_person: bool) -> str:
    unknown = f"people are unknown for {people.count(None)} of {len(people)} faces"
    why = unknown if by_person else "not split by person"
    return f"{why}, so one person may be in both training and test, and scores may be too high"


def _people_and_groups(corpus: Corpus, by_person: bool) -> tuple[Sequence[str | None], np.ndarray]:
    """A group is all the faces that are linked by showing one person or being one image."""
    people = corpus.people if by_person else [None] * len(corpus.labels)
    first_with: dict[object, int] = {}
    links = [
        (row, first_with.setdefault(key, row))
        for row, keys in enumerate(zip(people, corpus.checksums, strict=True))
        for key in keys
        if key is not None
    ]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), (len(people),) * 2)
    return people, np.asarray(connected_components(graph, directed=False)[1])
