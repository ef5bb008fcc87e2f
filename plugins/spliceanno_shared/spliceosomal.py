"""Telling the spliceosome's introns from those that are cut out in other ways."""

import numpy as np

from spliceanno import Batch, kmers

_PIECE = 12
_REASONS = {"in_organelle": "organelle_intron", "in_trna_or_rrna": "trna_or_rrna_intron"}


def not_spliceosomal(batch: Batch) -> dict[str, np.ndarray]:
    """Reasons to skip introns or their sites, as `unscorable` returns them."""
    return {why: batch.column(name) == 1 for name, why in _REASONS.items() if name in batch}


def distinct_spliceosomal(introns: Batch) -> Batch:
    """One of any that share 12 nt at the same place: isoforms, and a family of genes."""
    skipped = np.any([np.zeros(len(introns), bool), *not_spliceosomal(introns).values()], axis=0)
    introns = introns.take(~skipped)
    pieces = kmers(introns.window("acceptor", -50, -14, clip=True, lenient=True), _PIECE)[
        :, ::_PIECE
    ]
    is_first = np.ones(len(introns), bool)
    for piece in pieces.T:
        _, first, copy_of = np.unique(piece, return_index=True, return_inverse=True)
        is_first &= (first[copy_of] == np.arange(len(piece))) | (piece == 4**_PIECE)
    return introns.take(is_first)
