"""All introns, exons or splice sites of one input: where they lie, what is known of them, and
which others they border on. A `Batch` is some rows of such a set, with a source of bases."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from spliceanno.contract.sources import Spans

ELEMENTS = ("intron", "exon", "site")
SITES = ("acceptor", "donor")
Link = tuple["ElementSet", np.ndarray]
"""Another set, and for each element a row of it, or -1."""


class ElementSet:
    """A column may be given as a function, which is called when the column is first asked for.

    Links are `upstream` and `downstream`; `acceptor` and `donor`, to sites; and `same acceptor` and
    `same donor`, to the one intron that stands for all that share the site.
    """

    def __init__(
        self,
        element: str,
        spans: Spans,
        columns: Mapping[str, Any] | None = None,
        links: Mapping[str, Callable[[], Link]] | None = None,
    ) -> None:
        self.element, self.spans = element, spans
        self.columns, self.links = dict(columns or {}), dict(links or {})
        self._followed: dict[str, Link] = {}

    def __len__(self) -> int:
        return len(self.spans.start)

    def column(self, name: str) -> Any:
        """A numpy or arrow array."""
        values = self.columns[name]
        if callable(values):
            self.columns[name] = values = values()
        return values

    def link(self, name: str) -> Link | None:
        if name not in self._followed:
            if name in self.links:
                self._followed[name] = self.links[name]()
            elif name in SITES and self.element != "site":
                self._followed[name] = self._own_sites(name), np.arange(len(self))
            else:
                return None
        return self._followed[name]

    def _own_sites(self, site: str) -> "ElementSet":
        point = junctions(self.element, self.spans, site)
        columns = {"is_donor": np.full(len(self), site == "donor")}
        return ElementSet("site", self.spans._replace(start=point, end=point), columns)


def junctions(element: str, spans: Spans, site: str) -> np.ndarray:
    """An intron ends at its acceptor, and an exon starts at it."""
    return spans.edge(three_prime=(site == "acceptor") == (element == "intron"))
