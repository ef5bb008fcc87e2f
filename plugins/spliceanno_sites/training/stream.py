"""Exons with their flanks, end to end, as one long sequence with its splice sites marked."""

import re
from typing import NamedTuple

import numpy as np

from spliceanno import A, Batch, C, G, N, T

FLANK = 200
NEITHER, ACCEPTOR, DONOR, UNLABELLED = range(4)
_MOST_TRIMMED = 80
_RARE_DONOR, _U12_ACCEPTOR = range(-3, 10), range(-30, 2)
_GRAFTED = {ACCEPTOR: 0.005, DONOR: 0.015}


class Stream(NamedTuple):
    codes: np.ndarray
    labels: np.ndarray


def records_of(batches: list[Batch]) -> list[Stream]:
    """Each distinct exon between its flanks, in an order that does not depend on the input's."""
    found = {}
    for exons in (part for batch in batches for part in batch.parts()):
        codes, offsets = exons.sequences()
        before = exons.window("acceptor", -FLANK, 0, lenient=True)
        after = exons.window("donor", 0, FLANK, lenient=True)
        lengths = (
            exons.column(name) if name in exons else np.full(len(exons), np.nan)
            for name in ("upstream_intron_length", "downstream_intron_length")
        )
        for *parts, upstream, downstream in zip(
            before, np.split(codes, offsets[1:-1]), after, *lengths, strict=False
        ):
            found[np.concatenate(parts).tobytes()] = upstream, downstream
    return [_marked(bases, *found[bases]) for bases in sorted(found)]


def _marked(bases: bytes, upstream_intron: float, downstream_intron: float) -> Stream:
    """A site is marked on the first base after its junction."""
    codes = np.frombuffer(bases, np.uint8)
    labels = np.full(len(codes), NEITHER, np.uint8)
    start, end = FLANK, len(codes) - FLANK
    # A short intron ends inside the flank, and where the next exon ends is not known.
    if upstream_intron < FLANK:
        donor = start - int(upstream_intron)
        labels[:donor], labels[donor] = UNLABELLED, DONOR
    if downstream_intron < FLANK:
        acceptor = end + int(downstream_intron)
        labels[acceptor:], labels[acceptor] = UNLABELLED, ACCEPTOR
    labels[start], labels[end] = ACCEPTOR, DONOR
    return Stream(codes, labels)


def one_pass(records: list[Stream], random: np.random.Generator) -> Stream:
    """All records in a new order. Trimming hides where one ends, which would give its exon away."""
    trims = random.integers(_MOST_TRIMMED, size=(len(records), 2)) + 1
    order = random.permutation(len(records))
    codes, labels = (
        np.concatenate([records[row][part][trims[row, 0] : -trims[row, 1]] for row in order])
        for part in range(2)
    )
    _graft_rare_sites(codes, labels, random)
    return Stream(codes, labels)


def with_gaps(codes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each row gets a run of N, and every other row some single ones."""
    position = np.arange(codes.shape[1])
    start = random.integers(codes.shape[1], size=(len(codes), 1))
    in_run = (position >= start) & (position < start + random.integers(200, size=start.shape))
    is_single = random.random(codes.shape) < 0.01 * (random.random(start.shape) < 0.5)
    return np.where(in_run | is_single, np.uint8(N), codes)


def _graft_rare_sites(codes: np.ndarray, labels: np.ndarray, random: np.random.Generator) -> None:
    """Copy GC and U12 sites over some ordinary ones: they are too few to be learnt as they are."""
    for kind, core, pattern in (
        (DONOR, _RARE_DONOR, rb"..GGC|...[GA]TATCC"),
        (ACCEPTOR, _U12_ACCEPTOR, rb".{6,18}TCCTT[AG]A[CT]"),
    ):
        sites = np.flatnonzero(labels == kind)
        sites = sites[(sites > FLANK) & (sites < len(codes) - FLANK)]
        cores = codes[sites[:, None] + np.array(core)]
        letters = np.frombuffer(b"ACGTN", np.uint8)[cores]
        is_rare = np.array([re.match(pattern, row.tobytes()) is not None for row in letters])
        if not is_rare.any():
            continue
        hosts = sites[random.random(len(sites)) < _GRAFTED[kind]]
        grafts = _as_at_ac(random.choice(cores[is_rare], len(hosts)), kind, random)
        codes[hosts[:, None] + np.array(core)] = grafts


def _as_at_ac(cores: np.ndarray, kind: int, random: np.random.Generator) -> np.ndarray:
    """A quarter of U12 introns have AT-AC ends, and exon tables have none."""
    chosen = random.random(len(cores)) < 0.25
    if kind == DONOR:
        first = _RARE_DONOR.index(0)
        cores[chosen & (cores[:, first + 1] == T), first] = A
    else:
        last = _U12_ACCEPTOR.index(-1)
        cores[chosen & (cores[:, last] == G), last] = C
    return cores
