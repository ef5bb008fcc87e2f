"""Sizes and base composition of an exon and its flanks."""

import numpy as np

from spliceanno import A, Batch, C, Column, Examples, G, InputError, T, kmers
from spliceanno_cassette.base import (
    ExonFeature,
    downstream,
    exon_of_base,
    exon_words,
    upstream,
)

_STRETCHES = {"up20": (60, 77), "up40": (40, 60), "up80": (0, 40), "down30": (86, 110)}
_STRETCHES |= {"down80": (110, 158)}
"""Within the two flanks side by side."""
_OFFSETS = {"up20": "-20 to -4", "up40": "-40 to -21", "up80": "-80 to -41"}
_OFFSETS |= {"down30": "+7 to +30", "down80": "+31 to +78"}
_SIDES = ("upstream", "downstream")


class ExonSize(ExonFeature):
    """The exon's log length, whether it keeps the frame, and how far it is from a microexon."""

    name = "exon_size"
    columns = (
        Column("log_exon_length", float, "ln of the length in nt"),
        Column("length_multiple_of_3", float, "1 if the length is a multiple of 3"),
        Column("length_up_to_60", float, "The length in nt, or 60 if it is longer"),
    )

    def transform(self, batch: Batch) -> np.ndarray:
        length = batch.length
        return np.column_stack([np.log(length), length % 3 == 0, np.minimum(length, 60)])


class IntronLengths(ExonFeature):
    """The log lengths of the shortest flanking introns."""

    name = "intron_lengths"
    columns = (
        Column(
            "log_upstream_intron",
            float,
            "ln of the upstream intron's length, held within 50 to 200,000 nt",
        ),
        Column("log_downstream_intron", float, "The same of the downstream intron"),
        Column("log_shorter_intron", float, "The smaller of the two"),
    )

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
    columns = tuple(
        Column(f"exon_{first}{second}", float, f"{first}{second} per nt of the exon")
        for first in "ACGT"
        for second in "ACGT"
    )

    def transform(self, batch: Batch) -> np.ndarray:
        cell = exon_of_base(batch, 17) + exon_words(batch, 2)
        counts = np.bincount(cell, minlength=17 * len(batch)).reshape(-1, 17)
        return counts[:, :16] / batch.length[:, None]


class FlankComposition(ExonFeature):
    """The share of each base, CG, GGG and TTT in five stretches of the flanks."""

    name = "flank_composition"
    columns = tuple(
        Column(f"{s}_{w}", float, f"{w} per nt, from {_OFFSETS[s]}")
        for w in ("A", "C", "G", "T", "CG", "GGG", "TTT")
        for s in _STRETCHES
    )

    def transform(self, batch: Batch) -> np.ndarray:
        # By position and exon, so that counting adds whole rows.
        flanks = np.ascontiguousarray(np.hstack([upstream(batch), downstream(batch)]).T)
        a, c, g, t = (flanks == base for base in (A, C, G, T))
        words = [
            a,
            c,
            g,
            t,
            c[:-1] & g[1:],
            *(base[:-2] & base[1:-1] & base[2:] for base in (g, t)),
        ]
        return np.column_stack(
            [
                found[start:stop].view(np.uint8).sum(axis=0, dtype=np.uint8)
                / np.float32(stop - start)
                for found in words
                for start, stop in _STRETCHES.values()
            ]
        )


class ExclusionZone(ExonFeature):
    """How far upstream of the acceptor the nearest other AG is, with and without the last 12 nt."""

    name = "ag_exclusion"
    columns = (
        Column(
            "log_nearest_ag",
            float,
            "ln(2 + nt between the acceptor's AG and the one before, up to 76)",
        ),
        Column("ag_within_18", float, "1 if another AG ends within 18 nt of the exon"),
        Column(
            "log_ag_exclusion_zone",
            float,
            "The same as log_nearest_ag without the nearest 12 nt, so up to 64",
        ),
    )

    def transform(self, batch: Batch) -> np.ndarray:
        is_ag = kmers(upstream(batch)[:, :-2], 2)[:, ::-1] == 4 * A + G
        is_ag[:, -1] = True
        nearest, zone = is_ag.argmax(axis=1), is_ag[:, 12:].argmax(axis=1)
        return np.column_stack([np.log(nearest + 2), nearest < 16, np.log(zone + 2)])
