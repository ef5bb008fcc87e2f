"""A gene or a region: its transcripts, its scored positions, and some exons close up."""

from spliceanno.pictures.axis import GenomeAxis
from spliceanno.pictures.exons import panel_at
from spliceanno.pictures.junctions import junction_panels
from spliceanno.pictures.locus import Locus
from spliceanno.pictures.panels import Panel, bases_panel, sites_panel
from spliceanno.pictures.transcripts import transcripts_panel

WIDEST_CLOSE_UP = 250
CLOSE_UPS = 3


def locus_panels(locus: Locus) -> list[Panel]:
    (start, end), axis = locus.view, GenomeAxis(locus.view, locus.transcripts)
    panels = [transcripts_panel(locus, axis), *junction_panels(locus, axis)]
    if end - start <= WIDEST_CLOSE_UP:
        strands = sorted({"+-+"[transcript["strand"]] for transcript in locus.transcripts})
        return panels + [_strand_panel(locus, strand) for strand in strands]
    if locus.site_plan:
        in_view = [exon for exon in locus.exons if start <= exon["start"] and exon["end"] <= end]
        highest = sorted(in_view, key=lambda exon: -exon["score"])[:CLOSE_UPS]
        panels.append(sites_panel(locus.site_title, axis, locus.sites))
        panels += [panel_at(locus, exon, "acceptor") for exon in highest]
    return panels


def _strand_panel(locus: Locus, strand: str) -> Panel:
    start, end = locus.view
    title = f"{locus.site_title} on the {strand} strand" + ", read from right to left" * (
        strand == "-"
    )
    bases = locus.bases(start, end, strand)[:: -1 if strand == "-" else 1]
    return bases_panel(
        title, range(start + 1, end + 1), bases, locus.scores(locus.sites, start, end, strand), ""
    )
