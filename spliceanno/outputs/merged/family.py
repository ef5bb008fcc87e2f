"""What a first pass over the rows must settle: unique ids, missing parents, and CDS phases."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from spliceanno.arrays import offsets_of, ranges, to_numpy
from spliceanno.inputs.annotation.feature_rows import hashes
from spliceanno.inputs.annotation.parts import CDS, GENE, MINUS
from spliceanno.outputs.merged.phases import CodingPieces, mended_phases
from spliceanno.outputs.merged.their_rows import Kin, Rows
from spliceanno.outputs.merged.valid_cells import escaped_id


@dataclass(slots=True)
class Parent:
    """A row that others name, or one that must be made for them."""

    line: int
    """Its own; or if it is to be made, that of its first child."""
    start: int
    end: int
    is_gff3: bool
    is_made: bool = True
    is_coding: bool = False
    id: bytes = b""


Role = tuple[bytes, bool]
"""A key, and whether a gene is meant: a gene and its transcript may share one id."""


class Family:
    def __init__(self, blocks: Iterable[Rows]) -> None:
        self.parents: dict[Role, Parent] = {}
        self._declared: dict[Role, int] = {}
        self._with_gene: dict[bytes, bytes] = {}
        self._taken: dict[bytes, int] = {}
        """Ids, and a hash of the row that has each. Rows that are alike may share one."""
        self._repeats: Counter[bytes] = Counter()
        numbers: dict[bytes, int] = {}
        pieces = []
        for rows in blocks:
            self._meet(rows)
            pieces.append(_coding_pieces(rows, numbers))
        self._settle()
        all_pieces = CodingPieces._make(map(np.concatenate, zip(*pieces, strict=True)))
        self.mended_lines, self.mended_phases = mended_phases(all_pieces)

    def _meet(self, rows: Rows) -> None:
        kind = rows.features.kind
        at = np.flatnonzero((kind >= GENE) & to_numpy(rows.keys.is_valid()))
        roles = zip(rows.keys.take(at).to_pylist(), (kind[at] == GENE).tolist(), strict=True)
        for role, line in zip(roles, rows.line[at].tolist(), strict=True):
            self._declared.setdefault(role, line)

        start, end = rows.start[rows.first_of_kin], rows.end[rows.first_of_kin]
        np.minimum.at(start, rows.kin, rows.start)
        np.maximum.at(end, rows.kin, rows.end)
        is_coding = np.bincount(rows.kin, kind == CDS) > 0
        columns = (rows.line[rows.first_of_kin], start, end, is_coding)
        children = list(zip(*(column.tolist() for column in columns), strict=True))
        for number in rows.kins_in_order:
            for key in rows.kins[number].parents:
                self._adopt(key, rows.kins[number], *children[number])

    def _adopt(
        self, key: bytes, kin: Kin, line: int, start: int, end: int, is_coding: bool
    ) -> None:
        contig, *names = key.split(b"\t")
        roles = [_role(key, kin)]
        if len(names) == 2 and names[0]:
            roles.append((contig + b"\t" + names[0], True))
            self._with_gene.setdefault(contig + b"\t\t" + names[1], key)
        for role in roles:
            parent = self.parents.setdefault(role, Parent(line, start, end, kin.is_gff3))
            parent.start, parent.end = min(parent.start, start), max(parent.end, end)
            parent.is_coding |= is_coding

    def _settle(self) -> None:
        """A parent is the row of its own role, or else the other row with that key."""
        for (key, is_gene), line in list(self._declared.items()):
            self._declared.setdefault((self.whole(key), is_gene), line)
        by_line: dict[int, Parent] = {}
        for (key, is_gene), parent in self.parents.items():
            roles = [(self.whole(key), is_gene), (key, not is_gene)]
            own = next((self._declared[role] for role in roles if role in self._declared), None)
            if own is not None and (own != parent.line or not parent.is_gff3):
                parent.line, parent.is_made = own, False
                parent = self.parents[key, is_gene] = by_line.setdefault(own, parent)
            elif self.whole(key) != key:
                parent = self.parents[key, is_gene] = self.parents[self.whole(key), is_gene]
            name = escaped_id(key.rpartition(b"\t")[2], parent.is_gff3)
            parent.id = parent.id or self.unique(name, len(self._taken))
        self.by_line = by_line

    def whole(self, key: bytes) -> bytes:
        """A GTF row without `gene_id` is of the gene that other rows give its transcript."""
        return self._with_gene.get(key, key)

    def parents_of(self, kin: Kin) -> list[Parent]:
        return [self.parents[_role(key, kin)] for key in kin.parents] or self.gene_of(kin.key, kin)

    def gene_of(self, key: bytes, kin: Kin) -> list[Parent]:
        """Of a GTF's transcript."""
        role = (self.whole(key).rpartition(b"\t")[0], True)
        return [self.parents[role]] if role in self.parents and not kin.is_gff3 else []

    def unique(self, name: bytes, likeness: int) -> bytes:
        wanted = name
        while self._taken.setdefault(name, likeness) != likeness:
            self._repeats[wanted] += 1
            name = b"%s.%d" % (wanted, self._repeats[wanted] + 1)
        return name


def _role(key: bytes, child: Kin) -> Role:
    return key, child.kind > GENE if child.is_gff3 else key.count(b"\t") == 1


def _coding_pieces(rows: Rows, numbers: dict[bytes, int]) -> CodingPieces:
    """`numbers` are those that parents' keys have been given so far."""
    keys = (key for kin in rows.kins for key in kin.parents)
    parents = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
    counts = np.array([len(kin.parents) for kin in rows.kins], np.int64)
    at, features = np.flatnonzero(rows.features.kind == CDS), rows.features
    kin = rows.kin[at]
    of_rows = (
        hashes(rows.keys.take(at)),
        rows.start[at],
        rows.end[at],
        features.strand(at) == MINUS,
        features.phase(at, unsaid=-1),
        rows.line[at],
    )
    parent = parents[ranges(offsets_of(counts)[kin], counts[kin])]
    return CodingPieces(parent, *(np.repeat(column, counts[kin]) for column in of_rows))
