import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import ferpy
from tests import support

SMALL = support.portrait(0.4)


@pytest.fixture(scope="module")
def faces(analyzer):
    return analyzer.analyze(SMALL)


def scored(faces, logits):
    scores = np.exp(logits) / np.exp(logits).sum()
    result = faces.with_scores(scores)
    result.raw_scores[:] = scores
    return result


@given(st.lists(st.floats(-6, 6), min_size=8, max_size=8))
def test_any_resting_face_is_neutral_against_itself(faces, logits):
    rest = scored(faces, np.array(logits))
    (face,) = ferpy.Baseline.of(rest).apply(rest)
    assert face.expression == "neutral" and sum(face.scores.values()) == pytest.approx(1)
    assert max(face.action_units.values()) == pytest.approx(0, abs=1e-6)


def test_a_faint_smile_counts(faces):
    rest, faint = (scored(faces, np.array([8, smile, 0, 0, 0, 0, 0, 0])) for smile in (0, 7.5))
    faint.action_units[:] = (1 + rest.action_units) / 2
    read = ferpy.Baseline.of(rest).apply(faint)
    assert (faint.expressions, read.expressions) == (["neutral"], ["happiness"])
    assert read.valences[0] > faint.valences[0]
    assert_allclose(read.action_units[rest.action_units < 0.7], 0.5, atol=1e-5)


def test_every_way_of_using_one_agrees(analyzer, faces):
    baseline = analyzer.baseline([support.jittered(SMALL, 1), np.zeros_like(SMALL), SMALL])
    expected = baseline.apply(faces)
    assert baseline.faces == 2 and abs(expected.scores - faces.scores).max() > 1e-3
    assert analyzer.analyze(SMALL, baseline=baseline)[0] == expected[0]
    assert_array_equal(analyzer.tracker(baseline=baseline).update(SMALL, 0).scores, expected.scores)

    tracker = analyzer.tracker(smoothing=0)
    tracker.update(SMALL, 0)
    assert tracker.baseline(1) is None
    tracker.set_baseline(1, baseline)
    assert tracker.baseline(1) == baseline
    assert_array_equal(tracker.update(SMALL, 0.1).scores, expected.scores)
    tracker.set_baseline(1, None)
    assert_array_equal(tracker.update(SMALL, 0.2).scores, faces.scores)
    with pytest.raises(ValueError, match="no track"):
        tracker.set_baseline(2, baseline)


def test_one_image_or_faces_in_any_form(analyzer, faces):
    expected = ferpy.Baseline.of(faces)
    assert analyzer.baseline(SMALL) == analyzer.baseline(SMALL[None]) == expected
    assert ferpy.Baseline.of(faces[0]) == ferpy.Baseline.of([faces]) == expected
    assert analyzer.baseline(support.PORTRAIT).faces == 1


def test_saving_replaces_only_a_baseline(analyzer, tmp_path):
    baseline, path, other = analyzer.baseline(SMALL), tmp_path / "rest.fer", tmp_path / "notes"
    for _ in range(2):
        baseline.save(path)
    assert ferpy.Baseline.load(path) == pickle.loads(pickle.dumps(baseline)) == baseline
    other.write_text("mine")
    with pytest.raises(FileExistsError):
        baseline.save(other)
    with pytest.raises(ValueError, match="no baseline"):
        ferpy.Baseline.load(other)


def test_an_unfit_baseline_is_refused(analyzer):
    for nothing in [], np.zeros_like(SMALL):
        with pytest.raises(ValueError, match="no readable face"):
            analyzer.baseline(nothing)
    other = ferpy.Analyzer(Path(__file__).parent / "saved_models/v1/rsb.fer")
    with pytest.raises(ValueError, match="another model"):
        other.analyze(SMALL, baseline=analyzer.baseline(SMALL))
    with pytest.raises(TypeError, match="must come from"):
        analyzer.analyze(SMALL, baseline="rest.fer")
