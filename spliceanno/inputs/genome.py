"""An indexed genome as a source of bases."""

from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pysam

from spliceanno.arrays import offsets_of, on_one_axis
from spliceanno.contract.bases import encode
from spliceanno.contract.sources import Spans
from spliceanno.errors import InputError
from spliceanno.inputs.files import damaged
from spliceanno.inputs.genome_cache import (
    PIECE,
    PIECE_MARK,
    IndexedFasta,
    indexed,
    pieces,
    whole_contigs,
)
from spliceanno.settings import PathLike

_LONGEST_HELD = 2000
_MARGIN = 176
"""Read this much more on either side, so that most later windows are already in memory."""
_WORTH_BRIDGING = 400
"""One more call to pysam costs about as much as this many more bases."""
_OFF_THE_START = 1 << 24


class Genome:
    """Contigs are numbered in the FASTA's order. Beyond their ends every base is N."""

    def __init__(self, fasta: Path | IndexedFasta) -> None:
        pysam.set_verbosity(0)
        self.indexed = (
            IndexedFasta(fasta, whole_contigs(fasta)) if isinstance(fasta, Path) else fasta
        )
        self.fasta, entries, _ = self.indexed
        self.given: PathLike = self.fasta
        self.names = [entry.name for entry in entries]
        self._numbers: dict[str | None, int] = {name: i for i, name in enumerate(self.names)}
        self.lengths = np.array([entry.length for entry in entries], np.int64)
        self._pieces = {
            number: [start for start, _ in pieces(entry)]
            for number, entry in enumerate(entries)
            if entry.length >= 2 * PIECE
        }
        self._file = pysam.FastaFile(str(self.fasta))
        self._held = _Stretches(np.empty(0, int), np.empty(0, int), np.empty(0, np.uint8))

    @classmethod
    def open(cls, path: PathLike) -> "Genome":
        genome = cls(indexed(path))
        genome.given = path
        return genome

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy opens the file for itself."""
        return type(self), (self.indexed._replace(lease=None),)

    def numbers(self, names: Iterable[str | None]) -> np.ndarray:
        """Each contig's number, or -1."""
        return np.array([self._numbers.get(name, -1) for name in names], np.int64)

    def bases(self, contig: int, start: int, end: int) -> np.ndarray:
        return self._read(*(np.array([value]) for value in (contig, start, end))).codes

    def hold(self, *stretches: Spans) -> None:
        """Read around these, once for all later windows. Of a long one, only the ends are kept."""
        contig, start, end, _ = map(np.concatenate, zip(*stretches, strict=True))
        is_long = end - start > _LONGEST_HELD
        low, high = (
            np.append(start, end[is_long]),
            np.append(np.where(is_long, start, end), end[is_long]),
        )
        self._held = self._read(np.append(contig, contig[is_long]), low - _MARGIN, high + _MARGIN)

    def extent(self, contig: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.full(len(contig), -_OFF_THE_START // 2), self.lengths[contig] + _OFF_THE_START

    def locate(
        self, contig: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        low, high = _axis(contig, start), _axis(contig, end)
        at, is_held = self._held.find(low, high)
        if is_held.all():
            return self._held.codes, at
        if 2 * is_held.sum() <= len(is_held):
            stretches = self._read(contig, start, end)
            return stretches.codes, stretches.find(low, high)[0]
        others = self._read(contig[~is_held], start[~is_held], end[~is_held])
        at[~is_held] = len(self._held.codes) + others.find(low[~is_held], high[~is_held])[0]
        return np.append(self._held.codes, others.codes), at

    def _read(self, contig: np.ndarray, start: np.ndarray, end: np.ndarray) -> "_Stretches":
        order = np.argsort(_axis(contig, start), kind="stable")
        contig, start = contig[order], start[order]
        low, reach = _axis(contig, start), np.maximum.accumulate(_axis(contig, end[order]))
        opens = np.flatnonzero(low > np.append(-_OFF_THE_START, reach[:-1]) + _WORTH_BRIDGING)
        low, high = low[opens], reach[np.append(opens[1:], len(order))[: len(opens)] - 1]
        contig, start = contig[opens], start[opens]
        columns = (contig, start, start + high - low, self.lengths[contig])
        text = "".join(map(self._fetch, *(column.tolist() for column in columns)))
        if len(text) != (high - low).sum() or "\0" in text:
            raise damaged(self.fasta, "it holds NUL bytes, or changed while it was being read")
        return _Stretches(low, high, encode(text.encode("ascii", "replace")))

    def _fetch(self, contig: int, start: int, end: int, length: int) -> str:
        if start < 0 or end > length:
            low, high = min(max(start, 0), end), max(min(end, length), start)
            inside = self._fetch(contig, low, high, length) if low < high else ""
            return ("N" * (low - start) + inside).ljust(end - start, "N")
        name = self.names[contig]
        if starts := self._pieces.get(contig):
            origin = starts[bisect_right(starts, start) - 1]
            name, start, end = f"{name}{PIECE_MARK}{origin}", start - origin, end - origin
        try:
            return self._file.fetch(name, start, end)
        except (OSError, ValueError) as error:
            raise InputError(f"{self.fasta} is damaged at {name}:{start + 1}.") from error


def _axis(contig: np.ndarray, position: np.ndarray) -> np.ndarray:
    return on_one_axis(contig, position + _OFF_THE_START)


class _Stretches:
    """Disjoint stretches of the genome, end to end in memory."""

    def __init__(self, low: np.ndarray, high: np.ndarray, codes: np.ndarray) -> None:
        self.low, self.high, self.codes = low, high, codes
        self._reach = np.append(np.iinfo(np.int64).min, high)
        self._shift = np.append(0, offsets_of(high - low)[:-1] - low)

    def find(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where in the codes each interval begins, and whether it lies within a stretch."""
        stretch = np.searchsorted(self.low, low, side="right")
        return low + self._shift[stretch], high <= self._reach[stretch]
