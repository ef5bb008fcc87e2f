"""The network that is shipped. It learns the assistant's answers for invented intron ends."""

import logging
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from spliceanno_branchpoint.net import WORD, WORD_STARTS, words_of
from spliceanno_branchpoint.training.descent import BATCH, head_weights, weighted_loss
from spliceanno_branchpoint.training.layers import WIDTH
from spliceanno_branchpoint.training.sequences import invented
from spliceanno_shared.training.descent import descend, half_precision
from spliceanno_shared.training.export import Graph, step_for
from spliceanno_shared.training.layers import Dense, WordTable

_CHANNELS, _LOCAL, _PATCH, _HIDDEN, _TOLD = 16, 32, 5, 256, 8
_ROWS_PER_STEP = 3 * BATCH
_STEPS_PER_LESSON, _TIMES_SEEN = 64, 3
_PRIOR = -3.5

log = logging.getLogger("spliceanno")


class Student(nn.Module):
    """Each position is judged by its own words, and by what dense layers make of them all."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.stem = WordTable(WORD, _CHANNELS)
        self.local = Dense(len(WORD_STARTS) * _CHANNELS, _LOCAL)
        self.patches = Dense(_PATCH * _LOCAL, 48)
        self.whole = Dense(WIDTH // _PATCH * 48, _HIDDEN)
        self.deeper = Dense(_HIDDEN, _HIDDEN)
        self.told = Dense(_HIDDEN, WIDTH * _TOLD)
        self.last = Dense(_LOCAL + _TOLD, _LOCAL)
        self.heads = nn.Linear(_LOCAL, heads)

    def layers(self, words: Tensor) -> dict[str, Tensor]:
        found, x = {}, self.stem(words).flatten(1)
        for name in ("local", "patches", "whole", "deeper", "told"):
            found[name] = x = getattr(self, name)(x)
        by_position = [found[name].view(len(words), WIDTH, -1) for name in ("local", "told")]
        return found | {"last": self.last(torch.cat(by_position, dim=2))}

    def forward(self, words: Tensor) -> Tensor:
        """By intron, head and position."""
        last = self.layers(words)["last"].view(len(words), WIDTH, -1)
        return self.heads(last).transpose(1, 2).float() + _PRIOR

    @torch.no_grad()
    def stored(self, words: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """The table and the graph, with ranges that suit these words."""
        seen, graph = self.layers(words), Graph()
        steps = {name: step_for(values) for name, values in seen.items()}
        steps["local"] = steps["told"] = max(steps["local"], steps["told"])
        table, x = graph.looked_up("words", self.stem.table(), words.shape[1])
        x = local = graph.dense(x, self.local, steps["local"])
        for name in ("patches", "whole", "deeper", "told"):
            x = graph.dense(x, getattr(self, name), steps[name])
        last = graph.dense(graph.joined([local, graph.shaped(x, _TOLD)]), self.last, steps["last"])
        return table, graph.stored(graph.linear(last, self.heads.weight, self.heads.bias + _PRIOR))


def student(
    codes: np.ndarray, opinion: Callable[[np.ndarray], np.ndarray], steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """The table and the graph. `opinion` gives probabilities by intron, head and position."""
    log.info("training the student")
    random = np.random.default_rng(0)
    per_lesson = min(_STEPS_PER_LESSON, steps)

    def lesson() -> tuple[Tensor, Tensor]:
        sequences = invented(codes, per_lesson * _ROWS_PER_STEP, random)
        targets = np.concatenate([opinion(part) for part in np.split(sequences, per_lesson)])
        return torch.from_numpy(words_of(sequences).astype(np.int32)), torch.from_numpy(targets)

    recent = [lesson()]
    weights = torch.from_numpy(head_weights(recent[0][1].shape[1]))
    torch.manual_seed(0)
    network = Student(len(weights))

    def losses() -> Iterator[Tensor]:
        while True:
            for words, targets in recent:
                for rows in torch.randperm(len(words)).view(per_lesson, -1):
                    with half_precision():
                        logits = network(words[rows])
                    yield weighted_loss(logits, targets[rows], weights)
            recent[:] = [*recent[1 - _TIMES_SEEN :], lesson()]

    descend(network, losses(), steps, 0.006, 0.03, "student")
    return network.stored(recent[-1][0][:4096])
