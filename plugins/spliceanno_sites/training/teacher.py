"""A slow, strong network that says of every base: acceptor, donor or neither."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from spliceanno import N
from spliceanno_shared.training.descent import descend, half_precision, train_once
from spliceanno_shared.training.layers import Convolution, as_image
from spliceanno_sites.training.stream import UNLABELLED, Stream, one_pass, with_gaps

CHANNELS = 64
DILATIONS = (1, 2, 4, 3, 8, 9, 16, 27, 32, 64, 1)
WINDOW, _WINDOWS = 2048, 6
_READ, _MARGIN = 7680, 256

log = logging.getLogger("spliceanno")


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Convolution(4, CHANNELS, 9)
        self.blocks = nn.ModuleList(Convolution(CHANNELS, CHANNELS, 3, d) for d in DILATIONS)
        self.heads = nn.Conv2d(CHANNELS, 3, 1)
        self.prior = nn.Parameter(torch.tensor([0.0, -6, -6]).view(1, 3, 1))

    def forward(self, codes: Tensor) -> Tensor:
        with half_precision():
            x = functional.relu(self.stem(as_image(torch.eye(6)[codes.long(), :4])))
            for block in self.blocks:
                x = x + functional.relu(block(x))
        return self.heads(x.float())[:, :, 0] / 4 + self.prior

    @torch.no_grad()
    def logits(self, codes: np.ndarray) -> np.ndarray:
        """For acceptors and for donors, at each base of one long sequence."""
        padded = np.pad(codes, (_MARGIN, _MARGIN), constant_values=N)
        pieces = [
            self(torch.from_numpy(padded[None, at : at + _READ + 2 * _MARGIN]))[
                0, :, _MARGIN:-_MARGIN
            ]
            for at in range(0, len(codes), _READ)
        ]
        return torch.cat([piece[1:] - piece[0] for piece in pieces], dim=1).numpy()


def teacher(records: list[Stream], epochs: float, checkpoints: Path | None) -> Teacher:
    random, at_once = np.random.default_rng(0), WINDOW * _WINDOWS
    torch.manual_seed(0)
    network = Teacher()
    steps_per_epoch = max(sum(len(record.codes) - 80 for record in records) // at_once, 1)

    def losses() -> Iterator[Tensor]:
        while True:
            stream = one_pass(records, random)
            for step in range(steps_per_epoch):
                bases = (step * at_once + np.arange(at_once)) % len(stream.codes)
                codes, labels = (part[bases].reshape(_WINDOWS, -1) for part in stream)
                codes = with_gaps(codes, random)
                is_hidden = sum(np.roll(codes == N, shift, axis=1) for shift in (-1, 0, 1, 2)) > 0
                labels = np.where(is_hidden, UNLABELLED, labels).astype(np.int64)
                found = network(torch.from_numpy(codes))
                yield 200 * functional.cross_entropy(
                    found, torch.from_numpy(labels), ignore_index=UNLABELLED
                )

    def train() -> None:
        log.info("training the teacher")
        descend(network, losses(), max(int(epochs * steps_per_epoch), 1), 0.005, 0.1, "teacher")

    recipe = b"".join(part.tobytes() for record in records for part in record)
    train_once(network, train, recipe + repr((CHANNELS, DILATIONS, epochs)).encode(), checkpoints)
    return network
