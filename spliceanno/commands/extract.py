"""`extract`: the distinct introns or internal exons of an annotation, with or without sequence."""

import logging
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from spliceanno.contract.bases import decode
from spliceanno.contract.sources import read_sequences
from spliceanno.engine.summary import reasons
from spliceanno.inputs.annotation.cached import cached_annotation
from spliceanno.inputs.annotation.context import NAME_COLUMNS
from spliceanno.inputs.annotation.loci import arrange
from spliceanno.inputs.annotation.selection import traits_of
from spliceanno.inputs.annotation.splicing import UNITS, Listing, Splicing
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.lines import map_in_threads
from spliceanno.inputs.reference import open_reference
from spliceanno.outputs.track import PLACE, Track
from spliceanno.settings import Cores, PathLike, Reading, Selection, with_settings

_BASES_AT_ONCE = 16 << 20

log = logging.getLogger("spliceanno")


def extract(annotation: PathLike, genome: PathLike | None = None, **options: Any) -> Track:
    """Distinct introns, or internal `exons`; with a genome, their `sequence`, 5' to 3'.

    The options are those of `extract_batches`.
    """
    batches = extract_batches(annotation, genome, **options)
    return Track(pa.concat_tables(batch.to_arrow() for batch in batches))


@with_settings
def extract_batches(
    annotation: PathLike,
    genome: PathLike | None = None,
    *,
    exons: bool = False,
    selection: Selection,
    reading: Reading,
    cores: Cores,
) -> Iterator[Track]:
    """Like `extract`, some loci at a time."""
    reference, unit = None, "exon" if exons else "intron"
    if genome is None:
        annotated = cached_annotation(annotation, list(traits_of(selection)), cores.count)
        nowhere = np.full(len(annotated.transcripts), -1)
        annotated.transcripts = annotated.transcripts.append_column("sequence", [nowhere])
        loci = arrange(annotated, selection)
    else:
        reference = open_reference(genome, annotation, selection, reading, cores.count)
        loci = reference.loci

    def listed(part: pa.Table) -> Listing:
        listing = Splicing(part, reading.min_intron, loci.regions).listing(unit)
        return listing.readable(reference.genome.lengths) if reference else listing

    skipped: Counter[str] = Counter()
    written = 0
    for listing in map_in_threads(listed, loci.parts(), cores.count):
        table = listing.table.select([*PLACE, *NAME_COLUMNS])
        yield from _with_sequence(listing, table, reference.genome) if reference else [Track(table)]
        skipped += listing.skipped
        written += len(listing)
    log.info("%s %s%s", f"{written:,}", UNITS[unit], reasons(skipped))


def _with_sequence(listing: Listing, table: pa.Table, genome: Genome) -> Iterator[Track]:
    spans = listing.spans
    block = np.cumsum(spans.end - spans.start) // _BASES_AT_ONCE
    for rows in np.split(np.arange(len(block)), np.flatnonzero(np.diff(block)) + 1):
        codes, offsets = read_sequences(genome, spans.take(rows))
        buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(decode(codes))
        sequences = pa.StringArray.from_buffers(len(rows), *buffers)
        yield Track(table.take(rows).append_column("sequence", sequences))
