"""The main job, on a public-domain portrait."""

import json
import multiprocessing
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fercore
import ferpy
from tests import support
from tests.support import FACE_BOX, PORTRAIT, scene
from training.data import overlaps


def with_presence(least):
    return fercore.unpack_model(fercore.builtin_model_file()) | {"presence.least": least}


def found_at(faces, box):
    return len(faces) == 1 and overlaps(faces.boxes, np.array([box], float))[0, 0] > 0.6


def test_a_photo_gives_its_face():
    faces = ferpy.analyze(PORTRAIT)
    (face,) = faces
    assert found_at(faces, FACE_BOX)
    assert face.expression == "neutral"
    assert face.confidence == face.scores["neutral"] == faces.scores[0, 0]
    assert (
        tuple(face.scores)
        == faces.labels
        == ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt")
    )
    assert sum(face.scores.values()) == pytest.approx(1)
    assert_allclose(face.landmarks[:2], [(222, 192), (306, 189)], atol=9)
    assert (face.eyes_visible, face.mouth_visible, face.track_id) == (True, True, None)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2, 3), (48, 48), (480, 640, 3)])
def test_no_face_is_an_empty_result(analyzer, shape):
    for image in (
        np.zeros(shape, np.uint8),
        np.random.default_rng(0).integers(0, 256, shape, np.uint8),
    ):
        faces = analyzer.analyze(image)
        assert (len(faces), faces.boxes.shape, faces.scores.shape) == (0, (0, 4), (0, 8))
        assert analyzer.align(image).shape == (0, 128, 128, 3)
        assert faces.to_pandas().empty


@pytest.mark.parametrize("size", [32, 40, 55, 64, 90, 128, 300, 1100])
def test_faces_of_every_size(analyzer, size):
    scale = size / 202
    side = int(700 * scale) + 60
    frame = scene((support.portrait(scale), 33, 21), size=(side, side))
    assert found_at(analyzer.analyze(frame), FACE_BOX * scale + (33, 21, 33, 21))


def test_a_face_that_fills_twelve_megapixels(analyzer, portrait):
    faces = analyzer.analyze(cv2.resize(portrait[92:344, 167:356], (3000, 4000)))
    assert found_at(faces, (80, 220, 2940, 3800))


@pytest.mark.parametrize(("size", "min_face"), [(20, 16), (13, 10)])
def test_a_small_min_face_finds_smaller_faces(analyzer, size, min_face):
    frame = scene((support.portrait(size / 202), 50, 50), size=(200, 160))
    assert (
        len(analyzer.analyze(frame)),
        len(ferpy.Analyzer(min_face=min_face).analyze(frame)),
    ) == (0, 1)


@pytest.mark.parametrize("degrees", [-40, -20, 20, 40])
def test_a_tilted_face_is_read_upright(analyzer, portrait, degrees):
    turn = cv2.getRotationMatrix2D((262, 219), degrees, 1)
    (face,), (upright,) = (
        analyzer.analyze(cv2.warpAffine(portrait, turn, (512, 600))),
        analyzer.analyze(portrait),
    )
    assert_allclose(face.landmarks, upright.landmarks @ turn[:, :2].T + turn[:, 2], atol=9)
    assert face.expression == "neutral"


def test_a_dark_face(analyzer, portrait):
    assert found_at(analyzer.analyze(portrait // 10), FACE_BOX)


@pytest.mark.parametrize("left", [-94, 200, 472])
@pytest.mark.parametrize("top", [-62, 100, 322])
def test_a_face_at_any_edge_or_corner(analyzer, left, top):
    faces = analyzer.analyze(scene((support.portrait(0.5), left, top)))
    assert found_at(faces, (FACE_BOX / 2 + (left, top, left, top)).clip(0, (640, 480, 640, 480)))
    assert (faces.boxes >= 0).all() and (faces.boxes <= (640, 480, 640, 480)).all()


@pytest.mark.parametrize("side", [48, 128, 500])
def test_a_ready_made_crop(analyzer, portrait, side):
    crop = cv2.resize(analyzer.align(portrait)[0], (side, side), interpolation=cv2.INTER_AREA)
    assert ferpy.Analyzer(sensitivity=0).analyze(crop).expressions == ["neutral"]


def test_faces_come_largest_first_and_align_in_that_order(analyzer):
    frame = scene((support.portrait(0.3) // 2, 0, 0), (support.portrait(0.6), 300, 50))
    faces, crops = analyzer.analyze(frame), analyzer.align(frame)
    assert faces.boxes[0, 0] > 300 > faces.boxes[1, 0]
    assert crops.shape == (2, 128, 128, 3) and crops[0].mean() > 1.5 * crops[1].mean()
    assert crops[0, 64, 64, 2] > crops[0, 64, 64, 0]  # skin, in BGR
    assert_allclose(analyzer.classify(crops), faces.scores, atol=0.2)  # an ambiguous face
    left_eyes = analyzer.crop_to_image(faces) @ (0.3, 0.37, 1)
    assert_allclose(left_eyes, faces.landmarks[:, 0], atol=6)


def test_classify_takes_any_batch(analyzer, portrait):
    crop = analyzer.align(portrait)[0]
    gray, other = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), portrait[100:340:2, 170:350:3]
    expected = analyzer.classify([crop, other])
    assert_array_equal(analyzer.classify(np.stack([gray, gray])), expected[[0, 0]])
    assert_array_equal(ferpy.Analyzer(threads=2).classify([other, gray]), expected[::-1])
    assert analyzer.classify([]).shape == (0, 8)
    with pytest.raises(ValueError, match=r"pass \[image\]"):
        analyzer.classify(crop)


def test_own_boxes_and_detector(analyzer, portrait):
    boxes = [(0, 0, 60, 60), (160, 120, 370, 330)]
    faces = analyzer.analyze(portrait, boxes=boxes)
    assert_array_equal(faces.boxes, boxes)
    assert_allclose(faces.landmarks[1], analyzer.analyze(portrait).landmarks[0], atol=5)
    assert faces[0].detection_score < 0.5 < faces[1].detection_score
    assert faces.expressions == [None, "neutral"] and faces[0].quality == 0
    for unknown in faces.scores, faces.poses, faces.action_units, faces.meshes, faces.valences:
        assert np.isnan(unknown[0]).all() and not np.isnan(unknown[1]).any()
    assert_array_equal(
        ferpy.Analyzer(detector=lambda bgr: boxes).analyze(portrait).boxes, boxes[::-1]
    )
    assert not ferpy.Analyzer(detector=lambda bgr: ()).analyze(portrait)
    with pytest.raises(ValueError, match="x0 < x1"):
        analyzer.analyze(portrait, boxes=[(200, 200, 100, 100)])


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_turned_image_gives_the_same_face_in_its_own_coordinates(analyzer, degrees):
    upright = support.portrait(0.5)
    turned, expected = np.rot90(upright, degrees // 90), analyzer.analyze(upright)

    def moved(points):
        width, height = upright.shape[1::-1]
        for _ in range(degrees // 90):
            points, width, height = np.c_[points[:, 1], width - points[:, 0]], height, width
        return points

    for rotate in degrees, "auto":
        (face,) = ferpy.analyze(turned, rotate=rotate)
        assert (face.rotation, face.pose) == (degrees, expected[0].pose)
        assert face.scores == expected[0].scores
        assert_allclose(face.landmarks, moved(expected.landmarks[0]), atol=1e-3)
        assert_allclose(face.mesh[:, :2], moved(expected.meshes[0, :, :2]), atol=1e-3)
        corners = np.sort(moved(expected.boxes.reshape(2, 2)), 0)
        assert_allclose(face.box, corners.ravel(), atol=1e-3)
    own = ferpy.Analyzer(detector=lambda bgr: analyzer.analyze(bgr).boxes, rotate=degrees)
    assert_allclose(own.analyze(turned).landmarks[0], face.landmarks, atol=3)
    assert abs(own.align(turned) - analyzer.align(upright).astype(int)).mean() < 8


def test_the_threshold_is_the_least_detection_score():
    frame = cv2.GaussianBlur(support.portrait(0.3), None, 4)
    score = ferpy.analyze(frame, threshold=0.01).detection_scores.max()
    assert ferpy.analyze(frame, threshold=score - (1 - score) / 2)
    assert not ferpy.analyze(frame, threshold=(1 + score) / 2)


def test_the_face_network_rejects_what_a_credulous_detector_finds():
    noise = np.random.default_rng(0).integers(0, 256, (400, 400), np.uint8)
    frame = scene((support.portrait(0.4)[:150], 0, 0), size=(400, 550))
    frame[150:] = cv2.GaussianBlur(noise, None, 3)[..., None]
    trusting, wary = (
        ferpy.analyze(frame, threshold=1e-4, model=fercore.pack_model(with_presence(least)))
        for least in (0.0, 0.8)
    )
    assert 0 < len(wary) < len(trusting) / 2
    assert any(found_at(wary[[index]], FACE_BOX * 0.4) for index in range(len(wary)))


def test_sensitivity_moves_scores_away_from_neutral(portrait):
    scores = [ferpy.analyze(portrait, sensitivity=value).scores[0, 0] for value in (0, 1, 2)]
    assert scores[0] > scores[1] > scores[2]


def test_a_stated_bit_depth_is_used(analyzer):
    dim = support.portrait(0.4) // 4
    wide, stated = dim.astype(np.uint16) << 4, ferpy.Analyzer(bit_depth=12)
    expected = analyzer.analyze(dim)
    assert stated.analyze(wide)[0] == expected[0] != analyzer.analyze(wide)[0]
    assert_array_equal(stated.align(wide), analyzer.align(dim))
    assert_array_equal(stated.tracker().update(wide, 0).qualities, expected.qualities)
    assert analyzer.tracker().update(wide, 0, bit_depth=12).qualities == expected.qualities


def test_a_detector_file(tmp_path, portrait):
    tensors = fercore.unpack_model(fercore.builtin_detector_file())
    (tmp_path / "shy.fer").write_bytes(fercore.pack_model(tensors | {"refiner.threshold": 20.0}))
    shy = ferpy.Analyzer(detector=tmp_path / "shy.fer", sensitivity=0.5, rotate="auto")
    copy = pickle.loads(pickle.dumps(shy))
    assert not copy.analyze(portrait) and not copy.tracker().update(portrait, 0)
    assert copy.settings == json.loads(json.dumps(shy.settings))
    assert copy.settings["detector"] != ferpy.Analyzer().settings["detector"]


def test_a_detector_file_needs_no_screener(analyzer, portrait):
    tensors = fercore.unpack_model(fercore.builtin_detector_file())
    file = fercore.pack_model({k: v for k, v in tensors.items() if not k.startswith("screener")})
    boxes = ferpy.Analyzer(detector=file).analyze(portrait).boxes
    np.testing.assert_allclose(boxes, analyzer.analyze(portrait).boxes, atol=8)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("threshold", [0, 1, np.nan]),
        ("sensitivity", [-1, 3, np.nan]),
        ("rotate", [45, -1, -90, 360, "left"]),
        ("bit_depth", [7, 17]),
    ],
)
def test_senseless_options_are_refused(name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            ferpy.Analyzer(**{name: value})


def test_every_instruction_set_gives_the_same_bits(instruction_set, portrait):
    def everything():
        faces = ferpy.analyze(portrait, regions=True)
        return faces.records.tobytes(), faces.meshes.tobytes()

    fercore.use_instruction_set("portable")
    try:
        expected = everything()
    finally:
        fercore.use_instruction_set(instruction_set)
    assert everything() == expected


def test_the_environment_forces_an_instruction_set(monkeypatch):
    monkeypatch.setenv("FERCORE_SIMD", "portable")
    assert b"portable (of" in subprocess.check_output(support.command("info"))
    monkeypatch.setenv("FERCORE_SIMD", "mmx")
    assert b"'mmx'" in subprocess.run(support.command("info"), capture_output=True).stderr


def test_threads_order_and_pickling_change_nothing(analyzer):
    frames = [scene((support.portrait(0.3 + i / 20), 9 * i, 0), size=(500, 900)) for i in range(6)]
    expected = [analyzer.analyze(frame).records.tobytes() for frame in frames]
    copy = pickle.loads(pickle.dumps(ferpy.Analyzer(threads=3)))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(copy.analyze, frames[::-1] * 3))
    assert [pickle.loads(pickle.dumps(faces)).records.tobytes() for faces in results] == expected[
        ::-1
    ] * 3


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_other_processes(method):
    analyzer = ferpy.Analyzer(threads=2)
    expected = analyzer.analyze(PORTRAIT)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_array_equal(pool.apply(analyzer.analyze, [PORTRAIT]).scores, expected.scores)


def test_arrays_are_not_copied(analyzer):
    frame = np.zeros((1000, 1200, 3), np.uint8)
    analyzer.analyze(frame)
    tracemalloc.start()
    for view in frame, frame[100:900, 50:-50], frame[::-1], frame[..., ::-1]:
        analyzer.analyze(view)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


@pytest.mark.parametrize("work", ["analyze", "locate", "track", "meshes", "load"])
def test_the_gil_is_released(analyzer, portrait, work):
    frame, usual = np.zeros((3000, 4000), np.uint8), sys.getswitchinterval()
    call = {
        "analyze": (analyzer.core.analyze, frame),
        "locate": (analyzer.core.locate, frame),
        "track": (fercore.Tracker(analyzer.core).update, frame, 0),
        "meshes": (analyzer.core.model.meshes, analyzer.analyze(portrait).records.repeat(2000)),
        "load": (fercore.Model, fercore.builtin_model_file()),
    }[work]
    sys.setswitchinterval(60)  # so only a call that lets go can let this thread run
    try:
        with ThreadPoolExecutor(1) as pool:
            assert any(not pool.submit(*call).done() for _ in range(10))
    finally:
        sys.setswitchinterval(usual)


def test_heavy_libraries_load_only_when_used():
    script = f"import sys, ferpy.cli; ferpy.analyze({str(PORTRAIT)!r}); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"av", "cv2", "matplotlib", "pandas", "pillow_heif", "sklearn", "torch"}
