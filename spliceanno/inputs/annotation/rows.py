"""One block of GTF or GFF3 lines, reduced to what transcripts are made of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import distinct, encode, to_numpy
from spliceanno.inputs.annotation.attributes import (
    as_text,
    has_value,
    is_gff3,
    lookup,
    lookup_gtf_ids,
)
from spliceanno.inputs.annotation.selection import AttributeFilter
from spliceanno.inputs.lines import BadLine, Lines, shown

LONGEST_LINE = 16 << 20
EXON, CDS, OTHER_PART, GENE, TRANSCRIPT, UNKNOWN, IGNORED = range(7)
PLUS, MINUS, UNSTRANDED = range(3)

_KINDS = [
    (EXON, r"((non_?)?coding_|pseudogenic_|interior_)?exon|so:0000147"),
    (CDS, r"cds|so:0000316"),
    (OTHER_PART, r"((five|three)_prime_|[53]'?[-_]?)?utr[53]?|(start|stop)_codon|so:000020[45]"),
    (GENE, r"(?!._gene_segment)(.*gene|gene_segment)|so:0000704"),
    (IGNORED, r".*(intron|match|match_part|site|junction)"),
    (TRANSCRIPT, r".*(transcript|rna)"),
]
_GENE_NAME_KEYS = ("gene_name", "gene_symbol", "gene", "ref_gene_name", "locus")
_SPACE_SEPARATED = re.compile(
    rb"^([^#\s]\S*)" + rb"[ \t]+(\S+)" * 2 + rb"[ \t]+(\d+)" * 2 + rb"[ \t]+(\S+)" * 3 + rb"[ \t]+",
    re.MULTILINE,
)

PIECES = pa.schema(
    {"owner": pa.int32(), "start": pa.int64(), "end": pa.int64(), "strand": pa.int8()}
    | {"is_exon": pa.bool_(), "number": pa.int32()}
)


class Parts(NamedTuple):
    """A key is an id joined to its contig, since ids recur on other contigs."""

    owners: pa.Table
    """The transcripts that the pieces name: `key`, `has_cds`."""
    pieces: pa.Table
    """Exons, or CDS and UTR rows of a transcript that has no exon in its block."""
    records: pa.Table
    """Gene and transcript rows; a transcript's first piece stands in where it has none."""


@dataclass
class Rows:
    lines: int
    ends_annotation: bool = False
    parts: Parts | None = None
    orphans: int = 0
    first_orphan: int = 0
    may_be_truncated: bool = False


def parse_block(block: bytes, filters: Sequence[AttributeFilter]) -> Rows:
    lines = Lines(block)
    rows, ends_annotation, faulty = _feature_rows(lines)
    if faulty is not None:
        lines = Lines(_SPACE_SEPARATED.sub(rb"\1\t\2\t\3\t\4\t\5\t\6\t\7\t\8\t", block))
        rows, ends_annotation, faulty = _feature_rows(lines)
    if faulty is not None:
        raise BadLine(
            faulty,
            f"{shown(lines.text(faulty))} is not a GTF or GFF3 row of nine tab-separated columns. "
            "If it is a title, start it with #; if it is the last line, the file may be truncated.",
        )
    type_codes, types = encode(lines.field(rows, 2))
    kind = np.array([_kind_of(name) for name in types.to_pylist()], np.int8)[type_codes]
    rows, kind = rows[kind != IGNORED], kind[kind != IGNORED]
    parsed = Rows(len(lines), ends_annotation)
    if len(rows):
        _Block(lines, rows, kind, filters).fill(parsed)
    parsed.may_be_truncated = lines.is_unfinished and not ends_annotation
    return parsed


def _kind_of(name: bytes) -> int:
    text = name.decode("latin-1").strip().lower()[:100]
    return next((kind for kind, pattern in _KINDS if re.fullmatch(pattern, text)), UNKNOWN)


def _feature_rows(lines: Lines) -> tuple[np.ndarray, bool, int | None]:
    """The lines that hold features; whether a FASTA section begins; the first faulty line."""
    headers = np.flatnonzero(lines.first_byte == ord(">"))
    count = headers[0] if len(headers) else len(lines)
    lines.refuse_longer(LONGEST_LINE, count)
    said = (lines.first_byte != ord("#")) & (lines.end > lines.start)
    said[count:] = False
    # A row of a gene has more bytes than tabs; a spreadsheet's empty row has not.
    whole = (lines.tabs >= 8) & (lines.end - lines.start > lines.tabs)
    for row in np.flatnonzero(said & ~whole):
        text = lines.text(row).strip()
        no_attributes = lines.tabs[row] == 7 and _kind_of(lines.text(row).split(b"\t")[2]) > GENE
        if text and not no_attributes and not re.match(rb"#|(track|browser)\b", text):
            return np.empty(0), False, int(row)
    return np.flatnonzero(said & whole), bool(len(headers)), None


class _Block:
    def __init__(
        self, lines: Lines, rows: np.ndarray, kind: np.ndarray, filters: Sequence[AttributeFilter]
    ) -> None:
        self.lines, self.rows, self.kind, self.filters = lines, rows, kind, filters
        self.contig = pc.ascii_trim(as_text(lines.field(rows, 0), escaped=True), " ")
        self.start, self.end = lines.positions(rows, 3, 0) - 1, lines.positions(rows, 4, 0)
        self.attributes = lines.rest(rows, 8)
        self.is_piece = kind < GENE
        for row in np.flatnonzero(self.is_piece & ((self.start < 0) | (self.start >= self.end))):
            raise BadLine(
                rows[row],
                f"it runs from {self.start[row] + 1} to {self.end[row]}. "
                "GTF and GFF3 count from 1, and put the lower coordinate first.",
            )
        sample = np.flatnonzero(self.is_piece)[:50]
        self.gff3 = is_gff3(self.attributes.take(sample) if len(sample) else self.attributes)
        if self.gff3:
            # Anything with an ID can be a parent. In GTF, an unknown type is some part of one.
            self.kind = np.minimum(kind, TRANSCRIPT)
            self.owner = self.lookup(self.attributes, "Parent")
        else:
            self.gene_id, self.transcript_id = lookup_gtf_ids(self.attributes)
            # Some producers reuse a transcript id in many genes, so the gene is part of the key.
            self.owner = _join(self.gene_id.fill_null(b""), self.transcript_id)

    def lookup(self, attributes: pa.Array, *keys: str) -> pa.Array:
        return lookup(attributes, keys, self.gff3)

    def key(self, rows: np.ndarray, ids: pa.Array) -> pa.Array:
        return _join(self.contig.take(rows).view(pa.binary()), ids)

    def fill(self, parsed: Rows) -> None:
        has_owner = to_numpy(self.owner.is_valid())
        orphans = np.flatnonzero(self.is_piece & ~has_owner)
        parsed.orphans, parsed.first_orphan = len(orphans), self.rows[orphans[:1]].sum()
        at = np.flatnonzero(self.is_piece & has_owner)
        names = self.owner.take(at)
        if self.gff3:
            parents = pc.split_pattern(names, ",")
            at, names = at[to_numpy(pc.list_parent_indices(parents))], parents.flatten()
            names = pc.ascii_trim(names.view(pa.string()), ' "').view(pa.binary())
        owner, keys = encode(self.key(at, names))

        def owners_with(kind: int) -> np.ndarray:
            return np.bincount(owner[self.kind[at] == kind], minlength=len(keys)) > 0

        owners = pa.table({"key": keys, "has_cds": owners_with(CDS)})
        keep = (self.kind[at] == EXON) | ~owners_with(EXON)[owner]
        at, owner, names = at[keep], owner[keep], names.filter(keep)

        declared = np.flatnonzero(~self.is_piece & (self.kind != UNKNOWN))
        records = self.records(declared, self.declared_ids(declared))
        if self.lines.is_unfinished and self.rows[-1] == len(self.lines) - 1:
            self.refuse_cut_row(records)
        undeclared = ~to_numpy(pc.is_in(keys, records["key"]))[owner]
        loose = np.flatnonzero(undeclared)
        loose = loose[np.lexsort((self.kind[at[loose]], self.start[at[loose]]))]
        first = loose[distinct(owner[loose])[0]]
        records = pa.concat_tables([records, self.records(at[first], names.take(first))])

        number = np.zeros(len(at), np.int32)
        numbers = self.lookup(self.attributes.take(at[undeclared]), "exon_number")
        digits = pc.struct_field(pc.extract_regex(numbers, r"^(?P<n>\d{1,9})$"), 0)
        number[undeclared] = to_numpy(digits.view(pa.string()).cast(pa.int32()).fill_null(0))
        columns = [owner, self.start[at], self.end[at], self.strands(at), self.kind[at] == EXON]
        parsed.parts = Parts(owners, pa.table([*columns, number], schema=PIECES), records)

    def refuse_cut_row(self, records: pa.Table) -> None:
        """The last line has no end. That alone is no fault, but with anything else amiss it is."""
        last, owner = np.array([len(self.rows) - 1]), self.owner[-1:]
        cut = not self.gff3 and self.lines.text(self.rows[-1]).count(b'"') % 2 == 1
        if self.is_piece[-1] and owner.null_count:
            cut = True
        elif self.is_piece[-1]:
            own = records.filter(pc.is_in(records["key"], self.key(last, owner)))
            kin = self.is_piece & to_numpy(pc.is_in(self.owner, owner))
            if (
                len(own) == 1
                and (self.kind[kin] == EXON).any()
                and own["line"][0].as_py() < self.rows[kin][0]
            ):
                # The exons so far reach one end of their transcript, and not the other.
                reaches = self.start[kin].min() == own["start"][0].as_py()
                cut |= reaches != (self.end[kin].max() == own["end"][0].as_py())
        if cut:
            problem = (
                "the file seems truncated here. Copy it again; if it is whole, end its last line."
            )
            raise BadLine(self.rows[-1], problem)

    def strands(self, at: np.ndarray) -> np.ndarray:
        codes, symbols = encode(self.lines.field(self.rows, 6).take(at))
        known = {b"+": PLUS, b"-": MINUS, b".": UNSTRANDED, b"?": UNSTRANDED}
        strand = np.array([known.get(s.strip(), -1) for s in symbols.to_pylist()], np.int8)[codes]
        for row in np.flatnonzero(strand < 0):
            symbol = shown(symbols[codes[row]].as_py())
            raise BadLine(self.rows[at[row]], f"the strand is {symbol}; it must be +, -, . or ?.")
        return strand

    def declared_ids(self, at: np.ndarray) -> pa.Array:
        if self.gff3:
            return self.lookup(self.attributes.take(at), "ID")
        return pc.if_else(self.kind[at] == GENE, self.gene_id.take(at), self.owner.take(at))

    def records(self, at: np.ndarray, ids: pa.Array) -> pa.Table:
        at, ids = at[to_numpy(ids.is_valid())], ids.drop_null()
        attributes, kind = self.attributes.take(at), self.kind[at]
        is_gene, is_piece = kind == GENE, kind < GENE
        if self.gff3:
            first_parent = pc.list_element(pc.split_pattern(self.owner.take(at), ","), 0)
            parent = pc.if_else(is_piece, None, first_parent)
            gene_id = self.lookup(attributes, "gene_id", "geneID")
            transcript_id = self.lookup(attributes, "transcript_id")
        else:
            gene_id, transcript_id = self.gene_id.take(at), self.transcript_id.take(at)
            parent = pc.if_else(is_gene, None, gene_id)
        gene_name = self.lookup(attributes, *_GENE_NAME_KEYS)
        # `Name` is a gene's name only on the topmost row.
        topmost = pa.array(~is_piece & (is_gene | to_numpy(parent.is_null())))
        name = self.lookup(attributes.filter(topmost), "Name")
        name = pc.replace_with_mask(pa.nulls(len(at), pa.binary()), topmost, name)
        texts = {
            "id": pc.coalesce(transcript_id, _bare(ids)),
            "gene_id": pc.coalesce(gene_id, _bare(parent)),
            "gene_name": pc.coalesce(gene_name, name),
        }
        verdicts = {
            f"{number}:{key}": has_value(attributes, key, wanted.values, self.gff3)
            for number, wanted in enumerate(self.filters)
            for key in wanted.keys
        }
        return pa.table(
            {"key": self.key(at, ids), "parent": self.key(at, parent)}
            | {"contig": self.contig.take(at), "start": self.start[at], "end": self.end[at]}
            | {"kind": kind, "line": self.rows[at]}
            | {column: as_text(values, self.gff3) for column, values in texts.items()}
            | verdicts
        )


def _join(left: pa.Array, right: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(left, right, b"\t")


def _bare(ids: pa.Array) -> pa.Array:
    """`gene:ENSG1` and `rna-NM_1` without the prefix that only keeps IDs apart."""
    return pc.replace_substring_regex(ids, r"^(?:(?i:gene|transcript|mrna):|gene-|rna-)(.)", r"\1")
