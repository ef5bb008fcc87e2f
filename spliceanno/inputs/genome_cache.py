"""Making a FASTA file ready for pysam, in a cache where the file as given will not do."""

import hashlib
import logging
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import pysam
from filelock import FileLock

from spliceanno.errors import InputError, some_of
from spliceanno.inputs.fasta_index import Entry, compression, read_index, sound_index
from spliceanno.inputs.files import BLOCK_SIZE, PathLike, open_bytes

PIECE = 1 << 30
"""pysam counts bases in 32 bits, so longer contigs are indexed again as overlapping pieces."""
PIECE_MARK = "\x01"

log = logging.getLogger("spliceanno")


def cache_folder() -> Path:
    if folder := os.environ.get("SPLICEANNO_CACHE"):
        return Path(folder).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spliceanno"


def indexed(path: PathLike) -> tuple[Path, list[Entry]]:
    """A FASTA file that has a sound index beside it, and that index."""
    pysam.set_verbosity(0)
    given = Path(path).absolute()
    _refuse_other_files(path)
    entries = sound_index(given) if compression(given) != "gzip" else None
    if entries and all(entry.length < 2 * PIECE for entry in entries):
        return given, entries
    fasta = _cached(given.resolve(), lambda draft: _derive(path, draft, entries))
    return fasta, whole_contigs(fasta)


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
    if not head.startswith(b">"):
        raise InputError(
            f"{path} is not FASTA: it does not start with '>'. "
            "The genome comes first, then the annotation."
        )


def _cached(source: Path, derive: Callable[[Path], None]) -> Path:
    status = source.stat()
    # Any change to the content moves ctime, which no program can set back.
    stamp = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
    home = cache_folder() / hashlib.sha256(bytes(source)).hexdigest()[:16]
    fasta = home / stamp / "genome.fa"
    if fasta.exists():
        return fasta
    try:
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(home / "lock"):
            if not fasta.exists():
                for outdated in filter(Path.is_dir, home.iterdir()):
                    shutil.rmtree(outdated)
                (draft := home / "draft").mkdir()
                try:
                    derive(draft / fasta.name)
                    draft.rename(fasta.parent)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"cannot index {source} in the cache {cache_folder()}: {error.strerror}. "
            "Set SPLICEANNO_CACHE to a writable folder with room for the genome."
        ) from error
    return fasta


def _derive(path: PathLike, fasta: Path, entries: list[Entry] | None) -> None:
    log.info("indexing %s, once, in %s", path, cache_folder())
    source = Path(path).resolve()
    if compression(source) != "gzip":
        fasta.symlink_to(source)
        if entries and compression(source):
            shutil.copy(f"{path}.gzi", f"{fasta}.gzi")
        elif not entries:
            with suppress(OSError, ValueError):
                pysam.FastaFile(str(fasta)).close()
            entries = sound_index(fasta)
    if not entries:
        # Plain gzip, uneven lines or blank lines: htslib needs a regular copy.
        fasta.unlink(missing_ok=True)
        with open_bytes(path) as stream, fasta.open("wb") as copy:
            entries = _write_unwrapped(stream, copy, path)
    extra = [piece for e in entries if e.length >= 2 * PIECE for _, piece in pieces(e)]
    Path(f"{fasta}.fai").write_text("".join(entry.line() for entry in entries + extra), "utf-8")


def _write_unwrapped(stream: BinaryIO, copy: BinaryIO, path: PathLike) -> list[Entry]:
    starts: list[tuple[str, int]] = []
    ends: list[int] = []
    while block := stream.read(BLOCK_SIZE):
        if block.rfind(b">") > block.rfind(b"\n"):
            block += stream.readline(BLOCK_SIZE)
        before, *records = re.split(rb">([^\r\n]*)", block) if b">" in block else [block]
        copy.write(before.translate(None, b" \t\r\n") if starts else b"")
        for header, bases in zip(records[::2], records[1::2], strict=True):
            name = (header.split() or [b""])[0].decode(errors="backslashreplace")
            ends.append(copy.tell())
            copy.write(b"\n>%s\n" % name.encode())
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
