"""Column 9 of GTF and GFF."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import joined_bytes, joined_runs, offsets_of, to_numpy
from spliceanno.inputs.annotation.parts import Mark

_KEY_START = r'(?:^|;)[ \t"]*'
_GFF3 = _KEY_START + '{} ?="?(?P<value>[^;]*[^;" \t])'
_GTF_QUOTED = _KEY_START + '{} +"(?P<value>[^"]*)"'
_GTF_BARE = r'^(?:(?:[^"]|"[^"]*")*;)? *{} +(?P<value>[^;" ]+)'
"""Slower, as it must see that the key is not inside another value's quotes; so it is tried last."""
_FIRST_PAIR = r'^ *(?:(?P<key>\w+) +)?"?(?P<value>[^;"]*[^;" ])'

NO_TEXT, _EMPTY = pa.scalar(None, pa.binary()), pa.scalar(b"")
_MARKS = {
    Mark.MANE_SELECT: r"MANE(_| |%20)Select",
    Mark.CANONICAL: r"MANE(_| |%20)Plus|Ensembl_canonical|RefSeq(_| |%20)Select",
    Mark.STRUCTURAL_RNA: r'(type|gbkey)[ =]"?(Mt_)?[tr]RNA',
    Mark.TRANS_SPLICED: r"exception[ =][^;]*trans-splicing|SO:0000(459|479)",
    Mark.CIRCULAR: r"[Ii]s_circular[ =]\"?[Tt]rue",
    Mark.ORGANELLE: r"genome[ =]\"?(mitochondri|chloroplast|plastid|apicoplast|kinetoplast)",
}


def is_gff3(attributes: pa.Array) -> np.ndarray:
    """Which rows say `key=value` rather than `key "value"`."""
    if ord("=") not in np.frombuffer(joined_bytes(attributes), np.uint8):
        return np.zeros(len(attributes), bool)
    return to_numpy(pc.match_substring_regex(attributes, r'^[ ;]*[^ =;"]+ ?='))


def lookup(attributes: pa.Array, keys: Sequence[str], gff3: bool) -> pa.Array:
    """Each row's value for the first of these keys that it has, or null.

    A key in another letter case counts only where the row lacks the exact one.
    """
    found = pa.nulls(len(attributes), pa.binary())
    for spelling in (form for key in map(re.escape, keys) for form in (key, f"(?i:{key})")):
        for form in [_GFF3] if gff3 else [_GTF_QUOTED, _GTF_BARE]:
            if not found.null_count:
                return _null_if_empty(found)
            missing = found.is_null()
            rows = attributes if found.null_count == len(found) else attributes.filter(missing)
            if not _mentions(rows, spelling):
                break
            values = pc.struct_field(pc.extract_regex(rows, form.format(spelling)), 0)
            found = pc.replace_with_mask(found, missing, values)
    return _null_if_empty(found)


def _mentions(rows: pa.Array, word: str) -> bool:
    """One search of all the text, which ends at the first hit."""
    text = pa.py_buffer(joined_bytes(rows))
    as_one = pa.Array.from_buffers(
        pa.binary(), 1, [None, pa.py_buffer(np.array([0, len(text)], np.int32)), text]
    )
    return pc.match_substring_regex(as_one, word + "[ =]").true_count > 0


def lookup_whole(stretches: pa.Array, key: str, gff3: bool) -> pa.Array:
    """Only values that are seen to end, as these rows may be cut short."""
    form = _GFF3 + '[" \t]*;' if gff3 else _GTF_QUOTED
    return _null_if_empty(pc.struct_field(pc.extract_regex(stretches, form.format(key)), 0))


def lookup_all(attributes: pa.Array, key: str, gff3: bool) -> pa.Array:
    """Like `lookup`, with the values of a key that is repeated joined by commas."""
    repeated = pc.greater(pc.count_substring(attributes, key), 1)
    pairs = pc.split_pattern(attributes.filter(repeated), ";")
    values, row = lookup(pairs.flatten(), [key], gff3), to_numpy(pc.list_parent_indices(pairs))
    counts = np.bincount(row[to_numpy(values.is_valid())], minlength=len(pairs))
    joined = _null_if_empty(joined_runs(values.drop_null(), offsets_of(counts), b","))
    return pc.replace_with_mask(lookup(attributes, [key], gff3), repeated, joined)


def first_value(attributes: pa.Array) -> pa.Array:
    """GFF2's group: the first pair's value, or a bare word. A gene's or an exon's name is none."""
    pair = pc.extract_regex(attributes, _FIRST_PAIR)
    key, value = pc.struct_field(pair, 0), pc.struct_field(pair, 1)
    is_other = pc.match_substring_regex(key, "^(?i:gene(_.*)?|exon.*|note|transcript_id)$")
    return pc.if_else(pc.or_(is_other, pc.equal(value, b".")), None, value)


def marks(attributes: pa.Array) -> np.ndarray:
    found = np.zeros(len(attributes), np.int8)
    has_any = pc.match_substring_regex(attributes, "|".join(_MARKS.values()))
    rows, marked = np.flatnonzero(to_numpy(has_any)), attributes.filter(has_any)
    for mark, pattern in _MARKS.items() if len(rows) else ():
        found[rows[to_numpy(pc.match_substring_regex(marked, pattern))]] |= mark.value
    return found


def _null_if_empty(values: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(values, _EMPTY), NO_TEXT, values)
