"""Streaming an annotation file into a table of spliced transcripts."""

import logging
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import encode, offsets_of, to_numpy, whole
from spliceanno.errors import InputError, UsageError, bad_line
from spliceanno.inputs.annotation.chains import Extents, build_chains
from spliceanno.inputs.annotation.hierarchy import describe_owners
from spliceanno.inputs.annotation.junctions import junction_format, parse_junctions
from spliceanno.inputs.annotation.rows import LONGEST_LINE, TRANSCRIPT, Parts, Rows, parse_block
from spliceanno.inputs.annotation.selection import AttributeFilter
from spliceanno.inputs.files import PathLike, line_blocks, open_bytes
from spliceanno.inputs.lines import BadLine, map_in_threads

MOST_READING_THREADS = 4

log = logging.getLogger("spliceanno")


@dataclass
class Annotation:
    transcripts: pa.Table
    """One row per spliced transcript: `chrom start end strand transcript gene gene_id selected
    coding exon_starts exon_ends`. `coding` is the gene's, and null if the file has no CDS."""
    gaps_not_introns: Counter[str]
    rows_without_transcript: int


def read_annotation(
    path: PathLike, filters: Sequence[AttributeFilter] = (), threads: int = 1
) -> Annotation:
    threads = min(threads, MOST_READING_THREADS)
    parts = []
    lines = owner_count = orphans = first_orphan = 0
    try:
        with closing(_parse(path, filters, threads)) as blocks:
            for block in blocks:
                if block.parts:
                    owners, pieces, records = block.parts
                    pieces = _shifted(pieces, "owner", owner_count)
                    parts.append((owners, pieces, _shifted(records, "line", lines)))
                    owner_count += len(owners)
                if block.orphans and not orphans:
                    first_orphan = lines + block.first_orphan + 1
                orphans += block.orphans
                lines += block.lines
                if block.ends_annotation:
                    break
    except BadLine as fault:
        raise bad_line(path, lines + fault.index + 1, fault.problem) from None
    if orphans and not owner_count:
        raise bad_line(
            path, first_orphan, "no exon names its transcript (transcript_id or Parent)."
        )
    if not owner_count:
        raise InputError(f"{path} has no exon or CDS rows. Pass a GTF or GFF3 of gene models.")
    joined = Parts(*map(pa.concat_tables, zip(*parts, strict=True)))
    return Annotation(*_assemble(joined, filters, path, threads), orphans)


def _parse(
    path: PathLike, filters: Sequence[AttributeFilter], threads: int
) -> Generator[Rows, None, None]:
    with open_bytes(path) as stream:
        blocks = line_blocks(stream, path, LONGEST_LINE)
        first = next(blocks, b"")
        if not first.strip():
            raise InputError(f"{path} is empty. Pass a GTF or GFF3 of gene models.")
        if first.lstrip().startswith(b">"):
            raise InputError(
                f"{path} is FASTA, not an annotation. The genome comes first, then the annotation."
            )
        parse = partial(parse_block, filters=filters)
        if junctions := junction_format(first):
            if filters:
                raise UsageError(f"{path} lists junctions, which have no attributes to select by.")
            parse = partial(parse_junctions, star=junctions == "star")
        yield from map_in_threads(parse, chain([first], blocks), threads)


def _shifted(table: pa.Table, column: str, by: int) -> pa.Table:
    shifted = pc.add(table[column], pa.scalar(by, table[column].type))
    return table.set_column(table.column_names.index(column), column, shifted)


def _assemble(
    parts: Parts, filters: Sequence[AttributeFilter], path: PathLike, threads: int
) -> tuple[pa.Table, Counter[str]]:
    owners, pieces, records = parts
    columns = (owners["key"], records["key"], records["parent"])
    codes, keys = encode(pa.chunked_array(chunk for column in columns for chunk in column.chunks))
    owner_key, record_key, parent_key = np.split(codes, [len(owners), len(owners) + len(records)])
    key_count = len(keys)
    del keys
    described = describe_owners(records, record_key, parent_key, key_count, filters, path)

    declared = to_numpy(records["kind"]) == TRANSCRIPT
    start, end = (to_numpy(records[edge])[declared] for edge in ("start", "end"))
    pieces = pieces.set_column(0, "owner", pa.array(owner_key[to_numpy(pieces["owner"])]))
    chains, counts = build_chains(pieces, Extents(record_key[declared], start, end), threads)

    gene = encode(pc.binary_join_element_wise(described["chrom"], described["gene_id"], "\t"))[0]
    coding = np.zeros(len(gene), bool)
    coding[gene[owner_key[to_numpy(owners["has_cds"])]]] = True
    offsets = offsets_of(chains.size).astype(np.int32)
    added = {
        "start": chains.start[offsets[:-1]],
        "end": chains.end[offsets[1:] - 1],
        "strand": chains.strand,
        "coding": pa.array(
            coding[gene[chains.owner]], mask=np.full(len(offsets) - 1, ~coding.any())
        ),
        "exon_starts": pa.ListArray.from_arrays(offsets, chains.start),
        "exon_ends": pa.ListArray.from_arrays(offsets, chains.end),
    }
    named = described.take(chains.owner)
    return pa.table({name: whole(named[name]) for name in named.column_names} | added), counts
