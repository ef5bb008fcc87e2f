"""`extract`: the distinct introns or internal exons of an annotation, with or without sequence."""

import logging
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from spliceanno.commands.arguments import Names, check_range, selection_of
from spliceanno.contract.bases import decode
from spliceanno.contract.batch import Batch
from spliceanno.engine.executors import thread_count
from spliceanno.engine.rows import NAMES
from spliceanno.engine.summary import reasons
from spliceanno.inputs.annotation.elements import Elements, Splicing
from spliceanno.inputs.annotation.loci import arrange
from spliceanno.inputs.annotation.reader import read_annotation
from spliceanno.inputs.files import PathLike
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.reference import open_reference, placed, spans_of
from spliceanno.outputs.track import PLACE, Track

_BASES_AT_ONCE = 16 << 20

log = logging.getLogger("spliceanno")


def extract(annotation: PathLike, genome: PathLike | None = None, **options: Any) -> Track:
    """Distinct introns, or internal `exons`; with a genome, their `sequence`, 5' to 3'.

    The options are those of `extract_batches`.
    """
    batches = extract_batches(annotation, genome, **options)
    return Track(pa.concat_tables(batch.to_arrow() for batch in batches))


def extract_batches(
    annotation: PathLike,
    genome: PathLike | None = None,
    *,
    exons: bool = False,
    min_intron: int = 20,
    region: Names = (),
    gene: Names = (),
    biotype: Names = (),
    tag: Names = (),
    attribute: Names = (),
    aliases: PathLike | None = None,
    build_check: bool = True,
    threads: int | None = None,
) -> Iterator[Track]:
    """Like `extract`, some loci at a time."""
    check_range("min_intron", min_intron, 1)
    selection, threads = selection_of(region, gene, biotype, tag, attribute), thread_count(threads)
    reference = None
    if genome is None:
        annotated = read_annotation(annotation, list(selection.traits()), threads)
        nowhere = np.full(len(annotated.transcripts), -1)
        annotated.transcripts = annotated.transcripts.append_column("sequence", [nowhere])
        loci = arrange(annotated, selection)
    else:
        reference = open_reference(
            genome, annotation, selection, aliases=aliases, build_check=build_check, threads=threads
        )
        loci = reference.loci
    skipped: Counter[str] = Counter()
    written = 0
    for part in loci.parts():
        splicing = Splicing(part, min_intron, loci.regions)
        elements = splicing.exons if exons else splicing.introns
        if reference:
            elements = placed(elements, reference.genome)
            yield from _with_sequence(elements, reference.genome)
        else:
            yield Track(elements.table.select([*PLACE, *NAMES]))
        skipped += elements.skipped
        written += len(elements)
    log.info("%s %s%s", f"{written:,}", "internal exons" if exons else "introns", reasons(skipped))


def _with_sequence(elements: Elements, genome: Genome) -> Iterator[Track]:
    spans = spans_of(elements)
    block = np.cumsum(spans.end - spans.start) // _BASES_AT_ONCE
    for rows in np.split(np.arange(len(block)), np.flatnonzero(np.diff(block)) + 1):
        codes, offsets = Batch("intron", genome, spans.take(rows), {}, "the genome").sequences()
        buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(decode(codes))
        table = elements.table.select([*PLACE, *NAMES]).take(rows)
        yield Track(
            table.append_column("sequence", pa.StringArray.from_buffers(len(rows), *buffers))
        )
