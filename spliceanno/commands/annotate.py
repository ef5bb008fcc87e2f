"""`annotate`: a genome and its annotation in, tracks out."""

import json
import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from spliceanno.commands.arguments import Names, check_range, listed, selection_of, words
from spliceanno.contract.registry import Options, PluginSpec, PredictorSpec
from spliceanno.engine.executors import cluster, thread_count
from spliceanno.engine.lineup import Choice, Lineup
from spliceanno.engine.run import run_job
from spliceanno.engine.scoring import BATCH_SIZE
from spliceanno.engine.summary import log_models, log_tracks, summarise
from spliceanno.engine.tasks import Job
from spliceanno.errors import UsageError
from spliceanno.inputs.files import PathLike
from spliceanno.inputs.reference import open_reference
from spliceanno.outputs import bigfiles, folder
from spliceanno.outputs.assembly import Writer
from spliceanno.outputs.hub import assembly_name, hub_text
from spliceanno.outputs.multiqc import multiqc_section
from spliceanno.outputs.track import Track


@dataclass(frozen=True)
class Result:
    """The tracks by name, and what `summary.json` holds."""

    tracks: dict[str, Track]
    summary: dict[str, Any]

    def __getitem__(self, track: str) -> Track:
        return self.tracks[track]


def annotate(
    genome: PathLike,
    annotation: PathLike,
    output: PathLike | None = None,
    *,
    predictors: PredictorSpec | Iterable[PredictorSpec] = (),
    features: Names = (),
    formats: Names = ("bed", "gff3"),
    min_score: float | None = None,
    min_intron: int = 20,
    region: Names = (),
    gene: Names = (),
    biotype: Names = (),
    tag: Names = (),
    attribute: Names = (),
    aliases: PathLike | None = None,
    rename_contigs: PathLike | None = None,
    build_check: bool = True,
    bgzip: bool = False,
    hub: bool = False,
    assembly: str | None = None,
    email: str = "none@example.org",
    report: bool = False,
    multiqc: bool = False,
    name: str | None = None,
    plugins: PluginSpec | Iterable[PluginSpec] = (),
    options: Options | None = None,
    threads: int | None = None,
    scheduler: Any = None,
    batch_size: int = BATCH_SIZE,
    keep_tracks: bool = True,
) -> Result:
    """Score the introns and internal exons of an annotation.

    With `output`, the tracks and `summary.json` replace that folder's last run. The result holds
    the tracks as columns unless `keep_tracks` is false. `scheduler` is the address of a Dask
    scheduler, or a `Client`. The other arguments are the command's options.
    """
    check_range("min_score", min_score, 0, 1)
    check_range("min_intron", min_intron, 1)
    check_range("batch_size", batch_size, 1)
    if output is None and (bgzip or hub or report or multiqc or scheduler):
        raise UsageError("bgzip, hub, report, multiqc and scheduler need an output folder.")
    threads = thread_count(threads)
    choice = Choice(
        [_absolute(spec) for spec in listed(predictors)],
        words(features),
        [_absolute(spec) for spec in listed(plugins)],
        options or {},
    )
    lineup = Lineup(choice)
    selection = selection_of(region, gene, biotype, tag, attribute)
    formats = [word.lower() for word in words(formats)] + ["bigbed", "bigwig"] * hub
    inputs = [genome, annotation, aliases, rename_contigs, *choice.predictors, *choice.plugins]

    with ExitStack() as stack:
        target = Path(stack.enter_context(TemporaryDirectory()) if output is None else output)
        staging = stack.enter_context(folder.staging_folder(target))
        wanted = () if output is None else tuple(dict.fromkeys(formats))
        writer = Writer(staging, wanted, bgzip, keep_tracks or report)
        planned = [file for layout in lineup.layouts for file in writer.text_files(layout).values()]
        planned += ["report.html"] * report + ["hub.txt"] * hub
        folder.check_replaceable(target, planned, inputs)
        pool = stack.enter_context(cluster(scheduler)) if scheduler is not None else None

        reference = open_reference(
            genome,
            annotation,
            selection,
            aliases=aliases,
            rename_contigs=rename_contigs or ("ucsc" if hub else None),
            build_check=build_check,
            threads=threads,
        )
        contigs, cuts = reference.contigs(), reference.loci.cuts()
        if writer.has_big_files:
            bigfiles.check_contigs(contigs)
        if hub:
            assembly = assembly_name(assembly, set(reference.genome.lengths.tolist()))
        log_models(lineup.predictors.values())
        writer.write_table("transcripts", 0, reference.loci.transcripts)
        job = Job(
            reference.genome.fasta,
            choice,
            lineup.models(),
            writer,
            reference.loci.regions,
            min_intron,
            min_score,
            batch_size,
        )
        totals = run_job(job, lineup, reference.genome, cuts, contigs, threads, pool)

        name = name or target.resolve().name
        given = {"genome": str(genome), "annotation": str(annotation), "selection": vars(selection)}
        summary = summarise(job, lineup, reference.summary, totals, given)
        if hub:
            text = hub_text(name, str(assembly), email, lineup.layouts, writer.finished_files())
            (staging / "hub.txt").write_text(text, "utf-8")
        if multiqc:
            (staging / "spliceanno_mqc.json").write_text(multiqc_section(name, summary))
        if report:
            from spliceanno.outputs.report import write_report

            shown = {
                layout: (predictor, writer.tables(layout.name, len(cuts)))
                for layout, predictor in lineup.predictors.items()
            }
            write_report(staging / "report.html", name, summary, shown, reference)
        summary["files"] = writer.finished_files()
        (staging / folder.SUMMARY).write_text(json.dumps(summary, indent=2) + "\n")
        tracks = {
            track: Track(pa.concat_tables(writer.tables(track, len(cuts), mapped=False)))
            for track in (totals if keep_tracks else ())
        }
        folder.publish(staging, target, summary["files"], inputs)
    log_tracks(summary, writer.has_big_files)
    return Result(tracks, summary)


def _absolute(spec: Any) -> Any:
    """A file as every worker can find it; a name or an object as it is."""
    is_file = isinstance(spec, str | Path) and Path(spec).suffix and os.path.isfile(spec)
    return Path(spec).absolute() if is_file else spec
