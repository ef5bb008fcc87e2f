"""What the annotation says of each distinct intron and exon.

An element that transcripts share takes its context from one of them, its main transcript: one in
which an exon is internal; then MANE Select; then another canonical one; then one in which the
element is wholly coding; then that with the longest CDS, the longest mRNA, and the first id.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import covered, distinct, offsets_of, on_one_axis, run_starts, to_numpy
from spliceanno.inputs.annotation.occurrences import Occurrences
from spliceanno.inputs.annotation.parts import Mark

STRANDS = pa.array(["+", "-", "."])
NAME_COLUMNS = {"genes": "gene", "gene_ids": "gene_id", "transcripts": "transcript"}


class Distinct:
    """Introns or exons: occurrence `rows[i]` is of element `group[i]`, in track order."""

    def __init__(
        self, every: Occurrences, rows: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> None:
        self.every, self.rows = every, rows
        first, self.group = distinct(every.axis(rows, start), end * 4 + every.strand[rows])
        self.start, self.end, self.first = start[first], end[first], rows[first]
        self.minus = every.minus[self.first]

    def __len__(self) -> int:
        return len(self.first)

    def of_transcript(self, column: str, rows: np.ndarray) -> pa.Array:
        return self.every.transcripts[column].take(self.every.owner[rows]).combine_chunks()

    def in_any(self, flags: np.ndarray) -> np.ndarray:
        return np.bincount(self.group[flags], minlength=len(self)) > 0

    @cached_property
    def main(self) -> np.ndarray:
        """Each element's occurrence in its main transcript."""
        every, owner = self.every, self.every.owner[self.rows]
        is_second_best, is_coding = self._standing()
        order = (is_second_best * 4 + every.preference[owner]) * 2 + ~is_coding
        order = order * len(every.counts) + every.rank[owner]
        best = np.full(len(self), np.iinfo(np.int64).max)
        np.minimum.at(best, self.group, order)
        main, chosen = np.empty(len(self), np.int64), order == best[self.group]
        main[self.group[chosen]] = self.rows[chosen]
        return main

    def _standing(self) -> tuple[np.ndarray, np.ndarray]:
        """Which occurrences count only if there is no other, and which are wholly coding."""
        raise NotImplementedError

    def _five_prime_exon(self) -> np.ndarray:
        """Whose start gives the element's place in the mRNA."""
        raise NotImplementedError

    def columns(self) -> dict[str, Any]:
        lazy: dict[str, Callable[[], Any]] = {
            "chrom": partial(self.of_transcript, "contig_name", self.first),
            "strand": lambda: STRANDS.take(self.every.strand[self.first]),
            "coding": self._gene_has_cds,
            "in_organelle": lambda: self.every.each("in_organelle")[self.first],
            "in_trna_or_rrna": lambda: ~self.in_any(~self._marked(Mark.STRUCTURAL_RNA, self.rows)),
            "canonical": lambda: self.every.preference[self.every.owner[self.main]] < 2,
            "mrna_position": lambda: self._if_known(
                self.every.mrna_position[self._five_prime_exon()]
            ),
            "mrna_cds_start": partial(self._cds_edge, 0),
            "mrna_cds_end": partial(self._cds_edge, 1),
            "mrna_last_junction": self._last_junction,
            "phase": self._phase,
            "number": self._number,
        }
        for plural, column in NAME_COLUMNS.items():
            lazy[column] = partial(self._main_name, column)
            lazy[plural] = partial(self.name_lists, column, self.rows, self.group, len(self))
        return {"start": self.start, "end": self.end, **lazy}

    def name_lists(self, column: str, rows: np.ndarray, group: np.ndarray, groups: int) -> pa.Array:
        """For each group, the sorted, distinct names of its occurrences' transcripts."""
        codes, names = self.every.names(column)
        code = codes[self.every.owner[rows]]
        named = to_numpy(pc.binary_length(names))[code] > 0
        pairs = np.sort(group[named] * len(names) + code[named])
        element, name = np.divmod(pairs[run_starts(pairs)], max(len(names), 1))
        offsets = offsets_of(np.bincount(element, minlength=groups)).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, names.take(name))

    def _marked(self, mark: Mark, rows: np.ndarray) -> np.ndarray:
        return self.every.has_mark(mark)[self.every.owner[rows]]

    def _if_known(self, values: np.ndarray) -> np.ndarray:
        """A bare junction is in no transcript that the input knows of."""
        return np.where(self._marked(Mark.JUNCTION, self.main), np.nan, values)

    def _main_name(self, column: str) -> pa.Array:
        names = self.of_transcript(column, self.main)
        return pc.if_else(pc.equal(names, ""), None, names)

    def _gene_has_cds(self) -> np.ndarray:
        coding = to_numpy(self.every.transcripts["coding"].cast(pa.float64()))
        highest = np.full(len(self), np.nan)
        np.fmax.at(highest, self.group, coding[self.every.owner[self.rows]])
        return highest

    def _cds_edge(self, side: int) -> np.ndarray:
        start, end = (edge[self.every.owner[self.main]] for edge in self.every.cds)
        return np.where(start < end, (start, end)[side], np.nan)

    def _last_junction(self) -> np.ndarray:
        last = np.maximum.reduceat(self.every.mrna_position, self.every.firsts)
        return self._if_known(last[self.every.owner[self.main]])

    def _number(self) -> np.ndarray:
        """Of the exon at the element's 5' end, which for an intron is the one after it."""
        exon = self._five_prime_exon()
        owner = self.every.owner[exon]
        from_left = exon - self.every.firsts[owner]
        return self._if_known(
            np.where(self.minus, self.every.counts[owner] - from_left, from_left + 1)
        )

    def _phase(self) -> np.ndarray:
        """As in GFF: how many of the first coding bases from here on finish a codon."""
        exon = self._five_prime_exon()
        position, start = self.every.mrna_position[exon], self._cds_edge(0)
        first_codon = start + self.every.each("cds_phase")[exon]
        phase = (first_codon - np.maximum(position, start)) % 3
        return np.where(self._is_in_cds(exon), phase, np.nan)

    def _is_in_cds(self, exon: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Introns(Distinct):
    def __init__(self, every: Occurrences) -> None:
        after = every.after_intron
        super().__init__(every, after, every.end[after - 1], every.start[after])

    def _exon_downstream(self, rows: np.ndarray) -> np.ndarray:
        return rows - self.every.minus[rows]

    def _five_prime_exon(self) -> np.ndarray:
        return self._exon_downstream(self.main)

    def _standing(self) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(self.rows), bool), self._is_in_cds(self._exon_downstream(self.rows))

    def _is_in_cds(self, exon: np.ndarray) -> np.ndarray:
        start, end = (edge[self.every.owner[exon]] for edge in self.every.cds)
        return (start < self.every.mrna_position[exon]) & (self.every.mrna_position[exon] < end)

    def _number(self) -> np.ndarray:
        return super()._number() - 1

    @cached_property
    def is_novel(self) -> np.ndarray:
        return ~self.in_any(~self.every.each("novel")[self.rows])

    def columns(self) -> dict[str, Any]:
        return super().columns() | {"novel": lambda: self.is_novel}


class Exons(Distinct):
    def __init__(self, every: Occurrences, min_intron: int) -> None:
        super().__init__(every, np.arange(len(every.start)), every.start, every.end)
        self.min_intron, self.is_internal = min_intron, every.has_left & every.has_right

    def _five_prime_exon(self) -> np.ndarray:
        return self.main

    def _standing(self) -> tuple[np.ndarray, np.ndarray]:
        return ~self.is_internal, self.every.coding_bases == self.every.end - self.every.start

    def _is_in_cds(self, exon: np.ndarray) -> np.ndarray:
        return self.every.coding_bases[exon] > 0

    @cached_property
    def shortest_flanks(self) -> np.ndarray:
        """Upstream and downstream, in any transcript that has the exon inside; NaN if too short."""
        every, rows = self.every, np.flatnonzero(self.is_internal)
        left, right = (
            every.start[rows] - every.end[rows - 1],
            every.start[rows + 1] - every.end[rows],
        )
        shortest = np.full((2, len(self)), np.inf)
        for side, lengths in enumerate(np.where(every.minus[rows], (right, left), (left, right))):
            np.minimum.at(
                shortest[side],
                self.group[rows],
                np.where(lengths >= self.min_intron, lengths, np.inf),
            )
        return np.where(np.isinf(shortest), np.nan, shortest)

    def columns(self) -> dict[str, Any]:
        def share() -> np.ndarray:
            return self.every.coding_bases[self.main] / (self.end - self.start)

        def flank(side: int) -> np.ndarray:
            return self.shortest_flanks[side]

        return super().columns() | {
            "upstream_intron_length": partial(flank, 0),
            "downstream_intron_length": partial(flank, 1),
            "coding_share": share,
            "wholly_coding": lambda: np.floor(share()),
            "skipped_in_annotation": self._is_skipped,
            "cds_follows": self._cds_follows,
        }

    def transcripts_extent(self) -> tuple[np.ndarray, np.ndarray]:
        """From the first to the last base of the transcripts that hold each exon."""
        start, end = self.start.copy(), self.end.copy()
        np.minimum.at(start, self.group, self.every.each("start"))
        np.maximum.at(end, self.group, self.every.each("end"))
        return start, end

    def _cds_follows(self) -> np.ndarray:
        """Whether a CDS of the gene ends downstream of the exon."""
        table, owner = self.every.transcripts, self.every.owner[self.main]
        start, end = (to_numpy(table[edge].fill_null(0)) for edge in ("cds_start", "cds_end"))
        gene = distinct(to_numpy(table["contig"]), self.every.names("gene_id")[0])[1]
        lowest, highest = np.full(len(gene), np.iinfo(np.int64).max), np.zeros(len(gene), np.int64)
        np.minimum.at(lowest, gene[end > 0], start[end > 0])
        np.maximum.at(highest, gene, end)
        return np.where(
            self.minus, lowest[gene[owner]] < self.start, highest[gene[owner]] > self.end
        )

    def _is_skipped(self) -> np.ndarray:
        """Whether an annotated intron spans the exon: of its gene, or from the same site."""
        every, exons = self.every, np.flatnonzero(self.is_internal)
        introns = every.after_intron[~every.each("novel")[every.after_intron]]
        gene = every.names("gene_id")[0][every.owner]
        skipped = np.zeros(len(every.start), bool)
        for of_exon, of_intron in (
            (gene[exons], gene[introns]),
            (every.end[exons - 1], every.end[introns - 1]),
            (every.start[exons + 1], every.start[introns]),
        ):
            both = np.append(exons, introns)
            _, kin = distinct(
                every.axis(both, np.append(of_exon, of_intron)) * 4 + every.strand[both]
            )
            exon_kin, intron_kin = np.split(kin, [len(exons)])
            skipped[exons] |= covered(
                on_one_axis(exon_kin, every.start[exons]),
                on_one_axis(exon_kin, every.end[exons]),
                on_one_axis(intron_kin, every.end[introns - 1]),
                on_one_axis(intron_kin, every.start[introns]),
            )
        return self.in_any(skipped)
