"""Cameras, pipes, and servers that these tests start on loopback."""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from itertools import islice
from pathlib import Path
from unittest import mock

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageGrab

from ferpy import Live
from ferpy.names import public_name
from ferpy.video import connection
from tests import support
from tests.support import ffmpeg, run, scene, write_video

FRAME = scene((support.portrait(0.3), 80, 10), size=(320, 200))
LENGTH = 50
PASSWORD = "s3cr"  # how it begins

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    noise = np.random.default_rng(0).integers(0, 16, (LENGTH, *FRAME.shape), np.uint8)
    clip = write_video(folder / "clip.mp4", [cv2.add(FRAME, grain) for grain in noise])
    assert clip.stat().st_size > 2**16  # more than FFmpeg's buffer, so its index is out of reach
    for name in "clip.ts", "clip.mkv":
        ffmpeg("-i", clip, "-c", "copy", folder / name)
    options = "-g 5 -bf 0 -preset veryfast".split()
    ffmpeg("-i", clip, *options, "-aud", 1, folder / "clip.264")
    ffmpeg("-i", clip, *options, *"-hls_time 1 -hls_list_size 0".split(), folder / "list.m3u8")
    (folder / "live.m3u8").write_text(
        (folder / "list.m3u8").read_text().replace("#EXT-X-ENDLIST", "")
    )
    cv2.imwrite(str(folder / "frame.jpg"), FRAME)
    return folder


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, 0
        self.start()

    def start(self, *certificate):
        script = Path(__file__).with_name("camera_server.py")
        arguments = [sys.executable, script, self.folder, str(self.port), *certificate]
        self.process = subprocess.Popen(arguments, stdout=subprocess.PIPE)
        self.port = int(self.process.stdout.readline())

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def address(self, path, scheme="http"):
        scheme = "rtsp" if path == "rtsp" else scheme
        return f"{scheme}://user:s3cr%40t@127.0.0.1:{self.port}/{path}"


@pytest.fixture
def server(folder):
    server = Server(folder)
    yield server
    server.process.kill()


def slowly(frames, seconds):
    for frame in frames:
        yield frame
        time.sleep(seconds)


@pytest.mark.parametrize(
    "path",
    ["file/clip.mp4", "file/clip.ts", "file/list.m3u8", "unsized/clip.ts", "unsized/clip.mkv"],
)
def test_a_recording_on_a_server_yields_every_frame(analyzer, server, path):
    stream = analyzer.stream(Live(server.address(path)))
    seen = [(frame.index, frame.time) for frame in islice(slowly(stream, 0.003), 99)]
    assert seen == [(index, pytest.approx(index / 25)) for index in range(LENGTH)]
    assert not stream.is_live and stream.damage is None
    assert stream.name == f"http://127.0.0.1:{server.port}/{path}"


@pytest.mark.parametrize("name", ["clip.ts", "clip.mkv"])
def test_a_download_that_breaks_says_so(analyzer, server, name):
    with pytest.warns(UserWarning, match="cut off|damaged") as caught:
        assert 10 < len(list(analyzer.stream(Live(server.address(f"broken/{name}"))))) < LENGTH
    assert PASSWORD not in str(caught[0].message)


@pytest.mark.parametrize("path", ["rtsp", "mjpeg", "endless"])
def test_a_live_source_drops_stale_frames_and_outlasts_its_server(analyzer, server, path):
    with analyzer.stream(Live(server.address(path))) as stream:
        assert stream.is_live
        before = list(islice(slowly(stream, 0.2), 4))
        assert before[-1].index - before[0].index >= 10
        server.kill()
        time.sleep(0.5)
        server.start()
        after = list(islice(stream, 10))
        assert stream.damage is None
    frames = before + after
    assert all(len(frame.faces) == 1 for frame in frames)
    assert min(np.diff([frame.index for frame in frames])) > 0
    steps = np.diff([frame.time for frame in frames])
    assert min(steps) > 0 and max(steps) > 0.4
    assert "ferpy feed" not in [thread.name for thread in threading.enumerate()]


def test_a_broadcast_in_segments_is_shown_at_its_own_pace(analyzer, server):
    with analyzer.stream(Live(server.address("file/live.m3u8")), end=1) as stream:
        assert stream.is_live and len(list(stream)) > 8


def test_a_server_that_stays_away_ends_the_stream(analyzer, server):
    stream = analyzer.stream(Live(server.address("rtsp"), reconnect=0.3))
    assert any(frame.events for frame in stream)
    server.kill()
    with pytest.warns(UserWarning, match="did not come back") as caught:
        list(stream)
    assert PASSWORD not in str(caught[0].message)
    assert [event.kind for event in stream.finish()][-1:] == ["left"]


def test_silence_times_out(analyzer, server):
    began = time.monotonic()
    with pytest.raises(TimeoutError, match=r"no answer in 0\.3 s"):
        analyzer.stream(Live(server.address("silent"), timeout=0.3))
    with analyzer.stream(Live(server.address("stalling"), timeout=1)) as stream:
        assert any(frame.index >= 20 for frame in stream)  # so from a second connection
    assert time.monotonic() - began < 20


def test_no_error_holds_the_password(analyzer, server):
    good = server.address("file/missing.mp4")
    attempts = [
        lambda: analyzer.stream(Live(good)),
        lambda: analyzer.stream(Live(good.replace("user", "stranger"))),
        lambda: analyzer.stream(Live(f"{good}?password={PASSWORD}")),
        lambda: analyzer.stream(Live(Path(good))),
        lambda: analyzer.stream(good),
        lambda: analyzer.analyze(good),
        lambda: Live(good.replace("http", "gopher")),
    ]
    for attempt in attempts:
        with pytest.raises((OSError, ValueError), match=r"127\.0\.0\.1") as raised:
            attempt()
        assert PASSWORD not in "".join(traceback.format_exception(raised.value))
    assert PASSWORD not in repr(Live(good)) and pickle.loads(pickle.dumps(Live(good))) == Live(good)


@given(st.lists(st.sampled_from([*"a1.@:/#?%& \n", "key="]), max_size=9).map("".join))
def test_any_password_is_hidden(password):
    assert public_name(f"rtsp://me:{password}@camera/1?channel=2") == "rtsp://camera/1?channel=2"


@pytest.mark.parametrize(
    "path",
    ["a?user=me&pwd=X9Z&channel=1", "user=me_password=X9Z_channel=1", "a?token=X9Z", "a?pwd=a@X9Z"],
)
def test_passwords_in_a_path_or_query_are_hidden(path):
    name = public_name(f"http://camera/{path}")
    assert name.startswith("http://camera/") and "X9Z" not in name


def test_an_address_without_a_password_keeps_its_name():
    for address in "http://127.0.0.1:8000/clip@2x.mp4", "rtsp://camera/live?channel=1&subtype=0":
        assert public_name(address) == address


def test_a_servers_certificate_is_checked(analyzer, server, tmp_path, monkeypatch):
    support.needs("openssl")
    pem = tmp_path / "server.pem"
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run(["openssl", *request.split(), "-keyout", pem, "-out", pem], check=True)
    server.kill()
    server.start(pem)
    live = Live(server.address("file/clip.mkv", "https").replace("127.0.0.1", "localhost"))
    with pytest.raises(OSError, match="cannot be opened"):
        analyzer.stream(live)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    assert len(list(analyzer.stream(live))) == LENGTH


def through_a_pipe(path, data, wait=None):
    def write():
        with suppress(BrokenPipeError), open(path, "wb") as pipe:
            pipe.write(data)
            pipe.flush()
            return wait and wait.wait(20)

    os.mkfifo(path)
    threading.Thread(target=write, daemon=True).start()
    return path


@pytest.mark.parametrize("name", ["clip.mp4", "clip.ts", "clip.264"])
def test_a_pipe_yields_every_frame(analyzer, folder, tmp_path, name):
    stream = analyzer.stream(Live(through_a_pipe(tmp_path / "p", (folder / name).read_bytes())))
    assert [frame.index for frame in stream] == list(range(LENGTH)) and stream.damage is None


def test_a_live_pipe_times_out(analyzer, folder, tmp_path):
    done = threading.Event()
    pipe = through_a_pipe(tmp_path / "p", (folder / "clip.ts").read_bytes(), done)
    with pytest.warns(UserWarning, match="timed out"):
        assert list(analyzer.stream(Live(pipe, finite=False, timeout=0.3)))
    done.set()


def test_ctrl_c_ends_a_wait_for_a_pipe(analyzer, folder, tmp_path, monkeypatch):
    pipe = through_a_pipe(tmp_path / "p", (folder / "clip.mkv").read_bytes())
    stream = analyzer.stream(Live(pipe))
    monkeypatch.setattr("select.select", mock.Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        list(stream)


def test_standard_input(folder):
    script = "import ferpy; print(len(list(ferpy.Analyzer().stream(ferpy.Live('-')))))"
    data = (folder / "clip.mkv").read_bytes()
    assert int(subprocess.check_output([sys.executable, "-c", script], input=data)) == LENGTH


def test_no_name_or_playlist_reaches_the_network(analyzer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        url = f"http://127.0.0.1:{port}/a.ts"
        files = {
            "list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n",
            "joined.mp4": f"ffconcat version 1.0\nfile {url}\n",
            url: "a file whose name is an address",
        }
        for index, (name, text) in enumerate(files.items()):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
            for source in name, Live(through_a_pipe(f"pipe{index}", text.encode())):
                with pytest.raises((ValueError, OSError)):
                    list(analyzer.stream(source))
            with pytest.raises(ValueError):
                analyzer.analyze(name)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_servers_playlist_cannot_read_local_files(analyzer, server, folder):
    lines = "#EXTM3U", "#EXT-X-TARGETDURATION:2", "#EXTINF:2,", f"file:{folder}/clip.ts"
    (folder / "local.m3u8").write_text("\n".join([*lines, "#EXT-X-ENDLIST\n"]))
    with pytest.raises(OSError, match="cannot be opened"):
        analyzer.stream(Live(server.address("file/local.m3u8")))


def pretend_camera(live):
    """Stands in for the driver: the portrait in a webcam's format, 25 times a second."""
    steps = "scale=256:300,format=yuyv422,loop=-1:1,setpts=N/25/TB,realtime"
    return av.open(f"movie={support.PORTRAIT},{steps}", format="lavfi")


def test_a_camera_gives_its_newest_frame(analyzer, monkeypatch):
    monkeypatch.setattr(connection, "open_camera", pretend_camera)
    with analyzer.stream(0) as stream:
        first, second = islice(slowly(stream, 0.4), 2)
    assert stream.name == "camera 0" and second.index - first.index >= 5
    assert list(second.faces.track_ids) == [1] and second.image.shape == (300, 256, 3)


def test_what_is_no_camera_is_one_line(analyzer):
    assert Live.accepts(os.devnull) and Live.accepts("-") and not Live.accepts(__file__)
    with pytest.raises(OSError, match="cannot be opened"):
        analyzer.stream(Live(os.devnull))
    result = run("analyze", "--camera", 987)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert "camera 987: cannot be opened" in result.err


def test_ctrl_c_ends_a_camera_job_and_keeps_its_recording(tmp_path):
    job = subprocess.Popen(
        camera_command("--annotate", tmp_path / "v.mp4", "--format", "csv"), stdout=subprocess.PIPE
    )
    lines = [job.stdout.readline() for _ in range(6)]
    job.send_signal(signal.SIGINT)
    job.communicate(timeout=30)
    assert job.returncode == 0 and lines[-1].startswith(b"camera 0,")
    with av.open(tmp_path / "v.mp4") as container:
        assert len(list(container.decode(video=0))) >= 5


def camera_command(*options):
    script = "import ferpy.cli, tests.test_live as t; "
    script += "t.connection.open_camera = t.pretend_camera; ferpy.cli.main()"
    return [sys.executable, "-u", "-c", script, "analyze", "--camera", "0", *options]


def test_the_live_window_shows_the_camera_and_q_closes_it(analyzer):
    support.needs("Xvfb", "xdotool")
    screen = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24"], stdout=subprocess.PIPE, text=True
    )
    display = f":{screen.stdout.readline().strip()}"
    environment = os.environ | {"DISPLAY": display}
    viewer = subprocess.Popen(
        camera_command("--show"), env=environment, stdout=subprocess.PIPE, text=True
    )
    try:
        lines = [viewer.stdout.readline() for _ in range(6)]
        assert "neutral" in lines[-1]
        shot = np.asarray(ImageGrab.grab(xdisplay=display))
        assert len(analyzer.analyze(shot, "rgb")) == 1
        subprocess.run(
            "xdotool mousemove 200 200 click 1 key q".split(), env=environment, check=True
        )
        assert "track 1" in viewer.communicate(timeout=30)[0]
        assert viewer.returncode == 0
    finally:
        viewer.kill()
        screen.terminate()
