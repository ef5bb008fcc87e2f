"""Which pieces make one transcript.

A transcript is the pieces that name one id on one contig, if they can be one molecule. Where they
cannot, they are told apart by protein, or by source and strand. If that fails, they are not used.
"""

from typing import NamedTuple

import numpy as np

from spliceanno.arrays import distinct, on_one_axis, run_starts
from spliceanno.inputs.annotation.parts import ALIGNED, CDS, EXON


class Pieces(NamedTuple):
    """The columns of `parts.PIECES`, and the transcript that each piece is taken to be of."""

    owner: np.ndarray
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray
    kind: np.ndarray
    number: np.ndarray
    line: np.ndarray
    source: np.ndarray
    product: np.ndarray
    transcript: np.ndarray

    def take(self, rows: np.ndarray) -> "Pieces":
        return Pieces._make(column[rows] for column in self)


class Extents(NamedTuple):
    """What transcript rows say of where their transcripts lie."""

    owner: np.ndarray
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray
    type: np.ndarray
    source: np.ndarray
    transcript: np.ndarray

    def take(self, rows: np.ndarray) -> "Extents":
        return Extents._make(column[rows] for column in self)


def needed_pieces(pieces: Pieces) -> np.ndarray:
    """Exons, or else all that a transcript has."""
    is_exon = pieces.kind == EXON
    return is_exon | ~np.isin(pieces.owner, pieces.owner[is_exon])


def transcripts_of(pieces: Pieces, extents: Extents) -> tuple[Pieces, Extents, np.ndarray]:
    """Pieces in order along each transcript, the extents, and the lines of unusable pieces."""
    pieces = _in_order(_by_product(pieces))
    if len(contested := _contested(pieces, extents, overlaps_allowed=0)):
        pieces, extents = _by_source(pieces, extents, contested)
        # One overlap may be a frameshift, or an exon given twice; more are two transcripts.
        unusable = np.isin(pieces.transcript, _contested(pieces, extents, overlaps_allowed=1))
        return pieces.take(~unusable), extents, pieces.line[unusable]
    return pieces, extents, pieces.line[:0]


def reach_before(group: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The furthest end among the earlier rows of each row's group, or below -1 for its first."""
    reach = np.maximum.accumulate(on_one_axis(group, end))
    return np.append(-1 << 62, reach[:-1])[: len(end)] - on_one_axis(group, 0 * end)


def _in_order(pieces: Pieces) -> Pieces:
    # Sorted by strand too, so that ties, and with them the result, do not depend on row order.
    place = on_one_axis(pieces.transcript, pieces.start) * 4 + pieces.strand
    return pieces.take(np.argsort(place, kind="stable"))


def _by_product(pieces: Pieces) -> Pieces:
    """Several CDSs straight under one gene, as NCBI has them for viruses and organelles.

    A CDS is known by its `protein_id`, or by an ID that rows share: some give each row its own.
    """
    cds = np.flatnonzero((pieces.kind == CDS) & (pieces.product != 0))
    first, product = distinct(pieces.owner[cds], pieces.product[cds])
    owner, rows = pieces.owner[cds[first]], np.bincount(product, minlength=len(first))
    is_whole_cds = (pieces.product[cds[first]] > 0) | (rows > 1)
    several = np.intersect1d(owner[~run_starts(owner)], owner[is_whole_cds])
    if not len(several):
        return pieces
    transcript = np.where(np.isin(pieces.owner, several), -1, pieces.transcript)
    apart = transcript[cds] < 0
    transcript[cds[apart]] = pieces.transcript.max() + 1 + product[apart]
    return pieces._replace(transcript=transcript).take(transcript >= 0)


def _contested(pieces: Pieces, extents: Extents, overlaps_allowed: int) -> np.ndarray:
    """Transcripts whose exons overlap, or that two overlapping transcript rows both claim."""
    exons = pieces.take(np.isin(pieces.kind, (EXON, ALIGNED)) | (pieces.kind == CDS))
    is_new = run_starts(exons.transcript, exons.start, exons.end)
    overlaps = is_new & (exons.start + 2 < reach_before(exons.transcript, exons.end))
    overlapping, count = np.unique(exons.transcript[overlaps], return_counts=True)

    # An `mRNA` row beside a `transcript` row, or one row given twice, is no second claim.
    rows = extents.take(distinct(*extents[-1:], extents.type, *extents[1:4], extents.source)[0])
    claim = np.cumsum(run_starts(rows.transcript, rows.type))
    claimed_twice = rows.transcript[rows.start < reach_before(claim, rows.end)]
    return np.union1d(overlapping[count > overlaps_allowed], claimed_twice)


def _by_source(pieces: Pieces, extents: Extents, contested: np.ndarray) -> tuple[Pieces, Extents]:
    transcript, source, strand = (
        np.append(getattr(pieces, name), getattr(extents, name))
        for name in ("transcript", "source", "strand")
    )
    rows = np.flatnonzero(np.isin(transcript, contested))
    transcript[rows] = (
        transcript.max() + 1 + distinct(transcript[rows], source[rows], strand[rows])[1]
    )
    of_pieces, of_extents = np.split(transcript, [len(pieces.owner)])
    return _in_order(pieces._replace(transcript=of_pieces)), extents._replace(transcript=of_extents)
