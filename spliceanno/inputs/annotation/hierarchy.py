"""From gene and transcript rows to each transcript's names."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import distinct, to_numpy
from spliceanno.errors import bad_line
from spliceanno.inputs.annotation.rows import GENE, TRANSCRIPT
from spliceanno.inputs.annotation.selection import AttributeFilter
from spliceanno.inputs.files import PathLike

DEEPEST = 32


def describe_owners(
    records: pa.Table,
    key: np.ndarray,
    parent: np.ndarray,
    key_count: int,
    filters: Sequence[AttributeFilter],
    path: PathLike,
) -> pa.Table:
    """For each key: `chrom`, `transcript`, `gene`, `gene_id`, and whether the filters pass it."""
    kind, start = to_numpy(records["kind"]), to_numpy(records["start"])

    def best_record(preference: np.ndarray) -> np.ndarray:
        order = np.lexsort((start, preference))
        first = order[distinct(key[order])[0]]
        best = np.full(key_count, -1)
        best[key[first]] = first
        return best

    # A gene and its transcript sometimes share one id: each role prefers its own kind of row.
    own = np.maximum(best_record(-kind), 0)
    above = best_record(np.where(kind == GENE, -TRANSCRIPT - 1, -kind))[parent]
    _refuse_cycles(records, above, path)
    top = own.copy()
    while len(climbing := np.flatnonzero((above[top] >= 0) & (kind[top] != GENE))):
        top[climbing] = above[top[climbing]]

    def of(rows: np.ndarray, column: str) -> pa.ChunkedArray:
        return records[column].take(rows)

    is_gene = kind[top] == GENE
    gene_id = pc.coalesce(of(top, "gene_id"), of(top, "id"))
    gene_name = pc.if_else(is_gene, of(top, "gene_name"), None)
    passes = np.ones(key_count, bool)
    for number, wanted in enumerate(filters):
        verdict = np.full(key_count, -1)
        for rows in (own, top):
            for name in wanted.keys:
                verdict = np.where(verdict < 0, to_numpy(of(rows, f"{number}:{name}")), verdict)
        passes &= verdict > 0
    return pa.table(
        {
            "chrom": of(own, "contig"),
            "transcript": of(own, "id"),
            "gene": pc.coalesce(gene_name, of(own, "gene_name"), of(top, "gene_name"), gene_id),
            "gene_id": gene_id,
            "selected": passes,
        }
    )


def _refuse_cycles(records: pa.Table, above: np.ndarray, path: PathLike) -> None:
    origin = reached = np.arange(len(above))
    for _ in range(DEEPEST + 1):
        reached = above[reached]
        origin, reached = origin[reached >= 0], reached[reached >= 0]
    for row in origin[:1]:
        raise bad_line(
            path,
            records["line"][row].as_py() + 1,
            f"the Parent links of {records['id'][row].as_py()[:60]!r} form a cycle, or go over "
            f"{DEEPEST} levels deep. Mend its Parent attribute.",
        )
