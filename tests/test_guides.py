"""The guides' examples do what the guides say."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas
import pytest
import skimage.data

import ferpy
from tests import support

DOCS = Path(__file__).parents[1] / "docs"
SIZE = (256, 192)
SMILING = support.scene((skimage.data.astronaut()[:192, 100:356, ::-1].copy(), 0, 0), size=SIZE)
RESTING = support.scene((support.portrait(0.35), 30, 0), size=SIZE)
EMPTY = support.scene(size=SIZE)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def example(page, language, index=0):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)[index]


def run(line):
    result = support.run(*shlex.split(line)[1:])
    assert result.status == 0, result.err
    return result.out


def test_a_study():
    Path("videos").mkdir()
    for name, picture in ("p01", SMILING), ("p02", RESTING):
        support.write_video(f"videos/{name}.mp4", [picture] * 52, list(range(0, 26_000, 500)))
    Path("markers.csv").write_text(example("studies.md", "csv"))

    run(example("studies.md", "sh"))
    summary = pandas.read_csv("summary.csv")
    assert summary[["marker", "start"]].values.tolist() == [
        *(["news", 5], ["joke", 15], ["news", 5], ["joke", 17])
    ]
    assert (summary.usable_share == 1).all() and (summary.share_neutral == 1).all()  # as at rest
    assert pandas.read_csv("episodes.csv").empty and "p02.mp4" in Path("report.html").read_text()

    names = {}
    exec(example("studies.md", "python"), names)
    assert names["usable"].share_happiness.tolist() == [1, 1, 0, 0]
    assert names["study"].episodes.expression.tolist() == ["happiness"]


@pytest.mark.parametrize(("turned_until", "greetings"), [(0, 1), (2.6, 1), (np.inf, 0)])
def test_a_smile_is_greeted_once_the_head_faces_the_camera(
    turned_until, greetings, monkeypatch, capsys
):
    pictures = [RESTING] * 6 + [EMPTY] * 12 + [SMILING] * 12
    support.write_video("visit.mp4", pictures, list(range(0, 3000, 100)))
    stream = ferpy.Analyzer.stream

    def camera(analyzer, number):
        for frame in stream(analyzer, "visit.mp4"):
            frame.faces.poses[:, 0] += 50 * (frame.time < turned_until)
            yield frame

    monkeypatch.setattr(ferpy.Analyzer, "stream", camera)
    program = example("reacting.md", "python")
    exec(program, {})
    assert capsys.readouterr().out == "Hello, number 2!\n" * greetings
    assert len([line for line in program.splitlines() if line]) <= 10


def test_events_for_another_program():
    support.write_video("visit.mp4", [SMILING] * 12)
    events = map(json.loads, run(example("reacting.md", "sh", -1)).splitlines())
    assert [event["kind"] for event in events] == ["appeared", "started", "ended", "left"]
