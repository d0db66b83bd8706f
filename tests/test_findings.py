"""Smoothing, participants, baselines, summaries and episodes, on videos whose truth is known."""

import json
import tracemalloc

import numpy as np
import pandas
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import ferpy
from ferpy.collection import video
from ferpy.recordings.smoothing import triangular_mean
from tests.made_up import Seen, Videos
from tests.support import run

FAINT_SMILE = {"happiness": 0.55, "neutral": 0.45}


@pytest.fixture
def videos(tmp_path, monkeypatch):
    made_up = Videos(tmp_path.resolve())
    monkeypatch.setattr(ferpy.Analyzer, "stream", lambda _, *a, **k: made_up.stream(*a, **k))
    monkeypatch.chdir(tmp_path)
    return made_up


def smiling(first, stop, smile="happiness"):
    return lambda frame: [Seen(smile if first <= frame < stop else "neutral")]


@given(st.lists(st.floats(0, 0.3), min_size=1, max_size=30), st.floats(0.01, 2))
def test_the_mean_is_the_obvious_one(intervals, reach):
    times = np.cumsum(intervals)
    values = np.random.default_rng(0).random((len(times), 3))
    weights = np.maximum(0, reach - abs(times[:, None] - times))
    expected = weights @ values / weights.sum(1, keepdims=True)
    assert_allclose(triangular_mean(times, values, reach), expected, atol=1e-9)


def test_smoothing_delays_nothing_and_keeps_the_raw_scores(videos):
    rows = ferpy.analyze_files(videos.add("a.mp4", smiling(250, 300), 600), raw=True).to_pandas()
    assert list(np.flatnonzero(rows.expression == "happiness")) == list(range(250, 300))
    assert_allclose(rows.happiness[240:275], rows.happiness[275:310][::-1], atol=2e-5)
    assert 0.1 < rows.happiness[249] < 0.5 and set(rows.raw_happiness) == {0, 1}
    assert_allclose(rows.valence, rows.happiness, atol=1e-3)


@pytest.mark.parametrize("rate", [10, 25, 60])
@pytest.mark.parametrize("smile", ["happiness", FAINT_SMILE])
def test_episodes_are_where_the_truth_is(videos, rate, smile):
    def script(frame):
        flickers = frame in (100, 270)
        return [Seen(smile if (240 <= frame < 330) != flickers else "neutral")]

    job = ferpy.analyze_files(videos.add("a.mp4", script, 400, rate), smoothing=1)
    (episode,) = job.tables().episodes.itertuples()
    assert (episode.expression, episode.track_id) == ("happiness", 1)
    assert_allclose([episode.onset, episode.offset], np.divide([240, 330], rate), atol=1e-5)


def test_a_lopsided_peak_is_found(videos):
    def script(frame):
        score = float(np.interp(frame, [20, 30, 90], [0, 0.95, 0]))
        return [Seen({"surprise": score, "neutral": 1 - score})]

    (episode,) = ferpy.analyze_files(videos.add("a.mp4", script, 99)).tables().episodes.itertuples()
    assert abs(episode.peak * 25 - 30) <= 2 and episode.onset == pytest.approx(26 / 25)


def test_an_episode_ends_with_its_face_or_its_video(videos):
    def script(frame):
        return [Seen("anger", 1)] * (frame < 50) + [Seen("fear", 2, 400)] * (frame >= 40)

    episodes = ferpy.analyze_files(videos.add("a.mp4", script, 600)).tables().episodes
    assert list(episodes.columns[:6]) == "file track_id expression onset peak offset".split()
    assert episodes[["track_id", "onset", "offset"]].values.tolist() == [[1, 0, 2], [2, 1.6, 23.96]]


def test_unreadable_and_poor_faces_are_counted_and_nothing_more(videos):
    parts = [[Seen()]] * 30 + [[Seen(None)]] * 20 + [[Seen("anger", quality=0.05)]] * 20
    parts += [[]] * 20 + [[Seen("happiness")]] * 10
    tables = ferpy.analyze_files(videos.add("a.mp4", parts.__getitem__, 100)).tables()
    (row,) = tables.summary.itertuples()
    assert (row.frames, row.usable_frames, row.poor_frames, row.missed_frames) == (80, 40, 40, 20)
    assert (row.usable_share, row.usable_seconds, row.anger) == (0.4, 1.6, 0)
    assert (row.share_neutral, row.share_happiness, row.happiness) == (0.75, 0.25, 0.25)
    assert list(tables.episodes.expression) == ["happiness"]


def test_a_share_is_of_the_time_and_a_mean_of_the_frames(videos):
    path = videos.add("a.mp4", smiling(1, 2, FAINT_SMILE), 4, times=[0, 1, 8, 9])
    (row,) = ferpy.analyze_files(path).tables().summary.itertuples()
    assert (row.share_happiness, row.happiness, row.expression) == (0.7, 0.1375, "neutral")


def test_a_single_participant_keeps_one_id_and_passers_by_are_ignored(videos):
    def script(frame):
        poster = [Seen("fear", 9, 20, 40)]
        if 100 <= frame < 150:  # someone walks by, close to the camera, while they are away
            return [Seen("anger", 5, 12 * (frame - 100), 140), *poster]
        if 300 <= frame < 340:  # someone else looks in from their seat
            return [Seen("anger", 6)] * (310 <= frame < 330) + poster
        return [Seen("happiness", 1 + (frame >= 150) + (frame >= 340)), *poster]

    job = ferpy.analyze_files(videos.add("a.mp4", script, 450), single=True)
    rows, (summary,) = job.to_pandas(), job.tables().summary.itertuples()
    assert list(rows.frame) == list(range(450)) and rows.faces.sum() == 360
    assert set(
        rows.dropna(subset="face")[["track_id", "face", "expression"]].value_counts().index
    ) == {(1, 0, "happiness")}
    assert (summary.track_id, summary.usable_share, summary.missed_frames) == (1, 0.8, 90)


def test_a_participant_who_is_never_seen_has_a_row(videos):
    path = videos.add("a.mp4", lambda _: [], 10)
    (row,) = ferpy.analyze_files(path, single=True).tables().summary.itertuples()
    assert (row.track_id, row.frames, row.usable_share, row.missed_frames) == (1, 0, 0, 10)
    assert pandas.isna(row.expression) and "no face" in run("analyze", path, "--single").out


def test_a_baseline_applies_to_the_whole_video_and_may_lie_outside_it(videos):
    stern = {"anger": 0.6, "neutral": 0.39, "happiness": 0.01}
    path = videos.add(
        "a.mp4", lambda frame: [Seen(stern), *[Seen(stern, 2, 400)] * (frame < 9)], 100
    )
    told = []
    job = ferpy.analyze_files(path, baseline="3:4", end=2, tell=told.append)
    rows = job.to_pandas()
    assert rows.time.max() == 1.96 and "1 of its tracks have no baseline" in told[0]
    assert rows.groupby("track_id").expression.agg(lambda e: "".join(set(e))).tolist() == [
        "neutral",
        "anger",
    ]
    assert list(job.tables().summary.has_baseline) == [True, False]
    (row,) = ferpy.analyze_files(path, baseline=(50, 60))
    assert "no usable face from 50 to 60 s" in row["error"]


def test_markers_give_a_row_for_each_participant_and_stimulus(videos, tmp_path):
    videos.add("study/p1.mp4", smiling(250, 275), 500)
    videos.add("study/p2.mp4", lambda frame: [Seen()] * (frame < 260), 500)
    (tmp_path / "m.csv").write_text("name,start,end,file\njoke,10,12,\n=rest,15,16,p2\nx,1,2,p3\n")
    result = run("analyze", "study", "--single", "--markers", "m.csv", "--summary", "s.csv")
    assert result.status == 0 and "not among the videos: p3" in result.err
    columns = ["file", "marker", "share_happiness", "usable_share"]
    assert pandas.read_csv("s.csv")[columns].fillna(-1).values.tolist() == [
        ["study/p1.mp4", "joke", 0.5, 1],
        ["study/p2.mp4", "joke", 0, 0.2],
        ["study/p2.mp4", "'=rest", -1, 0],
    ]


def random_script(seed):
    rng = np.random.default_rng(seed)
    looks = [{"neutral": 0.971}, {"happiness": 0.83}, FAINT_SMILE, {"anger": 0.7193}, None, "gone"]
    shown = [np.repeat(rng.integers(6, size=60), rng.integers(1, 20, 60)) for _ in range(2)]
    return lambda frame: [
        Seen(look, track, 200 * track)
        for track in (1, 2)
        if (look := looks[shown[track - 1][frame]]) != "gone"
    ]


@settings(
    max_examples=8,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.integers(0, 999), st.integers(1, 40), st.booleans())
def test_no_result_depends_on_the_blocks(videos, monkeypatch, seed, size, single):
    path, results = videos.add("a.mp4", random_script(seed), 150), []
    for frames in size, 1000:
        monkeypatch.setattr(video, "_FRAMES_PER_BLOCK", frames)
        job = ferpy.analyze_files(path, single=single, markers=[("a", 1, 2.5), ("b", 2, 9)])
        tables = job.tables()
        episodes = tables.episodes.sort_values(["track_id", "onset"], ignore_index=True)
        results.append([job.to_pandas(), tables.summary, episodes])
    for small, large in zip(*results, strict=True):
        pandas.testing.assert_frame_equal(small, large, atol=2e-5)


def test_outputs_record_the_version_the_model_and_the_settings(videos):
    path = videos.add("a.mp4", smiling(5, 20), 30)
    outputs = "-o", "r.parquet", "--episodes", "e.parquet", "--report", "r.html"
    assert run("analyze", path, *outputs, "--min-face", 48, "--baseline", "0:0.1").status == 0
    for name in "r.parquet", "e.parquet":
        recorded = json.loads(pyarrow.parquet.read_schema(name).metadata[b"ferpy"])
        assert (recorded["version"], recorded["min_face"]) == (ferpy.__version__, 48)
        assert recorded["baseline"] == [0, 0.1] and recorded["model"]
    assert '["min_face","48"]' in path.with_name("r.html").read_text()


def test_memory_stays_flat_at_ten_times_the_length(videos):
    def peak(frames):
        path = videos.add("a.mp4", lambda frame: smiling(0, 100)(frame % 500), frames)
        job = ferpy.analyze_files(path, single=True, baseline=(5, 9), markers=[("a", 0, 9999)])
        tracemalloc.start()
        assert not job.write("r.csv", summary="s.csv", episodes="e.csv").errors
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(8000) < 1.2 * peak(800)


@pytest.mark.parametrize(
    "options, reason",
    [
        ({"start": 5, "end": 2}, "after start"),
        ({"smoothing": float("nan")}, "smoothing"),
        ({"baseline": "3:1"}, "FROM before TO"),
        ({"baseline": "0-2"}, "neither FROM:TO"),
        ({"max_faces": 0}, "max_faces"),
        ({"min_quality": 30}, "0 to 1"),
        ({"rate": 0}, "positive"),
    ],
)
def test_bad_settings_are_refused_before_any_work(videos, options, reason):
    with pytest.raises(ValueError, match=reason):
        ferpy.analyze_files(videos.add("a.mp4", None, 1), **options)
