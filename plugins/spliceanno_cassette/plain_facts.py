"""Columns that are for the reader of the exon track, and no model's input."""

from typing import Any

import numpy as np

from spliceanno import A, Batch, Column, G, N, kmers
from spliceanno_cassette.base import ExonFeature

_IGNORED = 12
"""An AG so near the acceptor's own does not end the zone (Gooding et al. 2006)."""
_DECAY_RULE = 50


class UpstreamBranchpoint(ExonFeature):
    """The best branchpoint of the intron before the exon."""

    name = "upstream_branchpoint"
    needs = ("branchpoints",)
    columns = (
        Column(
            "branchpoint_offset", int, "The upstream intron's best branchpoint, in nt from the exon"
        ),
        Column("branchpoint_score", float, "That branchpoint's score"),
    )

    def transform(self, batch: Batch) -> np.ndarray:
        if (offsets := self.needed("branchpoints").offsets) is None:
            return np.full((len(batch), 2), np.nan)
        scores = self.needed_scores("branchpoints", batch.upstream)
        best = np.fmax(scores, -np.inf).argmax(axis=1)
        score = scores[np.arange(len(batch)), best]
        return np.column_stack([np.where(np.isnan(score), np.nan, offsets.start + best), score])


class ExclusionZoneLength(ExonFeature):
    """How far upstream of the acceptor there is no other AG: a branchpoint may lie that far."""

    name = "ag_exclusion_zone"
    columns = (
        Column(
            "ag_exclusion_zone",
            int,
            "nt from the exon back to the nearest AG beyond the last 12, or to the intron's start",
        ),
    )

    def transform(self, batch: Batch) -> np.ndarray:
        introns, zone = batch.upstream, np.full(len(batch), np.nan)
        rows, near, far = np.flatnonzero(introns.present), _IGNORED, 96
        while len(rows):
            codes = introns.take(rows).window("acceptor", -far, -near, clip=True, lenient=True)
            pairs = kmers(codes, 2)[:, ::-1]
            ends_zone = (pairs == 4 * A + G) | (pairs == 16)
            is_found, first = ends_zone.any(axis=1), ends_zone.argmax(axis=1)
            is_unknown = codes[np.arange(len(rows)), -2 - first] == N
            found = np.minimum(near + first + 2, introns.length[rows])
            zone[rows[is_found]] = np.where(is_unknown, np.nan, found)[is_found]
            rows, near, far = rows[~is_found], far - 1, 4 * far
        return zone[:, None]


class SkippingEffect(ExonFeature):
    """Where the exon lies in its main transcript, and what leaving it out would do."""

    name = "skipping_effect"
    columns = (
        Column(
            "skipping",
            str,
            "What leaving it out does: keeps_frame, shifts_frame, loses_start, loses_stop, "
            "removes_premature_stop or no_cds",
        ),
        Column(
            "mrna_region",
            str,
            "cds, utr5, utr3, a mix such as utr5_cds, or noncoding if its transcript has no CDS",
        ),
    )

    def transform(self, batch: Batch) -> dict[str, Any]:
        first, start, end = (
            batch.column(f"mrna_{n}") for n in ("position", "cds_start", "cds_end")
        )
        stop, is_unknown = first + batch.length, np.isnan(batch.column("coding_share"))
        has_cds = (first < end) & (start < stop)
        has_start, has_stop = has_cds & (first < start + 3), has_cds & (end - 3 < stop)
        is_decayed = batch.column("mrna_last_junction") - end > _DECAY_RULE
        is_spare = is_decayed | (batch.column("skipped_in_annotation") == 1)
        effects = {
            None: is_unknown,
            "no_cds": ~has_cds,
            "loses_start": has_start,
            "removes_premature_stop": has_stop & is_spare & (batch.column("cds_follows") == 1),
            "loses_stop": has_stop,
            "keeps_frame": batch.length % 3 == 0,
            "shifts_frame": ~is_unknown,
        }
        has_utr5, has_utr3 = first < start, end < stop
        regions = {
            None: is_unknown,
            "noncoding": np.isnan(start),
            "utr5_cds_utr3": has_utr5 & has_utr3,
            "utr5_cds": has_utr5 & has_cds,
            "cds_utr3": has_utr3 & has_cds,
            "utr5": has_utr5,
            "utr3": has_utr3,
            "cds": has_cds,
        }
        return {"skipping": _first_that_holds(effects), "mrna_region": _first_that_holds(regions)}


def _first_that_holds(cases: dict[str | None, np.ndarray]) -> np.ndarray:
    return np.array(list(cases), object)[np.argmax(list(cases.values()), axis=0)]


FEATURES = [UpstreamBranchpoint, ExclusionZoneLength, SkippingEffect]
