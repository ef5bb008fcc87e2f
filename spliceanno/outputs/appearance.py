"""How a row looks in a browser: its name, its shade and its BED score."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy, whole
from spliceanno.outputs.cells import BED_SAFE, cells, concatenated
from spliceanno.outputs.track import Layout

GREY, RED, ORANGE, BLUE = (130, 130, 130), (178, 24, 43), (217, 95, 2), (33, 102, 172)
_PALE = np.array([235, 235, 235])
_SHADES = 10
_LONGEST_NAME = 200


def first_gene(table: pa.Table) -> pa.Array:
    """Each row's first gene, or empty."""
    return pc.binary_join(pc.list_slice(whole(table["genes"]), 0, 1), "")


def row_names(layout: Layout, table: pa.Table, safe: bytes = BED_SAFE) -> pa.Array:
    """`LDLR:-25A`, `LDLR:GT-AG` or `LDLR:cassette`."""

    def text(column: str) -> pa.Array:
        return cells(table[column], safe)

    if layout.kind == "position":
        what = concatenated(text("offset"), text("base"))
    elif "call" in table.column_names:
        what = cells(table["call"].fill_null("no_call"), safe)
    elif "score" in table.column_names:
        what = cells(pc.round(table["score"], 2), safe)
    elif layout.kind == "intron":
        what = concatenated(text("donor_dinucleotide"), "-", text("acceptor_dinucleotide"))
    else:
        what = pa.repeat("exon", len(table))
    return pc.ascii_ltrim(concatenated(shortened(cells(first_gene(table), safe)), ":", what), ":")


def shortened(names: pa.Array) -> pa.Array:
    """BED allows 255 characters. No escape is cut in two."""
    if (pc.max(pc.binary_length(names)).as_py() or 0) <= _LONGEST_NAME:
        return names
    return pc.replace_substring_regex(pc.utf8_slice_codeunits(names, 0, _LONGEST_NAME), "%.?$", "")


def bed_scores(table: pa.Table) -> pa.Array | str:
    if "score" not in table.column_names:
        return "0"
    return pa.array(np.rint(to_numpy(table["score"]) * 1000).astype(np.int16)).cast(pa.string())


def colours(layout: Layout, table: pa.Table, pattern: str = "{},{},{}") -> pa.Array:
    """Sites deepen in red with their score; exons run from blue to orange, or are grey."""
    if "score" not in table.column_names:
        palette: list[tuple[int, ...]] = [GREY]
        index = np.zeros(len(table), int)
    else:
        middles = (np.arange(_SHADES) + 0.5) / _SHADES
        palette = [*(shade(layout.kind, score) for score in middles), GREY]
        index = np.minimum(to_numpy(table["score"]) * _SHADES, _SHADES - 1).astype(int)
        if "call" in table.column_names:
            index[to_numpy(table["call"].is_null())] = _SHADES
    return pa.array([pattern.format(*rgb) for rgb in palette]).take(index)


def shade(kind: str, score: float) -> tuple[int, ...]:
    colour, depth = RED, 0.45 + 0.55 * score
    if kind == "exon":
        colour, depth = ORANGE if score >= 0.5 else BLUE, 0.55 + 0.9 * abs(score - 0.5)
    return tuple(np.rint(_PALE + depth * (colour - _PALE)).astype(int).tolist())
