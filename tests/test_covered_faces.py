import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fercore
import ferpy


@pytest.fixture(scope="module")
def crop(analyzer, portrait):
    gray = cv2.cvtColor(analyzer.align(portrait)[0], cv2.COLOR_BGR2GRAY)
    return cv2.resize(gray, (48, 48), interpolation=cv2.INTER_AREA)


def masked(picture):
    return cv2.ellipse(picture.copy(), (265, 280), (82, 58), 0, 0, 360, (235, 215, 190), -1)


def shaded(picture):
    picture = picture.copy()
    for x in 222, 306:
        cv2.ellipse(picture, (x, 192), (37, 26), 0, 0, 360, (15, 15, 15), -1)
    return picture


@pytest.mark.parametrize(("cover", "seen"), [(masked, "eyes"), (shaded, "mouth")])
def test_a_covered_face_is_scored_by_its_visible_half(analyzer, portrait, cover, seen):
    (face,) = analyzer.analyze(cover(portrait), regions=True)
    assert (face.eyes_visible, face.mouth_visible) == (seen == "eyes", seen == "mouth")
    assert face.scores == getattr(face.regions, seen)


def test_nothing_visible_gives_no_opinion(analyzer, portrait):
    (face,) = analyzer.analyze(masked(shaded(portrait)), boxes=analyzer.analyze(portrait).boxes)
    assert (face.eyes_visible, face.mouth_visible, face.confidence) == (False, False, 1 / 8)


def test_each_region_sees_only_its_own_pixels(analyzer, crop):
    other_mouth, other_eyes = crop.copy(), crop.copy()
    other_mouth[24:], other_eyes[:24] = 255 - crop[24:], 0
    plain, first, second = analyzer.classify_regions([crop, other_mouth, other_eyes])
    assert plain.eyes == first.eyes != second.eyes
    assert plain.mouth == second.mouth != first.mouth


def test_the_eyes_read_the_same_in_a_mirror(analyzer, crop):
    scores = analyzer.core.classify_regions([crop, crop[:, ::-1]])[0]
    assert_allclose(scores[0, 0], scores[1, 0], atol=1e-5)


def test_a_model_without_an_eyes_network_reads_them_with_its_main_one(analyzer, crop):
    tensors = fercore.unpack_model(fercore.builtin_model_file())
    main = {name: value for name, value in tensors.items() if not name.startswith("eyes.")}
    (plain,) = ferpy.Analyzer(fercore.pack_model(main)).classify_regions([crop])
    (full,) = analyzer.classify_regions([crop])
    assert plain.mouth == full.mouth and plain.eyes != full.eyes


def test_an_eyes_network_of_the_wrong_shape_is_refused():
    tensors = fercore.unpack_model(fercore.builtin_model_file())
    with pytest.raises(fercore.ModelError, match="eyes"):
        fercore.Model(fercore.pack_model(tensors | {"eyes.layers": 8}))


def test_the_vote_follows_the_classifiers_rule(analyzer, crop):
    rng = np.random.default_rng(0)
    crops = np.array([np.roll(crop, rng.integers(-9, 9, 2), (0, 1)) for _ in range(60)])
    crops[::3, 26:] = 200
    scores, visibility, votes = analyzer.core.classify_regions(crops)
    ballots = scores.argmax(2)
    ballots[:, :2][visibility < 0.5] = -1
    assert (ballots == -1).any() and (ballots[:, 0] != ballots[:, 1]).any()
    assert_array_equal(votes, fercore.vote(ballots, scores, 2))
