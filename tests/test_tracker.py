import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ferpy
from tests import support
from tests.support import scene

HEAD = support.portrait(0.4)[10:150, 55:155]
OTHER_HEAD = cv2.flip(support.squashed(support.portrait(0.46)), 1)[14:190, 58:172]


def ids_by_position(faces):
    return [face.track_id for face in sorted(faces, key=lambda face: face.box[0])]


def test_the_first_frame_is_a_full_search(analyzer):
    frame = scene((HEAD, 10, 10), (OTHER_HEAD, 500, 290))
    faces = analyzer.tracker().update(frame, 123.4)
    assert_array_equal(faces.scores, analyzer.analyze(frame).scores)
    assert sorted(faces.track_ids) == [1, 2]


@pytest.mark.parametrize("speed", [2, 12, 35])
def test_a_moving_face_keeps_its_id(analyzer, speed):
    tracker = analyzer.tracker()
    for index in range(40):
        left = abs(index * speed % 1000 - 500)
        (face,) = tracker.update(scene((HEAD, left, 100 + index)), index / 30)
        assert face.track_id == 1
        assert face.box[0] == pytest.approx(left + 14, abs=7)


@pytest.mark.parametrize("speed", [4, 9])
def test_crossing_faces_keep_their_ids(analyzer, speed):
    tracker, frames = analyzer.tracker(), 400 // speed
    seen = [
        tracker.update(
            scene((HEAD, 60 + speed * i, 150), (OTHER_HEAD, 460 - speed * i, 135)), i / 30
        )
        for i in range(frames)
    ]
    assert ids_by_position(seen[-1]) == ids_by_position(seen[0])[::-1]
    assert {track for faces in seen for track in faces.track_ids} == {1, 2}


@pytest.mark.parametrize("rate", [5, 12, 25, 30, 60, 240])
@pytest.mark.parametrize("top", [0, 130, 260, 410])
def test_a_new_face_is_found_within_a_quarter_second(analyzer, rate, top):
    tracker, small = (
        analyzer.tracker(),
        cv2.resize(HEAD, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    )
    arrives = rate // 2 + top % 7  # after the still picture has been swept
    counts = [
        len(tracker.update(scene(*[(small, 300 + top // 3, top)] * (i >= arrives)), i / rate))
        for i in range(arrives + rate // 4 + 1)
    ]
    assert counts[-1] == 1 and not any(counts[:arrives])


def test_a_cut_gets_a_full_search_and_leaves_no_ghost(analyzer):
    tracker = analyzer.tracker()
    for index in range(5):
        tracker.update(scene((HEAD, 20, 20)), index / 30)
    after = scene((OTHER_HEAD, 500, 280), (HEAD, 250, 330), shade=30)
    faces = tracker.update(after, 5 / 30)
    assert_array_equal(faces.boxes, analyzer.analyze(after).boxes)
    assert sorted(faces.track_ids) == [2, 3]
    assert not tracker.update(scene(shade=200), 6 / 30)


@pytest.mark.parametrize("rate", [10, 50])
def test_smoothing_is_in_seconds(analyzer, rate):
    smiling = cv2.ellipse(HEAD.copy(), (51, 96), (16, 9), 0, 0, 180, (245, 245, 245), -1)
    tracker = analyzer.tracker(smoothing=0.5)
    expected = first = tracker.update(scene((HEAD, 99, 99)), 0).scores
    for index in range(1, rate // 2 + 1):
        faces = tracker.update(scene((smiling, 99, 99)), index / rate)
        expected = expected + (1 - np.exp(-1 / rate / 0.5)) * (faces.raw_scores - expected)
    assert abs(faces.raw_scores - first).max() > 0.2
    assert_allclose(faces.scores, expected, atol=1e-5)


def test_without_smoothing_scores_are_raw(analyzer):
    tracker = analyzer.tracker(smoothing=0)
    for index in range(3):
        faces = tracker.update(scene((HEAD // (index + 1), 99, 99)), 0)
        assert_array_equal(faces.scores, faces.raw_scores)


def test_beyond_max_faces_the_smallest_are_left_out(analyzer):
    (face,) = analyzer.tracker(max_faces=1).update(scene((HEAD, 10, 10), (OTHER_HEAD, 300, 10)), 0)
    assert face.box[0] > 300
    with pytest.raises(ValueError, match="smoothing"):
        analyzer.tracker(smoothing=-1)


@pytest.mark.parametrize(("min_face", "scale"), [(10, 0.17), (16, 0.25), (32, 1)])
def test_a_face_that_fades_in_on_a_still_picture_is_found(min_face, scale):
    tracker = ferpy.Analyzer(min_face=min_face).tracker()
    head = cv2.resize(HEAD, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    empty, full = scene(size=(320, 200)), scene((head, 211, 50), size=(320, 200))
    for index, share in enumerate(np.linspace(-1, 1, 50).clip(0)):
        faces = tracker.update(cv2.addWeighted(full, share, empty, 1 - share, 0), index / 30)
    assert_allclose(faces.boxes[:, 0], [211 + 14 * scale], atol=4)
