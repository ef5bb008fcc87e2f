"""One task of `variants`: a block of records in, and its share of every output back."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from spliceanno.contract.registry import PredictorSpec, Registry
from spliceanno.engine.models import Models
from spliceanno.engine.variants.scorer import AlleleScorer, comparisons_of
from spliceanno.engine.variants.shortlist import Shortlist
from spliceanno.engine.variants.tables import details_table, joined_table, vcf_fields
from spliceanno.engine.variants.totals import BlockTally
from spliceanno.inputs.reference import Reference
from spliceanno.inputs.vcf import Header, VariantBlock
from spliceanno.outputs import text
from spliceanno.outputs.annotated_vcf import Findings, new_info
from spliceanno.outputs.variant_file import records_as
from spliceanno.settings import Plugins


class Wanted(NamedTuple):
    header: Header
    rows: str | None
    """`tsv`, or a form that `records_as` takes; None without an output."""
    tables: bool
    shortlist: Shortlist | None


class Done(NamedTuple):
    tally: BlockTally
    rows: bytes
    tables: dict[str, pa.Table]
    """Without their rows, unless those are wanted."""
    shortlisted: pa.Table | None


@dataclass
class BlockWork:
    scorer: AlleleScorer
    wanted: Wanted

    def __call__(self, data: bytes) -> Done:
        wanted, block = self.wanted, VariantBlock(data, self.wanted.header)
        scored = self.scorer.score(block)
        pairs, tables, rows = list(zip(scored.verdicts, scored.comparers, strict=True)), {}, b""
        if wanted.tables or wanted.rows == "tsv":
            tables["variants"] = joined_table(block, scored.verdicts, scored.comparers)
        if wanted.tables:
            tables |= {c.predictor.name: details_table(block, v, c) for v, c in pairs[1:]}
        if wanted.rows == "tsv":
            rows = bytes(text.tsv_rows(tables["variants"]))
        elif wanted.rows:
            findings = [Findings(v.fields, c.details_field, v.allele, v.table) for v, c in pairs]
            records, info = new_info(block, findings)
            rows = records_as(wanted.rows, block, records, info, vcf_fields(scored.comparers))
        if not wanted.tables:
            tables = {name: table.schema.empty_table() for name, table in tables.items()}
        shortlisted = wanted.shortlist.rows(scored) if wanted.shortlist else None
        return Done(BlockTally.of(scored), rows, tables, shortlisted)


def work_of_worker(
    specs: Sequence[PredictorSpec],
    extensions: Plugins,
    settled: Mapping[str, str | Path],
    reference: Reference,
    wanted: Wanted,
) -> BlockWork:
    """With plugins and open files of its own: a forked process shares its parent's offsets."""
    registry = Registry(extensions.plugins, extensions.options)
    comparisons = comparisons_of(Models(registry, specs, settled).chosen(), registry)
    own = replace(reference, genome=copy(reference.genome))
    return BlockWork(AlleleScorer(comparisons, own), wanted)
