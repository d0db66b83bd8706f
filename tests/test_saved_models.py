import ast
import json
import pickle
import re
import zlib
from pathlib import Path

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

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
VERSION_1 = Path(__file__).parent / "saved_models" / "v1"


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


@pytest.mark.parametrize("method", ["embedding", "merged", "rsb", "polynomials"])
def test_version_1_files_still_predict_the_same(method):
    """These files are a promise to users: never write them again."""
    expected = json.loads((VERSION_1 / "predictions.json").read_text())[method]
    analyzer = ferpy.Analyzer(VERSION_1 / f"{method}.fer")
    assert analyzer.labels == ("stretched", "upright")
    assert_allclose(analyzer.classify(drawn_crops()), expected, atol=1e-5)


@pytest.mark.parametrize(
    "steps",
    [
        [ferpy.Embedding()],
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


def test_a_failed_save_leaves_the_old_file(photos, tmp_path, monkeypatch):
    _, crops, labels = photos
    path = tmp_path / "m.fer"
    path.write_text("old")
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
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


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
        + numbers([1, 2, 1]).tobytes()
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
    assert len(fercore.builtin_model_file()) + len(fercore.builtin_detector_file()) < 2_000_000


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
