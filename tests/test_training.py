"""Each recipe for a few steps, through export. Needs the `training` extra."""

import cv2
import numpy as np
import pytest

import fercore
from tests.support import shared
from training import frames
from training.data import load_ferplus, load_scenes

torch = pytest.importorskip("torch", reason="needs PyTorch, which only training uses")
transformers = pytest.importorskip("transformers", reason="needs the training extra")

from training import detector, expression, fit, proposer, teacher  # noqa: E402
from training.network import Conv, ConvStack  # noqa: E402
from training.optimisers import optimisers_for  # noqa: E402
from training.samples import MARGIN  # noqa: E402
from training.views import SIDE, WHOLE_CROP  # noqa: E402

MOST = 24


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Stand-ins for the larger sets and for DINOv2's weights."""
    media, root = shared("data", "media"), tmp_path_factory.mktemp("recipes")
    for name in ("fairface/train", "hands", "clothing", "grocery"):
        (root / name).mkdir(parents=True)
    crops = [scene for scene in load_scenes("train", MOST) if scene.source == "fairface"]
    for scene in crops:
        cv2.imwrite(
            str(root / scene.name.replace("/", "/train/")), cv2.resize(scene.gray, (224, 224))
        )
    names = [scene.name.replace("fairface", "train") for scene in crops]
    (root / "fairface" / "fairface_label_train.csv").write_text("\n".join(["file", *names]))
    hand = cv2.ellipse(
        np.full((100, 100, 3), 220, np.uint8), (50, 55), (16, 35), 0, 0, 360, (90, 120, 190), -1
    )
    cv2.imwrite(str(root / "hands" / "hand.jpg"), hand)
    for name, photo in (("clothing", "noface_rocket.jpg"), ("grocery", "noface_coffee.jpg")):
        (root / name / photo).write_bytes((media / photo).read_bytes())
    tiny = transformers.Dinov2Config(hidden_size=16, num_attention_heads=2)
    transformers.Dinov2Model(tiny).save_pretrained(root / "dinov2")
    return root


@pytest.fixture
def run_recipe(folder, monkeypatch):
    def run(recipe, options):
        monkeypatch.setenv("FERPY_SETS", str(folder))
        monkeypatch.setattr(teacher, "PRETRAINED", folder / "dinov2")
        places = ["--runs", str(folder / "runs"), "--output", str(folder), "--most", str(MOST)]
        monkeypatch.setattr("sys.argv", ["recipe", *places, *options.split()])
        try:
            return recipe.main()
        finally:
            torch.set_flush_denormal(False)

    return run


def assert_alike(core, floats):
    """Far closer than any two inputs' outputs are to each other."""
    assert np.std(core - floats) < 0.3 * np.std(floats - floats.mean(0))


def test_the_core_gives_what_the_float_face_network_does(run_recipe, folder):
    steps = "--teacher-steps 2 --first-steps 20 --second-steps 6 --third-steps 6 --expert-steps 2"
    network = run_recipe(expression, steps)
    tensors = fercore.unpack_model((folder / "expression.fer").read_bytes())
    tensors |= {"calibration.sharpness": np.ones(3), "calibration.offsets": np.zeros(24)}
    tensors |= {"presence.least": 0.0, "quality.least": 0.0, "opinions.leads": np.zeros(4)}
    core = fercore.Analyzer(fercore.Model(fercore.pack_model(tensors)), sensitivity=0)
    crops = load_ferplus("PublicTest").crops[:64]
    views = fercore.crop_windows(crops, np.tile(WHOLE_CROP, (64, 1, 1)), SIDE)
    floats = network.predict(fercore.standardise(views, MARGIN))[:, :8, 0, 0]
    logs = np.log(core.read(crops)["scores"])
    assert_alike(logs - logs.mean(1, keepdims=True), floats - floats.mean(1, keepdims=True))

    mirrored = network.predict(fercore.standardise(views[..., ::-1], MARGIN))[:, :8, 0, 0]
    np.testing.assert_allclose(mirrored, floats, atol=0.02)


def test_the_core_gives_what_the_float_detector_does(run_recipe, folder, portrait, monkeypatch):
    monkeypatch.setitem(detector.THRESHOLDS, "proposer.threshold", -20.0)
    monkeypatch.setattr(detector, "MINING_THRESHOLD", -20.0)
    first = run_recipe(detector, "--proposer-steps 100 --screener-steps 30 --refiner-steps 30")
    file = (folder / "detector.fer").read_bytes()
    gray = cv2.cvtColor(portrait, cv2.COLOR_BGR2GRAY)[:256, :256].copy()
    found = fercore.proposals(fercore.Detector(file), gray, proposer.SMALLEST_SIZE)
    floats = first.predict(fercore.tone_curve(gray)[None])[0, 0]
    assert np.isclose(found[:, 4], floats.max(), atol=0.15).any()
    built_in = fercore.unpack_model(fercore.builtin_detector_file())
    assert fercore.unpack_model(file).keys() == built_in.keys()


def test_a_resumed_run_gives_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "CHECKPOINT_EVERY", 3)

    def trained(name, crash_after=None):
        network, calls = ConvStack([Conv(16, 4, 2)], Conv(2, 4, 1, 0), dropout=0.3), []

        def loss(network, rng):
            calls.append(None)
            if len(calls) == crash_after:
                raise KeyboardInterrupt
            return (
                network(torch.from_numpy(rng.integers(0, 128, (4, 8, 8), np.uint8))).square().mean()
            )

        return fit.fit(network, optimisers_for(network), loss, 8, tmp_path / name).state_dict()

    with pytest.raises(KeyboardInterrupt):
        trained("resumed.pt", crash_after=5)
    resumed, whole = trained("resumed.pt"), trained("whole.pt")
    assert all(torch.equal(resumed[name], whole[name]) for name in whole)


def test_points_land_where_the_core_crops_them():
    image = np.zeros((90, 120), np.uint8)
    image[38:42, 68:72] = 255
    turned = frames.square_windows(np.array([[60.0, 45]]), np.array([50.0]), np.array([0.6]))
    windows = frames.mirrored(turned, np.array([True]))
    crop = fercore.crop_windows([image], windows, 50)[0]
    centre = [np.average(axis + 0.5, weights=crop) for axis in np.indices(crop.shape)[::-1]]
    expected = (frames.to_crop(windows, np.array([[[70, 40]]]))[0, 0] + 0.5) * 50
    np.testing.assert_allclose(centre, expected, atol=0.1)
