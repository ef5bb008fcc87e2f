"""Which rows make one transcript, and what becomes of the others."""

import resource
import subprocess

import pytest

import spliceanno
from helpers import gff3, gtf, introns_of, rows, write
from spliceanno import InputError, UsageError
from spliceanno.inputs import files

GOOD = gtf([(5001 + 200 * n, 5100 + 200 * n) for n in range(9)], "good", contig="2")
ONE, TWO = [(101, 300), (701, 900)], [(121, 200), (601, 950)]


def transcript(exons, source="x", strand="+", declared=True):
    parts = [("mRNA", exons[0][0], exons[-1][1], "ID=t")] * declared
    parts += [("exon", a, b, "Parent=t") for a, b in exons]
    return gff3(*parts, strand=strand).replace("\tx\t", f"\t{source}\t")


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(("source", "strand"), [("y", "+"), ("x", "-")])
def test_one_id_on_two_transcripts_is_told_apart_by_source_or_strand(declared, source, strand):
    text = transcript(ONE, declared=declared) + transcript(TWO, source, strand, declared)
    assert introns_of(text) == [(200, 600), (300, 700)]


@pytest.mark.parametrize(
    "text",
    [
        transcript(ONE) + transcript(TWO),
        transcript(ONE, declared=False) + transcript(TWO, declared=False),
        transcript(ONE) + transcript([(401, 500), (1001, 1100)]),
    ],
)
def test_transcripts_that_cannot_be_told_apart_are_reported_and_never_mixed(cli, text):
    with pytest.raises(InputError, match="4 of the 4 .* two overlapping transcripts"):
        introns_of(text)
    outcome = cli("extract", write("a", text + GOOD))
    assert {line[0] for line in outcome.out.splitlines()} == {"2"}
    assert "4 rows are not used" in outcome.err


@pytest.mark.parametrize("key", ["ID", "protein_id"])
def test_each_cds_under_a_gene_is_its_own_chain(key):
    proteins = {"a": ONE, "b": [(101, 200), (601, 900)], "c": [(951, 1000)]}
    parts = [("CDS", *e, f"{key}={name};Parent=g") for name in proteins for e in proteins[name]]
    assert introns_of(gff3(("gene", 101, 1000, "ID=g"), *parts)) == [(200, 600), (300, 700)]


def test_a_cds_without_a_parent_counts_unless_it_is_another_sources(cli):
    loose = gff3(*(("CDS", a, b, "ID=cds") for a, b in TWO))
    assert introns_of(transcript(ONE) + loose) == [(200, 600), (300, 700)]
    outcome = cli("extract", write("a", transcript(ONE) + loose.replace("\tx\t", "\thistory\t")))
    assert (outcome.out.count("\n"), "2 rows are not used" in outcome.err) == (1, True)


def test_a_protein_row_is_no_gene_and_no_transcript():
    text = gff3(
        ("gene", 101, 900, "ID=g"),
        ("mRNA", 101, 900, "ID=t;Parent=g"),
        ("protein", 101, 900, "ID=p;Name=t;Derives_from=t"),
        *(("CDS", a, b, "Parent=t,p;") for a, b in ONE),
    )
    assert rows(spliceanno.extract(write("a", text)), "genes", "transcripts") == [(["g"], ["t"])]


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("far", [1000, 30_000])
def test_trans_splicing_is_no_intron(strand, far):
    # Part 1 lies downstream of parts 2 and 3, as in a chloroplast's rps12.
    exons = [(far + 501, far + 600), (101, 200), (301, 400)]
    exons = exons if strand == "+" else [(40_001 - b, 40_001 - a) for a, b in exons]
    marked = "ID=p;Parent=g;exception=trans-splicing;part="
    text = gff3(*(("CDS", *e, f"{marked}{n}") for n, e in enumerate(exons, 1)), strand=strand)
    assert introns_of(text) == [(200, 300) if strand == "+" else (39_700, 39_800)]


def test_exons_take_the_gene_that_their_transcript_row_names():
    text = gtf([(101, 900)], kind="transcript", more=' gene_name "NAME";')
    text += gtf(ONE).replace('gene_id "g1"; ', "")
    assert rows(spliceanno.extract(write("a", text)), "genes") == [(["NAME"],)]


def test_alignments_beside_gene_models_are_not_read(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 30)
    matches = gff3(*(("EST_match", a, b, "ID=m") for a, b in TWO))
    assert introns_of(matches + transcript(ONE) + matches) == [(300, 700)]


def test_a_fasta_section_may_span_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 30)
    text = gtf(ONE) + "##FASTA\n>1\n" + "ACGT\n" * 40 + gtf(TWO, "t2")
    assert introns_of(text) == [(200, 600), (300, 700)]
    with pytest.raises(InputError, match="line 47"):
        introns_of(text + "oops\n")


def test_thousands_of_parents_take_little_memory():
    parents = ",".join(f"FBtr{number:07}" for number in range(3000))
    text = gff3(*(("exon", 1000 * n + 1, 1000 * n + 99, f"Parent={parents}") for n in range(20)))
    done = subprocess.run(
        ["spliceanno", "extract", write("a", text), "--threads", "1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30)),
        capture_output=True,
    )
    assert done.stdout.count(b"\n") == 19


def provider(name):
    """A coding gene with a non-coding isoform, and a lncRNA, as each provider writes them."""
    coding, other, long = [(101, 200), (301, 400)], [(101, 200), (351, 400)], TWO
    if name == "refseq gff3":
        genes = [("G", "protein_coding"), ("L", "lncRNA")]
        kinds = [
            ("mRNA", "G", coding, ";tag=MANE Select"),
            ("transcript", "G", other, ""),
            ("lnc_RNA", "L", long, ""),
        ]
        text = gff3(*(("gene", 1, 999, f"ID=gene-{g};gene_biotype={b}") for g, b in genes))
        for kind, gene, exons, tag in kinds:
            text += gff3((kind, 1, 999, f"ID={kind};Parent=gene-{gene};gbkey=RNA{tag}"))
            text += gff3(*(("exon", a, b, f"Parent={kind}") for a, b in exons))
        return text
    key, kinds, tags, version = {
        "refseq gtf": ("biotype", ("mRNA", "transcript", "lnc_RNA"), ["MANE Select"], ""),
        "gencode": (
            "type",
            ("protein_coding", "retained_intron", "lncRNA"),
            ["a", "MANE_Select"],
            ".3_1",
        ),
    }[name]
    tagged = "".join(f' tag "{tag}";' for tag in tags)
    return "".join(
        gtf(exons, kind, gene + version, more=f' transcript_{key} "{kind}";{more}')
        for exons, kind, gene, more in zip(
            (coding, other, long), kinds, "GGL", (tagged, "", ""), strict=True
        )
    )


@pytest.mark.parametrize("name", ["refseq gff3", "refseq gtf", "gencode"])
@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({"biotype": "protein_coding"}, [(200, 300)]),
        ({"biotype": "lncRNA"}, [(200, 600)]),
        ({"tag": "MANE"}, [(200, 300)]),
        ({"gene": "L"}, [(200, 600)]),
        ({"gene": "L.7"}, [(200, 600)]),
    ],
)
def test_a_selection_means_the_same_for_every_provider(name, choice, expected):
    assert introns_of(provider(name), **choice) == expected


def test_basic_is_ensembls_gencode_basic():
    assert introns_of(gtf(ONE, more=' tag "gencode_basic";'), tag="basic") == [(300, 700)]


def test_one_value_of_several_that_matches_nothing_is_an_error():
    with pytest.raises(UsageError, match="biotype 'lincRNA'. Did you mean 'lncRNA'"):
        introns_of(provider("gencode"), biotype="protein_coding,lincRNA")
