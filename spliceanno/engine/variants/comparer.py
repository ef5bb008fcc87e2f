"""One predictor's verdict on the alleles of a block: a row per allele and element in its reach."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spliceanno.arrays import (
    Intervals,
    filled,
    first_highest,
    gather,
    on_one_axis,
    run_starts,
    sorted_set,
    to_numpy,
)
from spliceanno.contract.bases import N
from spliceanno.contract.batch import Scope
from spliceanno.contract.change import Change
from spliceanno.contract.columns import as_arrow, by_column
from spliceanno.contract.comparison import Comparison
from spliceanno.contract.edits import Edits
from spliceanno.contract.element_set import SITES
from spliceanno.contract.plugin import blamed
from spliceanno.contract.scoring import scores_of
from spliceanno.contract.sources import Spans
from spliceanno.engine import facts
from spliceanno.engine.variants.alleles import Alleles
from spliceanno.engine.variants.reach import Reach
from spliceanno.inputs.annotation.splicing import Listing, Splicing
from spliceanno.inputs.genome import Genome

SITE_ALTERED = "splice_site_altered"
_NEARLY_AS_HIGH, _ALIKE_WITHIN = 1 / 3, 0.03
"""Below the highest by this share of it, or by this much."""


class Pairs(NamedTuple):
    """Alleles, and stretches that their spelling overlaps."""

    allele: np.ndarray
    stretch: np.ndarray


@dataclass
class Verdict:
    allele: np.ndarray
    """Each row's; ascending."""
    entry: np.ndarray
    """Each row's element, in the comparer's listing."""
    table: pa.Table
    """The comparison's `names` and `columns`, and `reason`."""
    fields: dict[str, pa.Array]
    """One value, or null, per allele of the block."""
    speaker: np.ndarray
    """For each scored allele, the row that its fields describe."""
    counts: Counter[str]
    """Each allele once: `scored`, or a reason."""


class _Index:
    """Stretches of the genome that belong to the entries of a listing."""

    def __init__(self, entry: np.ndarray, spans: Spans) -> None:
        self.entry, self.spans = entry, spans
        self._intervals = Intervals(
            *(on_one_axis(spans.contig, e) for e in (spans.start, spans.end))
        )

    def pairs(self, alleles: Alleles) -> Pairs:
        rows, start, end = alleles.placed
        query, stretch = self._intervals.overlapping(start, end)
        return Pairs(rows[query], stretch)


class Comparer:
    def __init__(
        self, comparison: Comparison, reach: Reach, splicing: Splicing, genome: Genome
    ) -> None:
        self.comparison, self.reach, self.predictor = comparison, reach, comparison.predictor
        self.listing = splicing.listing(reach.shape.unit).readable(genome.lengths)
        self.details_field = comparison.field_name(comparison.details)
        unit = reach.shape.unit.removeprefix("any ")
        self.names = [unit if name == "element" else name for name in comparison.names]
        scope = Scope(genome, "the annotation")
        self._windows = _Index(*reach.stretches(self.listing.batch(scope)))
        # Introns that share a site are scored as one, but each has its own at the other end.
        self._owners = self.listing
        if reach.shape.unit in SITES:
            self._owners = splicing.listing("intron").readable(genome.lengths)
        self._sites = self._site_index(self._owners, scope)

    def _site_index(self, owners: Listing, scope: Scope) -> _Index:
        batch = owners.batch(scope).take(slice(None if self.comparison.needs_whole_sites else 0))
        sites = batch.around("acceptor", -2, 0), batch.around("donor", 0, 2)
        entry_of_row = np.full(len(self.listing.elements), -1)
        entry_of_row[self.listing.rows] = np.arange(len(self.listing))
        entry = entry_of_row[self.reach.shape.units(batch).rows]
        return _Index(np.tile(entry, 2), Spans(*map(np.concatenate, zip(*sites, strict=True))))

    def near(self, alleles: Alleles) -> tuple[Pairs, Pairs]:
        """With the bases that it reads, and with splice sites' dinucleotides."""
        return self._windows.pairs(alleles), self._sites.pairs(alleles)

    def to_hold(self, near: tuple[Pairs, Pairs]) -> Spans:
        return self._windows.spans.take(sorted_set(near[0].stretch))

    def verdict(
        self,
        alleles: Alleles,
        near: tuple[Pairs, Pairs],
        edits: Edits,
        edit_of: np.ndarray,
        scope: Scope,
    ) -> Verdict:
        """`edit_of` is each allele's row among the edits."""
        is_near = np.isin(np.arange(len(alleles)), np.append(near[0].allele, near[1].allele))
        faults = alleles.faults(is_near, self.comparison.takes_symbolic_deletions)
        fault = np.select(list(faults.values()), range(1, len(faults) + 1), 0)
        edit_of = np.where(fault > 0, -1, edit_of)

        altered = self._altered(near[1], edits, edit_of, scope)
        keys = sorted_set(np.append(self._touched(near[0], edits, edit_of), altered))
        allele, entry = np.divmod(keys, max(len(self.listing), 1))
        if self.comparison.canonical_first:
            elements = self.listing.batch(scope).take(entry)
            lacks_cds = np.isnan(elements.column("mrna_cds_start"))
            order = np.lexsort((lacks_cds, ~elements.column("canonical"), allele))
            keys, allele, entry = keys[order], allele[order], entry[order]
        reason = np.array(["", *faults], object)[fault[allele]]
        reason[np.isin(keys, altered)] = SITE_ALTERED
        rows = np.flatnonzero(reason == "")
        change = Change(
            self.listing.batch(scope).take(entry[rows]), edits.take(edit_of[allele[rows]])
        )
        values, reason[rows] = self._compare(change)

        place = np.full(len(keys), -1)
        place[rows] = np.arange(len(rows))
        values = values.take(pa.array(place, mask=reason != ""))
        table = pa.table(
            self._names(entry, scope) | dict(zip(values.column_names, values.columns, strict=True))
        )
        table = table.append_column("reason", pa.array(reason, pa.string()))
        fields, speaker, fate = self._by_allele(len(alleles), allele, table, reason)
        fate[fault > 0] = np.array(["", *faults], object)[fault[fault > 0]]
        return Verdict(allele, entry, table, fields, speaker, Counter(fate.tolist()))

    def _key(self, allele: np.ndarray, entry: np.ndarray) -> np.ndarray:
        return allele * len(self.listing) + entry

    def _touched(self, pairs: Pairs, edits: Edits, edit_of: np.ndarray) -> np.ndarray:
        """An allele with a fault has no edit, and counts wherever its spelling lies."""
        sound = edit_of[pairs.allele] >= 0
        spans, touches = self._windows.spans.take(pairs.stretch[sound]), ~sound
        touches[sound] = edits.take(edit_of[pairs.allele[sound]]).changes(spans.start, spans.end)
        return self._key(pairs.allele, self._windows.entry[pairs.stretch])[touches]

    def _altered(self, pairs: Pairs, edits: Edits, edit_of: np.ndarray, scope: Scope) -> np.ndarray:
        allele, stretch = (column[edit_of[pairs.allele] >= 0] for column in pairs)
        owners = self._owners.batch(scope).take(stretch % max(len(self._owners), 1))
        change = Change(owners, edits.take(edit_of[allele]))
        altered = change.alters("acceptor") | change.alters("donor")
        return self._key(allele, self._sites.entry[stretch])[altered]

    def _compare(self, change: Change) -> tuple[pa.Table, np.ndarray]:
        tables, reasons = [], []
        for part in change.parts():
            reasons.append(self._unscorable(part))
            with blamed(self.predictor):
                values = by_column(
                    self.comparison.compare(part), self.comparison.columns, len(part)
                )
                tables.append(
                    pa.table({str(n): as_arrow(v, n, digits=5) for n, v in values.items()})
                )
            part.forget()
        return pa.concat_tables(tables), np.concatenate(reasons)

    def _unscorable(self, change: Change) -> np.ndarray:
        edits, shape = change.edits, self.reach.shape
        swapped = np.where(edits.growth == 0, edits.length, 0)
        is_unknown = gather(edits.codes, edits.at, swapped) == N
        reason = filled(len(change), "")
        reason[np.repeat(np.arange(len(change)), swapped)[is_unknown]] = "unknown_bases"
        for batch in (change.after, change.before) if shape.has_rows else (change,):
            for view in shape.views(batch).values():
                found = scores_of(self.predictor, view, ["score"]).reason
                reason = np.where(reason == "", found, reason)
        self.reach.check(set(change.after.scope.readings))
        return reason

    def _names(self, entry: np.ndarray, scope: Scope) -> dict[str, pa.Array]:
        places, batch = self.listing.table.select(["chrom", "strand"]), self.listing.batch(scope)
        return {
            name: self.listing.table[name].take(entry)
            if name in self.listing.table.column_names
            else facts.fact(name, batch.take(entry), places.take(entry))
            for name in self.names
        }

    def _by_allele(
        self, alleles: int, allele: np.ndarray, table: pa.Table, reason: np.ndarray
    ) -> tuple[dict[str, pa.Array], np.ndarray, np.ndarray]:
        """The fields' values, the rows that speak, and what became of each allele.

        The first field comes from the allele's highest row. The others come from its first row that
        is nearly as high, which is how a canonical transcript gets to speak.
        """
        comparison = self.comparison
        rank = comparison.rank(to_numpy(table[comparison.columns[0]].cast(pa.float64())))
        # A neighbour's harmless score must not pass for that of an allele which breaks a site.
        is_altered = np.isin(allele, allele[reason == SITE_ALTERED])
        rank = np.where(is_altered, np.nan, rank)
        top = first_highest(rank, allele)
        highest = rank[top][np.cumsum(run_starts(allele)) - 1]
        leeway = np.maximum(_NEARLY_AS_HIGH * np.abs(highest), _ALIKE_WITHIN)
        speaker = first_highest((rank >= highest - leeway) + 0 * rank, allele)
        is_scored, fields = ~np.isnan(rank[top]), {}
        for number, (pattern, column) in enumerate(comparison.fields.items()):
            row = np.full(alleles, -1)
            row[allele[top[is_scored]]] = (speaker if number else top)[is_scored]
            fields[comparison.field_name(pattern)] = (
                table[column].take(pa.array(row, mask=row < 0)).combine_chunks()
            )
        fate = filled(alleles, comparison.out_of_reach)
        why = np.where(
            is_altered[top], SITE_ALTERED, np.where(reason[top] == "", "no_value", reason[top])
        )
        fate[allele[top]] = np.where(is_scored, "scored", why)
        return fields, speaker[is_scored], fate
