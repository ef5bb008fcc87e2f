"""From the pieces of transcripts to chains of exons with true introns between them."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from spliceanno.arrays import covered, on_one_axis, run_starts
from spliceanno.inputs.annotation.identity import Extents, Pieces, reach_before, transcripts_of
from spliceanno.inputs.annotation.parts import EXON, MINUS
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
    is_whole: np.ndarray
    """False where its id has pieces elsewhere too."""
    unusable_lines: np.ndarray


def build_chains(
    pieces: Pieces, extents: Extents, trans_spliced: np.ndarray, threads: int
) -> tuple[Chains, Counter[str]]:
    """Spliced transcripts only, and a count of every gap that did not become an intron.

    `trans_spliced` has a flag for each owner.
    """
    groups = len(trans_spliced) // _OWNERS_AT_ONCE + 1

    def rows_by_group(owner: np.ndarray) -> list[np.ndarray]:
        group = (owner // _OWNERS_AT_ONCE).astype(np.uint16)
        ends = np.cumsum(np.bincount(group, minlength=groups))
        return np.split(np.argsort(group, kind="stable"), ends)[:groups]

    def build(rows: tuple[np.ndarray, np.ndarray]) -> tuple[Chains, Counter[str]]:
        return _chains(pieces.take(rows[0]), extents.take(rows[1]), trans_spliced)

    work = zip(rows_by_group(pieces.owner), rows_by_group(extents.owner), strict=True)
    parts, counts = zip(*map_in_threads(build, work, threads), strict=True)
    return Chains(*map(np.concatenate, zip(*parts, strict=True))), sum(counts, Counter())


def _chains(
    pieces: Pieces, extents: Extents, trans_spliced: np.ndarray
) -> tuple[Chains, Counter[str]]:
    pieces, extents, unusable = transcripts_of(pieces, extents)
    exons, joins = _joined(pieces)
    counts = Counter({"touching_or_overlapping_exons": joins})
    breaks = run_starts(exons.transcript)
    for reason, gaps in {
        "between_loci_of_one_id": _other_locus(exons, extents) & ~trans_spliced[exons.owner],
        "between_strands": run_starts(exons.strand),
        "trans_splicing": _joined_in_trans(exons, extents) & trans_spliced[exons.owner],
    }.items():
        counts[reason] = int((gaps & ~breaks).sum())
        breaks |= gaps

    first = np.flatnonzero(breaks)
    size, owner = np.diff(first, append=len(breaks)), exons.owner[first]
    is_whole = np.bincount(owner)[owner] == 1
    spliced, in_spliced = size > 1, np.repeat(size > 1, size)
    of_chains = (column[spliced] for column in (owner, exons.strand[first], size))
    edges = exons.start[in_spliced], exons.end[in_spliced]
    return Chains._make([*of_chains, *edges, is_whole[spliced], unusable]), counts


def _joined(pieces: Pieces) -> tuple[Pieces, int]:
    """Pieces that touch or overlap as one, and how many distinct exon rows that has absorbed."""
    run = np.cumsum(run_starts(pieces.transcript, pieces.strand))
    opens = pieces.start > reach_before(run, pieces.end)
    is_new = run_starts(run, pieces.start, pieces.end)
    joins = int((~opens & is_new & (pieces.kind == EXON)).sum())
    first = np.flatnonzero(opens)
    return pieces.take(first)._replace(end=np.maximum.reduceat(pieces.end, first)), joins


# Each function below flags the exons that the gap before them cuts off from the previous exon.


def _gaps(exons: Pieces) -> np.ndarray:
    return exons.start - np.roll(exons.end, 1)


def _vouched(exons: Pieces, extents: Extents) -> tuple[np.ndarray, np.ndarray]:
    """Whether one of the transcript's rows spans the gap, and how many rows it has."""
    spanned = covered(
        on_one_axis(exons.transcript, np.roll(exons.end, 1)),
        on_one_axis(exons.transcript, exons.start),
        on_one_axis(extents.transcript, extents.start),
        on_one_axis(extents.transcript, extents.end),
    )
    rows = np.bincount(extents.transcript, minlength=exons.transcript.max(initial=0) + 1)
    return spanned, rows[exons.transcript]


def _other_locus(exons: Pieces, extents: Extents) -> np.ndarray:
    spanned, rows = _vouched(exons, extents)
    apart = ~spanned & ((rows > 1) | (_gaps(exons) > LONGEST_UNVOUCHED_INTRON))
    undeclared = exons.take(rows == 0)
    is_numbered, restarts = _numbers_start_over(undeclared)
    apart[rows == 0] |= np.where(is_numbered, restarts, _exons_recur(undeclared))
    return apart


def _in_all(flags: np.ndarray, group_opens: np.ndarray) -> np.ndarray:
    """For each row, whether all rows of its group have the flag."""
    of_group = np.logical_and.reduceat(flags, np.flatnonzero(group_opens))
    return of_group[np.cumsum(group_opens) - 1]


def _numbers_start_over(exons: Pieces) -> tuple[np.ndarray, np.ndarray]:
    """Whose exon numbers can be believed, and where they start over.

    1 2 3 1 2 and 3 2 1 2 1 are two copies each. 1 1 1 and 1 1 2 2 are no numbering at all.
    """
    first = run_starts(exons.transcript)
    step = exons.number - np.roll(exons.number, 1)
    first_step = np.roll(step, -1)[first][np.cumsum(first) - 1]
    opens = first | (step != first_step)
    lowest = np.minimum.reduceat(exons.number, np.flatnonzero(opens))[np.cumsum(opens) - 1]
    is_alone = opens & np.roll(opens, -1)
    counts_from_one = (np.abs(first_step) == 1) & (lowest == 1) & ~is_alone
    never_recurs = run_starts(np.sort(on_one_axis(exons.transcript, exons.number)))
    has_copies = _in_all(counts_from_one, first)
    return has_copies | _in_all(never_recurs, first), opens & has_copies


def _exons_recur(exons: Pieces) -> np.ndarray:
    """Far gaps, where they cut a transcript into stretches of equally many exons and bases."""
    first = run_starts(exons.transcript)
    opens = first | (_gaps(exons) > SHORTEST_GAP_BETWEEN_COPIES)
    stretches = np.flatnonzero(opens)
    count = np.diff(stretches, append=len(opens))
    bases = np.add.reduceat(exons.end - exons.start, stretches)
    like_the_last = first[stretches] | ~run_starts(count, bases)
    return opens & _in_all(like_the_last, first[stretches])[np.cumsum(opens) - 1]


def _joined_in_trans(exons: Pieces, extents: Extents) -> np.ndarray:
    """A trans-spliced gene's own introns lie within one of its parts, in order, and are short."""
    spanned, rows = _vouched(exons, extents)
    step = exons.number - np.roll(exons.number, 1)
    out_of_order = (step != 0) & (step != np.where(exons.strand == MINUS, -1, 1))
    return (~spanned & (rows > 1)) | out_of_order | (_gaps(exons) > SHORTEST_GAP_BETWEEN_COPIES)
