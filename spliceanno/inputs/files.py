"""Opening what users pass: any name, compressed or not, a file or a pipe."""

import codecs
import io
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from xopen import xopen

from spliceanno.errors import InputError, SpliceannoError, bad_line
from spliceanno.settings import PathLike

BLOCK_SIZE = 16 << 20
BGZF_HEADER = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0"
BGZF_END = BGZF_HEADER + b"\x1b\0\x03\0" + bytes(8)
NUL_BYTES = "NUL bytes: the file is damaged, or is UTF-16. Copy it again, or save it as UTF-8."

log = logging.getLogger("spliceanno")


def is_bgzip(head: bytes) -> bool:
    return head[:4] == BGZF_HEADER[:4] and head[12:14] == b"BC"


def damaged(path: PathLike, sign: object) -> InputError:
    return InputError(f"{path} is truncated or damaged ({sign}). Download or copy it again.")


def check_bgzip_end(path: PathLike, head: bytes, tail: bytes) -> None:
    """Any run of whole bgzip blocks is sound gzip, so only the end marker shows a cut."""
    if is_bgzip(head) and not tail.endswith(BGZF_END):
        raise damaged(path, "bgzip's end marker is missing")


class _Watched(io.RawIOBase):
    """Notes a stream's two ends. It has no name, so that content alone decides the format."""

    def __init__(self, stream: Any, path: PathLike) -> None:
        self.stream, self.path, self.head, self.tail = stream, path, b"", b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self.stream.readinto(buffer)
        data = memoryview(buffer)[:count]
        self.head += data[: len(BGZF_HEADER) - len(self.head)]
        self.tail = (self.tail + data[-len(BGZF_END) :])[-len(BGZF_END) :]
        if not count:
            check_bgzip_end(self.path, self.head, self.tail)
        return count


class _Unpacked(io.RawIOBase):
    """Each decompressor has errors of its own, and all mean the same to the user."""

    def __init__(self, stream: Any, path: PathLike) -> None:
        self.stream, self.path = stream, path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self.stream.readinto(buffer)
        except (SpliceannoError, MemoryError):
            raise
        except Exception as error:
            raise damaged(self.path, error) from error


@contextmanager
def open_bytes(path: PathLike) -> Iterator[io.BufferedReader]:
    """The file's bytes, unpacked if it is gzip, bzip2, xz or zstd. `-` is standard input."""
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if str(path) == "-" else stack.enter_context(open(path, "rb"))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}.") from error
        packed = io.BufferedReader(_Watched(file, path))
        yield io.BufferedReader(
            _Unpacked(stack.enter_context(xopen(packed, "rb", threads=0)), path)
        )


def line_blocks(
    stream: BinaryIO, path: PathLike, longest_line: int, smaller_by: int = 1
) -> Iterator[bytes]:
    """Blocks of whole lines that end in LF, whatever the file's line ends; the last may lack it.

    A line over `longest_line` comes in pieces, the first of which the caller sees is too long.
    """
    size = BLOCK_SIZE // smaller_by
    block, finished = stream.read(size).removeprefix(codecs.BOM_UTF8), True
    while block:
        if not block.endswith(b"\n"):
            # Unlike `+`, `join` lets other threads run while it copies.
            block = b"".join([block, stream.readline(longest_line + 1)])
        if not block.endswith(b"\n") and b"\r" in block[-longest_line:]:
            block += stream.read()  # lines end in CR alone, so `readline` finds no end
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block
        block, finished = stream.read(size), block.endswith(b"\n")
    if not finished:
        warn_of_cut(path)


def warn_of_cut(path: PathLike) -> None:
    log.warning("%s ends without a line end: is it whole?", path)


def read_text(path: PathLike) -> str:
    with open_bytes(path) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding="utf-8-sig").read()
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    if "\0" in text:
        raise bad_line(path, text.count("\n", 0, text.index("\0")) + 1, NUL_BYTES)
    return text
