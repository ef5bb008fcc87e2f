"""The sets of assayed variants, with what a row lacks filled in from real exons.

How much sequence a row has gives away its source, and in some sets its label.
"""

from collections.abc import Sequence
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import pandas as pd

from common import chr19
from spliceanno.contract.bases import decode
from spliceanno.inputs.genome import Genome

FLANK = 300
PARTS = ("upstream", "exon", "downstream")
_FILLER = ("19", 11_116_093, 11_116_212)
"""Exon 11 of LDLR, on the plus strand of GRCh38."""
_WEIGHTS = {
    "spip2019": 3.0,
    "spip2019_controls": 1.0,
    "savnet2018": 0.12,
    "mfass2019": 1.0,
    "sge_ddx3x_2023": 0.5,
    "vexseq2018": 0.3,
    "mapsy2017": 0.3,
    "rong2023": 0.3,
    "opensplice2026": 0.2,
    "ron2018": 0.2,
    "mikl2019_cassette": 0.1,
    "fas2025": 0.03,
}
"""Highest for RNA of patients; lowest for many changes to one exon, or of many bases at once."""
_SAVNET_FAR_WEIGHT = 2.0
"""Its rows from -18 upstream and from +9 downstream are nearly the only disruptive ones there."""


@cache
def filler(data: Path) -> list[str]:
    contig, start, end = _FILLER
    genome = Genome.open(chr19(data)[0])
    bases = decode(genome.bases(genome.numbers([contig])[0], start - FLANK, end + FLANK)).decode()
    parts = [bases[:FLANK], bases[FLANK:-FLANK], bases[-FLANK:]]
    assert parts[0].endswith("AG")
    assert parts[2].startswith("GT")
    return parts


def read_set(data: Path, name: str) -> pd.DataFrame:
    path = data / f"data/splice_variants/{name}.tsv.gz"
    return pd.read_csv(path, sep="\t", low_memory=False).dropna(subset="label")


def filled(rows: pd.DataFrame, fillers: Sequence[Sequence[str]]) -> pd.DataFrame:
    """The rows take the fillers in turn."""
    upstream, exon, downstream = zip(*islice(cycle(fillers), len(rows)), strict=True)
    rows = rows.assign(has_exon=rows.exon.notna())
    known = {part: rows[part].astype("string").fillna("").str.len() for part in PARTS}
    before = [
        bases[: max(len(bases) - n, 0)]
        for bases, n in zip(upstream, known["upstream"], strict=True)
    ]
    after = [bases[n:] for bases, n in zip(downstream, known["downstream"], strict=True)]
    for allele in ("", "alt_"):
        own = {part: rows[allele + part].astype("string").fillna("") for part in PARTS}
        rows[f"{allele}upstream"] = before + own["upstream"]
        rows[f"{allele}exon"] = own["exon"].where(rows.has_exon, list(exon))
        rows[f"{allele}downstream"] = own["downstream"] + after
    return rows


def training_rows(data: Path) -> pd.DataFrame:
    sets = [
        read_set(data, name).assign(study=name, weight=weight) for name, weight in _WEIGHTS.items()
    ]
    rows = pd.concat(sets, ignore_index=True).query("split == 'train'")
    # Most rows without an exon are disruptive, so one filler would be learnt as a sign of it.
    is_whole = (rows.upstream.str.len() >= 250) & (rows.downstream.str.len() >= 250)
    real = rows[is_whole].drop_duplicates("exon").sample(frac=1, random_state=0)
    rows = filled(rows, real[list(PARTS)].to_numpy().tolist())
    rows["gene"] = rows.gene.fillna(rows.exon_id).fillna("")
    is_far = (rows.study == "savnet2018") & rows.region.isin(["branch_region", "other_intron"])
    rows.loc[is_far, "weight"] = _SAVNET_FAR_WEIGHT
    sequences = [allele + part for allele in ("", "alt_") for part in PARTS]
    return rows[["study", "gene", "region", "label", "effect", "weight", *sequences]]
