"""`variants`: a VCF in, and each predictor's fields added to it."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from spliceanno.atomic import check_outputs, writing
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import PredictorSpec, Registry
from spliceanno.engine.executors import map_in_processes, one_thread_each
from spliceanno.engine.lineup import describe_models
from spliceanno.engine.models import Models
from spliceanno.engine.summary import SUMMARY_VERSION, log_models
from spliceanno.engine.variants.blocks import BlockWork, Done, Wanted, work_of_worker
from spliceanno.engine.variants.scorer import (
    AlleleScorer,
    comparisons_of,
    variant_models,
)
from spliceanno.engine.variants.shortlist import Shortlist
from spliceanno.engine.variants.tables import vcf_fields
from spliceanno.engine.variants.totals import Totals
from spliceanno.errors import UsageError, bad_line
from spliceanno.inputs.lines import BadLine
from spliceanno.inputs.reference import open_reference
from spliceanno.inputs.typed_variants import open_variants
from spliceanno.inputs.vcf import VariantBlock
from spliceanno.outputs import text
from spliceanno.outputs.annotated_vcf import header_text
from spliceanno.outputs.track import Result, Track
from spliceanno.outputs.variant_file import VariantFile, output_format
from spliceanno.settings import (
    Cores,
    PathLike,
    Plugins,
    Reading,
    Selection,
    Species,
    listed,
    with_settings,
)
from spliceanno.version import __version__

log = logging.getLogger("spliceanno")


@with_settings
def score_variants(
    genome: PathLike,
    annotation: PathLike,
    vcf: PathLike | Iterable[str],
    output: PathLike | None = None,
    *,
    format: str | None = None,
    summary: PathLike | None = None,
    shortlist: PathLike | None = None,
    threshold: float | None = None,
    predictor: PredictorSpec | Iterable[PredictorSpec] | None = None,
    keep_tracks: bool = True,
    kind: Species,
    selection: Selection,
    reading: Reading,
    extensions: Plugins,
    cores: Cores,
) -> Result:
    """Score every allele in a predictor's reach, and copy the VCF to `output` with their fields.

    In place of a file, `vcf` may be variants in HGVS or as `chr-pos-ref-alt`.

    The result's track `variants` has one row per allele and element of the first predictor, with
    the other predictors' fields. Each of those also has a track of its own rows, under its name.
    """
    registry = Registry(extensions.plugins, extensions.options)
    models = variant_models(registry, listed(predictor))
    inputs = [
        genome,
        annotation,
        *listed(vcf),
        reading.aliases,
        *listed(predictor),
        *extensions.plugins,
    ]
    check_outputs([output, summary, shortlist], inputs)
    if threshold is not None and shortlist is None:
        raise UsageError("a threshold is for the shortlist: name its file with --shortlist.")
    opened = cache(partial(open_reference, genome, annotation, selection, reading, cores.count))
    with VariantFile(output, output_format(output, format)) as file:
        with (
            open_variants(listed(vcf), file.bcf_copy, opened) as (header, blocks),
            one_thread_each(),
        ):
            reference, name = opened(), listed(vcf)[0]
            models.look_at(reference.sample, kind.species)
            log_models(predictors := models.chosen())
            totals = Totals(name, reference, reading.build_check, header.lines_in_file)
            try:
                ahead = list(islice(blocks, 2)) or [b"\n"]
                first = VariantBlock(ahead[0], header)
                scorer = AlleleScorer(comparisons_of(predictors, registry), reference, first)
                comparers, parts = scorer.comparers(), []
                listing = Shortlist.of(comparers, header, threshold) if shortlist else None
                work = BlockWork(scorer, Wanted(header, file.rows_as(header), keep_tracks, listing))
                workers = cores.count if len(ahead) > 1 else 1
                with _results(work, chain(ahead, blocks), models, extensions, workers) as results:
                    for done in results:
                        totals.add(done.tally)
                        file.add(done.rows)
                        parts.append(done._replace(rows=b""))
            except BadLine as fault:
                raise bad_line(name, totals.lines + fault.index + 1, fault.problem) from None
        account: dict[str, Any] = {"summary_version": SUMMARY_VERSION, "spliceanno": __version__}
        account |= {"predictor": predictors[0].name, "species": predictors[0].about.get("species")}
        account |= totals.summary(comparers) | {"models": describe_models(predictors, registry)}
        fields, made_by = (
            vcf_fields(comparers),
            " ".join([__version__, *(p.name for p in predictors)]),
        )
        if file.format == "tsv":
            file.finish(
                text.header("tsv", parts[0].tables["variants"].column_names, {}), cores.count
            )
        elif file.rows_as(header) == "info":
            file.finish_from_bcf(fields, made_by, cores.count)
        else:
            file.finish(header_text(header, totals.contigs, fields, made_by), cores.count)
    if summary is not None:
        with writing(Path(summary)) as json_file:
            json_file.write(json.dumps(account, indent=2, default=str).encode() + b"\n")
    totals.log(comparers)
    if listing and shortlist:
        listing.write(Path(shortlist), [part.shortlisted for part in parts])
    tracks = {
        name: Track(pa.concat_tables(part.tables[name] for part in parts))
        for name in (parts[0].tables if keep_tracks else ())
    }
    return Result(tracks, account)


@contextmanager
def _results(
    work: BlockWork, blocks: Iterable[bytes], models: Models, extensions: Plugins, workers: int
) -> Iterator[Iterator[Done]]:
    # A worker could not make the user's object again, nor share the index of all loci.
    has_objects = any(isinstance(spec, Predictor) for spec in models.specs)
    if workers == 1 or has_objects or work.scorer.holds_all:
        yield map(work, blocks)
        return
    with TemporaryDirectory() as folder:
        settled = models.settled(lambda key, _: Path(folder, f"{key}.model"))
        reference = replace(work.scorer.reference)  # without its sample, which cannot be pickled
        shared = (models.specs, extensions, settled, reference, work.wanted)
        with map_in_processes(
            partial(work_of_worker, *shared), blocks, workers, Path(folder)
        ) as results:
            yield results
