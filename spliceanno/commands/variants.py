"""`variants`: a VCF in, and each predictor's fields added to it."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from spliceanno.atomic import check_outputs, writing
from spliceanno.contract.columns import Column
from spliceanno.contract.registry import PredictorSpec, Registry
from spliceanno.engine.executors import one_thread_each
from spliceanno.engine.lineup import describe_models
from spliceanno.engine.models import usable_threads
from spliceanno.engine.summary import SUMMARY_VERSION, log_models
from spliceanno.engine.variants.comparer import Comparer
from spliceanno.engine.variants.scorer import (
    AlleleScorer,
    ScoredBlock,
    comparisons_of,
    variant_models,
)
from spliceanno.engine.variants.shortlist import Shortlist
from spliceanno.engine.variants.tables import details_table, joined_table
from spliceanno.engine.variants.totals import Totals
from spliceanno.errors import UsageError, bad_line
from spliceanno.inputs.lines import BadLine, map_in_threads
from spliceanno.inputs.reference import open_reference
from spliceanno.inputs.typed_variants import open_variants
from spliceanno.inputs.vcf import Header, VariantBlock
from spliceanno.outputs import text
from spliceanno.outputs.annotated_vcf import Field, Findings, header_text, new_info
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


class _Done(NamedTuple):
    scored: ScoredBlock
    tables: dict[str, pa.Table]
    rows: bytes | memoryview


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
                only = VariantBlock(ahead[0], header) if len(ahead) == 1 else None
                scorer = AlleleScorer(comparisons_of(predictors, registry), reference, only)
                threads = usable_threads(predictors, cores.count)
                tables: list[dict[str, pa.Table]] = []
                listing = Shortlist(scorer.comparers, header, threshold) if shortlist else None
                for done in _scored(
                    chain(ahead, blocks), header, scorer, file, keep_tracks, threads
                ):
                    totals.add(done.scored)
                    tables.append(done.tables if keep_tracks or not tables else {})
                    file.add(done.rows)
                    if listing:
                        listing.add(done.scored)
            except BadLine as fault:
                raise bad_line(name, totals.lines + fault.index + 1, fault.problem) from None
        account: dict[str, Any] = {"summary_version": SUMMARY_VERSION, "spliceanno": __version__}
        account |= {"predictor": predictors[0].name, "species": predictors[0].about.get("species")}
        account |= totals.summary(scorer.comparers) | {
            "models": describe_models(predictors, registry)
        }
        fields, made_by = (
            _fields(scorer.comparers),
            " ".join([__version__, *(p.name for p in predictors)]),
        )
        if file.format == "tsv":
            file.finish(text.header("tsv", tables[0]["variants"].column_names, {}), cores.count)
        elif header.bcf:
            file.finish_from_bcf(fields, made_by, cores.count)
        else:
            file.finish(header_text(header, totals.contigs, fields, made_by), cores.count)
    if summary is not None:
        with writing(Path(summary)) as json_file:
            json_file.write(json.dumps(account, indent=2, default=str).encode() + b"\n")
    totals.log(scorer.comparers)
    if listing and shortlist:
        listing.write(Path(shortlist))
    names = tables[0] if keep_tracks else ()
    return Result(
        {name: Track(pa.concat_tables(t[name] for t in tables)) for name in names}, account
    )


def _scored(
    blocks: Iterable[bytes],
    header: Header,
    scorer: AlleleScorer,
    file: VariantFile,
    keep: bool,
    threads: int,
) -> Iterator[_Done]:
    comparers, fields = scorer.comparers, _fields(scorer.comparers)

    def work(data: bytes) -> _Done:
        block, tables = VariantBlock(data, header), {}
        scored = scorer.score(block)
        pairs = list(zip(scored.verdicts, comparers, strict=True))
        if keep or file.format == "tsv":
            tables["variants"] = joined_table(block, scored.verdicts, comparers)
            tables |= {c.predictor.name: details_table(block, v, c) for v, c in pairs[1:] if keep}
        if file.output is None or file.format == "tsv":
            return _Done(scored, tables, text.tsv_rows(tables["variants"]) if file.output else b"")
        findings = [Findings(v.fields, c.details_field, v.allele, v.table) for v, c in pairs]
        return _Done(
            scored, tables, file.records(header, block, *new_info(block, findings), fields)
        )

    return map_in_threads(work, blocks, threads)


def _fields(comparers: Sequence[Comparer]) -> list[Field]:
    fields = []
    for comparer in comparers:
        comparison = comparer.comparison
        columns: dict[str, Column] = {column: column for column in comparison.columns}
        fields += [
            Field(comparison.field_name(f), "A", columns[c]) for f, c in comparison.fields.items()
        ]
        order = "|".join(["allele", *comparer.names, *columns, "reason"])
        meanings = " ".join(f"{column}: {column.description}." for column in columns.values())
        described = Column("details", str, f"Per allele and element. {meanings} Format: {order}")
        fields.append(Field(comparer.details_field, ".", described))
    return fields
