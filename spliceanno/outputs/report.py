"""One HTML file that shows a run, and needs no network."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy
from spliceanno.contract.batch import Batch, Spans
from spliceanno.contract.predictor import Predictor
from spliceanno.inputs.contigs import ContigNames
from spliceanno.inputs.reference import Reference
from spliceanno.outputs import charts
from spliceanno.outputs.appearance import first_gene
from spliceanno.outputs.track import Layout

TOP_CALLS = 4000
"""Shared among the tracks, which keeps the file small for any genome."""
_LOGO_SITES = 5000
_SHOWN = ("score", "offset", "base", "call", "coding", "skipped_in_annotation")


def write_report(
    path: Path,
    name: str,
    summary: dict[str, Any],
    tracks: Mapping[Layout, tuple[Predictor, Iterable[pa.Table]]],
    reference: Reference,
) -> None:
    sections, here = [], ContigNames(reference.contigs())
    for layout, (predictor, parts) in tracks.items():
        table = pa.concat_tables(parts)
        trained_on = predictor.about.get("training_contigs", [])
        sections.append(
            {
                "layout": layout,
                "species": predictor.about.get("species"),
                "seen": [contig for contig in trained_on if here.match(contig)][:30],
                "charts": _charts(layout, table, reference) if len(table) else {},
                "total": len(table),
                **_top_calls(table, TOP_CALLS // len(tracks)),
            }
        )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    environment.filters["thousands"] = "{:,}".format
    page = environment.get_template("report.html").render(name=name, run=summary, sections=sections)
    path.write_text(page, "utf-8", "backslashreplace")


def _charts(layout: Layout, table: pa.Table, reference: Reference) -> dict[str, str]:
    if layout.kind == "exon":
        scores, skipped = (to_numpy(table[name]) for name in ("score", "skipped_in_annotation"))
        return {"Scores, by what the annotation says": charts.scores_by_skipping(scores, skipped)}
    if layout.kind != "position":
        return {}
    best = np.flatnonzero(to_numpy(table["rank"]) == 1)
    sample = table.select(["chrom", "start", "end", "strand"]).take(
        best[:: len(best) // _LOGO_SITES + 1]
    )
    in_genome = {shown: name for name, shown in reference.shown_as.items()}
    contig = reference.genome.numbers(in_genome[name] for name in sample["chrom"].to_pylist())
    spans = Spans(
        contig,
        to_numpy(sample["start"]),
        to_numpy(sample["end"]),
        to_numpy(sample["strand"]) == "-",
    )
    around = Batch("intron", reference.genome, spans, {}, "").window("donor", -5, 4)
    return {
        "Where each intron's best site lies": charts.distances(to_numpy(table["offset"])[best]),
        "The motif around the best sites": charts.logo(around, -5),
    }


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
