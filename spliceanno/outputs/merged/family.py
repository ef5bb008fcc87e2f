"""What a first pass over the rows must settle: unique ids, missing parents, and CDS phases."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from spliceanno.inputs.annotation.parts import CDS, GENE
from spliceanno.outputs.merged.their_rows import Row
from spliceanno.outputs.merged.valid_cells import escaped_id, span_of


@dataclass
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
    def __init__(self, rows: Iterable[Row]) -> None:
        self.parents: dict[Role, Parent] = {}
        self._declared: dict[Role, int] = {}
        self._with_gene: dict[bytes, bytes] = {}
        self._taken: dict[bytes, int] = {}
        """Ids, and a hash of the row that has each. Rows that are alike may share one."""
        self._repeats: Counter[bytes] = Counter()
        pieces: dict[bytes, list[tuple[int, int, int, bytes, bytes]]] = defaultdict(list)
        for row in rows:
            if row.key and row.kind >= GENE:
                self._declared.setdefault((row.key, row.kind == GENE), row.line)
            for key in row.parents:
                self._adopt(key, row)
                if row.kind == CDS:
                    phase = row.cells[6].strip() + row.cells[7].strip()
                    pieces[key].append((*span_of(row.cells), row.line, phase, row.key))
        self._settle()
        self.phases = {line: phase for cds in pieces.values() for line, phase in _phases(cds)}
        """By line, those that do not follow from the lengths before them."""

    def _adopt(self, key: bytes, row: Row) -> None:
        start, end = span_of(row.cells)
        contig, *names = key.split(b"\t")
        roles = [(key, row.kind > GENE if row.is_gff3 else len(names) == 1)]
        if len(names) == 2 and names[0]:
            roles.append((contig + b"\t" + names[0], True))
            self._with_gene.setdefault(contig + b"\t\t" + names[1], key)
        for role in roles:
            parent = self.parents.setdefault(role, Parent(row.line, start, end, row.is_gff3))
            parent.start, parent.end = min(parent.start, start), max(parent.end, end)
            parent.is_coding |= row.kind == CDS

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

    def parent(self, key: bytes, of: Row) -> Parent:
        is_gene = of.kind > GENE if of.is_gff3 else key.count(b"\t") == 1
        return self.parents[key, is_gene]

    def unique(self, name: bytes, likeness: int) -> bytes:
        wanted = name
        while self._taken.setdefault(name, likeness) != likeness:
            self._repeats[wanted] += 1
            name = b"%s.%d" % (wanted, self._repeats[wanted] + 1)
        return name


def _phases(pieces: list[tuple[int, int, int, bytes, bytes]]) -> Iterable[tuple[int, bytes]]:
    """Each has start, end, line, strand with phase, and key. Those of one key are one CDS."""
    shared = {key for key, count in Counter(piece[4] for piece in pieces).items() if count > 1}
    expected: dict[bytes, int] = {}
    for start, end, line, said, key in sorted(pieces, reverse=pieces[0][3].startswith(b"-")):
        key = key if key in shared else b""
        phase = expected.get(key, int(said[1:]) if said[1:] in (b"1", b"2") else 0)
        if said[1:] != b"%d" % phase:
            yield line, b"%d" % phase
        expected[key] = (phase - (end - start + 1)) % 3
