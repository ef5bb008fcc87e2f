"""Choosing transcripts by region, gene and attribute."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy
from spliceanno.errors import UsageError, nearest
from spliceanno.inputs.lines import LARGEST_POSITION


@dataclass(frozen=True)
class AttributeFilter:
    """The first key that a transcript, or else its gene, has must hold one of the values."""

    keys: tuple[str, ...]
    values: tuple[str, ...]


@dataclass(frozen=True)
class Region:
    contig: str
    start: int = 0
    end: int = LARGEST_POSITION

    @classmethod
    def parse(cls, text: str) -> "Region":
        """`chr1`, or `chr1:1,001-2,000` counted from 1 as in a browser."""
        match = re.fullmatch(r"(.+):\s*(\d[\d,]*)(?:\s*(?:-|\.\.)\s*(\d[\d,]*))?", text.strip())
        if not match:
            return cls(text.strip())
        first, last = (int(n.replace(",", "")) for n in (match[2], match[3] or match[2]))
        if not 0 < last >= first:
            raise UsageError(f"region {text!r} ends before it starts.")
        return cls(match[1], max(first - 1, 0), min(last, LARGEST_POSITION))


@dataclass(frozen=True)
class Selection:
    """Kinds of choice narrow each other; several values of one kind widen it."""

    region: Sequence[str] = ()
    gene: Sequence[str] = ()
    biotype: Sequence[str] = ()
    tag: Sequence[str] = ()
    attribute: Sequence[str] = ()

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def filters(self) -> list[AttributeFilter]:
        wanted: dict[tuple[str, ...], list[str]] = {}
        if self.biotype:
            keys = ("transcript_biotype", "transcript_type", "biotype", "gene_biotype", "gene_type")
            wanted[keys] = [*self.biotype, *["mRNA"] * ("protein_coding" in self.biotype)]
        if self.tag:
            mane = ["MANE_Select", "MANE_Plus_Clinical"] * ("mane" in map(str.lower, self.tag))
            wanted["tag",] = [*self.tag, *mane]
        for pair in self.attribute:
            key, equals, value = pair.partition("=")
            if not (key and equals and value):
                raise UsageError(f"attribute {pair!r} is not of the form KEY=VALUE.")
            wanted.setdefault((key.strip(),), []).append(value.strip())
        return [AttributeFilter(keys, tuple(values)) for keys, values in wanted.items()]


def of_genes(transcripts: pa.Table, genes: Sequence[str]) -> np.ndarray:
    """The transcripts of these genes: by name or id, with or without its version."""
    unversioned = pc.replace_substring_regex(transcripts["gene_id"], r"\.\d+$", "")
    columns = [transcripts["gene"], transcripts["gene_id"], unversioned]
    chosen = np.zeros(len(transcripts), bool)
    pending = set(genes)
    # Letter case counts first: some species have genes that differ in nothing else.
    for fold_case in (False, True):
        names = {name: name.lower() if fold_case else name for name in pending}
        for column in columns if names else ():
            column = pc.utf8_lower(column) if fold_case else column
            found = pc.is_in(column, pa.array(names.values(), pa.string()))
            seen = set(column.filter(found).unique().to_pylist())
            pending -= {name for name, spelling in names.items() if spelling in seen}
            chosen |= to_numpy(found)
    for name in sorted(pending):
        known = transcripts["gene"].unique().to_pylist()
        raise UsageError(f"the annotation has no spliced gene {name!r}.{nearest(name, known)}")
    return chosen
