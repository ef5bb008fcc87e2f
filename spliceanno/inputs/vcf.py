"""VCF as blocks of text. Only the first columns are parsed; the rest passes through untouched."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import encode, joined_bytes, to_numpy
from spliceanno.bcftools import as_vcf_text
from spliceanno.errors import InputError, bad_line
from spliceanno.inputs.files import NUL_BYTES, PathLike, line_blocks, open_bytes
from spliceanno.inputs.lines import BadLine, Lines, shown

LONGEST_RECORD = 256 << 20
INFO = 7
_BASES = "ACGTUNRYKMSWBDHVacgtunrykmswbdhv"
_SYMBOLIC = r"^(\*|<[^<>]+>|.*[\[\]].*|\.\w+|\w+\.)$"


@dataclass(frozen=True)
class Header:
    lines: list[bytes]
    """The last is the `#CHROM` line."""
    lines_in_file: int

    @property
    def tabs(self) -> int:
        return self.lines[-1].rstrip().count(b"\t")


@contextmanager
def open_vcf(path: PathLike) -> Iterator[tuple[Header, Iterator[bytes]]]:
    with ExitStack() as stack:
        file = stack.enter_context(open_bytes(path))
        is_bcf = file.peek(3)[:3] == b"BCF"
        stream = stack.enter_context(as_vcf_text(file, path)) if is_bcf else file
        # Small blocks: every short line may become several rows of details.
        blocks, head = line_blocks(stream, path, LONGEST_RECORD, smaller_by=6), b""
        for block in blocks:
            head += block
            if not head.lstrip().startswith(b"#") or re.search(rb"(?m)^[^#\s]|^#CHROM", block):
                break
        last = re.search(rb"(?m)^#CHROM(\t[^\t\n]+){7}.*", head)
        if not last:
            raise InputError(f"{path} is not VCF or BCF: it has no tab-separated #CHROM line.")
        lines = head[: last.end()].split(b"\n")
        for number, line in enumerate(lines, 1):
            if b"\0" in line:
                raise bad_line(path, number, NUL_BYTES)
            if line.strip() and not line.startswith(b"#"):
                raise bad_line(path, number, f"{shown(line)} comes before the #CHROM line.")
        header = Header([line for line in lines if line.strip()], len(lines))
        yield header, filter(None, chain([head[last.end() + 1 :]], blocks))


class VariantBlock:
    """`rows` are the lines that hold records; the allele columns have one entry per ALT."""

    def __init__(self, block: bytes, header: Header) -> None:
        self.lines = lines = Lines(block)
        lines.refuse_longer(LONGEST_RECORD)
        self.blank = lines.end - lines.start == lines.tabs
        self.rows = np.flatnonzero(~self.blank)
        for row in self.rows[lines.tabs[self.rows] != header.tabs]:
            if lines.text(row).rstrip(b"\t").count(b"\t") != header.tabs:
                raise BadLine(
                    row,
                    f"record {shown(lines.text(row))} has {lines.tabs[row] + 1} columns, and the "
                    f"header has {header.tabs + 1}. Is the file truncated?",
                )
        self.contig, contigs = encode(lines.field(self.rows, 0))
        self.contigs = [name.decode(errors="backslashreplace") for name in contigs.to_pylist()]
        self.start = lines.positions(self.rows, 1, 0) - 1
        self.ref = lines.field(self.rows, 3)
        self._refuse(_not_bases(self.ref), np.arange(len(self.rows)), "REF must be bases")
        alts = pc.split_pattern(lines.field(self.rows, 4), ",")
        self.alt, self.first_allele = alts.flatten(), to_numpy(alts.offsets)
        self.record = to_numpy(pc.list_parent_indices(alts))

        odd = np.flatnonzero(_not_bases(self.alt))
        self.symbolic, self.absent = np.zeros((2, len(self.alt)), bool)
        self.symbolic[odd] = to_numpy(pc.match_substring_regex(self.alt.take(odd), _SYMBOLIC))
        self.absent[odd] = to_numpy(pc.equal(self.alt.take(odd), b"."))
        unknown = ~(self.symbolic | self.absent)[odd]
        self._refuse(unknown, self.record[odd], "ALT must be bases, <ID>, a breakend, * or .")

    @cached_property
    def end(self) -> np.ndarray:
        return self.start + to_numpy(pc.binary_length(self.ref))

    def _refuse(self, faulty: np.ndarray, record: np.ndarray, rule: str) -> None:
        for row in self.rows[record[faulty]]:
            raise BadLine(row, f"record {shown(self.lines.text(row))} is malformed: {rule}.")


def _not_bases(alleles: pa.Array) -> np.ndarray:
    text, lengths = (
        np.frombuffer(joined_bytes(alleles), np.uint8),
        to_numpy(pc.binary_length(alleles)),
    )
    faulty = lengths == 0
    odd = np.flatnonzero(_IS_ODD.take(text))
    faulty[np.searchsorted(np.cumsum(lengths), odd, side="right")] = True
    return faulty


_IS_ODD = np.array([chr(byte) not in _BASES for byte in range(256)])
