"""How much an exon looks like part of a reading frame."""

import numpy as np

from spliceanno import Batch, Column, Examples, kmers
from spliceanno_cassette.base import ExonFeature, downstream, exon_of_base, exon_words, upstream
from spliceanno_cassette.words import included, skipping

_STOPS = (48, 50, 56)
"""TAA, TAG and TGA."""
_SMOOTHING = 200
_UNIT = 4096
"""Tables hold whole multiples of 1/4096, so that their sums are exact in any order."""


def frame_sums(table: np.ndarray, words: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """By exon and frame: the sum of the table's whole numbers over that frame's words."""
    sums, exons = np.empty((len(offsets) - 1, 3), np.int64), np.arange(len(offsets) - 1)
    for start in range(3):
        # Every third word of the whole batch is one frame of each exon.
        running = np.zeros(len(words[start::3]) + 1, np.int64)
        table.take(words[start::3]).cumsum(out=running[1:])
        frame = (start - offsets[:-1]) % 3
        sums[exons, frame] = np.diff(running[(offsets - start + 2) // 3])
    return sums


def stop_codons(batch: Batch) -> np.ndarray:
    is_stop = np.isin(np.arange(65), _STOPS).astype(np.int64)
    return frame_sums(is_stop, exon_words(batch, 3), batch.sequences().offsets)


class OpenFrames(ExonFeature):
    """Stop codons in the exon's three frames."""

    name = "open_frames"
    columns = (
        Column("no_open_frame", float, "1 if all three frames have a stop codon"),
        Column("open_frames", float, "Frames without a stop codon, 0 to 3"),
        Column("log_fewest_stops", float, "ln(1 + stop codons in the frame with the fewest)"),
        Column("stop_density", float, "Stop codons per nt, in all frames"),
    )

    def transform(self, batch: Batch) -> np.ndarray:
        stops = batch.cached(stop_codons)
        fewest, density = stops.min(axis=1), stops.sum(axis=1) / batch.length
        return np.column_stack([fewest > 0, (stops == 0).sum(axis=1), np.log1p(fewest), density])


class InCodingSequence(ExonFeature):
    """Whether the whole exon is CDS, and whether its gene has any."""

    name = "in_cds"
    columns = (
        Column("in_cds", float, "1 if the whole exon is CDS; if unknown, if it has an open frame"),
        Column("in_coding_gene", float, "0 if its gene is known to have no CDS"),
    )

    def transform(self, batch: Batch) -> np.ndarray:
        known, gene_codes = np.full(len(batch), np.nan), np.ones(len(batch), bool)
        if "wholly_coding" in batch:
            known = batch.column("wholly_coding")
        if "coding" in batch:
            gene_codes = batch.column("coding") != 0
        elif "gene_type" in batch:
            gene_codes = np.isin(batch.column("gene_type"), ("protein_coding", ""))
        has_open_frame = batch.cached(stop_codons).min(axis=1) == 0
        return np.column_stack([np.where(np.isnan(known), has_open_frame, known), gene_codes])


class CodingPotential(ExonFeature):
    """The best frame's hexamer log-odds against introns, and how its codons go with skipping."""

    name = "coding_potential"
    columns = (
        Column("coding_score", float, "asinh of a third of the best frame's log-odds, in nats"),
        Column("coding_per_codon", float, "That log-odds per codon, in nats"),
        Column(
            "frame_margin", float, "Its lead over the second frame, over the root of the length"
        ),
        Column("codon_score", float, "How that frame's codons go with skipping; 0 is neutral"),
    )
    cross_fit = True

    def fit(self, examples: Examples) -> None:
        from sklearn.linear_model import Ridge

        batch, well_included = examples.batch, included(examples)
        words, offsets = exon_words(batch, 6), batch.sequences().offsets
        stops, exon = stop_codons(batch), exon_of_base(batch)
        frame = (np.arange(len(words)) - offsets[exon]) % 3
        flanks = np.hstack([kmers(upstream(batch)[:, :50], 6), kmers(downstream(batch)[:, 10:], 6)])
        background = _next_codon(flanks.ravel(), 1.0)
        # Labels give no frames: start from exons with one open frame, then let the table choose.
        scores, known = np.zeros_like(stops), (stops == 0).sum(axis=1) == 1
        for _ in range(3):
            best = np.where(stops == 0, scores, np.iinfo(np.int64).min).argmax(axis=1)
            in_frame = (frame == best[exon]) & (known & well_included)[exon]
            self.hexamers_ = _whole(_next_codon(words[in_frame], 0.01) - background)
            scores, known = frame_sums(self.hexamers_, words, offsets), stops.min(axis=1) == 0

        in_frame = frame == scores.argmax(axis=1)[exon]
        cell = (exon * 65 + exon_words(batch, 3))[in_frame]
        codons = np.bincount(cell, minlength=65 * len(batch)).reshape(-1, 65)[:, :64]
        usage = codons / _codons(batch)[:, None]
        self.codons_ = _whole(Ridge(3).fit(usage, skipping(examples)).coef_)

    def transform(self, batch: Batch) -> np.ndarray:
        offsets = batch.sequences().offsets
        scores = frame_sums(self.hexamers_, exon_words(batch, 6), offsets) / _UNIT
        usage = frame_sums(self.codons_, exon_words(batch, 3), offsets) / _UNIT
        _, second, best = np.sort(scores, axis=1).T
        return np.column_stack(
            [
                np.arcsinh(best / 3),
                best / (batch.length / 3 + 10),
                (best - second) / np.sqrt(batch.length),
                usage[np.arange(len(batch)), scores.argmax(axis=1)] / _codons(batch),
            ]
        )


def _codons(batch: Batch) -> np.ndarray:
    """With five more, which draws the figures of tiny exons towards zero."""
    return batch.length / 3 + 5


def _next_codon(hexamers: np.ndarray, pseudocount: float) -> np.ndarray:
    """The log-probability of each hexamer's second codon, given its first."""
    counts = np.bincount(hexamers, minlength=4097)[:4096].reshape(64, 64) + pseudocount
    smoothed = counts + _SMOOTHING * counts.sum(axis=0) / counts.sum()
    return np.log(smoothed / smoothed.sum(axis=1, keepdims=True)).ravel()


def _whole(table: np.ndarray) -> np.ndarray:
    """With a last entry of zero, for words that hold an N."""
    return np.rint(np.append(table, 0) * _UNIT).astype(np.int64)
