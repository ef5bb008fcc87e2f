"""One block of GTF or GFF lines, reduced to what transcripts are made of."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import distinct, encode, offsets_of, ranges, run_starts, to_numpy
from spliceanno.inputs.annotation.attributes import lookup
from spliceanno.inputs.annotation.feature_rows import FeatureRows, hashes
from spliceanno.inputs.annotation.groups import Groups, groups_by_dialect
from spliceanno.inputs.annotation.parts import (
    ALIGNED,
    CDS,
    CODON,
    EXON,
    GENE,
    IGNORED,
    OWNERS,
    PIECES,
    Mark,
    ParsedBlock,
    Parts,
)
from spliceanno.inputs.annotation.records import (
    Declared,
    declared_rows,
    key_of,
    records_of,
    standing_in,
)
from spliceanno.inputs.lines import BadLine


def parse_gff(block: bytes, traits: Sequence[str]) -> ParsedBlock:
    rows = FeatureRows.of_block(block)
    parsed = ParsedBlock(len(rows.lines), are_alignments=not (rows.kind < ALIGNED).any())
    # Beside gene models, alignments are only their evidence.
    rows = rows.where((rows.kind != IGNORED) & ((rows.kind != ALIGNED) | parsed.are_alignments))
    parsed.piece_rows = int((rows.kind < GENE).sum())
    for groups in groups_by_dialect(rows):
        pieces = _Pieces(groups)
        parsed.parts.append(pieces.parts(declared_rows(groups), traits))
        _refuse_cut_row(pieces, parsed.parts[-1].records)
        for reason, at in pieces.unused.items():
            parsed.unused.setdefault(reason, []).extend(groups.rows.line[at].tolist())
    return parsed


class _Pieces:
    """One entry per piece and transcript that it names: row `at[i]` is a piece of `owner[i]`."""

    def __init__(self, groups: Groups) -> None:
        self.groups, self.rows = groups, groups.rows
        is_piece = self.rows.kind < GENE
        is_named = to_numpy(groups.group.is_valid())[groups.code]
        self.unused = {"no_transcript": np.flatnonzero(is_piece & ~is_named)}
        named = np.flatnonzero(is_piece & is_named)
        start, end = self.rows.span(named)
        self.which, self.owner, self.keys, self.ids = _owners(groups, named)
        self.at, self.start, self.end = named[self.which], start[self.which], end[self.which]
        self.kind = self.rows.kind[self.at]
        self.is_sound = (self.start >= 0) & (self.start < self.end)

    def parts(self, declared: Declared, traits: Sequence[str]) -> Parts:
        needed = (self.kind == EXON) | ~self._has(self.kind == EXON)[self.owner]
        self.unused["ends_before_start"] = np.unique(self.at[~needed & ~self.is_sound])
        kept = np.flatnonzero(needed)

        is_declared = to_numpy(pc.is_in(self.keys, declared.keys))
        loose = kept[~is_declared[self.owner[kept]]]
        loose = loose[np.lexsort((self.kind[loose], self.start[loose]))]
        first = loose[distinct(self.owner[loose])[0]]
        ids = self.ids.take(self.owner[first])
        stand_ins = standing_in(self.groups, self.at[first], ids)

        # Numbers are read only where they can matter: see `chains.py`.
        marked = declared.keys.filter(declared.marks & Mark.TRANS_SPLICED.value > 0)
        is_numbered = ~is_declared | to_numpy(pc.is_in(self.keys, marked))
        columns = {
            "owner": self.owner[kept],
            "start": self.start[kept],
            "end": self.end[kept],
            "strand": self._read(kept, self._strands),
            "kind": self.kind[kept],
            "number": self._read(kept, self._numbers, is_numbered[self.owner[kept]]),
            "line": self.rows.line[self.at[kept]],
            "source": self._read(kept, self.rows.source),
            "product": self._read(kept, self._products, self.kind[kept] == CDS),
        }
        pieces = pa.table(columns, schema=PIECES)
        return Parts(
            self._owner_table(), pieces, records_of(self.groups, [declared, stand_ins], traits)
        )

    def _has(self, flags: np.ndarray) -> np.ndarray:
        return np.bincount(self.owner[flags], minlength=len(self.keys)) > 0

    def _read(
        self,
        entries: np.ndarray,
        read: Callable[[np.ndarray], np.ndarray],
        wanted: np.ndarray | None = None,
    ) -> np.ndarray:
        """Each row is read once, however many parents it has. Entries not wanted get 0."""
        wanted = np.ones(len(entries), bool) if wanted is None else wanted
        at, values = self.at[entries[wanted]], np.zeros(len(entries), np.int32)
        if (first := run_starts(at)).any():
            values[wanted] = read(at[first])[np.cumsum(first) - 1]
        return values

    def _strands(self, at: np.ndarray) -> np.ndarray:
        strand = self.rows.strand(at)
        if (strand < 0).any():
            raise BadLine(self.rows.line[at[strand.argmin()]], "the strand must be +, -, . or ?.")
        return strand

    def _numbers(self, at: np.ndarray) -> np.ndarray:
        text = lookup(self.rows.attributes(at), ["exon_number", "part"], self.groups.gff3)
        digits = pc.struct_field(pc.extract_regex(text, r"^(?P<n>\d{1,9})(?:/\d+)?$"), 0)
        return to_numpy(digits.view(pa.string()).cast(pa.int32()).fill_null(0))

    def _products(self, at: np.ndarray) -> np.ndarray:
        attributes, gff3 = self.rows.attributes(at), self.groups.gff3
        protein, feature = (hashes(lookup(attributes, [key], gff3)) for key in ("protein_id", "ID"))
        return np.where(protein > 0, protein, -feature)

    def _owner_table(self) -> pa.Table:
        """GTF leaves the stop codon out of the CDS, and GFF3 does not; here it is always in."""
        coding = np.flatnonzero(np.isin(self.kind, (CDS, CODON)) & self.is_sound)
        owner, count = self.owner[coding], len(self.keys)
        low, high = np.full(count, np.iinfo(np.int64).max), np.zeros(count, np.int64)
        np.minimum.at(low, owner, self.start[coding])
        np.maximum.at(high, owner, self.end[coding])
        phase, phases = self.rows.phase(self.at[coding]), np.zeros((2, count), np.int8)
        for side, at_edge in enumerate(
            (self.start[coding] == low[owner], self.end[coding] == high[owner])
        ):
            np.maximum.at(phases[side], owner[at_edge], phase[at_edge])
        lacks_cds = ~self._has(self.kind == CDS)
        extent = [pa.array(edge, mask=lacks_cds) for edge in (low, high)]
        is_loose = self._has(self.groups.is_loose[self.at])
        return pa.table([self.keys, *extent, *phases, is_loose], schema=OWNERS)


def _owners(groups: Groups, at: np.ndarray) -> tuple[np.ndarray, np.ndarray, pa.Array, pa.Array]:
    """For each entry its place in `at` and its owner; for each owner its key and its id."""
    code = groups.code[at]
    # A transcript's rows mostly follow each other, so its names are joined once for them all.
    opens = run_starts(code, groups.rows.place[at])
    run, first = np.cumsum(opens) - 1, np.flatnonzero(opens)
    names, count = groups.group.take(code[first]), np.ones(len(first), np.int64)
    if groups.gff3:
        parents = pc.split_pattern(names, ",")
        count = to_numpy(parents.value_lengths())
        ids = pc.ascii_trim(parents.flatten().view(pa.string()), ' "').view(pa.binary())
    else:
        # Some producers reuse a transcript id in many genes, so the gene is part of the key.
        ids = key_of(groups.gene.take(code[first]).fill_null(b""), names)
    owner, keys = encode(key_of(groups.rows.contigs(np.repeat(at[first], count)), ids))
    entries = ranges(offsets_of(count)[run], count[run])
    which = np.repeat(np.arange(len(at)), count[run])
    return which, owner[entries], keys, ids.take(distinct(owner)[0])


def _refuse_cut_row(pieces: _Pieces, records: pa.Table) -> None:
    """A last line without an end is no fault alone, but with anything else amiss it is."""
    rows, last = pieces.rows, len(pieces.rows) - 1
    if not rows.lines.is_unfinished or rows.line[last] != len(rows.lines) - 1:
        return
    has_open_quote = not pieces.groups.gff3 and rows.lines.text(rows.line[last]).count(b'"') % 2
    is_entry = len(pieces.at) and pieces.at[-1] == last
    lacks_exons = is_entry and _reaches_one_end_only(pieces, records)
    if has_open_quote or lacks_exons or last in pieces.unused["no_transcript"]:
        problem = "the file seems truncated here. Copy it again; if it is whole, end its last line."
        raise BadLine(rows.line[last], problem)


def _reaches_one_end_only(pieces: _Pieces, records: pa.Table) -> bool:
    """Whether the last transcript's exons start or end where its row does, and not both."""
    kin = pieces.owner == pieces.owner[-1]
    own = records.filter(pc.equal(records["key"], pieces.keys[pieces.owner[-1]])).to_pylist()
    if len(own) != 1 or EXON not in pieces.kind[kin]:
        return False
    came_first = own[0]["line"] < pieces.rows.line[pieces.at[kin][0]]
    reaches_start = pieces.start[kin].min() == own[0]["start"]
    return came_first and reaches_start != (pieces.end[kin].max() == own[0]["end"])
