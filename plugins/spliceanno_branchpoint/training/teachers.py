"""Slow, strong networks, trained on the labels."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from spliceanno_branchpoint.training.descent import (
    BATCH,
    Lesson,
    head_weights,
    shuffled_batches,
    teach,
)
from spliceanno_branchpoint.training.layers import LSTM, MIX, Network, Plan
from spliceanno_branchpoint.training.sequences import roughened
from spliceanno_shared.training.descent import train_once

WEIGHT_DECAY = 0.25

log = logging.getLogger("spliceanno")


class Design(NamedTuple):
    channels: int
    plan: Plan
    dropout: float
    share_of_epochs: float


DESIGNS = (
    Design(96, (1, 2, 4, MIX, LSTM, LSTM), 0.2, 1.0),
    Design(128, (1, 2, 4, MIX, 8, 1, MIX, 2), 0.2, 0.75),
)


def teacher(
    number: int, codes: np.ndarray, labels: np.ndarray, epochs: float, checkpoints: Path | None
) -> Network:
    """`labels` is by intron, head and position. A head learns only from introns that it labels."""
    design = DESIGNS[number % len(DESIGNS)]
    torch.manual_seed(number)
    network = Network(design.channels, design.plan, labels.shape[1], design.dropout)
    random = np.random.default_rng(number)
    steps = max(int(epochs * design.share_of_epochs * len(codes) / BATCH), 1)
    batches, weights = shuffled_batches(len(codes), steps, random), head_weights(labels.shape[1])

    def lesson(step: int) -> Lesson:
        rows = batches[step]
        seen, targets = roughened(codes[rows], labels[rows], random)
        return seen, targets, targets.any(axis=2) * weights

    def train() -> None:
        log.info("training teacher %d", number + 1)
        teach(network, lesson, steps, WEIGHT_DECAY, f"teacher {number + 1}")

    recipe = codes.tobytes() + labels.tobytes() + repr((number, design, epochs)).encode()
    train_once(network, train, recipe, checkpoints)
    return network
