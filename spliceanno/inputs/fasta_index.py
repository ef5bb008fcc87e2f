"""Reading a FASTA index, and checking it against the bytes that it describes."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pysam

from spliceanno.inputs.files import BGZF_END, check_bgzip_end, is_bgzip

_LONGEST_HEADER = 1 << 20
_SAMPLED_BYTES = 256


class Entry(NamedTuple):
    """One line of a `.fai` file."""

    name: str
    length: int
    offset: int
    line_bases: int
    line_bytes: int

    def byte_of(self, position: int) -> int:
        line, column = divmod(position, max(self.line_bases, 1))
        return self.offset + line * self.line_bytes + column

    @property
    def end(self) -> int:
        return self.byte_of(self.length - 1) + 1 if self.length else self.offset

    def line(self) -> str:
        return "\t".join(map(str, self)) + "\n"


def layout(path: Path) -> str | None:
    """`plain` or `bgzip`, if htslib can read the file where it is."""
    with path.open("rb") as stream:
        head = stream.read(len(BGZF_END))
        stream.seek(max(path.stat().st_size - len(BGZF_END), 0))
        check_bgzip_end(path, head, stream.read())
    return "bgzip" if is_bgzip(head) else "plain" if head.startswith(b">") else None


def read_index(fasta: Path) -> list[Entry]:
    cells = Path(f"{fasta}.fai").read_bytes().split()
    columns = map(bytes.decode, cells[::5]), *(map(int, cells[at::5]) for at in range(1, 5))
    return list(map(Entry._make, zip(*columns, strict=True)))


def sound_index(fasta: Path) -> list[Entry] | None:
    """The index beside the file, if every header, contig end and first line is where it says."""
    try:
        entries = read_index(fasta)
        with _random_access(fasta) as read:
            end = 0
            for entry in entries:
                if not _begins_after(end, entry, read):
                    return None
                end = entry.end
            tail = read(end - 1, _SAMPLED_BYTES)
        whole = len(tail.split()) == 1 and len(tail.strip()) == 1 and not tail[:1].isspace()
        return entries if entries and whole else None
    except (OSError, TypeError, ValueError, OverflowError):
        return None


def headers(fasta: Path, entries: list[Entry], contigs: Iterable[int]) -> Iterator[bytes]:
    with _random_access(fasta) as read:
        for contig in contigs:
            start = entries[contig - 1].end if contig else 0
            yield read(start, entries[contig].offset - start)


def _begins_after(end: int, entry: Entry, read: Callable[[int, int], bytes]) -> bool:
    if not 0 < entry.offset - end < _LONGEST_HEADER:
        return False
    lead = min(end, 1)
    on_first_line = min(entry.length, entry.line_bases)
    text = read(end - lead, lead + entry.offset - end + min(on_first_line, _SAMPLED_BYTES))
    header = re.fullmatch(rb"(?:[^\s]\s*\n|\s*)>(\S+)[^\n]*\n[^\s>]*", text)
    if not header or header[1] != entry.name.encode() or text[lead + entry.offset - end - 1] != 10:
        return False
    if entry.length <= entry.line_bases:
        return True
    last_line = (entry.length - 1) // entry.line_bases * entry.line_bases
    line_ends = {entry.byte_of(position) for position in (entry.line_bases, last_line)}
    gap = entry.line_bytes - entry.line_bases
    return all(re.fullmatch(rb"\S\r?\n\S", read(at - gap - 1, gap + 2)) for at in line_ends)


@contextmanager
def _random_access(fasta: Path) -> Iterator[Callable[[int, int], bytes]]:
    if layout(fasta) != "bgzip":
        with fasta.open("rb", buffering=0) as plain:

            def read_plain(offset: int, size: int) -> bytes:
                plain.seek(offset)
                return plain.read(size)

            yield read_plain
        return
    table = np.append(np.zeros(2, "<u8"), np.fromfile(f"{fasta}.gzi", "<u8")[1:])
    packed, unpacked = table.reshape(-1, 2).T.astype(np.int64)
    with pysam.BGZFile(str(fasta), "rb", None) as stream:

        def read_packed(offset: int, size: int) -> bytes:
            block = np.searchsorted(unpacked, offset, side="right") - 1
            if offset - unpacked[block] >= 1 << 16:
                return b""
            stream.seek(int(packed[block]) << 16 | int(offset - unpacked[block]))
            return stream.read(size)

        yield read_packed
