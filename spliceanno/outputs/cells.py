"""Columns as text that is safe in each format."""

from functools import cache
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import joined_bytes, whole

_PRINTABLE = bytes(range(32, 127))
_BEYOND_ASCII = bytes(range(128, 256))


def _without(allowed: bytes, banned: bytes) -> bytes:
    return allowed.translate(None, banned)


# The bytes that each format takes as they are; all others are percent-encoded.
BED_SAFE = _without(_PRINTABLE, b' %,"')
BIGBED_SAFE = BED_SAFE + b" "
TSV_SAFE = _without(_PRINTABLE, b'%,"') + _BEYOND_ASCII
GFF3_SAFE = _without(_PRINTABLE, b"%,;=&") + _BEYOND_ASCII
GFF3_CONTIG_SAFE = _without(_PRINTABLE, b" \"#%&'(),/;<=>[\\]`{}~")
VCF_SAFE = _without(_PRINTABLE, b' %,;=&|"')
_STARTS_FORMULA = np.isin(np.arange(256), list(b"=+-@ "))


def escaped(text: pa.Array, safe: bytes) -> pa.Array:
    if not bytes(joined_bytes(text)).translate(None, safe):
        return text
    encoded = text.dictionary_encode()
    values = [escape(value, safe) for value in encoded.dictionary.to_pylist()]
    return pa.array(values, pa.string()).take(encoded.indices)


def escape(value: str, safe: bytes) -> str:
    if not value.encode().translate(None, safe):
        return value
    return "".join(c if c.encode()[0] in safe else quote(c, safe="") for c in value)


def cells(column: pa.Array | pa.ChunkedArray, safe: bytes, separator: str = ",") -> pa.Array:
    """Any column as strings. A missing value is empty, or `unknown` for a yes-or-no column."""
    column = whole(column)
    if pa.types.is_list(column.type):
        offsets = pc.subtract(column.offsets, column.offsets[0])
        lists = pa.ListArray.from_arrays(offsets, escaped(column.flatten(), safe))
        text = pc.binary_join(lists, literal(separator))
        return pc.if_else(column.is_null(), "", text) if column.null_count else text
    text = escaped(column, safe) if pa.types.is_string(column.type) else column.cast(pa.string())
    missing = "unknown" if pa.types.is_boolean(column.type) else ""
    return text.fill_null(missing) if text.null_count else text


def without_formulas(text: pa.Array) -> pa.Array:
    """A spreadsheet runs a cell that starts with = + - or @, so that character is encoded."""
    starts = np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)
    long = np.flatnonzero(np.diff(starts) > 1)
    first = np.frombuffer(joined_bytes(text), np.uint8)[starts[long] - starts[0]]
    risky = np.zeros(len(text), bool)
    risky[long] = _STARTS_FORMULA[first]
    if not risky.any():
        return text
    encoded = [f"%{ord(cell[0]):02X}{cell[1:]}" for cell in text.filter(risky).to_pylist()]
    return pc.replace_with_mask(text, risky, pa.array(encoded))


def concatenated(*parts: pa.Array | str | bytes, separator: str | bytes = "") -> pa.Array:
    """Binary parts need a separator of bytes."""
    columns = (literal(part) if isinstance(part, str | bytes) else part for part in parts)
    return pc.binary_join_element_wise(*columns, literal(separator))


def lines(columns: list[pa.Array | str]) -> memoryview:
    """Tab-separated lines."""
    return joined_bytes(
        concatenated(*columns[:-1], concatenated(columns[-1], "\n"), separator="\t")
    )


@cache
def literal(text: str | bytes) -> pa.Scalar:
    return pa.scalar(text)
