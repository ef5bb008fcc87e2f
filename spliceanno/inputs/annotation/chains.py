"""From loose exon rows to chains of exons with true introns between them."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spliceanno.arrays import covered, on_one_axis, run_starts, to_numpy
from spliceanno.inputs.lines import map_in_threads

LONGEST_UNVOUCHED_INTRON = 1_250_000
"""Above every human intron. A longer gap needs a transcript row that spans it."""
SHORTEST_GAP_BETWEEN_COPIES = 20_000
_OWNERS_AT_ONCE = 1 << 14


class Chains(NamedTuple):
    """Each chain has the next `size` exons of `start` and `end`, in ascending order."""

    owner: np.ndarray
    strand: np.ndarray
    size: np.ndarray
    start: np.ndarray
    end: np.ndarray


class Extents(NamedTuple):
    """What transcript rows say of where their transcripts lie."""

    owner: np.ndarray
    start: np.ndarray
    end: np.ndarray


def build_chains(pieces: pa.Table, extents: Extents, threads: int) -> tuple[Chains, Counter[str]]:
    """Spliced transcripts only, and a count of every gap that did not become an intron."""
    columns = [to_numpy(column) for column in pieces.columns]
    groups = columns[0].max() // _OWNERS_AT_ONCE + 1

    def rows_by_group(owner: np.ndarray) -> list[np.ndarray]:
        group = owner // _OWNERS_AT_ONCE
        ends = np.cumsum(np.bincount(group, minlength=groups))
        return np.split(np.argsort(group, kind="stable"), ends)[:groups]

    def build(rows: tuple[np.ndarray, np.ndarray]) -> tuple[Chains, Counter[str]]:
        return _chains([c[rows[0]] for c in columns], Extents(*(c[rows[1]] for c in extents)))

    work = zip(rows_by_group(columns[0]), rows_by_group(extents.owner), strict=True)
    parts, counts = zip(
        *map_in_threads(build, (rows for rows in work if len(rows[0])), threads), strict=True
    )
    return Chains(*map(np.concatenate, zip(*parts, strict=True))), sum(counts, Counter())


def _chains(columns: list[np.ndarray], extents: Extents) -> tuple[Chains, Counter[str]]:
    owner, start, end, strand, is_exon, number = columns
    counts: Counter[str] = Counter()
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
    return Chains(owner[first], strand[first], size, start[spliced], end[spliced]), counts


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
