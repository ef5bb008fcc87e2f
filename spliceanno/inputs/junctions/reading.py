"""Adding up files of junction counts."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spliceanno.arrays import encode, run_starts
from spliceanno.errors import InputError, bad_line
from spliceanno.inputs.annotation.parts import LONGEST_LINE, MINUS, PLUS, UNSTRANDED
from spliceanno.inputs.annotation.tabular import Layout, Rows, layout_of
from spliceanno.inputs.build_check import are_canonical, check_ends, check_sites, intron_ends
from spliceanno.inputs.contigs import ContigNames, match_contigs
from spliceanno.inputs.files import line_blocks, open_bytes
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.junctions.counts import LONGEST_JUNCTION, Keys
from spliceanno.inputs.junctions.samples import Sample
from spliceanno.inputs.lines import BadLine, map_in_threads
from spliceanno.settings import PathLike

_CHECKED_PER_FILE = 300
_MOTIFS_AT_ONCE = 50_000
_FORMATS = "STAR's SJ.out.tab, a BED12 of regtools or TopHat, a BED6 with counts, or a sample sheet"


class Tally(NamedTuple):
    keys: np.ndarray
    """Distinct, and ascending."""
    reads: np.ndarray

    @staticmethod
    def of(keys: np.ndarray, reads: np.ndarray) -> "Tally":
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(run_starts(keys[order]))
        return Tally(keys[order[firsts]], np.add.reduceat(reads[order], firsts))

    @staticmethod
    def sum(tallies: Sequence["Tally"]) -> "Tally":
        return Tally.of(*map(np.concatenate, zip(*tallies, strict=True)))


class _Junctions(NamedTuple):
    contigs: list[str]
    contig: np.ndarray
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray
    reads: np.ndarray


class JunctionReader:
    def __init__(self, genome: Genome, names: ContigNames, build_check: bool) -> None:
        self.genome, self.names, self.build_check = genome, names, build_check
        self.keys = Keys(genome.lengths)
        self._missing: set[str] = set()

    def table(
        self, samples: Sequence[Sample], annotated: Callable[[], np.ndarray], threads: int
    ) -> pa.Table:
        """As `JunctionCounts` holds it. `annotated` gives the keys of the annotation's introns."""
        parts: dict[str, list[Tally]] = {}
        parsed = map_in_threads(lambda sample: list(_parsed(sample.path)), samples, min(threads, 4))
        for sample, blocks in zip(samples, parsed, strict=True):
            so_far = parts.setdefault(sample.group, [])
            so_far.append(self._checked(blocks, sample.path))
            # Merging only when as much has come again keeps the work in step with the input.
            if sum(len(tally.keys) for tally in so_far[1:]) > len(so_far[0].keys):
                so_far[:] = [Tally.sum(so_far)]
        groups = {name: Tally.sum(parts.pop(name)) for name in list(parts)}
        pooled = Tally.sum(list(groups.values()))
        stranded = self._stranded(pooled.keys, annotated)
        keys = np.unique(stranded[stranded & 3 != UNSTRANDED])
        if not len(keys):
            raise InputError("the junction files hold no read whose strand is known.")

        def column(tally: Tally) -> np.ndarray:
            own = stranded[np.searchsorted(pooled.keys, tally.keys)]
            has_strand = own & 3 != UNSTRANDED
            rows = np.searchsorted(keys, own[has_strand])
            return np.bincount(rows, tally.reads[has_strand], len(keys)).astype(np.int64)

        by_group = {f"reads_{name}": column(tally) for name, tally in groups.items() if name}
        return pa.table({"key": keys, "reads": column(pooled)} | by_group)

    def _checked(self, blocks: list[_Junctions], path: PathLike) -> Tally:
        # Many samples lack the same contigs, and one warning will do.
        used = {name for block in blocks for name in block.contigs}
        found, missing = match_contigs(used - self._missing or used, self.names, self.genome, path)
        self._missing.update(missing)
        tallies = []
        for names, code, start, end, strand, reads in blocks:
            contig = self.genome.numbers(map(found.get, names))[code]
            if self.build_check:
                check_ends(self.genome, contig[contig >= 0], end[contig >= 0], path)
            is_used = (contig >= 0) & (reads > 0) & (end <= self.genome.lengths[contig])
            is_used &= end - start < LONGEST_JUNCTION
            tallies.append(Tally(self.keys.of(contig, start, end, strand)[is_used], reads[is_used]))
        tally = Tally.sum(tallies)
        # Junctions of a single read are often artefacts, on any build.
        well_seen = tally.keys[tally.reads >= min(tally.reads.max(initial=0), 2)]
        sample = self._by_motif(well_seen[:: len(well_seen) // _CHECKED_PER_FILE + 1])
        check_sites(self.genome, self.keys.spans(sample), path, self.build_check)
        return tally

    def _stranded(self, keys: np.ndarray, annotated: Callable[[], np.ndarray]) -> np.ndarray:
        """A junction without a strand takes the annotated intron's, or else that of its motif."""
        keys, rows = keys.copy(), np.flatnonzero(keys & 3 == UNSTRANDED)
        known = annotated() if len(rows) else keys[:0]
        for strand in (PLUS, MINUS):
            is_known = np.isin(keys[rows] - UNSTRANDED + strand, known)
            keys[rows[is_known]] += strand - UNSTRANDED
            rows = rows[~is_known]
        for some in np.array_split(rows, len(rows) // _MOTIFS_AT_ONCE + 1):
            keys[some] = self._by_motif(keys[some])
        return keys

    def _by_motif(self, keys: np.ndarray) -> np.ndarray:
        keys = keys.copy()
        for strand in (PLUS, MINUS):
            rows = np.flatnonzero(keys & 3 == UNSTRANDED)
            tried = keys[rows] - UNSTRANDED + strand
            fits = are_canonical(intron_ends(self.genome, self.keys.spans(tried)))
            keys[rows[fits]] = tried[fits]
        return keys


def _parsed(path: PathLike) -> Iterator[_Junctions]:
    with open_bytes(path) as stream:
        blocks, lines = line_blocks(stream, path, LONGEST_LINE, smaller_by=4), 0
        layout = layout_of(first := next(blocks, b""))
        if layout is None or layout.reads is None:
            problem = "is no file of junction counts" if first.strip() else "is empty"
            raise InputError(f"{path} {problem}. Pass {_FORMATS}.")
        has_blocks = None
        try:
            for block in chain([first], blocks):
                rows = Rows(block, layout)
                owner, starts, ends = rows.exons()
                lists_blocks = np.bincount(owner, minlength=len(rows.line)) > 0
                has_blocks = lists_blocks[:1].any() if has_blocks is None else has_blocks
                problem = "only some rows have the 12 columns of BED12. Is the file cut?"
                rows.refuse(lists_blocks != has_blocks, problem)
                yield _junctions(rows, layout, (owner, starts, ends) if has_blocks else None)
                lines += len(rows.lines)
        except BadLine as fault:
            raise bad_line(path, lines + fault.index + 1, fault.problem) from None


def _junctions(rows: Rows, layout: Layout, blocks: tuple[np.ndarray, ...] | None) -> _Junctions:
    """In BED12 a row's junctions are the gaps between its blocks."""
    assert layout.reads is not None
    code, names = encode(rows.contig)
    reads = rows.lines.positions(rows.line, layout.reads, 0)
    if blocks is None:
        return _Junctions(names.to_pylist(), code, rows.start, rows.end, rows.strand, reads)
    owner, starts, ends = blocks
    after = np.flatnonzero(~run_starts(owner) & (starts > np.roll(ends, 1)))
    row = owner[after]
    return _Junctions(
        names.to_pylist(), code[row], ends[after - 1], starts[after], rows.strand[row], reads[row]
    )
