"""The second pass, which writes the file."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from spliceanno.inputs.annotation.parts import ALIGNED, CDS
from spliceanno.outputs.merged.family import Family, Parent
from spliceanno.outputs.merged.their_rows import Row, their_rows
from spliceanno.outputs.merged.valid_cells import attributes_of, first_cells, line_of
from spliceanno.settings import PathLike

MERGED = "merged.gff3"
Places = dict[bytes, list[tuple[int, int]]]

log = logging.getLogger("spliceanno")


def write_merged(path: Path, annotation: PathLike, ours: Iterable[tuple[bytes, bytes]]) -> None:
    """`ours` are transcripts' keys with their lines. Those of an earlier run give way to them."""

    places: Places = defaultdict(list)

    def rows() -> Iterator[Row]:
        found = their_rows(annotation, places)
        return (row for row in found if not (row.parents and row.cells[1] == b"spliceanno"))

    with TemporaryFile(dir=path.parent) as kept, path.open("wb") as file:
        for key, text in ours:
            places[key].append((kept.tell(), kept.write(text)))
        merger = _Merger(family := Family(rows()), places, kept)
        file.write(b"##gff-version 3\n")
        file.writelines(line for row in rows() for line in merger.lines(row))
    if family.phases:
        log.warning(
            "%s: %d CDS phases did not follow from the lengths, and were mended",
            MERGED,
            len(family.phases),
        )


class _Merger:
    def __init__(self, family: Family, places: Places, kept: BinaryIO) -> None:
        """`places` are where our lines wait in `kept`, by their transcript's key."""
        self.family, self.kept = family, kept
        self.places: Places = defaultdict(list)
        for key, stretches in places.items():
            roles = ((key, False), (family.whole(key), False))
            if parent := next(filter(None, map(family.parents.get, roles)), None):
                self.places[parent.id] += stretches
        self.made: set[bytes] = set()

    def lines(self, row: Row) -> Iterator[bytes]:
        if len(row.cells) == 1:
            yield row.cells[0] + b"\n"
            return
        family, cells = self.family, first_cells(row.cells)
        attributes = attributes_of(row.cells[8], row.is_gff3)
        parents = [family.parent(key, row) for key in row.parents] or self._gene_of(row.key, row)
        for key, parent in zip(row.parents or [b""], parents, strict=False):
            yield from self._made(key, parent, cells, row)
        said, own = attributes.pop(b"ID", b""), family.by_line.get(row.line)
        attributes.pop(b"Parent", None)
        links = {b"Parent": b",".join(dict.fromkeys(p.id for p in parents))} if parents else {}
        name = said or row.key.rpartition(b"\t")[2]
        if own or name:
            # The rows of one CDS or one alignment may share an id.
            apart = 0 if row.kind in (CDS, ALIGNED) else row.line + 1
            likeness = hash((*cells[:3], cells[6], links.get(b"Parent"), apart))
            links = {b"ID": own.id if own else family.unique(name, likeness)} | links
            attributes |= {b"original_id": said} if said and said != links[b"ID"] else {}
        if row.line in family.phases or (row.kind == CDS and cells[7] == b"."):
            attributes |= {b"original_phase": cells[7]} if cells[7] != b"." else {}
            cells[7] = family.phases.get(row.line, b"0")
        yield line_of(cells, links | attributes)
        if own:
            yield from self._ours(own, cells[0])

    def _gene_of(self, key: bytes, row: Row) -> list[Parent]:
        """Of a GTF's transcript."""
        role = (self.family.whole(key).rpartition(b"\t")[0], True)
        return (
            [self.family.parents[role]] if role in self.family.parents and not row.is_gff3 else []
        )

    def _made(self, key: bytes, parent: Parent, child: list[bytes], row: Row) -> Iterator[bytes]:
        """The row of a parent that has none, before its first child."""
        if not parent.is_made or parent.id in self.made:
            return
        self.made.add(parent.id)
        attributes = {b"ID": parent.id}
        is_gene = self.family.parents.get((key, False)) is not parent
        for gene in [] if is_gene else self._gene_of(key, row):
            yield from self._made(b"", gene, child, row)
            attributes[b"Parent"] = gene.id
        kind = b"gene" if is_gene else b"mRNA" if parent.is_coding else b"transcript"
        span = (b"%d" % parent.start, b"%d" % parent.end)
        yield line_of([*child[:2], kind, *span, b".", child[6], b"."], attributes)
        yield from self._ours(parent, child[0])

    def _ours(self, parent: Parent, contig: bytes) -> Iterator[bytes]:
        """Each gets an id, as gffread warns of every row that has none."""
        numbers = count(1)
        for place, size in self.places.pop(parent.id, ()):
            self.kept.seek(place)
            for line in self.kept.read(size).splitlines():
                own = b"%s:spliceanno%d" % (parent.id, next(numbers))
                yield b"%s%s;ID=%s;Parent=%s\n" % (contig, line, own, parent.id)
