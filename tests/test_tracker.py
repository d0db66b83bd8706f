import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fercore
import ferpy
from tests import support
from tests.support import scene
from training import measure_tracking

HEAD = support.portrait(0.4)[10:150, 55:155]
OTHER_HEAD = cv2.flip(support.squashed(support.portrait(0.46)), 1)[14:190, 58:172]


def with_noise(frame, seed, deviation):
    noise = np.random.default_rng(seed).normal(0, deviation, (*frame.shape[:2], 1))
    return (frame + noise).clip(0, 255).astype(np.uint8)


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
    assert abs(faces.raw_scores - first).max() > 0.05
    assert_allclose(faces.scores, expected, atol=1e-5)


def test_without_smoothing_scores_are_raw(analyzer):
    tracker = analyzer.tracker(smoothing=0)
    for index in range(3):
        faces = tracker.update(scene((HEAD // (index + 1), 99, 99)), 0)
        assert_array_equal(faces.scores, faces.raw_scores)


def test_past_max_faces_the_same_faces_are_kept_and_the_rest_counted(analyzer):
    small, large = (HEAD, 10, 10), (OTHER_HEAD, 300, 10)
    (face,) = analyzer.tracker(max_faces=1).update(scene(small, large), 0)
    assert face.box[0] > 300
    tracker = analyzer.tracker(max_faces=1)
    frames = [scene(small)] + [scene(small, large)] * 12 + [scene(small)]
    seen = [tracker.update(frame, index / 30) for index, frame in enumerate(frames)]
    assert {(faces[0].track_id, faces[0].box[0] < 100) for faces in seen} == {(1, True)}
    assert [faces.left_out for faces in seen[8:]] == [1] * 5 + [0]


def test_a_still_crowd_keeps_its_ids(analyzer):
    small = cv2.resize(HEAD, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    crowd, tracker = np.tile(small, (20, 20, 1)), analyzer.tracker()
    for index in range(3):
        faces = tracker.update(with_noise(crowd, index, 2), index / 3)
        assert (sorted(faces.track_ids), faces.left_out) == (list(range(1, 257)), 144)


@pytest.mark.parametrize("name", ["smoothing", "max_gap", "max_faces", "min_duration"])
def test_senseless_options_are_refused(analyzer, name):
    with pytest.raises(ValueError, match=name):
        analyzer.tracker(**{name: -1})


def test_identical_frames_give_identical_raw_scores(analyzer):
    tracker, lefts = analyzer.tracker(), [50] * 20 + [53, 56, 59] + [62] * 20
    seen = [tracker.update(scene((HEAD, left, 99)), i / 30) for i, left in enumerate(lefts)]
    for still in seen[:20], seen[-20:]:
        assert len({faces.raw_scores.tobytes() for faces in still}) == 1


def test_geometry_is_steady_on_a_still_face(analyzer):
    frames = [with_noise(scene((HEAD, 50, 20), size=(200, 180)), seed, 5) for seed in range(45)]
    tracker = analyzer.tracker()
    tracked = ferpy.Faces.join([tracker.update(f, i / 30) for i, f in enumerate(frames)])
    alone = ferpy.Faces.join(map(analyzer.analyze, frames))
    assert set(tracked.track_ids) == {1}
    for name in "poses", "meshes", "action_units", "boxes":
        jitter = [abs(np.diff(getattr(faces, name), axis=0)).mean() for faces in (tracked, alone)]
        assert jitter[0] < jitter[1] / 2, name


def test_geometry_does_not_lag_on_a_moving_face(analyzer):
    tracker, misses = analyzer.tracker(), []
    for index in range(20):
        move = cv2.getRotationMatrix2D((50, 70), 30 - 3 * index, 1)
        move[:, 2] += 5 * index, 30
        frame = cv2.warpAffine(HEAD, move, (260, 200))
        (face,), (alone,) = tracker.update(frame, index / 30), analyzer.analyze(frame)
        misses.append((face.pose.roll - alone.pose.roll, (face.mesh - alone.mesh)[:, 0].mean()))
    assert face.track_id == 1 and (abs(np.mean(misses, 0)) < 1).all()


@pytest.mark.parametrize("factor", [0.3, 0.5, 2])
def test_a_new_frame_size_keeps_the_track(analyzer, factor):
    tracker, frame = analyzer.tracker(), scene((HEAD, 200, 60), size=(320, 240))
    (before,) = tracker.update(frame, 0)
    resized = cv2.resize(frame, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    for index in range(1, 4):
        (after,) = tracker.update(resized, index / 30)
        assert after.track_id == 1
        assert_allclose(np.divide(after.box, factor), before.box, atol=6)


def test_a_face_that_appears_in_a_noisy_picture_is_found_in_time(analyzer):
    tracker, dim = analyzer.tracker(), (HEAD // 4 + 85)[::2, ::2]
    frames = [scene(*[(dim, 400, 300)] * (index >= 16)) for index in range(24)]
    counts = [len(tracker.update(with_noise(f, i, 3), i / 30)) for i, f in enumerate(frames)]
    assert not any(counts[:16]) and counts[-1] == 1


def test_a_faint_face_that_appears_on_a_still_picture_is_found_in_time(analyzer):
    tracker, faint = analyzer.tracker(), (HEAD // 8 + 100)[::2, ::2]
    frames = [scene(*[(faint, 400, 300)] * (index >= 16)) for index in range(24)]
    counts = [len(tracker.update(frame, index / 30)) for index, frame in enumerate(frames)]
    assert not any(counts[:16]) and counts[-1] == 1


def test_a_sudden_change_gets_a_full_search_though_no_face_was_lost(analyzer):
    tracker = analyzer.tracker()
    for index in range(10):
        tracker.update(scene(), index / 30)
    assert len(tracker.update(scene((HEAD, 10, 10), (HEAD, 500, 330), shade=30), 10 / 30)) == 2


def test_the_detector_checks_a_moving_face_now_and_then(analyzer):
    tracker = analyzer.tracker()
    frames = (scene((HEAD, 2 * index, 20), size=(240, 180)) for index in range(40))
    scores = {tracker.update(f, i / 30)[0].detection_score for i, f in enumerate(frames)}
    assert 3 <= len(scores) <= 8


def test_events_follow_the_raw_scores(analyzer):
    smiling = cv2.ellipse(HEAD.copy(), (51, 96), (16, 9), 0, 0, 180, (245, 245, 245), -1)
    tensors = fercore.unpack_model(fercore.builtin_model_file())
    before, after = (np.log(analyzer.analyze(head).scores[0]) for head in (HEAD, smiling))
    # Offsets that make the label that gains most a clear leader, whatever the weights.
    gained = (after - before - after[0] + before[0]).argmax()
    offsets = np.full(8, -20.0)
    offsets[[0, gained]] = -(before + after)[[0, gained]] / 2
    tensors["calibration.offsets"].reshape(3, 8)[2] += offsets
    tracker, events = ferpy.Analyzer(fercore.pack_model(tensors)).tracker(smoothing=5), []
    for index, head in enumerate([HEAD] * 5 + [smiling] * 5):
        tracker.update(head, index / 10)
        events += [(event.kind, event.time, event.expression) for event in tracker.events]
    assert events == [("appeared", 0, None), ("started", 0.5, analyzer.labels[gained])]


def test_after_a_long_gap_a_face_may_return_anywhere(analyzer):
    tracker = analyzer.tracker(max_gap=np.inf)
    frames = scene((HEAD, 0, 0)), scene(), scene((HEAD, 500, 300))
    ids = [
        tracker.update(frame, 60 * index).track_ids.tolist() for index, frame in enumerate(frames)
    ]
    assert ids == [[1], [], [1]]


def test_an_id_does_not_pass_to_another_person(analyzer):
    support.shared("data/london")
    assert measure_tracking.share_kept(analyzer, measure_tracking.strangers(False)) < 0.03
    assert measure_tracking.gallery_ids_passed_on(analyzer, False) == 0
    assert measure_tracking.door_ids_passed_on(analyzer, False) == 0


def test_a_sudden_smile_keeps_the_id(analyzer):
    support.shared("data/london")
    looks = (measure_tracking.portraits(False, label) for label in ("neutral", "happiness"))
    assert measure_tracking.share_kept(analyzer, zip(*looks, strict=True)) > 0.75


@pytest.mark.parametrize("change", measure_tracking.CHANGES)
@pytest.mark.parametrize(("video", "people"), measure_tracking.PEOPLE_IN_VIDEOS.items())
def test_each_person_in_a_video_has_one_id(analyzer, video, people, change):
    support.shared("data/media")
    assert measure_tracking.ids_in_video(analyzer, video, change) == people


@pytest.mark.parametrize(("min_face", "scale"), [(10, 0.17), (16, 0.25), (32, 1)])
def test_a_face_that_fades_in_on_a_still_picture_is_found(min_face, scale):
    tracker = ferpy.Analyzer(min_face=min_face).tracker()
    head = cv2.resize(HEAD, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    empty, full = scene(size=(320, 200)), scene((head, 211, 50), size=(320, 200))
    for index, share in enumerate(np.linspace(-1, 1, 50).clip(0)):
        faces = tracker.update(cv2.addWeighted(full, share, empty, 1 - share, 0), index / 30)
    assert_allclose(faces.boxes[:, 0], [211 + 14 * scale], atol=4)
