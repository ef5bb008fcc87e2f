"""Which transcript each row of GTF or GFF names."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import encode, to_numpy
from spliceanno.inputs.annotation.attributes import first_value, is_gff3, lookup, lookup_whole
from spliceanno.inputs.annotation.feature_rows import FeatureRows
from spliceanno.inputs.annotation.parts import ALIGNED, CDS, GENE

_ENOUGH = 88
"""Bytes that hold most rows' ids. Many rows share them, and each distinct stretch is read once."""


class Groups(NamedTuple):
    """Rows of one dialect. Row i has entry `code[i]` of the names, which are null if unsaid."""

    rows: FeatureRows
    gff3: bool
    code: np.ndarray
    gene: pa.Array
    """GTF's `gene_id`."""
    group: pa.Array
    """GTF's `transcript_id`, or GFF3's list of parents."""
    is_loose: np.ndarray
    """Which rows are grouped by their own ID."""


def groups_by_dialect(rows: FeatureRows) -> list[Groups]:
    """Files that were joined may hold both dialects."""
    beginnings = rows.attributes(np.arange(len(rows)), _ENOUGH)
    gff3 = is_gff3(beginnings)
    found = [_gff3_groups(rows.where(gff3))] if gff3.any() else []
    if not gff3.all():
        found.append(
            _gtf_groups(rows.where(~gff3), beginnings.filter(~gff3) if gff3.any() else beginnings)
        )
    return found


def _gtf_groups(rows: FeatureRows, beginnings: pa.Array) -> Groups:
    code, stretches = _stretches(beginnings)
    gene, transcript = (lookup_whole(stretches, key, False) for key in ("gene_id", "transcript_id"))
    unsettled = _own_entries(code, pc.or_(gene.is_null(), transcript.is_null()))
    whole = rows.attributes(unsettled)
    more = lookup(whole, ["transcript_id"], gff3=False)
    more = pc.replace_with_mask(more, more.is_null(), first_value(whole.filter(more.is_null())))
    gene = pa.concat_arrays([gene, lookup(whole, ["gene_id"], gff3=False)])
    return Groups(rows, False, code, gene, pa.concat_arrays([transcript, more]), code < 0)


def _gff3_groups(rows: FeatureRows) -> Groups:
    everything = np.arange(len(rows))
    found_at = to_numpy(pc.find_substring(rows.attributes(everything, 4 * _ENOUGH), "Parent="))
    code, stretches = _stretches(
        rows.attributes(everything, _ENOUGH, skip=np.maximum(found_at - 1, 0))
    )
    parents = lookup_whole(stretches, "Parent", gff3=True)
    unsettled = _own_entries(code, parents.is_null())
    whole, kind = rows.attributes(unsettled), rows.kind[unsettled]
    more = lookup(whole, ["Parent"], gff3=True)
    # The rows of one CDS or one alignment share an ID, with or without a parent.
    for key, kinds in (("transcript_id", range(GENE)), ("ID", (CDS, ALIGNED))):
        lacking = to_numpy(more.is_null()) & np.isin(kind, kinds)
        more = pc.replace_with_mask(more, lacking, lookup(whole.filter(lacking), [key], gff3=True))
    is_loose = np.zeros(len(rows), bool)
    is_loose[unsettled] = lacking & (kind == CDS)
    parents = pa.concat_arrays([parents, more])
    return Groups(rows, True, code, pa.nulls(len(parents), pa.binary()), parents, is_loose)


def _stretches(text: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Each row's entry, and the distinct stretches; one that ends with its row gets a final `;`."""
    code, distinct = encode(text)
    closed = pc.binary_join_element_wise(distinct, b"", b";")
    return code.copy(), pc.if_else(pc.less(pc.binary_length(distinct), _ENOUGH), closed, distinct)


def _own_entries(code: np.ndarray, is_unsettled: pa.Array) -> np.ndarray:
    """Give each row whose stretch did not tell its ids a new entry, and return those rows."""
    rows = np.flatnonzero(to_numpy(is_unsettled)[code])
    code[rows] = len(is_unsettled) + np.arange(len(rows))
    return rows
