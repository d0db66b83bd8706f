"""The methods' kernels from Python, against OpenCV, or NumPy where it has none."""

import cv2
import numpy as np
import pytest

import fercore
from bench import inputs
from bench.conftest import KERNEL_RATIOS

LEVELS = np.arange(256)
SINE = np.round(255 * np.sin(np.pi * LEVELS / 510)).astype(np.uint8)
TANH = np.round(127.5 * (1 + np.tanh(3 * (LEVELS - 128) / 255))).astype(np.uint8)
LIFT = np.where(LEVELS > 128, SINE, LEVELS).astype(np.uint8)
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
SIGNS, ONES = np.float32([-1, -1, 0, 1, 1]), np.full(5, 0.1, np.float32)
FIRST, SECOND = np.triu_indices(100, 1)


def gradient_sine(gray):
    slopes = (
        cv2.sepFilter2D(gray, cv2.CV_32F, *masks, borderType=cv2.BORDER_REPLICATE)
        for masks in ((SIGNS, ONES), (ONES, SIGNS))
    )
    return cv2.LUT(cv2.convertScaleAbs(cv2.magnitude(*slopes)), SINE)


def ered(gray):
    lifted = cv2.LUT(gray, LIFT[TANH])
    level = cv2.threshold(
        cv2.morphologyEx(lifted, cv2.MORPH_CLOSE, CROSS), 0, 255, cv2.THRESH_OTSU
    )[0]
    return cv2.threshold(lifted, level, 255, cv2.THRESH_BINARY_INV)


def edem(gray):
    edges = gradient_sine(gray)
    rare = cv2.calcHist([edges], [0], None, [256], [0, 256]).ravel() < gray.size / 255
    return cv2.LUT(edges, ((LEVELS > 127) | rare) * np.uint8(255))


def epe(mask):
    counts = np.count_nonzero(mask, 0)
    x = np.flatnonzero(counts)
    return np.polyfit(x, (np.arange(len(mask), dtype=np.float32) @ (mask > 0))[x] / counts[x], 3)


def mpe(mask):
    x = np.flatnonzero(mask.any(0))
    return np.polyfit(x, np.c_[mask.argmax(0), len(mask) - mask[::-1].argmax(0)][x], 2)


def block_means(gray):
    return cv2.resize(gray, (10, 10), interpolation=cv2.INTER_AREA)


def rsb(gray):
    means = block_means(gray).ravel().astype(np.float32)
    return means[FIRST] - means[SECOND]


def merged_image(gray):
    h, w = gray.shape
    bands = gray[h // 7 : h // 2, w // 7 : -w // 7], gray[h * 7 // 12 :, w // 5 : -w // 5]
    merged = np.vstack(
        [cv2.resize(band, (40, 15), interpolation=cv2.INTER_NEAREST) for band in bands]
    )
    mean, deviation = cv2.meanStdDev(merged)
    return (merged - np.float32(mean)) / np.float32(deviation)


def two_thirds(gray):
    return gray.shape[1] * 2 // 3, gray.shape[0] * 2 // 3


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
        lambda g: fercore.resize_nearest(g, *two_thirds(g)),
        lambda g: cv2.resize(g, two_thirds(g), interpolation=cv2.INTER_NEAREST),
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


@pytest.mark.parametrize("size", [(48, 48), (256, 256), (1920, 1080)], ids="{0[0]}x{0[1]}".format)
@pytest.mark.parametrize("name", KERNELS)
def test_kernel(race, name, size):
    image, (ours, theirs) = inputs.gray(size), KERNELS[name]
    if name in ("derbi", "epe", "mpe"):
        image = fercore.threshold(image, 99)
    if ratio := race(lambda: ours(image), lambda: theirs(image), 1, rounds=9):
        KERNEL_RATIOS.append(ratio)
