"""A BED file of labels on a genome, as examples for a predictor."""

import logging

import numpy as np

from spliceanno.arrays import on_one_axis, ranges
from spliceanno.contract.examples import Examples
from spliceanno.contract.predictor import Predictor
from spliceanno.errors import InputError, bad_line
from spliceanno.inputs.annotation.elements import Splicing
from spliceanno.inputs.files import PathLike
from spliceanno.inputs.label_tables import class_labels
from spliceanno.inputs.reference import Reference, genome_batch, placed
from spliceanno.inputs.tables import Table, read_bed, whole_number

_STRANDS = {"+": 1, "-": -1, ".": 0, "?": 0, "": 0}

log = logging.getLogger("spliceanno")


def bed_examples(path: PathLike, predictor: Predictor, reference: Reference) -> Examples:
    """Sites label every 3' splice site in reach; elements are labelled by the name column."""
    bed = read_bed(path)
    contig = reference.contig_numbers(bed.columns["chrom"])
    start, end = (np.array(bed.parsed(c, whole_number, "a whole number")) for c in ("start", "end"))
    strand = np.zeros(len(start), int)
    if "strand" in bed.columns:
        strand = np.array(bed.parsed("strand", _STRANDS.__getitem__, "+, - or ."))
    splicing = Splicing(reference.loci.transcripts, min_intron=20)
    offsets = predictor.offsets
    if offsets is None:
        elements = splicing.exons if predictor.element == "exon" else splicing.introns
    else:
        elements = splicing.acceptors
        for wide in np.flatnonzero(end - start != 1):
            problem = "a site must be one base: in BED, end is start + 1."
            raise bad_line(path, bed.lines[wide], problem)
    elements = placed(elements, reference.genome)

    minus, low, high = elements["minus"], elements["start"], elements["end"]
    first, stop = low, low + 1
    if offsets is not None:
        first = np.maximum(low, np.where(minus, low - offsets.stop, high + offsets.start))
        stop = np.minimum(high, np.where(minus, low - offsets.start, high + offsets.stop))
    order = np.argsort(on_one_axis(contig, start))
    axis = on_one_axis(contig, start)[order]
    begin, finish = (
        np.searchsorted(axis, on_one_axis(elements["sequence"], e)) for e in (first, stop)
    )
    count = np.maximum(finish - begin, 0)
    element, label = np.repeat(np.arange(len(elements)), count), order[ranges(begin, count)]
    fits = strand[label] != np.where(minus[element], 1, -1)
    if offsets is None:
        fits &= end[label] == high[element]
    element, label = element[fits], label[fits]
    _check_matches(bed, np.unique(label), contig >= 0, offsets is not None)

    rows, row = np.unique(element, return_inverse=True)
    batch = genome_batch(predictor.element, elements.take(rows), reference.genome)
    if offsets is None:
        return Examples(batch, _classes(bed, predictor, row, label))
    offset = np.where(minus[element], low[element] - 1 - start[label], start[label] - high[element])
    sites = np.zeros((len(rows), len(offsets)), bool)
    sites[row, offset - offsets.start] = True
    return Examples(batch, sites, offsets)


def _classes(bed: Table, predictor: Predictor, row: np.ndarray, label: np.ndarray) -> np.ndarray:
    if "name" not in bed.columns:
        raise InputError(f"{bed.path} needs a fourth column that holds each row's class.")
    given = class_labels(bed, "name", predictor)[label]
    classes = np.zeros(row.max() + 1, bool)
    classes[row] = given
    for clash in label[classes[row] != given]:
        raise bad_line(
            bed.path, bed.lines[clash], "another row gives this element the other class."
        )
    return classes


def _check_matches(bed: Table, used: np.ndarray, in_genome: np.ndarray, sites: bool) -> None:
    what = "lie in reach of a 3' splice site" if sites else "match an element"
    said = f"{len(used):,} of the {len(in_genome):,} rows of {bed.path} {what} of the annotation"
    if len(used) < max(0.1 * in_genome.sum(), 1):
        raise InputError(
            f"only {said}. Check the build, the strands, and that starts count from 0."
        )
    log.info("%s", said)
