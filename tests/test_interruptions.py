"""Jobs that are interrupted, killed or cut off from their cluster lose and repeat nothing."""

import csv
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import cv2
import pytest

import ferpy
from ferpy.collection import workers
from tests import support
from tests.support import PORTRAIT, command, run
from tests.test_live import Server

SMALL = support.portrait(0.25)
FILES = ["1.jpg", "2.mp4", "3.jpg", "4.jpg", "5.mp4"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("in")
    for name in FILES:
        if name.endswith(".jpg"):
            cv2.imwrite(f"in/{name}", SMALL)
        else:
            support.write_video(f"in/{name}", [SMALL] * 3)
    return Path("in")


@pytest.fixture
def interrupt(monkeypatch):
    """Runs `ferpy analyze` until it has the rows of one file. Later runs list what they read."""
    pieces_of, read = workers.pieces_of, []

    def run_until(name, *arguments):
        def pieces(job, task):
            read.append(Path(task.name).name)
            for piece in pieces_of(job, task):
                yield piece
                if read[-1] == name and piece.kind == "rows":
                    raise KeyboardInterrupt

        monkeypatch.setattr(workers, "pieces_of", pieces)
        assert run("analyze", *arguments, "--workers", 1).status == 130
        name = None
        read.clear()
        return read

    return run_until


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    root = tmp_path_factory.mktemp("many")
    for index in range(400):
        (root / f"{index}.jpg").symlink_to(PORTRAIT)
    return root


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_for_lines(path, count):
    wait_until(lambda: os.path.exists(path) and Path(path).read_text().count("\n") >= count)


def outputs(prefix):
    return "-o", f"{prefix}.json", "--summary", f"{prefix}.csv", "--report", f"{prefix}.html"


@pytest.mark.parametrize("stop", [0, 1, 4])
def test_resuming_gives_what_one_run_gives_however_paths_are_spelled(folder, interrupt, stop):
    run("analyze", "./in", *outputs("whole"))
    read = interrupt(FILES[stop], "in", *outputs("resumed"))
    if stop:
        assert "--restart" in run("analyze", "in", *outputs("resumed"), "--min-face", 20).err
    assert run("analyze", "./in", *outputs("resumed"), "--workers", 1).status == 0
    assert read == FILES[stop:] and len(os.listdir()) == 7
    for suffix in "json", "csv", "html":
        assert Path(f"resumed.{suffix}").read_text() == Path(f"whole.{suffix}").read_text()


def test_resuming_notices_files_that_were_replaced_mended_added_or_deleted(folder, interrupt):
    (folder / "3.jpg").write_text("damaged")
    read = interrupt("5.mp4", "in", "-o", "resumed.csv")
    was = (folder / "1.jpg").stat()
    shutil.copy(PORTRAIT, folder / "1.jpg")
    os.utime(folder / "1.jpg", ns=(was.st_atime_ns, was.st_mtime_ns))
    for name in "0.jpg", "3.jpg":
        shutil.copy(PORTRAIT, folder / name)
    (folder / "2.mp4").unlink()
    assert run("analyze", "in", "-o", "resumed.csv", "--workers", 1).status == 0
    assert read == ["0.jpg", "1.jpg", "3.jpg", "5.mp4"]
    run("analyze", "in", "-o", "whole.csv")
    assert Path("resumed.csv").read_text() == Path("whole.csv").read_text()


@pytest.mark.parametrize("damage", [lambda b: b[:-700], lambda b: b.replace(b"3.jpg", b"3.jpeg")])
def test_a_damaged_record_costs_only_time(folder, interrupt, damage):
    run("analyze", "in", "-o", "whole.csv")
    interrupt("5.mp4", "in", "-o", "resumed.csv")
    record = Path("resumed.csv.progress")
    record.write_bytes(damage(record.read_bytes()))
    assert "Resuming" in run("analyze", "in", "-o", "resumed.csv").err
    assert Path("resumed.csv").read_text() == Path("whole.csv").read_text()


def test_an_output_that_is_added_on_resuming_is_complete(folder, interrupt):
    read = interrupt("5.mp4", "in", "-o", "a.csv")
    assert run("analyze", "in", "-o", "a.csv", "--events", "e.jsonl", "--workers", 1).status == 0
    assert read == ["2.mp4", "5.mp4"]


def test_a_finished_result_stays_whole_until_its_successor_is(folder, interrupt, monkeypatch):
    run("analyze", "in/1.jpg", "-o", "a.csv")
    run("analyze", "in/2.mp4", "--annotate", "a.mp4")
    earlier = {name: Path(name).read_bytes() for name in ("a.csv", "a.mp4")}
    interrupt("5.mp4", "in/5.mp4", "-o", "a.csv", "--annotate", "a.mp4")
    interrupt("4.jpg", "in", "-o", "a.csv")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "needs Dask" in run("analyze", "in", "-o", "a.csv", "--scheduler", "none").err
    assert earlier == {name: Path(name).read_bytes() for name in earlier}


def test_someone_elses_file_is_not_taken_for_a_record(folder):
    Path("a.csv.progress").write_text("my notes")
    assert run("analyze", "in", "-o", "a.csv", "--restart").status == 1
    assert Path("a.csv.progress").read_text() == "my notes"


def test_a_killed_job_resumes(many, tmp_path):
    out = tmp_path / "out.csv"
    job = subprocess.Popen(command("analyze", many, "-o", out))
    wait_for_lines(f"{out}.progress", 9)
    job.send_signal(signal.SIGSTOP)
    refused = run("analyze", many, "-o", out)
    job.kill()
    assert job.wait() == -signal.SIGKILL and "another ferpy" in refused.err
    assert "Resuming" in run("analyze", many, "-o", out).err
    assert [Path(row["file"]).stem for row in csv.DictReader(out.open())] == [*map(str, range(400))]


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_leaves_no_draft(tmp_path, workers):
    clip = support.write_video(tmp_path / "0.mp4", [SMALL] * 200)
    for number in range(1, 40):
        (tmp_path / f"{number}.mp4").symlink_to(clip)
    drawn = tmp_path / "drawn"
    job = subprocess.Popen(
        command("analyze", tmp_path, "--annotate", drawn, "--workers", workers),
        stdout=subprocess.DEVNULL,
    )
    wait_until(lambda: any(drawn.glob(".ferpy-*")))
    job.terminate()
    assert job.wait(60) == 128 + signal.SIGTERM and not any(drawn.glob(".ferpy-*"))


@pytest.fixture(scope="module")
def broadcast(tmp_path_factory):
    """The bytes of a video that can be read as they come."""
    path = tmp_path_factory.mktemp("broadcast") / "a.mkv"
    return support.write_video(path, [SMALL] * 150).read_bytes()


def on_air(broadcast, *options):
    """A job on a pipe that has given all its frames, but stays open."""
    job = subprocess.Popen(
        command("analyze", "-", "--timeout", 100, *options),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    job.stdin.write(broadcast)
    job.stdin.flush()
    return job


def test_events_come_at_once_and_ctrl_c_completes_the_outputs(broadcast, tmp_path):
    with on_air(broadcast, "--events", "-", "--summary", tmp_path / "s.json") as job:
        first = json.loads(job.stdout.readline())
        job.send_signal(signal.SIGINT)
        assert job.wait(60) == 0
        last = json.loads(job.stdout.readlines()[-1])
    assert (first["file"], first["kind"], first["time"], last["kind"]) == (
        "stdin",
        "appeared",
        0,
        "left",
    )
    assert json.loads((tmp_path / "s.json").read_text())[0]["frames"] > 0


def test_what_a_live_job_recorded_survives_a_crash_and_the_next_run(broadcast, tmp_path):
    out = tmp_path / "a.csv"
    with on_air(broadcast, "-o", out) as job:
        wait_for_lines(out, 20)
        job.kill()
    recorded = out.read_text()
    subprocess.run(command("analyze", "-", "-o", out), input=broadcast, check=True)
    assert out.read_text().startswith(recorded) and os.listdir(tmp_path) == ["a.csv"]
    assert [row["file"] for row in csv.DictReader(out.open())].count("stdin (2)") == 150


def test_python_opens_no_address_that_is_plain_text_and_no_password_is_shown(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:  # which never answers
        address = f"http://me:sesame@127.0.0.1:{server.getsockname()[1]}/a.mp4"
        (row,) = ferpy.analyze_files(address)
        assert "no such file" in row["error"] and "sesame" not in repr(row)
        assert not select.select([server], [], [], 0)[0]
        result = run("analyze", address, "-o", tmp_path / "a.csv", "--timeout", 0.2)
        assert result.status == 1 and select.select([server], [], [], 0)[0]
    written = (tmp_path / "a.csv").read_text()
    assert "127.0.0.1" in written and "sesame" not in result.err + written


def test_a_network_camera_is_recorded_across_its_restart_until_sigterm(folder):
    support.ffmpeg("-i", "in/2.mp4", *"-g 1 -bf 0 -aud 1".split(), "in/clip.264")
    server, out = Server(folder.resolve()), Path("a.csv")
    arguments = command("analyze", server.address("rtsp"), "-o", out, "--summary", "s.json")
    try:
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as job:
            try:
                wait_for_lines(out, 4)
                server.kill()
                server.start()
                wait_for_lines(out, out.read_text().count("\n") + 10)
            finally:
                job.terminate()
            assert "s3cr" not in job.stderr.read() + out.read_text() and job.wait() == 0
    finally:
        server.kill()
    times = [float(row["time"]) for row in csv.DictReader(out.open())]
    assert times == sorted(set(times))
    assert sum(row["frames"] for row in json.loads(Path("s.json").read_text())) == len(times)


def local_cluster(workers):
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=False,
    )


def test_a_cluster_that_loses_a_worker_gives_the_local_results(many, folder):
    Path("m.csv").write_text("name,start,end\njoke,0,1\n")
    job = "analyze", many, "in", "--single", "--markers", "m.csv"
    run(*job, *outputs("local"))
    with local_cluster(2) as cluster:
        remote = subprocess.Popen(
            command(*job, *outputs("remote"), "--scheduler", cluster.scheduler_address)
        )
        wait_for_lines("remote.json.progress", 4)
        os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
        assert remote.wait(240) == 0
    for suffix in "json", "csv", "html":
        assert Path(f"remote.{suffix}").read_text() == Path(f"local.{suffix}").read_text()


def test_a_cluster_without_workers_says_so_and_losing_it_is_one_line(folder):
    with local_cluster(0) as cluster:
        job = subprocess.Popen(
            command("analyze", "in", "-o", "a.csv", "--scheduler", cluster.scheduler_address),
            stderr=subprocess.PIPE,
            text=True,
        )
        assert "no workers" in job.stderr.readline()
    (line,) = job.communicate(timeout=120)[1].splitlines()
    assert job.returncode == 1 and "scheduler was lost" in line


def test_closing_the_window_does_not_cut_a_files_table_short(folder, monkeypatch):
    monkeypatch.setattr("ferpy.window.shown", lambda frames, *_, **__: (next(frames) for _ in [1]))
    assert "1 frames" in run("analyze", "in/2.mp4", "--show").out
    assert "3 frames" in run("analyze", "in/2.mp4", "--show", "-o", "a.csv").err


def test_rows_that_are_abandoned_stop_their_threads(folder):
    threads, rows = threading.active_count(), ferpy.analyze_files(folder, workers=2)
    next(rows)
    del rows
    assert threading.active_count() == threads
