"""Species with known branchpoints: human intron ends with the distance, motif or GC changed."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

A, C, G, T = range(4)
_KEPT = 4
_EXON, _FILLER = 60, 100


class Species(NamedTuple):
    """Intron ends as base codes, and their sites."""

    codes: np.ndarray
    sites: np.ndarray

    def take(self, rows: np.ndarray) -> "Species":
        return Species(self.codes[rows].copy(), self.sites[rows].copy())


def human(data: Path, split: str) -> Species:
    rows = pd.read_csv(data / "data/branchpoints/human_all.tsv.gz", sep="\t", dtype=str)
    rows = rows[(rows.split == split) & ~rows.sequence.str.contains("N")]
    codes = np.array([["ACGT".index(base) for base in bases] for bases in rows.sequence])
    sites = np.zeros(codes.shape, bool)
    for row, offsets in enumerate(rows.offsets):
        sites[row, [int(offset) for offset in offsets.split(",")]] = True
    return Species(codes, sites)


def cut(species: Species, bases: int) -> Species:
    """With 10: rows with no site nearer than -19, without offsets -14 to -5."""
    kept = np.r_[: 70 - _KEPT - bases, 70 - _KEPT : 70]
    codes, sites = species.take(~species.sites[:, -(bases + 8) :].any(axis=1))
    return Species(codes[:, kept], sites[:, kept])


def lengthened(species: Species, bases: int) -> Species:
    """By pieces of other introns' tracts."""
    pieces = [
        np.roll(species.codes, turn + 1, axis=0)[:, -18:-4] for turn in range(bases // 14 + 1)
    ]
    more = np.hstack(pieces)[:, :bases]
    return Species(
        np.insert(species.codes, [-_KEPT] * bases, more, axis=1),
        np.insert(species.sites, [-_KEPT] * bases, False, axis=1),
    )


def with_motif(species: Species, motif: str, share: float) -> Species:
    """One site per intron stays, and each base from -5 on becomes the motif's with this chance."""
    random, inner = np.random.default_rng(0), slice(8, -6)
    codes, sites = species.take((species.sites & (species.codes == A))[:, inner].any(axis=1))
    merit = (sites & (codes == A)) * (
        2 + np.roll(codes == T, 2, axis=1) + random.random(codes.shape)
    )
    site = merit[:, inner].argmax(axis=1) + inner.start
    for offset, base in enumerate(motif, -5):
        rows = np.flatnonzero(random.random(len(codes)) < share * (base != "N"))
        codes[rows, site[rows] + offset] = "ACGT".find(base)
    return Species(codes, np.arange(codes.shape[1]) == site[:, None])


def with_gc(species: Species, change: float) -> Species:
    """This share of the bases outside motifs turn to G or C; or if it is negative, to A or T."""
    codes, sites = species
    stays = sum(np.roll(sites, step, axis=1) for step in range(-3, 2)) > 0
    stays |= np.random.default_rng(0).random(codes.shape) >= abs(change)
    stays[:, -3:] = True
    turned = np.array([G, C, G, C] if change > 0 else [A, T, A, T])[codes]
    return Species(np.where(stays, codes, turned), sites)


CHANGES: dict[str, Callable[[Species], Species]] = {
    "6 nt nearer": lambda rows: cut(rows, 6),
    "10 nt nearer": lambda rows: cut(rows, 10),
    "14 nt further": lambda rows: lengthened(rows, 14),
    "40 nt further": lambda rows: lengthened(rows, 40),
    "TACTAAC": lambda rows: with_motif(rows, "TACTAAC", 0.9),
    "10 nt nearer, half ACTAAT": lambda rows: with_motif(cut(rows, 10), "NACTAAT", 0.5),
    "GGTGAG": lambda rows: with_motif(rows, "NGGTGAG", 0.7),
    "6 nt nearer, TTTTCAT": lambda rows: with_motif(cut(rows, 6), "TTTTCAT", 0.6),
    "more AT": lambda rows: with_gc(rows, -0.6),
    "more GC": lambda rows: with_gc(rows, 0.4),
    "8 nt nearer, more AT": lambda rows: with_gc(cut(rows, 8), -0.5),
}


def as_genome(species: Species, folder: Path) -> tuple[Path, Path, np.ndarray]:
    """A gene per row, whose intron starts with other rows' first bases. Also each intron's end."""
    codes, random = species.codes, np.random.default_rng(0)
    filler = np.hstack([random.permutation(codes)[:, :25] for _ in range(_FILLER // 25)])
    exons = random.integers(4, size=(2, len(codes), _EXON))
    donor = np.tile([G, T, A, A, G, T], (len(codes), 1))
    genes = np.hstack([exons[0], donor, filler, codes, exons[1]])
    letters = np.frombuffer(b"ACGT", np.uint8)[genes].tobytes().decode()
    (genome := folder / "genome.fa").write_text(f">c\n{letters}\n")
    ends = (np.arange(len(genes)) + 1) * genes.shape[1]
    rows = (
        f'c\t.\texon\t{start + 1}\t{start + _EXON}\t.\t+\t.\ttranscript_id "t{end}";\n'
        for end in ends
        for start in (end - genes.shape[1], end - _EXON)
    )
    (annotation := folder / "genes.gtf").write_text("".join(rows))
    return genome, annotation, ends - _EXON
