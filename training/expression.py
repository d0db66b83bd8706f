"""Train, quantise and export the expression network: `python -m training.expression`."""

import cv2
import numpy as np
import torch
from torch.nn import functional

import fercore
from training.augment import cover, relight, similarity, warp
from training.calibrate import calibrated
from training.data import CROP_SIDE, LABELS, TEMPLATE, load_ferplus, load_scenes
from training.fit import fit, recipe_arguments
from training.network import Conv, ConvStack, standardise
from training.quantise import quantise
from training.real_masks import RealMasks

BATCH = 121
ZOOM = 1.12  # found faces are framed this much closer than FER+'s; chosen on validation data
OLDER_LABEL_SHARE = 0.3
HALF = CROP_SIDE // 2
REGION_ROWS = {"eyes": slice(0, HALF), "mouth": slice(HALF, None)}


def expression_network() -> ConvStack:
    """Outputs a logit per label, then logits for "the eyes are hidden" and "the mouth is"."""
    layers = [Conv(32, 4, 2), Conv(64, stride=2), Conv(64), Conv(64)]
    layers += [Conv(128, stride=2), Conv(128), Conv(128), Conv(128, stride=2)]
    return ConvStack(layers, Conv(len(LABELS) + 2, padding=0), dropout=0.25)


class Samples:
    """Augmented FER+ training faces: whole, partly covered, or one half alone."""

    def __init__(self) -> None:
        self.faces = load_ferplus("Training", majority_only=False)
        scenes = load_scenes("train")
        self.backgrounds = [scene.gray for scene in scenes if not len(scene.boxes)]
        self.masks = RealMasks(scenes)
        self._weigh()

    def blend_in_older_labels(self) -> None:
        """FER2013's labels are noisier than the votes, but name faint expressions that the voters
        call neutral, which helps on posed faces."""
        older = np.eye(len(LABELS), dtype=np.float32)[self.faces.older_labels]
        self.faces.shares += OLDER_LABEL_SHARE * (older - self.faces.shares)
        self._weigh()

    def _weigh(self) -> None:
        # Rare expressions are drawn more often; the calibration settles the final prior.
        weights = self.faces.shares @ self.faces.shares.mean(0) ** -0.4
        self.chances = weights.astype(float) / weights.astype(float).sum()

    def batch(self, rng: np.random.Generator, size: int = BATCH) -> tuple[np.ndarray, ...]:
        """Input levels, vote shares, and whether eyes and mouth are hidden (NaN: not asked)."""
        chosen = rng.choice(len(self.chances), size, p=self.chances)
        levels, hidden = zip(*(self._sample(self.faces.crops[i], rng) for i in chosen), strict=True)
        return np.array(levels), self.faces.shares[chosen], np.array(hidden, np.float32)

    def _sample(self, crop: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, list[float]]:
        centre = HALF + rng.normal(0, 1.8, 2)
        zoom, roll = np.exp(rng.normal(0.02, 0.09)), rng.normal(0, 0.15)
        to_crop = similarity(centre, zoom, roll, CROP_SIDE, mirror=rng.random() < 0.5)
        to_crop[:, :2] += (stretch := rng.normal(0, 0.04, (2, 2)))
        to_crop[:, 2] -= stretch @ centre
        crop = warp(crop, to_crop, CROP_SIDE, cv2.INTER_CUBIC)
        landmarks = TEMPLATE @ to_crop[:, :2].T + to_crop[:, 2]
        kind, region = rng.random(), ("eyes", "mouth")[rng.integers(2)]
        hidden = [0.0, 0.0]
        if kind < 0.015:
            for name in rng.permutation(list(REGION_ROWS)):
                crop = cover(crop, name, landmarks, self._texture(rng), rng)
            hidden = [1.0, 1.0]
        elif kind < 0.11:
            crop = cover(crop, region, landmarks, self._texture(rng), rng)
            hidden = [region == "eyes", region == "mouth"]
        elif kind < 0.38:
            crop = cover(crop, "neither", landmarks, self._texture(rng), rng)
        if rng.random() < 0.7:
            crop = relight(crop, rng)
        if kind > 0.72:  # the eyes alone are far harder to learn than the mouth alone
            return standardise(crop, REGION_ROWS["eyes" if kind < 0.95 else "mouth"]), [np.nan] * 2
        return standardise(crop), hidden

    def _texture(self, rng: np.random.Generator) -> np.ndarray:
        photo = self.backgrounds[rng.integers(len(self.backgrounds))]
        centre = rng.uniform(0.2, 0.8, 2) * photo.shape[::-1]
        to_crop = similarity(centre, rng.uniform(0.5, 2), rng.uniform(0, 6.3), CROP_SIDE)
        return warp(photo, to_crop, CROP_SIDE)

    def loss(self, network: ConvStack, rng: np.random.Generator) -> torch.Tensor:
        levels, shares, hidden = map(torch.from_numpy, self.batch(rng))
        real, chosen = self.masks.batch(rng)
        outputs = network(torch.cat([levels, torch.from_numpy(real)])).flatten(1)
        logits, hidden_logits = outputs[:BATCH].split([len(LABELS), 2], 1)
        misses = functional.binary_cross_entropy_with_logits(
            hidden_logits, hidden.nan_to_num(), reduction="none"
        )
        # Some FER+ faces wear real sunglasses or hands, unlabelled: forgive the worst "visible".
        visible_misses = misses[hidden == 0].sort().values[:-2]
        covering = visible_misses.sum() + 1.5 * misses[hidden == 1].sum()
        covering += self.masks.loss(outputs[BATCH:, -1], chosen)
        return functional.cross_entropy(logits, shares) + 0.4 * covering / BATCH


def model_file(network: ConvStack, samples: Samples) -> bytes:
    tensors = quantise(network, samples.batch(np.random.default_rng(0), 2000)[0], "network")
    unit, middle = tensors.pop("network.unit"), TEMPLATE.mean(0)
    tensors |= {
        "kind": "network",
        "labels": "\n".join(LABELS),
        "crop.side": CROP_SIDE,
        "crop.landmarks": ((TEMPLATE - middle) * ZOOM + middle) / CROP_SIDE,
        "embedding.scale": np.tile(unit, network.layers[-1].kernel ** 2),
    }
    return fercore.pack_model(calibrated(tensors))


def main() -> None:
    arguments = recipe_arguments(__doc__, steps=21000, blended_steps=2000)
    samples, validation = Samples(), load_ferplus("PublicTest")
    levels = np.array([standardise(crop) for crop in validation.crops])
    eyes = np.array([standardise(crop, REGION_ROWS["eyes"]) for crop in validation.crops])

    def hits(network: ConvStack, inputs: np.ndarray) -> np.ndarray:
        return network.predict(inputs)[:, : len(LABELS), 0, 0].argmax(1) == validation.labels

    def report(network: ConvStack) -> str:
        right, by_eyes = hits(network, levels), hits(network, eyes).mean()
        recall = np.mean([right[validation.labels == label].mean() for label in range(7)])
        return f"validation accuracy {right.mean():.4f} mean recall {recall:.4f} eyes {by_eyes:.4f}"

    checkpoint = arguments.runs / "expression.pt"
    fit(expression_network(), samples.loss, arguments.steps, checkpoint, report)
    samples.blend_in_older_labels()
    steps = arguments.steps + arguments.blended_steps
    network = fit(expression_network(), samples.loss, steps, checkpoint, report)
    (arguments.output / "expression.fer").write_bytes(model_file(network, samples))


if __name__ == "__main__":
    main()
