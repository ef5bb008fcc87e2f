"""`variants`: which alleles of a VCF weaken a branchpoint."""

import json
import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from spliceanno.atomic import check_outputs, writing
from spliceanno.commands.annotate import Result
from spliceanno.commands.arguments import Names, check_range, listed, selection_of
from spliceanno.contract.registry import Options, PluginSpec, PredictorSpec, Registry
from spliceanno.engine.alleles import AlleleScorer, ScoredAlleles
from spliceanno.engine.executors import one_thread_each, thread_count
from spliceanno.engine.lineup import branchpoint_predictor, usable_threads
from spliceanno.engine.summary import SUMMARY_VERSION, log_models, reasons
from spliceanno.errors import InputError, bad_line, some_of
from spliceanno.inputs.files import PathLike
from spliceanno.inputs.lines import BadLine, map_in_threads
from spliceanno.inputs.reference import Reference, open_reference
from spliceanno.inputs.vcf import VariantBlock, open_vcf
from spliceanno.outputs import text
from spliceanno.outputs.track import Track
from spliceanno.outputs.vcf import Spool, header_text, output_format
from spliceanno.version import __version__

WRONG_BUILD_SHARE = 0.4
"""Another build gives about 0.75."""
WRONG_BUILD_RECORDS = 5

log = logging.getLogger("spliceanno")


def score_variants(
    genome: PathLike,
    annotation: PathLike,
    vcf: PathLike,
    output: PathLike | None = None,
    *,
    format: str | None = None,
    summary: PathLike | None = None,
    predictor: PredictorSpec | None = None,
    min_intron: int = 20,
    region: Names = (),
    gene: Names = (),
    biotype: Names = (),
    tag: Names = (),
    attribute: Names = (),
    aliases: PathLike | None = None,
    build_check: bool = True,
    plugins: PluginSpec | Iterable[PluginSpec] = (),
    options: Options | None = None,
    threads: int | None = None,
    keep_tracks: bool = True,
) -> Result:
    """Score every allele that touches a branchpoint region, and copy the VCF to `output`.

    The result's track `variants` has one row per allele and 3' splice site.
    """
    check_range("min_intron", min_intron, 1)
    threads, file_format = thread_count(threads), output_format(output, format)
    model = branchpoint_predictor(Registry(listed(plugins), options), predictor)
    check_outputs(
        [output, summary], [genome, annotation, vcf, aliases, predictor, *listed(plugins)]
    )
    selection = selection_of(region, gene, biotype, tag, attribute)
    with Spool(output, file_format) as spool:
        with open_vcf(vcf) as (header, blocks), one_thread_each():
            reference = open_reference(
                genome,
                annotation,
                selection,
                aliases=aliases,
                build_check=build_check,
                threads=threads,
            )
            log_models([model])
            scorer = AlleleScorer(model, reference, min_intron, threads)

            def work(data: bytes) -> tuple[VariantBlock, ScoredAlleles, bytes | memoryview]:
                block = VariantBlock(data, header)
                scored = scorer.score(block)
                return block, scored, spool.rows(block, scored.table, scored.allele)

            tables, totals = [work(b"\n")[1].table], _Totals(header.lines_in_file)
            try:
                for block, scored, rows in map_in_threads(
                    work, blocks, usable_threads(model, threads)
                ):
                    totals.add(block, scored)
                    if build_check and totals.refs_checked >= 1000:
                        totals.check_build(vcf, genome)
                    tables += [scored.table] * keep_tracks
                    spool.add(rows)
            except BadLine as fault:
                raise bad_line(vcf, totals.lines + fault.index + 1, fault.problem) from None
        if build_check:
            totals.check_build(vcf, genome)
        account: dict[str, Any] = {"summary_version": SUMMARY_VERSION, "spliceanno": __version__}
        account |= {"predictor": model.name, "species": model.about.get("species")}
        account |= totals.summary(vcf, reference)
        head = header_text(header, totals.contigs, f"{__version__} {model.name}")
        spool.finish(
            text.header("tsv", tables[0].column_names, {}) if file_format == "tsv" else head,
            threads,
        )
    if summary is not None:
        with writing(Path(summary)) as file:
            file.write(json.dumps(account, indent=2).encode() + b"\n")
    counts = "{scored:,} of {alleles:,} alleles scored, in {records:,} records".format(**account)
    log.info("%s%s", counts, reasons(account["skipped"]))
    return Result({"variants": Track(pa.concat_tables(tables))} if keep_tracks else {}, account)


@dataclass
class _Totals:
    lines: int
    records: int = 0
    refs_checked: int = 0
    refs_wrong: int = 0
    alleles: Counter[str] = field(default_factory=Counter)
    contigs: dict[str, None] = field(default_factory=dict)

    def add(self, block: VariantBlock, scored: ScoredAlleles) -> None:
        self.lines += len(block.lines)
        self.records += len(block.rows)
        self.refs_checked += scored.refs_checked
        self.refs_wrong += scored.refs_wrong
        self.alleles += scored.counts
        self.contigs |= dict.fromkeys(block.contigs)

    def check_build(self, vcf: PathLike, genome: PathLike) -> None:
        if self.refs_wrong >= max(WRONG_BUILD_RECORDS, WRONG_BUILD_SHARE * self.refs_checked):
            raise InputError(
                f"REF differs from {genome} in {self.refs_wrong:,} of {self.refs_checked:,} "
                f"checked records of {vcf}. Use the build that the variants were called on."
            )

    def summary(self, vcf: PathLike, reference: Reference) -> dict[str, Any]:
        missing = [name for name in self.contigs if reference.names.match(name) is None]
        if missing and len(missing) == len(self.contigs):
            raise InputError(
                f"no contig of {vcf} ({some_of(missing)}) is in the genome "
                f"({some_of(reference.genome.names)}). Pass --aliases."
            )
        if missing:
            log.warning("the VCF's contigs %s are not in the genome", some_of(missing, 5))
        if self.refs_wrong:
            log.warning(
                "REF is not the genome's in %d of %d checked records",
                self.refs_wrong,
                self.refs_checked,
            )
        return {
            "records": self.records,
            "alleles": self.alleles.total(),
            "scored": self.alleles["scored"],
            "skipped": {name: n for name, n in sorted(self.alleles.items()) if name != "scored"},
            "refs_checked": self.refs_checked,
            "refs_wrong": self.refs_wrong,
            "contigs_missing": missing,
            "annotation": reference.summary,
        }
