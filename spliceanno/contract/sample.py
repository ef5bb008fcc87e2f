"""What a predictor may look at before a run, to adapt to the genome."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from spliceanno.contract.batch import Batch

if TYPE_CHECKING:
    from spliceanno.contract.predictor import Predictor


@dataclass
class Sample:
    """The same elements of an annotation, whatever is selected. Without a genome it is empty."""

    species: str | None
    """What the user said, in lower case."""
    draw: Callable[[str], Batch]
    model: Callable[[str], Predictor]
    """A registered predictor, with its bundled model if it has one, and else untrained."""

    @cached_property
    def introns(self) -> Batch:
        return self.draw("intron")

    @cached_property
    def exons(self) -> Batch:
        return self.draw("exon")
