"""Made-up recordings, for tests of their plots."""

import numpy as np

from ferpy.report.recording import Recording
from ferpy.report.timeline import Timeline

LABELS = ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt")
UNITS = tuple(f"AU{unit:02}" for unit in (1, 2, 4, 5, 6, 7, 9, 12, 15, 17, 20, 23, 24, 25, 27))


def feed(timeline, steps, second_score, rate=25, track_id=1, usable=True, noise=None):
    """Frames whose second label has the given score, and whose first has the rest."""
    steps = np.asarray(steps)
    count, strength = len(steps), np.broadcast_to(second_score, len(steps))
    scores = np.zeros((count, len(timeline.labels)))
    scores[:, 0], scores[:, 1] = 1 - strength, strength

    def jitter(*columns):
        return noise.random((count, *columns)) if noise else np.zeros((count, *columns))

    timeline.add(
        track_id,
        steps,
        steps / rate,
        scores=scores + jitter(len(timeline.labels)) / 20,
        valences=strength - jitter() / 20,
        action_units=jitter(len(timeline.unit_names)) / 5 + 0.7 * strength[:, None],
        poses=20 * jitter(3) - 10,
        qualities=0.9 - jitter() / 10,
        usable=np.broadcast_to(usable, count),
    )


def recording(file, seconds, markers=(), labels=LABELS, seed=0, rate=25):
    """Someone who shows the second label during every marker, and is briefly lost twice."""
    noise, timeline = np.random.default_rng(seed), Timeline(labels, UNITS, markers)
    steps = np.arange(seconds * rate)
    steps = np.delete(steps, np.s_[len(steps) // 2 : len(steps) // 2 + rate])
    times, strength, height = steps / rate, np.zeros(len(steps)), noise.uniform(0.6, 0.9)
    for _, start, end in markers:
        strength[(start <= times) & (times < end)] = height
    feed(timeline, steps, strength, rate, usable=steps != len(steps) // 4, noise=noise)

    def row(share, **more):
        shares = {f"share_{label}": 0 for label in labels}
        shares |= {f"share_{labels[0]}": 1 - share, f"share_{labels[1]}": share}
        return {"track_id": 1, "usable_share": 0.98, "valence": share * height, **shares, **more}

    episodes = [
        {"track_id": 1, "expression": labels[1], "onset": start, "peak": start, "offset": end}
        for _, start, end in markers
    ]
    by_marker = [row(1, marker=name) for name, _, _ in markers]
    summary = [row(float((strength > 0).mean()), frames=len(steps))]
    return Recording(file, timeline, 0, times[-1], summary, by_marker, episodes)
