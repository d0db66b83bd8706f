"""`ferpy train`, `evaluate`, `compare` and `stages`."""

import json
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ferpy
from ferpy.study.catalogue import METHODS, TRAINABLE
from ferpy.study.corpus import Corpus
from ferpy.study.evaluation import make_folds
from tests import support
from tests.support import PORTRAIT, run


@pytest.mark.parametrize("method", TRAINABLE)
def test_a_trained_model_runs_with_its_own_labels(labelled_folder, tmp_path, method):
    assert run("train", labelled_folder, "-o", tmp_path / "m.fer", "--method", method).status == 0
    photos = [labelled_folder / label / "p2_a.png" for label in ("upright", "stretched")]
    rows = json.loads(
        run("analyze", *photos, "--model", tmp_path / "m.fer", "--format", "json").out
    )
    assert [row["expression"] for row in rows] == ["upright", "stretched"]
    assert rows[0]["upright"] == rows[0]["confidence"]


def test_compare_reports_every_method_and_names_what_it_skips(
    labelled_folder, tmp_path, monkeypatch
):
    data = shutil.copytree(labelled_folder, tmp_path / "data")
    (data / "upright").rename(data / "<b>$up$")
    (data / "stretched" / "p1_<script>.jpg").write_text("broken")
    cv2.imwrite(str(data / "stretched" / "p1_wall.png"), support.scene())
    calls, transform = [], ferpy.Embedding.transform
    monkeypatch.setattr(
        ferpy.Embedding, "transform", lambda self, X: calls.append(len(X)) or transform(self, X)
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
        "12 faces (folders), 2 skipped" in result.out and "share none of the 6 people" in result.out
    )
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    assert [entry["method"] for entry in results] == [name for name in METHODS if name != "units"]
    assert results[1]["confusion"] == [[6, 0], [0, 6]] and results[1]["ms_per_face"] > 0
    page = (tmp_path / "r.html").read_text()
    assert page.count("data:image/png") == len(results) + 1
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


def test_no_output_replaces_the_data(labelled_folder):
    assert (
        "is also an input"
        in run("train", labelled_folder, "-o", labelled_folder / "upright" / "p0_a.png").err
    )


@given(st.integers(0, 999))
def test_no_person_or_copy_is_on_both_sides(seed):
    rng = np.random.default_rng(seed)
    people, copies = rng.integers(0, 30, 90).astype(str), np.r_[:86, :4]
    corpus = Corpus("", np.arange(90) % 2, people.tolist(), copies.tolist(), {}, {}, [])
    folds, _ = make_folds(corpus, 4, True, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(90))
    for train, test in folds:
        assert not set(people[train]) & set(people[test]) and not set(copies[train]) & set(
            copies[test]
        )


def test_stages_are_drawn(tmp_path):
    assert run("stages", PORTRAIT, "-o", tmp_path / "stages.png").status == 0
    assert (cv2.imread(str(tmp_path / "stages.png")) == (127, 255, 0)).all(2).sum() > 200  # curves
