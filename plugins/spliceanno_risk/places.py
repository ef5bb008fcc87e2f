"""Where an allele lies in its exon's main transcript."""

import numpy as np

from spliceanno import Change


def places(change: Change) -> list[str]:
    """As `ENST00000558518:exon3:c.191-26`. An indel in a repeat lies far from the acceptor."""
    start, stop, _ = change.stretch("acceptor")
    edges = np.where(start == stop, [start - 1, start], [start, stop - 1])
    first, last = (_positions(change, offsets) for offsets in edges)
    kinds = np.where(np.isnan(change.column("mrna_cds_start")), "n", "c").tolist()
    numbers = np.nan_to_num(change.column("number")).astype(int).tolist()
    return [
        f"{transcript}:exon{number}:{kind}.{low}" + f"_{high}" * (high != low)
        for transcript, number, kind, low, high in zip(
            change.column("transcript"), numbers, kinds, first, last, strict=True
        )
    ]


def _positions(exons: Change, offsets: np.ndarray) -> list[str]:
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
    columns = (is_after_stop.tolist(), number.astype(int).tolist(), (offsets - within).tolist())
    return [
        "*" * star + str(base) + (f"{in_intron:+d}" if in_intron else "")
        for star, base, in_intron in zip(*columns, strict=True)
    ]
