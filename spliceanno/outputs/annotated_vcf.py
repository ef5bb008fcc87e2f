"""Writing scores into a VCF's INFO column, and leaving every other byte as it was."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import joined_bytes, joined_runs, offsets_of, ranges, slices, to_numpy
from spliceanno.contract.columns import Column
from spliceanno.inputs.vcf import INFO, Header, VariantBlock
from spliceanno.outputs.cells import VCF_SAFE, cells, concatenated, escape

_TYPES = {float: "Float", int: "Integer", bool: "String", str: "String"}


class Field(NamedTuple):
    name: str
    number: str
    column: Column

    def header_line(self) -> str:
        description = re.sub(r'["\\]', r"\\\g<0>", self.column.description)
        kind = f"Number={self.number},Type={_TYPES[self.column.type]}"
        return f'##INFO=<ID={self.name},{kind},Description="{description}">'


class Findings(NamedTuple):
    """One predictor's, for one block."""

    fields: dict[str, pa.Array]
    """A value, or null, per allele."""
    details: str
    allele: np.ndarray
    table: pa.Table
    """The rows of the field `details`, each of one `allele`."""


def version_line(models: str) -> str:
    return "##spliceanno=" + escape(models, VCF_SAFE + b" ")


def header_text(
    header: Header, contigs: Iterable[str], fields: Sequence[Field], models: str
) -> bytes:
    """With our fields declared once, and every contig that the records use."""
    ours = {field.name.encode() for field in fields}
    lines = [
        line
        for line in header.lines[:-1]
        if not line.startswith(b"##spliceanno=") and id_of(line, b"INFO") not in ours
    ]
    if not (lines and lines[0].startswith(b"##fileformat")):
        lines.insert(0, b"##fileformat=VCFv4.2")
    declared = {id_of(line, b"contig") for line in lines}
    added = [f"##contig=<ID={name}>" for name in contigs if name.encode() not in declared]
    added += [*(field.header_line() for field in fields), version_line(models)]
    return b"\n".join([*lines, *map(str.encode, added), header.lines[-1], b""])


def id_of(line: bytes, kind: bytes) -> bytes | None:
    """A structured line's keys may come in any order."""
    if not line.startswith(b"##%s=<" % kind):
        return None
    found = re.search(rb"[<,]\s*ID=([^,>]+)", re.sub(rb'"(?:[^"\\]|\\.)*"', b"", line))
    return found[1] if found else None


def new_info(block: VariantBlock, findings: Sequence[Findings]) -> tuple[np.ndarray, pa.Array]:
    """The records that get any of our fields, and those fields, each after a `;`."""
    records = np.unique(block.record[np.concatenate([found.allele for found in findings])])
    count = np.diff(block.first_allele)[records]
    alleles, by_record = ranges(block.first_allele[records], count), offsets_of(count)
    parts = []
    for found in findings:
        for name, values in found.fields.items():
            values = values.take(alleles)
            text = pc.if_else(values.is_valid(), cells(values, VCF_SAFE), ".")
            has_any = np.logical_or.reduceat(to_numpy(values.is_valid()), by_record[:-1])
            parts += _keyed(name, joined_runs(text, by_record, ","), has_any)
        entries = [cells(block.shown(block.alt).take(found.allele), VCF_SAFE)]
        entries += [cells(column, VCF_SAFE, "&") for column in found.table.columns]
        offsets = np.searchsorted(block.record[found.allele], np.append(records, len(block.rows)))
        details = joined_runs(concatenated(*entries, separator="|"), offsets, ",")
        parts += _keyed(found.details, details, np.diff(offsets) > 0)
    return records, concatenated(*parts)


def _keyed(name: str, values: pa.Array, wanted: np.ndarray) -> list[pa.Array]:
    return [pc.if_else(wanted, f";{name}=", ""), pc.if_else(wanted, values, "")]


def annotated(
    block: VariantBlock, records: np.ndarray, info: pa.Array, fields: Sequence[Field]
) -> bytes:
    """The block with this INFO added, in place of what an earlier run put into the same fields."""
    lines, changed = block.lines, np.zeros(len(block.rows), bool)
    changed[records] = True
    one = "(?:{})(?:=[^;]*)?".format("|".join(field.name for field in fields))
    earlier = f"(^|;){one}(;{one})*(;|$)"
    has_earlier = any(field.name.encode() in lines.block for field in fields)
    if has_earlier:
        changed |= to_numpy(pc.match_substring_regex(lines.field(block.rows, INFO), earlier))
    start, end = lines.bounds(block.rows[changed], INFO)
    kept = slices(lines.block, start, end)
    kept = pc.replace_substring_regex(kept, earlier, ";") if has_earlier else kept
    kept = pc.ascii_trim(kept.view(pa.string()), ";")
    added = np.isin(np.flatnonzero(changed), records)
    info = pc.replace_with_mask(pa.repeat("", len(kept)), added, info)
    info = pc.ascii_ltrim(concatenated(pc.if_else(pc.equal(kept, "."), "", kept), info), ";")
    info = pc.if_else(pc.equal(info, ""), ".", info)
    before = slices(lines.block, np.append(0, end)[:-1], start).view(pa.string())
    text = b"".join([joined_bytes(concatenated(before, info)), lines.block[end.max(initial=0) :]])
    return re.sub(rb"(?m)^\t*\n", b"", text) if block.blank.any() else text
