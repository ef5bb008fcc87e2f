"""What a batch tells a plugin of genes, neighbours and the CDS. Values are worked out on paper."""

import numpy as np
import pytest

from helpers import fasta, gtf, reverse_complement, small_gene, write
from spliceanno import N
from spliceanno.contract.bases import decode
from spliceanno.inputs.reference import open_reference
from spliceanno.settings import Reading

BASES = small_gene()[0]
EXONS = [(101, 200), (301, 400), (501, 550), (701, 800), (901, 1000)]
CDS = [(361, 400), (501, 550), (701, 730)]
NAN = np.nan


def batches(text, bases=BASES):
    files = fasta("g.fa", {"1": bases}), write("a", text)
    reference = open_reference(*files, reading=Reading(build_check=False))
    return [reference.batch(reference.splicing(), unit) for unit in ("intron", "exon")]


def gene(minus, exons=EXONS, cds=CDS, **more):
    def placed(spans):
        return [(3001 - b, 3001 - a) for a, b in spans] if minus else spans

    more["strand"] = "+-"[minus]
    return gtf(placed(exons), **more) + gtf(placed(cds), kind="CDS", **more)


def in_order(text, minus):
    found = batches(text, reverse_complement(BASES) if minus else BASES)
    return [batch.take(slice(None, None, -1 if minus else 1)) for batch in found]


def texts(batch):
    codes, offsets = batch.sequences()
    return [decode(part).decode() for part in np.split(codes, offsets[1:-1])]


@pytest.mark.parametrize("minus", [False, True])
def test_the_cds_and_the_neighbours(minus):
    introns, exons = in_order(gene(minus), minus)
    for batch, name, expected in [
        (exons, "number", [2, 3, 4]),
        (exons, "coding_share", [0.4, 1, 0.3]),
        (exons, "phase", [0, 2, 0]),
        (exons, "mrna_position", [100, 200, 250]),
        (exons, "mrna_cds_start", [160] * 3),
        (exons, "mrna_cds_end", [280] * 3),
        (exons, "mrna_last_junction", [350] * 3),
        (introns, "number", [1, 2, 3, 4]),
        (introns, "phase", [NAN, 2, 0, NAN]),
        (exons.upstream.upstream, "number", [1, 2, 3]),
        (exons.upstream.upstream.upstream, "number", [NAN, 1, 2]),
    ]:
        np.testing.assert_array_equal(batch.column(name), expected, name)
    assert texts(exons.downstream) == [BASES[400:500], BASES[550:700], BASES[800:900]]
    assert texts(introns.upstream) == [BASES[a - 1 : b] for a, b in EXONS[:-1]]
    assert decode(exons.sites("donor").window("site", -1, 2)[0]).decode() == BASES[399:402]


@pytest.mark.parametrize("minus", [False, True])
@pytest.mark.parametrize(("tag", "main"), [("", "t1"), (' tag "MANE_Select";', "t2")])
def test_a_shared_exon_has_the_context_of_its_main_transcript(minus, tag, main):
    other = gene(minus, [EXONS[0], *EXONS[2:4]], [], transcript="t2", more=tag)
    exon = in_order(gene(minus) + other, minus)[1].take([1])
    assert (exon.column("transcript")[0], list(exon.column("transcripts")[0])) == (
        main,
        ["t1", "t2"],
    )
    assert (exon.upstream.length[0], exon.column("coding_share")[0]) == (
        (300, 0) if tag else (100, 1)
    )
    assert exon.column("upstream_intron_length")[0] == 100


def test_what_a_junction_file_cannot_know_is_missing():
    introns, _ = batches("1\t200\t300\t.\t0\t+\n")
    assert not introns.upstream.present.any()
    assert (introns.downstream.window("acceptor", 0, 5) == N).all()
    assert np.isnan([introns.column(name) for name in ("phase", "number", "coding")]).all()
    assert introns.column("gene")[0] is None


def test_without_any_cds_row_coding_is_unknown_and_not_zero():
    assert np.isnan(batches(gtf(EXONS))[1].column("coding_share")).all()
