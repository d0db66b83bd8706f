import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ferpy.events import ExpressionEvents
from tests import support
from tests.support import scene

LABELS = ("happy", "Neutral", "sad")
FRAMES = {
    ".": (0.05, 0.9, 0.05),
    "h": (0.7, 0.25, 0.05),
    "H": (0.9, 0.05, 0.05),
    "~": (0.4, 0.55, 0.05),  # not enough to start, but enough to go on
    "s": (0.05, 0.15, 0.8),
    "?": (np.nan,) * 3,
}
HEAD = support.portrait(0.4)[10:150, 55:155]


def events_in(story, min_duration=3, pieces=1):
    """For a frame each second."""
    finder = ExpressionEvents(LABELS, min_duration)
    scores = np.reshape([FRAMES[letter] for letter in story], (-1, 3))
    parts = np.array_split(np.arange(len(story)), pieces)
    return [
        event for part in parts for event in finder.update(part, scores[part])
    ] + finder.finish()


@pytest.mark.parametrize(
    ("story", "episodes"),
    [
        ("..........", []),
        ("..hhh.....", []),
        (".h.h.h.h.h", []),
        (".~~~~~~~~.", []),
        (".h~~~~~~~.", []),
        ("..hhHh....", [("happy", 2, 4, 6)]),
        ("..hhhh~~~~~H....", [("happy", 2, 11, 12)]),
        ("..hhhh..hh.....", [("happy", 2, 2, 10)]),
        ("hhhh??hh????hhhhh", [("happy", 0, 0, 8), ("happy", 12, 12, 16)]),
        ("hhhhssss.", [("happy", 0, 0, 4), ("sad", 4, 4, 8)]),
        ("hhhhsshhh", [("happy", 0, 0, 8)]),
    ],
)
def test_episodes_have_the_times_at_which_they_happened(story, episodes):
    events = events_in(story)
    assert [(e.expression, e.onset, e.peak, e.time) for e in events[1::2]] == episodes
    assert [(e.kind, e.time) for e in events[::2]] == [("started", e[1]) for e in episodes]


@given(st.lists(st.tuples(st.sampled_from(list(FRAMES)), st.integers(1, 5))), st.integers(0, 4))
def test_starts_and_ends_take_turns_however_the_scores_are_fed(runs, min_duration):
    story = "".join(letter * length for letter, length in runs)
    events = events_in(story, min_duration)
    assert events == events_in(story, min_duration, pieces=4)
    assert [event.kind for event in events] == ["started", "ended"] * (len(events) // 2)
    assert [event.time for event in events] == sorted(event.time for event in events)
    for ended in events[1::2]:
        assert ended.onset <= ended.peak <= ended.time >= ended.onset + min_duration


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="min_duration"):
        ExpressionEvents(LABELS, -1)
    with pytest.raises(ValueError, match="must not fall"):
        ExpressionEvents(LABELS).update([1, 0], [FRAMES["h"]] * 2)
    with pytest.raises(ValueError, match="shape"):
        ExpressionEvents(LABELS).update([0], [[0.5, 0.5]])


def test_a_face_appears_and_leaves_and_a_glimpse_is_no_event(analyzer):
    tracker, seen = analyzer.tracker(max_gap=0.45), []
    for index, shown in enumerate("..x........xxxxx..xx........xxxxx"):
        tracker.update(scene(*[(HEAD, 50, 20)] * (shown == "x"), size=(240, 180)), index / 10)
        seen += [(index, e.kind, e.track_id, e.time) for e in tracker.events if not e.expression]
    assert seen == [(14, "appeared", 2, 1.1), (24, "left", 2, 1.9), (31, "appeared", 3, 2.8)]
    left = tracker.finish()[-1]
    assert json.loads(json.dumps(left.to_dict(), allow_nan=False)) == {
        **{"kind": "left", "track_id": 3, "time": 3.2, "onset": 2.8},
        **dict.fromkeys(("expression", "peak", "confidence")),
    }
    assert tracker.finish() == []


def test_a_real_smile_is_one_episode_without_lag(analyzer):
    frames = list(analyzer.stream(support.shared("data/media/video_neutral_smile_neutral.mp4")))
    smiling = [frame.time for frame in frames if frame.faces.raw_scores[0].argmax() == 1]
    events = [event for frame in frames for event in frame.events]
    (smile,) = (e for e in events if (e.kind, e.expression) == ("ended", "happiness"))
    assert events[0].kind == "appeared"
    assert smile.onset == pytest.approx(smiling[0], abs=0.09)
    assert smiling[-1] < smile.time < smiling[-1] + 0.3
