"""Faces drawn on pictures: colours, crowds and scripts."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ferpy
from ferpy.drawing import PICTURE, save_picture
from ferpy.files import Output
from ferpy.fonts import lettering
from ferpy.palette import UNREADABLE, colours
from ferpy.placement import place_labels
from tests import support


def overlap(one, other):
    return all(max(one[i], other[i]) < min(one[i + 2], other[i + 2]) for i in (0, 1))


def test_colours_go_by_name():
    built_in = colours(["neutral", "happiness", "anger"])
    own = colours(["Angry", "bored", "happy", "neutral", "puzzled"])
    assert [own[name] for name in ("neutral", "happy", "Angry")] == [
        built_in[name] for name in ("neutral", "happiness", "anger")
    ]
    assert len(set(own.values())) == 5 and own == colours(reversed(own))


def test_any_list_of_faces_is_drawn_on_a_copy(analyzer, portrait):
    faces = analyzer.analyze(portrait)
    drawn = ferpy.annotate(portrait, faces)
    x0, y0, _, y1 = map(round, faces[0].box)
    assert tuple(drawn[(y0 + y1) // 2, x0][::-1]) == colours(faces.labels)[faces[0].expression]
    assert np.array_equal(ferpy.annotate(portrait, (face for face in faces)), drawn)
    assert np.array_equal(ferpy.annotate(portrait, []), portrait)
    with pytest.raises(TypeError, match="list of its faces"):
        ferpy.annotate(portrait, faces.boxes)


@given(st.lists(st.tuples(*[st.integers(0, 260)] * 2, st.integers(8, 70)), max_size=30))
def test_no_label_hides_another_face_or_label(squares):
    boxes = np.reshape([(x, y, x + side, y + side) for x, y, side in squares], (-1, 4))
    sizes = [(90, 15), (50, 15)]
    labels = {}
    for index, place in enumerate(place_labels(boxes, [sizes] * len(boxes), (330, 330))):
        if place:
            width, height = sizes[place.wording]
            labels[index] = (place.left, place.top, place.left + width, place.top + height)
    assert len(squares) != 1 or labels
    for index, label in labels.items():
        assert min(label) >= 0 and max(label) <= 330
        assert not any(overlap(label, box) for box in np.delete(boxes, index, axis=0))
    assert not any(itertools.starmap(overlap, itertools.combinations(labels.values(), 2)))


def test_in_a_crowd_every_face_stays_visible(analyzer, portrait):
    head = support.portrait(0.3)[26:106, 48:110]
    crowd = np.tile(head, (3, 4, 1))
    faces = analyzer.analyze(crowd)
    drawn = ferpy.annotate(crowd, faces)
    assert len(faces) == 12
    for face in faces:
        left_eye, right_eye, _, mouth, _ = face.landmarks.round().astype(int)
        inside = np.s_[left_eye[1] : mouth[1], left_eye[0] : right_eye[0]]
        assert (drawn[inside] == crowd[inside]).all(axis=2).mean() > 0.85


def test_a_face_that_cannot_be_read_is_outlined_without_a_colour(analyzer):
    blank = np.full((200, 200, 3), 60, np.uint8)
    faces = analyzer.analyze(blank, boxes=[(50, 50, 150, 150)])
    drawn = ferpy.annotate(blank, faces, pose=True, mesh=True)
    assert faces[0].expression is None and tuple(drawn[100, 50]) == UNREADABLE
    assert (drawn == drawn[..., :1]).all()


@pytest.mark.parametrize(
    ("pose", "rotation", "axis", "direction"),
    [
        ((40, 0, 0), 0, 0, (1, 0)),  # blue, ahead
        ((0, 40, 0), 0, 0, (0, -1)),
        ((0, 0, 90), 0, 1, (1, 0)),  # green, up
        ((0, 0, 0), 90, 1, (-1, 0)),
    ],
)
def test_the_axes_follow_the_pose(analyzer, portrait, pose, rotation, axis, direction):
    faces, black = analyzer.analyze(portrait), np.zeros_like(portrait)
    faces.poses[:], faces.rotations[:] = pose, rotation
    drawn = ferpy.annotate(black, faces, pose=True).astype(int)
    added = drawn - ferpy.annotate(black, faces)
    rows, columns = np.nonzero((added[..., axis] > 200) & (drawn.argmax(axis=2) == axis))
    reach = np.array([columns.mean(), rows.mean()]) - faces.landmarks[0, 2]
    assert reach / np.linalg.norm(reach) == pytest.approx(direction, abs=0.1)


def test_the_mesh_is_drawn_on_its_points_even_at_the_pictures_edge(analyzer, portrait):
    faces, black = analyzer.analyze(portrait), np.zeros((600, 280, 3), np.uint8)
    drawn = ferpy.annotate(black, faces, mesh=True)
    x, y = faces[0].mesh[:, :2].astype(int).T
    assert (x >= 280).any() and drawn[y[x < 280], x[x < 280]].any(axis=1).all()


@pytest.mark.parametrize("suffix", sorted(set(PICTURE.suffixes) - {".bmp"}))
def test_a_saved_picture_is_known_as_ferpys_own(suffix, tmp_path):
    save_picture(Output(tmp_path / f"a{suffix}", PICTURE), np.zeros((8, 8, 3), np.uint8))
    assert PICTURE.recognises(tmp_path / f"a{suffix}")


def test_letters_come_from_a_font_that_has_them():
    assert lettering("радость χαρά").text == "радость χαρά"
    assert lettering("a\U0010fffd").text == "a?"


def test_a_font_of_the_system_gives_other_scripts():
    if lettering("笑顔").text == "??":
        pytest.skip("needs a Chinese or Japanese font")
    assert lettering("笑顔 1").text == "笑顔 1" and lettering("笑顔").font != lettering("é").font


def test_drawing_needs_neither_opencv_nor_matplotlib():
    script = "import sys, ferpy; ferpy.annotate(sys.argv[1], ferpy.analyze(sys.argv[1])); "
    script += "assert not {'cv2', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script, support.PORTRAIT], check=True)
