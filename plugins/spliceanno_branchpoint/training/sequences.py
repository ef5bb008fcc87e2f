"""Intron ends that the data lack: short ones, ones with N, mutated and recombined ones."""

import numpy as np

from spliceanno import PAD, A, G, N, T

DONOR = np.array([G, T, A, A, G, T], np.uint8)
SHORTEST_INTRON = 20


def shortened(codes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each as an intron of 20 to 69 nt, which starts with a donor site."""
    width = codes.shape[1]
    # Longer ones are the more common in nature.
    first = random.integers(1, width - SHORTEST_INTRON + 1, (2, len(codes), 1)).min(axis=0)
    within = np.arange(width) - first
    donor = (within < 2) | ((within < len(DONOR)) & (random.random(codes.shape) < 0.7))
    start = np.where(within < 0, PAD, DONOR[np.clip(within, 0, len(DONOR) - 1)])
    return np.where(donor, start, codes).astype(np.uint8)


def roughened(
    codes: np.ndarray, labels: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Labelled rows for a teacher: some are cut short, and some bases hidden."""
    codes, labels = codes.copy(), labels.copy()
    rows = np.flatnonzero(random.random(len(codes)) < 0.06)
    short = shortened(codes[rows], random)
    labels[rows] &= (np.cumsum(short != PAD, axis=1) > len(DONOR))[:, None]
    codes[rows] = short
    hidden = random.random(codes.shape) < 0.04 * (random.random((len(codes), 1)) < 0.5)
    return np.where(hidden & (codes != PAD), np.uint8(N), codes), labels


def invented(codes: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Unlabelled rows for the student, new enough that no teacher can recall their labels."""
    position = np.arange(codes.shape[1])

    def some(share: float) -> np.ndarray:
        return random.random((count, 1)) < share

    def place(lowest: int, highest: int) -> np.ndarray:
        return random.integers(lowest, highest, (count, 1))

    rows = random.integers(len(codes), size=count)
    # The second parent has about the same GC content, as a real intron's two halves do.
    by_gc = np.argsort(np.isin(codes, (A, T)).sum(axis=1), kind="stable")
    rank = np.argsort(by_gc)[rows] + random.integers(-len(codes) // 10, len(codes) // 10 + 1, count)
    partners = by_gc[len(codes) - 1 - np.abs(len(codes) - 1 - np.abs(rank))]
    new = np.where(some(0.8) & (position < place(15, 62)), codes[partners], codes[rows])
    shift = (position < place(30, 67)) * place(-3, 4) * some(0.5)
    new = np.take_along_axis(new, np.clip(np.abs(position + shift), 0, position[-1]), axis=1)
    rate = np.where(position < position[-2], 0.06 * random.random((count, 1)), 0.01)
    new = np.where(random.random(new.shape) < rate, random.integers(N, size=new.shape), new)
    new = np.where(some(0.02) & (random.random(new.shape) < 0.05), N, new).astype(np.uint8)
    return np.where(some(0.05), shortened(new, random), new)
