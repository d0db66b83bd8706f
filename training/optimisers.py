"""How a ConvStack's weights are moved."""

import torch

from training.fit import low_precision
from training.network import ConvStack


class OrthogonalMomentum(torch.optim.Optimizer):
    """Muon (Jordan et al. 2024), with each layer held at a fixed norm.

    torch.optim.Muon insists on bfloat16, which most CPUs only emulate.
    """

    def __init__(self, weights: list[torch.Tensor], lr: float) -> None:
        super().__init__(weights, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.mul_(0.9).add_(weight.grad)
                direction = weight.grad.add(velocity, alpha=0.9).reshape(len(weight), -1)
                weight.mul_(len(weight) ** 0.5 / weight.norm())
                weight.sub_(_orthogonalise(direction).view(weight.shape), alpha=group["lr"])


def _orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    with low_precision() as precision:
        matrix = (matrix / (matrix.norm() + 1e-9)).to(precision)
        for _ in range(4):
            gram = matrix @ matrix.T
            matrix = torch.addmm(matrix, -4.775 * gram + 2.0315 * gram @ gram, matrix, beta=3.4445)
    return matrix.float()


def optimisers_for(
    network: ConvStack, rate: float = 0.008, others_share: float = 0.25
) -> list[torch.optim.Optimizer]:
    filters = [layer.filters for layer in network.layers]
    others = [value for name, value in network.named_parameters() if "filters" not in name]
    adam = torch.optim.AdamW(others, rate * others_share, weight_decay=0.03, fused=True)
    return [OrthogonalMomentum(filters, rate), adam]
