"""From the parts of all blocks to a table of spliced transcripts."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import encode, offsets_of, to_numpy, whole
from spliceanno.errors import bad_line
from spliceanno.inputs.annotation.chains import Chains, build_chains
from spliceanno.inputs.annotation.hierarchy import Keys, describe_owners, number_keys
from spliceanno.inputs.annotation.identity import Extents, Pieces, needed_pieces
from spliceanno.inputs.annotation.parts import GENE, MINUS, TRANSCRIPT, Mark, Parts
from spliceanno.settings import PathLike


class Assembled(NamedTuple):
    transcripts: pa.Table
    gaps_not_introns: Counter[str]
    unused: dict[str, list[int]]
    trait_values: dict[str, list[str]]
    """Of all transcripts, spliced or not."""


def assemble(parts: Parts, traits: Sequence[str], path: PathLike, threads: int) -> Assembled:
    keys = number_keys(parts.owners, parts.records)
    described = describe_owners(parts.records, keys, traits, path)
    columns = [to_numpy(column) for column in parts.pieces.columns]
    owner = keys.of_owner[columns[0]]
    pieces = Pieces._make([owner, *columns[1:], owner])
    pieces, rival_lines = _without_rivals(pieces, to_numpy(parts.owners["is_loose"])[columns[0]])
    pieces, reversed_lines = _sound_pieces(pieces, parts, path)
    trans_spliced = to_numpy(described["marks"]) & Mark.TRANS_SPLICED.value > 0
    chains, gaps = build_chains(pieces, _extents(parts.records, keys), trans_spliced, threads)

    offsets = offsets_of(chains.size).astype(np.int32)
    named = described.take(chains.owner)
    table = {name: whole(named[name]) for name in named.column_names} | {
        "start": chains.start[offsets[:-1]],
        "end": chains.end[offsets[1:] - 1],
        "strand": chains.strand,
        "exon_starts": pa.ListArray.from_arrays(offsets, chains.start),
        "exon_ends": pa.ListArray.from_arrays(offsets, chains.end),
    }
    table |= _coding(parts.owners, keys, described, chains)
    unused = {"ends_before_start": reversed_lines, "id_of_two_transcripts": chains.unusable_lines}
    unused["other_predictions"] = rival_lines
    values = {t: described[t].take(keys.of_owner).unique().drop_null().to_pylist() for t in traits}
    lines = {reason: np.unique(rows).tolist() for reason, rows in unused.items()}
    return Assembled(pa.table(table), gaps, lines, values)


def _without_rivals(pieces: Pieces, is_loose: np.ndarray) -> tuple[Pieces, np.ndarray]:
    """Beside gene models, loose CDSs from other sources are evidence or withdrawn predictions."""
    if is_loose.all() or not is_loose.any():
        return pieces, pieces.line[:0]
    is_rival = is_loose & ~np.isin(pieces.source, pieces.source[~is_loose])
    return pieces.take(~is_rival), pieces.line[is_rival]


def _sound_pieces(pieces: Pieces, parts: Parts, path: PathLike) -> tuple[Pieces, np.ndarray]:
    """The pieces that introns depend on, which must be sound; and the lines of faulty others."""
    needed = needed_pieces(pieces)
    # The stand-in exon of a junction at a contig's first base lies before it.
    lowest = -1 if to_numpy(parts.records["marks"]).max() >= Mark.JUNCTION.value else 0
    faulty = (pieces.start < lowest) | (pieces.start >= pieces.end)
    if (faulty & needed).any():
        row = (faulty & needed).argmax()
        raise bad_line(
            path,
            pieces.line[row] + 1,
            f"it runs from {pieces.start[row] + 1} to {pieces.end[row]}. "
            "GTF and GFF3 count from 1, and put the lower coordinate first.",
        )
    return pieces if needed.all() else pieces.take(needed), pieces.line[faulty]


def _extents(records: pa.Table, keys: Keys) -> Extents:
    """Transcript rows, and the rows that give the parts of a trans-spliced gene."""
    kind, marks = to_numpy(records["kind"]), to_numpy(records["marks"])
    rows = (kind == TRANSCRIPT) | ((kind == GENE) & (marks & Mark.TRANS_SPLICED.value > 0))
    owner = keys.of_record[rows].astype(np.int64)
    return Extents._make(
        [owner, *(to_numpy(records[c])[rows] for c in Extents._fields[1:-1]), owner]
    )


def _coding(
    owners: pa.Table, keys: Keys, described: pa.Table, chains: Chains
) -> dict[str, pa.Array]:
    """Whether each chain's gene has a CDS, and its own CDS. Null is unknown; 0 to 0 is none."""
    has_cds = to_numpy(owners["cds_start"].is_valid())
    key, *columns = (
        column[has_cds]
        for column in (keys.of_owner, *(to_numpy(c.fill_null(0)) for c in owners.columns[1:5]))
    )
    start, end = np.full(keys.total, np.iinfo(np.int64).max), np.zeros(keys.total, np.int64)
    np.minimum.at(start, key, columns[0])
    np.maximum.at(end, key, columns[1])
    start[end == 0] = 0
    phases = np.zeros((2, keys.total), np.int8)
    for side, edge in enumerate((start, end)):
        at_edge = columns[side] == edge[key]
        phases[side, key[at_edge]] = columns[2 + side][at_edge]

    gene = encode(pc.binary_join_element_wise(described["chrom"], described["gene_id"], "\t"))[0]
    gene_has_cds = np.bincount(gene[key], minlength=len(gene))[gene] > 0
    file_lacks_cds = np.full(len(chains.owner), not has_cds.any())
    unknown = file_lacks_cds | (~chains.is_whole & (end[chains.owner] > 0))
    return {
        "coding": pa.array(gene_has_cds[chains.owner], mask=file_lacks_cds),
        "cds_start": pa.array(start[chains.owner], mask=unknown),
        "cds_end": pa.array(end[chains.owner], mask=unknown),
        "cds_phase": pa.array(phases[(chains.strand == MINUS).astype(int), chains.owner]),
    }
