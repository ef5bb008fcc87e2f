"""The account of a run: `summary.json`, and its few lines in the log."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from spliceanno.contract.predictor import Predictor
from spliceanno.engine.lineup import Lineup
from spliceanno.engine.tasks import Job, Tally

SUMMARY_VERSION = 1
_ELEMENTS = {"intron": "introns", "exon": "internal exons", "position": "3' splice sites"}

log = logging.getLogger("spliceanno")


def summarise(
    job: Job,
    lineup: Lineup,
    annotation: dict[str, Any],
    totals: Mapping[str, Tally],
    inputs: dict[str, Any],
) -> dict[str, Any]:
    tracks = {}
    for layout in lineup.layouts:
        tally = totals[layout.name]
        tracks[layout.name] = {
            "elements": _ELEMENTS[layout.kind],
            "read": tally.scored + tally.skipped.total(),
            "scored": tally.scored,
            "skipped": dict(sorted(tally.skipped.items())),
            "rows": tally.rows,
        }
        if layout.predictor:
            overridden = layout.kind == "position" and job.min_score is not None
            threshold = job.min_score if overridden else layout.threshold
            tracks[layout.name] |= {"predictor": layout.predictor, "threshold": threshold}
    return {
        "summary_version": SUMMARY_VERSION,
        "spliceanno": job.version,
        "inputs": inputs | {"min_intron": job.min_intron},
        "models": job.models,
        "annotation": annotation,
        "tracks": tracks,
    }


def log_models(predictors: Iterable[Predictor]) -> None:
    trained = [f"{p.name} ({p.about['species']})" for p in predictors if p.about.get("species")]
    if trained:
        log.info("models, and the species that they were trained on: %s", ", ".join(trained))


def reasons(skipped: Mapping[str, int]) -> str:
    counts = ", ".join(f"{count:,} {reason}" for reason, count in sorted(skipped.items()))
    return f" (skipped: {counts})" if counts else ""


def log_tracks(summary: dict[str, Any], big_formats: bool) -> None:
    for name, track in summary["tracks"].items():
        counts = "{rows:,} rows from {scored:,} of {read:,} {elements}".format(**track)
        log.info("%s: %s%s", name, counts, reasons(track["skipped"]))
        if big_formats and not track["rows"]:
            log.warning("%s has no rows, so it has no bigBed or bigWig file", name)
