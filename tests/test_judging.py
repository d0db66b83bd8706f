"""Finished models on a user's labels, and a set's own split."""

import json
import shutil

import numpy as np
import pytest

import ferpy
from ferpy.study import protocols
from ferpy.study.corpus import Corpus
from ferpy.study.scoring import Mistake, score_model
from tests.support import run


@pytest.fixture
def expressions(labelled_folder, tmp_path):
    """The two labels, renamed as a user might spell two of the built-in model's."""
    for label, name in ("upright", "Neutral"), ("stretched", "surprised"):
        shutil.copytree(labelled_folder / label, tmp_path / "data" / name)
    return tmp_path / "data"


@pytest.fixture
def with_parts(labelled_folder, tmp_path):
    for photo in labelled_folder.glob("*/*"):
        folder = tmp_path / "parts" / ("Training" if photo.name < "p4" else "PrivateTest")
        (folder / photo.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder / photo.parent.name)
    return tmp_path / "parts"


@pytest.mark.parametrize("sensitivity", [0, 2])
def test_the_built_in_model_is_scored_as_analyze_runs_it(expressions, sensitivity):
    shutil.copytree(expressions / "Neutral", expressions / "wink")
    analyzer = ferpy.Analyzer(sensitivity=sensitivity)
    wrong = [
        f"{folder}/{photo.name}"
        for folder, meant in (("Neutral", "neutral"), ("surprised", "surprise"))
        for photo in sorted((expressions / folder).iterdir())
        if analyzer.analyze(photo)[0].expression != meant
    ]
    options = "evaluate", expressions, "--model", "builtin", "--sensitivity", sensitivity
    evaluation = json.loads(run(*options, "--format", "json").out)
    (result,) = evaluation["results"]
    assert [mistake["name"] for mistake in result["mistakes"]] == wrong
    assert result["accuracy"] == pytest.approx(1 - len(wrong) / 12)
    assert [item["reason"] for item in evaluation["skipped"]] == ["builtin has no label 'wink'"] * 6
    assert evaluation["settings"]["sensitivity"] == sensitivity
    printed = run(*options).out
    assert all(name in printed for name in wrong)


def test_answers_are_matched_by_name_and_no_answer_is_wrong():
    labels = np.array(["Sad", "Sad", "smile", "smile"])
    scores = np.array([[0, 0, 1], [0.1, 0.6, 0.3], [1, 0, 0], [np.nan] * 3])
    corpus = Corpus("", list("abcd"), labels, [], [], [], {}, {"m": scores}, {"m": 0})
    protocol = protocols.without_learning(corpus, None)
    result = score_model(corpus, "m", ("happiness", "fear", "sadness"), protocol)
    assert (result.accuracy, result.accuracy_among_labels) == (0.5, 0.75)
    assert result.columns == ["Sad", "smile", "fear", None]
    assert result.confusion == [[1, 0, 1, 0], [0, 1, 0, 1]]
    assert result.mistakes == [Mistake("b", "Sad", "fear"), Mistake("d", "smile", None)]


def test_compare_includes_the_built_in_model_where_the_labels_match(expressions):
    results = ferpy.compare(expressions, folds=2).results
    (alone,) = ferpy.evaluate(expressions, model="builtin").results
    assert (results[-1].method, results[-1].mistakes) == ("builtin", alone.mistakes)
    (expressions / "surprised").rename(expressions / "wink")
    evaluation = ferpy.compare(expressions, folds=2)
    assert "builtin" not in [result.method for result in evaluation.results]
    assert "builtin is left out, since it has no label 'wink'." in evaluation.notes


def test_a_model_without_the_labels_says_which_it_has(labelled_folder):
    result = run("evaluate", labelled_folder, "--model", "builtin")
    assert result.status == 1 and "no label 'stretched', only neutral, happiness" in result.err


def test_a_model_knows_the_faces_that_it_was_trained_on(with_parts, tmp_path):
    model = tmp_path / "m.fer"
    training = ferpy.train(with_parts, model, "merged", split="train")
    assert training.labels == {"stretched": 4, "upright": 4}
    unseen = ferpy.evaluate(with_parts, model=model, split="test")
    assert (unseen.faces, unseen.notes) == (4, [])
    (note,) = ferpy.evaluate(with_parts, model=model).notes
    assert "trained on 8 of these faces" in note
    assert f"on the other 4 it scores {unseen.results[0].accuracy:.1%}" in note


def test_a_sets_own_split_keeps_people_apart(with_parts):
    photo = with_parts / "Training" / "upright" / "p0_a.png"
    photo.rename(photo.with_name("p5_b.png"))
    evaluation = ferpy.evaluate(with_parts, "merged", split="test", person=r"p\d")
    assert (evaluation.faces, evaluation.by_person) == (4, True)
    assert "learning from 7 training faces (1 more were left out" in evaluation.protocol
    assert [sum(row) for row in evaluation.results[0].confusion] == [2, 2]
    with pytest.raises(ValueError, match="no part 'val'; it has test, train"):
        ferpy.evaluate(with_parts, split="val")


def test_the_built_in_model_is_not_scored_on_its_own_training_set(tmp_path):
    pixels = " ".join(map(str, np.random.default_rng(0).integers(0, 256, 2304)))
    rows = [f"3,{pixels},{usage}" for usage in ("Training", "PublicTest", "PrivateTest")]
    (tmp_path / "fer2013.csv").write_text("\n".join(["emotion,pixels,Usage", *rows]))
    evaluation = ferpy.evaluate(tmp_path, model="builtin")
    assert evaluation.faces == 1 and "own test part" in evaluation.protocol
