"""A track: its description, and its rows as columns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy, whole
from spliceanno.errors import optional_module

PLACE = ("chrom", "start", "end", "strand")


@dataclass(frozen=True, eq=False)
class Layout:
    """What writers must know of a track before its rows exist."""

    name: str
    element: str
    so_type: str
    per_position: bool = False
    predictor: str = ""
    threshold: float = 0.0
    score_range: tuple[float, float] | None = None
    """None for probabilities."""
    colours: tuple[tuple[int, int, int], ...] = ()
    """One that deepens with the score; or two, for below the threshold and from there up."""
    descriptions: dict[str, str] = field(default_factory=dict)

    @property
    def limits(self) -> tuple[float, float]:
        return self.score_range or (0, 1)

    def scaled(self, scores: Any) -> np.ndarray:
        """From 0 to 1."""
        low, high = self.limits
        return np.clip((scores - low) / (high - low), 0, 1)

    @property
    def title(self) -> str:
        return self.name.split(".")[0].replace("_", " ").capitalize()

    @property
    def description(self) -> str:
        return f"{self.title} ({self.predictor or 'from the annotation'})"


class Track:
    """Rows as columns: `track["score"]` is a numpy array, and `len(track)` the number of rows."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    @property
    def columns(self) -> list[str]:
        return self._table.column_names

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, column: str) -> np.ndarray:
        return to_numpy(self._table[column])

    def __repr__(self) -> str:
        return f"<Track of {len(self):,} rows: {', '.join(self.columns)}>"

    def to_arrow(self) -> pa.Table:
        return self._table

    def to_pandas(self) -> Any:
        """A data frame, with lists of names joined by commas."""
        columns = {
            name: pc.binary_join(whole(column), ",") if pa.types.is_list(column.type) else column
            for name, column in zip(self.columns, self._table.columns, strict=True)
        }
        return pa.table(columns).to_pandas()

    def to_pyranges(self) -> Any:
        pyranges = optional_module("pyranges", "to_pyranges()")
        names = dict(zip(PLACE, ("Chromosome", "Start", "End", "Strand"), strict=True))
        return pyranges.PyRanges(self.to_pandas().rename(columns=names))


@dataclass(frozen=True)
class Result:
    """The tracks by name, and what `summary.json` holds."""

    tracks: dict[str, Track]
    summary: dict[str, Any]

    def __getitem__(self, track: str) -> Track:
        return self.tracks[track]
