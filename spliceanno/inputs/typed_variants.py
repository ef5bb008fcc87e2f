"""Variants as people have them: a VCF, or HGVS and `chr-pos-ref-alt`, typed or one per line."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from spliceanno.errors import InputError, UsageError, bad_line
from spliceanno.inputs.hgvs import Allele, Hgvs, Unfit
from spliceanno.inputs.reference import Reference
from spliceanno.inputs.vcf import Header, NotVcf, open_vcf
from spliceanno.settings import PathLike

HEADER = Header([b"##fileformat=VCFv4.2", b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"], 0)
_FORMS = "HGVS, as LDLR:c.191-26A>G, or CONTIG:POS:REF:ALT, as 19-11102638-A-G"
_PLAIN = re.compile(
    r"(?i)(?!.*:[cngpr]\.)(\S+?)[:_\s,;-]+(\d[\d,]{0,12})[:_\s,;-]*([ACGTN]+)\s*[:>/_\s,;-]\s*([ACGTN]+)"
)
_LINES_PER_BLOCK = 20_000


@contextmanager
def open_variants(
    given: Sequence[PathLike], bcf_copy: BinaryIO | None, reference: Callable[[], Reference]
) -> Iterator[tuple[Header, Iterator[bytes]]]:
    """As a VCF's header and blocks of its records."""
    if not given:
        raise UsageError(f"give a VCF, or variants: {_FORMS}.")
    path = given[0]
    is_typed = not os.path.exists(path) and re.search(r"[:>]|\d[-_][ACGT]", str(path).upper())
    if len(given) > 1 or (is_typed and not re.search(r"(?i)\.([vb]cf|gz|txt)$", str(path))):
        yield HEADER, iter([records_of([*map(str, given)], reference())])
        return
    with ExitStack() as stack:
        try:
            found = stack.enter_context(open_vcf(path, bcf_copy))
        except NotVcf as other:
            found = HEADER, _listed(path, other.lines, reference())
        yield found


def records_of(texts: Sequence[str], reference: Reference) -> bytes:
    hgvs, records = Hgvs(reference), []
    for text in texts:
        try:
            records.append(_record(text, hgvs))
        except Unfit as problem:
            raise UsageError(f"variant {text[:80]!r}: {problem}.") from None
    return "".join(records).encode()


def _listed(path: PathLike, lines: list[bytes], reference: Reference) -> Iterator[bytes]:
    """The first line may be a title."""
    texts = (line.decode(errors="replace").strip().strip('",;') for line in lines)
    numbered = [(n, text) for n, text in enumerate(texts, 1) if text and not text.startswith("#")]
    if numbered and not re.search(r"\d", numbered[0][1]):
        del numbered[0]
    if not numbered:
        raise InputError(f"{path} is not VCF or BCF, and lists no variants.")
    hgvs = Hgvs(reference)
    for first in range(0, len(numbered), _LINES_PER_BLOCK):
        records = []
        for number, text in numbered[first : first + _LINES_PER_BLOCK]:
            try:
                records.append(_record(text, hgvs))
            except Unfit as problem:
                no_vcf = " The file is not VCF: it has no tab-separated #CHROM line." * (
                    not records
                )
                raise bad_line(path, number, f"{text[:80]!r}: {problem}.{no_vcf}") from None
        yield "".join(records).encode()


def _record(text: str, hgvs: Hgvs) -> str:
    """What was typed becomes the ID."""
    if (allele := hgvs.allele(text)) is None:
        if not (plain := _PLAIN.fullmatch(text.strip())):
            raise Unfit(f"it is not {_FORMS}")
        position = int(plain[2].replace(",", ""))
        allele = Allele(plain[1], position, plain[3].upper(), plain[4].upper())
    name = re.sub(r"[\s;,]+", "_", text.strip())[:200]
    return f"{allele.contig}\t{allele.position}\t{name}\t{allele.ref}\t{allele.alt}\t.\t.\t.\n"
