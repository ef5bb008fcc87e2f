"""Telling an organelle's contig from a nuclear one."""

import re
from collections.abc import Sequence

import numpy as np

from spliceanno.inputs.fasta_index import headers
from spliceanno.inputs.genome import Genome

_NAME = re.compile(
    r"(?i)(chr_?)?(m|mt|mtdna|pt|pltd|cp)|(?-i:ChrC)|.*(mito|chloro|plastid|apico).*|.*_(mit|api)_v\d"
)
_DESCRIPTION = re.compile(
    rb"(?i)\b(mitochondrion|mitochondrial (genome|dna)|(chloro|apico|kineto)plast|plastid)\b"
)
_LONGEST_ORGANELLE = 12_000_000


def are_organelles(genome: Genome, contigs: Sequence[int]) -> np.ndarray:
    """By each contig's name, or by what its FASTA header says."""
    small = [contig for contig in contigs if genome.lengths[contig] <= _LONGEST_ORGANELLE]
    described = headers(genome.fasta, genome.indexed.entries, small)
    found = [
        contig
        for contig, header in zip(small, described, strict=True)
        if _NAME.fullmatch(genome.names[contig]) or _DESCRIPTION.search(header)
    ]
    return np.isin(contigs, found)
