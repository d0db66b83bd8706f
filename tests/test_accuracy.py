"""The shipped models on real data. Each floor guards what the model card reports."""

import numpy as np
import pytest

import ferpy
from tests.support import shared
from training import measure_covers, measure_geometry, scored_sets
from training import measure_detection as finding
from training import measure_expressions as reading
from training.data import load_scenes, overlaps
from training.sets import set_folder


@pytest.fixture(autouse=True)
def media():
    return shared("data", "media")


def reported(name, read):
    try:
        set_folder(name)
    except FileNotFoundError:
        pytest.skip(f"needs {name} under FERPY_SETS, a set that may not be passed on")
    return scored_sets.half(read(), choosing=False)


def right(analyzer, photos):
    (given,) = reading.labels_given([reading.Ours(analyzer)], (photo.bgr() for photo in photos))
    return given == reading.true_labels(photos)


def test_ferplus(analyzer):
    crowd = reading.ferplus(reading.Ours(ferpy.Analyzer(sensitivity=0)))["all"]
    assert crowd["faces"] == 3153
    assert crowd["accuracy"] >= 0.875 and crowd["calibration_error"] < 0.03
    default = reading.ferplus(reading.Ours(analyzer))["all"]
    assert default["accuracy"] >= 0.8 and default["mean_recall"] >= 0.8


def test_ck_plus(analyzer):
    photos = [p for p in reported("ckplus", scored_sets.ck_plus) if p.label != "contempt"]
    assert right(analyzer, photos).mean() >= 0.88


def test_every_action_unit_is_proven(analyzer):
    reported("ckplus", scored_sets.ck_plus)
    areas = measure_geometry.unit_areas(measure_geometry.ours(analyzer))
    assert min(area for _, area in areas.values()) >= 0.75
    assert np.mean([areas[unit][1] for unit in measure_geometry.COMPARED_UNITS]) >= 0.92


def test_taiwanese_faces(analyzer):
    photos = reported("taiwanese", scored_sets.taiwanese)
    assert right(analyzer, photos).mean() >= 0.595
    changed = reading.changed_labels([reading.Ours(analyzer)], photos)
    assert max(changed.values()) < 0.04


def test_london(analyzer):
    photos = scored_sets.half(scored_sets.london(), choosing=False)
    hits, smiling = right(analyzer, photos), reading.true_labels(photos) > 0
    assert hits[~smiling].mean() >= 0.94 and hits[smiling].mean() >= 0.8


def test_pose_and_mesh(analyzer):
    read = measure_geometry.ours(analyzer)
    assert (measure_geometry.head_pose(read)["errors"] < (3.7, 5.4, 1.3)).all()
    assert measure_geometry.mesh_error(read) < 0.024


def test_half_covered_faces():
    figures = measure_covers.covered_ferplus(ferpy.Analyzer(sensitivity=0))
    assert figures["lower"]["accuracy"] >= 0.73 and figures["upper"]["accuracy"] >= 0.81
    assert max(half["calibration_error"] for half in figures.values()) < 0.05


def test_real_masks(analyzer):
    figures = measure_covers.real_masks(analyzer, load_scenes("valid"))
    assert figures["masked_judged_covered"] >= 0.9 * figures["masked"]
    assert figures["bare_judged_covered"] <= 1


def test_a_real_hand_covers_the_mouth(analyzer, media):
    frames = list(analyzer.stream(media / "video_sad_to_happy.mp4", end=5.5))
    hidden = [frame.faces[0] for frame in frames[95:125]]
    assert np.mean([face.mouth_visible is False for face in hidden]) > 0.9
    assert "anger" not in [event.expression for frame in frames for event in frame.events]


def test_detection(analyzer):
    def find(bgr):
        return analyzer.analyze(bgr).boxes

    figures = finding.detection(find, scored_sets.scenes(choosing=False))
    assert figures["recall"] >= 0.935 and figures["recall_boxed_by_people"] >= 0.9
    assert figures["false_positives"] <= 1
    assert finding.faceless_scales(find) == 0
    assert min(finding.backlit_london(find).values()) >= 0.95


def test_a_lowered_head_is_found_and_a_coat_is_not(analyzer, media):
    faces = analyzer.analyze(media / "group_ribbon.jpg")
    lowered, coat = overlaps(np.array([(266, 105, 312, 164), (358, 92, 392, 138)]), faces.boxes)
    assert lowered.max() > 0.4 and coat.max() < 0.2
    assert faces[int(lowered.argmax())].expression == "happiness"


@pytest.mark.parametrize(
    ("pattern", "expressions"),
    [
        ("noface_*", []),
        ("portrait_neutral_*", ["neutral"]),
        ("portrait_smile_*", ["happiness"]),
        ("portrait_astronaut*", ["happiness"]),
        ("exif_*", ["happiness"]),
    ],
)
def test_photos(media, pattern, expressions):
    paths = list(media.glob(pattern))
    assert paths and all(ferpy.analyze(path).expressions == expressions for path in paths)


def test_a_profile_a_dog_and_a_mask(media):
    assert len(ferpy.analyze(media / "profile.jpg")) == 1
    assert len(ferpy.analyze(media / "man_and_dog.jpg")) == 1
    (face,) = ferpy.analyze(media / "masked.jpg")
    assert (face.eyes_visible, face.mouth_visible) == (True, False)
