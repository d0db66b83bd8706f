import av
import numpy as np
import pytest
from numpy.testing import assert_allclose

from ferpy.files import Output
from ferpy.video.writer import VIDEO, AnnotatedVideo
from tests.clips import FRAMES, difference, record
from tests.support import ffmpeg


@pytest.mark.parametrize(
    ("source", "suffix", "start"),
    [("mp4", suffix, 0) for suffix in VIDEO.suffixes] + [("ts", ".mp4", 1), ("mkv", ".webm", 1)],
)
def test_an_annotated_video_keeps_its_sound_in_step(
    analyzer, clip, tmp_path, source, suffix, start
):
    beep = "sine=d=2.4,volume=0:enable='lt(t,1.2)',aformat=channel_layouts=5.1"
    options = "-f", "lavfi", "-i", beep, "-c:v", "copy", "-c:a", "aac"
    path = ffmpeg("-i", clip, *options, tmp_path / f"v.{source}")
    drawn = record(analyzer.stream(path, start=start, end=1.6), tmp_path / f"drawn{suffix}")
    frames = list(analyzer.stream(drawn))
    assert_allclose([f.time for f in frames], np.arange(40 - 25 * start) / 25, atol=1e-3)
    assert difference(frames[0].image, FRAMES[25 * start]) < 6
    with av.open(drawn) as container:
        loudness = [(f.time, abs(f.to_ndarray()).max()) for f in container.decode(audio=0)]
    heard = [time for time, peak in loudness if peak > 0.02]
    assert_allclose([heard[0], heard[-1]], [1.2 - start, 1.6 - start], atol=0.06)
    assert VIDEO.recognises(drawn) and not VIDEO.recognises(path)


def test_a_failed_annotation_leaves_the_earlier_one(analyzer, clip, tmp_path):
    path = record(analyzer.stream(clip, end=0.2), tmp_path / "v.mp4")
    earlier, stream = path.read_bytes(), analyzer.stream(clip)
    with (
        pytest.raises(KeyError),
        AnnotatedVideo(Output(path, VIDEO), stream, lambda f: f.image) as video,
    ):
        video.add(next(stream))
        raise KeyError
    assert path.read_bytes() == earlier and list(tmp_path.iterdir()) == [path]
