"""bigBed and bigWig."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from spliceanno.arrays import to_numpy
from spliceanno.errors import UsageError, optional_module
from spliceanno.outputs.big_index import mend_index
from spliceanno.outputs.cells import BIGBED_SAFE, cells, concatenated
from spliceanno.outputs.text import bed9_columns
from spliceanno.outputs.track import PLACE, Layout

MOST_CONTIGS = 65_535
LONGEST_CONTIG = (1 << 32) - 1
_DEFINED_FIELD_COUNT_AT = 34
_BED9_FIELDS = """\
string chrom; "Contig"
uint chromStart; "Start, counted from 0"
uint chromEnd; "End, not included"
string name; "Gene and what was found"
uint score; "Score from 0 to 1000"
char[1] strand; "+ or -"
uint thickStart; "Start"
uint thickEnd; "End"
uint reserved; "Colour"
"""


def library() -> Any:
    return optional_module("pybigtools", "writing bigBed or bigWig")


def check_contigs(contigs: Mapping[str, int]) -> None:
    if len(contigs) > MOST_CONTIGS or max(contigs.values(), default=0) > LONGEST_CONTIG:
        raise UsageError(
            f"bigBed and bigWig take up to {MOST_CONTIGS:,} annotated contigs of under 2^32 bases. "
            "Use --format bed --bgzip."
        )


def write_bigbed(
    path: Path, layout: Layout, tables: Iterable[pa.Table], contigs: Mapping[str, int]
) -> None:
    tables = iter(tables)
    first = next(tables)
    extra = [field for field in first.schema if field.name not in PLACE]
    places = []

    def rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
        places.append(table.select(PLACE[:3]))
        fields = bed9_columns(layout, table)[3:] + [
            cells(table[f.name], BIGBED_SAFE) for f in extra
        ]
        return _tuples(table, concatenated(*fields, separator="\t"))

    declared = "".join(_declaration(layout, first[field.name], field.name) for field in extra)
    autosql = f'table spliceanno\n"{layout.description}"\n(\n{_BED9_FIELDS}{declared})\n'
    everything = chain.from_iterable(map(rows, chain([first], tables)))
    library().open(str(path), "w").write(dict(contigs), everything, autosql=autosql)
    mend_index(path, pa.concat_tables(places))
    with path.open("r+b") as file:
        # pybigtools declares every field a standard one, and IGV then drops the extra fields.
        file.seek(_DEFINED_FIELD_COUNT_AT)
        file.write((9).to_bytes(2, "little"))


def write_bigwig(path: Path, tables: Iterable[pa.Table], contigs: Mapping[str, int]) -> None:
    tables = list(tables)
    rows = chain.from_iterable(_tuples(table, table["score"]) for table in tables)
    library().open(str(path), "w").write(dict(contigs), rows)
    mend_index(path, pa.concat_tables(tables))


def _tuples(table: pa.Table, last: pa.Array) -> Iterator[tuple[Any, ...]]:
    columns = (table["chrom"], table["start"], table["end"], last)
    return zip(*(to_numpy(column).tolist() for column in columns), strict=True)


def _declaration(layout: Layout, values: pa.ChunkedArray, name: str) -> str:
    kind = "lstring" if pa.types.is_list(values.type) else "string"
    kind = "double" if pa.types.is_floating(values.type) else kind
    kind = "bigint" if pa.types.is_integer(values.type) else kind
    description = layout.descriptions.get(name, name).replace('"', "'").replace(";", ",")
    if name == "score":  # BED's own field of that name is a whole number
        name = "probability" if layout.score_range is None else "exact_score"
    return f'{kind} {re.sub("[+-]", "_", name)}; "{description}"\n'
