from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fercore
import ferpy


@pytest.fixture(scope="module")
def crop(analyzer, portrait):
    gray = cv2.cvtColor(analyzer.align(portrait)[0], cv2.COLOR_BGR2GRAY)
    side = int(fercore.unpack_model(fercore.builtin_model_file())["crop.side"])
    return cv2.resize(gray, (side, side), interpolation=cv2.INTER_AREA)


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
    assert face.scores == getattr(face.regions, seen) == analyzer.analyze(cover(portrait))[0].scores
    brow, smile = (np.isnan(face.action_units[unit]) for unit in ("AU01", "AU12"))
    assert (brow, smile) == (seen == "mouth", seen == "eyes")
    assert face.quality < analyzer.analyze(portrait)[0].quality


def test_nothing_visible_gives_no_opinion(analyzer, portrait):
    (face,) = analyzer.analyze(masked(shaded(portrait)), boxes=analyzer.analyze(portrait).boxes)
    assert (face.eyes_visible, face.mouth_visible, face.expression) == (False, False, None)
    assert np.isnan([face.confidence, face.valence, *face.scores.values()]).all()


def test_a_frame_that_cannot_be_read_is_not_smoothed_into_its_track(portrait):
    tensors = fercore.unpack_model(fercore.builtin_model_file()) | {"quality.least": 0.5}
    tracker = ferpy.Analyzer(fercore.pack_model(tensors)).tracker()
    frames = portrait, portrait // 16, portrait
    before, dark, after = (tracker.update(frame, i / 30)[0] for i, frame in enumerate(frames))
    assert (dark.track_id, dark.expression, after.expression) == (1, None, "neutral")
    assert np.isnan(list(dark.scores.values())).all()
    assert after.scores == pytest.approx(before.scores, abs=0.1)


@pytest.mark.parametrize("covers", [(0, 0), (0, 1), (1, 0)])
def test_a_users_model_reads_only_the_covers_that_it_was_trained_on(portrait, covers):
    tensors = fercore.unpack_model((Path(__file__).parent / "saved_models/v1/rsb.fer").read_bytes())
    own = ferpy.Analyzer(fercore.pack_model(tensors | {"covers": covers}))
    faces = ferpy.Faces.join(map(own.analyze, (shaded(portrait), masked(portrait), portrait)))
    assert faces.readable.tolist() == [*map(bool, covers), True]
    assert not np.isnan(faces.poses).any()
    assert not np.isnan(own.classify(own.align(masked(portrait)))).any()


def test_each_region_sees_only_its_own_pixels(analyzer, crop):
    other_mouth, other_eyes = crop.copy(), crop.copy()
    half = len(crop) // 2
    other_mouth[half:], other_eyes[:half] = 255 - crop[half:], 0
    plain, first, second = analyzer.classify_regions([crop, other_mouth, other_eyes])
    assert plain.eyes == first.eyes != second.eyes
    assert plain.mouth == second.mouth != first.mouth


@pytest.fixture(scope="module")
def with_eyes():
    """The built-in model with a lopsided network of its own for the eyes."""
    tensors = fercore.unpack_model(fercore.builtin_model_file())
    tensors = {name: value for name, value in tensors.items() if not name.startswith("eyes.")}
    rng = np.random.default_rng(0)
    for index, shape in enumerate([(16, 4, 4, 1), (8, 7, 7, 16)]):
        layer = {"weights": rng.integers(-5, 6, shape, np.int8), "stride": 4, "padding": 0}
        layer |= {"bias": np.zeros(shape[0], int), "scale": np.full(shape[0], 0.1 / 300**index)}
        tensors |= {f"eyes.{index}.{name}": value for name, value in layer.items()}
    return tensors | {"eyes.layers": 2}


def test_an_eyes_network_reads_the_same_in_a_mirror(with_eyes, crop):
    analyzer = fercore.Analyzer(fercore.Model(fercore.pack_model(with_eyes)))
    eyes = analyzer.classify_regions([crop, crop[:, ::-1], crop[::-1]])[0][:, 0]
    assert_allclose(eyes[0], eyes[1], atol=1e-5)
    assert abs(eyes[0] - eyes[2]).max() > 1e-3


def test_a_model_without_an_eyes_network_reads_them_with_its_main_one(with_eyes, crop):
    with_eyes = {name: value for name, value in with_eyes.items() if "opinions" not in name}
    main = {name: value for name, value in with_eyes.items() if not name.startswith("eyes.")}
    (plain,) = ferpy.Analyzer(fercore.pack_model(main)).classify_regions([crop])
    (full,) = ferpy.Analyzer(fercore.pack_model(with_eyes)).classify_regions([crop])
    assert plain.mouth == full.mouth and plain.eyes != full.eyes


def test_a_mouth_network_reads_the_lower_half_as_one_for_the_eyes_reads_the_upper(with_eyes, crop):
    tensors = {name: value for name, value in with_eyes.items() if not name.startswith("mouth.")}
    tensors |= {f"mouth{name[4:]}": tensors[name] for name in tensors if name.startswith("eyes.")}
    tensors |= {"calibration.sharpness": np.ones(3), "calibration.offsets": np.zeros(24)}
    analyzer = fercore.Analyzer(fercore.Model(fercore.pack_model(tensors | {"crop.margin": 0})))
    upright, swapped = analyzer.classify_regions([crop, np.roll(crop, len(crop) // 2, 0)])[0]
    assert_allclose(upright[:2], swapped[1::-1], atol=1e-6)
    assert abs(upright[0] - upright[1]).max() > 1e-3


def test_an_eyes_network_of_the_wrong_shape_is_refused(with_eyes):
    with pytest.raises(fercore.ModelError, match="eyes"):
        fercore.Model(fercore.pack_model(with_eyes | {"eyes.0.stride": 1}))


def test_the_vote_follows_the_classifiers_rule(analyzer, crop):
    rng = np.random.default_rng(0)
    crops = np.array([np.roll(crop, rng.integers(-9, 9, 2), (0, 1)) for _ in range(60)])
    crops[::3, len(crop) * 13 // 24 :] = 200
    scores, visibility, votes = analyzer.core.classify_regions(crops)
    ballots = scores.argmax(2)
    ballots[:, :2][visibility < 0.5] = -1
    assert (ballots == -1).any() and (ballots[:, 0] != ballots[:, 1]).any()
    assert_array_equal(votes, fercore.vote(ballots, scores, 2))
