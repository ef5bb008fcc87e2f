"""The alleles that reach a threshold, highest first, with their samples' genotypes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.atomic import writing
from spliceanno.engine.variants.comparer import Comparer
from spliceanno.engine.variants.scorer import ScoredBlock
from spliceanno.inputs.lines import as_text
from spliceanno.inputs.vcf import INFO, Header, VariantBlock
from spliceanno.outputs import text

_FILTER, _FORMAT = INFO - 1, INFO + 1


log = logging.getLogger("spliceanno")


@dataclass(frozen=True)
class Shortlist:
    order: list[int]
    """Of the predictors. The first one decides."""
    field: str
    threshold: float
    header: Header

    @classmethod
    def of(cls, comparers: Sequence[Comparer], header: Header, threshold: float | None) -> Self:
        """A predictor of alleles decides, or else the first one."""
        order = np.argsort([c.reach.shape.has_rows for c in comparers], kind="stable").tolist()
        comparison = comparers[order[0]].comparison
        field = comparison.field_name(next(iter(comparison.fields)))
        threshold = comparison.predictor.threshold if threshold is None else threshold
        return cls(order, field, threshold, header)

    def rows(self, scored: ScoredBlock) -> pa.Table:
        verdicts = (scored.verdicts[number] for number in self.order)
        fields = {name: values for verdict in verdicts for name, values in verdict.fields.items()}
        return _rows(scored.alleles.block, self.header, fields, self.threshold)

    def write(self, path: Path, parts: Sequence[pa.Table]) -> None:
        table = pa.concat_tables(parts).sort_by([(self.field.lower(), "descending")])
        with writing(path) as file:
            file.write(text.header("tsv", table.column_names, {}))
            file.write(text.tsv_rows(table))
        log.info("%s: %d alleles with %s from %g", path, len(table), self.field, self.threshold)


def _rows(
    block: VariantBlock, header: Header, fields: dict[str, pa.Array], threshold: float
) -> pa.Table:
    """The first of `fields` decides; each has a value per allele."""
    reaches = pc.greater_equal(next(iter(fields.values())), threshold).fill_null(False)
    allele = np.flatnonzero(reaches)
    records, record = np.unique(block.record[allele], return_inverse=True)

    def column(number: int) -> pa.Array:
        return as_text(block.lines.field(block.rows[records], number), False).take(record)

    columns = {
        "chrom": column(0),
        "pos": pa.array(block.start[block.record[allele]] + 1),
        "id": column(2),
        "ref": block.shown(block.ref.take(block.record[allele])),
        "alt": block.shown(block.alt.take(allele)),
        "alt_number": pa.array(allele - block.first_allele[block.record[allele]] + 1),
        "filter": column(_FILTER),
    } | {name.lower(): values.take(allele) for name, values in fields.items()}
    samples = header.lines[-1].rstrip().decode(errors="backslashreplace").split("\t")[_FORMAT + 1 :]
    has_genotype = pc.match_substring_regex(column(_FORMAT), "^GT(:|$)") if samples else None
    for number, sample in enumerate(samples, _FORMAT + 1):
        genotype = pc.replace_substring_regex(column(number), ":.*", "")
        columns[f"gt_{sample}"] = pc.if_else(has_genotype, genotype, None)
    return pa.table(columns)
