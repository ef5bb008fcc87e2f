"""The account of a run: `summary.json`, and its few lines in the log."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spliceanno.contract.plugin import Plugin, record
from spliceanno.contract.predictor import Predictor
from spliceanno.engine.lineup import Lineup, describe_models
from spliceanno.engine.tasks import Job, Tally
from spliceanno.inputs.annotation.splicing import UNITS

SUMMARY_VERSION = 1

log = logging.getLogger("spliceanno")


def summarise(
    job: Job,
    lineup: Lineup,
    annotation: dict[str, Any],
    totals: Mapping[str, Tally],
    inputs: dict[str, Any],
) -> dict[str, Any]:
    tracks = {}
    for plan in lineup.plans:
        layout, tally = plan.layout, totals[plan.layout.name]
        tracks[layout.name] = {
            "elements": UNITS[plan.unit],
            "read": tally.scored + tally.skipped.total(),
            "scored": tally.scored,
            "skipped": dict(sorted(tally.skipped.items())),
            "rows": tally.rows,
        }
        if layout.predictor:
            overridden = layout.per_position and job.min_score is not None
            threshold = job.min_score if overridden else layout.threshold
            tracks[layout.name] |= {"predictor": layout.predictor, "threshold": threshold}
            tracks[layout.name]["score"] = layout.descriptions["score"]
        if tally.calls:
            tracks[layout.name]["calls"] = dict(sorted(tally.calls.items()))
    return {
        "summary_version": SUMMARY_VERSION,
        "spliceanno": job.version,
        "inputs": inputs | {"min_intron": job.min_intron},
        "models": describe_models(lineup.plugins(), lineup.registry),
        "annotation": annotation,
        "tracks": tracks,
    }


def log_models(plugins: Iterable[Plugin]) -> None:
    predictors, titles = [plugin for plugin in plugins if isinstance(plugin, Predictor)], []
    for predictor in predictors:
        species, origin = predictor.about.get("species"), record(predictor).origin
        if species or origin:
            source = f" from {Path(origin).name}" if origin else ""
            titles.append(predictor.name + f" ({species})" * bool(species) + source)
    if titles:
        log.info("models, and the species that they were trained on: %s", ", ".join(titles))
    for predictor in predictors:
        if "decision" in predictor.about and not record(predictor).origin:
            log.info(
                "%s: %s", predictor.track or predictor.name, predictor.about["decision"]["reason"]
            )


def reasons(skipped: Mapping[str, int]) -> str:
    counts = ", ".join(f"{count:,} {reason}" for reason, count in sorted(skipped.items()))
    return f" (skipped: {counts})" if counts else ""


def log_tracks(summary: dict[str, Any], big_formats: bool) -> None:
    for name, track in summary["tracks"].items():
        counts = "{rows:,} rows from {scored:,} of {read:,} {elements}".format(**track)
        log.info("%s: %s%s", name, counts, reasons(track["skipped"]))
        if big_formats and not track["rows"]:
            log.warning("%s has no rows, so it has no bigBed or bigWig file", name)
