"""The rows of each track, for one set of loci."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from spliceanno.arrays import on_one_axis, run_starts
from spliceanno.contract.batch import Batch
from spliceanno.contract.predictor import Predictor
from spliceanno.engine.lineup import EXONS, INTRONS, Lineup
from spliceanno.engine.scoring import Scored, best_sites, count_reasons, letters, score, split
from spliceanno.inputs.annotation.elements import Elements, Splicing
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.reference import genome_batch, placed, spans_of
from spliceanno.outputs.cells import concatenated, significant
from spliceanno.outputs.track import PLACE, Layout

LOWEST_SIGNAL = 0.01
NAMES = ("genes", "gene_ids", "transcripts")
Columns = dict[str, np.ndarray | pa.Array]


@dataclass
class TrackPart:
    layout: Layout
    table: pa.Table
    scored: int
    skipped: Counter[str]
    signal: dict[str, pa.Table] = field(default_factory=dict)
    """Per-base scores of a per-position track, by strand."""


@dataclass(frozen=True)
class RowMaker:
    lineup: Lineup
    genome: Genome
    batch_size: int
    min_score: float | None = None
    with_signal: bool = False

    def parts(self, splicing: Splicing) -> Iterator[TrackPart]:
        introns = placed(splicing.introns, self.genome)
        needs_exons = any(layout.kind == "exon" for layout in self.lineup.layouts)
        exons = [placed(splicing.exons, self.genome)] if needs_exons else []
        self.genome.hold_around(*map(spans_of, [introns, *exons]))
        yield from self._element_parts("intron", introns)
        if self.lineup.of_kind("position"):
            yield from self._position_parts(placed(splicing.acceptors, self.genome))
        if exons:
            yield from self._element_parts("exon", *exons)

    def _compute(
        self, kind: str, batch: Batch
    ) -> tuple[dict[Layout, Scored], dict[str, np.ndarray]]:
        """Predictors and features take turns on each small batch, and so share their work."""
        predictors, features = self.lineup.of_kind(kind), self.lineup.features_of(kind)
        scores: dict[Layout, list[Scored]] = {layout: [] for layout in predictors}
        values: dict[str, list[np.ndarray]] = {feature.name: [] for feature in features}
        for part in split(batch, self.batch_size):
            for layout, predictor in predictors.items():
                scores[layout].append(score(predictor, part))
            for feature in features:
                values[feature.name].append(part.values(feature))
        columns: dict[str, np.ndarray] = {}
        for feature in features:
            block = np.concatenate(values[feature.name])
            block = significant(block, 6) if block.dtype.kind == "f" else block.astype(np.int64)
            columns |= dict(zip(feature.columns, block.T, strict=True))
        return {layout: Scored.joined(parts) for layout, parts in scores.items()}, columns

    def _element_parts(self, element: str, elements: Elements) -> Iterator[TrackPart]:
        batch = genome_batch(element, elements, self.genome)
        scores, features = self._compute(element, batch)
        named = {name: elements.table[name] for name in (*PLACE, *NAMES)}
        facts: Columns = {}
        if element == "intron":
            facts["acceptor"] = acceptor_ids(elements)
            facts["donor_dinucleotide"] = letters(batch.window("donor", 0, 2))
            facts["acceptor_dinucleotide"] = letters(batch.window("acceptor", -2, 0))
        else:
            facts = {name: elements.table[name] for name in ("coding", "skipped_in_annotation")}
        if (bare := INTRONS if element == "intron" else EXONS) in self.lineup.layouts:
            yield TrackPart(
                bare, pa.table(named | facts | features), len(elements), elements.skipped
            )
        for layout, scored in scores.items():
            verdict = _verdict(self.lineup.predictors[layout], scored, elements)
            table = pa.table(named | verdict | facts | features).filter(scored.scores >= 0)
            yield TrackPart(
                layout, table, len(table), elements.skipped + count_reasons(scored.reason)
            )

    def _position_parts(self, acceptors: Elements) -> Iterator[TrackPart]:
        batch = genome_batch("intron", acceptors, self.genome)
        ids, dinucleotides = acceptor_ids(acceptors), letters(batch.window("acceptor", -2, 0))
        for layout, scored in self._compute("position", batch)[0].items():
            offsets = self.lineup.predictors[layout].offsets
            assert offsets is not None
            lowest = layout.threshold if self.min_score is None else self.min_score
            sites = best_sites(scored, offsets, lowest)
            order, place = _placed(acceptors, sites.row, sites.offset)
            row = sites.row[order]
            columns = place | {
                "strand": acceptors.table["strand"].take(row),
                "genes": acceptors.table["genes"].take(row),
                "score": sites.score[order],
                "offset": sites.offset[order],
                "base": letters(sites.base[order]),
                "rank": sites.rank[order],
                "acceptor": ids.take(row),
                "acceptor_dinucleotide": dinucleotides.take(row),
            }
            unscored = count_reasons(scored.reason)
            yield TrackPart(
                layout,
                pa.table(columns),
                len(acceptors) - unscored.total(),
                acceptors.skipped + unscored,
                _signal(acceptors, scored, offsets) if self.with_signal else {},
            )


def acceptor_ids(introns: Elements) -> pa.Array:
    """`chr19:11100222:+`: the intron's last base, counted from 1 as a browser does."""
    last = pa.array(np.where(introns["minus"], introns["start"] + 1, introns["end"]))
    chrom, strand = (introns.table[name].combine_chunks() for name in ("chrom", "strand"))
    return concatenated(chrom, last.cast(pa.string()), strand, separator=":")


def _verdict(predictor: Predictor, scored: Scored, elements: Elements) -> Columns:
    scores = significant(scored.scores)
    if predictor.classes is None:
        return {"score": scores}
    no_call = np.zeros(len(elements), bool)
    if predictor.calls_need_cds and predictor.element == "exon":
        no_call = ~elements.table["coding"].fill_null(True).to_numpy()
    called = pa.array((scores >= predictor.threshold).astype(np.int8), mask=no_call)
    return {"score": scores, "call": pa.array(predictor.classes).take(called)}


def _placed(acceptors: Elements, row: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, Columns]:
    """The order that sorts these positions along the genome, and their sorted coordinates."""
    minus, start, end = (acceptors[column][row] for column in ("minus", "start", "end"))
    position = np.where(minus, start - 1 - offset, end + offset)
    contig = np.cumsum(run_starts(acceptors["sequence"]))[row]
    order = np.argsort(on_one_axis(contig, position), kind="stable")
    chrom = acceptors.table["chrom"].take(row[order])
    return order, {"chrom": chrom, "start": position[order], "end": position[order] + 1}


def _signal(acceptors: Elements, scored: Scored, offsets: range) -> dict[str, pa.Table]:
    tables = {}
    for strand, on_strand in (("plus", ~acceptors["minus"]), ("minus", acceptors["minus"])):
        row, column = np.nonzero((scored.scores >= LOWEST_SIGNAL) & on_strand[:, None])
        order, place = _placed(acceptors, row, column + offsets.start)
        first = np.flatnonzero(run_starts(acceptors["sequence"][row[order]], place["start"]))
        highest = np.maximum.reduceat(scored.scores[row, column][order], first)
        tables[strand] = pa.table(place).take(first).append_column("score", [significant(highest)])
    return tables
