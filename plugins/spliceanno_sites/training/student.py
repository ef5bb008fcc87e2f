"""Two fast networks, one for each kind of site, that learn the teacher's logits.

They see mutated sequence, so that they learn what a variant does and cannot recall the labels.
"""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn import functional

from spliceanno import A, G, T, kmers
from spliceanno_shared.arithmetic import logistic
from spliceanno_shared.training.descent import descend
from spliceanno_shared.training.export import Graph, step_for
from spliceanno_shared.training.layers import Dense, WordTable
from spliceanno_sites.base import SITES
from spliceanno_sites.net import WINDOWS, WORD
from spliceanno_sites.training.stream import Stream, one_pass, with_gaps
from spliceanno_sites.training.teacher import WINDOW, Teacher

CHANNELS, _PATCH, _HIDDEN = 8, 16, 64
_NEAR = {"acceptor": (-38, 2), "donor": (-16, 8)}
"""Where the words start that get a layer of their own."""
BATCH = 1024
_TIMES_SEEN = 3
"""Asking the teacher costs more than a student's step, so each answer is used again."""
_SOFTER = 3
"""At this temperature, the logits of sure sites still count."""

log = logging.getLogger("spliceanno")


class Student(nn.Module):
    def __init__(self, kind: str) -> None:
        super().__init__()
        self.width = len(WINDOWS[kind]) - WORD + 1
        self.near = [CHANNELS * (edge - WINDOWS[kind].start) for edge in _NEAR[kind]]
        self.stem = WordTable(WORD, CHANNELS)
        self.patches = Dense(_PATCH * CHANNELS, 48)
        self.pairs = Dense(2 * 48, _HIDDEN)
        self.site = Dense(self.near[1] - self.near[0], _HIDDEN)
        self.whole = Dense((self.width // _PATCH // 2 + 1) * _HIDDEN, 96)
        self.last = Dense(96, _HIDDEN)
        self.heads = nn.Linear(_HIDDEN, 1)

    def layers(self, words: Tensor) -> dict[str, Tensor]:
        x = self.stem(words).flatten(1)
        found = {"patches": self.patches(x), "site": self.site(x[:, self.near[0] : self.near[1]])}
        found["pairs"] = self.pairs(found["patches"])
        found["whole"] = self.whole(torch.cat([found["pairs"], found["site"]], dim=1))
        return found | {"last": self.last(found["whole"])}

    def forward(self, words: Tensor) -> Tensor:
        return 3 * self.heads(self.layers(words)["last"])[:, 0]

    @torch.no_grad()
    def stored(self, words: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """The table and the graph, with ranges that suit these words."""
        seen, graph = self.layers(words), Graph()
        steps = {name: step_for(values) for name, values in seen.items()}
        joint_step = step_for(seen["pairs"], seen["site"])
        table, x = graph.looked_up("words", self.stem.table(), self.width)
        far = graph.dense(graph.dense(x, self.patches, steps["patches"]), self.pairs, joint_step)
        near = graph.dense(graph.columns(x, *self.near), self.site, joint_step)
        both = graph.joined([graph.shaped(far, seen["pairs"].shape[1]), near])
        last = graph.dense(graph.dense(both, self.whole, steps["whole"]), self.last, steps["last"])
        logit = graph.linear(last, 3 * self.heads.weight, 3 * self.heads.bias)
        return table, graph.stored(logit, last)


class _Lessons(NamedTuple):
    """One mutated pass over the records."""

    words: np.ndarray
    logits: np.ndarray
    places: list[np.ndarray]
    """By kind: every real site, most that the teacher finds likely, and a few others."""

    def drawn(self, kind: str, count: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        window, places = WINDOWS[kind], random.choice(self.places[SITES.index(kind)], count)
        words = sliding_window_view(self.words, len(window) - WORD + 1)[places + window.start]
        logits = self.logits[SITES.index(kind), places]
        return torch.from_numpy(words.astype(np.int64)), torch.from_numpy(logits)


def _lessons(records: list[Stream], teacher: Teacher, random: np.random.Generator) -> _Lessons:
    codes, labels = (
        np.resize(part, (len(part) // WINDOW + 1, WINDOW)) for part in one_pass(records, random)
    )
    rate = np.repeat(0.1 * random.random((len(codes), 4), np.float32) ** 2, WINDOW // 4, axis=1)
    others = random.integers(4, size=codes.shape, dtype=np.uint8)
    codes = with_gaps(
        np.where(random.random(codes.shape, np.float32) < rate, others, codes), random
    )
    codes, labels = codes.ravel(), labels.ravel()
    logits, pairs, places = teacher.logits(codes), np.pad(kmers(codes, 2), (0, 1)), []
    has_usual_ends = (np.roll(pairs, 2) == 4 * A + G, pairs == 4 * G + T)
    for number, is_usual in enumerate(has_usual_ends):
        chance = np.maximum(logistic(0.8 * (logits[number] + 4.5)), 0.02 * is_usual + 0.0005)
        found = np.flatnonzero((labels == number + 1) | (random.random(len(codes)) < chance))
        places.append(found[(found > 200) & (found < len(codes) - 200)])
    return _Lessons(kmers(codes, WORD), logits, places)


def students(
    records: list[Stream], teacher: Teacher, passes: int
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By kind of site, the table and the graph."""
    log.info("training the students")
    random = np.random.default_rng(1)
    torch.manual_seed(0)
    pair = {kind: Student(kind) for kind in SITES}
    recent = [_lessons(records, teacher, random)]
    steps_per_pass = max(_TIMES_SEEN * len(recent[0].places[0]) // BATCH, 1)

    def loss(kind: str, lessons: _Lessons) -> Tensor:
        words, logits = lessons.drawn(kind, BATCH, random)
        found, against = pair[kind](words), functional.binary_cross_entropy_with_logits
        softened = against(found / _SOFTER, (logits / _SOFTER).sigmoid())
        return against(found, logits.sigmoid()) + _SOFTER * softened

    def losses() -> Iterator[Tensor]:
        while True:
            for step in range(steps_per_pass):
                lessons = recent[step % len(recent)]
                yield loss("acceptor", lessons) + loss("donor", lessons)
            recent[:] = [*recent[-2:], _lessons(records, teacher, random)]

    both = nn.ModuleDict(pair)
    descend(both, losses(), passes * steps_per_pass, 0.008, 0.03, "students")
    return {kind: pair[kind].stored(recent[-1].drawn(kind, 8192, random)[0]) for kind in SITES}
