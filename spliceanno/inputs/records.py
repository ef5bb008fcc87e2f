"""Sequences in memory as a source of bases: FASTA records and the rows of a table."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import joined_bytes, joined_runs, offsets_of, to_numpy
from spliceanno.contract.bases import encode
from spliceanno.contract.batch import Batch, Scope
from spliceanno.contract.element_set import ElementSet, Link
from spliceanno.contract.sources import Spans
from spliceanno.errors import InputError, bad_line
from spliceanno.inputs.files import line_blocks, open_bytes
from spliceanno.inputs.lines import BadLine, Lines, as_text, shown
from spliceanno.settings import PathLike

LONGEST_RECORD = 64 << 20
NOT_A_BASE = "(?i)[^ACGTUNRYKMSWBDHVX]"


class Records:
    """Each record is a contig of its own; nothing is known beyond it."""

    def __init__(self, sequences: pa.Array, origin: str) -> None:
        self.lengths = to_numpy(pc.binary_length(sequences)).astype(np.int64)
        self._codes = encode(bytes(joined_bytes(sequences)))
        self._offsets = offsets_of(self.lengths)
        self._origin = origin

    def locate(
        self, contig: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        lacking = np.maximum(-start, end - self.lengths[contig]) * (end > start)
        if lacking.max(initial=0) > 0:
            raise InputError(
                f"it needs sequence {lacking.max():,} nt beyond what {self._origin} holds. "
                "Use a genome and an annotation, or longer sequences."
            )
        return self._codes, self._offsets[contig] + np.clip(start, 0, self.lengths[contig])

    def extent(self, contig: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(len(contig), np.int64), self.lengths[contig]

    def batch(
        self, element: str, start: np.ndarray, end: np.ndarray, columns: dict[str, np.ndarray]
    ) -> Batch:
        """One element per record; `start` and `end` count from the record's first base."""
        spans = Spans(np.arange(len(start)), start, end, np.zeros(len(start), bool))
        elements = ElementSet(element, spans, columns)
        for side in ("upstream", "downstream") if element == "exon" else ():
            elements.links[side] = partial(self._flanking_introns, elements, side)
        return Batch(elements, Scope(self, self._origin))

    def introns(self) -> Batch:
        """Each record as a whole intron."""
        return self.batch("intron", np.zeros_like(self.lengths), self.lengths, {})

    def _flanking_introns(self, exons: ElementSet, side: str) -> Link:
        """As long as the table says, or else as its flank. An empty flank is no intron."""
        contig, start, end, minus = exons.spans
        flank = start if side == "upstream" else self.lengths - end
        stated = exons.columns.get(f"{side}_intron_length", np.nan)
        length = np.where(np.isnan(stated), flank, stated).astype(np.int64)
        edges = (start - length, start) if side == "upstream" else (end, end + length)
        introns = ElementSet("intron", Spans(contig, edges[0], edges[1], minus))
        return introns, np.where(flank > 0, np.arange(len(exons)), -1)


def read_fasta(path: PathLike) -> Iterator[tuple[pa.Array, pa.Array]]:
    """Names and sequences, a block of whole records at a time."""
    line, pending = 1, b""
    with open_bytes(path) as stream:
        for block in line_blocks(stream, path, LONGEST_RECORD, smaller_by=8):
            cut = block.rfind(b"\n>") + 1
            if cut or block.startswith(b">"):
                complete, pending = pending + block[:cut], block[cut:]
                if complete.strip():
                    yield _parse_records(complete, path, line)
                line += complete.count(b"\n")
            else:
                pending += block
            if len(pending) > LONGEST_RECORD:
                raise bad_line(path, line, "the record is over 64 MiB long. Is it an intron?")
    if not pending.strip():
        raise InputError(f"{path} is empty. Pass intron sequences in FASTA format.")
    yield _parse_records(pending, path, line)


def _parse_records(block: bytes, path: PathLike, first_line: int) -> tuple[pa.Array, pa.Array]:
    try:
        lines = Lines(block)
    except BadLine as fault:
        raise bad_line(path, first_line + fault.index, fault.problem) from None
    text = lines.rest(np.arange(len(lines)), 0)
    is_header = lines.first_byte == ord(">")
    bases = text.filter(~is_header)
    odd = to_numpy(pc.match_substring_regex(bases, NOT_A_BASE))
    if odd.any():
        bases = pc.replace_substring_regex(bases, r"\s+|^[;#].*", "")
        odd = to_numpy(pc.match_substring_regex(bases, NOT_A_BASE))
    record = np.cumsum(is_header)[~is_header]
    stray = (record == 0) & (to_numpy(pc.binary_length(bases)) > 0)
    for row in np.flatnonzero(~is_header)[odd | stray]:
        problem = f"{shown(lines.text(row))} is not DNA under a '>' header. Pass a FASTA file."
        raise bad_line(path, first_line + row, problem)
    offsets = np.searchsorted(record, np.arange(1, is_header.sum() + 2))
    names = pc.extract_regex(text.filter(is_header), r"^>\s*(?P<name>\S*)").field(0)
    return as_text(names, False), joined_runs(bases, offsets, b"")
