"""HGVS descriptions of a transcript's bases, such as `LDLR:c.191-26A>G`, as VCF alleles."""

import re
from collections import defaultdict
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import offsets_of
from spliceanno.contract.bases import decode, encode, reverse_complement
from spliceanno.contract.sources import Spans, read_sequences
from spliceanno.errors import some_of
from spliceanno.inputs.annotation.parts import MINUS, Mark
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.reference import Reference

LONGEST_CHANGE = 1_000_000
_POSITION = r"[-*]?\d{1,10}(?:[-+]\d{1,10})?"
_HGVS = re.compile(
    rf"(?i)(?P<name>[^(]+?)(?:\((?P<other>[^)]+)\))?:?(?P<kind>[cng])\."
    rf"(?P<first>{_POSITION})(?:_(?P<last>{_POSITION}|\+\d{{1,10}}))?"
    r"(?:(?P<old>[ACGT]+)>(?P<new>[ACGT]+)|(?P<action>del|dup|inv)?(?P<stated>[ACGT]*|\d*)"
    r"(?:ins(?P<inserted>[ACGT]+))?)(?:\(?p\..*)?"
)


class Unfit(Exception):
    """Why a description cannot be placed."""


class Allele(NamedTuple):
    contig: str
    position: int
    ref: str
    alt: str


class Hgvs:
    def __init__(self, reference: Reference) -> None:
        self.reference, self.transcripts = reference, reference.annotation.transcripts
        self._plain_names: dict[str, pa.Array] = {}
        self._candidates = cache(self._transcripts_named)

    def allele(self, text: str) -> Allele | None:
        """None if the text is not of this form."""
        found = _HGVS.fullmatch(re.sub(r"\s", "", text).replace("\N{MINUS SIGN}", "-"))
        if not (found and (found["old"] or found["action"] or found["inserted"])):
            return None
        if found["kind"].lower() == "g":
            (contig,) = self.reference.contig_numbers([found["name"]])
            if contig < 0 or not (found["first"] + (found["last"] or "")).isdigit():
                raise Unfit("g. needs a contig of the genome, and plain positions")
            edges = [int(found["first"]) - 1, int(found["last"] or found["first"]) - 1]
            return _written(found, self.reference.genome, contig, edges, False)
        return self._on_transcripts(found)

    def _on_transcripts(self, found: re.Match[str]) -> Allele:
        """Without a canonical transcript, all that the description fits must agree."""
        fitting: dict[Allele, list[str]] = defaultdict(list)
        whole: dict[Allele, list[str]] = defaultdict(list)
        problems = []
        for row in self._candidates(found["name"], found["other"]):
            transcript = _Transcript(row, self.reference.genome)
            try:
                edges = [transcript.place(end, found["kind"].lower()) for end in _ends(found)]
                allele = _written(
                    found, transcript.genome, row["sequence"], edges, transcript.minus
                )
            except Unfit as problem:
                problems.append(f"in {row['transcript']}, {problem}")
                continue
            fitting[allele].append(row["transcript"])
            if transcript.has_whole_cds():
                whole[allele].append(row["transcript"])
        if not fitting:
            raise Unfit("; ".join(problems[:3]) + ". Name the transcript that it was written for")
        if len(choices := whole or fitting) > 1:
            named = some_of([names[0] for names in choices.values()])
            raise Unfit(f"it means different bases in {named}. Name one in place of the gene")
        return next(iter(choices))

    def _transcripts_named(self, name: str, other: str | None) -> list[dict[str, Any]]:
        """In `NM_000527.5(LDLR)` only the transcript counts: another may be numbered otherwise."""
        for column in ("transcript",) if other else ("transcript", "gene", "gene_id"):
            wanted = _plain(pa.array([name, other or name]))
            is_named = pc.is_in(self._names(column), wanted)
            is_named = pc.and_(is_named, pc.greater_equal(self.transcripts["sequence"], 0))
            if found := self.transcripts.filter(is_named).to_pylist():
                for mark in (Mark.MANE_SELECT, Mark.CANONICAL):
                    found = [row for row in found if row["marks"] & mark] or found
                return found
        advice = f". To use the gene's own transcript, write only {other}" if other else ""
        raise Unfit(f"the annotation has no spliced transcript or gene {name}{advice}")

    def _names(self, column: str) -> pa.Array:
        if column not in self._plain_names:
            self._plain_names[column] = _plain(self.transcripts[column])
        return self._plain_names[column]


def _ends(found: re.Match[str]) -> tuple[str, str]:
    """`341-26_-24`, as papers write it, is `341-26_341-24`."""
    first, last = found["first"], found["last"] or found["first"]
    in_intron = re.fullmatch(r"([-*]?\d+)[-+]\d+", first)
    is_short = last[0] == "+" or (re.fullmatch(r"-\d+", last) and first[0] != "-")
    if is_short and not in_intron:
        raise Unfit("its positions must ascend")
    return first, in_intron[1] + last if is_short and in_intron else last


def _plain(names: pa.Array) -> pa.Array:
    """Without letter case, RefSeq's prefix, or the version of an Ensembl or RefSeq id."""
    lower = pc.replace_substring_regex(pc.utf8_lower(names), "^(rna|gene|transcript)[-:]", "")
    return pc.replace_substring_regex(lower, r"^((?:ens[a-z]+|[nx][mr]_)\d+)\.\d+$", r"\1")


class _Transcript:
    def __init__(self, row: dict[str, Any], genome: Genome) -> None:
        self.row, self.genome, self.minus = row, genome, row["strand"] == MINUS
        self.starts, self.ends = np.array(row["exon_starts"]), np.array(row["exon_ends"])
        self.exon_edges = offsets_of((self.ends - self.starts)[:: -1 if self.minus else 1])

    @cached_property
    def cds(self) -> list[int]:
        """Its start and end in the mRNA."""
        left = [
            int((np.clip(self.row[edge] or 0, self.starts, self.ends) - self.starts).sum())
            for edge in ("cds_start", "cds_end")
        ]
        return sorted(self.exon_edges[-1] - count for count in left) if self.minus else left

    def has_whole_cds(self) -> bool:
        first = np.array([self._in_genome(self.cds[0] + base) for base in range(3)])
        spans = Spans(np.full(3, self.row["sequence"]), first, first + 1, np.full(3, self.minus))
        is_atg = decode(read_sequences(self.genome, spans).codes) == b"ATG"
        return is_atg and self.cds[1] > self.cds[0] and (self.cds[1] - self.cds[0]) % 3 == 0

    def place(self, position: str, kind: str) -> int:
        """In the genome, counted from 0."""
        sign, number, into_intron = re.findall(r"([-*]?)(\d+)([-+]\d+)?", position)[0]
        start, end = self.cds if kind == "c" else (0, self.exon_edges[-1])
        if start == end:
            raise Unfit("there is no CDS for c. to count from")
        in_mrna = {"": start - 1, "*": end - 1, "-": start}[sign] + int(sign.strip("*") + number)
        if not int(number) or (not sign and in_mrna >= end):
            raise Unfit(f"there is no base {position}")
        offset = int(into_intron or 0)
        if offset and in_mrna + (offset > 0) not in self.exon_edges:
            raise Unfit(f"no exon {'ends' if offset > 0 else 'starts'} at {kind}.{sign}{number}")
        return self._in_genome(in_mrna) + (-offset if self.minus else offset)

    def _in_genome(self, in_mrna: int) -> int:
        exon = np.clip(
            np.searchsorted(self.exon_edges, in_mrna, "right") - 1, 0, len(self.ends) - 1
        )
        within = in_mrna - self.exon_edges[exon]
        return int(self.ends[-1 - exon] - 1 - within if self.minus else self.starts[exon] + within)


def _written(
    found: re.Match[str], genome: Genome, contig: int, edges: list[int], minus: bool
) -> Allele:
    """`edges` are the first and last base that the description names."""

    def forward(bases: str | None) -> str:
        return _reversed(bases.upper()) if bases and minus else (bases or "").upper()

    start, last = edges[:: -1 if minus else 1]
    if not 1 <= start <= last < min(genome.lengths[contig], start + LONGEST_CHANGE):
        raise Unfit("its positions must ascend, lie on the contig, and span at most 1 Mb")
    bases = decode(genome.bases(contig, start - 1, last + 1)).decode()
    before, ref, name = bases[0], bases[1:], genome.names[contig]
    stated, action = found["old"] or found["stated"], (found["action"] or "").lower()
    if stated and (len(ref) != int(stated) if stated.isdigit() else ref != forward(stated)):
        raise Unfit(f"the genome has {forward(ref)[:30]} there, not {stated}")
    if found["old"]:
        return Allele(name, start + 1, ref, forward(found["new"]))
    if not action:
        if len(ref) != 2:
            raise Unfit("an insertion lies between two neighbouring bases")
        return Allele(name, start + 1, ref[0], ref[0] + forward(found["inserted"]))
    if action == "dup":
        return Allele(name, start, before, before + ref)
    alt = _reversed(ref) if action == "inv" else forward(found["inserted"])
    return Allele(name, start + 1, ref, alt) if alt else Allele(name, start, before + ref, before)


def _reversed(bases: str) -> str:
    return decode(reverse_complement(encode(bases.encode()))).decode()
