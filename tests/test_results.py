"""Every output of a face, as attributes, arrays, dicts and rows."""

import json
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fercore
import ferpy
from ferpy.rows import EXTRAS, RowFormat
from tests import support

SMALL = support.portrait(0.4)
SAVED = Path(__file__).parent / "saved_models/v1"


@pytest.fixture(scope="module")
def faces(analyzer):
    """The second is a box without a face."""
    frame = support.scene((SMALL, 0, 0), (SMALL[:, ::-1] // 2, 300, 100))
    left, right = sorted(analyzer.analyze(frame).boxes.tolist())
    return analyzer.analyze(frame, boxes=[left, (500, 400, 560, 460), right], regions=True)


def test_a_face_is_a_row_of_the_arrays(faces):
    face = faces[-1]
    assert face.pose._fields == ("yaw", "pitch", "roll") and face.pose == tuple(faces.poses[2])
    assert face.action_units["AU12"] == faces.action_units[2, faces.unit_names.index("AU12")]
    assert face.blendshapes == dict(zip(faces.blendshape_names, faces.blendshapes[2], strict=True))
    assert (face.quality, face.confidence) == (faces.qualities[2], faces.confidences[2])
    negative = max(face.scores[label] for label in ("sadness", "anger", "disgust", "fear"))
    assert face.valence == faces.valences[2] == pytest.approx(face.scores["happiness"] - negative)
    assert_array_equal(face.mesh, faces.meshes[2])
    assert face in faces and faces.index(face) == 2


def test_the_landmarks_are_points_of_the_mesh(faces):
    mesh = faces[0].mesh[:, :2]
    points = mesh[[33, 133]].mean(0), mesh[[362, 263]].mean(0), mesh[1], mesh[61], mesh[291]
    assert_allclose(faces.landmarks[0], points, atol=2)
    assert faces[0].mesh[1, 2] < faces[0].mesh[234, 2] - 20  # the nose is nearer than the ear


def test_roll_is_clockwise(analyzer):
    turned = cv2.warpAffine(SMALL, cv2.getRotationMatrix2D((105, 88), -25, 1), SMALL.shape[1::-1])
    change = analyzer.analyze(turned).poses - analyzer.analyze(SMALL).poses
    assert_allclose(change, [(0, 0, 25)], atol=4)


def test_quality_falls_for_a_small_dark_or_blurred_face(analyzer):
    worse = support.portrait(0.17), SMALL // 12, cv2.GaussianBlur(SMALL, None, 3)
    for picture in worse:
        assert analyzer.analyze(picture)[0].quality < 0.85 * analyzer.analyze(SMALL)[0].quality


@given(
    st.lists(st.integers(-3, 2)) | st.lists(st.booleans(), min_size=3, max_size=3) | st.slices(3)
)
def test_a_selection_is_faces_again(faces, index):
    chosen, expected = faces[index], np.arange(3)[index]
    assert isinstance(chosen, ferpy.Faces) and list(chosen) == [faces[i] for i in expected]
    assert_array_equal(chosen.meshes, faces.meshes[expected])
    assert chosen.regions is not None and len(chosen.to_pandas()) == len(expected)


def test_other_indices_are_refused(faces):
    for index in "box", 1.0, [[0]], None:
        with pytest.raises(TypeError, match="a mask"):
            faces[index]
    for index in 3, [3], [True]:
        with pytest.raises(IndexError):
            faces[index]


def test_dicts_are_strict_json(faces):
    first, nothing, _ = json.loads(json.dumps(faces.to_dict(mesh=True), allow_nan=False))["faces"]
    assert first["pose"] == faces[0].pose._asdict() and first["scores"] == faces[0].scores
    assert first["mesh"] == faces[0].mesh.tolist() and first["regions"]["vote"] == "neutral"
    assert nothing["expression"] is nothing["pose"]["yaw"] is nothing["regions"]["vote"] is None
    assert "mesh" not in faces[0].to_dict()


def test_rows_hold_what_the_faces_do(faces):
    layout = RowFormat(faces.schema, EXTRAS)
    first, nothing, _ = (dict(zip(layout.columns, r, strict=True)) for r in layout.rows("a", faces))
    face = faces[0]
    expected = face.scores | face.action_units | face.blendshapes | face.pose._asdict()
    expected |= {"quality": face.quality, "valence": face.valence, "confidence": face.confidence}
    expected |= {"mesh_477_z": face.mesh[477, 2], "mesh_0_x": face.mesh[0, 0], "left_out": 0}
    expected |= {"raw_fear": face.raw_scores["fear"], "eyes_anger": face.regions.eyes["anger"]}
    assert {name: first[name] for name in expected} == pytest.approx(expected, abs=0.006)
    assert (first["y1"], first["nose_x"]) == pytest.approx(
        (face.box[3], face.landmarks[2, 0]), abs=0.06
    )
    assert (first["expression"], first["vote"], first["mouth_visible"]) == (
        "neutral",
        "neutral",
        True,
    )
    unknown = ("expression", "confidence", "neutral", "yaw", "AU12", "eyes_visible", "vote")
    assert {nothing[name] for name in unknown} == {None}
    assert "jawOpen" not in faces.to_pandas() and "AU12" in faces.to_pandas()


def test_a_block_is_the_rows_of_its_frames(faces):
    layout, parts = RowFormat(faces.schema), [faces[:2], faces[:0], faces[2:]]
    one_by_one = [row for i, part in enumerate(parts) for row in layout.rows("a", part, i, i / 2)]
    assert (
        layout.block("a", ferpy.Faces.join(parts), range(3), [0, 0.5, 1], [2, 0, 1]) == one_by_one
    )


def test_copies(faces):
    copy = pickle.loads(pickle.dumps(faces))
    assert list(copy) == list(faces) == list(ferpy.Faces.join([copy[0], faces[1:]]))
    assert_array_equal(pickle.loads(pickle.dumps(faces[2])).mesh, copy.meshes[2])
    for same in faces, copy:
        assert_allclose(same.scaled(2).meshes, 2 * faces.meshes, rtol=1e-5)
    smiling = faces.with_scores(np.eye(8)[1])
    assert (smiling[0].expression, smiling[0].valence, faces[0].expression) == (
        "happiness",
        1,
        "neutral",
    )


def test_labels_stay_text_and_never_take_another_column():
    tensors = fercore.unpack_model((SAVED / "rsb.fer").read_bytes()) | {"labels": "yaw\n<b>"}
    faces = ferpy.analyze(SMALL, model=fercore.pack_model(tensors))
    assert "<th>&lt;b&gt;</th>" in faces._repr_html_() and "<b>" not in faces._repr_html_()
    (row,) = faces.to_pandas().to_dict("records")
    assert (row["yaw"], row["score_yaw"]) == pytest.approx(
        (faces.poses[0, 0], faces.scores[0, 0]), abs=0.01
    )
    assert np.isnan(faces.valences).all()


def test_a_users_model_has_the_built_in_networks_other_outputs(analyzer):
    own, builtin = ferpy.analyze(SMALL, model=SAVED / "merged.fer"), analyzer.analyze(SMALL)
    assert own.expressions == ["upright"]
    for name in "poses", "action_units", "meshes", "qualities", "landmarks":
        assert_array_equal(getattr(own, name), getattr(builtin, name))


def test_a_version_1_network_scores_beside_the_built_in_one(analyzer):
    saved, prefix = fercore.unpack_model((SAVED / "embedding.fer").read_bytes()), "features.model."
    network = {name.removeprefix(prefix): v for name, v in saved.items() if name.startswith(prefix)}
    old = ferpy.Analyzer(fercore.pack_model(network))
    faces = old.analyze(SMALL)
    crops = old.align(SMALL)
    assert_array_equal(old.read(crops).scores, old.classify(crops))
    assert faces.expressions == ["neutral"]
    assert abs(faces.scores - analyzer.analyze(SMALL).scores).max() > 1e-3
    assert_array_equal(faces.poses, analyzer.analyze(SMALL).poses)


def test_reading_a_crop_gives_every_output(analyzer):
    crop = analyzer.align(SMALL)[0]
    read = analyzer.read([crop, np.zeros_like(crop)])
    assert read.expressions == ["neutral", None]
    assert_array_equal(read.scores[:1], analyzer.classify([crop]))
    assert_allclose(read.landmarks[0], 128 * fercore.ALIGNED_LANDMARKS, atol=9)
    assert_allclose(read.poses[:1, :2], analyzer.analyze(SMALL).poses[:, :2], atol=5)
