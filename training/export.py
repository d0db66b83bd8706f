"""The trained face network as the tensors of a model file, with the settings chosen for it."""

from typing import Any

import numpy as np
import torch

from training.data import LABELS, NEGATIVE
from training.faces import FRAMING
from training.geometry import five_landmarks
from training.heads import DEGREES_PER_OUTPUT, Head, Heads
from training.mesh import MeshBasis
from training.network import ConvStack
from training.quantise import quantise
from training.samples import MARGIN
from training.views import SIDE

# Chosen on validation data and odd-numbered people; see docs/training.md.
LEAN = 0.3  # from the crowd's logits towards the eager ones, at a sensitivity of 1
LEAN_OFFSETS = (0, 2.1, 3.0, 1.0, 1.8, 3.1, 3.3, 0)  # added to each label there
# False alarms come from faces that are seen badly, so the negative labels' offsets follow the
# logit of quality, at this slope and from this value.
CAUTION, USUAL_QUALITY = 0.7, 2.7
# Asked for in turn, while the best label leads by fewer logits. See docs/model-format.md.
OPINIONS = {
    "readers": (2, 1, 0, 1),
    "zooms": (1, 1.06, 0.93, 0.94),
    "leads": (1.9, 1.4, 1.0, 0.7),
}
UNPROVEN_UNITS = ("AU10", "AU26")
LEAST = {"presence": 0.2, "quality": 0.08, "likeness": 0.9}


def _region(name: str) -> int:
    """0 if a blendshape or unit shows around the eyes, and 1 around the mouth."""
    return int(name.startswith(("jaw", "mouth")) or "AU10" <= name <= "AU28")


@torch.no_grad()
def _shipped_heads(
    network: ConvStack, basis: MeshBasis, sharpness: float
) -> tuple[dict[str, Head], dict[str, torch.Tensor]]:
    """Each head, and its rows of weights with the bias last."""
    heads, (weights, bias) = Heads(basis), network.head_weights()
    rows = heads.split(torch.cat([weights.flatten(1), bias[:, None]], 1).cpu(), 0)
    rows["faint"] = LEAN * sharpness * (rows["faint"] - rows["expression"])
    rows["faint"][:, -1] += torch.tensor(LEAN_OFFSETS)
    rows["faint"][NEGATIVE] += CAUTION * rows["quality"]
    rows["faint"][NEGATIVE, -1] -= CAUTION * USUAL_QUALITY
    rows["pose"] = rows["pose"] * DEGREES_PER_OUTPUT
    heads["landmarks"] = Head("linear", [1] * 10)
    rows["landmarks"] = torch.from_numpy(five_landmarks(basis.shapes)).flatten(1).T @ rows["mesh"]
    rows["landmarks"][:, -1] += torch.from_numpy(five_landmarks(basis.mean)).flatten()
    units = [name for name in heads["action_units"].names if name not in UNPROVEN_UNITS]
    rows["action_units"] = rows["action_units"][[*map(heads["action_units"].names.index, units)]]
    heads["action_units"] = heads["action_units"]._replace(names=units)
    return heads, rows


def network_tensors(
    network: ConvStack, levels: np.ndarray, basis: MeshBasis, sharpness: float
) -> dict[str, Any]:
    heads, rows = _shipped_heads(network, basis, sharpness)
    stacked = torch.cat([rows[name] for name in heads])
    tensors, units = quantise(
        network, levels, "network", (stacked[:, :-1, None, None], stacked[:, -1])
    )
    table = (f"{name} {len(rows[name])} {head.activation}" for name, head in heads.items())
    for name, head in heads.items():
        if head.names:
            tensors[f"heads.{name}.names"] = "\n".join(head.names)
    for name in ("blendshapes", "action_units"):
        tensors[f"heads.{name}.regions"] = np.array([*map(_region, heads[name].names)], np.int32)
    steps = abs(basis.shapes).max((1, 2)) / 127
    return tensors | {
        "heads": "\n".join(table),
        "labels": "\n".join(LABELS),
        "crop.side": SIDE,
        "crop.oversampled": 1,
        "crop.margin": MARGIN,
        "crop.landmarks": FRAMING + 0.5,
        "embedding.layer": len(units) - 2,
        "embedding.scale": np.tile(units[-2], network.shapes[-2].kernel ** 2),
        "mesh.mean": basis.mean,
        "mesh.scale": steps,
        "mesh.basis": (basis.shapes / steps[:, None, None]).round().astype(np.int8),
        **{f"opinions.{name}": np.array(values) for name, values in OPINIONS.items()},
        **{f"{name}.least": value for name, value in LEAST.items()},
    }
