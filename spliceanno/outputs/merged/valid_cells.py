"""A row's cells as the GFF3 specification wants them, with all that they said."""

import re
from urllib.parse import quote_from_bytes

from spliceanno.outputs.cells import GFF3_CONTIG_SAFE

Attributes = dict[bytes, bytes]

_GTF_PAIR = re.compile(rb'([^\s;"]+)(?: +(?:"([^"]*)"|([^;"]*[^;" ])))?')
_TO_ESCAPE_IN_GFF3 = re.compile(rb"[\x00-\x1f\x7f=]|%(?![0-9A-Fa-f]{2})")
_TO_ESCAPE_IN_GTF = re.compile(rb"[\x00-\x1f\x7f=%;,&]")
_TO_ESCAPE_IN_CONTIGS = re.compile(b"[^%s]" % re.escape(GFF3_CONTIG_SAFE + b"%"))
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_RESERVED = dict.fromkeys(
    b"ID Name Alias Parent Derives_from Note Dbxref Ontology_term".split(), b".*"
)
_RESERVED |= {b"Target": rb"(\S+ \d+ \d+( [-+])?,?)+", b"Is_circular": b"true"}
_RESERVED |= {b"Gap": rb"([MIDFR]\d+ ?)+"}
"""The names that may start with a capital, and what their values must be."""


def _escape(found: re.Match[bytes]) -> bytes:
    return quote_from_bytes(found[0], safe="").encode()


def escaped_id(name: bytes, is_gff3: bool) -> bytes:
    return (_TO_ESCAPE_IN_GFF3 if is_gff3 else _TO_ESCAPE_IN_GTF).sub(_escape, name)


def span_of(cells: list[bytes]) -> tuple[int, int]:
    start, end = sorted(max(int(float(cell)), 1) for cell in cells[3:5])
    return start, end


def first_cells(cells: list[bytes]) -> list[bytes]:
    contig, source, kind, _, _, score, strand, phase = (cell.strip() for cell in cells[:8])
    return [
        _TO_ESCAPE_IN_CONTIGS.sub(_escape, contig),
        source or b".",
        kind,
        *(b"%d" % edge for edge in span_of(cells)),
        score if _NUMBER.fullmatch(score) else b".",
        strand if strand in (b"+", b"-", b"?") else b".",
        phase if phase in (b"0", b"1", b"2") else b".",
    ]


def attributes_of(text: bytes, is_gff3: bool) -> Attributes:
    """A repeated name gets a list, and one without a value gets a full stop."""
    if is_gff3:
        parts = (part.strip().partition(b"=") for part in text.split(b";"))
        pairs = [(name.strip(), value) for name, _, value in parts]
    else:
        pairs = [(name, quoted or bare) for name, quoted, bare in _GTF_PAIR.findall(text)]
    found: Attributes = {}
    for name, value in pairs:
        if name in (b"", b".") and not value:
            continue
        name, value = escaped_id(name, False) or b"note", escaped_id(value, is_gff3) or b"."
        if name[:1].isupper() and not (name in _RESERVED and re.fullmatch(_RESERVED[name], value)):
            name = name[:1].lower() + name[1:]
        found[name] = found[name] + b"," + value if name in found else value
    return found


def line_of(cells: list[bytes], attributes: Attributes) -> bytes:
    return b"\t".join([*cells, b";".join(map(b"=".join, attributes.items())) or b"."]) + b"\n"
