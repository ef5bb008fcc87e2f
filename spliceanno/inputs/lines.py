"""A block of tab-separated lines as columns, with no Python object per line."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar
from urllib.parse import unquote_to_bytes

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import POSITION_BITS, joined_bytes, slices, to_numpy
from spliceanno.inputs.files import NUL_BYTES

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
LARGEST_POSITION = (1 << POSITION_BITS - 1) - 1


class BadLine(Exception):
    """A fault in one line of a block; the reader adds the file's name and the lines before."""

    def __init__(self, index: int | np.integer, problem: str) -> None:
        self.index, self.problem = int(index), problem


class Lines:
    """Where each line, and each tab, lies in a block."""

    def __init__(self, block: bytes) -> None:
        self.is_unfinished = not block.endswith(b"\n")
        self.block = block + b"\n" if self.is_unfinished else block
        self.bytes = np.frombuffer(self.block, np.uint8)
        marks = np.flatnonzero(self.bytes <= ord("\n"))
        mark = self.bytes.take(marks)
        if mark.min() == 0:
            raise BadLine(block.count(b"\n", 0, marks[mark.argmin()]), NUL_BYTES)
        if mark.min() < ord("\t"):
            marks, mark = marks[mark >= ord("\t")], mark[mark >= ord("\t")]
        self._marks, last_mark = marks, np.flatnonzero(mark == ord("\n"))
        self._first_mark = np.append(0, last_mark[:-1] + 1)
        self.tabs = last_mark - self._first_mark
        self.end = self._marks[last_mark]
        self.start = np.append(0, self.end[:-1] + 1)
        self.first_byte = self.bytes[self.start]

    def __len__(self) -> int:
        return len(self.end)

    def refuse_longer(self, limit: int) -> None:
        too_long = self.end - self.start > limit
        if too_long.any():
            raise BadLine(too_long.argmax(), f"the line is over {limit >> 20} MiB long, the limit.")

    def text(self, row: int | np.integer) -> bytes:
        return self.block[self.start[row] : self.end[row]]

    def bounds(self, rows: np.ndarray, column: int) -> tuple[np.ndarray, np.ndarray]:
        mark = self._first_mark[rows] + column
        return self._marks[mark - 1] + 1 if column else self.start[rows], self._marks[mark]

    def field(self, rows: np.ndarray, column: int) -> pa.Array:
        return slices(self.block, *self.bounds(rows, column))

    def rest(self, rows: np.ndarray, column: int) -> pa.Array:
        """From this column to the line's end."""
        return slices(self.block, self.bounds(rows, column)[0], self.end[rows])

    def positions(self, rows: np.ndarray, column: int, lowest: int) -> np.ndarray:
        """A column of coordinates. `1e+05`, as R writes it, is 100000."""
        text = self.field(rows, column)
        number = r"^ *\d+(\.\d*)?([eE]\+?\d+)? *$"
        try:
            values = to_numpy(pc.ascii_trim(text.view(pa.string()), " ").cast(pa.float64()))
            good = (values >= lowest) & (values <= LARGEST_POSITION) & (values == np.floor(values))
        except (pa.ArrowInvalid, UnicodeDecodeError):
            values, good = np.empty(0), to_numpy(pc.match_substring_regex(text, number))
        if not good.all():
            first = int(np.argmin(good))
            raise BadLine(
                rows[first],
                f"column {column + 1} holds {shown(text[first].as_py())}, which is not a whole "
                f"number from {lowest} to {LARGEST_POSITION:,}.",
            )
        return values.astype(np.int64)


def as_text(values: pa.Array, escaped: bool) -> pa.Array:
    """Bytes as strings, with GFF3's percent escapes undone if they are `escaped`."""
    text = bytes(joined_bytes(values))
    if text.isascii() and b"%" not in text:
        return values.view(pa.string())
    special = pc.match_substring_regex(values, r"[%\x80-\xff]").fill_null(False)
    texts = [
        (unquote_to_bytes(value) if escaped else value).decode(errors="backslashreplace")
        for value in values.filter(special).to_pylist()
    ]
    decoded = pa.array(texts, pa.string()).cast(pa.binary())
    return pc.replace_with_mask(values, special, decoded).view(pa.string())


def shown(text: bytes) -> str:
    """Users' bytes, fit for a one-line message."""
    return repr(text[:60].decode(errors="replace") + "..." * (len(text) > 60))


def map_in_threads(
    function: Callable[[Item], Outcome], items: Iterable[Item], threads: int
) -> Iterator[Outcome]:
    """`map`, in order, reading only a few items ahead."""
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from map_ahead(pool, function, items, threads + 1)


def map_ahead(
    pool: Executor, function: Callable[[Item], Outcome], items: Iterable[Item], ahead: int
) -> Iterator[Outcome]:
    pending: deque[Future[Outcome]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
