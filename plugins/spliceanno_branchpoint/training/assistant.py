"""A network that learns the teachers' mean opinion, and is cheap enough to be asked often."""

import logging
from collections.abc import Callable

import numpy as np
import torch

from spliceanno_branchpoint.training.descent import (
    BATCH,
    Lesson,
    head_weights,
    shuffled_batches,
    teach,
)
from spliceanno_branchpoint.training.layers import MIX, Network
from spliceanno_branchpoint.training.sequences import invented

CHANNELS = 64
PLAN = (1, 2, MIX, 4, MIX, 1)
PASSES = 4
"""Asking the teachers costs more than a step of the assistant, so each answer is used again."""
WEIGHT_DECAY = 0.03

log = logging.getLogger("spliceanno")


def assistant(
    codes: np.ndarray, opinion: Callable[[np.ndarray], np.ndarray], steps: int
) -> Network:
    log.info("training the assistant")
    random = np.random.default_rng(0)
    count = max(steps // PASSES, 1) * BATCH
    sequences = np.concatenate(
        [invented(codes, min(count - at, 1 << 16), random) for at in range(0, count, 1 << 16)]
    )
    targets = np.concatenate(
        [opinion(part).astype(np.float16) for part in np.split(sequences, count // BATCH)]
    )
    batches, weights = shuffled_batches(count, steps, random), head_weights(targets.shape[1])

    def lesson(step: int) -> Lesson:
        rows = batches[step]
        return sequences[rows], targets[rows], weights

    torch.manual_seed(0)
    network = Network(CHANNELS, PLAN, targets.shape[1])
    teach(network, lesson, steps, WEIGHT_DECAY, "assistant")
    return network
