"""Opening what users pass: any name, gzip or not, a file or a pipe."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from isal import igzip, isal_zlib

from spliceanno.errors import InputError

PathLike = str | Path
GZIP_MAGIC = b"\x1f\x8b"
BLOCK_SIZE = 8 << 20


@contextmanager
def open_bytes(path: PathLike) -> Iterator[BinaryIO]:
    """The file's bytes, unpacked if it is gzip. `-` is standard input."""
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if str(path) == "-" else stack.enter_context(open(path, "rb"))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}.") from error
        if cast(io.BufferedReader, stream).peek(1)[:1] == GZIP_MAGIC[:1]:
            stream = stack.enter_context(igzip.open(stream))
        try:
            yield stream
        except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
            raise InputError(
                f"{path} is truncated or damaged ({error}). Download or copy it again."
            ) from error


def line_blocks(stream: BinaryIO, longest_line: int, smaller_by: int = 1) -> Iterator[bytes]:
    """Blocks of whole lines that end in LF, whatever the file's line ends; the last may lack it.

    A line over `longest_line` is cut there, and ends the stream: the caller refuses it.
    """
    size = BLOCK_SIZE // smaller_by
    block = stream.read(size).removeprefix(codecs.BOM_UTF8)
    while block:
        if not block.endswith(b"\n"):
            block += stream.readline(longest_line + 1)
        if not block.endswith(b"\n") and b"\r" in block[-longest_line:]:
            block += stream.read()  # lines end in CR alone, so `readline` finds no end
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block
        block = stream.read(size) if block.endswith(b"\n") else b""


def read_text(path: PathLike) -> str:
    with open_bytes(path) as stream:
        try:
            return io.TextIOWrapper(stream, encoding="utf-8-sig").read()
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
