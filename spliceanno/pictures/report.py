"""One HTML file that shows a run, and needs no network."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa

from spliceanno.arrays import to_numpy
from spliceanno.contract.plugin import blamed
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.sources import Spans, read_windows
from spliceanno.engine.lineup import TrackPlan
from spliceanno.inputs.contigs import ContigNames
from spliceanno.inputs.reference import Reference
from spliceanno.outputs.track import Track
from spliceanno.pictures.charts import as_svg
from spliceanno.pictures.report_rows import by_standing, packed, rows_of

TOP_CALLS = 2000
ROOM_FOR_SEARCH = 13_000_000
"""Rows and bytes, shared among the tracks."""


def write_report(
    path: Path,
    name: str,
    summary: dict[str, Any],
    tables: Mapping[TrackPlan, pa.Table],
    reference: Reference,
) -> None:
    scored = {plan: table for plan, table in tables.items() if plan.predictor}
    sections = [_section(plan, table, reference, len(scored)) for plan, table in scored.items()]
    first, introns = next(iter(tables.items()))
    lists = [
        {"caption": caption, **rows_of(introns.take(rows), look.listed)}
        for look in (p.look() for p in first.joined if isinstance(p, Predictor) and p.look)
        for caption, rows in (look.notable(Track(introns)) if len(introns) else {}).items()
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    environment.filters["thousands"] = "{:,}".format
    template = environment.get_template("report.html")
    page = template.render(name=name, run=summary, sections=sections, lists=lists)
    path.write_text(page, "utf-8", "backslashreplace")


def _section(plan: TrackPlan, table: pa.Table, reference: Reference, tracks: int) -> dict[str, Any]:
    assert plan.predictor is not None
    about, here = plan.predictor.about, ContigNames(reference.contigs())
    with blamed(plan.predictor):
        bases = partial(_bases, table, reference)
        charts = plan.look.charts(Track(table), bases) if len(table) else {}
        drawn = {caption: as_svg(chart) for caption, chart in charts.items()}
    listed = ["score", "call", *plan.look.listed]
    everything, per_gene = packed(table, listed, ROOM_FOR_SEARCH // tracks)
    return {
        "layout": plan.layout,
        "species": about.get("species"),
        "seen": [contig for contig in about.get("training_contigs", []) if here.match(contig)][:30],
        "charts": drawn,
        "total": len(table),
        "packed": everything,
        "per_gene": per_gene,
    } | rows_of(table.take(by_standing(table)[: TOP_CALLS // tracks]), listed)


def _bases(
    table: pa.Table, reference: Reference, rows: np.ndarray, start: int, stop: int
) -> np.ndarray:
    chrom, low, high, strand = (
        to_numpy(column) for column in table.select(range(4)).take(rows).columns
    )
    in_genome = {shown: name for name, shown in reference.shown_as.items()}
    spans = Spans(reference.genome.numbers(map(in_genome.get, chrom)), low, high, strand == "-")
    return read_windows(
        reference.genome, spans.around(spans.edge(three_prime=False), start, stop), stop - start
    )
