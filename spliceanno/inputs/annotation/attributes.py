"""Column 9 of GTF and GFF3."""

import re
from collections.abc import Sequence
from urllib.parse import unquote_to_bytes

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import encode, joined_bytes, to_numpy

_KEY_START = r'(?:^|;)[ \t"]*'
_GFF3 = _KEY_START + '{} ?="?(?P<value>[^;]*[^;" \t])'
_GTF_QUOTED = _KEY_START + '{} +"(?P<value>[^"]*)"'
_GTF_BARE = r'^(?:(?:[^"]|"[^"]*")*;)? *{} +(?P<value>[^;" ]+)'
"""Slower, as it must see that the key is not inside another value's quotes; so it is tried last."""
_BEGINNING = 88


def is_gff3(attributes: pa.Array) -> bool:
    """Whether rows of exons say `key=value` rather than `key "value"`."""
    pattern = r'^[ ;]*[^ =;"]+ ?='
    return 2 * pc.match_substring_regex(attributes[:50], pattern).true_count > len(attributes[:50])


def lookup(attributes: pa.Array, keys: Sequence[str], gff3: bool) -> pa.Array:
    """Each row's value for the first of these keys that it has, or null."""
    found = pa.nulls(len(attributes), pa.binary())
    if len(keys) > 1:  # most files use one of them at most
        text = bytes(joined_bytes(attributes)).lower()
        keys = [key for key in keys if key.lower().encode() in text]
    for key in keys:
        for form in [_GFF3] if gff3 else [_GTF_QUOTED, _GTF_BARE]:
            found = _fill(found, attributes, form, key)
    return _null_if_empty(found)


def lookup_gtf_ids(attributes: pa.Array) -> tuple[pa.Array, pa.Array]:
    """`gene_id` and `transcript_id`. Many rows begin alike, and each beginning is read once."""
    row, beginnings = encode(pc.binary_slice(attributes, 0, _BEGINNING))
    columns = []
    for key in ("gene_id", "transcript_id"):
        found = _fill(pa.nulls(len(beginnings), pa.binary()), beginnings, _GTF_QUOTED, key)
        found = _null_if_empty(found).take(row)
        missing = found.is_null()
        columns.append(
            pc.replace_with_mask(found, missing, lookup(attributes.filter(missing), [key], False))
        )
    return columns[0], columns[1]


def _fill(found: pa.Array, attributes: pa.Array, form: str, key: str) -> pa.Array:
    """`found`, with its nulls replaced by the key's value where a row has one."""
    if not found.null_count:
        return found
    missing = found.is_null()
    rows = attributes if found.null_count == len(found) else attributes.filter(missing)
    values = pc.struct_field(pc.extract_regex(rows, form.format(f"(?i:{re.escape(key)})")), 0)
    return pc.replace_with_mask(found, missing, values)


def _null_if_empty(values: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(pc.binary_length(values), 0), None, values)


def has_value(attributes: pa.Array, key: str, values: Sequence[str], gff3: bool) -> np.ndarray:
    """1 where the key has one of the values, 0 where it has others, -1 where the row lacks it."""
    # GENCODE's MANE_Select is RefSeq's "MANE Select".
    words = (re.split("[ _]", value.encode().decode("latin-1")) for value in values)
    either = "|".join("(?:[ _]|%20)".join(map(re.escape, value)) for value in words)
    present = _KEY_START + re.escape(key) + ("=" if gff3 else ' +"?')
    wanted = present + f'(?:[^;"]*, ?)?(?:{either}) *(?:[,;"]|$)'
    found = [pc.match_substring_regex(attributes, p, ignore_case=True) for p in (present, wanted)]
    return to_numpy(found[0]).astype(np.int8) + to_numpy(found[1]) - 1


def as_text(values: pa.Array, escaped: bool) -> pa.Array:
    """Bytes as strings, with GFF3's percent escapes undone."""
    text = bytes(joined_bytes(values))
    if text.isascii() and b"%" not in text:
        return values.view(pa.string())
    special = pc.match_substring_regex(values, r"[%\x80-\xff]").fill_null(False)
    if special.true_count:
        raw = values.filter(special).to_pylist()
        texts = [
            (unquote_to_bytes(value) if escaped else value).decode(errors="backslashreplace")
            for value in raw
        ]
        values = pc.replace_with_mask(values, special, pa.array(texts).cast(pa.binary()))
    return values.view(pa.string())
