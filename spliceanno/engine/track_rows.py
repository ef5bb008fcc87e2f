"""The rows of each track, for one set of loci."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from spliceanno.arrays import on_one_axis, run_starts, significant, to_numpy
from spliceanno.contract.batch import Batch, Scope
from spliceanno.contract.columns import Column, as_arrow, by_column
from spliceanno.contract.feature import Feature
from spliceanno.contract.plugin import Plugin, blamed
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.scoring import scores_of
from spliceanno.contract.shapes import Rows, shape_of
from spliceanno.contract.shapes.positions import Positions
from spliceanno.engine import facts
from spliceanno.engine.lineup import TrackPlan
from spliceanno.inputs.annotation.context import NAME_COLUMNS
from spliceanno.inputs.annotation.splicing import Listing, Splicing
from spliceanno.inputs.genome import Genome
from spliceanno.outputs.track import Layout
from spliceanno.settings import BATCH_SIZE

LOWEST_SIGNAL = 0.01
Columns = dict[str, Any]


@dataclass
class TrackPart:
    layout: Layout
    table: pa.Table
    scored: int
    skipped: Counter[str]
    signal: dict[str, pa.Table] = field(default_factory=dict)
    """Per-base scores of a per-position track, by strand."""


@dataclass
class _Gathered:
    """One track's results so far. Tables have `entry`, each row's place in the listing."""

    rows: list[pa.Table] = field(default_factory=list)
    signal: list[pa.Table] = field(default_factory=list)
    unscored: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class RowMaker:
    plans: Sequence[TrackPlan]
    genome: Genome
    batch_size: int = BATCH_SIZE
    min_score: float | None = None
    with_signal: bool = False

    def parts(self, splicing: Splicing) -> Iterator[TrackPart]:
        units = dict.fromkeys(plan.unit for plan in self.plans)
        listings = {unit: splicing.listing(unit).readable(self.genome.lengths) for unit in units}
        introns = listings["intron"].spans
        ends = [introns._replace(end=introns.start), introns._replace(start=introns.end)]
        self.genome.hold(*ends, *([listings["exon"].spans] if "exon" in listings else []))
        scope = Scope(self.genome, "the annotation", self.batch_size)
        for unit, listing in listings.items():
            gathered = {plan: _Gathered() for plan in self.plans if plan.unit == unit}
            first = 0
            # Tracks take turns on each small batch, and so share their features' work.
            for batch in listing.batch(scope).parts():
                for plan, so_far in gathered.items():
                    self._add(plan, batch, listing.table.slice(first, len(batch)), first, so_far)
                first += len(batch)
            yield from (_finished(plan, listing, so_far) for plan, so_far in gathered.items())

    def _add(
        self, plan: TrackPlan, batch: Batch, places: pa.Table, first: int, so_far: _Gathered
    ) -> None:
        rows = Rows(np.arange(len(batch)), None, batch.spans.start, batch.spans.end, {})
        if predictor := plan.predictor:
            shape, scores = shape_of(predictor), scores_of(predictor, batch, ["score"])
            lowest = predictor.threshold if self.min_score is None else self.min_score
            rows = shape.rows(batch, scores.score, lowest)
            so_far.unscored += scores.skipped()
            if self.with_signal and isinstance(shape, Positions):
                so_far.signal.append(_signal(shape, batch, scores.score, first))

        def of_rows(columns: Columns) -> Columns:
            is_each_once = rows.offset is None and len(rows.element) == len(batch)
            return (
                columns if is_each_once else {n: v.take(rows.element) for n, v in columns.items()}
            )

        def facts_named(*names: str) -> Columns:
            return of_rows({name: facts.fact(name, batch, places) for name in names})

        columns = {
            "entry": first + rows.element,
            "start": rows.start,
            "end": rows.end,
        } | rows.columns
        columns |= facts_named(*facts.BY_UNIT[plan.unit])
        later = facts_named("acceptor") if plan.unit == "exon" else {}
        for feature in plan.features:
            columns |= of_rows(_columns_of(feature, batch, digits=6))
        for plugin in plan.joined:
            later |= of_rows(_columns_of(plugin, batch))
        later |= own_columns(predictor, batch, rows) if predictor else {}
        later |= of_rows({str(c): _measured(batch, c) for c in plan.measured})
        # A user's column keeps its name, and a default one of the same name gives way.
        so_far.rows.append(pa.table(columns | {n: v for n, v in later.items() if n not in columns}))


def own_columns(predictor: Predictor, batch: Batch, rows: Rows) -> Columns:
    if not predictor.columns:
        return {}
    if rows.offset is not None:
        return _described(predictor, batch.take(rows.element), rows.offset)
    # On the batch itself, where the features' values are at hand.
    return {name: v.take(rows.element) for name, v in _described(predictor, batch, None).items()}


def _measured(batch: Batch, column: Column) -> pa.Array:
    values = batch.column(column)
    is_count = "reads" in column.split("_")[:2]
    return as_arrow(values, column, digits=12 if is_count else 6)


def _columns_of(plugin: Feature | Predictor, batch: Batch, digits: int = 5) -> Columns:
    if isinstance(plugin, Feature):
        return _checked(plugin, batch.values(plugin), len(batch), digits)
    return {
        prefix + name: values
        for prefix, view in shape_of(plugin).views(batch).items()
        for name, values in _described(plugin, view, None).items()
    }


def _described(predictor: Predictor, batch: Batch, offsets: np.ndarray | None) -> Columns:
    with blamed(predictor):
        return _checked(predictor, predictor.describe(batch, offsets), len(batch), digits=5)


def _checked(plugin: Plugin, result: Any, rows: int, digits: int) -> Columns:
    assert isinstance(plugin, Feature | Predictor)
    with blamed(plugin):
        values = by_column(result, plugin.columns, rows)
        return {str(name): as_arrow(values[name], name, digits) for name in plugin.columns}


def _signal(shape: Positions, batch: Batch, scores: np.ndarray, first: int) -> pa.Table:
    lowest = LOWEST_SIGNAL if shape.predictor.score_range is None else -np.inf
    cells = np.flatnonzero(scores >= lowest)
    element, offset = shape.whose(batch, cells)
    start = shape.position(batch, element, offset)
    return pa.table({"entry": first + element, "start": start, "score": scores.ravel()[cells]})


def _finished(plan: TrackPlan, listing: Listing, gathered: _Gathered) -> TrackPart:
    rows = pa.concat_tables(gathered.rows, promote_options="permissive")
    names = ["genes"] if plan.layout.per_position else list(NAME_COLUMNS)
    places = listing.table.select(["chrom", "strand", *names])
    if plan.layout.per_position:
        rows = rows.take(np.argsort(_along_genome(listing, rows), kind="stable"))
    if plan.layout.per_position or len(rows) < len(places):
        places = places.take(rows["entry"])
    columns = {"chrom": places["chrom"], "start": rows["start"], "end": rows["end"]}
    columns |= {name: places[name] for name in ("strand", *names)}
    columns |= {name: rows[name] for name in rows.column_names[3:]}
    return TrackPart(
        plan.layout,
        pa.table(columns).combine_chunks(),
        len(listing) - gathered.unscored.total(),
        listing.skipped + gathered.unscored,
        _highest_by_strand(listing, pa.concat_tables(gathered.signal)) if gathered.signal else {},
    )


def _along_genome(listing: Listing, rows: pa.Table) -> np.ndarray:
    contig = np.cumsum(run_starts(listing.spans.contig))
    return on_one_axis(contig[to_numpy(rows["entry"])], to_numpy(rows["start"]))


def _highest_by_strand(listing: Listing, signal: pa.Table) -> dict[str, pa.Table]:
    """Where windows overlap, a base has its highest score."""
    tables, minus = {}, listing.spans.minus[to_numpy(signal["entry"])]
    for strand, rows in (("plus", signal.filter(~minus)), ("minus", signal.filter(minus))):
        place = _along_genome(listing, rows)
        order = np.argsort(place, kind="stable")
        firsts = np.flatnonzero(run_starts(place[order]))
        highest = np.maximum.reduceat(to_numpy(rows["score"])[order], firsts)
        entry, start = (to_numpy(rows[name])[order[firsts]] for name in ("entry", "start"))
        columns = {"chrom": listing.table["chrom"].take(entry), "start": start, "end": start + 1}
        tables[strand] = pa.table(columns | {"score": significant(highest)})
    return tables
