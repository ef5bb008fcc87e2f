"""VCF as blocks of text. Only the first columns are parsed; the rest passes through untouched."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import encode, joined_bytes, to_numpy
from spliceanno.errors import InputError, bad_line
from spliceanno.inputs.bcf import as_vcf_text
from spliceanno.inputs.files import NUL_BYTES, line_blocks, open_bytes
from spliceanno.inputs.lines import BadLine, Lines, as_text, shown
from spliceanno.settings import PathLike

LONGEST_RECORD = 256 << 20
LONGEST_SHOWN = 200
INFO = 7
_BASES = "ACGTUNRYKMSWBDHVacgtunrykmswbdhv"
_REFERENCE_BLOCK = r"^<(NON_REF|\*|X)>$"
_DELETION = r"^<(DEL(:[^<>]*)?|CN0)>$"
_SYMBOLIC = r"^(\*|<[^<>]+>|.*[\[\]].*|\.\w+|\w+\.)$"
_SMALLER_BY = 12
"""Than other files' blocks: every short line may become several rows of details."""
_WIDE_RECORD = 600
_MOST_BLOCKS_OF_A_LIST = 48
"""64 MiB."""


class NotVcf(Exception):
    """A text of another kind, with its lines: a pipe cannot be read again."""

    def __init__(self, lines: list[bytes]) -> None:
        self.lines = lines


@dataclass(frozen=True)
class Header:
    lines: list[bytes]
    """The last is the `#CHROM` line."""
    lines_in_file: int
    is_bcf: bool = False

    @property
    def tabs(self) -> int:
        return self.lines[-1].rstrip().count(b"\t")


@contextmanager
def open_vcf(
    path: PathLike, bcf_copy: BinaryIO | None = None
) -> Iterator[tuple[Header, Iterator[bytes]]]:
    with ExitStack() as stack:
        file = stack.enter_context(open_bytes(path))
        is_bcf = file.peek(3)[:3] == b"BCF"
        stream = stack.enter_context(as_vcf_text(file, path, bcf_copy)) if is_bcf else file
        blocks, head = line_blocks(stream, path, LONGEST_RECORD, smaller_by=_SMALLER_BY), b""
        for block in blocks:
            head += block
            if not head.lstrip().startswith(b"#") or re.search(rb"(?m)^[^#\s]|^#CHROM", block):
                break
        last = re.search(rb"(?m)^#CHROM(\t[^\t\n]+){7}.*", head)
        if not last and not re.match(rb"\s*(##|#CHROM|>)|.*(\t.*){7}", head) and b"\0" not in head:
            text = b"".join([head, *islice(blocks, _MOST_BLOCKS_OF_A_LIST)])
            if next(blocks, None):
                raise InputError(f"{path} is not VCF, and too long for a list of variants.")
            raise NotVcf(text.split(b"\n"))
        if not last:
            raise InputError(f"{path} is not VCF or BCF: it has no tab-separated #CHROM line.")
        lines = head[: last.end()].split(b"\n")
        for number, line in enumerate(lines, 1):
            if b"\0" in line:
                raise bad_line(path, number, NUL_BYTES)
            if line.strip() and not line.startswith(b"#"):
                raise bad_line(path, number, f"{shown(line)} comes before the #CHROM line.")
        header = Header([line for line in lines if line.strip()], len(lines), is_bcf)
        yield header, _joined_if_wide(filter(None, chain([head[last.end() + 1 :]], blocks)))


def _joined_if_wide(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """With many samples a block holds few records, and every block has a cost of its own."""
    for block in blocks:
        is_wide = len(block) > _WIDE_RECORD * block.count(b"\n")
        yield b"".join([block, *islice(blocks, _SMALLER_BY - 1 if is_wide else 0)])


class VariantBlock:
    """`rows` are the lines that hold records; the allele columns have one entry per ALT."""

    def __init__(self, block: bytes, header: Header) -> None:
        self.lines = lines = Lines(block)
        lines.refuse_longer(LONGEST_RECORD)
        self.blank = lines.end - lines.start == lines.tabs
        self.rows = np.flatnonzero(~self.blank)
        miscounted = self.rows[lines.tabs[self.rows] != header.tabs]
        faulty = (r for r in miscounted if lines.text(r).rstrip(b"\t").count(b"\t") != header.tabs)
        if (row := next(faulty, None)) is not None:
            raise BadLine(
                row,
                f"record {shown(lines.text(row))} has {lines.tabs[row] + 1} columns, and the "
                f"header has {header.tabs + 1}. Is the file truncated?",
            )
        self.contig, contigs = encode(lines.field(self.rows, 0))
        self.contigs = [name.decode(errors="backslashreplace") for name in contigs.to_pylist()]
        self.start = lines.positions(self.rows, 1, 0) - 1
        self.ref = lines.field(self.rows, 3)
        self.has_odd_ref = _not_bases(self.ref)
        alts = pc.split_pattern(lines.field(self.rows, 4), ",")
        self.alt, self.first_allele = alts.flatten(), to_numpy(alts.offsets)
        self.record = to_numpy(pc.list_parent_indices(alts))

        is_odd = _not_bases(self.alt)
        self._odd = np.flatnonzero(is_odd)
        self.symbolic, self.absent = self._odd_and(_SYMBOLIC), self._odd_and(r"^\.$")
        self.is_reference_block = self._odd_and(_REFERENCE_BLOCK)
        self.malformed = (is_odd & ~self.symbolic & ~self.absent) | self.has_odd_ref[self.record]
        self.deletion_end = self._deletion_ends(self._odd_and(_DELETION))
        self.is_deletion = self.deletion_end > 0

    @cached_property
    def end(self) -> np.ndarray:
        return self.start + to_numpy(pc.binary_length(self.ref))

    def shown(self, cells: pa.Array) -> pa.Array:
        """As text, and cut short: a long allele is repeated for each element that it spans."""
        length = pc.binary_length(cells)
        is_long = pc.greater(length, LONGEST_SHOWN)
        if is_long.true_count:
            sizes = length.filter(is_long).cast(pa.string()).cast(pa.binary())
            start = pc.binary_slice(cells.filter(is_long), 0, 20)
            cut = pc.binary_join_element_wise(start, b"...(", sizes, b")", b"")
            cells = pc.replace_with_mask(cells, is_long, cut)
        return as_text(cells, escaped=False)

    def _odd_and(self, pattern: str) -> np.ndarray:
        found = np.zeros(len(self.alt), bool)
        found[self._odd] = to_numpy(pc.match_substring_regex(self.alt.take(self._odd), pattern))
        return found

    def _deletion_ends(self, is_deletion: np.ndarray) -> np.ndarray:
        """From INFO's END, or else SVLEN; 0 for any other allele."""
        ends, record = np.zeros(len(self.alt), np.int64), self.record[is_deletion]
        if len(record):
            info = self.lines.field(self.rows, INFO).take(record)
            end, length = (_whole_number(info, key) for key in ("END=", "SVLEN=-?"))
            ends[is_deletion] = np.where(
                end > 0, end, (self.start[record] + 1 + length) * (length > 0)
            )
        return ends


def _whole_number(info: pa.Array, key: str) -> np.ndarray:
    digits = pc.struct_field(pc.extract_regex(info, rf"(?:^|;){key}(?P<n>\d{{1,10}})\b"), 0)
    return to_numpy(digits.view(pa.string()).cast(pa.int64()).fill_null(0))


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
