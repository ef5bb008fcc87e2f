"""The training loop that teachers and student share."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from spliceanno_branchpoint.training.layers import Network

BATCH = 256
RATE = 0.01
OTHER_HEADS_WEIGHT = 0.5
_WARM_UP = 60

Lesson = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Base codes, target probabilities by head, and a weight per row and head."""


def shuffled_batches(count: int, steps: int, random: np.random.Generator) -> np.ndarray:
    """Row numbers for each step, from one shuffled pass over the rows after another."""
    order = np.concatenate([random.permutation(count) for _ in range(steps * BATCH // count + 1)])
    return order[: steps * BATCH].reshape(steps, BATCH)


def head_weights(heads: int) -> np.ndarray:
    return np.where(np.arange(heads), OTHER_HEADS_WEIGHT, 1).astype(np.float32)


def descend(
    network: Network, lesson: Callable[[int], Lesson], steps: int, decay: float, title: str
) -> None:
    inner = [p for name, p in network.named_parameters() if p.ndim == 2 and "stem" not in name]
    others = [p for p in network.parameters() if not any(p is matrix for matrix in inner)]
    optimisers = [
        torch.optim.Muon(inner, RATE, decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, RATE, weight_decay=0.01),
    ]
    network.train()
    for step in trange(steps, desc=title, leave=False, disable=None):
        codes, targets, weights = map(torch.from_numpy, lesson(step))
        losses = functional.binary_cross_entropy_with_logits(
            _logits(network, codes), targets.float(), reduction="none"
        )
        (losses.sum(dim=2) * weights).sum(dim=1).mean().backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / _WARM_UP, 1 - step / steps)
            optimiser.step()
            optimiser.zero_grad()
    network.eval()


def probabilities(network: Network, codes: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        return _logits(network, torch.from_numpy(codes)).sigmoid().numpy()


def _logits(network: Network, codes: Tensor) -> Tensor:
    # Half precision pays only where the processor has instructions for it.
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        return network(codes)
