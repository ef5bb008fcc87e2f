"""BED, GFF3 and TSV."""

from collections.abc import Callable, Collection, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import joined_bytes, whole
from spliceanno.outputs.appearance import bed_scores, colours, row_names, shortened
from spliceanno.outputs.cells import (
    BED_SAFE,
    GFF3_CONTIG_SAFE,
    GFF3_SAFE,
    TSV_SAFE,
    cells,
    concatenated,
    lines,
    without_formulas,
)
from spliceanno.outputs.track import PLACE, Layout


def plain(table: pa.Table, *columns: str) -> list[pa.Array]:
    """Columns that need no escaping: numbers, strands, and contig names, which hold no space."""
    return [whole(table[column]).cast(pa.string()) for column in columns]


def bed9_columns(layout: Layout, table: pa.Table) -> list[pa.Array | str]:
    chrom, start, end, strand = plain(table, *PLACE)
    name = row_names(layout, table)
    return [
        chrom,
        start,
        end,
        name,
        bed_scores(layout, table),
        strand,
        start,
        end,
        colours(layout, table),
    ]


def bed_rows(layout: Layout, table: pa.Table) -> memoryview:
    return lines(bed9_columns(layout, table))


def tsv_rows(table: pa.Table) -> memoryview:
    def text(name: str) -> pa.Array:
        column = plain(table, name)[0] if name == "chrom" else cells(table[name], TSV_SAFE)
        return column if pa.types.is_primitive(table[name].type) else without_formulas(column)

    return lines([text(name) for name in table.column_names])


def gff3_rows(layout: Layout, table: pa.Table) -> memoryview:
    contig = cells(table["chrom"], GFF3_CONTIG_SAFE)
    return joined_bytes(concatenated(contig, *gff3_parts(layout, table), "\n"))


def gff3_parts(
    layout: Layout, table: pa.Table, so_type: str | None = None, skipped: Collection[str] = ()
) -> list[pa.Array | str]:
    """What follows the contig, up to the line's end."""
    end, strand = plain(table, "end", "strand")
    start = cells(pc.add(table["start"], 1), GFF3_SAFE)
    score = plain(table, "score")[0] if "score" in table.column_names else "."
    parts = [f"\tspliceanno\t{so_type or layout.so_type}\t", start, "\t", end, "\t", score, "\t"]
    parts += [strand, "\t.\tName=", row_names(layout, table, GFF3_SAFE)]
    for name in table.column_names:
        if name not in (*PLACE, "score", *skipped):
            # GFF3 reserves capitalised attributes, and allows no empty value.
            key, text = f";{name[0].lower()}{name[1:]}=", cells(table[name], GFF3_SAFE)
            empty = pc.equal(pc.binary_length(text), 0)
            parts += [pc.if_else(empty, "", key) if empty.true_count else key, text]
    return [*parts, ";color=", colours(layout, table, "#{:02x}{:02x}{:02x}")]


ROWS: dict[str, Callable[[Layout, pa.Table], memoryview]] = {
    "bed": bed_rows,
    "gff3": gff3_rows,
    "tsv": lambda _, table: tsv_rows(table),
}


def header(file_format: str, columns: list[str], contigs: Mapping[str, int]) -> bytes:
    if file_format == "gff3":
        names = cells(pa.array(list(contigs), pa.string()), GFF3_CONTIG_SAFE)
        lengths = pa.array(list(contigs.values()), pa.int64()).cast(pa.string())
        regions = concatenated("##sequence-region ", names, " 1 ", lengths, "\n")
        return b"##gff-version 3\n" + joined_bytes(regions)
    return ("\t".join(columns) + "\n").encode() if file_format == "tsv" else b""


def bed6_rows(table: pa.Table) -> memoryview:
    """Named by their genes."""
    chrom, start, end, strand = plain(table, *PLACE)
    return lines([chrom, start, end, _gene_names(table), "0", strand])


def fasta_records(table: pa.Table) -> memoryview:
    """Named as `bedtools getfasta -s` names them."""
    chrom, start, end, strand, sequence = plain(table, *PLACE, "sequence")
    name = concatenated(">", chrom, ":", start, "-", end, "(", strand, ") ", _gene_names(table))
    return joined_bytes(concatenated(name, "\n", sequence, "\n"))


def _gene_names(table: pa.Table) -> pa.Array:
    names = shortened(cells(table["genes"], BED_SAFE))
    return pc.if_else(pc.equal(names, ""), ".", names)
