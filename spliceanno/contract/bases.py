"""Bases as small integers."""

import numpy as np
import pyarrow as pa

A, C, G, T, N, PAD = range(6)
"""N is any unknown or ambiguous base; PAD fills a clipped window beyond its element."""

_LETTERS = b"ACGTN".ljust(256, b"-")
_CODES = bytes({"A": A, "C": C, "G": G, "T": T, "U": T}.get(chr(i).upper(), N) for i in range(256))


def encode(sequence: bytes) -> np.ndarray:
    """Base codes of ASCII text, in either case; U reads as T."""
    return np.frombuffer(sequence.translate(_CODES), np.uint8)


def decode(codes: np.ndarray) -> bytes:
    return codes.tobytes().translate(_LETTERS)


def letters(codes: np.ndarray) -> pa.Array:
    """One string per row of base codes."""
    width = codes.shape[1] if codes.ndim > 1 else 1
    edges = np.arange(len(codes) + 1, dtype=np.int32) * width
    return pa.StringArray.from_buffers(len(codes), pa.py_buffer(edges), pa.py_buffer(decode(codes)))


def complement(codes: np.ndarray) -> np.ndarray:
    return codes ^ ((codes < N).view(np.uint8) * np.uint8(3))


def reverse_complement(codes: np.ndarray) -> np.ndarray:
    """Of one row, which numpy reverses ten times as fast in big-endian words of eight bases."""
    padded = np.append(np.zeros(-len(codes) % 8, np.uint8), codes)
    return complement(padded.view(">u8")[::-1].astype("<u8").view(np.uint8)[: len(codes)])


def kmers(codes: np.ndarray, k: int) -> np.ndarray:
    """Number every k-mer along the last axis in base 4; one that holds N or PAD becomes `4**k`.

    >>> kmers(np.array([A, C, T, N], np.uint8), 2).tolist()
    [1, 7, 16]
    """
    # All rows end to end make one long pass for each step; words across two rows are cut off last.
    flat, size = np.append(codes, np.zeros(k - 1, np.uint8)), codes.size
    bases = flat.astype(np.min_scalar_type(4**k))
    number = bases[:size].copy()
    for step in range(1, k):
        number *= 4
        number += bases[step : step + size]
    if flat.max(initial=0) >= N:
        seen = flat[:size].copy()
        for step in range(1, k):
            seen |= flat[step : step + size]
        number[seen >= N] = 4**k
    return number.reshape(codes.shape)[..., : max(codes.shape[-1] - k + 1, 0)]
