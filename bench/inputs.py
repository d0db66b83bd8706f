"""Frames with a known number of faces on a busy background."""

import itertools

import cv2
import numpy as np

from tests.support import portrait, scene


def background(size):
    """The portrait's flag, uniform and medals, upside down and tiled."""
    tile = portrait(0.7)[:245:-1]
    return np.tile(tile, (size[1] // len(tile) + 1, size[0] // tile.shape[1] + 1, 1))[
        : size[1], : size[0]
    ]


def frame(size, faces=1, shift=0):
    head = portrait(size[1] / 480 * (0.6 if faces == 1 else 0.3))
    placed = [
        (head, 20 + shift + i * size[0] // faces, size[1] // 10 + i % 2 * size[1] // 3)
        for i in range(faces)
    ]
    return scene((background(size), 0, 0), *placed, size=size)


def moving(size, count=60):
    """Frames in which one face sways, ending where it began."""
    return [
        frame(size, shift=int(size[0] / 8 * (1 - np.cos(2 * np.pi * i / count))))
        for i in range(count)
    ]


def panning(size, count=60):
    """Frames of a swaying camera, in which every pixel changes."""
    wide = frame((size[0] * 5 // 4, size[1]), shift=size[0] // 4)
    lefts = (size[0] / 8 * (1 - np.cos(2 * np.pi * np.arange(count) / count))).astype(int)
    return [wide[:, left : left + size[0]].copy() for left in lefts]


def timed(frames):
    """Each frame with its time, round and round, at 30 a second."""
    return zip(itertools.cycle(frames), itertools.count(0, 1 / 30))


def gray(size):
    return cv2.cvtColor(cv2.resize(portrait(), size), cv2.COLOR_BGR2GRAY)
