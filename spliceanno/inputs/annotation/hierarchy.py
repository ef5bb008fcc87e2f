"""From gene and transcript rows to each transcript's names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import distinct, encode, to_numpy
from spliceanno.errors import bad_line
from spliceanno.inputs.annotation.parts import GENE, PROTEIN, TRANSCRIPT
from spliceanno.inputs.annotation.selection import BIOTYPE, biotype_of
from spliceanno.settings import PathLike

DEEPEST = 32


class Keys(NamedTuple):
    """Keys as numbers."""

    of_owner: np.ndarray
    of_record: np.ndarray
    of_parent: np.ndarray
    total: int


def number_keys(owners: pa.Table, records: pa.Table) -> Keys:
    """An owner that only stands for a transcript gets that transcript's number."""
    columns = (owners["key"], records["key"], records["parent"])
    codes, keys = encode(pa.chunked_array([c for column in columns for c in column.chunks]))
    owner, record, parent = np.split(codes, [len(owners), len(owners) + len(records)])
    meant, kind = np.arange(len(keys)), to_numpy(records["kind"])
    is_protein = (kind == PROTEIN) & np.isin(parent, record[kind == TRANSCRIPT])
    meant[record[is_protein]] = parent[is_protein]
    if pc.match_substring(owners["key"], "\t\t").combine_chunks().true_count:
        _supply_genes(meant, keys, records, record)
    return Keys(meant[owner], record, parent, len(keys))


def _supply_genes(meant: np.ndarray, keys: pa.Array, records: pa.Table, record: np.ndarray) -> None:
    """GTF rows without `gene_id` are of the gene that other rows give their transcript."""
    without_gene = pc.replace_substring_regex(records["key"], r"^([^\t]*)\t[^\t]+\t", "\\1\t\t")
    short = to_numpy(pc.index_in(without_gene, keys).fill_null(-1))
    short, full = np.unique([short, record], axis=1)
    short, full = (column[(short >= 0) & (short != full)] for column in (short, full))
    is_only_gene = np.bincount(short)[short] == 1
    meant[short[is_only_gene]] = full[is_only_gene]


def describe_owners(
    records: pa.Table, keys: Keys, traits: Sequence[str], path: PathLike
) -> pa.Table:
    """For each key: `chrom transcript gene gene_id key marks`, and the value of each trait."""
    kind, start = to_numpy(records["kind"]), to_numpy(records["start"])

    def best_record(first_choice: int) -> np.ndarray:
        order = np.lexsort((start, kind < GENE, kind != first_choice))
        first = order[distinct(keys.of_record[order])[0]]
        best = np.full(keys.total, -1)
        best[keys.of_record[first]] = first
        return best

    # A gene and its transcript sometimes share one id: each role prefers its own kind of row.
    own = np.maximum(best_record(TRANSCRIPT), 0)
    above = best_record(GENE)[keys.of_parent]
    _refuse_cycles(records, above, path)
    top = own.copy()
    while len(climbing := np.flatnonzero((above[top] >= 0) & (kind[top] != GENE))):
        top[climbing] = above[top[climbing]]

    def of(rows: np.ndarray, column: str) -> pa.ChunkedArray:
        return records[column].take(rows)

    gene_id = pc.coalesce(of(top, "gene_id"), of(top, "id"))
    gene_name = pc.if_else(kind[top] == GENE, of(top, "gene_name"), None)
    marks = to_numpy(records["marks"])
    columns = {
        "chrom": of(own, "contig"),
        "transcript": of(own, "id"),
        "gene": pc.coalesce(gene_name, of(own, "gene_name"), of(top, "gene_name"), gene_id),
        "gene_id": gene_id,
        "key": of(own, "key"),
        "marks": marks[own] | marks[top],
    }
    for trait in traits:
        choose = biotype_of if trait == BIOTYPE else pc.coalesce
        columns[trait] = choose(of(own, trait), of(top, trait))
    return pa.table(columns)


def _refuse_cycles(records: pa.Table, above: np.ndarray, path: PathLike) -> None:
    origin = reached = np.arange(len(above))
    for _ in range(DEEPEST + 1):
        reached = above[reached]
        origin, reached = origin[reached >= 0], reached[reached >= 0]
    if len(origin):
        record = records.slice(origin[0], 1).to_pylist()[0]
        raise bad_line(
            path,
            record["line"] + 1,
            f"the Parent links of {record['id'][:60]!r} form a cycle, or go over "
            f"{DEEPEST} levels deep. Mend its Parent attribute.",
        )
