"""The training loop that the teachers and the assistant share."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from spliceanno_branchpoint.training.layers import Network
from spliceanno_shared.training.descent import descend, half_precision

BATCH = 256
RATE = 0.01
OTHER_HEADS_WEIGHT = 0.5

Lesson = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Base codes, target probabilities by head, and a weight per row and head."""


def shuffled_batches(count: int, steps: int, random: np.random.Generator) -> np.ndarray:
    """Row numbers for each step, from one shuffled pass over the rows after another."""
    order = np.concatenate([random.permutation(count) for _ in range(steps * BATCH // count + 1)])
    return order[: steps * BATCH].reshape(steps, BATCH)


def head_weights(heads: int) -> np.ndarray:
    return np.where(np.arange(heads), OTHER_HEADS_WEIGHT, 1).astype(np.float32)


def teach(
    network: Network, lesson: Callable[[int], Lesson], steps: int, decay: float, title: str
) -> None:
    def loss(step: int) -> Tensor:
        codes, targets, weights = map(torch.from_numpy, lesson(step))
        return weighted_loss(_logits(network, codes), targets, weights)

    descend(network, map(loss, range(steps)), steps, RATE, decay, title)


def weighted_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits, targets.float(), reduction="none")
    return (losses.sum(dim=2) * weights).sum(dim=1).mean()


def probabilities(network: Network, codes: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        return _logits(network, torch.from_numpy(codes)).sigmoid().numpy()


def _logits(network: Network, codes: Tensor) -> Tensor:
    with half_precision():
        return network(codes)
