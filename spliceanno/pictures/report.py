"""One HTML file that shows a run, and needs no network."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy
from spliceanno.contract.plugin import blamed
from spliceanno.contract.sources import Spans, read_windows
from spliceanno.engine.lineup import TrackPlan
from spliceanno.inputs.contigs import ContigNames
from spliceanno.inputs.reference import Reference
from spliceanno.outputs.appearance import first_gene
from spliceanno.outputs.track import Track
from spliceanno.pictures.charts import as_svg

TOP_CALLS = 4000
"""Shared among the tracks, which keeps the file small for any genome."""
_SHOWN = ("score", "offset", "base", "call", "coding", "skipped_in_annotation")


def write_report(
    path: Path,
    name: str,
    summary: dict[str, Any],
    tables: Mapping[TrackPlan, pa.Table],
    reference: Reference,
) -> None:
    sections, here = [], ContigNames(reference.contigs())
    for plan, table in tables.items():
        if predictor := plan.predictor:
            trained_on = predictor.about.get("training_contigs", [])
            with blamed(predictor):
                charts = (
                    plan.look.charts(Track(table), partial(_bases, table, reference))
                    if len(table)
                    else {}
                )
                drawn = {caption: as_svg(chart) for caption, chart in charts.items()}
            sections.append(
                {
                    "layout": plan.layout,
                    "species": predictor.about.get("species"),
                    "seen": [contig for contig in trained_on if here.match(contig)][:30],
                    "charts": drawn,
                    "total": len(table),
                    **_top_calls(table, TOP_CALLS // (len(tables) - 1)),
                }
            )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    environment.filters["thousands"] = "{:,}".format
    page = environment.get_template("report.html").render(name=name, run=summary, sections=sections)
    path.write_text(page, "utf-8", "backslashreplace")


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


def _top_calls(table: pa.Table, count: int) -> dict[str, Any]:
    scores = to_numpy(table["score"])
    if "call" in table.column_names:
        scores = scores - to_numpy(table["call"].is_null())
    shown = [name for name in _SHOWN if name in table.column_names]
    top = table.select(["chrom", "start", "end", "strand", "genes", *shown])
    top = top.take(np.argsort(-scores, kind="stable")[:count])
    genes = pc.utf8_slice_codeunits(first_gene(top), 0, 60).to_pylist()
    rows = [
        [gene, f"{row['chrom'][:60]}:{row['start'] + 1}-{row['end']}", row["strand"]]
        + [_cell(row[name]) for name in shown]
        for gene, row in zip(genes, top.to_pylist(), strict=True)
    ]
    return {"columns": ["gene", "position", "strand", *shown], "rows": rows}


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
