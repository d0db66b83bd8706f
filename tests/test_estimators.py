import pickle
import warnings

import cv2
import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import fercore
import ferpy
from tests.support import shared
from training.measure_methods import london_curves

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
FEATURES = [
    ferpy.MergedImage(),
    ferpy.RelativeSubImages(),
    ferpy.ContourPolynomials(),
    ferpy.Embedding(),
    ferpy.ActionUnitFeatures(),
    ferpy.GaborFeatures(),
    ferpy.Pixels(),
]


@pytest.fixture(scope="module")
def faces(analyzer, labelled_folder):
    paths = sorted(labelled_folder.glob("*/*"))
    return np.array([analyzer.align(path)[0] for path in paths]), [
        path.parent.name for path in paths
    ]


@parametrize_with_checks(
    [ferpy.MLPClassifier(), ferpy.RegionVotingClassifier(), ferpy.ActionUnitEncoder()]
)
def test_scikit_learns_checks(estimator, check, monkeypatch):
    if check.func.__name__ == "check_array_api_input":  # it skips itself without this
        monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize("features", FEATURES, ids=repr)
def test_features_work_in_search_clone_and_pickle(faces, features):
    crops, labels = faces
    pipeline = make_pipeline(clone(features), StandardScaler(), ferpy.MLPClassifier(random_state=0))
    search = GridSearchCV(pipeline, {"mlpclassifier__alpha": [1e-4, 1e-2]}, cv=2).fit(crops, labels)
    if not isinstance(features, ferpy.ActionUnitFeatures):  # which need not tell these apart
        assert search.score(crops, labels) > 0.9
    assert_array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(crops), search.predict_proba(list(crops))
    )
    small_and_gray = [cv2.resize(crop[..., 1], (48, 56)) for crop in crops]
    assert features.transform(small_and_gray).shape == features.transform(crops).shape
    assert_array_equal(features.transform(crops[:2] / 255), features.transform(crops[:2]))


@pytest.mark.parametrize(
    "features", [*FEATURES, ferpy.ContourPolynomials("coefficients")], ids=repr
)
def test_features_name_their_columns(faces, features):
    crops, labels = faces[0][5:7], faces[1][5:7]
    pipeline = make_pipeline(clone(features), StandardScaler()).set_output(transform="pandas")
    table = pipeline.fit(crops, labels)[0].transform(crops)
    assert list(table) == list(pipeline.get_feature_names_out()) and table.columns.is_unique
    assert_array_equal(table, features.transform(crops))


def test_names_say_what_the_columns_hold(faces):
    crop = faces[0][0]
    *cubic, left, _ = fercore.find_contours(crop)[0][1]
    points, coefficients = (
        ferpy.ContourPolynomials(output).set_output(transform="pandas").transform([crop]).iloc[0]
        for output in ("points", "coefficients")
    )
    assert (points["right_eyebrow_x0"], coefficients["right_eyebrow_c2"]) == (left, cubic[2])
    units = ferpy.ActionUnitFeatures()
    names = units.get_feature_names_out()
    assert "AU12" in names[units.regions["mouth"]] and "AU04" in names[units.regions["eyes"]]


def test_features_serve_a_regression_on_crops_that_come_once(faces):
    crops, targets = faces[0], np.arange(24.0).reshape(12, 2)
    model = make_pipeline(ferpy.MergedImage(), LinearRegression()).fit(iter(crops), targets)
    assert_allclose(model.predict(crops), targets, atol=0.01)


def test_a_pickle_keeps_its_network(faces, monkeypatch):
    crops = faces[0][:2]
    fitted, unfitted = (pickle.dumps(x) for x in (ferpy.Embedding().fit(crops), ferpy.Embedding()))
    before = ferpy.Embedding().transform(crops)
    network = fercore.unpack_model(fercore.builtin_model_file())
    changed = fercore.pack_model(network | {"embedding.scale": 2 * network["embedding.scale"]})
    monkeypatch.setattr(fercore, "builtin_model_file", lambda: changed)
    assert_allclose(ferpy.Embedding().transform(crops), 2 * before)
    for saved in fitted, unfitted:
        assert_array_equal(pickle.loads(saved).transform(crops), before)


def test_pickles_of_the_first_release(faces, monkeypatch):
    crops, labels = faces
    mlp = ferpy.MLPClassifier(max_iter=1).fit(ferpy.Embedding().transform(crops), labels)
    del mlp.warm_start, mlp.power_t
    with monkeypatch.context() as patch:
        patch.setattr(ferpy.Embedding, "__getstate__", lambda self: vars(self))
        saved = pickle.dumps(make_pipeline(ferpy.Embedding(), mlp))
    pipeline = pickle.loads(saved)
    with (
        pytest.warns(match="framed faces differently"),
        pytest.raises(ValueError, match="without its network"),
    ):
        pickle.loads(pickle.dumps(pipeline)).predict(crops)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*framed")
        assert len(pickle.loads(pickle.dumps(pipeline.fit(crops, labels))).predict(crops)) == 12


@pytest.mark.parametrize("features", [ferpy.MergedImage(), ferpy.RelativeSubImages()], ids=repr)
def test_default_features_follow_the_lighting(faces, features):
    crops = faces[0]
    for relit in crops // 3, crops // 2 + 120:
        assert_allclose(features.transform(relit), features.transform(crops), atol=0.08)


def test_curves_follow_drawn_brows_and_lips():
    face, x = np.full((128, 128, 3), (150, 170, 210), np.uint8), np.linspace(0, 1)
    brow, bulge = 33 - 16 * x * (1 - x), 4 * x * (1 - x)
    for xs, ys, colour, width in [
        (23 + 32 * x, brow, (40,) * 3, 3),
        (73 + 32 * x, brow, (40,) * 3, 3),
    ]:
        cv2.polylines(face, [np.c_[xs, ys].astype(np.int32)], False, colour, width)
    outline = np.r_[np.c_[44 + 40 * x, 96 - 6 * bulge], np.c_[84 - 40 * x, 96 + 9 * bulge]]
    cv2.fillPoly(face, [outline.astype(np.int32)], (110, 110, 190))
    cv2.line(face, (44, 96), (84, 96), (30, 30, 60), 2)
    for picture in face, cv2.resize(face, (300, 300)):
        curves = fercore.find_contours(picture)[0]
        heights = [
            128 * np.polyval(curve[3::-1], at / 128)
            for curve, at in zip(curves, (39, 89, 64, 64), strict=True)
        ]
        assert_allclose(heights, (29, 29, 90, 105), atol=1.6)
    assert np.isfinite(
        ferpy.ContourPolynomials(segmentation="paper", fit_by="newton").transform([face])
    ).all()


def test_curves_follow_real_brows_and_lips(analyzer):
    shared()
    figures = london_curves(analyzer)["even-numbered"]
    assert figures["found"] >= 0.95 and figures["median_error"] < 0.04


def test_a_part_that_is_not_there_is_nan_and_the_face_is_still_classified(faces):
    crops, labels = faces
    no_mouth = crops[:1].copy()
    no_mouth[:, 60:] = 150
    row = ferpy.ContourPolynomials().transform(no_mouth)[0]
    assert np.isfinite(row[:40]).all() and np.isnan(row[40:]).all()
    for segmentation in "adaptive", "paper":
        assert np.isnan(
            ferpy.ContourPolynomials("coefficients", segmentation).transform(0 * crops)
        ).all()
    model = make_pipeline(ferpy.ContourPolynomials(), ferpy.MLPClassifier()).fit(crops, labels)
    assert model.predict_proba(no_mouth).sum() == pytest.approx(1)


@given(st.lists(st.integers(-1, 3), min_size=3, max_size=3), st.integers(0, 999))
def test_the_voting_rule(votes, seed):
    shares = np.random.default_rng(seed).random((3, 4), np.float32)
    cast = [vote for vote in votes if vote >= 0]
    summed = shares[np.array(votes) >= 0].sum(0)
    assert fercore.vote([votes], [shares], 2)[0] == max(
        cast, key=lambda v: (cast.count(v), summed[v]), default=-1
    )
    assert fercore.vote([votes], None, 2)[0] == max(
        cast, key=lambda v: (cast.count(v), v == votes[2]), default=-1
    )


def test_regions_vote_and_abstain():
    table = pandas.DataFrame(
        {"AU01": [0, 1, 2.0], "AU12_r": [0, 1, 2.0], "AU43": [0, 0, 0.0], "x": 0}
    )
    model = ferpy.RegionVotingClassifier(DecisionTreeClassifier()).fit(table, ["a", "b", "c"])
    assert {name: list(columns) for name, columns in model.regions_.items()} == {
        "eyes": [0],
        "mouth": [1],
        "face": [0, 1, 2],
    }
    table["AU01"] = np.nan
    votes = model.predict_regions(table)
    assert (list(votes["eyes"]), list(votes["mouth"])) == ([None] * 3, ["a", "b", "c"])
    with pytest.raises(ValueError, match="row 0 is all NaN"):
        model.predict(table * np.nan)
    with pytest.raises(ValueError, match="'nose'"):
        ferpy.RegionVotingClassifier(regions={"nose": ["AU09"]}).fit(table, ["a", "b", "c"])


def test_action_units_are_filled_from_training_rows_only():
    train, test = [[2, 0], [4, 0], [-1, 5], [0, 0]], [[-1, 3], [0, 0], [np.nan, 0], [5, -1]]
    assert_array_equal(
        ferpy.ActionUnitEncoder(2).fit(train).transform(test), [[3, 0], [0, 0], [np.nan, 0], [5, 0]]
    )
    assert_array_equal(ferpy.ActionUnitEncoder(1, "mean").fit(train).transform(test)[1], [3, 5])


def test_the_haar_adapter(portrait, tmp_path, monkeypatch):
    monkeypatch.delattr(cv2, "CascadeClassifier", raising=False)
    with pytest.raises(ImportError, match="opencv-contrib-python"):
        ferpy.HaarDetector("face.xml")

    class Cascade:
        def __init__(self, path): ...
        def detectMultiScale(self, *_, **__):
            return [(160, 120, 210, 200)]

    monkeypatch.setattr(cv2, "CascadeClassifier", Cascade, raising=False)
    with pytest.raises(FileNotFoundError, match="opencv-data"):
        ferpy.HaarDetector(tmp_path / "face.xml")
    (tmp_path / "face.xml").touch()
    (face,) = ferpy.Analyzer(detector=ferpy.HaarDetector(tmp_path / "face.xml")).analyze(portrait)
    assert (face.box, face.expression) == ((160, 120, 370, 320), "neutral")
