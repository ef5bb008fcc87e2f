"""Measured inclusion of exons as labels: from junction counts, rMATS, SUPPA or a BED of PSI."""

import logging
import re
from typing import NamedTuple

import numpy as np

from spliceanno.arrays import distinct, on_one_axis
from spliceanno.contract.batch import Batch
from spliceanno.contract.examples import Examples
from spliceanno.errors import InputError, bad_line
from spliceanno.inputs.labels.cells import number
from spliceanno.inputs.reference import Reference
from spliceanno.inputs.tables import Table, read_table, whole_number
from spliceanno.settings import PathLike

SKIPPED_BELOW = 0.9
_GRADED_WITHIN = 0.05
_HALF_WEIGHT_AT = 20
"""Reads."""
_RMATS = ("chr", "strand", "exonstart_0base", "exonend", "inclevel1")
_SUPPA_ROW = re.compile(r"(?m)^\"?[^\t,;\s]+;[A-Z][A-Z35]:")
_SUPPA_EXON = re.compile(r';SE:(.+):\d+-(\d+):(\d+)-\d+:([-+])"?$')

log = logging.getLogger("spliceanno")


class Levels(NamedTuple):
    """One entry per row of a file. Reads are NaN where it gives none."""

    chrom: list[str]
    start: np.ndarray
    end: np.ndarray
    strand: list[str]
    inclusion: np.ndarray
    reads: np.ndarray


def graded(exons: Batch, inclusion: np.ndarray, reads: np.ndarray) -> Examples:
    """1 is a skipped exon. The grade runs from 0 at a PSI of 0.95 to 1 at 0.85."""
    grades = np.clip(0.5 + (SKIPPED_BELOW - inclusion) / (2 * _GRADED_WITHIN), 0, 1).round(9)
    weights = np.nan_to_num(reads / (reads + _HALF_WEIGHT_AT), nan=1)
    examples = Examples(exons, grades >= 0.5, grades=grades, weights=weights)
    return examples.take(~np.isnan(inclusion) & (weights > 0))


def levels_of_tool(path: PathLike, text: str) -> Levels | None:
    """None unless rMATS or SUPPA wrote it."""
    if "inclevel1" in text[: 1 << 16].lower():
        advice = "Of rMATS's tables, pass that of skipped exons: SE.MATS.JC.txt."
        return _rmats(read_table(path, text, _RMATS, advice))
    return _suppa(path, text) if _SUPPA_ROW.search(text[: 1 << 16]) else None


def _rmats(table: Table) -> Levels:
    """The mean of the samples' own levels, and their reads as if both forms were equally long."""

    def lists(pattern: str) -> list[list[float]]:
        columns = [
            table.parsed(name, lambda cell: [*map(number, cell.split(","))], "a list of numbers")
            for name in table.columns
            if re.fullmatch(pattern, name)
        ]
        return [[value for cell in row for value in cell] for row in zip(*columns, strict=True)]

    including, skipping = (
        np.array([np.nansum(row) for row in lists(rf"{form}j?c_sample_\d")] or np.nan)
        for form in "is"
    )
    start, end = (np.array(table.parsed(n, whole_number, "a whole number")) for n in _RMATS[2:4])
    inclusion = np.array([_mean(row) for row in lists(r"inclevel\d")])
    reads = np.broadcast_to(including / 2 + skipping, len(start))
    return Levels(table.columns["chr"], start, end, table.columns["strand"], inclusion, reads)


def _suppa(path: PathLike, text: str) -> Levels:
    rows, width = [], None
    for line_number, line in enumerate(text.splitlines(), 1):
        event, *cells = re.split(r"\t|,", line.strip())
        if not _SUPPA_ROW.match(event):
            continue
        try:
            inclusion = _mean([number(cell.strip('" ')) for cell in cells])
        except ValueError:
            inclusion = -1
        if inclusion < 0 or inclusion > 1 or len(cells) != (width := width or len(cells)):
            raise bad_line(path, line_number, "each sample needs a PSI from 0 to 1, or nan.")
        if exon := _SUPPA_EXON.search(event):
            rows.append((exon[1], int(exon[2]) - 1, int(exon[3]), exon[4], inclusion))
    if not rows:
        raise InputError(f"{path} has no skipped-exon (SE) event of SUPPA.")
    chrom, start, end, strand, levels = zip(*rows, strict=True)
    no_reads = np.full(len(rows), np.nan)
    return Levels([*chrom], np.array(start), np.array(end), [*strand], np.array(levels), no_reads)


def levels_of_bed(bed: Table, classes: tuple[str, str]) -> Levels | None:
    """None if the name column holds classes. PSI lies there, or else in the score column."""
    names = {name.lower() for name in bed.columns.get("name", ())}
    if not names or names & {*map(str.lower, classes), "true", "yes"} or names <= {"0", "1"}:
        return None
    is_numeric = any(re.fullmatch(r"[\d.,]+%?", name) and name != "." for name in names)
    is_id = is_numeric and "score" in bed.columns and len(set(bed.columns["score"])) > 1
    is_id &= all(name.isdigit() for name in names)
    column = "name" if is_numeric and not is_id else "score"
    if column not in bed.columns or len(set(bed.columns[column])) == 1:
        return None
    values = np.array(bed.parsed(column, number, "a PSI from 0 to 1, or from 0 to 100"))
    if len(faulty := np.flatnonzero((values < 0) | (values > 100))):
        raise bad_line(bed.path, bed.lines[faulty[0]], f"{column} must be a PSI, up to 1 or 100.")
    log.info("the %s column of %s is read as PSI", column, bed.path)
    start, end = (np.array(bed.parsed(c, whole_number, "a whole number")) for c in ("start", "end"))
    strand = bed.columns.get("strand", ["."] * len(start))
    inclusion = values / 100 if (values > 1).any() else values
    return Levels(bed.columns["chrom"], start, end, strand, inclusion, np.full(len(start), np.nan))


def _mean(values: list[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return sum(known) / len(known) if known else np.nan


def on_exons(levels: Levels, exons: Batch, reference: Reference, path: PathLike) -> Examples:
    """An exon of several events has their mean, by reads."""
    contig, spans = reference.contig_numbers(levels.chrom), exons.spans
    strand = np.array(levels.strand)
    # A row without a strand stands once for each.
    on_plus, on_minus = np.flatnonzero(strand != "-"), np.flatnonzero(strand != "+")
    row, minus = np.append(on_plus, on_minus), np.repeat([0, 1], [len(on_plus), len(on_minus)])
    _, place = distinct(
        on_one_axis(
            np.append(spans.contig, contig[row]), np.append(spans.start, levels.start[row])
        ),
        np.append(spans.end * 2 + spans.minus, levels.end[row] * 2 + minus),
    )
    exon_at = np.full(len(place), -1)
    exon_at[place[: len(exons)]] = np.arange(len(exons))
    exon = exon_at[place[len(exons) :]]
    said = (
        f"{len(set(row[exon >= 0])):,} of the {len(contig):,} rows of {path} match an internal exon"
    )
    if (exon >= 0).sum() < max(0.1 * (contig >= 0).sum(), 1):
        raise InputError(f"only {said} of the annotation. Check the build and the contig names.")
    log.info("%s", said)

    is_used = (exon >= 0) & ~np.isnan(levels.inclusion[row])
    row, exon = row[is_used], exon[is_used]
    weight = np.nan_to_num(levels.reads[row], nan=1) + 1e-9
    total = np.bincount(exon, weight, len(exons))
    including = np.bincount(exon, weight * levels.inclusion[row], len(exons))
    reads = np.full(len(exons), np.nan)
    np.fmax.at(reads, exon, levels.reads[row])
    return graded(exons, including / np.where(total > 0, total, np.nan), reads)
