"""What a timeline keeps of a recording, and the picture drawn from it."""

import json
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ferpy.files import Output
from ferpy.palette import colours
from ferpy.report.bins import Bins
from ferpy.report.group import Group
from ferpy.report.page import Report
from ferpy.report.picture import TIMELINE, write_timeline
from ferpy.report.recording import Recording
from ferpy.report.timeline import TIME, Timeline
from tests.recordings import LABELS, feed, recording

HAPPINESS = Timeline(LABELS).columns("expressions").start + 1


@given(
    st.lists(st.tuples(st.floats(-50, 50), st.sampled_from([np.nan, -1, 0, 0.5, 3])), min_size=2),
    st.integers(2, 9),
)
def test_bins_agree_with_their_samples_however_they_were_gathered(samples, most):
    times, values = np.array(samples).T
    half = len(times) // 2
    early = Bins.of(times[:half], values[:half, None], 0.1)
    bins = (early + Bins.of(times[half:], values[half:, None], 1)).thinned(most)
    assert len(bins) <= most and set(bins.index) == set(times // bins.width)
    for row, index in enumerate(bins.index):
        inside = values[(times // bins.width == index) & ~np.isnan(values)]
        expected = [inside.min(), inside.mean(), inside.max()] if len(inside) else [np.nan] * 3
        np.testing.assert_allclose(np.hstack([bins.low, bins.mean, bins.high])[row], expected)


def test_a_peak_a_gap_and_a_poor_frame_survive_an_hour():
    timeline = Timeline(LABELS)
    for steps in np.split(np.arange(90_000), 90):
        steps = steps[steps != 50_010]
        feed(timeline, steps, np.isin(steps, (30_010, 70_010)), usable=steps != 70_010)
    track = timeline.tracks[1]
    unseen, poor = track.losses
    assert track.bins.width == 1 and track.frames == 89_999
    assert track.frame_seconds == pytest.approx(0.04)
    assert np.flatnonzero(track.bins.high[:, HAPPINESS]).tolist() == [1200]
    assert (np.flatnonzero(unseen).tolist(), np.flatnonzero(poor).tolist()) == ([2000], [2800])


def test_a_short_video_keeps_every_frame():
    timeline = Timeline(LABELS)
    for step in 0, 1, 2, 7:
        feed(timeline, [step], step / 8)
    track = timeline.tracks[1]
    assert track.bins.mean[:, HAPPINESS].tolist() == [0, 0.125, 0.25, 0.875]
    assert track.bins.mean[:, TIME] == pytest.approx([0, 0.04, 0.08, 0.28])
    assert track.follows_gap.tolist() == [False, False, False, True]


def test_memory_stays_flat_while_people_come_and_go():
    def peak(blocks):
        tracemalloc.start()
        timeline = Timeline(LABELS)
        for block in range(blocks):
            steps = np.arange(1000 * block, 1000 * (block + 1))
            feed(timeline, steps, 0.5)
            feed(timeline, steps[:300], 0.5, track_id=2 + block)
        assert timeline.tracks[1].frames == 1000 * blocks
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(500) < 1.3 * peak(50)


def test_a_group_weighs_its_participants_alike():
    group = Group()
    for strengths, rate in ([0.2], 60), ([0.3, 0.5], 25), ([0.9], 10):
        markers = [("joke", 10.0 * trial + 3, 10.0 * trial + 5) for trial in range(len(strengths))]
        timeline, steps = Timeline(LABELS, markers=markers), np.arange(20 * rate)
        strength = sum(
            value * ((start <= steps / rate) & (steps / rate < end))
            for value, (_, start, end) in zip(strengths, markers, strict=True)
        )
        feed(timeline, steps, strength, rate)
        group.add(timeline)
    (joke,) = group.responses()
    during = (joke.times > 0) & (joke.times < 2)
    assert joke.times[0] < -0.9 and joke.times[-1] > 2.9 and joke.duration == 2
    assert (joke.tracks[:, HAPPINESS] == 3).all()
    assert joke.mean[:, HAPPINESS] == pytest.approx(np.where(during, 0.5, 0))
    assert joke.deviation[during, HAPPINESS] == pytest.approx(np.std([0.2, 0.4, 0.9], ddof=1))


def test_a_recording_travels_as_json_and_by_pickle():
    original = recording("a.mp4", 8, [("joke", 2, 3)])._replace(portraits={1: b"\xff\xd8"})
    saved = json.loads(json.dumps(original.to_dict()))
    for copy in Recording.from_dict(saved), pickle.loads(pickle.dumps(original)):
        assert Report([copy]).html == Report([original]).html


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".svg", ".pdf"])
def test_a_picture_takes_any_name_and_is_known_again(suffix, tmp_path):
    labels = ("_calm", "$\\oops$ радость")
    drawn = recording("$\\oops$ \U0010fffd.mp4", 4, [("$\\oops$ 笑", 1, 2)], labels)
    path = tmp_path / f"timeline{suffix}"
    write_timeline(Output(path, TIMELINE), drawn, {"sensitivity": 1})
    assert TIMELINE.recognises(path) and b"sensitivity" in path.read_bytes()
    if suffix == ".png":
        shown = np.asarray(Image.open(path).convert("RGB"))
        assert all((shown == colour).all(axis=2).sum() > 300 for colour in colours(labels).values())


def test_a_video_without_a_face_has_a_picture_too(tmp_path):
    write_timeline(Output(tmp_path / "t.svg", TIMELINE), Recording("a.mp4", Timeline(LABELS), 0, 0))
    assert "a.mp4: no face" in (tmp_path / "t.svg").read_text()
