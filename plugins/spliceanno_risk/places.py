"""Where an allele lies in its exon's main transcript."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno import Change


def places(change: Change) -> pa.Array:
    """As `ENST00000558518:exon3:c.191-26`. An indel in a repeat lies far from the acceptor."""
    start, stop, _ = change.stretch("acceptor")
    edges = np.where(start == stop, [start - 1, start], [start, stop - 1])
    first, last = (_positions(change, offsets) for offsets in edges)
    span = pc.if_else(pc.equal(first, last), first, _joined(first, "_", last))
    transcript = pa.array(change.column("transcript"), pa.string()).fill_null("")
    kind = pc.if_else(np.isnan(change.column("mrna_cds_start")), ":n.", ":c.")
    return _joined(transcript, ":exon", _digits(np.nan_to_num(change.column("number"))), kind, span)


def _positions(exons: Change, offsets: np.ndarray) -> pa.Array:
    """HGVS's numbers for these offsets from the exons' first bases."""
    within = np.clip(offsets, 0, exons.length - 1)
    # Beyond a transcript's ends its numbers run on.
    runs_on = np.where(offsets < 0, ~exons.has("acceptor"), ~exons.has("donor"))
    within = np.where(runs_on, offsets, within)
    in_mrna = np.nan_to_num(exons.column("mrna_position")).astype(int) + within
    cds_end = exons.column("mrna_cds_end")
    from_start = in_mrna - np.nan_to_num(exons.column("mrna_cds_start")).astype(int)
    is_after_stop = in_mrna >= cds_end
    number = np.where(is_after_stop, in_mrna - cds_end + 1, from_start + (from_start >= 0))
    beyond = offsets - within
    in_intron = _joined(pc.if_else(beyond > 0, "+", ""), _digits(beyond))
    star = pc.if_else(is_after_stop, "*", "")
    return _joined(star, _digits(number), pc.if_else(beyond != 0, in_intron, ""))


def _digits(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers.astype(np.int64)).cast(pa.string())


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
