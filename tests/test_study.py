"""`ferpy train`, `evaluate`, `compare` and `stages`."""

import json
import os
import shutil
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ferpy
from ferpy.study.catalogue import CLASSIFIERS, METHODS, TRAINABLE
from ferpy.study.corpus import Corpus
from ferpy.study.protocols import cross_validation
from tests import support
from tests.support import PORTRAIT, run


@pytest.mark.parametrize("method", TRAINABLE)
def test_a_trained_model_runs_with_its_own_labels(labelled_folder, tmp_path, method):
    assert run("train", labelled_folder, "-o", tmp_path / "m.fer", "--method", method).status == 0
    photos = [labelled_folder / label / "p2_a.png" for label in ("upright", "stretched")]
    rows = json.loads(
        run("analyze", *photos, "--model", tmp_path / "m.fer", "--format", "json").out
    )
    assert [row[row["expression"]] for row in rows] == [row["confidence"] for row in rows]
    if method != "units":  # which need not tell these apart
        assert [row["expression"] for row in rows] == ["upright", "stretched"]


def test_compare_reports_every_method_and_names_what_it_skips(
    labelled_folder, tmp_path, monkeypatch
):
    data = shutil.copytree(labelled_folder, tmp_path / "data")
    (data / "upright").rename(data / "<b>$up$")
    (data / "stretched" / "p1_<script>.jpg").write_text("broken")
    cv2.imwrite(str(data / "stretched" / "p1_wall.png"), support.scene())
    os.mkfifo(data / "stretched" / "p1_pipe.jpg")
    calls, measure = [], ferpy.Embedding.measure
    monkeypatch.setattr(
        ferpy.Embedding, "measure", lambda self, X: calls.append(len(X)) or measure(self, X)
    )

    result = run(
        "compare",
        data,
        "--person",
        r"p\d",
        "--folds",
        3,
        "--json",
        tmp_path / "r.json",
        "--report",
        tmp_path / "r.html",
    )
    assert result.status == 0 and calls == [12]
    assert "p1_wall.png: no face found" in result.err and "p1_<script>.jpg" in result.err
    assert (
        "12 faces (folders), 3 skipped" in result.out and "share none of the 6 people" in result.out
    )
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    assert [entry["method"] for entry in results] == list(METHODS)
    assert max(entry["accuracy"] for entry in results) > 0.9
    for entry in results:
        assert [sum(row) for row in entry["confusion"]] == [6, 6] and entry["ms_per_face"] > 0
        assert len(entry["mistakes"]) == 12 - np.trace(entry["confusion"])
        assert all(mistake["name"] in result.out for mistake in entry["mistakes"])
    page = (tmp_path / "r.html").read_text()
    assert page.count("<th>&lt;b&gt;$up$</th>") == 2 * len(results)
    assert "<script>" not in page and "<b>" not in page and "&lt;b&gt;$up$" in page


def test_unknown_people_are_said_to_be(labelled_folder):
    result = json.loads(run("evaluate", labelled_folder, "--method", "rsb", "--format", "json").out)
    assert not result["by_person"] and "people are unknown" in result["protocol"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--folds", 9), "use --folds 6"),
        (("--labels", "upright,sad"), "unknown label 'sad'; the data has stretched, upright"),
        (("--labels", "Upright"), "at least two"),
        (("--method", "magic"), "choose from embedding"),
        (("--person", "zzz"), "does not match"),
    ],
)
def test_mistakes_say_what_to_do(labelled_folder, options, words):
    result = run("evaluate", labelled_folder, *options)
    assert result.status == 1 and words in result.err


@pytest.mark.parametrize(
    ("command", "option", "name"),
    [
        (("train", "--method", "rsb"), "-o", "m.fer"),
        (("evaluate", "--method", "rsb"), "--json", "r.json"),
        (("compare", "--methods", "rsb"), "--report", "r.html"),
        (("stages",), "-o", "s.png"),
        (("stages",), "-o", "s.jpg"),
    ],
)
def test_outputs_replace_only_their_own_kind(labelled_folder, tmp_path, command, option, name):
    source, output = PORTRAIT if command == ("stages",) else labelled_folder, tmp_path / name
    output.write_text("mine")
    assert "--overwrite" in run(*command, tmp_path / "never read", option, output).err
    assert output.read_text() == "mine"
    assert run(*command, source, option, output, "--overwrite").status == 0
    assert run(*command, source, option, output).status == 0
    assert "end" in run(*command, source, option, tmp_path / "new.xlsx").err
    assert list(tmp_path.iterdir()) == [output]


def test_no_output_replaces_the_data(tmp_path):
    photo = shutil.copy(PORTRAIT, tmp_path / "a.jpg")
    assert "is also an input" in run("stages", photo, "-o", photo, "--overwrite").err
    assert "no .jpg file" in run("train", tmp_path, "-o", photo, "--overwrite").err
    assert photo.read_bytes() == PORTRAIT.read_bytes()


def test_every_classifier_learns_eight_faces(labelled_folder, tmp_path):
    ignore = shutil.ignore_patterns("p[45]*")
    data = shutil.copytree(labelled_folder, tmp_path / "data", ignore=ignore)
    evaluation = ferpy.compare(data, "polynomials", "all")
    assert evaluation.protocol.startswith("4 folds")
    assert [result.classifier for result in evaluation.results] == list(CLASSIFIERS)
    table, labels = np.c_[[0, 1, 2, 7, 8, 9]], np.array(list("aaabbb"))
    assert CLASSIFIERS["knn"](0).fit(table, labels).score(table, labels) == 1


def test_a_classifier_that_fails_spares_the_others(labelled_folder, monkeypatch):
    monkeypatch.setitem(CLASSIFIERS, "mlp", lambda seed: ferpy.MLPClassifier(solver="none"))
    evaluation = ferpy.compare(labelled_folder, "rsb", "mlp,svm")
    assert [result.classifier for result in evaluation.results] == ["svm"]
    assert "rsb + mlp cannot learn this data" in str(evaluation)


def test_only_gabor_wavelets_need_opencv(labelled_folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    result = run("compare", labelled_folder, "--cropped", "--folds", 2)
    assert result.status == 0 and "gabor is left out" in result.out
    result = run("evaluate", labelled_folder, "--method", "gabor")
    assert result.status == 1 and "pip install" in result.err


def test_units_come_from_a_table_if_there_is_one_and_else_from_photos(labelled_folder, tmp_path):
    data = shutil.copytree(labelled_folder, tmp_path / "data")
    (data / "upright" / "stray.csv").write_text("AU01\n1")
    evaluation = ferpy.evaluate(data, "units")
    assert (evaluation.layout, evaluation.faces) == ("folders", 12)
    assert list(evaluation.results[0].region_accuracies) == ["eyes", "mouth", "face"]

    (data / "upright" / "stray.csv").unlink()
    for person in range(3):
        for label, row in ("upright", "1,0"), ("stretched", "0,1"):
            (data / label / f"{label}_p{person}.csv").write_text(f"AU01,AU12\n{row}")
    evaluation = ferpy.evaluate(data, "units", person=r"p\d")
    assert (evaluation.layout, evaluation.results[0].accuracy) == ("action units", 1)
    assert evaluation.protocol == "3 folds that share none of the 3 people"
    assert ferpy.evaluate(data, "units", estimate_units=True).layout == "folders"


def test_cropped_training_sees_what_the_model_will(analyzer, labelled_folder, tmp_path):
    crops, labels = [], []
    for photo in sorted(labelled_folder.glob("*/*")):
        crops.append(cv2.resize(analyzer.align(photo)[0], (301, 277)))
        labels.append(photo.parent.name)
        (tmp_path / labels[-1]).mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / labels[-1] / photo.name), crops[-1])
    ferpy.train(tmp_path, tmp_path / "m.fer", "merged", cropped=True)
    table = ferpy.MergedImage().transform(crops)
    mlp = ferpy.MLPClassifier(random_state=0).fit(table, labels)
    scores = ferpy.Analyzer(tmp_path / "m.fer").classify(crops)
    np.testing.assert_allclose(np.log(scores), mlp.predict_log_proba(table), atol=1e-3)


def test_the_analyzers_options_reach_it(labelled_folder, tmp_path):
    for photo in labelled_folder.glob("*/*"):
        (tmp_path / photo.parent.name).mkdir(exist_ok=True)
        cv2.imwrite(
            str(tmp_path / photo.parent.name / photo.name), np.rot90(cv2.imread(str(photo)))
        )
    result = run("evaluate", tmp_path, "--method", "merged", "--rotate", 90)
    assert "12 faces (folders), 0 skipped" in result.out
    assert "no face found" in run("evaluate", labelled_folder, "--min-face", 900).err


@given(st.integers(0, 999))
def test_no_person_or_copy_is_on_both_sides(seed):
    rng = np.random.default_rng(seed)
    people, copies = rng.integers(0, 30, 90).astype(str), np.r_[:86, :4]
    corpus = Corpus("", [], np.arange(90) % 2, people.tolist(), [], copies.tolist())
    folds = cross_validation(corpus, 4, True, seed).folds
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(90))
    for train, test in folds:
        assert not set(people[train]) & set(people[test]) and not set(copies[train]) & set(
            copies[test]
        )


def test_stages_are_drawn(tmp_path):
    assert run("stages", PORTRAIT, "-o", tmp_path / "stages.png").status == 0
    assert (cv2.imread(str(tmp_path / "stages.png")) == (127, 255, 0)).all(2).sum() > 200  # curves


def test_region_voting_on_coded_action_units():
    table = support.shared("data", "action-units", "ckplus_presence.csv")
    (result,) = ferpy.evaluate(table).results
    assert result.accuracy >= 0.96 and list(result.region_accuracies) == ["eyes", "mouth", "face"]
