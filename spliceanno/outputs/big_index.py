"""Checking and mending the index of a bigBed or bigWig file that pybigtools wrote.

pybigtools can fail without saying so. It also indexes a block of rows by its last row's end, not
by the furthest, which hides long rows from range queries. The layout is that of Kent et al. 2010.
"""

import struct
from pathlib import Path

import numpy as np
import pyarrow as pa

from spliceanno.arrays import encode, ranges, run_starts, to_numpy
from spliceanno.errors import SpliceannoError

_SIGNATURES = (0x8789F2EB, 0x888FFC26)
_HEADER = struct.Struct("<I20xQ")
_INDEX_HEADER = struct.Struct("<I4xQ16x8xI4x")
_INDEX_SIGNATURE = 0x2468ACE0
_BOUNDS = [("first_contig", "<u4"), ("start", "<u4"), ("last_contig", "<u4"), ("end", "<u4")]
_BRANCH = np.dtype([*_BOUNDS, ("child", "<u8")])
_LEAF = np.dtype([*_BOUNDS, ("block", "<u8"), ("size", "<u8")])


def mend_index(path: Path, rows: pa.Table) -> None:
    """`rows` has the `chrom`, `start` and `end` of all that was written."""
    try:
        file = np.memmap(path, np.uint8, "r+")
        signature, index_at = _HEADER.unpack_from(file.data)
        index_signature, _, rows_per_block = _INDEX_HEADER.unpack_from(file.data, index_at)
        if signature not in _SIGNATURES or index_signature != _INDEX_SIGNATURE:
            raise ValueError("the header was never finished")
        starts, ends = _blocks(rows, rows_per_block)
        root = _node(file, index_at + _INDEX_HEADER.size)
        if _mend(file, root, starts, ends, done=0) != len(starts):
            raise ValueError("blocks are missing")
        _cover(file[index_at + 16 : index_at + 32].view(_BOUNDS), 0, root)
        file.flush()
    except (struct.error, ValueError, IndexError) as error:
        raise SpliceannoError(f"{path.name} did not read back whole. Is the disk full?") from error


def _blocks(rows: pa.Table, rows_per_block: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each block starts and ends. A new contig starts a new block."""
    first_of_contig = np.flatnonzero(run_starts(encode(rows["chrom"])[0]))
    blocks = -(-np.diff(first_of_contig, append=len(rows)) // rows_per_block)
    first = np.repeat(first_of_contig, blocks) + rows_per_block * ranges(0 * blocks, blocks)
    return to_numpy(rows["start"])[first], np.maximum.reduceat(to_numpy(rows["end"]), first)


def _node(file: np.ndarray, at: int) -> np.ndarray:
    is_leaf, count = struct.unpack_from("<?xH", file.data, at)
    kind = _LEAF if is_leaf else _BRANCH
    return file[at + 4 : at + 4 + count * kind.itemsize].view(kind)


def _mend(
    file: np.ndarray, node: np.ndarray, starts: np.ndarray, ends: np.ndarray, done: int
) -> int:
    """Mend the blocks under this node, which follow `done` others; return how many are done."""
    if node.dtype == _LEAF:
        own = slice(done, done + len(node))
        if not np.array_equal(node["start"], starts[own]):
            raise ValueError("the blocks are not those that were written")
        node["end"] = ends[own]
        return own.stop
    for number, child_at in enumerate(node["child"].tolist()):
        child = _node(file, child_at)
        done = _mend(file, child, starts, ends, done)
        _cover(node, number, child)
    return done


def _cover(parents: np.ndarray, number: int, children: np.ndarray) -> None:
    on_last_contig = children["last_contig"] == children["last_contig"][-1]
    parents["end"][number] = children["end"][on_last_contig].max()
