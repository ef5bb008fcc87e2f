"""The shapes of a predictor's output. Each owns its masking, rows, labels and figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spliceanno.contract.shapes.elements import PerAllele, PerElement, PerSite
from spliceanno.contract.shapes.positions import PerBase, PerOffset
from spliceanno.contract.shapes.shape import Marks, Rows, Shape

if TYPE_CHECKING:
    from spliceanno.contract.predictor import Predictor

__all__ = ["BY_NAME", "Marks", "PerElement", "Rows", "Shape", "shape_of"]

BY_NAME: dict[str, type[Shape]] = {"element": PerElement, "base": PerBase, "allele": PerAllele}


def shape_of(predictor: Predictor) -> Shape:
    if predictor.offsets is not None:
        return PerOffset(predictor)
    return (PerSite if predictor.element == "site" else BY_NAME[predictor.scores_per])(predictor)
