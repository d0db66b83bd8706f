"""Fine-tune DINOv2 on FER+, to label faces that nobody has: `python -m training.teacher`."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from training.data import LABELS, FerPlus, load_ferplus
from training.fit import DEVICE, fit, low_precision, recipe_arguments

PRETRAINED = "facebook/dinov2-small"
PATCHES, PATCH_SIDE = 7, 14
FROZEN_BLOCKS, BLOCKS = 2, 10  # the last two add little to a task this narrow
BATCH = 48
BALANCE = 0.35  # rare expressions are drawn more often
STEPS = 1500


class Teacher(nn.Module):
    """From FER+ crops, 0 to 255, to logits: (n, 2, labels), for the crowd and the older labels."""

    def __init__(self) -> None:
        from transformers import Dinov2Model

        super().__init__()
        torch.manual_seed(0)
        body = Dinov2Model.from_pretrained(PRETRAINED)
        width, side = body.config.hidden_size, PATCHES * PATCH_SIDE
        with torch.no_grad():
            tokens = torch.zeros(1, PATCHES**2 + 1, width)
            self.positions = body.embeddings.interpolate_pos_encoding(tokens, side, side).to(DEVICE)
        self.embeddings = body.embeddings.requires_grad_(False)
        self.blocks = body.encoder.layer[:BLOCKS]
        self.blocks[:FROZEN_BLOCKS].requires_grad_(False)
        self.head = nn.Sequential(nn.LayerNorm(2 * width), nn.Linear(2 * width, 2 * len(LABELS)))
        self.to(DEVICE)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        x = crops.to(DEVICE)[:, None].float()
        x = (x - x.mean((2, 3), keepdim=True)) / x.std((2, 3), keepdim=True).clamp(1)
        x = functional.interpolate(x, PATCHES * PATCH_SIDE, mode="bicubic").expand(-1, 3, -1, -1)
        with low_precision():
            x = self.embeddings.patch_embeddings(x)
            x = torch.cat([self.embeddings.cls_token.expand(len(x), -1, -1), x], 1) + self.positions
            for block in self.blocks:
                x = block(x)
        return self.head(torch.cat([x[:, 0], x[:, 1:].mean(1)], 1)).unflatten(1, (2, -1))

    @torch.no_grad()
    def predict(self, crops: np.ndarray) -> np.ndarray:
        return torch.cat([self(part).cpu() for part in torch.from_numpy(crops).split(64)]).numpy()


def _varied(crops: torch.Tensor) -> torch.Tensor:
    count = len(crops)
    moves = torch.eye(2, 3) + torch.randn(count, 2, 3) * torch.tensor([0.05, 0.05, 0.04])
    moves[:, :, 0] *= torch.randn(count, 1).sign()
    grid = functional.affine_grid(moves, [count, 1, *crops.shape[1:]], align_corners=False)
    moved = functional.grid_sample(crops[:, None] / 255, grid, "bicubic", "border", False)
    return 255 * moved[:, 0].clamp(0, 1) ** (0.3 * torch.randn(count, 1, 1)).exp()


def _loss(faces: FerPlus, teacher: Teacher, rng: np.random.Generator) -> torch.Tensor:
    chances = (faces.shares @ faces.shares.mean(0) ** -BALANCE).astype(float)
    rows = rng.choice(len(chances), BATCH, p=chances / chances.sum())
    crowd, older = teacher(_varied(torch.from_numpy(faces.crops[rows]))).cpu().unbind(1)
    loss = functional.cross_entropy(crowd, torch.from_numpy(faces.shares[rows]))
    return loss + 0.5 * functional.cross_entropy(older, torch.from_numpy(faces.older[rows]))


def trained_teacher(runs: Path, steps: int = STEPS, most: int | None = None) -> Teacher:
    teacher, checked = Teacher(), load_ferplus("PublicTest")
    groups = [{"params": teacher.head.parameters(), "lr": 1e-3}] + [
        {"params": block.parameters(), "lr": 1.6e-4 * 0.85**depth}
        for depth, block in enumerate(reversed(teacher.blocks[FROZEN_BLOCKS:]))
    ]

    def report(network: Teacher) -> str:
        some = slice(most or 1000)
        right = network.predict(checked.crops[some])[:, 0].argmax(1) == checked.labels[some]
        return f"validation accuracy {right.mean():.4f}"

    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    loss = partial(_loss, load_ferplus("Training", majority_only=False))
    return fit(teacher, [optimiser], loss, steps, runs / "teacher.pt", report, averaged=False)


if __name__ == "__main__":
    arguments = recipe_arguments(__doc__, steps=STEPS)
    trained_teacher(arguments.runs, arguments.steps, arguments.most)
