"""`ferpy analyze` on photos and folders: what it reads, and what it writes."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys

import av
import cv2
import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import ferpy
from ferpy.collection.formats import as_cell
from ferpy.folders import matches, walk
from tests import support
from tests.support import PORTRAIT, run

NAMES = ["=1+1.jpg", "a.JPG", "bad.jpg", "clip.mp4", "empty.png", "sub/b\n,é.jpg", "sub/c\\xff.jpg"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    root = tmp_path / "photos"
    (root / "sub").mkdir(parents=True)
    for name in (
        "=1+1.jpg",
        "a.JPG",
        "sub/b\n,é.jpg",
        os.fsdecode(b"sub/c\xff.jpg"),
        "._a.jpg",
        "notes.txt",
    ):
        shutil.copy(PORTRAIT, root / name)
    (root / "bad.jpg").write_text("not a photo")
    cv2.imwrite(str(root / "empty.png"), support.scene())
    support.write_video(root / "clip.mp4", [support.portrait(0.25)] * 3)
    monkeypatch.chdir(root)
    return root


def test_demo_and_info(tmp_path):
    demo = run("demo", "--annotate", tmp_path / "demo.png")
    assert demo.status == 0 and "1 face" in demo.out and "neutral at" in demo.out
    assert cv2.imread(str(tmp_path / "demo.png")).shape == (600, 512, 3)
    assert "neutral, happiness" in run("info").out
    assert run("--version").out == f"ferpy {ferpy.__version__}\n"


def test_a_missing_or_unreadable_file_is_one_line(folder):
    for name in "missing.jpg", "bad.jpg":
        result = run("analyze", name)
        assert result.status == 1 and result.err.count("\n") == 1 and result.err.count(name) == 1


def test_a_bad_file_stops_nothing_and_the_order_is_stable(folder):
    one, three = (
        run("analyze", ".", "--format", "json", "--workers", workers) for workers in (1, 3)
    )
    assert (one.status, one.out) == (1, three.out)
    rows = json.loads(one.out)
    assert list(dict.fromkeys(row["file"][2:] for row in rows)) == NAMES
    assert [(row["faces"], bool(row["error"])) for row in rows] == [(1, False)] * 2 + [
        (None, True)
    ] + [(1, False)] * 3 + [(0, False)] + [(1, False)] * 2
    assert rows == list(ferpy.analyze_files("."))
    assert rows[0]["neutral"] == pytest.approx(ferpy.analyze(PORTRAIT).scores[0, 0], abs=1e-5)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet"])
def test_every_format_holds_the_same_table(folder, suffix):
    path = folder.parent / f"out.{suffix}"
    run("analyze", ".", "-o", path, "--regions")
    readers = {"csv": pandas.read_csv, "tsv": pandas.read_table, "parquet": pandas.read_parquet}
    table = readers.get(
        suffix, lambda p: pandas.read_json(p, lines=suffix == "jsonl", dtype=False)
    )(path)
    expected = ferpy.analyze_files(".", regions=True).to_pandas()
    pandas.testing.assert_frame_equal(table.astype(expected.dtypes), expected)
    assert sorted(file.name for file in folder.parent.iterdir()) == [path.name, "photos"]


def test_globs_and_names_that_look_like_formulas(folder):
    rows = list(
        csv.DictReader(
            io.StringIO(run("analyze", "=*", "**/b*,*", "=1+1.jpg", "--format", "csv").out)
        )
    )
    assert [row["file"] for row in rows] == ["'=1+1.jpg", "sub/b\n,é.jpg"]


@given(st.text(" \t\r=+-@a'", max_size=4))
def test_no_text_becomes_a_formula(text):
    assert as_cell(text).lstrip()[:1] not in set("=+-@") and as_cell(text).endswith(text)


def test_no_output_replaces_an_input(folder):
    os.link("a.JPG", "hard.csv")
    os.symlink("a.JPG", "soft.png")
    for options in (
        ("-o", "hard.csv"),
        ("--annotate", "soft.png"),
        ("--summary", "./a.JPG"),
        ("-o", "a.JPG"),
    ):
        assert run("analyze", "a.JPG", *options, "--overwrite").status != 0
    assert (folder / "a.JPG").read_bytes() == PORTRAIT.read_bytes()


@pytest.mark.parametrize(
    "option, name",
    [("-o", f"t.{suffix}") for suffix in ("csv", "tsv", "json", "jsonl", "parquet", "txt")]
    + [("--summary", "t.csv"), ("--summary", "t.json"), ("--episodes", "t.csv")]
    + [("--events", "t.jsonl"), ("--report", "t.html"), ("--timeline", "t.png")]
    + [("--annotate", "t.mp4")],
)
def test_only_our_own_output_is_replaced_unasked(folder, option, name):
    path, job = folder.parent / name, ("analyze", "clip.mp4", "--min-duration", 0, option)
    path.write_text("file,label\r\na.jpg,glad\r\n")
    refused = run(*job, path)
    assert refused.status == 1 and "--overwrite" in refused.err and "glad" in path.read_text()
    assert run(*job, path, "--overwrite").status == 0 and b"a.jpg,glad" not in path.read_bytes()
    assert run(*job, path).status == 0


def test_a_forgotten_name_costs_no_photo_and_no_other_table(folder):
    assert run("analyze", "--annotate", "a.JPG", "=1+1.jpg").status == 1
    assert (folder / "a.JPG").read_bytes() == PORTRAIT.read_bytes()
    assert run("analyze", "clip.mp4", "-o", "t.csv").status == 0
    assert "--overwrite" in run("analyze", "clip.mp4", "--summary", "t.csv").err


@pytest.mark.parametrize("name", ["phtoos", "nothing", "bad.jpg"])
def test_a_job_without_results_keeps_the_earlier_ones(folder, name):
    (folder / "nothing").mkdir()
    run("analyze", "a.JPG", "-o", "out.csv")
    earlier, listing = (folder / "out.csv").read_text(), os.listdir()
    assert run("analyze", name, "-o", "out.csv").status == 1
    assert ((folder / "out.csv").read_text(), os.listdir()) == (earlier, listing)


@pytest.mark.parametrize(
    "options",
    [
        ("-o", "f.xlsx"),
        ("-o", "f.csv", "--format", "json"),
        ("--timeline", "t.html"),
        ("--report", "r.pdf"),
        ("--annotate", "v.jpg"),
        ("--annotate", "a.JPG/drawn"),
        ("--episodes", "none/e.csv"),
        ("--summary", "f.csv", "--episodes", "f.csv"),
        ("--summary", "-", "--events", "-"),
        ("--draw", "nose"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(folder, monkeypatch, options):
    monkeypatch.setattr(ferpy.Analyzer, "stream", lambda *_, **__: pytest.fail("work began"))
    listing = os.listdir()
    result = run("analyze", "clip.mp4", *options)
    assert (result.status, result.err.count("\n"), result.out, os.listdir()) == (1, 1, "", listing)


def test_annotated_copies_mirror_the_folder_and_are_not_taken_up_again(folder):
    before = run("analyze", ".", "--annotate", "drawn").out
    assert (folder / "drawn" / "sub" / "b\n,é.jpg.annotated.jpg").exists()
    assert (folder / "drawn" / "clip.mp4.annotated.mp4").exists()
    assert run("analyze", ".").out == before


def test_annotating_decodes_a_photo_once_and_changes_no_row(folder, monkeypatch):
    plain, opened, open_image = run("analyze", "a.JPG", "--format", "csv").out, [], Image.open
    monkeypatch.setattr(Image, "open", lambda *a, **k: opened.append(a) or open_image(*a, **k))
    assert run("analyze", "a.JPG", "--format", "csv", "--annotate", "drawn.png").out == plain
    assert len(opened) == 1


def test_an_annotated_video_shows_the_participant_alone(tmp_path):
    near, far = support.portrait(0.4), support.portrait(0.25)
    frame = support.scene((near, 0, 0), (far, 220, 0), size=(360, 240))
    clip, changed = support.write_video(tmp_path / "a.mp4", [frame] * 12), []
    for single in False, True:
        ferpy.analyze_files(clip, single=single, start=0.2).write(annotate=tmp_path / "b.mp4")
        with av.open(tmp_path / "b.mp4") as container:
            drawn = [each.to_ndarray(format="bgr24") for each in container.decode(video=0)]
        marks = cv2.absdiff(drawn[-1], frame).max(2) > 70
        changed.append((len(drawn), marks[:, :200].sum() > 200, marks[:, 240:].sum() > 200))
    assert changed == [(7, True, True), (7, True, False)]


def test_odd_entries_stop_nothing_and_numbers_are_in_natural_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "10.jpg", "2.jpg", "1.jpg":
        os.symlink(PORTRAIT, name)
    os.symlink("self", "self")
    os.symlink(".", "loop")
    os.mkfifo("b.jpg")
    (tmp_path / "notes.txt").touch()
    result = run("analyze", ".", "b.jpg", "**/*.jpg", "--format", "json")
    rows = [(row["file"], row["faces"]) for row in json.loads(result.out)]
    assert rows == [("./1.jpg", 1), ("./2.jpg", 1), ("./10.jpg", 1), ("./b.jpg", None)]
    assert "Passed over 2 files" in result.err and "b.jpg: is a pipe" in result.err


def test_a_very_deep_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = ["d/" * depth for depth in range(1, sys.getrecursionlimit() + 10)]
    for name in folders:
        os.mkdir(name)
    try:
        os.symlink(PORTRAIT, photo := f"{folders[-1]}a.jpg")
        assert list(walk("d")) == matches("**/*.jpg") == [photo]
    finally:
        subprocess.run(["rm", "-r", "d"], check=True)  # pytest's own clean-up recurses


def test_folders_of_frames_are_videos_at_a_given_rate(tmp_path):
    for person in "p1", "p2":
        (tmp_path / person).mkdir()
        for number in 8, 9, 10:
            frame = support.scene((support.portrait(0.3), 2 * number, 0), size=(200, 180))
            cv2.imwrite(str(tmp_path / person / f"{number}.png"), frame)
    rows = ferpy.analyze_files(tmp_path, rate=10, single=True).to_pandas()
    assert list(rows.file) == [str(tmp_path / "p1")] * 3 + [str(tmp_path / "p2")] * 3
    assert list(rows.time) == [0, 0.1, 0.2] * 2 and (np.diff(rows.x0[:3]) > 0).all()
    assert "give its rate" in run("analyze", tmp_path, "--single").err


def test_options_reach_the_analyzer_the_tracker_and_the_columns(tmp_path):
    small = support.portrait(0.25)
    frame = support.scene((small, 0, 0), (small, 150, 0), size=(300, 160))
    clip = support.write_video(tmp_path / "a.mp4", [np.rot90(frame)] * 3)
    options = "--rotate 90 --max-faces 1 --raw --mesh --blendshapes --format json".split()
    result = run("analyze", clip, *options)
    rows = json.loads(result.out)
    assert [(row["faces"], row["left_out"]) for row in rows] == [(1, 1)] * 3
    assert {"raw_neutral", "mesh_477_z", "yaw", *ferpy.Analyzer().blendshape_names} < set(rows[0])
    assert "3 faces past the limit of 1 were left out" in result.err
    assert not any(row["faces"] for row in ferpy.analyze_files(clip, rotate=90, min_face=150))
    with pytest.raises(TypeError, match="not both"):
        ferpy.analyze_files(clip, ferpy.Analyzer(), min_face=150)


def test_reading_photos_loads_no_heavy_library():
    script = "import sys, atexit, ferpy.cli\n"
    script += "atexit.register(lambda: print(*sys.modules)); ferpy.cli.main()"
    command = [sys.executable, "-c", script, "analyze", PORTRAIT]
    loaded = set(subprocess.run(command, capture_output=True, text=True).stdout.split())
    assert "PIL" in loaded
    assert not loaded & set(
        "av cv2 distributed matplotlib pandas plotly rich scipy sklearn".split()
    )
