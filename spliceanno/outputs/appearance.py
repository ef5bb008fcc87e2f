"""How a row looks in a browser: its name, its shade and its BED score."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy, whole
from spliceanno.outputs.cells import BED_SAFE, cells, concatenated
from spliceanno.outputs.track import Layout

GREY, RED, BLUE = (130, 130, 130), (178, 24, 43), (33, 102, 172)
_PALE = np.array([235, 235, 235])
_SHADES = 10
_LONGEST_NAME = 200


def first_gene(table: pa.Table) -> pa.Array:
    """Each row's first gene, or empty."""
    genes = whole(table["genes"])
    offsets = to_numpy(genes.offsets)
    return genes.values.take(pa.array(offsets[:-1], mask=np.diff(offsets) == 0)).fill_null("")


def row_names(layout: Layout, table: pa.Table, safe: bytes = BED_SAFE) -> pa.Array:
    """`LDLR:-25A`, `LDLR:GT-AG`, or the gene and the call."""

    def text(column: str) -> pa.Array:
        return cells(table[column], safe)

    if layout.per_position:
        what = concatenated(text("offset"), text("base"))
    elif "call" in table.column_names:
        what = cells(table["call"].fill_null("no_call"), safe)
    elif "score" in table.column_names:
        what = cells(pc.round(table["score"], 2), safe)
    elif layout.element == "intron":
        what = concatenated(text("donor_dinucleotide"), "-", text("acceptor_dinucleotide"))
    else:
        what = pa.repeat("exon", len(table))
    return pc.ascii_ltrim(concatenated(shortened(cells(first_gene(table), safe)), ":", what), ":")


def shortened(names: pa.Array) -> pa.Array:
    """BED allows 255 characters. No escape is cut in two."""
    if (pc.max(pc.binary_length(names)).as_py() or 0) <= _LONGEST_NAME:
        return names
    return pc.replace_substring_regex(pc.utf8_slice_codeunits(names, 0, _LONGEST_NAME), "%.?$", "")


def bed_scores(layout: Layout, table: pa.Table) -> pa.Array | str:
    if not layout.predictor:
        return "0"
    thousandths = np.rint(layout.scaled(to_numpy(table["score"])) * 1000)
    return pa.array(thousandths.astype(np.int16)).cast(pa.string())


def colours(layout: Layout, table: pa.Table, pattern: str = "{},{},{}") -> pa.Array:
    """A row without a score, or without the call that others have, is grey."""
    index = np.full(len(table), _SHADES)
    if layout.predictor:
        index = shade_numbers(layout, to_numpy(table["score"]))
        if "call" in table.column_names:
            index[to_numpy(table["call"].is_null())] = _SHADES
    return pa.array([pattern.format(*rgb) for rgb in [*palette(layout), GREY]]).take(index)


def shade_numbers(layout: Layout, scores: np.ndarray) -> np.ndarray:
    """Two colours have half of the shades each, and turn at the threshold."""
    if len(layout.colours) == 1:
        return np.minimum(layout.scaled(scores) * _SHADES, _SHADES - 1).astype(int)
    half, turn = _SHADES // 2, float(layout.scaled(layout.threshold))
    shade = np.interp(layout.scaled(scores), [0, turn, 1], [0, half, _SHADES]).astype(int)
    return np.where(
        scores >= layout.threshold, shade.clip(half, _SHADES - 1), shade.clip(0, half - 1)
    )


def palette(layout: Layout) -> list[tuple[int, ...]]:
    shades = []
    for level in (np.arange(_SHADES) + 0.5) / _SHADES:
        colour, depth = (layout.colours or [GREY])[0], 0.45 + 0.55 * level
        if len(layout.colours) == 2:
            colour, depth = layout.colours[int(level >= 0.5)], 0.55 + 0.9 * abs(level - 0.5)
        shades.append(tuple(np.rint(_PALE + depth * (colour - _PALE)).astype(int).tolist()))
    return shades
