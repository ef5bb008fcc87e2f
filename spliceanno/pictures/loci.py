"""A gene or a region: its transcripts, its scored positions, and some exons close up."""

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
from spliceanno.pictures.panels import EXON, Panel, bases_panel, sites_panel
from spliceanno.pictures.transcripts import transcripts_panel
from spliceanno.settings import Selection

WIDEST_CLOSE_UP = 250
CLOSE_UPS = 3
_INTRON_BASES, _EXON_BASES = 70, 10
Row = dict[str, Any]


@dataclass
class Locus:
    """The selected transcripts, and the rows of the first track of each kind."""

    reference: Reference
    transcripts: list[Row]
    view: tuple[int, int]
    site_plan: TrackPlan | None
    sites: list[Row]
    exon_plan: TrackPlan | None
    exons: list[Row]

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


def locus_panels(lineup: Lineup, reference: Reference, selection: Selection) -> list[Panel]:
    locus, genes = _score_locus(lineup, reference, selection), ", ".join(selection.gene)
    start, end = locus.view
    title = f"{genes}  {locus.transcripts[0]['chrom']}:{start + 1:,}-{end:,}".strip()
    panels = [transcripts_panel(title, locus.view, locus.transcripts, locus.exons, locus.exon_plan)]
    if end - start <= WIDEST_CLOSE_UP:
        strands = sorted({"+-+"[transcript["strand"]] for transcript in locus.transcripts})
        return panels + [_strand_panel(locus, strand) for strand in strands]
    if locus.site_plan:
        in_view = [exon for exon in locus.exons if start <= exon["start"] and exon["end"] <= end]
        highest = sorted(in_view, key=lambda exon: -exon["score"])[:CLOSE_UPS]
        panels.append(sites_panel(locus.site_title, locus.view, locus.sites))
        panels += [_panel_before(locus, exon) for exon in highest]
    return panels


def _score_locus(lineup: Lineup, reference: Reference, selection: Selection) -> Locus:
    table = reference.loci.transcripts
    table = table.filter(pc.greater_equal(table["sequence"], 0))
    transcripts = table.filter(table["selected"]).sort_by("transcript").to_pylist()
    if not transcripts:
        raise UsageError("the genome lacks the contig of that gene or region.")
    if len(contigs := sorted({t["chrom"] for t in transcripts})) > 1:
        raise UsageError(
            f"{some_of(selection.gene)} lies on {some_of(contigs)}. Choose one with --region."
        )
    view = min(t["start"] for t in transcripts), max(t["end"] for t in transcripts)
    if selection.region and (region := Region.parse(selection.region[0])) != Region(region.contig):
        view = region.start, region.end

    maker = RowMaker(lineup.plans, reference.genome, min_score=LOWEST_SIGNAL)
    tables = {
        part.layout: part.table for part in maker.parts(Splicing(table, reference.min_intron))
    }
    scored = [plan for plan in lineup.plans if plan.predictor]
    site_plan = next((plan for plan in scored if plan.layout.per_position), None)
    exon_plan = next((p for p in scored if p.unit == "exon" and not p.layout.per_position), None)
    sites = tables[site_plan.layout].to_pylist() if site_plan else []
    exons = tables[exon_plan.layout].to_pylist() if exon_plan else []
    return Locus(reference, transcripts, view, site_plan, sites, exon_plan, exons)


def _strand_panel(locus: Locus, strand: str) -> Panel:
    start, end = locus.view
    title = f"{locus.site_title} on the {strand} strand" + ", read from right to left" * (
        strand == "-"
    )
    bases = locus.bases(start, end, strand)[:: -1 if strand == "-" else 1]
    return bases_panel(
        title, range(start + 1, end + 1), bases, locus.scores(locus.sites, start, end, strand), ""
    )


def _panel_before(locus: Locus, exon: Row) -> Panel:
    """Drawn 5' to 3', with the sites of the exon's own splice site and not of one nearby."""
    assert locus.exon_plan is not None
    strand, step = exon["strand"], -1 if exon["strand"] == "-" else 1
    start = exon["end"] - _EXON_BASES if strand == "-" else exon["start"] - _INTRON_BASES
    end = start + _INTRON_BASES + _EXON_BASES
    own = [site for site in locus.sites if site.get("acceptor") == exon["acceptor"]]
    scores = {
        name: values[::step] for name, values in locus.scores(own, start, end, strand).items()
    }
    place = f"{exon['chrom']}:{exon['start'] + 1:,}-{exon['end']:,}"
    verdict = f"{locus.exon_plan.look.score_label} {exon['score']:.2f}"
    title = f"{locus.site_title} before the exon {place} ({verdict}), 5' to 3'"
    shaded = [(exon["start"] + 1, exon["end"], EXON)]
    return bases_panel(
        title,
        range(start + 1, end + 1)[::step],
        locus.bases(start, end, strand),
        scores,
        "",
        shaded,
    )
