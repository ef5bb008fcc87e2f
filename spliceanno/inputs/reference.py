"""A genome and an annotation that have been found to belong together."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import encode, ranges, run_starts, to_numpy, whole
from spliceanno.contract.bases import N, decode
from spliceanno.contract.batch import Batch, Spans
from spliceanno.errors import InputError, some_of
from spliceanno.inputs.annotation.elements import Elements
from spliceanno.inputs.annotation.loci import Loci, arrange
from spliceanno.inputs.annotation.parts import MINUS, UNSTRANDED
from spliceanno.inputs.annotation.reader import read_annotation
from spliceanno.inputs.annotation.selection import Selection
from spliceanno.inputs.contigs import ContigNames, output_names, read_aliases
from spliceanno.inputs.files import PathLike
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.organelles import are_organelles

SAMPLED_INTRONS = 4000
CANONICAL = (b"GTAG", b"GCAG", b"ATAC")
_ADVICE = "Use the genome build that the annotation was made for, or pass --no-build-check."

log = logging.getLogger("spliceanno")


@dataclass
class Reference:
    genome: Genome
    loci: Loci
    """Its transcripts have `sequence`: the contig's number in the genome, or -1."""
    names: ContigNames
    shown_as: dict[str, str]
    """The output's name for each contig of the genome."""
    summary: dict[str, Any]

    def contigs(self) -> dict[str, int]:
        """The length of each contig that the tracks may use, in their order."""
        sequence = to_numpy(self.loci.transcripts["sequence"])
        used = sequence[run_starts(sequence) & (sequence >= 0)].tolist()
        return {self.shown_as[self.genome.names[i]]: int(self.genome.lengths[i]) for i in used}

    def contig_numbers(self, names: Iterable[str]) -> np.ndarray:
        """Another file's contig names as numbers in the genome, or -1."""
        return self.genome.numbers(map(self.names.match, names))


def open_reference(
    genome_path: PathLike,
    annotation_path: PathLike,
    selection: Selection,
    *,
    aliases: PathLike | None = None,
    rename_contigs: PathLike | None = None,
    build_check: bool = True,
    threads: int = 1,
) -> Reference:
    genome = Genome.open(genome_path)
    names = ContigNames(genome.names, read_aliases(aliases))
    shown_as = output_names(genome.names, rename_contigs)
    annotation = read_annotation(annotation_path, list(selection.traits()), threads)
    transcripts = annotation.transcripts
    codes, used = encode(transcripts["chrom"])
    matches = {name: names.match(name) for name in used.to_pylist()}
    contig_numbers = genome.numbers(matches.values())
    sequence = contig_numbers[codes]
    transcripts = transcripts.append_column("sequence", pa.array(sequence))

    found = {name: match for name, match in sorted(matches.items()) if match is not None}
    missing = sorted(matches.keys() - found.keys())
    reconciled = {name: match for name, match in found.items() if name != match}
    if missing and not found:
        raise InputError(
            f"no contig of {annotation_path} ({some_of(missing)}) is in {genome_path} "
            f"({some_of(genome.names)}). Use files from one provider, or pass --aliases."
        )
    in_organelle = _on(codes, used, annotation.organelle_contigs)
    in_organelle |= (sequence >= 0) & are_organelles(genome, contig_numbers.clip(0).tolist())[codes]
    may_wrap = in_organelle | _on(codes, used, annotation.circular_contigs)
    annotation.transcripts = transcripts.append_column("in_organelle", pa.array(in_organelle))
    if build_check:
        _check_ends(genome, transcripts, may_wrap, genome_path, annotation_path)
    canonical = _check_build(genome, transcripts, genome_path, annotation_path, build_check)
    loci = arrange(annotation, selection, {name: shown_as[match] for name, match in found.items()})
    pa.default_memory_pool().release_unused()  # before any worker inherits it
    if reconciled:
        example = "{!r} is the genome's {!r}".format(*next(iter(reconciled.items())))
        log.info(
            "contig names reconciled: the annotation's %s (%d in all)", example, len(reconciled)
        )
    if missing:
        log.warning("contigs not in the genome, so skipped: %s", some_of(missing, 5))
    summary = {
        "spliced_transcripts": len(transcripts),
        "selected_transcripts": int(to_numpy(loci.transcripts["selected"]).sum()),
        "rows_without_transcript": annotation.rows_not_used.get("no_transcript", 0),
        "rows_not_used": annotation.rows_not_used,
        "gaps_not_introns": annotation.gaps_not_introns,
        "canonical_share": canonical,
        "contigs_reconciled": reconciled,
        "contigs_missing": missing,
    }
    return Reference(genome, loci, names, shown_as, summary)


def placed(elements: Elements, genome: Genome) -> Elements:
    """The elements whose sequence can be read."""
    sequence = elements["sequence"]
    return elements.without(
        {
            "contig_not_in_genome": sequence < 0,
            "no_strand": elements["unstranded"],
            "past_contig_end": elements["end"] > genome.lengths[sequence],
        }
    )


def spans_of(elements: Elements) -> Spans:
    return Spans(elements["sequence"], elements["start"], elements["end"], elements["minus"])


def genome_batch(element: str, elements: Elements, genome: Genome) -> Batch:
    spans = spans_of(elements)
    contigs, row = np.unique(spans.contig, return_inverse=True)
    columns = {
        "chrom": np.array([genome.names[contig] for contig in contigs], object)[row],
        "start": spans.start,
        "end": spans.end,
        "strand": np.where(spans.minus, "-", "+"),
    }
    lengths = (name for name in elements.table.column_names if name.endswith("_intron_length"))
    columns |= {name: elements[name] for name in lengths}
    return Batch(element, genome, spans, columns, "the annotation")


def _on(codes: np.ndarray, contigs: pa.Array, chosen: list[str]) -> np.ndarray:
    return to_numpy(pc.is_in(contigs, pa.array(chosen, pa.string())))[codes]


def _check_ends(
    genome: Genome,
    transcripts: pa.Table,
    may_wrap: np.ndarray,
    fasta: PathLike,
    annotation: PathLike,
) -> None:
    """Only on a circular contig may a transcript run past the end."""
    sequence, end = to_numpy(transcripts["sequence"]), to_numpy(transcripts["end"])
    # One base is allowed, for a junction's stand-in exon at the very end of a contig.
    is_past = (sequence >= 0) & ~may_wrap & (end > genome.lengths[sequence] + 1)
    if is_past.any():
        past = is_past.argmax()
        raise InputError(
            f"{annotation} has a transcript that ends at {genome.names[sequence[past]]}:"
            f"{end[past]:,}, but in {fasta} that contig has {genome.lengths[sequence[past]]:,} "
            f"bases: another build, or a truncated file. {_ADVICE}"
        )


def _check_build(
    genome: Genome, transcripts: pa.Table, fasta: PathLike, annotation: PathLike, enforce: bool
) -> float | None:
    """The share of canonical splice sites in a sample of introns; an error if it is too low."""
    sequence, end, strand = (to_numpy(transcripts[c]) for c in ("sequence", "end", "strand"))
    starts, ends = whole(transcripts["exon_starts"]), whole(transcripts["exon_ends"])
    usable = np.flatnonzero((sequence >= 0) & (strand != UNSTRANDED))
    first, count = to_numpy(starts.offsets)[usable], to_numpy(starts.value_lengths())[usable] - 1
    # Chosen by position, so that row order cannot matter.
    order = np.lexsort((end[usable], to_numpy(transcripts["start"])[usable], sequence[usable]))
    order = order[:: len(order) // SAMPLED_INTRONS + 1]
    each = np.minimum(count[order], max(SAMPLED_INTRONS // max(len(order), 1), 1))
    exon, row = (
        ranges(first[order] + (count[order] - each) // 2, each),
        np.repeat(usable[order], each),
    )
    introns = [sequence[row], to_numpy(ends.values)[exon], to_numpy(starts.values)[exon + 1]]
    contig, low, high, minus = np.unique([*introns, strand[row] == MINUS], axis=1)
    spans = Spans(contig, low, high, minus == 1).take(high - low >= 20)
    batch = Batch("intron", genome, spans, {}, "the annotation")
    sites = np.hstack([batch.window("donor", 0, 2), batch.window("acceptor", -2, 0)])
    known = (sites < N).all(axis=1)
    is_canonical = np.isin(np.frombuffer(decode(sites[known]), "S4"), CANONICAL)
    if not len(is_canonical):
        return None
    share = float(is_canonical.mean())
    said = f"{share:.0%} of {len(is_canonical):,} sampled introns have GT-AG, GC-AG or AT-AC ends"
    if enforce and _clearly_under_half(is_canonical.sum(), len(is_canonical)):
        raise InputError(f"{annotation} does not fit {fasta}: only {said}. {_ADVICE}")
    on = spans.contig[known]
    odd = np.flatnonzero(_clearly_under_half(np.bincount(on, is_canonical), np.bincount(on)))
    if share < 0.8 or len(odd):
        where = f", and few on {some_of(genome.names[i] for i in odd)}" if len(odd) else ""
        log.warning("%s%s: is this the annotation's genome build?", said, where)
    return round(share, 4)


def _clearly_under_half(hits: Any, trials: Any) -> Any:
    """By 2.4 standard deviations: a wrong build gives about 1%, a right one 95% or more."""
    return hits + 1.2 * np.sqrt(trials) < trials / 2
