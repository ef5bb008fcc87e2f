"""From a block of VCF records to one row per allele and 3' splice site that it touches."""

import threading
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import (
    gather,
    joined_bytes,
    offsets_of,
    on_one_axis,
    ranges,
    run_starts,
    to_numpy,
)
from spliceanno.contract.bases import encode
from spliceanno.contract.predictor import Predictor
from spliceanno.engine.effects import UNTOUCHED, Comparison, Effects
from spliceanno.engine.rows import acceptor_ids
from spliceanno.engine.scoring import BATCH_SIZE, Scored, score_in_batches
from spliceanno.inputs.annotation.elements import Elements, Splicing
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.haplotypes import Edits
from spliceanno.inputs.lines import as_text, map_in_threads
from spliceanno.inputs.reference import Reference, genome_batch, placed, spans_of
from spliceanno.inputs.vcf import VariantBlock
from spliceanno.outputs.cells import significant

_SAMPLED_PER_BLOCK = 100


@dataclass
class ScoredAlleles:
    table: pa.Table
    allele: np.ndarray
    """Each row's place among the block's alleles; ascending."""
    counts: Counter[str]
    """Each allele once: `scored`, or a reason."""
    refs_checked: int
    refs_wrong: int


class AlleleScorer:
    def __init__(
        self, predictor: Predictor, reference: Reference, min_intron: int, threads: int = 1
    ) -> None:
        self.predictor, self.reference, self._local = predictor, reference, threading.local()

        def acceptors_of(loci: pa.Table) -> pa.Table:
            acceptors = Splicing(loci, min_intron, reference.loci.regions).acceptors
            return placed(acceptors, reference.genome).table

        parts = map_in_threads(acceptors_of, reference.loci.parts(), threads)
        table = pa.concat_tables(parts).combine_chunks()
        contig, start, end, minus = spans_of(Elements(table))
        # One base more on either side: an insertion's REF is the base beside it.
        self._reach = range(predictor.reach.start - 1, max(predictor.reach.stop, 0) + 1)
        low = on_one_axis(
            contig, np.where(minus, start - self._reach.stop, end + self._reach.start)
        )
        order = np.argsort(low, kind="stable")
        self._low = np.append(low[order], np.iinfo(np.int64).max)
        self.acceptors = Elements(table.take(order))

    @property
    def genome(self) -> Genome:
        """A file handle per thread."""
        if not hasattr(self._local, "genome"):
            self._local.genome = Genome(self.reference.genome.fasta)
        return self._local.genome

    def score(self, block: VariantBlock) -> ScoredAlleles:
        contig = self.reference.contig_numbers(block.contigs)[block.contig]
        record, acceptor = self._near(block, contig)
        sample = np.flatnonzero(contig >= 0)
        is_near = np.bincount(record, minlength=len(contig)) > 0
        chosen = is_near.copy()
        chosen[sample[:: len(sample) // _SAMPLED_PER_BLOCK + 1]] = True
        checked = np.flatnonzero(chosen)
        wrong = np.zeros(len(contig), bool)
        wrong[checked] = self._ref_differs(block, contig, checked)

        reasons = {
            "no_alt_allele": block.absent,
            "contig_not_in_genome": (contig < 0)[block.record],
            "symbolic_allele": block.symbolic,
            "ref_mismatch": (wrong & is_near)[block.record],
        }
        names = np.array([*reasons, ""], object)
        fate = np.select(list(reasons.values()), range(len(reasons)), len(reasons))
        alleles_of = np.diff(block.first_allele)[record]
        allele, acceptor = (
            ranges(block.first_allele[record], alleles_of),
            np.repeat(acceptor, alleles_of),
        )
        order = np.flatnonzero(~block.absent[allele])
        order = order[np.argsort(allele[order], kind="stable")]
        allele, introns = allele[order], self.acceptors.take(acceptor[order])
        found = self._compare(self.edits(block, allele, introns), introns, acceptor[order])
        reason = np.where(fate[allele] < len(reasons), names[fate[allele]], found.reason)
        touched = reason != UNTOUCHED
        table = _table(block, allele, introns, found._replace(reason=reason)).filter(touched)
        allele, reason = allele[touched], reason[touched]

        counts = Counter(
            dict(zip(reasons, np.bincount(fate, minlength=len(names)).tolist(), strict=False))
        )
        best = np.lexsort((reason != "", allele))
        best = best[run_starts(allele[best])]
        counts.update(name or "scored" for name in reason[best[fate[allele[best]] == len(reasons)]])
        counts[UNTOUCHED] = len(fate) - counts.total()
        return ScoredAlleles(table, allele, +counts, len(checked), int(wrong.sum()))

    def _near(self, block: VariantBlock, contig: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a record and an acceptor whose reach its REF overlaps."""
        first = np.searchsorted(
            self._low, on_one_axis(contig, block.start) - len(self._reach), "right"
        )
        end = on_one_axis(contig, block.end)
        near = np.flatnonzero((self._low[first] < end) & (contig >= 0))
        count = np.searchsorted(self._low, end[near]) - first[near]
        return np.repeat(near, count), ranges(first[near], count)

    def _ref_differs(self, block: VariantBlock, contig: np.ndarray, rows: np.ndarray) -> np.ndarray:
        start, end = block.start[rows], block.end[rows]
        found = gather(*self.genome.locate(contig[rows], start, end), end - start)
        differs = found != encode(bytes(joined_bytes(block.ref.take(rows))))
        return np.logical_or.reduceat(differs, offsets_of(end - start)[:-1])

    def edits(self, block: VariantBlock, allele: np.ndarray, introns: Elements) -> Edits:
        spans, record, alt = spans_of(introns), block.record[allele], block.alt.take(allele)
        start = np.where(
            spans.minus, spans.start - block.end[record], block.start[record] - spans.end
        )
        stop, length = start + (block.end - block.start)[record], to_numpy(pc.binary_length(alt))
        codes = encode(bytes(joined_bytes(alt)))
        return Edits(spans, start, stop, offsets_of(length)[:-1], length.astype(np.int64), codes)

    def effects(self, edits: Edits, introns: Elements) -> Effects:
        return Effects(
            self.predictor, self.genome, edits, genome_batch("intron", introns, self.genome)
        )

    def _compare(self, edits: Edits, introns: Elements, acceptor: np.ndarray) -> Comparison:
        self.genome.hold_around(edits.introns)
        _, first, which = np.unique(acceptor, return_index=True, return_inverse=True)
        reference = score_in_batches(
            self.predictor, genome_batch("intron", introns.take(first), self.genome)
        )
        parts = []
        for rows in np.array_split(np.arange(len(acceptor)), len(acceptor) // BATCH_SIZE + 1):
            effects = self.effects(edits.take(rows), introns.take(rows))
            parts.append(effects.against(Scored(*(column[which[rows]] for column in reference))))
        return Comparison(*map(np.concatenate, zip(*parts, strict=True)))


def _table(
    block: VariantBlock, allele: np.ndarray, introns: Elements, found: Comparison
) -> pa.Table:
    record, unscored = block.record[allele], found.reason != ""

    def figure(values: np.ndarray) -> pa.Array:
        return pa.array(significant(values) if values.dtype.kind == "f" else values, mask=unscored)

    def position(offset: np.ndarray) -> pa.Array:
        """Counted from 1, like the VCF's own."""
        place = np.where(introns["minus"], introns["start"] - offset, introns["end"] + offset + 1)
        return pa.array(place, mask=unscored | (offset == 0))

    return pa.table(
        {
            "chrom": pa.array(block.contigs, pa.string()).take(block.contig[record]),
            "start": block.start[record],
            "end": block.end[record],
            "strand": introns.table["strand"],
            "id": as_text(block.lines.field(block.rows, 2).take(record), False),
            "ref": block.ref.take(record).view(pa.string()),
            "allele": as_text(block.alt.take(allele), False),
            "genes": introns.table["genes"],
            "transcripts": introns.table["transcripts"],
            "acceptor": acceptor_ids(introns),
            "loss": figure(np.round(found.ref_score.astype(np.float64) - found.alt_score, 5) + 0),
            "ref_position": position(found.ref_offset),
            "ref_offset": figure(found.ref_offset),
            "ref_score": figure(found.ref_score),
            "alt_position": position(found.alt_origin),
            "alt_offset": figure(found.alt_offset),
            "alt_score": figure(found.alt_score),
            "largest_gain": figure(np.round(found.gain.astype(np.float64), 5)),
            "gain_position": position(found.gain_origin),
            "hits_branch_base": figure(found.hits_branch_base.astype(np.int8)),
            "hits_minus_2": figure(found.hits_minus_2.astype(np.int8)),
            "new_ag": figure(found.new_ag.astype(np.int8)),
            "reason": pa.array(found.reason, pa.string()),
        }
    )
