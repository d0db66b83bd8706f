import ast
import json
import pickle
import re
import shutil
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fercore
import ferpy
from ferpy.methods.covers import covers_among
from tests.support import jittered
from tests.test_covered_faces import masked, shaded

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
VERSION_1, VERSION_2 = (Path(__file__).parent / "saved_models" / name for name in ("v1", "v2"))


@pytest.fixture(scope="module")
def photos(analyzer, labelled_folder):
    paths = sorted(labelled_folder.glob("*/*"))
    return paths, np.array([analyzer.align(path)[0] for path in paths]), ["😀", "a b", "=c"] * 4


def drawn_crops():
    """Face-like patterns in integer arithmetic, so that no library's version can change them."""
    y, x = np.indices((128, 128))
    crops = []
    for k in range(4):
        brows = (abs(y - 33 - k - abs(abs(x - 64) - 22) // 4) < 3) & (abs(abs(x - 64) - 22) < 14)
        eyes = (abs(x - 64) - 22) ** 2 + 4 * (y - 50) ** 2 < 50
        mouth = (x - 64) ** 2 * (k + 1) + 30 * (y - 96) ** 2 < 400 * (k + 1)
        gray = 150 + x // 4 - y // 5 - 100 * (brows | eyes | mouth)
        crops.append(np.dstack([gray - 20, gray, gray + 30]))
    return np.array(crops, np.uint8)


@pytest.mark.parametrize(
    "file",
    [VERSION_1 / f"{name}.fer" for name in "embedding merged rsb polynomials".split()]
    + [
        VERSION_2 / f"{name}.fer"
        for name in "embedding merged rsb polynomials units network".split()
    ],
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
def test_saved_files_still_predict_the_same(file):
    """These files are a promise to users: never write them again."""
    expected = json.loads(file.with_name("predictions.json").read_text())[file.stem]
    analyzer = ferpy.Analyzer(file)
    assert analyzer.labels == ("stretched", "upright")
    assert_allclose(analyzer.classify(drawn_crops()), expected, atol=1e-5)


@pytest.mark.parametrize(
    "steps",
    [
        [ferpy.Embedding()],
        [ferpy.ActionUnitFeatures(), StandardScaler()],
        [ferpy.MergedImage("mouth", "otsu", width=9)],
        [ferpy.RelativeSubImages((4, 5), "all", False, 3), StandardScaler()],
        [ferpy.ContourPolynomials(step=2), StandardScaler()],
        [
            ferpy.ContourPolynomials("coefficients", "paper", "newton"),
            SimpleImputer(strategy="median", keep_empty_features=True),
            StandardScaler(),
        ],
    ],
    ids=repr,
)
def test_the_core_predicts_what_the_pipeline_does(photos, steps, tmp_path):
    paths, crops, labels = photos
    pipeline = make_pipeline(
        *steps, ferpy.MLPClassifier((20, 9), "tanh", max_iter=9, random_state=0)
    ).fit(crops, labels)
    ferpy.save_model(pipeline, tmp_path / "m.fer")
    analyzer = ferpy.Analyzer(tmp_path / "m.fer")
    (tmp_path / "m.fer").unlink()
    analyzer = pickle.loads(pickle.dumps(analyzer))
    assert analyzer.labels == tuple(pipeline.classes_)
    with_blank = np.r_[crops, 0 * crops[:1]]
    assert_allclose(analyzer.classify(with_blank), pipeline.predict_proba(with_blank), atol=1e-4)
    assert_array_equal(analyzer.analyze(paths[0]).scores, analyzer.classify(crops[:1]))
    for others in crops[:3, 10:58, 20:68, 1], crops[:3].repeat(3, 1).repeat(2, 2):
        assert_allclose(analyzer.classify(others), pipeline.predict_proba(others), atol=1e-4)


def test_a_model_is_framed_as_its_crops_were_whichever_model_aligned_them(photos, tmp_path):
    paths, _, labels = photos
    first_release = fercore.unpack_model((VERSION_1 / "merged.fer").read_bytes())
    framing = first_release["crop.landmarks"]
    assert_allclose(fercore.ALIGNED_LANDMARKS.ravel(), framing.ravel(), 1e-6)  # pickles rely on it
    other = ferpy.Analyzer(fercore.pack_model(first_release | {"crop.landmarks": 0.8 * framing}))
    crops = [other.align(path)[0] for path in paths]
    pipeline = make_pipeline(ferpy.MergedImage(), ferpy.MLPClassifier(max_iter=3))
    ferpy.save_model(pipeline.fit(crops, labels), tmp_path / "m.fer")
    scores = ferpy.Analyzer(tmp_path / "m.fer").analyze(paths[0]).scores
    assert_allclose(scores, pipeline.predict_proba(crops[:1]), atol=1e-4)


@pytest.mark.parametrize("masks", [0, 2, 5])
def test_masked_faces_are_read_only_after_training_on_them(
    analyzer, portrait, labelled_folder, tmp_path, masks
):
    data = shutil.copytree(labelled_folder, tmp_path / "data")
    for seed in range(masks):
        cv2.imwrite(str(data / "upright" / f"mask{seed}.jpg"), jittered(masked(portrait), seed))
    samples = ferpy.read_dataset(data).samples
    pipeline = make_pipeline(ferpy.MergedImage(), ferpy.MLPClassifier(max_iter=1))
    pipeline.fit([analyzer.align(s.image)[0] for s in samples], [s.label for s in samples])
    ferpy.save_model(pipeline, tmp_path / "saved.fer")
    assert ferpy.train(data, tmp_path / "trained.fer", "merged").covers == (False, masks == 5)
    for name in "saved.fer", "trained.fer":
        model = ferpy.Analyzer(tmp_path / name)
        assert (model.analyze(masked(portrait))[0].expression is not None) == (masks == 5)
        assert model.analyze(shaded(portrait))[0].expression is None
        assert model.analyze(portrait)[0].expression is not None


@pytest.mark.parametrize(
    ("covered", "of_that_label", "counts"), [(2, 2, False), (3, 10, True), (30, 1000, False)]
)
def test_stray_covers_do_not_count(covered, of_that_label, counts):
    visibilities = np.ones((2000, 2))
    visibilities[:covered, 0] = 0
    assert covers_among(visibilities, np.arange(2000) < of_that_label) == (counts, False)


def test_a_failed_save_leaves_the_old_file(photos, tmp_path, monkeypatch):
    _, crops, labels = photos
    path = tmp_path / "m.fer"
    path.write_bytes(old := (VERSION_1 / "rsb.fer").read_bytes())
    with pytest.raises(ValueError, match="MLPClassifier"):
        ferpy.save_model(make_pipeline(ferpy.MergedImage(), SVC()).fit(crops, labels), path)

    def full_disk(_):
        raise OSError("no space left")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        ferpy.save_model(
            make_pipeline(ferpy.MergedImage(), ferpy.MLPClassifier(max_iter=1)).fit(crops, labels),
            path,
        )
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], old)


def test_a_network_is_not_replaced_by_a_users_model(photos, tmp_path):
    pipeline = make_pipeline(ferpy.MergedImage(), ferpy.MLPClassifier(max_iter=1)).fit(*photos[1:])
    path = shutil.copy(VERSION_2 / "network.fer", tmp_path)
    with pytest.raises(FileExistsError, match="overwrite"):
        ferpy.save_model(pipeline, path)
    ferpy.save_model(pipeline, path, overwrite=True)
    assert ferpy.Analyzer(path).labels == tuple(pipeline.classes_)


@given(st.data())
def test_any_damage_is_a_clear_error(data):
    file = bytearray((VERSION_1 / "polynomials.fer").read_bytes())
    at = data.draw(st.integers(0, len(file) - 1))
    with pytest.raises(ferpy.ModelError):
        ferpy.Analyzer(bytes(file[:at]))
    file[at] ^= data.draw(st.integers(1, 255))
    with pytest.raises(ferpy.ModelError, match=r"damaged|not a fercore model"):
        ferpy.Analyzer(bytes(file))


def test_the_container_is_as_documented(tmp_path):
    file = fercore.pack_model({"a": "é", "b": np.int8([[1, -2]])})
    numbers = np.uint32
    body = (
        b"FERCORE\0"
        + numbers([2, 2, 1]).tobytes()
        + b"a"
        + numbers([0, 1, 2]).tobytes()
        + "é".encode()
    )
    body += numbers([1]).tobytes() + b"b" + numbers([1, 2, 1, 2]).tobytes() + b"\x01\xfe"
    assert file == body + numbers([zlib.crc32(body)]).tobytes()
    (tmp_path / "new.fer").write_bytes(file[:8] + b"\x09" + file[9:])
    with pytest.raises(ValueError, match=r"new\.fer: .* version 9.*upgrade"):
        ferpy.Analyzer(tmp_path / "new.fer")


def test_the_built_in_models_are_small():
    assert (
        len(fercore.builtin_model_file()) + len(fercore.builtin_detector_file()) < 2_500_000
    )  # so that the library stays under 3.5 MB


def test_the_stubs_match_the_module():
    stubs = ast.parse(Path(fercore.__file__).with_name("_core.pyi").read_text())
    functions = {node.name: node for node in stubs.body if isinstance(node, ast.FunctionDef)}
    assert set(functions) == {
        name
        for name, value in vars(fercore._core).items()
        if type(value) is type(len) and name[0] != "_"
    }
    for name, node in functions.items():
        signature = getattr(fercore, name).__doc__.splitlines()[0]
        assert re.findall(r"(\w+): ", signature) == [argument.arg for argument in node.args.args], (
            name
        )
