"""The alleles of a block of VCF records, placed on the genome."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import joined_bytes, offsets_of, on_one_axis, to_numpy
from spliceanno.contract.bases import N, encode
from spliceanno.contract.edits import Edits, edits_of
from spliceanno.contract.sources import Sequences, Spans, read_sequences
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.vcf import VariantBlock

_SAMPLED_PER_BLOCK = 100


class Alleles:
    """Arrays have one entry per ALT of the block."""

    def __init__(self, block: VariantBlock, contig_of_record: np.ndarray, genome: Genome) -> None:
        self.block, self.genome, self._record_contig = block, genome, contig_of_record
        self.contig, self.start = contig_of_record[block.record], block.start[block.record]
        self.end = np.where(block.is_deletion, block.deletion_end, block.end[block.record])
        self.ref_differs = np.zeros(len(block.rows), bool)
        self.refs_checked = 0

    def __len__(self) -> int:
        return len(self.contig)

    @cached_property
    def placed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those that can be looked up, and their stretches, a base wider for insertions."""
        rows = np.flatnonzero(
            (self.contig >= 0) & ~self.block.absent & ~self.block.is_reference_block
        )
        contig = self.contig[rows]
        return (
            rows,
            on_one_axis(contig, self.start[rows] - 1),
            on_one_axis(contig, self.end[rows] + 1),
        )

    def check_refs(self, near: np.ndarray) -> None:
        """Those of these alleles' records, and of a sample of the others."""
        block, contig = self.block, self._record_contig
        is_sound, is_wanted = (contig >= 0) & ~block.has_odd_ref, np.zeros(len(contig), bool)
        is_wanted[np.flatnonzero(is_sound)[:: is_sound.sum() // _SAMPLED_PER_BLOCK + 1]] = True
        is_wanted[block.record[near]] = True
        rows = np.flatnonzero(is_wanted & is_sound)
        spans = Spans(contig[rows], block.start[rows], block.end[rows], np.zeros(len(rows), bool))
        found, offsets = read_sequences(self.genome, spans)
        # A VCF writes an ambiguous base of the genome as one of the bases that it stands for.
        differs = (found != _codes(block.ref.take(rows)).codes) & (found != N)
        is_past_end = spans.end > self.genome.lengths[spans.contig]
        self.ref_differs[rows] = np.logical_or.reduceat(differs, offsets[:-1]) | is_past_end
        self.refs_checked = len(rows)

    def faults(self, near: np.ndarray, takes_deletions: bool) -> dict[str, np.ndarray]:
        block = self.block
        return {
            "no_alt_allele": block.absent,
            "contig_not_in_genome": self.contig < 0,
            "malformed_allele": block.malformed,
            "symbolic_allele": block.symbolic & ~(block.is_deletion & takes_deletions),
            "ref_mismatch": self.ref_differs[block.record] & near,
        }

    def edits(self, rows: np.ndarray) -> Edits:
        """Of alleles without a fault. A symbolic deletion keeps only the base before it."""
        block, is_deletion = self.block, self.block.is_deletion[rows]
        ref = block.ref.take(block.record[rows])
        alt = pc.if_else(is_deletion, ref, block.alt.take(rows))
        edits = edits_of(self.genome, self.contig[rows], self.start[rows], _codes(ref), _codes(alt))
        end = np.minimum(self.end[rows], self.genome.lengths[edits.contig])
        start = np.where(is_deletion, self.start[rows] + 1, edits.start)
        return edits._replace(
            start=start, end=np.where(is_deletion, np.maximum(end, start), edits.end)
        )


def _codes(text: pa.Array) -> Sequences:
    return Sequences(
        encode(bytes(joined_bytes(text))), offsets_of(to_numpy(pc.binary_length(text)))
    )
