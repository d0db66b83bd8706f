"""Camera formats, bit depths and the shapes of arrays, in the core."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fercore
from tests.support import portrait
from training.data import overlaps

PATTERNS = ["rggb", "bggr", "gbrg", "grbg"]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(16, 236, shape, np.uint8)


def padded(array):
    """The same values, with a gap after each row."""
    return np.pad(array, ((0, 0), (0, 6)))[:, :-6]


def mosaic(bgr, pattern):
    raw = np.empty(bgr.shape[:2], bgr.dtype)
    for (y, x), colour in zip(np.ndindex(2, 2), pattern, strict=True):
        raw[y::2, x::2] = bgr[y::2, x::2, "bgr".index(colour)]
    return raw


@pytest.mark.parametrize("height", [2, 6, 8])
def test_i420_matches_opencv(height):
    frame = noise(height * 3 // 2, 10)
    expected = cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_I420)
    for stored in frame, padded(frame), frame[::-1].copy()[::-1]:
        assert_allclose(fercore.to_bgr(stored, "i420").astype(int), expected, atol=1)


def test_nv24_is_nv12_with_chroma_for_every_pixel():
    nv12 = noise(12, 10)
    chroma = nv12[8:].reshape(4, 5, 2).repeat(2, 0).repeat(2, 1)
    expected = fercore.to_bgr(nv12, "nv12")[1:, 1:]
    nv24 = np.r_[nv12[1:8, 1:], chroma[1:, 1:].reshape(14, 9)]  # odd sizes are allowed
    for stored in nv24, padded(nv24):
        assert_array_equal(fercore.to_bgr(stored, "nv24"), expected)


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("shape", [(2, 2), (5, 7), (12, 2100)])
def test_bayer_colours_match_opencv(pattern, shape):
    raw = noise(*shape)
    code = getattr(cv2, f"COLOR_Bayer{pattern.upper()}2BGR")
    expected = cv2.cvtColor(np.pad(raw, 2, "reflect"), code)[2:-2, 2:-2]
    assert_array_equal(fercore.to_bgr(raw, f"bayer_{pattern}8"), expected)
    assert_array_equal(fercore.to_bgr(raw.astype("u2") << 4, f"bayer_{pattern}16"), expected)


@pytest.mark.parametrize("order", ["i420", "nv24", "bayer_grbg8", "bayer_bggr16"])
def test_a_face_is_found_in_camera_formats(order):
    bgr = portrait()[:400, :500]
    frame = {
        "i420": cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420),
        "nv24": np.pad(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), ((0, 800), (0, 0))),
        "bayer_grbg8": mosaic(bgr, "grbg"),
        "bayer_bggr16": mosaic(bgr.astype("u2") << 2, "bggr"),
    }[order]
    analyzer = fercore.Analyzer()
    (found,), (expected,) = analyzer.analyze(frame, order), analyzer.analyze(bgr)
    assert overlaps(found["box"][None], expected["box"][None]) > 0.9


@given(
    st.sampled_from([8, 10, 12, 14]),
    st.sampled_from([1, 3, 4]),
    st.sampled_from(["pixel", "scattered", "cluster", "row and column"]),
    st.integers(0, 99),
)
def test_hot_pixels_do_not_decide_the_depth(bits, channels, fault, seed):
    picture, rng = noise(96, 128, channels, seed=seed), np.random.default_rng(seed)
    hot, (y, x) = np.zeros((96, 128), bool), rng.integers(0, 90, 2)
    hot[y, x] = True
    if fault == "scattered":
        hot |= rng.random(hot.shape) < 0.005
    elif fault == "cluster":
        hot[y : y + 5, x : x + 5] = True
    elif fault == "row and column":
        hot[y] = hot[:, x] = True
    wide = picture.astype("u2") << (bits - 8)
    wide[hot], picture[hot] = 65535, 255
    wide[..., 3:] = 65535
    assert_array_equal(fercore.to_bgr(wide), fercore.to_bgr(picture))


@pytest.mark.parametrize("size", [(480, 640), (2000, 3000)])
def test_a_small_lit_face_in_the_dark_does_decide_it(size):
    wide, patch = np.zeros(size, "u2"), noise(24, 24) | 128
    wide[101:125, 203:227] = patch.astype("u2") << 8
    assert_array_equal(fercore.to_bgr(wide)[101:125, 203:227, 0], patch)


@pytest.mark.parametrize("shape", [(48, 48, 1), (48, 48, 3), (9, 9, 3), (48, 48, 4)])
def test_one_image_is_never_read_as_a_batch_of_its_rows(shape):
    image, analyzer = noise(*shape), fercore.Analyzer()
    for call in analyzer.classify, analyzer.embed, fercore.rsb, fercore.closing, fercore.otsu:
        with pytest.raises(ValueError, match="ambiguous"):
            call(image)
    assert len(analyzer.classify([image])) == len(analyzer.classify(image[None])) == 1


@pytest.mark.parametrize(
    ("shape", "order", "words"),
    [
        ((10, 8), "i420", "is not a i420"),
        ((9, 7), "i420", "even width"),
        ((10, 8), "nv24", "is not a nv24"),
        ((1, 8), "bayer_rggb8", "2x2"),
        ((8, 8), "bayer_rggb16", "is not a bayer"),
        ((8, 8), "x" * 9999, "^unknown pixel format; use one of"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_frame_that_does_not_fit_its_format_is_refused(shape, order, words):
    with pytest.raises(ValueError, match=words):
        fercore.to_bgr(noise(*shape), order)


def test_a_depth_can_be_stated_or_carried_over():
    dim = noise(20, 20) // 4
    wide = dim.astype("u2") << 4
    assert fercore.estimate_bit_depth(wide) == 10
    assert fercore.estimate_bit_depth(wide, previous=12) == 12
    assert_array_equal(fercore.to_bgr(wide, bit_depth=12), fercore.to_bgr(dim))
    with pytest.raises(ValueError, match="bit_depth"):
        fercore.to_bgr(wide, bit_depth=7)
