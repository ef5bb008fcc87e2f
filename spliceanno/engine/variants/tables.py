"""What verdicts become: tables for TSV and Python, and fields of a VCF."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from spliceanno.contract.columns import Column
from spliceanno.engine.variants.comparer import Comparer, Verdict
from spliceanno.inputs.vcf import VariantBlock
from spliceanno.outputs.annotated_vcf import Field


def details_table(block: VariantBlock, verdict: Verdict, comparer: Comparer) -> pa.Table:
    """One row per allele and element."""
    strand = comparer.listing.table["strand"].take(verdict.entry)
    columns = allele_columns(block, verdict.allele)
    place = {name: columns.pop(name) for name in ("chrom", "start", "end")}
    own = dict(zip(verdict.table.column_names, verdict.table.columns, strict=True))
    return pa.table(place | {"strand": strand} | columns | own)


def allele_columns(block: VariantBlock, allele: np.ndarray) -> dict[str, pa.Array]:
    record = block.record[allele]
    return {
        "chrom": pa.array(block.contigs, pa.string()).take(block.contig[record]),
        "start": pa.array(block.start[record]),
        "end": pa.array(block.end[record]),
        "id": block.shown(block.lines.field(block.rows, 2)).take(record),
        "ref": block.shown(block.ref).take(record),
        "allele": block.shown(block.alt).take(allele),
    }


def joined_table(
    block: VariantBlock, verdicts: Sequence[Verdict], comparers: Sequence[Comparer]
) -> pa.Table:
    """The first predictor's rows, with the others' fields; and a row for what only they reach."""
    first, *others = verdicts
    table = details_table(block, first, comparers[0])
    if not others:
        return table
    allele, strand = np.concatenate([v.allele for v in others]), []
    for verdict, comparer in zip(others, comparers[1:], strict=True):
        strand += comparer.listing.table["strand"].take(verdict.entry).chunks
    allele, row = np.unique(allele, return_index=True)
    is_new = ~np.isin(allele, first.allele)
    more = allele_columns(block, allele[is_new])
    more["strand"] = pa.chunked_array(strand, pa.string()).take(row[is_new])
    more["reason"] = pa.repeat(comparers[0].comparison.out_of_reach, is_new.sum())
    allele = np.append(first.allele, allele[is_new])
    order = np.argsort(allele, kind="stable")
    table = pa.concat_tables([table, pa.table(more)], promote_options="default").take(order)
    for verdict in others:
        for name, values in verdict.fields.items():
            table = table.append_column(name.lower(), values.take(allele[order]))
    return table


def vcf_fields(comparers: Sequence[Comparer]) -> list[Field]:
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
