"""Choosing transcripts by region, gene and attribute."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import encode, to_numpy
from spliceanno.errors import UsageError, nearest
from spliceanno.inputs.lines import LARGEST_POSITION
from spliceanno.settings import Selection

BIOTYPE, TAG = "biotype", "tag"
_SYNONYMS = {
    BIOTYPE: {"mrna": "proteincoding"},
    TAG: {"gencodebasic": "basic", "gencodeprimary": "primary"},
}
"""Ensembl, GENCODE and RefSeq, in their releases and formats; spelt as by `_plain`."""
_GROUPS = {(TAG, "mane"): {"mane", "maneselect", "maneplusclinical"}}
_ID_VERSION = r"\.\d+(_\d+)?(_PAR_Y)?$"


@dataclass(frozen=True)
class Region:
    contig: str
    start: int = 0
    end: int = LARGEST_POSITION

    @classmethod
    def parse(cls, text: str) -> "Region":
        """`chr1`, or `chr1:1,001-2,000` counted from 1 as in a browser."""
        match = re.fullmatch(r"(.+):\s*(\d[\d,]*)(?:\s*(?:-|\.\.)\s*(\d[\d,]*))?", text.strip())
        if not match:
            return cls(text.strip())
        first, last = (int(n.replace(",", "")) for n in (match[2], match[3] or match[2]))
        if not 0 < last >= first:
            raise UsageError(f"region {text!r} ends before it starts.")
        return cls(match[1], max(first - 1, 0), min(last, LARGEST_POSITION))


def traits_of(selection: Selection) -> dict[str, list[str]]:
    """The values wanted of each trait: `biotype`, `tag` or `attribute KEY`."""
    wanted = {BIOTYPE: list(selection.biotype), TAG: list(selection.tag)}
    for pair in selection.attribute:
        key, equals, value = pair.partition("=")
        if not (key and equals and value):
            raise UsageError(f"attribute {pair!r} is not of the form KEY=VALUE.")
        wanted.setdefault(f"attribute {key.strip()}", []).append(value.strip())
    return {trait: values for trait, values in wanted.items() if values}


def biotype_of(own: pa.ChunkedArray, of_gene: pa.ChunkedArray) -> pa.ChunkedArray:
    """RefSeq's plain `transcript` says only that a transcript does not code."""
    is_vague = pc.is_in(own, pa.array(["transcript", "primary_transcript"]))
    gene_says_more = pc.and_kleene(is_vague, pc.not_equal(of_gene, "protein_coding"))
    return pc.coalesce(pc.if_else(gene_says_more.fill_null(False), of_gene, own), of_gene)


def with_trait(
    transcripts: pa.Table, trait: str, wanted: Sequence[str], in_file: Sequence[str]
) -> np.ndarray:
    """The transcripts that have any of these values. Each value must be in the file."""

    def meaning(value: str) -> str:
        return _SYNONYMS.get(trait, {}).get(_plain(value), _plain(value))

    def meanings(text: str) -> set[str]:
        return {meaning(value) for value in [text, *text.split(",")]}

    known, accepted = set().union(*map(meanings, in_file)), set()
    for value in wanted:
        group = _GROUPS.get((trait, meaning(value)), {meaning(value)})
        if not group & known:
            values = {part.strip() for text in in_file for part in text.split(",")}
            advice = nearest(value, values, 3) or " It gives none."
            raise UsageError(f"no transcript of the annotation has the {trait} {value!r}.{advice}")
        accepted |= group
    code, texts = encode(transcripts[trait])
    return np.array([bool(t and meanings(t) & accepted) for t in texts.to_pylist()], bool)[code]


def _plain(value: str) -> str:
    """GENCODE's MANE_Select is RefSeq's `MANE Select`, and its lncRNA is lnc_RNA."""
    return re.sub("[ _]", "", value.lower())


def of_genes(transcripts: pa.Table, genes: Sequence[str]) -> np.ndarray:
    """The transcripts of these genes: by name or id, with or without its version."""
    code, ids = encode(transcripts["gene_id"])
    name_code, names = encode(transcripts["gene"])
    unversioned = pc.replace_substring_regex(ids, _ID_VERSION, "")
    columns = [(names, name_code), (ids, code), (unversioned, code)]
    chosen, pending = np.zeros(len(transcripts), bool), set(genes)
    # The closest spelling counts first: some species have genes that differ only in letter case.
    for fold_case, drop_version in product((False, True), repeat=2):
        spelt = {gene: re.sub(_ID_VERSION, "", gene) if drop_version else gene for gene in pending}
        spelt = {gene: text.lower() if fold_case else text for gene, text in spelt.items()}
        for values, row in columns[2 * drop_version :] if spelt else ():
            values = pc.utf8_lower(values) if fold_case else values
            found = pc.is_in(values, pa.array(spelt.values(), pa.string()))
            seen = set(values.filter(found).to_pylist())
            pending -= {gene for gene, text in spelt.items() if text in seen}
            chosen |= to_numpy(found)[row]
    if pending:
        advice = nearest(min(pending), names.to_pylist(), 3)
        raise UsageError(f"the annotation has no spliced gene {min(pending)!r}.{advice}")
    return chosen
