"""One exon: where it lies, and the bases around its two splice sites."""

from dataclasses import replace

import numpy as np

from spliceanno.contract.element_set import SITES
from spliceanno.errors import UsageError
from spliceanno.inputs.annotation.parts import MINUS
from spliceanno.pictures.axis import GenomeAxis
from spliceanno.pictures.junctions import junction_panels
from spliceanno.pictures.locus import Locus, Row
from spliceanno.pictures.panels import EXON, Panel, bases_panel
from spliceanno.pictures.transcripts import transcripts_panel

_SHOWN = {"acceptor": (-70, 10), "donor": (-40, 40)}


def exon_panels(locus: Locus, wanted: str) -> list[Panel]:
    """`wanted` is a number in the main transcript, or else the locus's view is the exon's place."""
    exon = _numbered(locus, int(wanted)) if wanted.isdigit() else _in_view(locus)
    around = [i for i in locus.introns if exon["start"] == i["end"] or exon["end"] == i["start"]]
    view = min(i["start"] for i in around) - 100, max(i["end"] for i in around) + 100
    in_view = [t for t in locus.transcripts if t["start"] < view[1] and t["end"] > view[0]]
    locus, axis = replace(locus, view=view, transcripts=in_view), GenomeAxis(view, in_view)
    overview = [transcripts_panel(locus, axis), *junction_panels(locus, axis)]
    return overview + [panel_at(locus, exon, site) for site in SITES]


def _numbered(locus: Locus, number: int) -> Row:
    main = locus.transcripts[0]
    places = list(zip(main["exon_starts"], main["exon_ends"], strict=True))
    place = dict(enumerate(places[:: -1 if main["strand"] == MINUS else 1], 1)).get(number)
    if exon := next((e for e in locus.exons if (e["start"], e["end"]) == place), None):
        return exon
    raise UsageError(
        f"exon {number} of {main['transcript']} has no score: of its {len(places)} exons, only "
        "internal ones are scored."
    )


def _in_view(locus: Locus) -> Row:
    start, end = locus.view
    inside = [exon for exon in locus.exons if exon["start"] < end and exon["end"] > start]
    if not inside:
        raise UsageError("no scored exon lies there. First and last exons have no score.")
    return min(inside, key=lambda exon: abs(exon["start"] - start) + abs(exon["end"] - end))


def panel_at(locus: Locus, exon: Row, site: str) -> Panel:
    """Drawn 5' to 3', with the positions of the exon's own acceptor and not of one nearby."""
    assert locus.exon_plan is not None
    strand, step = exon["strand"], -1 if exon["strand"] == "-" else 1
    junction = exon["start"] if (site == "acceptor") == (step == 1) else exon["end"]
    start, end = sorted(junction + step * offset for offset in _SHOWN[site])
    own = [row for row in locus.sites if row.get("acceptor") == exon["acceptor"]]
    found = locus.scores(own, start, end, strand)["score"][::step]
    scores = {} if np.isnan(found).all() else {locus.site_title.lower(): found}
    if (site_score := exon.get(f"{site}_score")) is not None:
        scores[site] = np.full(end - start, np.nan)
        scores[site][-_SHOWN[site][0] - (site == "acceptor")] = site_score

    look, place = locus.exon_plan.look, f"{exon['chrom']}:{exon['start'] + 1:,}-{exon['end']:,}"
    title = f"The {site} of {place}, 5' to 3'"
    if site == "acceptor":
        title += f": {look.score_label} {exon['score']:.2f}"
        title += f" ({why})" if (why := exon.get(look.explanation or "")) else ""
        title += f", inclusion {exon['inclusion']:.2f}" if exon.get("inclusion") is not None else ""
    places, shaded = range(start + 1, end + 1)[::step], [(exon["start"] + 1, exon["end"], EXON)]
    return bases_panel(title, places, locus.bases(start, end, strand), scores, "", shaded)
