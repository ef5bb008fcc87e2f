"""Sizes and base composition of an exon and its flanks."""

import numpy as np

from spliceanno import A, Batch, C, Examples, G, InputError, T, kmers
from spliceanno_cassette.base import (
    FLANK,
    ExonFeature,
    downstream,
    exon_of_base,
    exon_words,
    upstream,
)

_STRETCHES = {"up20": (60, 77), "up40": (40, 60), "up80": (0, 40), "down30": (86, 110)}
_STRETCHES |= {"down80": (110, 158)}
"""Within the two flanks side by side."""
_SIDES = ("upstream", "downstream")


class ExonSize(ExonFeature):
    """The exon's log length, whether it keeps the frame, and how far it is from a microexon."""

    name = "exon_size"
    columns = ("log_exon_length", "length_multiple_of_3", "length_up_to_60")

    def transform(self, batch: Batch) -> np.ndarray:
        length = batch.length
        return np.column_stack([np.log(length), length % 3 == 0, np.minimum(length, 60)])


class IntronLengths(ExonFeature):
    """The log lengths of the shortest flanking introns."""

    name = "intron_lengths"
    columns = ("log_upstream_intron", "log_downstream_intron", "log_shorter_intron")

    def fit(self, examples: Examples) -> None:
        lengths = self._lengths(examples.batch)
        if np.isnan(lengths).all():
            raise InputError("the intron length columns are empty.")
        self.quantiles_ = np.nanquantile(lengths, np.linspace(0.01, 0.99, 101))

    def transform(self, batch: Batch) -> np.ndarray:
        # A table's missing length becomes an ordinary one, so that being missing tells nothing.
        ordinary = self.quantiles_[batch.length[:, None] * [37, 61] % len(self.quantiles_)]
        lengths = self._lengths(batch)
        lengths = np.where(np.isnan(lengths), ordinary, lengths)
        logs = np.log(np.clip(lengths, 50, 200_000))
        return np.column_stack([logs, logs.min(axis=1)])

    def _lengths(self, batch: Batch) -> np.ndarray:
        return np.stack([batch.column(f"{side}_intron_length") for side in _SIDES], 1, dtype=float)


class ExonComposition(ExonFeature):
    """The share of each dinucleotide in the exon."""

    name = "exon_composition"
    columns = tuple(f"exon_{first}{second}" for first in "ACGT" for second in "ACGT")

    def transform(self, batch: Batch) -> np.ndarray:
        cell = exon_of_base(batch, 17) + exon_words(batch, 2)
        counts = np.bincount(cell, minlength=17 * len(batch)).reshape(-1, 17)
        return counts[:, :16] / batch.length[:, None]


class FlankComposition(ExonFeature):
    """The share of each base, CG, GGG and TTT in five stretches of the flanks."""

    name = "flank_composition"
    columns = tuple(
        f"{s}_{w}" for w in ("A", "C", "G", "T", "CG", "GGG", "TTT") for s in _STRETCHES
    )
    _within = np.array(
        [
            [start <= at < stop for start, stop in _STRETCHES.values()]
            for at in range(2 * FLANK - 2)
        ],
        np.float32,
    )

    def transform(self, batch: Batch) -> np.ndarray:
        flanks = np.hstack([upstream(batch), downstream(batch)])
        a, c, g, t = (flanks == base for base in (A, C, G, T))
        words = [base[:, :-2] for base in (a, c, g, t)] + [c[:, :-2] & g[:, 1:-1]]
        words += [base[:, :-2] & base[:, 1:-1] & base[:, 2:] for base in (g, t)]
        sizes = self._within.sum(axis=0)
        return np.hstack([found.astype(np.float32) @ self._within / sizes for found in words])


class ExclusionZone(ExonFeature):
    """How far upstream of the acceptor the nearest other AG is, with and without the last 12 nt."""

    name = "ag_exclusion"
    columns = ("log_nearest_ag", "ag_within_18", "log_ag_exclusion_zone")

    def transform(self, batch: Batch) -> np.ndarray:
        is_ag = kmers(upstream(batch)[:, :-2], 2)[:, ::-1] == 4 * A + G
        is_ag[:, -1] = True
        nearest, zone = is_ag.argmax(axis=1), is_ag[:, 12:].argmax(axis=1)
        return np.column_stack([np.log(nearest + 2), nearest < 16, np.log(zone + 2)])
