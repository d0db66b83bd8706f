"""The methods' kernels from Python, against OpenCV, or NumPy where it has none."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

import fercore
from bench import inputs
from bench.timing import Effort, Table, Work, clock, figure, race, times

SIZES = [(48, 48), (256, 256), (1920, 1080)]
TARGET, MOST_COPIES = 2, 1.25  # as fast as the peer, or else as long as copying the image takes
PAGE_BYTES = 4096

cv2.setNumThreads(1)

LEVELS = np.arange(256)
SINE = np.round(255 * np.sin(np.pi * LEVELS / 510)).astype(np.uint8)
TANH = np.round(127.5 * (1 + np.tanh(3 * (LEVELS - 128) / 255))).astype(np.uint8)
LIFT = np.where(LEVELS > 128, SINE, LEVELS).astype(np.uint8)
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
SIGNS, ONES = np.float32([-1, -1, 0, 1, 1]), np.full(5, 0.1, np.float32)
FIRST, SECOND = np.triu_indices(100, 1)


def gradient_sine(gray: np.ndarray) -> np.ndarray:
    slopes = (
        cv2.sepFilter2D(gray, cv2.CV_32F, *masks, borderType=cv2.BORDER_REPLICATE)
        for masks in ((SIGNS, ONES), (ONES, SIGNS))
    )
    return cv2.LUT(cv2.convertScaleAbs(cv2.magnitude(*slopes)), SINE)


def ered(gray: np.ndarray) -> np.ndarray:
    lifted = cv2.LUT(gray, LIFT[TANH])
    level = cv2.threshold(
        cv2.morphologyEx(lifted, cv2.MORPH_CLOSE, CROSS), 0, 255, cv2.THRESH_OTSU
    )[0]
    return cv2.threshold(lifted, level, 255, cv2.THRESH_BINARY_INV)[1]


def edem(gray: np.ndarray) -> np.ndarray:
    edges = gradient_sine(gray)
    rare = cv2.calcHist([edges], [0], None, [256], [0, 256]).ravel() < gray.size / 255
    return cv2.LUT(edges, ((LEVELS > 127) | rare) * np.uint8(255))


def epe(mask: np.ndarray) -> np.ndarray:
    counts = np.count_nonzero(mask, 0)
    x = np.flatnonzero(counts)
    return np.polyfit(x, (np.arange(len(mask), dtype=np.float32) @ (mask > 0))[x] / counts[x], 3)


def mpe(mask: np.ndarray) -> np.ndarray:
    x = np.flatnonzero(mask.any(0))
    return np.polyfit(x, np.c_[mask.argmax(0), len(mask) - mask[::-1].argmax(0)][x], 2)


def block_means(gray: np.ndarray) -> np.ndarray:
    return cv2.resize(gray, (10, 10), interpolation=cv2.INTER_AREA)


def rsb(gray: np.ndarray) -> np.ndarray:
    means = block_means(gray).ravel().astype(np.float32)
    return means[FIRST] - means[SECOND]


def merged_image(gray: np.ndarray) -> np.ndarray:
    h, w = gray.shape
    bands = gray[h // 7 : h // 2, w // 7 : -w // 7], gray[h * 7 // 12 :, w // 5 : -w // 5]
    merged = np.vstack(
        [cv2.resize(band, (40, 15), interpolation=cv2.INTER_NEAREST) for band in bands]
    )
    mean, deviation = cv2.meanStdDev(merged)
    return (merged - np.float32(mean)) / np.float32(deviation)


TWO_THIRDS = {(height, width): (width * 2 // 3, height * 2 // 3) for width, height in SIZES}
KERNELS = {
    "threshold": (
        lambda g: fercore.threshold(g, 99),
        lambda g: cv2.threshold(g, 99, 255, cv2.THRESH_BINARY),
    ),
    "adaptive_threshold": (
        fercore.adaptive_threshold,
        lambda g: cv2.adaptiveThreshold(
            g, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 11, 2
        ),
    ),
    "otsu": (fercore.otsu, lambda g: cv2.threshold(g, 0, 255, cv2.THRESH_OTSU)),
    "resize_nearest": (
        lambda g: fercore.resize_nearest(g, *TWO_THIRDS[g.shape]),
        lambda g: cv2.resize(g, TWO_THIRDS[g.shape], interpolation=cv2.INTER_NEAREST),
    ),
    "tanh_filter": (fercore.tanh_filter, lambda g: cv2.LUT(g, TANH)),
    "sine_filter": (fercore.sine_filter, lambda g: cv2.LUT(g, SINE)),
    "gradient_sine": (fercore.gradient_sine, gradient_sine),
    "closing": (fercore.closing, lambda g: cv2.morphologyEx(g, cv2.MORPH_CLOSE, CROSS)),
    "ered": (fercore.ered, ered),
    "edem": (fercore.edem, edem),
    "derbi": (fercore.derbi, cv2.connectedComponentsWithStats),
    "epe": (fercore.epe, epe),
    "mpe": (fercore.mpe, mpe),
    "block_means": (lambda g: fercore.block_means([g]), block_means),
    "rsb": (lambda g: fercore.rsb([g]), rsb),
    "merged_image": (lambda g: fercore.merged_image([g]), merged_image),
}


def image_for(name: str, size: inputs.Size) -> np.ndarray:
    gray = inputs.gray(size)
    return fercore.threshold(gray, 99) if name in ("derbi", "epe", "mpe") else gray


def our_work() -> Iterator[tuple[str, Work]]:
    for (name, (ours, _)), size in itertools.product(KERNELS.items(), SIZES):
        yield f"{name}, {inputs.size_name(size)}", partial(ours, image_for(name, size))


def half_a_page_on(image: np.ndarray) -> np.ndarray:
    """The same bytes elsewhere: some CPUs copy ten times as slowly between like addresses."""
    room = np.empty(image.size + PAGE_BYTES, np.uint8)
    start = (image.ctypes.data + PAGE_BYTES // 2 - room.ctypes.data) % PAGE_BYTES
    moved = room[start : start + image.size].reshape(image.shape)
    moved[:] = image
    return moved


def cell(name: str, size: inputs.Size, effort: Effort) -> str:
    image = image_for(name, size)
    clocks = [clock(partial(work, image), effort) for work in (*KERNELS[name], np.copy)]
    clocks.append(clock(partial(np.copy, half_a_page_on(image)), effort))
    ours, peer, *copies = race(clocks, effort.rounds)
    copying = min(copies)
    if peer / ours >= TARGET:
        return times(peer / ours)
    met = ours <= MOST_COPIES * copying
    return f"{figure(peer / ours, '×', met)} ({figure(ours / copying)} copies)"


def tables(effort: Effort) -> Iterator[Table]:
    effort = replace(effort, rounds=2 * effort.rounds - 1, burst_seconds=effort.burst_seconds / 4)
    rows = [[f"`{name}`", *(cell(name, size, effort) for size in SIZES)] for name in KERNELS]
    yield Table("kernels", ["Kernel", *map(inputs.size_name, SIZES)], rows)
