"""The methods' kernels against OpenCV, SciPy and NumPy, over odd sizes and strides."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import fercore

pytestmark = pytest.mark.usefixtures("instruction_set")
bytes_ = st.integers(0, 255)


@st.composite
def images(draw, channels=(), least=1):
    height, width = (
        draw(st.integers(least, 40)),
        draw(st.integers(least, 80) | st.integers(250, 300)),
    )
    rng, (low, high) = np.random.default_rng(draw(bytes_)), sorted([draw(bytes_), draw(bytes_)])
    whole = rng.integers(low, high + 1, (2 * height, 2 * width + 3, *channels), np.uint8)
    rows, columns = draw(st.sampled_from([1, 2, -1])), draw(st.sampled_from([1, 1, 2, -1]))
    return whole[::rows, draw(st.integers(0, 3)) :: 1][:, ::columns][:height, :width]


def sine(values):
    return np.floor(255 * np.sin(np.pi * values.astype(float) / 510) + 0.5)


@given(images(), st.integers(-2, 257))
def test_threshold(gray, level):
    assert_array_equal(
        fercore.threshold(gray, level), cv2.threshold(gray, level, 255, cv2.THRESH_BINARY)[1]
    )


@given(images(), st.integers(1, 12) | st.integers(1, 127), st.integers(-9, 9))
def test_adaptive_threshold(gray, radius, offset):
    block = 2 * radius + 1
    expected = cv2.adaptiveThreshold(
        gray, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, block, offset
    )
    assert_array_equal(fercore.adaptive_threshold(gray, block, offset), expected)


@given(images())
def test_otsu(gray):
    assert fercore.otsu(gray) == cv2.threshold(gray, 0, 255, cv2.THRESH_OTSU)[0]


@given(st.lists(bytes_, min_size=1, max_size=6), st.integers(0, 30), st.sampled_from([24, 61, 300]))
def test_otsu_with_few_and_far_grays(peaks, spread, side):
    rng = np.random.default_rng(side)
    grays = rng.choice(peaks, (side, 2 * side)) + rng.normal(0, spread, (side, 2 * side))
    for gray in (whole := grays.clip(0, 255).astype(np.uint8)), whole[:, 3:]:
        assert fercore.otsu(gray) == cv2.threshold(gray, 0, 255, cv2.THRESH_OTSU)[0]


@given(images() | images((3,)) | images((4,)), st.integers(1, 130), st.integers(1, 50))
def test_resize_nearest(image, width, height):
    for source in image, image[..., ::-1], image.astype(np.uint16) * 200:
        expected = cv2.resize(source, (width, height), interpolation=cv2.INTER_NEAREST)
        assert_array_equal(fercore.resize_nearest(source, width, height), expected)


@given(images(), st.floats(-9, 9), bytes_)
def test_tanh_and_sine_filters(gray, gain, level):
    expected = 127.5 * (1 + np.tanh(gain * (gray - float(level)) / 255))
    assert_allclose(fercore.tanh_filter(gray, gain, level), expected, atol=0.5001)
    assert_array_equal(fercore.sine_filter(gray, level), np.where(gray > level, sine(gray), gray))


@given(images(), st.integers(1, 7), st.sampled_from([1, 2.5, 40]))
def test_gradient(gray, radius, gain):
    mask = np.tile(np.sign(np.arange(-radius, radius + 1)), (2 * radius + 1, 1))
    slopes = (ndimage.correlate(gray.astype(float), m, mode="nearest") for m in (mask, mask.T))
    expected = (np.hypot(*slopes) * gain / (radius * (2 * radius + 1))).clip(0, 255)
    found = fercore.gradient(gray, radius, gain)
    assert_allclose(found, expected, atol=0.501)
    assert_array_equal(fercore.gradient_sine(gray, radius, gain), sine(found))


@given(images())
def test_closing(gray):
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    assert_array_equal(fercore.closing(gray), cv2.morphologyEx(gray, cv2.MORPH_CLOSE, cross))


@given(images(), st.sampled_from((3, 40, 0, -3)), st.integers(0, 255), st.integers(0, 255))
def test_ered_is_the_papers_steps_at_any_setting(gray, gain, centre, above):
    lifted = fercore.sine_filter(fercore.tanh_filter(gray, gain, centre), above)
    dark = lifted <= fercore.otsu(fercore.closing(lifted))
    assert_array_equal(fercore.ered(gray, gain, centre, above) > 0, dark)


@given(images())
def test_ered_and_edem_are_the_papers_steps(gray):
    lifted = fercore.sine_filter(fercore.tanh_filter(gray), 128)
    assert_array_equal(fercore.ered(gray) > 0, lifted <= fercore.otsu(fercore.closing(lifted)))
    edges = fercore.gradient_sine(gray)
    rare = np.bincount(edges.ravel())[edges] < gray.size / 255
    assert_array_equal(fercore.edem(gray) > 0, (edges > 127) | rare)


@given(images(), st.floats(0, 1))
def test_derbi(gray, share):
    mask = gray >= np.quantile(gray, share)
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    expected = [
        ((labels[rows, columns] == label).sum(), columns.start, rows.start, columns.stop, rows.stop)
        for label, (rows, columns) in enumerate(ndimage.find_objects(labels, count), 1)
    ]
    regions = fercore.derbi(mask)
    assert [region[:5] for region in regions.tolist()] == expected
    assert_allclose(
        regions["density"], [a / ((x1 - x0) * (y1 - y0)) for a, x0, y0, x1, y1 in expected], 1e-6
    )


@given(images(least=20), st.integers(1, 4))
def test_epe_and_mpe(gray, step):
    mask = (gray >= np.median(gray)).astype(np.uint8)
    mask[5] = 1
    x, rows = (
        np.arange(0, mask.shape[1], step) + 0.5,
        [np.flatnonzero(column) for column in mask.T[::step]],
    )
    heights = [
        (3, [r.mean() + 0.5 for r in rows]),
        (2, [r[0] for r in rows]),
        (2, [r[-1] + 1 for r in rows]),
    ]
    for fit_by in "least_squares", "newton":
        curves = [fercore.epe(mask, step, fit_by), *fercore.mpe(mask, step, fit_by)]
        for curve, (degree, y) in zip(curves, heights, strict=True):
            nodes = (np.arange(degree + 1) * (len(x) - 1) + degree // 2) // degree
            used = nodes if fit_by == "newton" else slice(None)
            expected = np.polyval(np.polyfit(x[used], np.array(y)[used], degree), x)
            assert_allclose(np.polyval(curve[3::-1], x), expected, atol=1e-3)
            assert tuple(curve[4:]) == (x[0], x[-1])
    assert np.isnan(fercore.epe(mask[:, :3])).all()


@given(images(least=6) | images((3,), 6), st.integers(1, 6), st.integers(2, 6))
def test_block_means_and_rsb(image, rows, columns):
    planes = np.atleast_3d(image).transpose(2, 0, 1)
    ys, xs = (
        np.arange(cells + 1) * length // cells
        for cells, length in zip((rows, columns), image.shape, strict=False)
    )
    means = np.array(
        [
            [p[ys[r] : ys[r + 1], xs[c] : xs[c + 1]].mean() for r, c in np.ndindex(rows, columns)]
            for p in planes
        ]
    )
    assert_allclose(fercore.block_means([image], (rows, columns)).reshape(means.shape), means, 1e-6)
    i, j = np.triu_indices(rows * columns, 1)
    differences = means[:, i] - means[:, j]
    assert_allclose(fercore.rsb(image[None], (rows, columns))[0], differences.ravel(), atol=1e-4)
    adjacent = abs(i // columns - j // columns) + abs(i % columns - j % columns) == 1
    assert_allclose(
        fercore.rsb([image], (rows, columns), "adjacent")[0],
        differences[:, adjacent].ravel(),
        atol=1e-4,
    )


@given(images(least=10), bytes_)
def test_merged_image(gray, level):
    def band(left, right, top, bottom):
        height, width = gray.shape
        part = gray[
            int(top * height) : int(bottom * height), int(left * width) : int(right * width)
        ]
        return cv2.resize(part, (40, 15), interpolation=cv2.INTER_NEAREST)

    merged = np.r_[band(0.1, 0.9, 0.09, 0.49), band(0.19, 0.81, 0.58, 1)].ravel()
    assert_allclose(
        fercore.merged_image([gray], lighting="fixed", level=level)[0],
        np.where(merged < level, (255 - merged) / 255, 0),
        1e-6,
    )
    assert_allclose(
        fercore.merged_image([gray])[0], (merged - merged.mean()) / (merged.std() or 1), atol=1e-3
    )


def test_batches_equal_single_calls():
    batch = np.random.default_rng(0).integers(0, 256, (7, 33, 141), np.uint8)[:, :, ::2]
    filters = "adaptive_threshold otsu tanh_filter sine_filter gradient gradient_sine"
    filters += " closing ered edem epe mpe derbi"
    calls = [(name, ()) for name in filters.split()] + [
        ("threshold", (99,)),
        ("resize_nearest", (20, 9)),
    ]
    for name, settings in calls:
        kernel = getattr(fercore, name)
        for result, image in zip(kernel(batch, *settings, threads=3), batch, strict=True):
            assert_array_equal(result, kernel(image, *settings))
    for kernel in (
        fercore.merged_image,
        fercore.block_means,
        fercore.rsb,
        fercore.contour_polynomials,
    ):
        assert_array_equal(kernel(batch, threads=3), [kernel([image])[0] for image in batch])


def test_limits_and_mistakes_are_refused():
    gray = np.zeros((64, 64), np.uint8)
    for call, words in [
        (lambda: fercore.rsb([gray], (40, 40)), "1,024 cells"),
        (lambda: fercore.block_means([gray], (65, 2)), "fewer pixels"),
        (lambda: fercore.resize_nearest(gray, 10**6, 10**6), "limit"),
        (lambda: fercore.gradient_sine(gray, 0), "radius"),
        (lambda: fercore.threshold(np.dstack([gray] * 3), 1), "gray image"),
        (lambda: fercore.merged_image([gray], part="nose"), "'eyes'"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
