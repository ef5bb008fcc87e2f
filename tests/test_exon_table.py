"""The columns of `cassette_exons` that are for its reader."""

import base64
import gzip
import re

import numpy as np
import pytest

import spliceanno
from helpers import (
    ANNOTATION,
    GENOME,
    chromosome,
    exon_batch,
    fasta,
    gtf,
    random_bases,
    reverse_complement,
    rows,
    write,
)
from spliceanno.pictures import report

LENGTH = 4000


def annotated(bases, transcripts, strand="+"):
    """Transcripts are (exons, CDS's first and last base), as on the plus strand."""

    def placed(parts):
        flipped = sorted((len(bases) + 1 - b, len(bases) + 1 - a) for a, b in parts)
        return flipped if strand == "-" else parts

    genes = ""
    for number, (exons, (first, last)) in enumerate(transcripts):
        cds = [(max(a, first), min(b, last)) for a, b in exons if a <= last and b >= first]
        genes += gtf(placed(exons), f"t{number}", strand=strand)
        genes += gtf(placed(cds), f"t{number}", strand=strand, kind="CDS")
    genome = fasta("g.fa", {"1": reverse_complement(bases) if strand == "-" else bases})
    track = spliceanno.annotate(genome, write("g.gtf", genes), build_check=False)["cassette_exons"]
    return track.to_pandas()[:: -1 if strand == "-" else 1]


@pytest.mark.parametrize("strand", "+-")
def test_what_skipping_would_do(strand):
    exons = [(101, 200), (401, 500), (701, 800), (1001, 1099), (1301, 1400), (1901, 2000)]
    exons += [(2301, 2340), (2601, 2700)]
    poisoned = [*exons[:5], (1601, 1700), *exons[5:]]
    found = annotated(random_bases(LENGTH), [(exons, (751, 1950)), (poisoned, (751, 1620))], strand)
    assert list(zip(found.skipping, found.mrna_region, strict=True)) == [
        ("no_cds", "utr5"),
        ("loses_start", "utr5_cds"),
        ("keeps_frame", "cds"),
        ("shifts_frame", "cds"),
        ("removes_premature_stop", "cds_utr3"),
        ("loses_stop", "cds_utr3"),
        ("no_cds", "utr3"),
    ]


@pytest.mark.parametrize("strand", "+-")
def test_the_ag_exclusion_zone_is_not_capped(strand):
    bases = random_bases(1000) + "AG" + "CT" * 185 + "CCAGCCTCAG" + random_bases(1000, 1)
    exons = [(101, 200), (1383, 1500), (2001, 2100)]
    assert annotated(bases, [(exons, (1, 0))], strand).ag_exclusion_zone.tolist() == [382]


def test_the_branchpoint_is_the_best_of_the_branchpoint_track(result):
    best = {
        a: (o, s)
        for a, o, s, r in rows(result["branchpoints"], "acceptor", "offset", "score", "rank")
        if r == 1
    }
    exons = rows(result["cassette_exons"], "acceptor", "branchpoint_offset", "branchpoint_score")
    assert len(exons) > 200
    assert all(best[acceptor] == (offset, score) for acceptor, offset, score in exons)


@pytest.mark.parametrize(
    ("site", "at", "new"), [("donor", 11_116_216, "C"), ("acceptor", 11_116_081, "GGAACAAC")]
)
def test_a_weakened_site_becomes_the_first_reason(result, site, at, new):
    """Of LDLR's exon 11."""
    edited = fasta("e.fa", {"19": chromosome()[:at] + new + chromosome()[at + len(new) :]})
    plain, found = (
        run["cassette_exons"].to_pandas().query("start == 11116093 and end == 11116212").iloc[0]
        for run in (result, spliceanno.annotate(edited, ANNOTATION, gene="LDLR"))
    )
    assert not str(plain.reasons).startswith(f"weak {site}")
    assert found.reasons.startswith(f"weak {site}")
    assert found[f"{site}_score"] < plain[f"{site}_score"]
    assert found.score > plain.score


def test_the_parts_of_a_logit_sum_to_it():
    model, lengths = spliceanno.load_model("cassette-net"), np.full(20, 900.0)
    exons = [tuple(random_bases(90, 3 * n + part) for part in range(3)) for n in range(20)]
    batch = exon_batch(exons, upstream_intron_length=lengths, downstream_intron_length=lengths)
    x = model.scaled(model.feature_values(batch))
    whole = model.logits(x) - model.logits(0 * x)
    np.testing.assert_allclose(
        model.parts_of_logits(x, x @ model.hidden_).sum(axis=1), whole, atol=1e-8
    )


def test_the_report_finds_every_gene_even_when_it_has_no_room_for_all_rows(monkeypatch, tmp_path):
    monkeypatch.setattr(report, "ROOM_FOR_SEARCH", 4000)
    result = spliceanno.annotate(GENOME, ANNOTATION, "out", report=True)
    page = (tmp_path / "out/report.html").read_text()
    packed = re.findall('data-rows="([^"]*)"', page)
    for name, text in zip(("branchpoints", "cassette_exons"), packed, strict=True):
        lines = gzip.decompress(base64.b64decode(text)).decode().splitlines()
        assert len(text) <= 2000
        assert {line.split("\t")[0] for line in lines} == set(map(", ".join, result[name]["genes"]))
    assert f"{(result['cassette_exons']['call'] == 'cassette').sum()} cassette" in page
    assert "The least plausible introns" in page


def test_one_exon_is_drawn_by_its_number_or_its_place(cli, result, tmp_path):
    exon = result["cassette_exons"].to_pandas().query("start == 11102663").iloc[0]
    place = f"19:{exon.start + 1}-{exon.end}"
    for wanted in (["--gene", "LDLR", "--exon", 3], ["--exon", place]):
        assert cli("plot", GENOME, ANNOTATION, *wanted, "-o", "e.svg").code == 0
        picture = (tmp_path / "e.svg").read_text()
        assert f"The donor of 19:{exon.start + 1:,}-{exon.end:,}" in picture
        assert f"cassette score {exon.score:.2f}" in picture
    first = cli("plot", GENOME, ANNOTATION, "--gene", "LDLR", "--exon", 1, "-o", "e.svg")
    first.fails_with("only internal ones", code=2)
