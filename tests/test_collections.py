"""`ferpy analyze` on photos, folders and clusters."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
import time

import cv2
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ferpy
from ferpy.collection.formats import as_cell
from ferpy.collection.job import Job
from tests import support
from tests.support import PORTRAIT, command, run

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


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    root = tmp_path_factory.mktemp("many")
    for index in range(1500):
        (root / f"{index:04}.jpg").symlink_to(PORTRAIT)
    return root


def test_demo_and_info(tmp_path):
    demo = run("demo", "--annotate", tmp_path / "demo.png")
    assert demo.status == 0 and "1 face" in demo.out and "neutral at" in demo.out
    assert cv2.imread(str(tmp_path / "demo.png")).shape == (600, 512, 3)
    assert "neutral, happiness" in run("info").out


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


@pytest.mark.parametrize("suffix", ["csv", "json", "jsonl", "parquet"])
def test_every_format_holds_the_same_table(folder, suffix):
    path = folder.parent / f"out.{suffix}"
    run("analyze", ".", "-o", path, "--regions")
    readers = {"csv": pandas.read_csv, "parquet": pandas.read_parquet}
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
        assert run("analyze", "a.JPG", *options).status != 0
    assert (folder / "a.JPG").read_bytes() == PORTRAIT.read_bytes()


def test_a_mistyped_input_keeps_earlier_results(folder):
    (folder / "out.csv").write_text("results")
    assert run("analyze", "phtoos", "-o", "out.csv").status == 1
    assert (folder / "out.csv").read_text() == "results"


def test_annotated_copies_mirror_the_folder_and_are_not_taken_up_again(folder):
    before = run("analyze", ".", "--annotate", "drawn").out
    assert (folder / "drawn" / "sub" / "b\n,é.jpg.annotated.jpg").exists()
    assert (folder / "drawn" / "clip.mp4.annotated.mp4").exists()
    assert run("analyze", ".").out == before


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize("rows_before", [0, 4, 7])
def test_an_interrupted_job_resumes_without_repeating_a_row(
    folder, monkeypatch, suffix, rows_before
):
    whole, resumed = (folder.parent / f"{name}.{suffix}" for name in ("whole", "resumed"))
    run("analyze", ".", "-o", whole)
    rows_of, left, started = Job.rows, [rows_before], []

    def interrupted(job, task):
        started.append(task.name)
        for row in rows_of(job, task):
            left[0] -= 1
            if left[0] == -1:
                raise KeyboardInterrupt
            yield row

    monkeypatch.setattr(Job, "rows", interrupted)
    assert run("analyze", ".", "-o", resumed, "--workers", 1).status == 130
    if rows_before:
        assert "--restart" in run("analyze", ".", "-o", resumed, "--min-face", 20).err
    assert run("analyze", ".", "-o", resumed, "--workers", 1).status == 1  # for bad.jpg
    assert resumed.read_text() == whole.read_text()
    assert len(started) == len(NAMES) + 1


def wait_for_progress(path):
    deadline = time.monotonic() + 120
    while not (path.exists() and path.read_text().count("\n") >= 2):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_killed_job_resumes(many, tmp_path):
    out = tmp_path / "out.csv"
    job = subprocess.Popen(command("analyze", many, "-o", out))
    wait_for_progress(tmp_path / "out.csv.progress")
    assert "another ferpy" in run("analyze", many, "-o", out).err
    job.kill()
    assert job.wait() == -signal.SIGKILL
    assert "Resuming" in run("analyze", many, "-o", out).err
    assert [row["file"][-8:-4] for row in csv.DictReader(out.open())] == [
        f"{i:04}" for i in range(1500)
    ]


def test_a_cluster_that_loses_a_worker_gives_the_local_rows(many, folder):
    from distributed import LocalCluster

    local, remote = folder.parent / "local.csv", folder.parent / "remote.csv"
    run("analyze", many, ".", "-o", local)
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=False,
    ) as cluster:
        job = subprocess.Popen(
            command("analyze", many, ".", "-o", remote, "--scheduler", cluster.scheduler_address)
        )
        wait_for_progress(folder.parent / "remote.csv.progress")
        os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
        assert job.poll() is None
        assert job.wait(240) == 1  # for bad.jpg
    assert remote.read_text() == local.read_text()
