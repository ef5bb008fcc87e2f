"""A BED file of labels on a genome, as examples for a predictor."""

import logging

import numpy as np

from spliceanno.arrays import Intervals, on_one_axis
from spliceanno.contract.batch import Batch
from spliceanno.contract.examples import Examples
from spliceanno.contract.shapes import Marks, Shape
from spliceanno.errors import InputError, bad_line
from spliceanno.inputs.labels.cells import grades
from spliceanno.inputs.reference import Reference
from spliceanno.inputs.tables import Table, whole_number

_STRANDS = {"+": 1, "-": -1, ".": 0, "?": 0, "": 0}

log = logging.getLogger("spliceanno")


def bed_examples(bed: Table, shape: Shape, batch: Batch, reference: Reference) -> Examples:
    """Sites label every splice site in reach; elements are labelled by the name column."""
    contig = reference.contig_numbers(bed.columns["chrom"])
    start, end = (np.array(bed.parsed(c, whole_number, "a whole number")) for c in ("start", "end"))
    strand, grade = np.zeros(len(start), int), np.ones(len(start))
    if "strand" in bed.columns:
        strand = np.array(bed.parsed("strand", _STRANDS.__getitem__, "+, - or ."))
    if shape.is_per_position:
        _refuse(
            bed,
            np.flatnonzero(end - start != 1),
            "a site must be one base: in BED, end is start + 1.",
        )
    elif "name" in bed.columns:
        grade = grades(bed, "name", shape.predictor.classes)
    else:
        raise InputError(f"{bed.path} needs a fourth column that holds each row's class.")

    stretch, first_base = shape.labelled_stretch(batch), on_one_axis(contig, start)
    index = Intervals(*(on_one_axis(stretch.contig, edge) for edge in (stretch.start, stretch.end)))
    row, element = index.overlapping(first_base, first_base + 1)
    fits = (strand[row] != np.where(stretch.minus[element], 1, -1)) & ~np.isnan(grade[row])
    row, element = row[fits], element[fits]
    examples, used = shape.from_marks(batch, Marks(element, start[row], end[row], grade[row]))
    _refuse(
        bed,
        _clashes(row[used], element[used], grade),
        "another row gives this element the other class.",
    )
    _check_matches(bed, np.unique(row[used]), contig >= 0, shape.is_per_position)
    return examples


def _clashes(row: np.ndarray, element: np.ndarray, grade: np.ndarray) -> np.ndarray:
    return row[(grade[row] == 0) & np.isin(element, element[grade[row] == 1])]


def _refuse(bed: Table, rows: np.ndarray, problem: str) -> None:
    if len(rows):
        raise bad_line(bed.path, bed.lines[rows[0]], problem)


def _check_matches(bed: Table, used: np.ndarray, in_genome: np.ndarray, sites: bool) -> None:
    what = "lie in reach of a splice site" if sites else "match an element"
    said = f"{len(used):,} of the {len(in_genome):,} rows of {bed.path} {what} of the annotation"
    if len(used) < max(0.1 * in_genome.sum(), 1):
        raise InputError(
            f"only {said}. Check the build, the strands, and that starts count from 0."
        )
    log.info("%s", said)
