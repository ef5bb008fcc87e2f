"""CDS phases that do not follow from the lengths of the pieces before them."""

from typing import NamedTuple

import numpy as np

from spliceanno.arrays import distinct, offsets_of, run_starts


class CodingPieces(NamedTuple):
    """An entry per CDS row and parent, in the order of the file."""

    parent: np.ndarray
    own_id: np.ndarray
    """A number for it, or 0. Pieces of one parent that share an id are a CDS of their own."""
    start: np.ndarray
    end: np.ndarray
    minus: np.ndarray
    phase: np.ndarray
    """-1 where the row gives none."""
    line: np.ndarray


def mended_phases(pieces: CodingPieces) -> tuple[np.ndarray, np.ndarray]:
    """Ascending lines, and the right phase of each."""
    _, by_id = distinct(pieces.parent, pieces.own_id)
    _, cds = distinct(pieces.parent, pieces.own_id * (np.bincount(by_id)[by_id] > 1))
    first, of_parent = distinct(pieces.parent)
    direction = np.where(pieces.minus[first][of_parent], -1, 1)
    order = np.lexsort((direction * pieces.end, direction * pieces.start, cds))

    said, opening = pieces.phase[order], np.flatnonzero(run_starts(cds[order]))[cds[order]]
    bases_before = offsets_of((pieces.end - pieces.start + 1)[order])[:-1]
    phase = (np.maximum(said[opening], 0) - (bases_before - bases_before[opening])) % 3
    lines, row = np.unique(pieces.line[order][phase != said], return_index=True)
    return lines, phase[phase != said][row]
