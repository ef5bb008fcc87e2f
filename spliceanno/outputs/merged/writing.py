"""The second pass, which writes the file."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import joined_bytes, to_numpy
from spliceanno.inputs.annotation.parts import ALIGNED, CDS
from spliceanno.inputs.annotation.reader import MOST_READING_THREADS
from spliceanno.inputs.lines import map_in_threads
from spliceanno.outputs.cells import concatenated
from spliceanno.outputs.merged.family import Family, Parent
from spliceanno.outputs.merged.their_rows import Block, Kin, Rows, their_blocks
from spliceanno.outputs.merged.valid_attributes import Attributes
from spliceanno.outputs.merged.valid_cells import Cells, escaped_id, first_cells
from spliceanno.settings import PathLike

MERGED = "merged.gff3"
Places = dict[bytes, list[tuple[int, int]]]

log = logging.getLogger("spliceanno")


def write_merged(
    path: Path, annotation: PathLike, ours: Iterable[tuple[bytes, bytes]], threads: int
) -> None:
    """`ours` are transcripts' keys with their lines. Those of an earlier run give way to them."""
    places: Places = defaultdict(list)
    threads = min(threads, MOST_READING_THREADS)
    with TemporaryFile(dir=path.parent) as kept, path.open("wb") as file:
        for key, text in ours:
            places[key].append((kept.tell(), kept.write(text)))
        family = Family(r for b in their_blocks(annotation, places, threads) for r in b.dialects)
        merger = _Merger(family, places, kept)
        file.write(b"##gff-version 3\n")
        for block, valid in map_in_threads(_mended, their_blocks(annotation, places, 1), threads):
            file.writelines(merger.text(block, valid))
    if len(family.mended_lines):
        log.warning(
            "%s: %d CDS phases did not follow from the lengths, and were mended",
            MERGED,
            len(family.mended_lines),
        )


class _Valid(NamedTuple):
    """Rows as far as they can be mended without knowing any others."""

    rows: Rows
    cells: Cells
    said_id: pa.Array
    original_id: pa.Array
    original_phase: pa.Array
    other_attributes: pa.Array


def _mended(block: Block) -> tuple[Block, list[_Valid]]:
    found = []
    for rows in block.dialects:
        attributes = Attributes(rows.features.attributes(np.arange(len(rows))), rows.is_gff3)
        attributes.pop(b"Parent")
        said, old_id, old_phase = map(attributes.pop, (b"ID", b"original_id", b"original_phase"))
        found.append(_Valid(rows, first_cells(rows), said, old_id, old_phase, attributes.text()))
    return block, found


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

    def text(self, block: Block, dialects: list[_Valid]) -> Iterator[bytes | memoryview]:
        added = defaultdict(list, {line: [text] for line, text in block.comments.items()})
        texts = [pa.array([], pa.binary()), *(self._lines(valid, added) for valid in dialects)]
        line = np.concatenate([[], *(valid.rows.features.line for valid in dialects)])
        lines = pa.concat_arrays(texts).take(np.argsort(line, kind="stable"))
        before, written = sorted(added), 0
        for at, row in zip(before, np.searchsorted(np.sort(line), before).tolist(), strict=True):
            yield joined_bytes(lines[written:row])
            yield from added[at]
            written = row
        yield joined_bytes(lines[written:])

    def _lines(self, valid: _Valid, added: dict[int, list[bytes]]) -> pa.Array:
        """Their rows. Made parents and our rows go into `added`, by the line that they precede."""
        rows, cells = valid.rows, valid.cells
        parents = list(map(self.family.parents_of, rows.kins))
        names = [b",".join(dict.fromkeys(parent.id for parent in each)) or None for each in parents]
        links = pa.array(names, pa.binary()).take(rows.kin)
        ids = self._ids(valid, links, added)
        for number in rows.kins_in_order:
            kin, child = rows.kins[number], rows.first_of_kin[number]
            for key, parent in zip(kin.parents or [b""], parents[number], strict=False):
                if parent.is_made:
                    first = Cells._make(column[child].as_py() for column in cells)
                    added[rows.features.line[child]] += self._made(key, parent, first, kin)

        phase, phase_before = self._phases(rows, cells.phase)
        id_before = pc.if_else(pc.equal(valid.said_id, ids), None, valid.said_id)
        attributes = concatenated(
            _pair(b"ID", ids),
            _pair(b"Parent", links),
            valid.other_attributes,
            _pair(b"original_id", pc.coalesce(id_before, valid.original_id)),
            _pair(b"original_phase", pc.coalesce(phase_before, valid.original_phase)),
            b"\n",
            separator=b"",
        )
        ninth = pc.if_else(
            pc.equal(attributes, b"\n"), b".\n", pc.binary_replace_slice(attributes, 0, 1, b"")
        )
        return concatenated(*cells._replace(phase=phase), ninth, separator=b"\t")

    def _ids(self, valid: _Valid, links: pa.Array, added: dict[int, list[bytes]]) -> pa.Array:
        rows, cells, family = valid.rows, valid.cells, self.family
        is_named = pc.or_(valid.said_id.is_valid(), rows.keys.is_valid())
        at = np.flatnonzero(to_numpy(is_named))
        # The rows of one CDS or one alignment may share an id.
        apart = np.where(np.isin(rows.features.kind, (CDS, ALIGNED)), 0, rows.line + 1)
        alike = concatenated(*cells[:3], cells.strand, links.fill_null(b""), separator=b"\t")
        columns = (rows.line, rows.features.line, valid.said_id, rows.keys, alike, apart)
        ids = []
        for line, in_block, said, key, likeness, number in zip(
            *(pa.array(column).take(at).to_pylist() for column in columns), strict=True
        ):
            if own := family.by_line.get(line):
                ids.append(own.id)
                added[in_block + 1] += self._ours(own, likeness.partition(b"\t")[0])
            else:
                name = said or escaped_id(key.rpartition(b"\t")[2], rows.is_gff3)
                ids.append(family.unique(name, hash((likeness, number))))
        return pc.replace_with_mask(valid.said_id, is_named, pa.array(ids, pa.binary()))

    def _phases(self, rows: Rows, said: pa.Array) -> tuple[pa.Array, pa.Array]:
        """The right ones, and those that they replace."""
        first, stop = np.searchsorted(self.family.mended_lines, [rows.line[0], rows.line[-1] + 1])
        lines, right = self.family.mended_lines[first:stop], self.family.mended_phases[first:stop]
        is_mended, is_unsaid = np.isin(rows.line, lines), to_numpy(pc.equal(said, b"."))
        digits = pa.array([b"0", b"1", b"2"]).take(right[np.isin(lines, rows.line)])
        phases = pc.if_else(is_unsaid & (rows.features.kind == CDS), b"0", said)
        replaced = pc.if_else(is_mended & ~is_unsaid, said, None)
        return pc.replace_with_mask(phases, is_mended, digits), replaced

    def _made(self, key: bytes, parent: Parent, child: Cells, kin: Kin) -> Iterator[bytes]:
        """The row of a parent that has none, before its first child."""
        if not parent.is_made or parent.id in self.made:
            return
        self.made.add(parent.id)
        attributes = b"ID=" + parent.id
        is_gene = self.family.parents.get((key, False)) is not parent
        for gene in [] if is_gene else self.family.gene_of(key, kin):
            yield from self._made(b"", gene, child, kin)
            attributes += b";Parent=" + gene.id
        kind = b"gene" if is_gene else b"mRNA" if parent.is_coding else b"transcript"
        span = (b"%d" % parent.start, b"%d" % parent.end)
        yield b"\t".join([*child[:2], kind, *span, b".", child.strand, b".", attributes]) + b"\n"
        yield from self._ours(parent, child.contig)

    def _ours(self, parent: Parent, contig: bytes) -> Iterator[bytes]:
        """Each gets an id, as gffread warns of every row that has none."""
        numbers, ending = count(1), b";Parent=%s\n" % parent.id
        for place, size in self.places.pop(parent.id, ()):
            self.kept.seek(place)
            yield b"".join(
                b"%s%s;ID=%s:spliceanno%d%s" % (contig, line, parent.id, next(numbers), ending)
                for line in self.kept.read(size).splitlines()
            )


def _pair(name: bytes, values: pa.Array) -> pa.Array:
    return concatenated(b";%s=" % name, values, separator=b"").fill_null(b"")
