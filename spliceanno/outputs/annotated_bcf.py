"""Adding INFO fields to BCF records whose other bytes stay as they are.

Text would round their numbers, and pysam rewrites END. The layout is that of VCF 4.3, section 6.
"""

import re
import struct
from collections.abc import Iterable, Sequence
from typing import IO

from spliceanno.outputs.annotated_vcf import Field, id_of, version_line

_INT32, _FLOAT, _CHARACTER = 3, 5, 7
_MISSING = {int: struct.pack("<i", -(1 << 31)), float: struct.pack("<I", 0x7F800001)}
_INFO_COUNT_AT = 16
_SIZES, _COUNT = struct.Struct("<II"), struct.Struct("<H")


class AnnotatedBcf:
    """`bcf` is unpacked. An earlier run's fields become `outdated`, for bcftools to drop."""

    def __init__(self, bcf: IO[bytes], fields: Sequence[Field], models: str) -> None:
        self._bcf, self._magic = bcf, bcf.read(5)
        *lines, columns = (
            bcf.read(int.from_bytes(bcf.read(4), "little")).rstrip(b"\n\0").split(b"\n")
        )
        self.outdated, kept = [], []
        for line in lines:
            if (name := id_of(line, b"INFO") or b"") in {field.name.encode() for field in fields}:
                self.outdated.append(f"outdated_{name.decode()}")
                line = line.replace(b"ID=" + name, b"ID=outdated_" + name, 1)
            kept += [] if line.startswith(b"##spliceanno=") else [line]
        self._keys = {}
        for number, field in enumerate(fields, _first_free_number(lines)):
            kept.append(f"{field.header_line()[:-1]},IDX={number}>".encode())
            self._keys[field.name.encode()] = (
                _typed(_INT32, 1) + struct.pack("<i", number),
                field.column.type,
            )
        self._header = b"\n".join([*kept, version_line(models).encode(), columns, b"\0"])

    def write(self, out: IO[bytes], additions: Iterable[bytes]) -> None:
        """`additions` has a line for each record: `;KEY=VALUE` for each new field."""
        out.write(self._magic + len(self._header).to_bytes(4, "little") + self._header)
        for line in additions:
            shared_size, samples_size = _SIZES.unpack(sizes := self._bcf.read(_SIZES.size))
            if line == b"\n":
                out.write(sizes + self._bcf.read(shared_size + samples_size))
                continue
            shared, pairs = bytearray(self._bcf.read(shared_size)), line[1:-1].split(b";")
            _COUNT.pack_into(
                shared, _INFO_COUNT_AT, _COUNT.unpack_from(shared, _INFO_COUNT_AT)[0] + len(pairs)
            )
            shared += b"".join(map(self._encoded, pairs))
            out.write(
                _SIZES.pack(len(shared), samples_size) + shared + self._bcf.read(samples_size)
            )

    def _encoded(self, pair: bytes) -> bytes:
        name, _, text = pair.partition(b"=")
        key, kind = self._keys[name]
        if kind not in _MISSING:
            return key + _typed(_CHARACTER, len(text)) + text
        code, form = (_INT32, "<i") if kind is int else (_FLOAT, "<f")
        values = [
            _MISSING[kind] if v == b"." else struct.pack(form, kind(v)) for v in text.split(b",")
        ]
        return key + _typed(code, len(values)) + b"".join(values)


def _typed(code: int, count: int) -> bytes:
    if count < 15:
        return bytes([count << 4 | code])
    return bytes([15 << 4 | code, 1 << 4 | _INT32]) + struct.pack("<i", count)


def _first_free_number(lines: list[bytes]) -> int:
    """Filters and fields share one numbering, which is their order where no IDX says otherwise."""
    numbered = [line for line in lines if line.startswith((b"##FILTER=", b"##INFO=", b"##FORMAT="))]
    stated = (int(found[1]) for line in numbered if (found := re.search(rb"IDX=(\d+)>", line)))
    return max([len(numbered), *stated]) + 1
