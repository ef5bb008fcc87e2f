"""Column 9 of GTF and GFF3."""

import re
from collections.abc import Sequence
from urllib.parse import unquote_to_bytes

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy

_KEY_START = r'(?:^|;)[ \t"]*'


def is_gff3(attributes: pa.Array) -> bool:
    """Whether rows of exons say `key=value` rather than `key "value"`."""
    pattern = r'^[ ;]*[^ =;"]+ ?='
    return 2 * pc.match_substring_regex(attributes[:50], pattern).true_count > len(attributes[:50])


def lookup(attributes: pa.Array, keys: Sequence[str], gff3: bool) -> pa.Array:
    """Each row's value for the first of these keys that it has, or null."""
    # A quoted value goes first, so that words inside another value's quotes cannot pass for it.
    forms = (
        ['="?(?P<value>[^;]*[^;" \t])'] if gff3 else ['"(?P<value>[^"]*)"', '(?P<value>[^;" ]+)']
    )
    found = pa.nulls(len(attributes), pa.binary())
    for key in keys:
        for form in forms:
            if not found.null_count:
                return found
            missing = found.is_null()
            rows = attributes if found.null_count == len(found) else attributes.filter(missing)
            start = _KEY_START if gff3 or '"' in form[:1] else r'^(?:(?:[^"]|"[^"]*")*;)? *'
            pattern = start + f"(?i:{re.escape(key)})" + (" ?" if gff3 else " +") + form
            values = pc.struct_field(pc.extract_regex(rows, pattern), 0)
            found = pc.replace_with_mask(found, missing, values)
    return found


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
    special = pc.match_substring_regex(values, r"[%\x80-\xff]").fill_null(False)
    if special.true_count:
        raw = values.filter(special).to_pylist()
        texts = [
            (unquote_to_bytes(value) if escaped else value).decode(errors="backslashreplace")
            for value in raw
        ]
        values = pc.replace_with_mask(values, special, pa.array(texts).cast(pa.binary()))
    return values.view(pa.string())
