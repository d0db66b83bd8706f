"""What the tests of reading and of writing video share."""

import cv2

from ferpy.files import Output
from ferpy.video.writer import VIDEO, AnnotatedVideo
from tests import support
from tests.support import scene

SMALL = support.portrait(0.3)
FRAMES = [scene(*[(SMALL, 2 * i, 10)] * (not 20 <= i < 25), size=(320, 200)) for i in range(60)]


def difference(a, b):
    assert a.shape == b.shape
    return cv2.absdiff(a, b).mean()


def record(stream, path):
    with AnnotatedVideo(Output(path, VIDEO), stream, lambda frame: frame.image) as video:
        for frame in stream:
            video.add(frame)
    return path
