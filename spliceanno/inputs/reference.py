"""A genome and an annotation that have been found to belong together."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from spliceanno.arrays import encode, on_one_axis, ranges, run_starts, to_numpy, whole
from spliceanno.contract.batch import Batch, Scope
from spliceanno.contract.sources import Spans
from spliceanno.inputs.annotation.cached import cached_annotation
from spliceanno.inputs.annotation.loci import Loci, arrange, loci_of
from spliceanno.inputs.annotation.parts import MINUS, UNSTRANDED, Mark
from spliceanno.inputs.annotation.reader import Annotation
from spliceanno.inputs.annotation.selection import traits_of
from spliceanno.inputs.annotation.splicing import Splicing
from spliceanno.inputs.build_check import SAMPLED_INTRONS, check_ends, check_sites
from spliceanno.inputs.contigs import ContigNames, match_contigs, output_names, read_aliases
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.junctions.counts import JunctionCounts
from spliceanno.inputs.junctions.novel import annotated_introns, novel_transcripts
from spliceanno.inputs.junctions.reading import JunctionReader
from spliceanno.inputs.junctions.samples import samples_of
from spliceanno.inputs.organelles import are_organelles
from spliceanno.settings import Junctions, PathLike, Reading, Selection

SAMPLE_SIZE = 6000
_SAMPLED_EXON_ROWS = 40_000

log = logging.getLogger("spliceanno")


@dataclass
class Reference:
    genome: Genome
    annotation: Annotation
    """Its transcripts have `sequence`: the contig's number in the genome, or -1."""
    loci: Loci
    """The selected part of it."""
    min_intron: int
    names: ContigNames
    shown_as: dict[str, str]
    """The output's name for each contig of the genome."""
    summary: dict[str, Any]
    junctions: JunctionCounts | None = None

    def contigs(self) -> dict[str, int]:
        """The length of each contig that the tracks may use, in their order."""
        sequence = to_numpy(self.loci.transcripts["sequence"])
        used = sequence[run_starts(sequence) & (sequence >= 0)].tolist()
        return {self.shown_as[self.genome.names[i]]: int(self.genome.lengths[i]) for i in used}

    def contig_numbers(self, names: Iterable[str]) -> np.ndarray:
        """Another file's contig names as numbers in the genome, or -1."""
        return self.genome.numbers(map(self.names.match, names))

    def splicing(self, transcripts: pa.Table | None = None) -> Splicing:
        """Of some whole loci, or of all that are selected."""
        transcripts = self.loci.transcripts if transcripts is None else transcripts
        return Splicing(transcripts, self.min_intron, self.loci.regions, self.junctions)

    def batch(self, splicing: Splicing, unit: str) -> Batch:
        listing = splicing.listing(unit).readable(self.genome.lengths)
        return listing.batch(Scope(self.genome, "the annotation"))

    def sample(self, unit: str) -> Batch:
        """The same elements, whatever is selected or renamed, and in whatever order rows came."""
        batch = self.batch(self._sampled_loci, unit)
        return batch.take(np.sort(np.random.default_rng(0).permutation(len(batch))[:SAMPLE_SIZE]))

    @cached_property
    def _sampled_loci(self) -> Splicing:
        table = self.annotation.transcripts
        sequence, start, end = (to_numpy(table[name]) for name in ("sequence", "start", "end"))
        rows = np.flatnonzero(sequence >= 0)
        order, opens = loci_of(*(on_one_axis(sequence[rows], edge[rows]) for edge in (start, end)))
        rows, locus = rows[order], np.cumsum(opens) - 1
        exons = np.bincount(locus, to_numpy(whole(table["exon_starts"]).value_lengths())[rows])
        drawn = np.random.default_rng(0).permutation(len(exons))
        drawn = drawn[: np.searchsorted(np.cumsum(exons[drawn]), _SAMPLED_EXON_ROWS) + 1]
        table = table.take(rows[np.isin(locus, drawn)])
        table = table.append_column("contig", table["sequence"])
        return Splicing(
            table.append_column("selected", pa.repeat(True, len(table))), self.min_intron
        )


def open_reference(
    genome: Genome | PathLike,
    annotation_path: PathLike,
    selection: Selection | None = None,
    reading: Reading | None = None,
    threads: int = 1,
    rename_contigs: PathLike | None = None,
    rna: Junctions | None = None,
) -> Reference:
    samples = samples_of(rna.junctions if rna else ())
    selection, reading = selection or Selection(), reading or Reading()
    genome = genome if isinstance(genome, Genome) else Genome.open(genome)
    names = ContigNames(genome.names, read_aliases(reading.aliases))
    shown_as = output_names(genome.names, rename_contigs)
    annotation = cached_annotation(annotation_path, list(traits_of(selection)), threads)
    used = encode(annotation.transcripts["chrom"])[1].to_pylist()
    found, missing = match_contigs(used, names, genome, annotation_path)
    annotation = _placed(annotation, genome, found)
    if reading.build_check:
        # Only on a circular contig may a transcript run past the end.
        linear = annotation.transcripts.select(["sequence", "end"]).filter(
            annotation.transcripts["must_fit"]
        )
        check_ends(genome, to_numpy(linear["sequence"]), to_numpy(linear["end"]), annotation_path)
    sample = _some_introns(annotation.transcripts, reading.min_intron)
    canonical = check_sites(genome, sample, annotation_path, reading.build_check)
    counts, with_novel = None, annotation
    if rna and samples:
        reader, known = JunctionReader(genome, names, reading.build_check), annotation.transcripts
        table = reader.table(samples, lambda: annotated_introns(known, reader.keys)[0], threads)
        counts = JunctionCounts(table, reader.keys, rna.min_reads)
        novel = novel_transcripts(known, counts, rna.min_reads, reading.min_intron, genome.names)
        with_novel = replace(annotation, transcripts=pa.concat_tables([known, novel]))
    renaming = shown_as | {name: shown_as[match] for name, match in found.items()}
    loci = arrange(with_novel, selection, renaming)
    pa.default_memory_pool().release_unused()  # before any worker inherits it

    reconciled = {name: match for name, match in found.items() if name != match}
    if reconciled:
        example = "{!r} is the genome's {!r}".format(*next(iter(reconciled.items())))
        log.info(
            "contig names reconciled: the annotation's %s (%d in all)", example, len(reconciled)
        )
    is_selected, is_novel = (to_numpy(loci.transcripts[name]) for name in ("selected", "novel"))
    summary: dict[str, Any] = {
        "spliced_transcripts": len(annotation.transcripts),
        "selected_transcripts": int(np.sum(is_selected & ~is_novel)),
        "rows_without_transcript": annotation.rows_not_used.get("no_transcript", 0),
        "rows_not_used": annotation.rows_not_used,
        "gaps_not_introns": annotation.gaps_not_introns,
        "canonical_share": canonical,
        "contigs_reconciled": reconciled,
        "contigs_missing": missing,
    }
    if counts:
        summary["junctions"] = {
            "samples": len(samples),
            "groups": counts.groups,
            "junctions": len(counts.table),
            "reads": int(to_numpy(counts.table["reads"]).sum()),
            "novel_introns": int(is_novel.sum()),
        }
        counted = "{reads:,} reads of {junctions:,} junctions; {novel_introns:,} novel introns"
        log.info("RNA-seq: %s", counted.format(**summary["junctions"]))
    return Reference(genome, annotation, loci, reading.min_intron, names, shown_as, summary, counts)


def _placed(annotation: Annotation, genome: Genome, found: dict[str, str]) -> Annotation:
    """With what the genome says of each transcript's contig."""
    code, used = encode(annotation.transcripts["chrom"])
    used = used.to_pylist()
    sequence = genome.numbers(map(found.get, used))
    in_organelle = _among(used, annotation.organelle_contigs)
    in_organelle[sequence >= 0] |= are_organelles(genome, sequence[sequence >= 0].tolist())
    may_wrap = in_organelle | _among(used, annotation.circular_contigs)
    columns = {
        "sequence": sequence,
        "contig_name": pa.array([found.get(name, name) for name in used], pa.string()),
        "in_organelle": in_organelle,
        "must_fit": (sequence >= 0) & ~may_wrap,
    }
    table = annotation.transcripts
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values).take(code))
    return replace(
        annotation, transcripts=table.append_column("novel", pa.repeat(False, len(table)))
    )


def _among(names: list[str], chosen: list[str]) -> np.ndarray:
    return np.array([*map(set(chosen).__contains__, names)], bool)


def _some_introns(transcripts: pa.Table, min_intron: int) -> Spans:
    """The middle ones of transcripts that are chosen by position, not by the order of rows."""
    sequence, start, end, strand, marks = (
        to_numpy(transcripts[name]) for name in ("sequence", "start", "end", "strand", "marks")
    )
    spliceosomal = (marks & Mark.STRUCTURAL_RNA.value == 0) & ~to_numpy(transcripts["in_organelle"])
    rows = np.flatnonzero((sequence >= 0) & (strand != UNSTRANDED) & spliceosomal)
    rows = rows[np.lexsort((end[rows], on_one_axis(sequence[rows], start[rows])))]
    rows = rows[:: len(rows) // SAMPLED_INTRONS + 1]
    starts, ends = whole(transcripts["exon_starts"]), whole(transcripts["exon_ends"])
    first, count = to_numpy(starts.offsets)[rows], to_numpy(starts.value_lengths())[rows] - 1
    each = np.minimum(count, max(SAMPLED_INTRONS // max(len(rows), 1), 1))
    exon, row = ranges(first + (count - each) // 2, each), np.repeat(rows, each)
    introns = [sequence[row], to_numpy(ends.values)[exon], to_numpy(starts.values)[exon + 1]]
    contig, low, high, minus = np.unique([*introns, strand[row] == MINUS], axis=1)
    return Spans(contig, low, high, minus == 1).take(high - low >= min_intron)
