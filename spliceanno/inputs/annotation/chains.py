"""From loose exon rows to chains of exons with true introns between them."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spliceanno.arrays import covered, on_one_axis, run_starts, to_numpy

LONGEST_UNVOUCHED_INTRON = 1_250_000
"""Above every human intron. A longer gap needs a transcript row that spans it."""
SHORTEST_GAP_BETWEEN_COPIES = 20_000


class Chains(NamedTuple):
    """Chain i is the exons `offsets[i]:offsets[i + 1]`, in ascending order."""

    owner: np.ndarray
    strand: np.ndarray
    offsets: np.ndarray
    start: np.ndarray
    end: np.ndarray


class Extents(NamedTuple):
    """What transcript rows say of where their transcripts lie."""

    owner: np.ndarray
    start: np.ndarray
    end: np.ndarray


def build_chains(pieces: pa.Table, extents: Extents, counts: Counter[str]) -> Chains:
    """Spliced transcripts only. Every gap that does not become an intron is counted."""
    owner, start, end, strand, is_exon, number = (to_numpy(column) for column in pieces.columns)
    has_exons = np.bincount(owner, weights=is_exon) > 0
    rows = np.flatnonzero(is_exon | ~has_exons[owner])
    # Sorted by strand too, so that ties, and with them the result, do not depend on row order.
    place = on_one_axis(owner[rows], start[rows]) * 4 + strand[rows]
    rows = rows[np.argsort(place, kind="stable")]
    owner, start, end, strand, number = (c[rows] for c in (owner, start, end, strand, number))

    first_of_run = run_starts(owner, strand)
    run = np.cumsum(first_of_run)
    reach = np.maximum.accumulate(on_one_axis(run, end)) - on_one_axis(run, np.zeros_like(end))
    opens = np.flatnonzero(first_of_run | (start > np.roll(reach, 1)))
    merged = np.ones(len(rows), bool)
    merged[opens] = False
    repeated = ~run_starts(owner, start, end, strand)
    counts["touching_or_overlapping_exons"] += int((merged & ~repeated & is_exon[rows]).sum())
    end = reach[np.append(opens[1:], len(rows)) - 1]
    owner, start, strand, number = (column[opens] for column in (owner, start, strand, number))

    new_owner = run_starts(owner)
    changes_strand = run_starts(strand) & ~new_owner
    other_locus = _other_locus(owner, start, end, number, extents) & ~new_owner
    counts["between_loci_of_one_id"] += int(other_locus.sum())
    counts["between_strands"] += int((changes_strand & ~other_locus).sum())

    first = np.flatnonzero(new_owner | changes_strand | other_locus)
    size = np.diff(first, append=len(owner))
    spliced = np.repeat(size > 1, size)
    first, size = first[size > 1], size[size > 1]
    offsets = np.append(0, np.cumsum(size))
    return Chains(owner[first], strand[first], offsets, start[spliced], end[spliced])


def _other_locus(
    owner: np.ndarray, start: np.ndarray, end: np.ndarray, number: np.ndarray, extents: Extents
) -> np.ndarray:
    """True for each exon that belongs to another copy of the transcript than the exon before it."""
    previous_end = np.roll(end, 1)
    vouched = covered(
        on_one_axis(owner, previous_end),
        on_one_axis(owner, start),
        on_one_axis(extents.owner, extents.start),
        on_one_axis(extents.owner, extents.end),
    )
    rows_of_owner = np.bincount(extents.owner, minlength=owner.max() + 1)[owner]
    split = ~vouched & ((rows_of_owner > 1) | (start - previous_end > LONGEST_UNVOUCHED_INTRON))
    bare = np.flatnonzero(rows_of_owner == 0)
    if len(bare):
        split[bare] |= _repeats(owner[bare], start[bare], end[bare], number[bare])
    return split


def _repeats(
    owner: np.ndarray, start: np.ndarray, end: np.ndarray, number: np.ndarray
) -> np.ndarray:
    """With no transcript row to go by: where exon numbers start over, or the exons themselves."""
    first = run_starts(owner)
    transcript, firsts = np.cumsum(first) - 1, np.flatnonzero(first)

    def in_all(flags: np.ndarray, group_starts: np.ndarray = firsts) -> np.ndarray:
        return np.logical_and.reduceat(flags, group_starts)[transcript]

    numbered = in_all(number > 0)
    by_number = np.sort(on_one_axis(transcript, number))
    recurs = ~in_all(run_starts(by_number))
    step = np.sign(number - np.roll(number, 1))
    usual_step = np.roll(step, -1)[firsts][transcript]
    restarts = recurs & ((step != usual_step) | (step == 0))

    far = first | (start - np.roll(end, 1) > SHORTEST_GAP_BETWEEN_COPIES)
    parts = np.flatnonzero(far)
    exons, bases = np.diff(parts, append=len(owner)), np.add.reduceat(end - start, parts)
    alike = in_all(first[parts] | ~run_starts(exons, bases), np.flatnonzero(first[parts]))
    return np.where(numbered, restarts, far & alike)
