"""Scoring methods and finished models on a user's labelled faces."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ferpy.analyzer import Analyzer, ModelSource
from ferpy.data import splits
from ferpy.data.action_units import has_action_units
from ferpy.data.folders import files_below
from ferpy.data.layouts import has_photos
from ferpy.files import as_text, check_outputs, optional_output
from ferpy.methods.saving import training_checksums
from ferpy.progress import Progress
from ferpy.study import protocols, sources
from ferpy.study.catalogue import CLASSIFIERS, UNITS
from ferpy.study.contest import Contest
from ferpy.study.corpus import Corpus, check_can_learn, from_action_units
from ferpy.study.evaluation import EVALUATION, Evaluation
from ferpy.study.photos import from_photos
from ferpy.study.protocols import Protocol
from ferpy.study.report import REPORT, as_html
from ferpy.study.scoring import Result, score_method, score_model
from ferpy.study.sources import Names, Place


def evaluate(
    data: Place,
    method: str | None = None,
    classifier: str | None = None,
    *,
    model: ModelSource = None,
    **options: Any,
) -> Evaluation:
    """Cross-validate one method, or score a finished `model`: "builtin", or a file.

    The default method is "embedding", or "units" for data that has only action units. `options`
    are those of `compare`.
    """
    if model is not None:
        if method or classifier:
            raise ValueError(
                "a finished model has its own method and classifier; give only --model"
            )
        return compare(data, [], model=model, **options)
    method = method or (UNITS if _has_only_units(Path(data)) else "embedding")
    return compare(data, method, classifier, **options)


def compare(
    data: Place,
    methods: Names = None,
    classifiers: Names = None,
    *,
    model: ModelSource = None,
    labels: Names = None,
    person: str | None = None,
    by_person: bool = True,
    folds: int | None = None,
    split: str | None = None,
    cropped: bool = False,
    estimate_units: bool = False,
    seed: int = 0,
    json: Place | None = None,
    report: Place | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Evaluation:
    """Score `methods`, each with `classifiers` (or "all"), and a finished `model`, side by side.

    By default it takes every method that applies, and the built-in model if that has the labels.
    `data` and `person` are as for `read_dataset` or `read_action_units`. `split` scores that part
    of the set, such as "test", in place of `folds`. The method "units" on its own reads the action
    units that the data holds, unless `estimate_units`; else it estimates them from the photos.
    `json` and `report` are files to write. The other arguments are as for `train`.
    """
    data, analyzer = Path(data), Analyzer(None, **options)
    if split and folds:
        raise ValueError("--split takes the place of folds; give only one of them")
    as_json = optional_output(json, EVALUATION, overwrite)
    as_page = optional_output(report, REPORT, overwrite)
    contest = Contest.named(methods, classifiers, model, split, options)
    if methods is None and not (contest.models or estimate_units) and _has_only_units(data):
        contest.methods, contest.classifiers = [UNITS], contest.classifiers or list(CLASSIFIERS)

    units_alone = contest.methods == [UNITS] and not (contest.models or estimate_units)
    if units := sources.coded_units(data, person) if units_alone else None:
        check_outputs([as_json, as_page], files_below(data).values() if data.is_dir() else [data])
        corpus = from_action_units(units, sources.listed(labels))
    else:
        dataset = sources.labelled_photos(data, labels, person, cropped)
        inputs = sources.input_files(data, dataset, {"model": model, **options})
        check_outputs([as_json, as_page], inputs)
        if methods is None:
            contest.add_all_that_apply(dataset, analyzer)
        dataset = contest.faces_for_models(dataset)
        if contest.split:
            learned_from = [splits.TRAIN] if contest.methods else []
            dataset = sources.only_parts(dataset, [contest.split, *learned_from])
        corpus = from_photos(dataset, contest.methods, contest.models, analyzer, threads, progress)

    protocol = _protocol(corpus, contest, folds, by_person, seed)
    results = _results(corpus, contest, protocol, seed, progress)
    evaluation = Evaluation(
        corpus.layout,
        len(protocol.scored),
        dict(sorted(Counter(corpus.labels[protocol.scored].tolist()).items())),
        protocol.description,
        protocol.by_person,
        results,
        {
            "seed": seed,
            "cropped": cropped,
            **next(iter(contest.models.values()), analyzer).settings,
        },
        corpus.skipped,
        contest.notes,
        corpus.remarks,
    )
    if as_json:
        with as_json.writing() as draft:
            draft.write_text(evaluation.to_json() + "\n")
    if as_page:
        with as_page.writing() as draft:
            draft.write_text(
                as_html(evaluation, f"ferpy on {as_text(data.resolve().name)}"), "utf-8"
            )
    return evaluation


def _has_only_units(data: Path) -> bool:
    return not has_photos(data) and has_action_units(data)


def _protocol(
    corpus: Corpus, contest: Contest, folds: int | None, by_person: bool, seed: int
) -> Protocol:
    if not contest.methods:
        return protocols.without_learning(corpus, contest.split)
    check_can_learn(corpus.labels.tolist())
    if contest.split:
        return protocols.own_split(corpus, contest.split, by_person)
    return protocols.cross_validation(corpus, folds, by_person, seed)


def _results(
    corpus: Corpus, contest: Contest, protocol: Protocol, seed: int, progress: Progress | None
) -> list[Result]:
    """One classifier that cannot learn this data does not cost the others their results."""
    results, failures = [], []
    for method, classifier in contest.pairs:
        try:
            results.append(score_method(corpus, method, classifier, protocol, seed, progress))
        except ValueError as error:
            failures.append(f"{method} + {classifier} cannot learn this data: {error}")
    for name, model in contest.models.items():
        results.append(result := score_model(corpus, name, model.labels, protocol))
        if result.accuracy_among_labels is not None:
            held = f"{result.accuracy_among_labels:.1%}"
            contest.notes.append(f"Held to the labels that the data has, {name} scores {held}.")
        contest.notes += _on_seen_faces(corpus, protocol, result, model)
    if not results:
        raise ValueError(failures[0] if failures else "name at least one method or model")
    contest.notes += failures
    return results


def _on_seen_faces(
    corpus: Corpus, protocol: Protocol, result: Result, model: Analyzer
) -> list[str]:
    learned = training_checksums(model.model_file)
    is_seen = np.array([corpus.checksums[row] in learned for row in protocol.scored])
    if not is_seen.any():
        return []
    note = f"{result.method} was trained on {is_seen.sum()} of these faces, so it scores too high"
    wrong = {mistake.name for mistake in result.mistakes}
    if fresh := [corpus.names[row] not in wrong for row in protocol.scored[~is_seen]]:
        note += f"; on the other {len(fresh)} it scores {np.mean(fresh):.1%}"
    return [f"{note}."]
