"""Junctions that the annotation lacks, as introns of the genes that they lie in."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import Intervals, first_highest, to_numpy, whole
from spliceanno.inputs.annotation.parts import Mark
from spliceanno.inputs.junctions.counts import JunctionCounts, Keys

_NAMES = ("gene", "gene_id")


def annotated_introns(transcripts: pa.Table, keys: Keys) -> tuple[np.ndarray, np.ndarray]:
    """The key of every intron of every transcript, and that transcript's row."""
    starts, ends = whole(transcripts["exon_starts"]), whole(transcripts["exon_ends"])
    owner = to_numpy(pc.list_parent_indices(starts))
    contig, strand = (to_numpy(transcripts[name]) for name in ("sequence", "strand"))
    after = 1 + np.flatnonzero((owner[1:] == owner[:-1]) & (contig[owner[1:]] >= 0))
    start, end, owner = to_numpy(ends.flatten()), to_numpy(starts.flatten()), owner[after]
    return keys.of(contig[owner], start[after - 1], end[after], strand[owner]), owner


def novel_keys(
    known: np.ndarray, counts: JunctionCounts, min_reads: int, min_intron: int
) -> np.ndarray:
    keys = to_numpy(counts.table["key"])[to_numpy(counts.table["reads"]) >= min_reads]
    start, end, _ = counts.keys.on_axis(keys)
    return keys[(end - start >= min_intron) & ~np.isin(keys, known)]


def novel_transcripts(
    transcripts: pa.Table, counts: JunctionCounts, min_reads: int, min_intron: int, names: list[str]
) -> pa.Table:
    """Rows like the annotation's own. `names` are the genome's contigs."""
    known, owner = annotated_introns(transcripts, counts.keys)
    keys = novel_keys(known, counts, min_reads, min_intron)
    host, spans = _hosts(keys, known, owner, transcripts, counts.keys), counts.keys.spans(keys)

    # Where there is no gene, any transcript of the contig tells how the annotation names that.
    sequence = to_numpy(transcripts["sequence"])
    on_contig = np.full(len(names) + 1, -1)
    on_contig[sequence] = np.arange(len(sequence))
    of_contig = transcripts.take(
        pa.array(on_contig[spans.contig], mask=on_contig[spans.contig] < 0)
    )
    in_genome = pa.array(names, pa.string()).take(spans.contig)
    of_gene = transcripts.take(pa.array(host, mask=host < 0))
    none = np.zeros(len(keys), np.int8)

    def stand_ins(*edges: np.ndarray) -> pa.Array:
        return pa.FixedSizeListArray.from_arrays(np.column_stack(edges).ravel(), 2)

    columns = {name: of_gene[name] for name in transcripts.column_names}
    columns |= {name: of_gene[name].fill_null("") for name in _NAMES}
    columns |= {name: pa.nulls(len(keys)) for name in ("cds_start", "cds_end")}
    columns |= {
        "chrom": pc.coalesce(of_contig["chrom"], in_genome),
        "contig_name": in_genome,
        "in_organelle": of_contig["in_organelle"].fill_null(False),
        "sequence": spans.contig,
        "transcript": pa.repeat("", len(keys)),
        "marks": none + Mark.JUNCTION.value,
        "start": spans.start - 1,
        "end": spans.end + 1,
        "strand": spans.minus.astype(np.int8),
        "exon_starts": stand_ins(spans.start - 1, spans.end),
        "exon_ends": stand_ins(spans.start, spans.end + 1),
        "cds_phase": none,
        "must_fit": none > 0,
        "novel": none == 0,
    }
    return pa.table(columns).cast(transcripts.schema)


def _hosts(
    novel: np.ndarray, known: np.ndarray, owner: np.ndarray, transcripts: pa.Table, keys: Keys
) -> np.ndarray:
    """A transcript that shares a splice site, or else the shortest that holds it; or else -1."""
    start, end, strand = keys.on_axis(novel)
    contig, low, high, its_strand = (
        to_numpy(transcripts[name]) for name in ("sequence", "start", "end", "strand")
    )
    rows = np.flatnonzero(contig >= 0)
    low, high = (keys.origins[contig[rows]] + edge[rows] for edge in (low, high))
    junction, found = Intervals(low, high).overlapping(start, start + 1)
    holds = (high[found] >= end[junction]) & (its_strand[rows[found]] == strand[junction])
    junction, found = junction[holds], found[holds]
    shortest = first_highest((low - high)[found], junction)
    host = np.full(len(novel), -1)
    host[junction[shortest]] = rows[found[shortest]]

    *known_edges, known_strand = keys.on_axis(known)
    for edge, known_edge in zip((start, end), known_edges, strict=True):
        sites, first = np.unique(known_edge * 4 + known_strand, return_index=True)
        is_shared = np.isin(edge * 4 + strand, sites)
        host[is_shared] = owner[first[np.searchsorted(sites, (edge * 4 + strand)[is_shared])]]
    return host
