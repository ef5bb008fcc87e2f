"""`annotate`: a genome and its annotation in, tracks out."""

import json
import logging
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from spliceanno.commands.extras import Extras, extra_files
from spliceanno.contract.registry import PredictorSpec
from spliceanno.engine.executors import cluster
from spliceanno.engine.lineup import Choice, Lineup
from spliceanno.engine.run import run_job
from spliceanno.engine.summary import log_models, log_tracks, summarise
from spliceanno.engine.tasks import Job, versions_of
from spliceanno.errors import UsageError
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.reference import open_reference
from spliceanno.outputs import bigfiles, folder
from spliceanno.outputs.assembly import Writer
from spliceanno.outputs.hub import ucsc_assembly
from spliceanno.outputs.track import Result, Track
from spliceanno.settings import (
    BATCH_SIZE,
    Cores,
    Junctions,
    Outputs,
    PathLike,
    Plugins,
    Reading,
    Selection,
    Species,
    check_range,
    listed,
    with_settings,
    words,
)

log = logging.getLogger("spliceanno")


@with_settings
def annotate(
    genome: PathLike,
    annotation: PathLike,
    output: PathLike | None = None,
    *,
    predictors: PredictorSpec | Iterable[PredictorSpec] = (),
    features: str | Iterable[str] = (),
    min_score: float | None = None,
    scheduler: Any = None,
    batch_size: int = BATCH_SIZE,
    keep_tracks: bool = True,
    kind: Species,
    rna: Junctions,
    selection: Selection,
    reading: Reading,
    outputs: Outputs,
    extensions: Plugins,
    cores: Cores,
) -> Result:
    """Score the introns and internal exons of an annotation.

    With `output`, the tracks and `summary.json` replace that folder's last run. The result holds
    the tracks as columns unless `keep_tracks` is false. `scheduler` is the address of a Dask
    scheduler, or a `Client`. The other arguments are the command's options.
    """
    check_range("batch_size", batch_size, 1)
    if output is None and (scheduler or outputs.need_a_folder):
        raise UsageError("bgzip, hub, merge, report, multiqc and scheduler need an output folder.")
    if outputs.merge and (str(annotation) == "-" or Path(annotation).is_fifo()):
        raise UsageError("--merge reads the annotation again, so it must be a file, not a pipe.")
    extensions.plugins = list(map(_absolute, extensions.plugins))
    choice = Choice(list(map(_absolute, listed(predictors))), words(features), extensions)
    lineup = Lineup(choice)
    if all(predictor.score_range is None for predictor in lineup.models.as_given):
        check_range("min_score", min_score, 0, 1)
    inputs: list[object] = [genome, annotation, reading.aliases, outputs.rename_contigs]
    inputs += [*choice.predictors, *extensions.plugins, *rna.junctions]

    with ExitStack() as stack:
        target = Path(stack.enter_context(TemporaryDirectory()) if output is None else output)
        staging = stack.enter_context(folder.staging_folder(target))
        formats = () if output is None else outputs.all_formats
        writer = Writer(
            staging, formats, outputs.bgzip, keep_tracks or outputs.report or outputs.merge
        )
        planned = [
            file
            for name in filter(None, lineup.track_names)
            for file in writer.text_files(name).values()
        ]
        folder.check_replaceable(target, planned + extra_files(outputs), inputs)
        pool = stack.enter_context(cluster(scheduler)) if scheduler is not None else None

        indexed = Genome.open(genome)
        is_for_ucsc = outputs.hub and ucsc_assembly(outputs.assembly, indexed)
        new_names = outputs.rename_contigs or ("ucsc" if is_for_ucsc else None)
        reference = open_reference(
            indexed, annotation, selection, reading, cores.count, new_names, rna
        )
        if writer.has_big_files:
            bigfiles.check_contigs(reference.contigs())
        lineup.look_at(reference, kind.species)
        log_models(lineup.plugins())
        writer.write_table("transcripts", 0, reference.loci.transcripts)
        if reference.junctions:
            writer.write_table("junctions", 0, reference.junctions.table)
        job = Job(
            reference.genome.fasta,
            lineup.for_workers(staging),
            versions_of(lineup),
            writer,
            reference.loci.regions,
            reading.min_intron,
            rna.min_reads,
            min_score,
            batch_size,
        )
        totals = run_job(job, lineup, reference, cores.count, pool)

        given: dict[str, Any] = {"genome": str(genome), "annotation": str(annotation)}
        given |= {"species": kind.species}
        given |= {"selection": vars(selection)} | (vars(rna) if rna.junctions else {})
        summary = summarise(job, lineup, reference.summary, totals, given)
        name = outputs.name or target.resolve().name
        Extras(outputs, name, summary, lineup, writer, reference, cores.count).write()
        summary["files"] = writer.finished_files()
        (staging / folder.SUMMARY).write_text(json.dumps(summary, indent=2, default=str) + "\n")
        parts = len(reference.loci.cuts())
        tracks = {
            track: Track(pa.concat_tables(writer.tables(track, parts, mapped=False)))
            for track in (totals if keep_tracks else ())
        }
        folder.publish(staging, target, summary["files"], inputs)
    log_tracks(summary, writer.has_big_files)
    for default in lineup.defaults_left_out():
        log.info("%s did not run; to have it too, add -p %s", default.track, default.name)
    return Result(tracks, summary)


def _absolute(spec: Any) -> Any:
    """A file as every worker can find it; a name or an object as it is."""
    is_file = isinstance(spec, str | Path) and Path(spec).suffix and os.path.isfile(spec)
    return Path(spec).absolute() if is_file else spec
