"""A genome in UCSC's 2bit format, which an assembly hub needs. No library on PyPI writes it."""

import struct
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from spliceanno.contract.bases import N

_SIGNATURE = 0x1A412743
_PACKED = np.array([2, 1, 3, 0, 0], np.uint8)
"""The format counts T, C, A, G. An N is stored as T, and listed."""
_PIECE = 1 << 24
_LARGEST_OF_VERSION_0 = 15 << 30
"""In bases. Version 1 has 64-bit offsets, which fewer programs read."""


def write_two_bit(
    path: Path, contigs: Mapping[str, int], read: Callable[[int, int, int], np.ndarray]
) -> None:
    """`read(contig, start, end)` gives base codes. Lower case is not kept."""
    version = int(sum(contigs.values()) > _LARGEST_OF_VERSION_0)
    names = [name.encode() for name in contigs]

    def index(places: list[int]) -> bytes:
        return struct.pack("<4I", _SIGNATURE, version, len(names), 0) + b"".join(
            bytes([len(name)]) + name + place.to_bytes(4 << version, "little")
            for name, place in zip(names, places, strict=True)
        )

    with path.open("wb") as file:
        file.write(index([0] * len(names)))
        places = []
        for contig, length in enumerate(contigs.values()):
            places.append(file.tell())
            packed, edges, was_unknown = [], [], False
            for start in range(0, length, _PIECE):
                codes = read(contig, start, min(start + _PIECE, length))
                edges.append(start + np.flatnonzero(np.diff(codes == N, prepend=was_unknown)))
                was_unknown = codes[-1] == N
                packed.append(_pack(codes))
            unknown = np.concatenate([*edges, [length] * int(was_unknown)]).reshape(-1, 2).T
            numbers = [length, unknown.shape[1], *unknown[0], *(unknown[1] - unknown[0]), 0, 0]
            file.writelines([np.array(numbers, "<u4").tobytes(), *packed])
        file.seek(0)
        file.write(index(places))


def _pack(codes: np.ndarray) -> bytes:
    fours = np.pad(_PACKED.take(codes), (0, -len(codes) % 4)).reshape(-1, 4)
    return (fours[:, 0] << 6 | fours[:, 1] << 4 | fours[:, 2] << 2 | fours[:, 3]).tobytes()
