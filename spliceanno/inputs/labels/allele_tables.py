"""A table of exons with and without an allele, as a batch of changes."""

import numpy as np

from spliceanno.arrays import offsets_of
from spliceanno.contract.bases import encode
from spliceanno.contract.change import Change
from spliceanno.contract.edits import edits_of
from spliceanno.contract.sources import Sequences
from spliceanno.inputs.labels.cells import number
from spliceanno.inputs.labels.sequence_tables import (
    SEQUENCE_COLUMNS,
    bases,
    exon_batch,
    other_columns,
)
from spliceanno.inputs.tables import Table

_PARTS = SEQUENCE_COLUMNS["exon"]
ALLELE_COLUMNS = [*_PARTS, *(f"alt_{part}" for part in _PARTS)]
_UNKNOWN_EXON = "N" * 120


def change_batch(table: Table) -> Change:
    """An empty flank marks a first or last exon. With no exon, only the intron's end is known."""
    cells = [
        table.parsed(name, lambda cell: cell and bases(cell), "DNA") for name in ALLELE_COLUMNS
    ]
    ref, alt = cells[:3], cells[3:]
    for row in [row for row, exon in enumerate(ref[1]) if not exon]:
        ref[1][row] = alt[1][row] = _UNKNOWN_EXON
    unknown = np.full(len(table.lines), np.nan)
    columns = {f"{side}_intron_length": unknown for side in ("upstream", "downstream")}
    columns |= other_columns(table, ALLELE_COLUMNS, None)
    if "effect" in columns:
        columns["effect"] = np.array(table.parsed("effect", number, "a number, or empty"))
    exons = exon_batch(ref, columns, str(table.path))
    rows = np.arange(len(exons))
    return Change(exons, edits_of(exons.scope.source, rows, 0 * rows, _whole(ref), _whole(alt)))


def _whole(parts: list[list[str]]) -> Sequences:
    texts = list(map("".join, zip(*parts, strict=True)))
    return Sequences(encode("".join(texts).encode()), offsets_of(np.array([*map(len, texts)])))
