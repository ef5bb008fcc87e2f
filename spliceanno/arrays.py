"""Array idioms that several stages share."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_TILES = (1, 8, 64, 2048)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each run starts when runs of these lengths lie end to end, then where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(start: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`arange(start[i], start[i] + lengths[i])` for every i, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(start - offsets[:-1], lengths) + np.arange(offsets[-1])


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """True for each row that differs from the row before it in any key."""
    first = np.zeros(len(keys[0]), bool)
    first[:1] = True
    for key in keys:
        first[1:] |= key[1:] != key[:-1]
    return first


def distinct(*keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct key, in key order, and every row's place in that list."""
    order = np.lexsort(keys[::-1])
    first = run_starts(*(key[order] for key in keys))
    group = np.empty(len(order), np.int64)
    group[order] = np.cumsum(first) - 1
    return order[first], group


def sorted_set(values: np.ndarray) -> np.ndarray:
    """`np.unique`, which hashes, and takes several times as long on nearly sorted numbers."""
    values = np.sort(values)
    return values[run_starts(values)]


def filled(count: int, text: str) -> np.ndarray:
    """An array of objects. `np.full` would make the string anew for each."""
    return np.array([text], object).repeat(count)


def on_one_axis(group: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Positions moved apart by group, so that one sort or running maximum serves every group."""
    return (group.astype(np.int64) << POSITION_BITS) + position


POSITION_BITS = 36


def covered(
    start: np.ndarray, end: np.ndarray, by_start: np.ndarray, by_end: np.ndarray
) -> np.ndarray:
    """True for each interval that lies wholly inside one of the `by` intervals."""
    order = np.argsort(by_start, kind="stable")
    reach = np.maximum.accumulate(np.append(-1, by_end[order]))
    return reach[np.searchsorted(by_start[order], start, side="right")] >= end


def to_numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return column.to_numpy(zero_copy_only=False)


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    # `combine_chunks` would copy even a single one.
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def encode(column: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Each value's number, and the distinct values."""
    encoded = whole(column).dictionary_encode(null_encoding="encode")
    return to_numpy(encoded.indices), encoded.dictionary


def encode_sorted(column: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Like `encode`, with the numbers in the values' sort order."""
    codes, values = encode(column)
    order = to_numpy(pc.sort_indices(values))
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    return rank[codes], values.take(order)


def slices(buffer: bytes, start: np.ndarray, end: np.ndarray) -> pa.Array:
    """`buffer[start[i]:end[i]]` as a binary column; the slices ascend and do not overlap."""
    edges = np.empty(2 * len(start) + 1, np.int32)
    edges[0], edges[1::2], edges[2::2] = 0, start, end
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(buffer)]
    with_gaps = pa.Array.from_buffers(pa.binary(), len(edges) - 1, buffers)
    return with_gaps.take(pa.array(np.arange(1, len(edges) - 1, 2, dtype=np.int32)))


def gather(values: np.ndarray, start: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`values[start[i]:start[i] + lengths[i]]` for every i, end to end; the values are bytes.

    Each stretch is copied in the largest tiles that fit it, of which the last ends with it.
    """
    offsets = offsets_of(lengths)
    gathered = np.empty(offsets[-1], np.uint8)
    tile_of = np.searchsorted(_TILES, lengths, side="right") - 1
    for number, tile in enumerate(_TILES):
        if len(rows := np.flatnonzero(tile_of == number)):
            counts = (lengths[rows] + tile - 1) // tile
            row = np.repeat(rows, counts)
            within = np.minimum(tile * ranges(0 * counts, counts), lengths[row] - tile)
            tiles = _overlapping(values, tile)[start[row] + within]
            _overlapping(gathered, tile)[offsets[row] + within] = tiles
    return gathered


def windows_at(values: np.ndarray, start: np.ndarray, width: int) -> np.ndarray:
    """A row of `width` bytes from each start."""
    return _overlapping(values, width)[start].view(np.uint8).reshape(len(start), width)


def _overlapping(values: np.ndarray, width: int) -> np.ndarray:
    """Every window of these bytes as a single item, which numpy copies the fastest."""
    return np.ndarray(len(values) - width + 1, f"V{width}", values, strides=(1,))


def joined_bytes(text: pa.Array) -> memoryview:
    """The values of a string or binary column, end to end."""
    if not len(text) or text.buffers()[2] is None:
        return memoryview(b"")
    _, offsets, data = text.buffers()
    edges = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return memoryview(data)[edges[0] : edges[-1]]


def joined_runs(texts: pa.Array, offsets: np.ndarray, separator: str | bytes) -> pa.Array:
    """`texts[offsets[i]:offsets[i + 1]]` as one text, for every i."""
    return pc.binary_join(pa.ListArray.from_arrays(offsets.astype(np.int32), texts), separator)


def with_gaps(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The values in the rows that are present, and NaN or None in the others."""
    if present.all():
        return values
    is_number = values.dtype.kind in "biuf"
    kind = np.result_type(values.dtype, 1.0) if is_number else object
    spread = np.full((len(present), *values.shape[1:]), np.nan if is_number else None, kind)
    spread[present] = values
    return spread


def significant(values: np.ndarray, digits: int = 5) -> np.ndarray:
    """Rounded so that each prints in its shortest form."""
    magnitude = np.floor(np.log10(np.maximum(np.abs(values, dtype=np.float64), 1e-18)))
    scale = 10.0 ** np.maximum(digits - 1 - magnitude, 0)
    return np.round(values * scale) / scale


def first_highest(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The row of each group's highest value. Groups are runs of rows, and NaN ranks last."""
    opens = run_starts(group)
    highest = np.fmax.reduceat(values, np.flatnonzero(opens))[np.cumsum(opens) - 1]
    rows = np.flatnonzero((values == highest) | np.isnan(highest))
    return rows[run_starts(group[rows])]


class Intervals:
    """Finds which of some intervals others overlap."""

    def __init__(self, start: np.ndarray, end: np.ndarray) -> None:
        self._order = np.argsort(start, kind="stable")
        self._start, self._end = start[self._order], end[self._order]
        self._reach = np.maximum.accumulate(self._end)

    def overlapping(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a query and an interval, in the order of the queries."""
        first = np.searchsorted(self._reach, start, side="right")
        count = np.maximum(np.searchsorted(self._start, end) - first, 0)
        query, found = np.repeat(np.arange(len(start)), count), ranges(first, count)
        overlaps = self._end[found] > start[query]
        return query[overlaps], self._order[found[overlaps]]
