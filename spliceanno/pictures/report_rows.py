"""The report's tables: some rows as text, and all others packed for its search."""

import base64
import gzip
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import joined_bytes, to_numpy, whole
from spliceanno.outputs.cells import concatenated

_LONGEST_CELL = 120


def cells_of(table: pa.Table, listed: Sequence[str]) -> dict[str, pa.Array]:
    """As the report shows them. Positions count from 1."""
    start, end = (pc.add(table["start"], 1).cast(pa.string()), table["end"].cast(pa.string()))
    columns = {"gene": pc.binary_join(table["genes"], ", ")}
    columns |= {"position": concatenated(_text(table["chrom"]), ":", start, "-", end)}
    columns |= {name: table[name] for name in ("strand", *listed) if name in table.column_names}
    return {name: _text(values) for name, values in columns.items()}


def _text(values: Any) -> pa.Array:
    values = whole(values)
    if pa.types.is_boolean(values.type):
        values = pc.if_else(values, "yes", "no")
    elif pa.types.is_floating(values.type):
        values = pc.round(values, 3)
    if not pa.types.is_string(values.type):
        return values.cast(pa.string()).fill_null("")
    text = pc.utf8_slice_codeunits(values.fill_null(""), 0, _LONGEST_CELL)
    return pc.replace_substring_regex(text, r"[\t\n\r]", " ")


def rows_of(table: pa.Table, listed: Sequence[str]) -> dict[str, Any]:
    cells = cells_of(table, listed)
    rows = zip(*(column.to_pylist() for column in cells.values()), strict=True)
    return {"columns": list(cells), "rows": list(rows)}


def by_standing(table: pa.Table) -> np.ndarray:
    """Row numbers, from the highest score down; rows without a call come last."""
    has_no_call = to_numpy(table["call"].is_null()) if "call" in table.column_names else 0
    return np.lexsort((-to_numpy(table["score"]), has_no_call + np.zeros(len(table))))


def packed(table: pa.Table, listed: Sequence[str], room: int) -> tuple[str, int | None]:
    """Rows as gzip in base64. If all are too many: only each gene's best, and how many."""
    order = by_standing(table)
    gene = to_numpy(
        pc.binary_join(table["genes"], ",").combine_chunks().dictionary_encode().indices
    )
    by_gene = order[np.argsort(gene[order], kind="stable")]
    place = np.empty(len(table), np.int64)
    place[by_gene] = np.arange(len(table)) - np.searchsorted(gene[by_gene], gene[by_gene])
    lines = concatenated(concatenated(*cells_of(table, listed).values(), separator="\t"), "\n")
    most = None
    while True:
        kept = lines.filter(place < (most or len(table)))
        text = base64.b64encode(gzip.compress(joined_bytes(kept), 4, mtime=0)).decode()
        if len(text) <= room or most == 1:
            return text, most
        fitting = np.cumsum(np.bincount(place)) <= 0.95 * len(kept) * room / len(text)
        most = max(int(fitting.sum()), 1)
