"""The large networks: a stem, a plan of residual blocks, and one output per set of labels."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from spliceanno_shared.training.layers import Convolution, as_image, as_rows

WIDTH = 70
SYMBOLS = 8
"""Six base codes, rounded up for the convolution kernels."""
MIX, LSTM = "mix", "lstm"
Plan = Sequence[int | str]
"""A number is a width-3 convolution of that dilation."""


class Local(nn.Module):
    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.convolution = Convolution(channels, channels, 3, dilation)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.convolution(x))


class Mix(nn.Module):
    """Lets every position hear from every other: candidate sites compete."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.before = Convolution(channels, channels // 2)
        self.across = nn.Parameter(torch.randn(WIDTH, WIDTH) / (3 * WIDTH) ** 0.5)
        self.after = Convolution(channels // 2, channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.after(as_image(self.across @ as_rows(functional.relu(self.before(x)))))


class Recurrent(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(channels, channels // 2, bidirectional=True, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        return as_image(self.lstm(as_rows(x))[0]).to(x.dtype)


class Network(nn.Module):
    """Base codes `(intron, position)` in, logits `(intron, head, position)` out."""

    def __init__(self, channels: int, plan: Plan, heads: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = dropout
        self.stem = Convolution(SYMBOLS, channels, 9)
        self.place = nn.Parameter(torch.zeros(1, channels, 1, WIDTH))
        self.blocks = nn.ModuleList(
            Local(channels, step)
            if isinstance(step, int)
            else {MIX: Mix, LSTM: Recurrent}[step](channels)
            for step in plan
        )
        self.last = Convolution(channels, channels)
        self.heads = nn.Conv2d(channels, heads, 1)
        self.prior = nn.Parameter(torch.full((1, heads, WIDTH), -3.5))

    def forward(self, codes: Tensor) -> Tensor:
        x = self.stem(as_image(functional.one_hot(codes.long(), SYMBOLS).float()))
        x = functional.relu(x + self.place.to(x.dtype))
        for block in self.blocks:
            change = block(x)
            if self.training and self.dropout:
                kept = torch.rand(*change.shape[:2], 1, 1) > self.dropout
                change = change * (kept / (1 - self.dropout)).to(change.dtype)
            x = x + change
        return self.heads(functional.relu(self.last(x)))[:, :, 0].float() + self.prior
