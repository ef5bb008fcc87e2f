"""The rows of one block of GTF or GFF lines, as columns."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import encode, slices, to_numpy
from spliceanno.inputs.annotation import parts
from spliceanno.inputs.annotation.parts import GENE, LONGEST_LINE, MINUS, PLUS, UNSTRANDED
from spliceanno.inputs.lines import BadLine, Lines, as_text, shown

_KINDS = [
    (
        parts.OTHER_PART,
        r"((five|three)_prime_|[53]'?[-_]?)?utr[53]?|so:000020[45]|\w*coding_region(_of_exon)?"
        r"|first|initial|internal|terminal|single",
    ),
    (
        parts.EXON,
        r"(\w+_)?exon|exon_of_single_exon_gene"
        r"|so:000(0004|0147|019[58]|020[012]|044[45]|0464|0507|5845)",
    ),
    (parts.CDS, r"cds|so:0000316"),
    (parts.CODON, r"(start|stop)_codon|so:000031[89]"),
    (parts.ALIGNED, r"(\w+_)?match(_part)?"),
    (parts.GENE, r"(?!._gene_segment)(.*gene|gene_segment)|so:0000704"),
    (parts.PROTEIN, r"protein|polypeptide"),
    (parts.IGNORED, r".*(intron|site|junction)"),
    (parts.TRANSCRIPT, r".*(transcript|rna)"),
]
_STRAND_OF_BYTE = np.full(256, -1, np.int8)
_STRAND_OF_BYTE[list(b"+-.?")] = PLUS, MINUS, UNSTRANDED, UNSTRANDED
_SPACE_SEPARATED = re.compile(
    rb"^([^#\s]\S*)" + rb"[ \t]+(\S+)" * 2 + rb"[ \t]+(\d+)" * 2 + rb"[ \t]+(\S+)" * 3 + rb"[ \t]+",
    re.MULTILINE,
)
_QUOTED_CELL = re.compile(rb'(?m)(?<![^\t\n])"((?:[^"\t\n]|"")*)"(?=\t|$)')


@dataclass(frozen=True)
class FeatureRows:
    """Some lines of a block. `at` always means ascending row numbers among them.

    Few rows differ in their first three columns, so each row has only a `head`, its entry in
    the `head_` lists.
    """

    lines: Lines
    line: np.ndarray
    head: np.ndarray
    head_contig: pa.DictionaryArray
    head_source: np.ndarray
    head_type: np.ndarray
    types: list[bytes]

    @classmethod
    def of_block(cls, block: bytes) -> "FeatureRows":
        lines = Lines(block)
        line, faulty = _feature_lines(lines)
        if faulty is not None or _has_quoted_cells(lines, line):
            block = _QUOTED_CELL.sub(lambda cell: cell[1].replace(b'""', b'"'), block)
            lines = Lines(_SPACE_SEPARATED.sub(rb"\1\t\2\t\3\t\4\t\5\t\6\t\7\t\8\t", block))
            line, faulty = _feature_lines(lines)
        if faulty is not None:
            raise BadLine(
                faulty,
                f"{shown(lines.text(faulty))} is not a GTF or GFF3 row of nine tab-separated "
                "columns. If it is a title, start it with #; if it is the last line, the file may "
                "be truncated.",
            )
        head, heads = encode(slices(lines.block, lines.start[line], lines.bounds(line, 2)[1]))
        contigs, sources, types = (
            pc.list_element(pc.split_pattern(heads, "\t"), n) for n in range(3)
        )
        contigs = pc.ascii_trim(as_text(contigs, escaped=True), " ").dictionary_encode()
        type_code, types = encode(types)
        return cls(lines, line, head, contigs, hashes(sources), type_code, types.to_pylist())

    def __len__(self) -> int:
        return len(self.line)

    def where(self, wanted: np.ndarray) -> "FeatureRows":
        return (
            self if wanted.all() else replace(self, line=self.line[wanted], head=self.head[wanted])
        )

    @cached_property
    def type_code(self) -> np.ndarray:
        return self.head_type[self.head]

    @cached_property
    def kind(self) -> np.ndarray:
        return np.array(list(map(_kind_of, self.types)), np.int8)[self.type_code]

    @cached_property
    def place(self) -> np.ndarray:
        """A number for each row's contig."""
        return to_numpy(self.head_contig.indices)[self.head]

    def contigs(self, at: np.ndarray) -> pa.Array:
        return self.head_contig.dictionary.take(self.place[at])

    def span(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        line = self.line[at]
        return self.lines.positions(line, 3, 0) - 1, self.lines.positions(line, 4, 0)

    def strand(self, at: np.ndarray) -> np.ndarray:
        """-1 for what is no strand."""
        start, end = self.lines.bounds(self.line[at], 6)
        strand = _STRAND_OF_BYTE[self.lines.bytes[start]]
        for row in np.flatnonzero(end - start != 1):
            symbol = self.lines.block[start[row] : end[row]].strip()
            strand[row] = _STRAND_OF_BYTE[symbol[0]] if len(symbol) == 1 else -1
        return strand

    def phase(self, at: np.ndarray, unsaid: int = 0) -> np.ndarray:
        digit = self.lines.bytes[self.lines.bounds(self.line[at], 7)[0]] - np.uint8(ord("0"))
        return np.where(digit < 3, digit.view(np.int8), np.int8(unsaid))

    def source(self, at: np.ndarray) -> np.ndarray:
        return self.head_source[self.head[at]]

    def type_names(self, at: np.ndarray) -> pa.Array:
        return pa.array(self.types, pa.binary()).take(self.type_code[at])

    def attributes(
        self, at: np.ndarray, longest: int = LONGEST_LINE, skip: np.ndarray | int = 0
    ) -> pa.Array:
        start = self._attributes_start[at] + skip
        end = np.minimum(self.lines.end[self.line[at]], start + longest)
        return slices(self.lines.block, start, end)

    @cached_property
    def _attributes_start(self) -> np.ndarray:
        return self.lines.bounds(self.line, 8)[0]


def hashes(values: pa.Array) -> np.ndarray:
    """Numbers under 2^31 that are the same in every block; 0 for a missing value."""
    code, distinct = encode(values)
    numbers = [zlib.crc32(value) >> 1 if value else 0 for value in distinct.to_pylist()]
    return np.array(numbers, np.int32)[code]


def without_sequences(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The blocks with the lines of any FASTA section emptied. Rows may follow such a section."""
    in_sequences = False
    for block in blocks:
        kept, at = [], 0
        while at < len(block):
            stop = _next_row(block, at) if in_sequences else _next_header(block, at)
            kept.append(b"\n" * block.count(b"\n", at, stop) if in_sequences else block[at:stop])
            in_sequences ^= stop < len(block)
            at = stop
        yield b"".join(kept)


def _next_header(block: bytes, at: int) -> int:
    if block.startswith(b">", at):
        return at
    # Looking for one byte is much the faster, and most blocks have none.
    has_sign = block.find(b">", at) >= 0
    return (block.find(b"\n>", at) + 1 if has_sign else 0) or len(block)


def _next_row(block: bytes, at: int) -> int:
    """The next line with cells: neither a header nor bases."""
    other_than_bases = block[at:].translate(_IS_NO_BASE)
    found = other_than_bases.find(1)
    while found >= 0:
        start, end = block.rfind(b"\n", 0, at + found) + 1, block.find(b"\n", at + found)
        if not block.startswith(b">", start):
            return max(start, at)
        found = other_than_bases.find(1, end - at) if end >= 0 else -1
    return len(block)


_IS_NO_BASE = bytes(not (chr(byte).isalpha() or chr(byte) in "*-. \n") for byte in range(256))


@lru_cache(1024)
def _kind_of(name: bytes) -> int:
    text = name.decode("latin-1").strip().lower()[:100]
    return next((kind for kind, pattern in _KINDS if re.fullmatch(pattern, text)), parts.UNKNOWN)


def _feature_lines(lines: Lines) -> tuple[np.ndarray, int | None]:
    """The lines that hold features, and the first faulty line."""
    lines.refuse_longer(LONGEST_LINE)
    said = (lines.first_byte != ord("#")) & (lines.end > lines.start)
    # A row of a gene has more bytes than tabs; a spreadsheet's empty row has not.
    whole = (lines.tabs >= 8) & (lines.end - lines.start > lines.tabs)
    for row in np.flatnonzero(said & ~whole):
        text = lines.text(row).strip()
        no_attributes = lines.tabs[row] == 7 and _kind_of(lines.text(row).split(b"\t")[2]) > GENE
        if text and not no_attributes and not re.match(rb'"?#|(track|browser)\b', text):
            return np.empty(0, int), int(row)
    return np.flatnonzero(said & whole), None


def _has_quoted_cells(lines: Lines, line: np.ndarray) -> bool:
    """As a spreadsheet or R writes them: the contig or the attributes are enough to tell."""
    firsts = np.append(lines.first_byte[line], lines.bytes[lines.bounds(line, 8)[0]])
    return bool((firsts == ord('"')).any())
