"""Branchpoint predictors that hold a `Motif`, and so can say how good a site is."""

from typing import Any

import numpy as np

from spliceanno import Batch, Column
from spliceanno_branchpoint.base import BranchpointPredictor
from spliceanno_branchpoint.minor import FIRST_OFFSET, IntronType
from spliceanno_branchpoint.motif import Motif


class MotifHolder(BranchpointPredictor):
    needs: tuple[str, ...] = (IntronType.name,)
    columns = (
        Column(
            "strength",
            float,
            "How good the site's own motif, distance and tract are, from 0 to 1, whatever else "
            "its intron offers",
        ),
    )

    @property
    def motif(self) -> Motif | None:
        """None before `fit`, and in a network's file of format 1."""
        parts = [vars(self).get(f"motif_{name}_") for name in Motif._fields]
        return None if parts[0] is None else Motif._make(parts)

    @motif.setter
    def motif(self, motif: Motif) -> None:
        for name, values in motif._asdict().items():
            setattr(self, f"motif_{name}_", values)

    def minor_sites(self, batch: Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows of U12 introns, and their last bases' probabilities and strengths."""
        typer: Any = self.needed(IntronType.name)
        rows = np.flatnonzero(self.needed_scores(IntronType.name, batch) >= typer.threshold)
        probabilities, strengths = typer.branchpoints(batch.take(rows))
        return rows, probabilities, strengths

    def describe(self, batch: Batch, offsets: np.ndarray | None) -> dict[str, Any]:
        assert offsets is not None
        if (motif := self.motif) is None:
            return {"strength": np.full(len(batch), np.nan)}
        strength = motif.strength(batch, offsets)
        rows, _, as_minor = self.minor_sites(batch)
        found = as_minor[np.arange(len(rows)), np.maximum(offsets[rows], FIRST_OFFSET)]
        strength[rows] = np.maximum(strength[rows], found * (offsets[rows] >= FIRST_OFFSET))
        return {"strength": strength}
