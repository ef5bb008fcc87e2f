"""Layers with batch norm. Their weights are matrices, as Muon needs."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Convolution(nn.Module):
    """Along the sequence, which is the one row of an image."""

    def __init__(self, inputs: int, outputs: int, width: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.width, self.dilation = width, dilation
        self.weight = nn.Parameter(torch.randn(outputs, width * inputs) / (width * inputs) ** 0.5)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.weight.view(len(self.weight), 1, self.width, -1).permute(0, 3, 1, 2)
        padding = (0, self.dilation * (self.width // 2))
        return self.norm(functional.conv2d(x, kernel, None, 1, padding, (1, self.dilation)))


class Dense(nn.Module):
    """With ReLU. It takes each row's values so many at a time, as one patch after another."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs) / inputs**0.5)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        patches = x.reshape(-1, self.weight.shape[1])
        return functional.relu(self.norm(patches @ self.weight.T)).view(len(x), -1)

    def folded(self) -> tuple[Tensor, Tensor]:
        """Weights and biases, with the norm in them."""
        norm = self.norm
        assert norm.running_var is not None
        assert norm.running_mean is not None
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        return self.weight * gain[:, None], norm.bias - gain * norm.running_mean


class WordTable(nn.Module):
    """Channels for each k-mer: in use, one look-up that does the work of two layers."""

    def __init__(self, k: int, channels: int) -> None:
        super().__init__()
        bases = torch.arange(4**k)[:, None] // 4 ** torch.arange(k) % 4
        self.spelt = functional.pad(functional.one_hot(bases).flatten(1) - 0.25, (0, 0, 0, 1))
        self.deep = nn.Sequential(nn.Linear(4 * k, 128), nn.ReLU(), nn.Linear(128, channels))
        self.linear = nn.Linear(4 * k, channels)
        self.own = nn.Parameter(torch.zeros(4**k + 1, channels))

    def table(self) -> Tensor:
        return self.deep(self.spelt) + self.linear(self.spelt) + 0.5 * self.own

    def forward(self, words: Tensor) -> Tensor:
        return self.table().index_select(0, words.flatten()).view(*words.shape, -1)


def as_rows(image: Tensor) -> Tensor:
    return image[:, :, 0].transpose(1, 2)


def as_image(rows: Tensor) -> Tensor:
    return rows[:, None].permute(0, 3, 1, 2)
