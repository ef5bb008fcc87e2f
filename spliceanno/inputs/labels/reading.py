"""Choosing the reader for the labels that the user gave."""

import logging

import numpy as np
import pyarrow as pa

from spliceanno.contract.batch import Batch
from spliceanno.contract.examples import Examples
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.shapes import shape_of
from spliceanno.errors import UsageError, bad_line
from spliceanno.inputs.labels.allele_tables import ALLELE_COLUMNS, change_batch
from spliceanno.inputs.labels.beds import bed_examples
from spliceanno.inputs.labels.inclusion import graded, levels_of_bed, levels_of_tool, on_exons
from spliceanno.inputs.labels.sequence_tables import SEQUENCE_COLUMNS, table_batch
from spliceanno.inputs.records import Records, read_fasta
from spliceanno.inputs.reference import Reference
from spliceanno.inputs.tables import Table, read_bed, read_table, table_text
from spliceanno.settings import PathLike

_FOR_BED = "For a BED file, or a table of rMATS or SUPPA, pass --genome and --annotation."

log = logging.getLogger("spliceanno")


def read_examples(
    predictor: Predictor,
    labels: PathLike | None,
    extra: PathLike | None,
    reference: Reference | None,
) -> Examples:
    if reference:
        examples = _on_genome(predictor, labels, reference)
    elif labels is None:
        raise UsageError("give LABELS, or else --genome and --annotation.")
    else:
        examples = _from_table(predictor, labels)
    if extra is not None:
        examples.extra = _sequences(predictor, extra, table_text(extra), [])[1]
    return examples


def _on_genome(predictor: Predictor, labels: PathLike | None, reference: Reference) -> Examples:
    shape = shape_of(predictor)
    if not shape.has_rows:
        raise UsageError(f"predictor {predictor.name!r} learns from a table of sequences alone.")
    unit = shape.unit if _element(predictor) == predictor.element else _element(predictor)
    batch = reference.batch(reference.splicing(), unit)
    scores_exons = (
        unit == "exon" and not shape.is_per_position and predictor.learns_from == "labels"
    )
    if reference.junctions:
        if labels is not None or not scores_exons:
            raise UsageError("--junctions stands in place of LABELS, for a predictor of exons.")
        return graded(batch, batch.column("inclusion"), batch.column("inclusion_reads"))
    if labels is not None:
        text = table_text(labels)
        levels = levels_of_tool(labels, text) if scores_exons else None
        if levels is None:
            bed = read_bed(labels, text)
            if scores_exons and predictor.classes:
                levels = levels_of_bed(bed, predictor.classes)
            if levels is None:
                return bed_examples(bed, shape, batch, reference)
        return on_exons(levels, batch, reference, labels)
    if predictor.learns_from == "labels":
        raise UsageError(f"predictor {predictor.name!r} learns from labels: give LABELS.")
    return _unlabelled(batch)


def _from_table(predictor: Predictor, path: PathLike) -> Examples:
    shape, text = shape_of(predictor), table_text(path)
    if predictor.learns_from == "intron" and text.lstrip().startswith(">"):
        records = Records(pa.concat_arrays([bases for _, bases in read_fasta(path)]), str(path))
        return _unlabelled(records.introns())
    needed = [shape.label_column] if predictor.learns_from == "labels" else []
    table, batch = _sequences(predictor, path, text, needed)
    if shape.label_column not in batch or batch.element != predictor.element:
        return _unlabelled(batch)
    if shape.is_per_position and predictor.offsets and predictor.offsets.stop <= 0:
        _refuse_positive_offsets(table, batch)
    examples = shape.from_table(batch)
    if len(examples) < len(batch):
        log.info("%d rows have no label that the predictor can use", len(batch) - len(examples))
    if "weight" in batch:
        examples.weights = np.nan_to_num(examples.batch.column("weight"), nan=1)
    return examples


def _sequences(
    predictor: Predictor, path: PathLike, text: str, more: list[str]
) -> tuple[Table, Batch]:
    if not shape_of(predictor).has_rows:
        table = read_table(path, text, [*ALLELE_COLUMNS, *more])
        return table, change_batch(table)
    element = _element(predictor)
    table = read_table(path, text, [*SEQUENCE_COLUMNS[element], *more], _FOR_BED)
    if predictor.learns_from != "labels":  # another task's classes are none of its business
        table.columns.pop("label", None)
    return table, table_batch(table, element, predictor.classes)


def _element(predictor: Predictor) -> str:
    return predictor.element if predictor.learns_from == "labels" else predictor.learns_from


def _unlabelled(batch: Batch) -> Examples:
    return Examples(batch, np.zeros(len(batch), bool))


def _refuse_positive_offsets(table: Table, batch: Batch) -> None:
    sites = zip(table.lines, batch.column("offsets"), strict=True)
    if faulty := next(((line, max(s)) for line, s in sites if s and max(s) >= 0), None):
        problem = (
            f"offsets is '{faulty[1]}'; it must be negative, as -1 is the last base before "
            "the site."
        )
        raise bad_line(table.path, faulty[0], problem)
