"""The splicing signals of an exon, before and after an allele."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view

from spliceanno import A, Batch, Change, G, Predictor, T, kmers
from spliceanno_shared.arithmetic import logistic
from spliceanno_shared.branch_hits import what_was_hit

SITES = ("acceptor", "donor")
REACH = 250
NO_SITE, SOUND_SITE = -12.0, 6.0
"""Logits: of a place without AG or GT, and for a site that the exon lacks or that is unknown."""
_HOPELESS = -8.0
"""A place with a lower logit is no site, whatever it was before."""
LONGEST_NEW = 24
"""So many new bases of a longer allele are searched for sites and words."""
_NEARBY = {"acceptor": (-2, 24), "donor": (-6, 5)}
"""The junctions whose core an allele touches lie from so far before it to so far after it."""
_ENDS = {"acceptor": (-2, 4 * A + G), "donor": (0, 4 * G + T)}
_FIRST_NEARBY, _MARGIN = -8, 176


class Shift(NamedTuple):
    """A signal's value without and with the allele, and its offset from the nearer splice site."""

    before: np.ndarray
    after: np.ndarray
    offset: np.ndarray

    @property
    def rise(self) -> np.ndarray:
        return self.after - self.before

    def as_probability(self) -> "Shift":
        return Shift(logistic(self.before), logistic(self.after), self.offset)


class Branch(NamedTuple):
    best: Shift
    """The intron's highest probability; the offset is the reference's, from the acceptor."""
    own: Shift
    """That of the reference's best base."""
    lost: np.ndarray
    """The sum of all falls."""
    hits_base: np.ndarray
    hits_minus_2: np.ndarray
    new_ag: np.ndarray


class Signals:
    def __init__(self, change: Change, sites: Any, branchpoints: Predictor) -> None:
        self.change, self.sites, self.branchpoints = change, sites, branchpoints
        self.stretch = {site: change.stretch(site) for site in SITES}
        self.has = {site: change.has(site) for site in SITES}
        self.altered = {site: change.alters(site) for site in SITES}

    @cached_property
    def distance(self) -> dict[str, np.ndarray]:
        """The offset of the changed base nearest each site: -1 and 0 lie either side of it."""
        found = {}
        for site, (start, stop, _) in self.stretch.items():
            # Bases inserted right at a junction belong to the exon.
            is_before = (stop <= 0) & ((start < 0) | (site == "donor"))
            found[site] = np.where(is_before, stop - 1, np.maximum(start, 0))
        return found

    @cached_property
    def in_exon(self) -> np.ndarray:
        return (self.distance["acceptor"] >= 0) & (self.distance["donor"] < 0)

    @cached_property
    def is_nearer_donor(self) -> np.ndarray:
        acceptor, donor = (np.abs(self.distance[site] + 0.5) for site in SITES)
        return self.has["donor"] & ((donor < acceptor) | ~self.has["acceptor"])

    @cached_property
    def offset(self) -> np.ndarray:
        """From the nearer splice site."""
        return np.where(self.is_nearer_donor, self.distance["donor"], self.distance["acceptor"])

    @cached_property
    def own(self) -> dict[str, Shift]:
        """The logits of the exon's two sites."""
        found = {}
        for site in SITES:
            window = self.sites.windows[site]
            before = self.sites.scores(self.change.before.sites(site), "logit").astype(float)
            before = np.where(self.has[site] & ~np.isnan(before), before, np.nan)
            is_read = (window.start <= self.distance[site]) & (self.distance[site] < window.stop)
            rows, after = np.flatnonzero(is_read & ~np.isnan(before)), before.copy()
            codes = self.change.after.take(rows).window(
                site, window.start, window.stop, lenient=True
            )
            after[rows] = self._site_logits(site, codes)
            logits = (np.nan_to_num(values, nan=SOUND_SITE) for values in (before, after))
            found[site] = Shift(next(logits), next(logits), self.offset)
        return found

    @cached_property
    def new_length(self) -> np.ndarray:
        start, stop, growth = self.stretch["acceptor"]
        return stop - start + growth

    def bases(self, start: int, stop: int) -> list[np.ndarray]:
        """Before and after, counted from the allele's first base."""
        return [codes[:, _MARGIN + start : _MARGIN + stop] for codes in self._around]

    @cached_property
    def _around(self) -> tuple[np.ndarray, np.ndarray]:
        return self.change.around_edit("acceptor", -_MARGIN, _MARGIN + 2 * LONGEST_NEW)

    @cached_property
    def rival(self) -> dict[str, Shift]:
        """The logits of the place beside the allele that gains most as another site."""
        return {site: self._rival(site) for site in SITES}

    def _rival(self, site: str) -> Shift:
        places = np.arange(_FIRST_NEARBY, _NEARBY[site][1] + LONGEST_NEW)
        start, _, growth = (column[:, None] for column in self.stretch["acceptor"])
        new_length = np.minimum(self.new_length, LONGEST_NEW)[:, None]
        is_near = (places >= _NEARBY[site][0]) & (places < new_length + _NEARBY[site][1])
        # From the allele's first base to the exon's own site, once the allele is written in.
        own = (site == "donor") * self.change.length[:, None] - start
        own = own + growth * (self.distance[site] < 0)[:, None]
        rows, place = np.nonzero(is_near & (places != own) & self._has_ends(site, places))
        after = self._logits(site, self._around[1], rows, places[place])
        rows, place, after = (column[after > _HOPELESS] for column in (rows, place, after))

        # The same place in the reference, if the two bases that make it a site were there.
        follows = places[place] + _ENDS[site][0] >= self.new_length[rows]
        was_at = places[place] - growth[rows, 0] * follows
        is_old = (follows | (places[place] + _ENDS[site][0] <= -2) | (growth[rows, 0] == 0)) & (
            was_at < places[-1]
        )
        before = np.full(len(rows), NO_SITE)
        before[is_old] = self._logits(site, self._around[0], rows[is_old], was_at[is_old])

        gain = np.logaddexp(after, -4) - np.logaddexp(before, -4)
        order, nothing = np.lexsort((gain, rows)), np.full(len(self.change), NO_SITE)
        found = Shift(nothing, nothing.copy(), self.offset.copy())
        found.before[rows[order]], found.after[rows[order]] = before[order], after[order]
        first = np.where(self.is_nearer_donor, start[:, 0] - self.change.length, start[:, 0])
        found.offset[rows[order]] = first[rows[order]] + was_at[order]
        return found

    def _has_ends(self, site: str, places: np.ndarray) -> np.ndarray:
        first, usual = _ENDS[site]
        return kmers(self.bases(places[0] + first, places[-1] + first + 2)[1], 2) == usual

    def _logits(self, site: str, codes: np.ndarray, rows: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Of the junctions at these places; only those with AG or GT are worth asking about."""
        window, (first, usual) = self.sites.windows[site], _ENDS[site]
        ends = 4 * codes[rows, _MARGIN + at + first] + codes[rows, _MARGIN + at + first + 1]
        logits, asked = np.full(len(rows), NO_SITE), ends == usual
        windows = sliding_window_view(codes, len(window), axis=1)
        found = self._site_logits(site, windows[rows[asked], _MARGIN + at[asked] + window.start])
        logits[asked] = np.maximum(found, NO_SITE)
        return logits

    def _site_logits(self, site: str, windows: np.ndarray) -> np.ndarray:
        """Each distinct window is scored once: neighbouring alleles and exons share many."""
        buffers = [None, pa.py_buffer(np.ascontiguousarray(windows))]
        texts = pa.Array.from_buffers(pa.binary(windows.shape[1]), len(windows), buffers)
        row = texts.dictionary_encode().indices.to_numpy()
        return self.sites.values(site, windows[np.unique(row, return_index=True)[1]])["logit"][row]

    @cached_property
    def branch(self) -> Branch:
        """All zero where the allele lies outside the branchpoint model's window."""
        offsets = np.array(self.branchpoints.offsets)
        is_read = (self.distance["acceptor"] >= offsets[0]) & (self.distance["acceptor"] < 0)
        rows = np.flatnonzero(is_read & self.has["acceptor"] & ~self.altered["acceptor"])
        change = self.change.take(rows)
        before, after = (self._branch_scores(batch) for batch in (change.before, change.after))
        kept = np.zeros((len(rows), len(offsets) + 1))
        origin = change.origin("acceptor", offsets) - offsets[0]
        origin = np.where((origin >= 0) & (origin < len(offsets)), origin, -1).astype(int)
        np.put_along_axis(kept, origin, after, axis=1)
        each, best = np.arange(len(rows)), before.argmax(axis=1)
        hit = what_was_hit(change, offsets[best], first=offsets[0] - 2)

        def spread(values: np.ndarray) -> np.ndarray:
            everywhere = np.zeros(len(self.change), values.dtype)
            everywhere[rows] = values
            return everywhere

        highest, offset = spread(before[each, best]), spread(offsets[best])
        return Branch(
            Shift(highest, spread(after.max(axis=1)), offset),
            Shift(highest, spread(kept[each, best]), offset),
            spread(np.maximum(before - kept[:, :-1], 0).sum(axis=1)),
            *map(spread, hit.values()),
        )

    def _branch_scores(self, exons: Batch) -> np.ndarray:
        return np.nan_to_num(self.branchpoints.scores(exons.upstream).astype(float))

    def along(self, exon: Batch, site: str, offsets: range) -> dict[str, np.ndarray]:
        """Of one exon, each signal's score per offset; a splice site's is on its intron's base."""
        found, places = {}, np.arange(offsets.start, offsets.stop)
        codes = exon.window(site, offsets.start - _MARGIN, offsets.stop + _MARGIN, lenient=True)
        for kind in SITES:
            junctions = np.arange(len(offsets)) + (kind == "acceptor")
            found[kind] = logistic(self._logits(kind, codes, 0 * places, junctions))
        scores, scored = self._branch_scores(exon)[0], np.array(self.branchpoints.offsets)
        from_acceptor = places + (site == "donor") * exon.length[0]
        return found | {"branchpoint": np.interp(from_acceptor, scored, scores, 0, 0)}
