"""Images as people really have them."""

import base64
import io
import os
import struct
import traceback
import zlib
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import fercore
import ferpy
from ferpy.images import read_image
from tests.support import PORTRAIT


@pytest.fixture(scope="module")
def clean(portrait):
    return ferpy.analyze(portrait)


def assert_alike(faces, clean, lossy=False):
    assert faces.expressions == clean.expressions
    assert_allclose(faces.boxes, clean.boxes, atol=5 if lossy else 0)
    assert_allclose(faces.scores, clean.scores, atol=0.25 if lossy else 0)


def encoded(image, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":  # without registering its reader, which would stand in for ferpy's
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def gray(bgr):
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)


ARRAYS = {
    "gray": lambda x: (gray(x), "bgr"),
    "one channel": lambda x: (gray(x)[..., None], "bgr"),
    "rgb": lambda x: (x[..., ::-1].copy(), "rgb"),
    "reversed channels": lambda x: (x[..., ::-1], "rgb"),
    "bgra": lambda x: (cv2.cvtColor(x, cv2.COLOR_BGR2BGRA), "bgr"),
    "three of four": lambda x: (cv2.cvtColor(x, cv2.COLOR_BGR2RGBA)[..., :3], "rgb"),
    "fortran": lambda x: (np.asfortranarray(x), "bgr"),
    "planar": lambda x: (x.transpose(2, 0, 1).copy().transpose(1, 2, 0), "bgr"),
    "bottom up": lambda x: (x[::-1].copy()[::-1], "bgr"),
    "right to left": lambda x: (x[:, ::-1].copy()[:, ::-1], "bgr"),
    "every other": lambda x: (x.repeat(2, 0).repeat(2, 1)[::2, ::2], "bgr"),
    "16 bits": lambda x: (x.astype(np.uint16) * 257, "bgr"),
    "12 bits": lambda x: (gray(x).astype(np.uint16) << 4, "bgr"),
    "10 bits": lambda x: (gray(x).astype(np.uint16) << 2, "bgr"),
    "big-endian": lambda x: ((gray(x).astype(np.uint16) << 8).astype(">u2"), "bgr"),
    "floats to 1": lambda x: (x / 255, "bgr"),
    "floats to 255": lambda x: (x.astype(np.float32), "bgr"),
    "floats to 4095": lambda x: (gray(x) * 16.0, "bgr"),
    "half floats": lambda x: ((x / 255).astype(np.float16), "bgr"),
    "plain integers": lambda x: (x.astype(int), "bgr"),
    "tensor": lambda x: (type("Tensor", (), {"__array__": lambda *_, **__: x / 255})(), "bgr"),
    "nv12": lambda x: (np.pad(gray(x), ((0, 300), (0, 0))), "nv12"),
    "yuyv": lambda x: (np.dstack([gray(x), x[..., 0]]), "yuyv"),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_arrays_in_any_layout(portrait, clean, name):
    assert_alike(ferpy.analyze(*ARRAYS[name](portrait)), clean)


@pytest.mark.parametrize("order", ["nv12", "nv21", "yuyv", "uyvy"])
def test_camera_colours_match_opencv(order):
    frame = np.random.default_rng(0).integers(
        16, 236, (12, 10) if "nv" in order else (8, 10, 2), np.uint8
    )
    expected = cv2.cvtColor(frame, getattr(cv2, f"COLOR_YUV2BGR_{order.upper()}"))
    assert_allclose(fercore.to_bgr(frame, order).astype(int), expected, atol=1)


def test_paths_bytes_and_pil_images(clean, tmp_path):
    odd_name = tmp_path / os.fsdecode(b"-\xff \n*\xe5\x86\x99.txt")
    odd_name.write_bytes(PORTRAIT.read_bytes())
    for source in PORTRAIT, str(odd_name), PORTRAIT.read_bytes(), bytearray(PORTRAIT.read_bytes()):
        assert_alike(ferpy.analyze(source), clean)
    assert_alike(ferpy.analyze(Image.open(PORTRAIT)), clean)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation(clean, kind, orientation):
    undo = {
        2: "FLIP_LEFT_RIGHT",
        3: "ROTATE_180",
        4: "FLIP_TOP_BOTTOM",
        5: "TRANSPOSE",
        6: "ROTATE_90",
        7: "TRANSVERSE",
        8: "ROTATE_270",
    }
    image, exif = Image.open(PORTRAIT).convert("RGB"), Image.Exif()
    if orientation in undo:
        image = image.transpose(Image.Transpose[undo[orientation]])
    exif[0x0112] = orientation
    options = {"TIFF": {}, "HEIF": {"quality": 70, "enc_params": {"preset": "ultrafast"}}}.get(
        kind, {"quality": 92}
    )
    file = encoded(image, kind, exif=exif.tobytes(), **options)
    assert_alike(ferpy.analyze(file), clean, lossy=True)
    opener = pillow_heif.HeifImageFile if kind == "HEIF" else Image.open
    assert_alike(ferpy.analyze(opener(io.BytesIO(file))), clean, lossy=True)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("L", "PNG"),
        ("LA", "PNG"),
        ("P", "GIF"),
        ("RGBA", "PNG"),
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("YCbCr", "TIFF"),
        ("LAB", "TIFF"),
        ("I", "TIFF"),
        ("F", "TIFF"),
        ("RGB", "BMP"),
        ("RGB", "PPM"),
        ("RGB", "JPEG2000"),
    ],
)
def test_colour_modes_and_formats(clean, mode, kind):
    image = Image.open(PORTRAIT).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert_alike(ferpy.analyze(encoded(image, kind)), clean, lossy=True)


@pytest.mark.parametrize(
    ("suffix", "dtype", "gain"),
    [
        (".png", "u2", 257),
        (".png", "u2", 16),
        (".tiff", "u2", 4),
        (".tiff", "f4", 1 / 255),
        (".pgm", "u2", 257),
    ],
)
def test_bit_depths(portrait, clean, suffix, dtype, gain):
    assert_alike(
        ferpy.analyze(cv2.imencode(suffix, gray(portrait).astype(dtype) * gain)[1].tobytes()), clean
    )


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".ppm"])
@pytest.mark.parametrize("gain", [257, 16, 4])
def test_deep_colour(portrait, clean, suffix, gain):
    assert_alike(
        ferpy.analyze(cv2.imencode(suffix, portrait.astype("u2") * gain)[1].tobytes()), clean
    )


@pytest.mark.parametrize(
    "content",
    [b"", b"not an image", PORTRAIT.read_bytes()[:300], PORTRAIT.read_bytes()[:30000]],
    ids=len,
)
def test_a_bad_file_is_named(tmp_path, content):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(ValueError, match=r"bad\.jpg"):
        ferpy.analyze(tmp_path / "bad.jpg")
    with pytest.raises(FileNotFoundError, match=r"missing\.jpg"):
        ferpy.analyze(tmp_path / "missing.jpg")


@pytest.mark.parametrize(
    ("image", "error", "words"),
    [
        (None, TypeError, "NoneType"),
        (np.zeros((9, 9), complex), TypeError, "complex128"),
        (np.linspace(-1, 1, 81).reshape(9, 9), ValueError, "normalised"),
        (np.broadcast_to(0.0, (60000, 60000)), ValueError, "limit"),
        (io.StringIO("text"), TypeError, "binary"),
        (np.zeros(9, np.uint8), ValueError, r"\(9,\)"),
        (np.zeros((3, 9, 9), np.uint8), ValueError, r"\(3, 9, 9\)"),
        (np.zeros((0, 9), np.uint8), ValueError, "empty"),
        (np.broadcast_to(np.uint8(0), (60000, 60000)), ValueError, "limit"),
    ],
)
def test_an_array_that_is_no_image(image, error, words):
    with pytest.raises(error, match=words):
        ferpy.analyze(image)


def test_deep_colour_is_turned_upright_too(portrait, clean):
    exif = Image.Exif()
    exif[0x0112] = 6
    chunk = b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0")
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    png = cv2.imencode(".png", np.rot90(portrait).astype("u2") * 257)[1].tobytes()
    assert_alike(ferpy.analyze(png[:33] + chunk + png[33:]), clean)


def png_header(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n\0\0\0\r"
        + header
        + struct.pack(">I", zlib.crc32(header))
        + b"\0\0\0\0IDAT"
    )


@pytest.mark.filterwarnings("error")
def test_the_pixel_limit_is_read_from_the_header():
    for size in (16000, 16000), (60000, 60000), (70000, 10):
        with pytest.raises(ValueError, match="limit of 250 megapixels"):
            ferpy.analyze(png_header(*size))
    with pytest.raises(ValueError, match="truncated"):  # a phone's 200 megapixels get decoded
        ferpy.analyze(png_header(16320, 12240))


def test_pillows_limit_holds_for_other_threads_meanwhile(clean):
    def host():
        with pytest.raises(Image.DecompressionBombError):
            Image.open(io.BytesIO(png_header(16320, 12240)))

    class Watched(io.BytesIO):
        def read(self, *size):
            pool.submit(host).result()
            return super().read(*size)

    with ThreadPoolExecutor(1) as pool:
        assert_alike(ferpy.analyze(Watched(PORTRAIT.read_bytes())), clean)
    host()


def test_a_jpeg_with_clipped_colours_gives_the_luma_of_its_array():
    jpeg = encoded(
        Image.fromarray(np.random.default_rng(0).choice(np.uint8([0, 255]), (300, 300, 3))), "JPEG"
    )
    expected = cv2.cvtColor(read_image(jpeg)[0], cv2.COLOR_RGB2GRAY)
    assert_array_equal(read_image(jpeg, colour=False)[0], expected)


def test_the_callers_image_is_left_alone():
    image = Image.open(PORTRAIT)
    before = np.array(Image.open(PORTRAIT))
    ferpy.annotate(image, ferpy.analyze(image))
    assert_array_equal(image, before)


def test_open_files_are_read_and_left_open(clean):
    written = io.BytesIO()
    written.write(PORTRAIT.read_bytes())
    with open(PORTRAIT, "rb") as file:
        for source in file, written, SimpleNamespace(read=PORTRAIT.read_bytes):  # as a response is
            assert_alike(ferpy.analyze(source), clean)
        assert not file.closed and not written.closed


@pytest.mark.parametrize("white", [1, 255])
def test_a_few_wild_floats_decide_nothing(portrait, white):
    floats = portrait * (white / 255)
    floats[0, :4] = [[np.nan], [np.inf], [-np.inf], [1e30]]
    assert_array_equal(read_image(floats)[0][1:], portrait[1:])


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".ppm"])
def test_a_hot_pixel_in_ten_bits_hides_nothing(portrait, clean, suffix):
    deep = portrait.astype("u2") * 4
    deep[0, 0] = 65535
    assert_alike(ferpy.analyze(cv2.imencode(suffix, deep)[1].tobytes()), clean, lossy=True)


@pytest.mark.parametrize("magic", [b"P5", b"P6"])
def test_a_ppms_stated_white_is_believed(portrait, magic):
    dim = (portrait if magic == b"P6" else gray(portrait)) // 8
    samples = (dim * (1023 / 255)).round().astype(">u2")
    file = b"%s %d %d 1023\n" % (magic, *dim.shape[1::-1]) + samples.tobytes()
    assert_array_equal(read_image(file)[0].squeeze(), dim)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("layout", [{}, {"tile": (16, 16)}, {"byteorder": ">"}], ids=str)
def test_every_bit_of_a_deep_tiff_is_read(compression, layout):
    rgb = np.random.default_rng(0).integers(0, 2**16, (40, 50, 3), np.uint16)
    tifffile.imwrite(file := io.BytesIO(), rgb, compression=compression, **layout)
    assert_array_equal(read_image(file)[0], rgb)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_mistyped_exif_tag_does_not_stop_the_turn(clean, kind):
    tags = struct.pack("<HHII", 274, 3, 1, 6) + struct.pack("<HHI4s", 282, 2, 3, b"72")
    tags += struct.pack("<HHII", 296, 3, 1, 2)
    exif = b"Exif\0\0II*\0\x08\0\0\0\x03\0" + tags + bytes(4)
    stored = Image.open(PORTRAIT).transpose(Image.Transpose.ROTATE_90)
    assert_alike(ferpy.analyze(encoded(stored, kind, exif=exif, quality=92)), clean, lossy=True)


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow remarks on some
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP"]),
    st.sampled_from([b"", b"II*\0\x08\0\0\0", b"MM\0*\0\0\0\x08\0\x01\x01\x12"]),
    st.binary(min_size=1, max_size=40),
)
def test_garbage_exif_is_no_obstacle(kind, opening, garbage):
    file = encoded(Image.new("RGB", (8, 8)), kind, exif=b"Exif\0\0" + opening + garbage)
    assert read_image(file)[0].shape == (8, 8, 3)


@pytest.mark.parametrize("prefix", ["data:image/jpeg;base64,", ""])
@pytest.mark.parametrize("method", ["analyze", "stream"])
def test_no_message_quotes_a_whole_photo(analyzer, prefix, method):
    text = prefix + base64.b64encode(PORTRAIT.read_bytes()).decode()
    with pytest.raises(OSError) as raised:
        getattr(analyzer, method)(text)
    assert len(str(raised.value)) < 250
    assert text[200:300] not in "".join(traceback.format_exception(raised.value))
