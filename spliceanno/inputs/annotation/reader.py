"""Streaming an annotation file into a table of spliced transcripts."""

import logging
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy
from spliceanno.errors import InputError, UsageError, bad_line
from spliceanno.inputs.annotation.assembly import assemble
from spliceanno.inputs.annotation.feature_rows import without_sequences
from spliceanno.inputs.annotation.gff import parse_gff
from spliceanno.inputs.annotation.parts import LONGEST_LINE, Mark, ParsedBlock, Parts
from spliceanno.inputs.annotation.tabular import layout_of, parse_tabular
from spliceanno.inputs.files import line_blocks, open_bytes
from spliceanno.inputs.lines import BadLine, map_in_threads
from spliceanno.settings import PathLike

MOST_READING_THREADS = 4
_UNUSED = {
    "no_transcript": "name no transcript (by transcript_id or Parent)",
    "ends_before_start": "end before they start",
    "id_of_two_transcripts": "have an id that two overlapping transcripts share",
    "other_predictions": "are of a CDS without a parent, from another source than the genes",
}

log = logging.getLogger("spliceanno")


@dataclass
class Annotation:
    transcripts: pa.Table
    """One row per spliced transcript: `chrom start end strand transcript gene gene_id marks
    exon_starts exon_ends`, the columns of `assembly._coding`, and one per trait."""
    gaps_not_introns: dict[str, int]
    rows_not_used: dict[str, int]
    first_unused_lines: dict[str, int]
    trait_values: dict[str, list[str]]
    circular_contigs: list[str]
    organelle_contigs: list[str]


@dataclass
class _Gathered:
    """The blocks of one kind, with owners and lines numbered through the whole file."""

    parts: list[Parts] = field(default_factory=list)
    owners: int = 0
    piece_rows: int = 0
    unused: dict[str, list[int]] = field(default_factory=dict)

    def add(self, block: ParsedBlock, lines_before: int) -> None:
        for owners, pieces, records in block.parts:
            pieces = _shifted(_shifted(pieces, "owner", self.owners), "line", lines_before)
            self.parts.append(Parts(owners, pieces, _shifted(records, "line", lines_before)))
            self.owners += len(owners)
        self.piece_rows += block.piece_rows
        for reason, lines in block.unused.items():
            self.unused.setdefault(reason, []).extend(lines_before + line for line in lines)


def read_annotation(path: PathLike, traits: Sequence[str] = (), threads: int = 1) -> Annotation:
    """`traits` are the attributes that a selection will look at."""
    threads = min(threads, MOST_READING_THREADS)
    gathered = _gather(path, traits, threads)
    if not gathered.owners:
        _refuse_if_mostly_unused(path, gathered.unused, gathered.piece_rows)
        raise InputError(f"{path} has no exon or CDS rows. Pass a GTF or GFF3 of gene models.")
    parts = Parts(*map(pa.concat_tables, zip(*gathered.parts, strict=True)))
    found = assemble(parts, traits, path, threads)
    unused = {why: gathered.unused.get(why, []) + found.unused.get(why, []) for why in _UNUSED}
    unused = {why: lines for why, lines in unused.items() if lines}
    _refuse_if_mostly_unused(path, unused, gathered.piece_rows)

    def contigs_with(mark: Mark) -> list[str]:
        marked = to_numpy(parts.records["marks"]) & mark.value > 0
        return parts.records["contig"].filter(marked).unique().to_pylist()

    annotation = Annotation(
        found.transcripts,
        dict(sorted(found.gaps_not_introns.items())),
        {why: len(lines) for why, lines in unused.items()},
        {why: min(lines) + 1 for why, lines in unused.items()},
        found.trait_values,
        contigs_with(Mark.CIRCULAR),
        contigs_with(Mark.ORGANELLE),
    )
    _warn_of_unused_rows(path, annotation)
    return annotation


def _gather(path: PathLike, traits: Sequence[str], threads: int) -> _Gathered:
    """Gene models, or alignments if the file has nothing else."""
    models, alignments, lines = _Gathered(), _Gathered(), 0
    try:
        with closing(_parse(path, traits, threads)) as blocks:
            for block in blocks:
                if block.are_alignments and not models.piece_rows:
                    alignments.add(block, lines)
                models.add(_without_pieces(block) if block.are_alignments else block, lines)
                lines += block.lines
    except BadLine as fault:
        raise bad_line(path, lines + fault.index + 1, fault.problem) from None
    return models if models.piece_rows else alignments


def _without_pieces(block: ParsedBlock) -> ParsedBlock:
    """Genes and transcripts may have a block to themselves."""
    parts = [Parts(owners[:0], pieces[:0], records) for owners, pieces, records in block.parts]
    return ParsedBlock(block.lines, parts)


def _parse(
    path: PathLike, traits: Sequence[str], threads: int
) -> Generator[ParsedBlock, None, None]:
    with open_bytes(path) as stream:
        blocks = line_blocks(stream, path, LONGEST_LINE)
        first = next(blocks, b"")
        if not first.strip():
            raise InputError(f"{path} is empty. Pass a GTF or GFF3 of gene models.")
        if first.lstrip().startswith(b">"):
            raise InputError(
                f"{path} is FASTA, not an annotation. The genome comes first, then the annotation."
            )
        everything: Iterable[bytes] = chain([first], blocks)
        parse: Callable[[bytes], ParsedBlock]
        if layout := layout_of(first):
            if traits:
                raise UsageError(f"{path} is {layout.title}, which has no attributes to select by.")
            parse = partial(parse_tabular, layout=layout)
        else:
            everything, parse = without_sequences(everything), partial(parse_gff, traits=traits)
        yield from map_in_threads(parse, everything, threads)


def _shifted(table: pa.Table, column: str, by: int) -> pa.Table:
    shifted = pc.add(table[column], pa.scalar(by, table[column].type))
    return table.set_column(table.column_names.index(column), column, shifted)


def _refuse_if_mostly_unused(path: PathLike, unused: dict[str, list[int]], rows: int) -> None:
    unused = {why: lines for why, lines in unused.items() if why != "other_predictions"}
    if 2 * sum(map(len, unused.values())) > rows:
        why, lines = max(unused.items(), key=lambda item: len(item[1]))
        problem = f"{len(lines):,} of the {rows:,} exon and CDS rows {_UNUSED[why]}, as here."
        raise bad_line(path, min(lines) + 1, f"{problem} Mend those rows.")


def _warn_of_unused_rows(path: PathLike, annotation: Annotation) -> None:
    for why, count in annotation.rows_not_used.items():
        where = f"{path}, first on line {annotation.first_unused_lines[why]}"
        log.warning("%s: %d rows are not used, as they %s", where, count, _UNUSED[why])
