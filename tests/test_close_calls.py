"""A face whose two best labels are close is read again, in zoomed windows."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fercore
import ferpy

ALWAYS, NEVER = 100.0, 0.0


def with_opinions(zooms, leads, readers=None, sensitivity=1):
    tensors = fercore.unpack_model(fercore.builtin_model_file())
    tensors |= {"opinions.zooms": np.array(zooms, float), "opinions.leads": np.array(leads, float)}
    tensors["opinions.readers"] = np.array(readers or [0] * len(zooms))
    return ferpy.Analyzer(fercore.pack_model(tensors), sensitivity=sensitivity)


@pytest.fixture(scope="module")
def crop(analyzer, portrait):
    gray = cv2.cvtColor(analyzer.align(portrait)[0], cv2.COLOR_BGR2GRAY)
    return cv2.resize(gray, (48, 48), interpolation=cv2.INTER_AREA)


def test_the_scores_are_the_geometric_mean_of_the_readings(crop):
    zooms = np.array([1, 0.9, 1.1])
    windows = [[(24, 24), (48 * zoom, 0), (0, 48 * zoom)] for zoom in zooms]
    each = with_opinions([1], [NEVER]).classify(fercore.crop_windows([crop] * 3, windows, 60))
    mean = np.exp(np.log(each).mean(0))
    (settled,) = with_opinions(zooms[1:], [ALWAYS] * 2).classify([crop])
    assert_allclose(settled, mean / mean.sum(), atol=1e-5)
    assert abs(settled - each[0]).max() > 1e-3


@pytest.mark.parametrize("reader", [1, 2])
def test_an_experts_opinion_counts_and_leans_as_far_as_the_networks(crop, reader):
    def logs(leads, sensitivity):
        (scores,) = np.log(with_opinions([1], leads, [reader], sensitivity).classify([crop]))
        return scores - scores[0]

    alone, together = ([logs([lead], s) for s in (0, 1)] for lead in (NEVER, ALWAYS))
    assert abs(together[0] - alone[0]).max() > 0.05
    assert_allclose(together[1] - together[0], alone[1] - alone[0], atol=1e-3)


def test_an_opinion_fades_in_under_its_lead(crop):
    (once,) = with_opinions([0.9], [NEVER]).classify([crop])
    second, first = np.log(np.sort(once)[-2:])
    for margin, same in ((-0.01, True), (0.05, False)):
        (scores,) = with_opinions([0.9], [max(first - second + margin, 0)]).classify([crop])
        assert np.array_equal(scores, once) == same
        assert_allclose(scores, once, atol=0.02)


def test_a_still_face_keeps_its_settled_scores(portrait):
    analyzer = with_opinions([0.9, 1.1], [ALWAYS] * 2)
    tracker, alone = analyzer.tracker(), analyzer.analyze(portrait).scores
    for index in range(4):
        assert_array_equal(tracker.update(portrait, index / 30).raw_scores, alone)
    assert abs(alone - with_opinions([1], [NEVER]).analyze(portrait).scores).max() > 1e-3


def test_the_regions_agree_with_the_settled_scores(portrait):
    analyzer = with_opinions([0.9, 1.1], [ALWAYS] * 2)
    (face,) = analyzer.analyze(portrait, regions=True)
    assert face.regions.whole == face.scores == analyzer.analyze(portrait)[0].scores


@pytest.mark.parametrize(("zooms", "leads"), [([1] * 9, [1] * 9), ([0.1], [1]), ([1, 1], [1])])
def test_senseless_opinions_are_refused(zooms, leads):
    with pytest.raises(ferpy.ModelError, match="opinions"):
        with_opinions(zooms, leads)


def test_an_opinion_needs_its_expert():
    tensors = fercore.unpack_model(fercore.builtin_model_file())
    del tensors["whole.layers"]
    with pytest.raises(ferpy.ModelError, match="readers"):
        ferpy.Analyzer(fercore.pack_model(tensors))
