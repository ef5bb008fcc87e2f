"""What there is to draw of a gene or a region."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from spliceanno.contract.bases import decode
from spliceanno.contract.sources import Spans, read_sequences
from spliceanno.engine.lineup import Lineup, TrackPlan
from spliceanno.engine.track_rows import LOWEST_SIGNAL, RowMaker
from spliceanno.errors import UsageError, some_of
from spliceanno.inputs.annotation.selection import Region
from spliceanno.inputs.annotation.splicing import Splicing
from spliceanno.inputs.reference import Reference
from spliceanno.settings import Selection

Row = dict[str, Any]


@dataclass
class Locus:
    """The selected transcripts, and the rows of the first track of each kind."""

    reference: Reference
    genes: str
    transcripts: list[Row]
    """The main one first."""
    view: tuple[int, int]
    site_plan: TrackPlan | None
    sites: list[Row]
    exon_plan: TrackPlan | None
    exons: list[Row]
    introns: list[Row]

    @property
    def title(self) -> str:
        start, end = self.view
        return f"{self.genes}  {self.transcripts[0]['chrom']}:{start + 1:,}-{end:,}".strip()

    def bases(self, start: int, end: int, strand: str) -> str:
        place = (self.transcripts[0]["sequence"], start, end, strand == "-")
        spans = Spans(*(np.array([value]) for value in place))
        return decode(read_sequences(self.reference.genome, spans).codes).decode()

    def scores(self, sites: list[Row], start: int, end: int, strand: str) -> dict[str, np.ndarray]:
        """Along the genome; the highest where windows overlap."""
        highest = np.full(end - start, np.nan)
        for site in sites:
            if site["strand"] == strand and start <= site["start"] < end:
                highest[site["start"] - start] = np.fmax(
                    highest[site["start"] - start], site["score"]
                )
        return {"score": highest}

    @property
    def site_title(self) -> str:
        return self.site_plan.layout.title if self.site_plan else "Bases"


def scored_locus(lineup: Lineup, reference: Reference, selection: Selection) -> Locus:
    table = reference.loci.transcripts
    table = table.filter(pc.greater_equal(table["sequence"], 0))
    splicing = Splicing(table, reference.min_intron, counts=reference.junctions)
    by_standing = table.take(np.lexsort((splicing.every.rank, splicing.every.preference)))
    transcripts = [t for t in by_standing.to_pylist() if t["selected"] and not t["novel"]]
    if not transcripts:
        raise UsageError("the genome has no transcript of that gene or region.")
    if len(contigs := sorted({t["chrom"] for t in transcripts})) > 1:
        raise UsageError(
            f"{some_of(selection.gene)} lies on {some_of(contigs)}. Choose one with --region."
        )
    view = min(t["start"] for t in transcripts), max(t["end"] for t in transcripts)
    if selection.region and (region := Region.parse(selection.region[0])) != Region(region.contig):
        view = region.start, region.end

    maker = RowMaker(lineup.plans, reference.genome, min_score=LOWEST_SIGNAL)
    tables = {part.layout: part.table for part in maker.parts(splicing)}
    scored = [plan for plan in lineup.plans if plan.predictor]
    site_plan = next((plan for plan in scored if plan.layout.per_position), None)
    exon_plan = next((p for p in scored if p.unit == "exon" and not p.layout.per_position), None)
    sites = tables[site_plan.layout].to_pylist() if site_plan else []
    exons = tables[exon_plan.layout].to_pylist() if exon_plan else []
    introns, genes = tables[lineup.layouts[0]].to_pylist(), ", ".join(selection.gene)
    return Locus(reference, genes, transcripts, view, site_plan, sites, exon_plan, exons, introns)
