"""The distinct introns, splice sites and exons of some loci: as sets for plugins, and as lists."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from spliceanno.arrays import distinct, on_one_axis, to_numpy
from spliceanno.contract.batch import Batch, Scope
from spliceanno.contract.element_set import SITES, ElementSet, Link, junctions
from spliceanno.contract.sources import Spans
from spliceanno.inputs.annotation.context import NAME_COLUMNS, STRANDS, Distinct, Exons, Introns
from spliceanno.inputs.annotation.loci import overlaps
from spliceanno.inputs.annotation.occurrences import Occurrences
from spliceanno.inputs.annotation.parts import UNSTRANDED, Mark
from spliceanno.inputs.junctions.counts import JunctionCounts

UNITS = {
    "intron": "introns",
    "exon": "internal exons",
    "any exon": "exons",
    "acceptor": "3' splice sites",
    "donor": "5' splice sites",
}


@dataclass
class Listing:
    """The selected elements in track order, and how many were left out, by reason.

    The table has `chrom start end strand genes gene_ids transcripts`, and `row`, in the set.
    """

    elements: ElementSet
    table: pa.Table
    skipped: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def rows(self) -> np.ndarray:
        return to_numpy(self.table["row"])

    @property
    def spans(self) -> Spans:
        return self.elements.spans.take(self.rows)

    def batch(self, scope: Scope) -> Batch:
        return Batch(self.elements, scope, self.rows)

    def without(self, reasons: dict[str, np.ndarray]) -> "Listing":
        """Each element that goes is counted once, under its first reason."""
        keep, skipped = np.ones(len(self), bool), self.skipped.copy()
        for reason, mask in reasons.items():
            skipped[reason] += int((keep & mask).sum())
            keep &= ~mask
        return Listing(
            self.elements, self.table if keep.all() else self.table.filter(keep), +skipped
        )

    def readable(self, contig_lengths: np.ndarray) -> "Listing":
        """Those whose sequence can be read."""
        spans = self.spans
        return self.without(
            {
                "contig_not_in_genome": spans.contig < 0,
                "no_strand": to_numpy(self.table["unstranded"]),
                "past_contig_end": spans.end > contig_lengths[spans.contig],
            }
        )


class Splicing:
    """The sets hold every element of the loci, so that no selection changes what a plugin sees."""

    def __init__(
        self,
        transcripts: pa.Table,
        min_intron: int,
        regions: np.ndarray | None = None,
        counts: JunctionCounts | None = None,
    ) -> None:
        self.counts = counts
        self.every, self.min_intron, self.regions = Occurrences(transcripts), min_intron, regions

    def listing(self, unit: str) -> Listing:
        """`unit` is a key of UNITS."""
        if unit in SITES:
            return self._sites_listing(unit)
        if unit == "intron":
            found = self._listing(
                self.introns, self.intron_set, np.ones(len(self.introns.rows), bool)
            )
            return found.without(
                {"too_short": found.spans.end - found.spans.start < self.min_intron}
            )
        if unit == "any exon":
            return self._listing(self.exons, self.exon_set, np.ones(len(self.exons.rows), bool))
        found = self._listing(self.exons, self.exon_set, self.exons.is_internal)
        lacks_flank = np.isnan(self.exons.shortest_flanks).any(axis=0)[found.rows]
        return found.without({"flanking_intron_too_short": lacks_flank})

    @cached_property
    def introns(self) -> Introns:
        return Introns(self.every)

    @cached_property
    def exons(self) -> Exons:
        return Exons(self.every, self.min_intron)

    @cached_property
    def intron_set(self) -> ElementSet:
        links = {f"same {site}": partial(self._longest_at, site) for site in SITES}
        links |= {site: partial(self._intron_sites, site) for site in SITES}
        links |= {side: partial(self._flanking_exons, side) for side in ("upstream", "downstream")}
        spans = self._spans(self.introns)
        measured = self.counts.of_introns(spans) if self.counts else {}
        return ElementSet("intron", spans, self.introns.columns() | measured, links)

    @cached_property
    def exon_set(self) -> ElementSet:
        links = {side: partial(self._flanking_introns, side) for side in ("upstream", "downstream")}
        links |= {site: partial(self._exon_sites, site) for site in SITES}
        spans, measured = self._spans(self.exons), {}
        if self.counts:
            start, end = self.exons.transcripts_extent()
            measured = self.counts.of_exons(spans, spans._replace(start=start, end=end))
        return ElementSet("exon", spans, self.exons.columns() | measured, links)

    def _spans(self, elements: Distinct) -> Spans:
        contig = to_numpy(self.every.transcripts["sequence"])[self.every.owner[elements.first]]
        return Spans(contig, elements.start, elements.end, elements.minus)

    @cached_property
    def _sites(self) -> tuple[ElementSet, dict[str, np.ndarray]]:
        """All splice sites, and each intron's two among them."""
        introns, spans = self.introns, self.intron_set.spans
        both = np.tile(np.arange(len(introns)), 2)
        point = np.concatenate([junctions("intron", spans, site) for site in SITES])
        is_donor, occurrence = np.repeat([False, True], len(introns)), introns.first[both]
        # By the intron's own base at the site, which is the order of the tracks.
        base = self.every.axis(occurrence, point - (point == spans.end[both]))
        first, site = distinct((base * 4 + self.every.strand[occurrence]) * 2 + is_donor)
        place = spans.take(both[first])._replace(start=point[first], end=point[first])
        columns = {"is_donor": is_donor[first]} | {
            name: partial(lambda name: self.intron_set.column(name)[both[first]], name)
            for name in ("in_organelle", "in_trna_or_rrna")
        }
        return ElementSet("site", place, columns), dict(
            zip(SITES, site.reshape(2, -1), strict=True)
        )

    def _intron_sites(self, site: str) -> Link:
        return self._sites[0], self._sites[1][site]

    def _exon_sites(self, site: str) -> Link:
        _, intron = self._flanking_introns("upstream" if site == "acceptor" else "downstream")
        return self._sites[0], np.where(intron < 0, -1, self._sites[1][site][intron])

    def _longest_at(self, site: str) -> Link:
        """An annotated intron before a novel one, which thus changes no annotated site's scores."""
        of_intron, length = self._sites[1][site], self.introns.end - self.introns.start
        standing = 2 * (length >= self.min_intron) + ~self.introns.is_novel
        order = np.argsort(on_one_axis(standing, length))
        longest = np.empty(len(self._sites[0]), np.int64)
        longest[of_intron[order]] = order
        return self.intron_set, longest[of_intron]

    def _flanking_introns(self, side: str) -> Link:
        main, on_right = self.exons.main, self.exons.minus == (side == "upstream")
        intron_before = np.full(len(self.every.start) + 1, -1)
        intron_before[self.introns.rows] = self.introns.group
        return self.intron_set, intron_before[main + on_right]

    def _flanking_exons(self, side: str) -> Link:
        main, on_right = self.introns.main, self.introns.minus == (side == "upstream")
        is_stand_in = self.every.has_mark(Mark.JUNCTION)[self.every.owner[main]]
        return self.exon_set, np.where(is_stand_in, -1, self.exons.group[main - ~on_right])

    def _sites_listing(self, site: str) -> Listing:
        """The longest intron at each site, with the names of all that share it."""
        introns, of_intron = self.introns, self._sites[1][site]
        is_long = (introns.end - introns.start >= self.min_intron)[introns.group]
        row = np.zeros(len(self._sites[0]), np.int64)
        row[of_intron] = self._longest_at(site)[1]
        return self._listing(introns, self.intron_set, is_long, of_intron[introns.group], row)

    def _listing(
        self,
        elements: Distinct,
        of_set: ElementSet,
        counted: np.ndarray,
        group: np.ndarray | None = None,
        row: np.ndarray | None = None,
    ) -> Listing:
        """One entry per group of the counted occurrences, with its selected transcripts' names."""
        chosen = counted & self.every.each("selected")[elements.rows]
        if self.regions is not None:
            start, end = (
                self.every.axis(elements.first, e) for e in (elements.start, elements.end)
            )
            chosen &= overlaps(start, end, self.regions)[elements.group]
        group = (elements.group if group is None else group)[chosen]
        is_listed = np.bincount(group) > 0
        listed, entry = np.flatnonzero(is_listed), (np.cumsum(is_listed) - 1)[group]
        rows = listed if row is None else row[listed]
        strand = self.every.strand[elements.first[rows]]
        table = {
            "chrom": elements.of_transcript("chrom", elements.first[rows]),
            "start": elements.start[rows],
            "end": elements.end[rows],
            "strand": STRANDS.take(strand),
        }
        for plural, column in NAME_COLUMNS.items():
            table[plural] = elements.name_lists(column, elements.rows[chosen], entry, len(rows))
        return Listing(of_set, pa.table(table | {"row": rows, "unstranded": strand == UNSTRANDED}))
