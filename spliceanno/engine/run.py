"""Running a job's tasks and putting their parts together."""

from concurrent.futures import Executor
from contextlib import nullcontext
from functools import partial

from tqdm import tqdm

from spliceanno.engine.executors import in_order, local_pool, one_thread_each
from spliceanno.engine.lineup import Lineup
from spliceanno.engine.tasks import Job, Tally, run_part, run_part_on_worker
from spliceanno.inputs.reference import Reference


def run_job(
    job: Job,
    lineup: Lineup,
    reference: Reference,
    threads: int,
    cluster: Executor | None,
) -> dict[str, Tally]:
    """Write every track into the job's folder; return what became of the elements."""
    cuts, contigs, genome = reference.loci.cuts(), reference.contigs(), reference.genome
    workers = min(threads, len(cuts))
    local = cluster is None and workers > 1
    with one_thread_each(), local_pool(workers) if local else nullcontext(cluster) as pool:
        task = partial(run_part_on_worker, job)
        if pool is None:
            task = partial(run_part, job, job.row_maker(lineup, genome))
        results = in_order(pool, [partial(task, part, *cut) for part, cut in enumerate(cuts)])
        totals: dict[str, Tally] = {}
        bar = tqdm(results, "annotating", len(cuts), leave=False, disable=None, unit="part")
        for part, tallies in enumerate(bar):
            for layout in lineup.layouts:
                tally = tallies[layout.name]
                job.writer.append_part(part, len(cuts), layout, tally.columns, contigs)
                totals.setdefault(layout.name, Tally(tally.columns)).add(tally)
        list(in_order(pool, job.writer.finishing_steps(lineup.layouts, len(cuts), contigs)))
    return totals
