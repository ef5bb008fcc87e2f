"""Whether annotated introns lie where this genome has introns."""

import logging
from typing import Any

import numpy as np

from spliceanno.contract.bases import N, decode
from spliceanno.contract.sources import Spans, read_windows
from spliceanno.errors import InputError, some_of
from spliceanno.inputs.genome import Genome
from spliceanno.settings import PathLike

SAMPLED_INTRONS = 4000
CANONICAL = (b"GTAG", b"GCAG", b"ATAC")
_ADVICE = "Use the genome build that it was made for, or pass --no-build-check."

log = logging.getLogger("spliceanno")


def intron_ends(genome: Genome, introns: Spans) -> np.ndarray:
    """The first two and the last two bases."""
    first = introns.around(introns.edge(three_prime=False), 0, 2)
    last = introns.around(introns.edge(three_prime=True), -2, 0)
    return np.hstack([read_windows(genome, ends, 2) for ends in (first, last)])


def are_canonical(ends: np.ndarray) -> np.ndarray:
    return np.isin(np.frombuffer(decode(ends), "S4"), CANONICAL)


def check_ends(genome: Genome, contig: np.ndarray, end: np.ndarray, path: PathLike) -> None:
    # One base is allowed, for a junction's stand-in exon at the very end of a contig.
    is_past = end > genome.lengths[contig] + 1
    if is_past.any():
        past = is_past.argmax()
        raise InputError(
            f"{path} has a row that ends at {genome.names[contig[past]]}:{end[past]:,}, but in "
            f"{genome.given} that contig has {genome.lengths[contig[past]]:,} bases: another "
            f"build, or a truncated file. {_ADVICE}"
        )


def check_sites(genome: Genome, sample: Spans, path: PathLike, enforce: bool) -> float | None:
    """The share of canonical splice sites in a sample of introns; an error if it is too low."""
    ends = intron_ends(genome, sample)
    known = (ends < N).all(axis=1)
    is_canonical = are_canonical(ends[known])
    if not len(is_canonical):
        return None
    share = float(is_canonical.mean())
    said = f"{share:.0%} of {len(is_canonical):,} sampled introns have GT-AG, GC-AG or AT-AC ends"
    if enforce and _clearly_under_half(is_canonical.sum(), len(is_canonical)):
        raise InputError(f"{path} does not fit {genome.given}: only {said}. {_ADVICE}")
    on = sample.contig[known]
    odd = np.flatnonzero(_clearly_under_half(np.bincount(on, is_canonical), np.bincount(on)))
    if share < 0.8 or len(odd):
        where = f", and few on {some_of(genome.names[i] for i in odd)}" if len(odd) else ""
        log.warning("%s%s: is this the genome build of %s?", said, where, path)
    return round(share, 4)


def _clearly_under_half(hits: Any, trials: Any) -> Any:
    """By 2.4 standard deviations: a wrong build gives about 1%, a right one 95% or more."""
    return hits + 1.2 * np.sqrt(trials) < trials / 2
