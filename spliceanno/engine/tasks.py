"""One task: a range of loci in, parts of every track out. It carries only paths and numbers."""

import gc
import threading
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from spliceanno.contract.plugin import digest
from spliceanno.engine.executors import one_thread_each
from spliceanno.engine.lineup import Choice, Lineup
from spliceanno.engine.track_rows import RowMaker
from spliceanno.errors import PluginError, SpliceannoError
from spliceanno.inputs.annotation.splicing import Splicing
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.junctions.counts import JunctionCounts, Keys
from spliceanno.outputs.assembly import Writer
from spliceanno.version import __version__

_worker = threading.local()


@dataclass(frozen=True)
class Job:
    """What the tasks of one run share. The writer's folder holds the table `transcripts`, and
    perhaps `junctions`."""

    fasta: Path
    choice: Choice
    versions: list[str]
    writer: Writer
    regions: np.ndarray | None
    min_intron: int
    min_reads: int
    min_score: float | None
    batch_size: int
    version: str = __version__

    def row_maker(self, lineup: Lineup, genome: Genome) -> RowMaker:
        signal = "bigwig" in self.writer.formats
        return RowMaker(lineup.plans, genome, self.batch_size, self.min_score, signal)


@dataclass
class Tally:
    """What became of the elements of one track."""

    columns: list[str]
    scored: int = 0
    rows: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    calls: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        self.scored += other.scored
        self.rows += other.rows
        self.skipped += other.skipped
        self.calls += other.calls


def versions_of(lineup: Lineup) -> list[str]:
    """Enough to tell whether two machines would score alike."""
    return [
        f"{plugin.name} {lineup.registry.package_of(plugin).version} {digest(plugin)[:16]}"
        for plugin in lineup.plugins()
    ]


def run_part(job: Job, maker: RowMaker, part: int, first: int, stop: int) -> dict[str, Tally]:
    gc.collect(1)  # the last task's arrays hang on a few cycles, too few to start a collection
    transcripts = job.writer.read_table("transcripts", 0).slice(first, stop - first)
    tallies, counts = {}, None
    if job.choice.sample_groups is not None:
        table = job.writer.read_table("junctions", 0)
        counts = JunctionCounts(table, Keys(maker.genome.lengths), job.min_reads)
    for made in maker.parts(Splicing(transcripts, job.min_intron, job.regions, counts)):
        name, table = made.layout.name, made.table
        job.writer.write_part(part, made.layout, table)
        for strand, signal in made.signal.items():
            job.writer.write_table(f"{name}.{strand}", part, signal)
        tallies[name] = Tally(table.column_names, made.scored, len(table), made.skipped)
        for call in (
            pc.value_counts(table["call"]).to_pylist() if "call" in table.column_names else ()
        ):
            tallies[name].calls[call["values"] or "no_call"] = call["counts"]
    return tallies


def run_part_on_worker(job: Job, part: int, first: int, stop: int) -> dict[str, Tally]:
    if getattr(_worker, "folder", None) != job.writer.folder:
        _worker.maker = job.row_maker(_same_lineup(job), Genome(job.fasta))
        _worker.folder = job.writer.folder
    with one_thread_each():
        return run_part(job, _worker.maker, part, first, stop)


def _same_lineup(job: Job) -> Lineup:
    advice = "Give every worker the same packages and files as this machine."
    if not (job.writer.folder.is_dir() and job.fasta.exists()):
        raise SpliceannoError(
            f"a worker cannot see {job.writer.folder.parent} or {job.fasta}. The output, the "
            "genome and SPLICEANNO_CACHE must be on a file system that all workers share."
        )
    if job.version != __version__:
        raise PluginError(f"a worker has spliceanno {__version__}, not {job.version}. {advice}")
    try:
        lineup = Lineup(job.choice)
        versions = versions_of(lineup)
    except (SpliceannoError, OSError) as error:
        raise PluginError(f"on a worker: {error} {advice}") from error
    for theirs, ours in zip_longest(versions, job.versions):
        if theirs != ours:
            raise PluginError(f"a worker has another model version: {theirs}, not {ours}. {advice}")
    return lineup
