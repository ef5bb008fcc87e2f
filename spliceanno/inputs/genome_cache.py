"""Making a FASTA file ready for pysam, in a cache where the file as given will not do."""

import logging
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pysam
from tqdm import tqdm

from spliceanno import cache
from spliceanno.errors import InputError, some_of
from spliceanno.inputs.fasta_index import Entry, layout, read_index, sound_index
from spliceanno.inputs.files import BLOCK_SIZE, NUL_BYTES, open_bytes
from spliceanno.settings import PathLike

PIECE = 1 << 30
"""pysam counts bases in 32 bits, so longer contigs are indexed again as overlapping pieces."""
PIECE_MARK = "\x01"
_NAME = "genome.fa"
_TWO_BIT_SIGNATURES = (b"\x43\x27\x41\x1a", b"\x1a\x41\x27\x43")

tqdm.monitor_interval = 0  # for all bars: the monitor is a thread, and `annotate` forks
log = logging.getLogger("spliceanno")


class IndexedFasta(NamedTuple):
    path: Path
    entries: list[Entry]
    lease: cache.Entry | None = None
    """Keeps a derived file in the cache."""


def indexed(path: PathLike) -> IndexedFasta:
    """A FASTA file that has a sound index beside it, and that index."""
    pysam.set_verbosity(0)
    given = Path(path).absolute()
    _refuse_other_files(path)
    entries = sound_index(given) if layout(given) else None
    if entries and all(entry.length < 2 * PIECE for entry in entries):
        return IndexedFasta(given, entries)
    try:
        lease = cache.entry("genome", given, lambda folder: _derive(path, folder / _NAME, entries))
    except OSError as error:
        raise InputError(
            f"cannot index {path} in the cache {cache.cache_folder()}: {error.strerror}. "
            "Set SPLICEANNO_CACHE to a writable folder with room for the genome."
        ) from error
    return IndexedFasta(lease.folder / _NAME, whole_contigs(lease.folder / _NAME), lease)


def whole_contigs(fasta: Path) -> list[Entry]:
    return [entry for entry in read_index(fasta) if PIECE_MARK not in entry.name]


def pieces(entry: Entry) -> Iterator[tuple[int, Entry]]:
    """Where each piece of a long contig starts, and its index entry."""
    wrapped = entry.line_bases < entry.length
    step = PIECE // entry.line_bases * entry.line_bases if wrapped else PIECE
    for start in range(0, entry.length, step):
        length = min(entry.length - start, 2 * PIECE - 1)
        widths = (entry.line_bases, entry.line_bytes) if wrapped else (length, length + 1)
        yield (
            start,
            Entry(f"{entry.name}{PIECE_MARK}{start}", length, entry.byte_of(start), *widths),
        )


def _refuse_other_files(path: PathLike) -> None:
    if str(path) == "-" or (Path(path).exists() and not Path(path).is_file()):
        raise InputError(f"the genome {path} must be a FASTA file, not a folder or a pipe.")
    with open_bytes(path) as stream:
        head = stream.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not head:
        raise InputError(f"{path} is empty. Pass a genome in FASTA format.")
    if head[:4] in _TWO_BIT_SIGNATURES:
        raise InputError(f"{path} is a 2bit file. Convert it: twoBitToFa {path} genome.fa")
    if not head.startswith(b">"):
        raise InputError(
            f"{path} is not FASTA: it does not start with '>'. "
            "The genome comes first, then the annotation."
        )


def _derive(path: PathLike, fasta: Path, entries: list[Entry] | None) -> None:
    log.info("indexing %s, once, in %s", path, cache.cache_folder())
    source = Path(path).resolve()
    if layout(source):
        fasta.symlink_to(source)
        if entries and layout(source) == "bgzip":
            shutil.copy(f"{path}.gzi", f"{fasta}.gzi")
        elif not entries:
            with suppress(OSError, ValueError):
                pysam.FastaFile(str(fasta)).close()
            entries = sound_index(fasta)
    if not entries:
        # Other compression, uneven lines or blank lines: htslib needs a regular copy.
        fasta.unlink(missing_ok=True)
        with open_bytes(path) as stream, fasta.open("wb") as copy:
            entries = _write_unwrapped(_blocks(stream, path), copy, path)
    extra = [piece for e in entries if e.length >= 2 * PIECE for _, piece in pieces(e)]
    Path(f"{fasta}.fai").write_text("".join(entry.line() for entry in entries + extra), "utf-8")


def _blocks(stream: BinaryIO, path: PathLike) -> Iterator[bytes]:
    """None ends within a header. The next is unpacked while the caller writes this one."""

    def read() -> bytes:
        block = stream.read(BLOCK_SIZE)
        if b"\0" in block:
            raise InputError(f"{path} holds {NUL_BYTES}")
        ends_in_header = b">" in block[block.rfind(b"\n") + 1 :]
        return block + stream.readline(BLOCK_SIZE) if ends_in_header else block

    bar = tqdm(desc="unpacking the genome", unit="B", unit_scale=True, leave=False, disable=None)
    with bar, ThreadPoolExecutor(1) as pool:
        coming = pool.submit(read)
        while block := coming.result():
            coming = pool.submit(read)
            bar.update(len(block))
            yield block


def _write_unwrapped(blocks: Iterator[bytes], copy: BinaryIO, path: PathLike) -> list[Entry]:
    starts: list[tuple[str, int]] = []
    ends: list[int] = []
    for block in blocks:
        before, *records = re.split(rb">([^\r\n]*)", block) if b">" in block else [block]
        copy.write(before.translate(None, b" \t\r\n") if starts else b"")
        for header, bases in zip(records[::2], records[1::2], strict=True):
            name = (header.split() or [b""])[0].decode(errors="backslashreplace")
            ends.append(copy.tell())
            copy.write(b"\n>%s\n" % header)
            starts.append((name, copy.tell()))
            copy.write(bases.translate(None, b" \t\r\n"))
    ends.append(copy.tell())
    copy.write(b"\n")
    names = [name for name, _ in starts]
    if len(set(names)) < len(names) or "" in names:
        repeated = (name for name, count in Counter(names).items() if count > 1 or not name)
        raise InputError(f"{path} has contigs without a name of their own: {some_of(repeated)}.")
    return [
        Entry(name, end - start, start, max(end - start, 1), end - start + 1)
        for (name, start), end in zip(starts, ends[1:], strict=True)
    ]
