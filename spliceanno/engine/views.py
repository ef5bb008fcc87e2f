"""What `plot` shows of a gene, a region or a variant."""

import re
from typing import Any

import numpy as np
import pyarrow.compute as pc

from spliceanno.contract.bases import decode
from spliceanno.contract.batch import Batch, Spans
from spliceanno.contract.predictor import Predictor
from spliceanno.engine.alleles import AlleleScorer
from spliceanno.engine.lineup import Lineup
from spliceanno.engine.rows import LOWEST_SIGNAL, RowMaker, acceptor_ids
from spliceanno.engine.scoring import BATCH_SIZE, score
from spliceanno.errors import UsageError, some_of
from spliceanno.inputs.annotation.elements import Splicing
from spliceanno.inputs.annotation.selection import Region
from spliceanno.inputs.reference import Reference, genome_batch
from spliceanno.inputs.vcf import Header, VariantBlock
from spliceanno.outputs.pictures import Panel, bases_panel, sites_panel, transcripts_panel

WIDEST_CLOSE_UP = 250
CLOSE_UPS = 3
_EXON_BASES = 10
_EXON, _EDIT = "#e9e9e9", "#ffe9a8"
Row = dict[str, Any]


def locus_panels(
    lineup: Lineup, reference: Reference, gene: str | None, region: Region | None
) -> list[Panel]:
    table = reference.loci.transcripts
    table = table.filter(pc.greater_equal(table["sequence"], 0))
    transcripts = table.filter(table["selected"]).sort_by("transcript").to_pylist()
    if not transcripts:
        raise UsageError("the genome lacks the contig of that gene or region.")
    if len(contigs := sorted({t["chrom"] for t in transcripts})) > 1:
        raise UsageError(f"{gene} lies on {some_of(contigs)}. Choose one with --region.")
    start, end = min(t["start"] for t in transcripts), max(t["end"] for t in transcripts)
    view = (
        (region.start, region.end) if region and region != Region(region.contig) else (start, end)
    )

    rows: dict[str, list[Row]] = {"position": [], "exon": []}
    maker = RowMaker(lineup, reference.genome, BATCH_SIZE, LOWEST_SIGNAL)
    for part in maker.parts(Splicing(table, 20)):
        if part.layout.kind in rows and not rows[part.layout.kind]:
            rows[part.layout.kind] = part.table.to_pylist()
    sites, exons = rows["position"], rows["exon"]
    title = f"{gene or ''}  {contigs[0]}:{view[0] + 1:,}-{view[1]:,}".strip()
    panels = [transcripts_panel(title, view, transcripts, exons)]

    def close_up(title: str, low: int, high: int, strand: str, exon: Row | None = None) -> Panel:
        spans = Spans(
            *(np.array([value]) for value in (transcripts[0]["sequence"], low, high, strand == "-"))
        )
        bases = decode(Batch("intron", reference.genome, spans, {}, "").sequences().codes).decode()
        probabilities = np.zeros(high - low)
        for site in _sites_before(exon, sites) if exon else sites:
            if site["strand"] == strand and low <= site["start"] < high:
                probabilities[site["start"] - low] = max(
                    probabilities[site["start"] - low], site["score"]
                )
        step = -1 if strand == "-" else 1
        places, shaded = (
            range(low + 1, high + 1),
            [(exon["start"] + 1, exon["end"], _EXON)] if exon else [],
        )
        if exon:  # on its own, so drawn 5' to 3'
            return bases_panel(title, places[::step], bases, probabilities[::step], "", shaded)
        return bases_panel(title, places, bases[::step], probabilities, "")

    if view[1] - view[0] <= WIDEST_CLOSE_UP:
        for strand in sorted({"+-+"[t["strand"]] for t in transcripts}):
            direction = ", read from right to left" * (strand == "-")
            panels.append(
                close_up(
                    f"Branchpoints on the {strand} strand{direction}", view[0], view[1], strand
                )
            )
        return panels
    panels.append(sites_panel(view, sites))
    in_view = [exon for exon in exons if view[0] <= exon["start"] and exon["end"] <= view[1]]
    for exon in sorted(in_view, key=lambda exon: -exon["score"])[: CLOSE_UPS if sites else 0]:
        low = exon["end"] - _EXON_BASES if exon["strand"] == "-" else exon["start"] - 70
        place = f"{exon['chrom']}:{exon['start'] + 1:,}-{exon['end']:,}"
        title = (
            f"Branchpoints before the exon {place} (cassette score {exon['score']:.2f}), 5' to 3'"
        )
        panels.append(close_up(title, low, low + 70 + _EXON_BASES, exon["strand"], exon))
    return panels


def _sites_before(exon: Row, sites: list[Row]) -> list[Row]:
    """Those of the exon's own 3' splice site, not of another one nearby."""
    if exon["strand"] == "-":
        return [site for site in sites if site["end"] + site["offset"] == exon["end"]]
    return [site for site in sites if site["start"] - site["offset"] == exon["start"]]


def parse_variant(text: str) -> VariantBlock:
    found = re.fullmatch(
        r"(?i)(\S+)[:_-]([\d,]{1,13})[:_-]?([ACGTN]+)[:>/_-]([ACGTN]+)", text.strip()
    )
    if not found:
        raise UsageError(f"variant {text!r} is not of the form CONTIG:POS:REF:ALT, as in a VCF.")
    line = (
        f"{found[1]}\t{int('0' + found[2].replace(',', ''))}\t.\t{found[3]}\t{found[4]}\t.\t.\t.\n"
    )
    return VariantBlock(line.encode(), Header([line.encode()], 0))


def variant_panels(
    predictor: Predictor, reference: Reference, block: VariantBlock, name: str
) -> list[Panel]:
    scorer = AlleleScorer(predictor, reference, 20)
    scored = scorer.score(block)
    rows = [row for row in scored.table.to_pylist() if not row["reason"]]
    if not rows:
        raise UsageError(f"variant {name} has no score to draw: {', '.join(scored.counts)}.")
    row = max(rows, key=lambda row: row["loss"])
    intron = scorer.acceptors.take(
        np.array([acceptor_ids(scorer.acceptors).index(row["acceptor"]).as_py()])
    )
    edits = scorer.edits(block, np.array([0]), intron)
    effects = scorer.effects(edits, intron)
    before = score(predictor, genome_batch("intron", intron, reference.genome))
    places = range(effects.first, _EXON_BASES)

    def panel(title: str, codes: np.ndarray, scores: np.ndarray, edited: int) -> Panel:
        probabilities = np.zeros(len(places))
        probabilities[np.array(effects.offsets) - effects.first] = scores[0]
        stop = int(effects.intact_from[0])
        shaded = [(0, _EXON_BASES, _EXON), (stop - edited, stop - 1, _EDIT)]
        label = f"offset from the 3' splice site {row['acceptor']}"
        return bases_panel(
            title, places, decode(codes[0, : len(places)]).decode(), probabilities, label, shaded
        )

    growth = int(effects.growth[0])
    swapped = 0 if growth else int(np.ptp(np.flatnonzero(effects.alt[0] != effects.ref[0]))) + 1
    genes = ", ".join(row["genes"])
    return [
        panel(f"{genes}: reference", effects.ref, before.scores, swapped or max(-growth, 0)),
        panel(
            f"{name}: BP_LOSS {row['loss']:.2f}",
            effects.alt,
            effects.variant.scores,
            swapped or max(growth, 0),
        ),
    ]
