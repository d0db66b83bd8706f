"""The shipped models on real data. Each floor guards what the model card reports."""

import json

import pytest

import ferpy
from tests.support import run, shared
from training import measure
from training.data import load_scenes
from training.measure_methods import london_curves


@pytest.fixture(autouse=True)
def media():
    return shared("data", "media")


def test_ferplus(analyzer):
    figures = measure.ferplus(analyzer)["all"]
    assert figures["faces"] == 3153
    assert figures["accuracy"] >= 0.865 and figures["mean_recall"] >= 0.8
    assert figures["calibration_error"] < 0.05


def test_half_covered_faces(analyzer):
    figures = measure.covered_ferplus(analyzer)
    assert figures["lower"]["accuracy"] >= 0.72 and figures["upper"]["accuracy"] >= 0.75
    assert max(half["calibration_error"] for half in figures.values()) < 0.05


def test_real_masks(analyzer):
    figures = measure.real_masks(analyzer, load_scenes("valid"))
    assert figures["masked_judged_covered"] >= 0.9 * figures["masked"]
    assert figures["bare_judged_covered"] <= 1


def test_detection(analyzer):
    figures = measure.detection(lambda bgr: analyzer.analyze(bgr).boxes, load_scenes("valid"))
    assert figures["recall"] >= 0.96 and figures["recall_boxed_by_people"] >= 0.9
    assert figures["false_positives"] <= 2


def test_london(analyzer):
    figures = measure.london(analyzer)["all"]
    assert figures["found"] == 1
    assert min(figures["neutral_is_neutral"], figures["happier_when_smiling"]) >= 0.95


def test_eyebrow_and_lip_curves(analyzer):
    figures = london_curves(analyzer)["all"]
    assert figures["found"] >= 0.95 and figures["median_error"] < 0.04


def test_region_voting_on_action_units():
    table = shared("data", "action-units", "ckplus_presence.csv")
    (result,) = json.loads(run("evaluate", table, "--format", "json").out)["results"]
    assert result["accuracy"] >= 0.96 and list(result["region_accuracies"]) == [
        "eyes",
        "mouth",
        "face",
    ]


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
    assert (
        len(ferpy.analyze(media / "profile.jpg"))
        == len(ferpy.analyze(media / "man_and_dog.jpg"))
        == 1
    )
    (face,) = ferpy.analyze(media / "masked.jpg")
    assert (face.eyes_visible, face.mouth_visible) == (True, False)


def test_tracking_finds_the_faces_of_single_frames(analyzer):
    figures = measure.tracking(analyzer)
    assert [video["tracks"] for video in figures.values()] == [1, 1, 3, 2]
    assert sum(video["same_faces"] for video in figures.values()) >= 0.98 * sum(
        video["frames"] for video in figures.values()
    )
    assert not any(video["id_switches"] for video in figures.values())
