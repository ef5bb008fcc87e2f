"""GTF and GFF3 as producers write them. A GTF exon 101-200 leaves an intron that starts at 200."""

import gzip
import random
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spliceanno
from helpers import ANNOTATION, annotation_text, gff3, gtf, introns_of, rows, tool, write
from spliceanno import InputError, UsageError
from spliceanno.inputs import files
from spliceanno.inputs.annotation import chains
from spliceanno.inputs.annotation.reader import read_annotation

EXONS = [(101, 200), (301, 400), (501, 600)]
INTRONS = [(200, 300), (400, 500)]
CLEAN = gtf(EXONS)
GENE_PRED = "t\t1\t+\t100\t600\t150\t550\t3\t100,300,500,\t200,400,600,"


def names_of(text, **options):
    track = spliceanno.extract(write("annotation", text), **options)
    return rows(track, "genes", "transcripts")[0]


def test_introns_are_those_of_gffread():
    table = tool("gffread", write("a.gff3", annotation_text()), "--table", "@strand,@exons").stdout
    expected = set()
    for strand, exons in map(str.split, table.splitlines()):
        edges = [int(edge) for exon in exons.split(",") for edge in exon.split("-")]
        expected |= {(a, b - 1, strand) for a, b in zip(edges[1:-1:2], edges[2::2], strict=True)}
    found = rows(spliceanno.extract(ANNOTATION, min_intron=1), "start", "end", "strand")
    assert found == sorted(expected)
    assert {strand for *_, strand in found} == {"+", "-"}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN * 2,
        gtf(EXONS[::-1]),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n \n\t\t\t\t\t\t\t\t\n"),
        CLEAN.rstrip(),
        gtf([(101, 600)], kind="transcript") + CLEAN.rstrip(),
        CLEAN.replace(";\n", "\n"),
        CLEAN.replace('"', ""),
        CLEAN.replace("\t", " "),
        CLEAN.replace("exon", "EXON"),
        CLEAN.replace("\t200\t", "\t2e+02\t"),
        "browser hide all\ntrack name=x\n# comment\n" + CLEAN,
        CLEAN + "##FASTA\n>1\nACGT\n",
        "".join(
            gtf([exon]).replace("gene_id", f'note "a; transcript_id n{exon[0]}; b"; gene_id')
            for exon in EXONS
        ),
        gtf(EXONS, kind="CDS"),
        gtf([(101, 150)], kind="5'-UTR") + gtf([(151, 200), *EXONS[1:]], kind="CDS"),
        gtf([(101, 200), (301, 350), (351, 400), (390, 400), (501, 600)]),
        CLEAN + gtf([(120, 180), (320, 380)], kind="CDS") + gtf([(10, 20)], kind="intron"),
        gtf(EXONS, kind="CDS") + gtf(EXONS, kind="internal"),
        gzip.compress(CLEAN.encode()),
        CLEAN.replace("g1", "caf\xe9").encode("latin-1"),
        gff3(*(("exon", a, b, "Parent=t") for a, b in EXONS), ("match_part", 701, 800, "Parent=t")),
        gff3(*(("exon", a, b, f"parent=old{a};Parent=t") for a, b in EXONS)),
        gff3(*(("interior_coding_exon", a, b, "Parent=t") for a, b in EXONS)),
        gff3(*(("CDS", a, b, "ID=cds") for a, b in EXONS)),
        gff3(*(("CDS", a, b, f"ID=cds{a};Parent=gene") for a, b in EXONS)),
        gff3(*(("exon", a, b, f"ID={a};transcript_id=t") for a, b in EXONS)),
        gff3(*(("cDNA_match", a, b, "ID=m;Target=x 1 9") for a, b in EXONS)),
        gff3(*(("exon", a, b, 'name "m"; transcriptId 7') for a, b in EXONS)),
        gff3(*(("exon", a, b, "GenePrediction GB1-PA") for a, b in EXONS)),
        gff3(*(("Internal", a, b, "c_1") for a, b in EXONS)),
        gff3(*(("exon", a, b, f'"ID={a};Parent=t"') for a, b in EXONS)),
        gff3(*(("exon", a, b, '"gene_id ""g""; transcript_id ""t"";"') for a, b in EXONS)),
        gtf(EXONS, more=' exon_number "1";'),
        gtf(EXONS[:2], more=" exon_number 1;") + gtf(EXONS[2:], more=" exon_number 2;"),
        gtf(EXONS[:1]) + gtf(EXONS[1:]).replace('gene_id "g1"; ', ""),
        gtf(EXONS[:2]) + gff3(*(("exon", a, b, "Parent=t") for a, b in EXONS[1:])),
        gtf(EXONS[:2]) + "##FASTA\n>1 a\tb\nACGT\nAC\n##gff-version 3\n" + gtf(EXONS[1:], "t2"),
        CLEAN + gtf([(301, 250)], kind="CDS"),
        CLEAN + gtf([(101, 600)], kind="transcript") + gtf([(150, 550)], kind="mRNA"),
        gff3(*(("exon", a, b, "parent = t; x=y;") for a, b in EXONS)),
    ],
    ids=lambda _: "",
)
def test_every_spelling_gives_the_same_introns(text):
    assert introns_of(text) == INTRONS


def test_a_pipe_is_read():
    done = subprocess.run(
        ["spliceanno", "extract", "-"], input=gzip.compress(CLEAN.encode()), capture_output=True
    )
    assert done.stdout == b"1\t200\t300\tg1\t0\t+\n1\t400\t500\tg1\t0\t+\n"


def test_an_exon_with_several_parents_serves_each():
    text = gff3(
        ("exon", 1, 10, "Parent=a,b"), ("exon", 51, 60, "Parent=a"), ("exon", 91, 99, "Parent=b")
    )
    assert introns_of(text) == [(10, 50), (10, 90)]


def test_one_id_on_two_contigs_or_in_two_genes_is_two_transcripts():
    assert introns_of(gtf(EXONS[:1]) + gtf(EXONS[1:], contig="2")) == INTRONS[1:]
    assert introns_of(gtf(EXONS[:1]) + gtf(EXONS[1:], gene="g2")) == INTRONS[1:]


def numbered(exons, numbers):
    return "".join(
        gtf([e], more=f' exon_number "{n}";') for e, n in zip(exons, numbers, strict=True)
    )


NEAR, FAR = [(5101, 5200), (5301, 5450)], [(2_000_101, 2_000_200), (2_000_301, 2_000_450)]
COPY = [(50_101, 50_200), (50_301, 50_400)]


@pytest.mark.parametrize(
    ("text", "second"),
    [
        (gtf([(101, 400), (5101, 5450)], kind="transcript") + gtf(EXONS[:2] + NEAR), NEAR),
        (numbered(EXONS[:2] + NEAR, [1, 2, 1, 2]), NEAR),
        (numbered(EXONS[:2] + NEAR, [2, 1, 2, 1]), NEAR),
        (gtf(EXONS[:2] + FAR), FAR),
        (gtf(EXONS[:2] + COPY), COPY),
    ],
    ids=["transcript rows", "numbers", "falling numbers", "distance", "same exons"],
)
def test_one_id_at_two_loci_has_no_intron_between_them(text, second):
    assert introns_of(text) == [INTRONS[0], (second[0][1], second[1][0] - 1)]
    assert read_annotation("annotation").gaps_not_introns == {"between_loci_of_one_id": 1}


def test_a_giant_intron_stands_if_its_transcript_row_spans_it():
    text = gtf([(101, 2_000_200)], kind="transcript") + gtf(EXONS[:1] + FAR[:1])
    assert introns_of(text) == [(200, 2_000_100)]


def test_trans_splicing_joins_no_exons_across_strands():
    text = gtf(EXONS[:2]) + gtf([(501, 600), (701, 800)], strand="-") + gtf([(901, 950)])
    assert introns_of(text) == [(200, 300), (600, 700)]
    assert read_annotation("annotation").gaps_not_introns == {"between_strands": 2}


def test_a_frameshift_gap_is_counted_and_not_an_intron(cli):
    outcome = cli("extract", write("a.gtf", gtf([(1, 100), (102, 200), (301, 400)], strand="?")))
    assert outcome.out == "1\t200\t300\tg1\t0\t.\n"
    assert "1 too_short" in outcome.err


@pytest.mark.parametrize(
    ("gene", "expected"),
    [
        ("ID=gene:G;Name=LDLR;gene_id=G", "LDLR"),
        ("ID=gene:G;Name=YAL068C;gene=PAU8", "PAU8"),
        ("ID=gene:G", "G"),
        ("ID=gene:G;Name=a%3Bb%2C %C3%A9", "a;b, é"),
    ],
)
def test_gff3_names_come_from_the_gene_row_wherever_it_is(gene, expected):
    exons = [("exon", a, b, "Parent=transcript:T;Name=E") for a, b in EXONS]
    parents = (
        ("mRNA", 101, 600, "ID=transcript:T;Parent=gene:G;Name=X-201"),
        ("gene", 101, 600, gene),
    )
    assert names_of(gff3(*exons, *parents)) == ([expected], ["T"])


@pytest.mark.parametrize("key", ["gene_name", "gene", "gene_symbol", "ref_gene_name"])
def test_gtf_names(key):
    assert names_of(gtf(EXONS, more=f' {key} "a; b";')) == (["a; b"], ["t1"])


def test_a_gene_and_its_transcript_may_share_an_id():
    parents = ("gene", 101, 600, "ID=a;Name=N"), ("mRNA", 101, 600, "ID=a;Parent=a")
    assert names_of(gff3(*parents, *(("exon", a, b, "Parent=a") for a, b in EXONS))) == (
        ["N"],
        ["a"],
    )


CHOICES = (
    gtf(
        EXONS,
        more=' gene_name "Abc"; gene_biotype "protein_coding"; tag "basic"; tag "MANE Select";',
    )
    + gtf(
        [(101, 200), (501, 600)],
        "t2",
        more=' transcript_type "lncRNA"; gene_type "protein_coding";',
    )
    + gtf([(901, 950), (1001, 1100)], "t3", "g2.7", more=' level 2; tag "basic_not";')
)


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({"gene": "abc"}, INTRONS),
        ({"gene": "g2"}, [(950, 1000)]),
        ({"biotype": "protein_coding"}, INTRONS),
        ({"biotype": "lncRNA"}, [(200, 500)]),
        ({"tag": "basic"}, INTRONS),
        ({"tag": "MANE"}, INTRONS),
        ({"attribute": "level=2"}, [(950, 1000)]),
        ({"region": "chr1:301-400"}, [(200, 500)]),
        ({"region": "1:300-300", "tag": "basic"}, INTRONS[:1]),
        ({"region": ["1:1,000-2,000", "1:401-401"]}, [(200, 500), (400, 500), (950, 1000)]),
    ],
)
def test_selection(choice, expected):
    assert introns_of(CHOICES, **choice) == expected


@pytest.mark.parametrize(
    ("choice", "words"),
    [({"gene": "Abd"}, "'Abc'"), ({"tag": "basik"}, "'basic'"), ({"region": "9:1-5"}, "'1'")],
)
def test_a_selection_of_nothing_is_an_error(choice, words):
    with pytest.raises(UsageError, match=words):
        introns_of(CHOICES, **choice)


def chain_of(depth):
    links = [("mRNA", 1, 600, f"ID=n{level};Parent=n{level + 1}") for level in range(depth)]
    return gff3(*links, *(("exon", a, b, "Parent=n0") for a, b in EXONS))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        (">1\nACGT\n", "is FASTA"),
        ("# only a comment\n", "no exon or CDS"),
        (CLEAN + "1\tx\texon\t701", "line 4.*truncated"),
        (CLEAN[:-4], "line 3.*truncated"),
        (gff3(("mRNA", 101, 600, "ID=t"), ("exon", 101, 200, "Parent=t;rank=1"))[:-3], "truncated"),
        (CLEAN + gtf([("abc", 800)]), "line 4: column 4 holds 'abc'"),
        (CLEAN + gtf([(701, 10**30)]), "line 4: column 5"),
        (CLEAN + gtf([(800, 701)]), "line 4.*lower coordinate first"),
        (CLEAN + gtf([(0, 701)]), "line 4.*count from 1"),
        (CLEAN + gtf([(701, 800)], strand="x"), "line 4: the strand"),
        (CLEAN.replace("transcript_id", "other"), "line 1: 3 of the 3 .* name no transcript"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated"),
        (chain_of(2).replace("Parent=n2", "Parent=n0"), "line 1.*cycle"),
        (chain_of(40), "32 levels"),
        (CLEAN + gtf([(701, 800)], more="x" * (40 << 20)), "line 4.*16 MiB"),
    ],
    ids=lambda value: value if len(value) < 50 and isinstance(value, str) else "",
)
def test_a_fault_names_its_line_and_cause(text, words):
    with pytest.raises(InputError, match=words):
        introns_of(text)


def test_line_numbers_run_on_across_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 100)
    with pytest.raises(InputError, match="line 31:"):
        introns_of(CLEAN * 10 + "oops\n", threads=2)


@settings(max_examples=5)
@given(st.integers(0, 1000), st.integers(20_000, 400_000))
def test_row_order_and_block_size_change_nothing(seed, block_size):
    lines = annotation_text().splitlines(keepends=True)
    random.Random(seed).shuffle(lines)
    expected = rows(spliceanno.extract(ANNOTATION))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "BLOCK_SIZE", block_size)
        patch.setattr(chains, "_OWNERS_AT_ONCE", 7)
        assert rows(spliceanno.extract(write("shuffled", "".join(lines)))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "track name=x\n1\t200\t300\tj\t0\t+\n1\t400\t500\t.\t7\t+\n",
        "1\t201\t300\t1\t1\t0\t5\t0\t30\n1\t401\t500\t1\t1\t1\t9\t2\t41\n",
        "1\t100\t600\tt\t0\t+\t100\t600\t0\t3\t100,100,100,\t0,200,400,\n",
        "1 200 300 j 0 +\n1  400\t500 . 7 +\n",
        "1\t200\t300\tj\t5\t+\t12\t0\t7\t3\t15\t0\n1\t400\t500\tj\t5\t+\tc\t50\t900\tG\t0\t+\n",
        "1\t201\t300\t+\n1\t401\t500\t+\n",
        GENE_PRED + "\n",
        f"585\t{GENE_PRED}\t0\tGENE\tcmpl\tcmpl\t0,1,2,\n",
        f"GENE\t{GENE_PRED}\n",
    ],
    ids=["BED6", "STAR", "BED12", "spaces", "wide", "sjdbList", "genePred", "refGene", "refFlat"],
)
def test_junctions_stand_in_for_transcripts(text):
    assert introns_of(text) == INTRONS


@pytest.mark.parametrize("row", [f"{GENE_PRED}\t0\tG\tcmpl\tcmpl\t0,1,2,\n", f"G\t{GENE_PRED}\n"])
def test_genepred_names(row):
    assert names_of(row) == (["G"], ["t"])
