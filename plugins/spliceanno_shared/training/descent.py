"""The training loop, and keeping its results for a run that is stopped."""

import hashlib
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

_WARM_UP = 60
_MOMENTUM = 0.95


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal (Jordan et al. 2024).

    PyTorch's own works in bfloat16, which takes most of the training time on a processor that has
    no instructions for it.
    """

    def __init__(self, matrices: list[nn.Parameter], decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            update = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
            matrix.mul_(1 - group["lr"] * group["decay"])
            matrix.sub_(_orthogonal(update), alpha=group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def half_precision() -> torch.autocast:
    """It pays only where the processor has instructions for it."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def descend(
    network: nn.Module, losses: Iterable[Tensor], steps: int, rate: float, decay: float, title: str
) -> None:
    """One step for each of the losses, which are computed as they are asked for."""
    named = network.named_parameters()
    inner = [p for name, p in named if p.ndim == 2 and not re.search("stem|heads", name)]
    others = [p for p in network.parameters() if not any(p is matrix for matrix in inner)]
    optimisers = [Muon(inner, decay), torch.optim.AdamW(others, rate, weight_decay=0.01)]
    network.train()
    for step, loss in zip(
        tqdm(range(steps), title, leave=False, disable=None), losses, strict=False
    ):
        loss.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / _WARM_UP, 1 - step / steps)
            optimiser.step()
            optimiser.zero_grad()
    network.eval()


def train_once(
    network: nn.Module, train: Callable[[], None], recipe: bytes, checkpoints: Path | None
) -> None:
    """Take the weights from the folder instead, if the same recipe has been run before."""
    saved = checkpoints and checkpoints / f"teacher-{hashlib.sha256(recipe).hexdigest()[:16]}.pt"
    if saved and saved.exists():
        network.load_state_dict(torch.load(saved, weights_only=True))
        network.eval()
        return
    train()
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        torch.save(network.state_dict(), saved.with_suffix(".part"))
        saved.with_suffix(".part").replace(saved)
