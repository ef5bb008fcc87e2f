import gzip
import json
import random
import re
import xml.etree.ElementTree as ElementTree
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

import pyBigWig
import pytest

import spliceanno
from helpers import ANNOTATION, GENOME, fasta, gtf, read_tsv, rows, small_gene, tool, write
from spliceanno.inputs.annotation import loci
from spliceanno.outputs import bigfiles

BASES, EXONS = small_gene()
TRACKS = ("introns", "branchpoints", "cassette_exons")
ODD_NAME = "a\tb;c,d%e 'f' =é&<script>$x_$"


@pytest.mark.parametrize("track", TRACKS)
def test_bed_gff3_tsv_and_bigbed_hold_the_same_rows(every_format, track):
    table = read_tsv(every_format / f"{track}.tsv")
    bed = [line.split("\t") for line in (every_format / f"{track}.bed").read_text().splitlines()]
    gff = [
        line.split("\t") for line in (every_format / f"{track}.gff3").read_text().splitlines()[2:]
    ]
    big = pyBigWig.open(str(every_format / f"{track}.bb")).entries("19", 0, 11_450_000)
    places = [(int(row["start"]), int(row["end"])) for row in table]
    assert places == sorted(places) == [(int(row[3]) - 1, int(row[4])) for row in gff]
    for row, line, (start, end, rest) in zip(table, bed, big, strict=True):
        assert len(line) == 9
        assert line[:3] + line[5:6] == [row["chrom"], row["start"], row["end"], row["strand"]]
        assert int(line[4]) == pytest.approx(1000 * float(row.get("score", 0)), abs=0.501)
        assert [str(start), str(end), *rest.split("\t")] == line[1:] + list(row.values())[4:]
    tool("gt", "gff3validator", "-typecheck", "so", every_format / f"{track}.gff3")


@pytest.mark.parametrize(("contigs", "count"), [(1, 5000), (300, 6)])
@pytest.mark.usefixtures("big_files")
def test_a_range_of_a_bigbed_has_every_row_that_overlaps_it(contigs, count):
    dice, length = random.Random(0), 6000
    introns = {f"c{number}": set() for number in range(contigs)}
    for spans in introns.values():
        while len(spans) < count:
            start = dice.randrange(1, length - 100)
            end = length - 1 if dice.random() < 1 / count else start + dice.randrange(20, 99)
            spans.add((start, end))
    bed = "".join(f"{c}\t{a}\t{b}\t.\t0\t+\n" for c in introns for a, b in introns[c])
    genome = fasta("g.fa", dict.fromkeys(introns, BASES * 2))
    options = {"formats": "bigbed", "build_check": False, "predictors": "branchpoint-lrem"}
    spliceanno.annotate(genome, write("a.bed", bed), "out", **options)
    big = pyBigWig.open("out/introns.bb")
    for contig in list(introns) * (600 // contigs):
        low = dice.randrange(length - 50)
        expected = sorted((a, b) for a, b in introns[contig] if a < low + 50 and b > low)
        assert [row[:2] for row in big.entries(contig, low, low + 50) or []] == expected


def test_bigbed_declares_its_extra_fields(every_format):
    path = every_format / "branchpoints.bb"
    fields = re.findall(r"(\w+);", pyBigWig.open(str(path)).SQL().decode())
    assert fields[9:12] == ["genes", "probability", "offset"]
    assert list(path.read_bytes()[32:36]) == [len(fields), 0, 9, 0]


@pytest.mark.usefixtures("big_files")
def test_bigwig_has_the_highest_probability_of_overlapping_windows():
    genes = write(
        "a",
        gtf(EXONS) + gtf([EXONS[0], (EXONS[1][0] + 3, 1700)], "t2") + gtf(EXONS, "t3", strand="-"),
    )
    found = spliceanno.annotate(
        fasta("g.fa", {"1": BASES}), genes, "out", formats="bigwig", min_score=0.01
    )
    for strand, name in (("+", "plus"), ("-", "minus")):
        expected = defaultdict(list)
        for start, on, score in rows(found["branchpoints"], "start", "strand", "score"):
            if on == strand:
                expected[start].append(score)
        values = pyBigWig.open(f"out/branchpoints.{name}.bw").intervals("1")
        assert {a: v for a, _, v in values} == pytest.approx(
            {a: max(s) for a, s in expected.items()}
        )
        assert strand == "-" or any(len(scores) > 1 for scores in expected.values())


@pytest.mark.usefixtures("big_files")
def test_a_big_file_that_fails_quietly_never_reaches_the_user(cli, monkeypatch):
    in_order = bigfiles._tuples
    monkeypatch.setattr(bigfiles, "_tuples", lambda *given: reversed(list(in_order(*given))))
    cli("annotate", GENOME, ANNOTATION, "-o", "out", "--format", "bigbed").fails_with("read back")
    assert not Path("out").exists()


@pytest.mark.usefixtures("big_files")
def test_too_many_contigs_for_a_big_file_are_refused(cli, monkeypatch):
    monkeypatch.setattr(bigfiles, "MOST_CONTIGS", 0)
    cli("annotate", GENOME, ANNOTATION, "-o", "out", "--format", "bigwig").fails_with(
        "--bgzip", code=2
    )


@pytest.mark.parametrize("suffix", ["bed", "gff3", "tsv"])
def test_bgzip_tracks_answer_tabix(demo, monkeypatch, suffix):
    monkeypatch.setattr(loci, "EXONS_PER_TASK", (100, 100))
    spliceanno.annotate(GENOME, ANNOTATION, "out", formats=suffix, bgzip=True)
    plain = (demo / f"branchpoints.{suffix}").read_text()
    assert gzip.decompress(Path(f"out/branchpoints.{suffix}.gz").read_bytes()).decode() == plain
    last = read_tsv(demo / "branchpoints.tsv")[-1]["end"]
    found = tool("tabix", f"out/branchpoints.{suffix}.gz", f"19:{last}-{last}")
    assert (found.stdout, found.stderr) == (plain.splitlines(keepends=True)[-1], "")


@pytest.mark.usefixtures("big_files")
def test_the_hub_has_what_ucsc_requires(cli):
    cli(
        "annotate",
        GENOME,
        ANNOTATION,
        "-o",
        "out",
        "--hub",
        "--assembly",
        "hg38",
        "--name",
        "a\n\ntrack x",
    )
    stanzas = Path("out/hub.txt").read_text().split("\n\n")
    hub, genome, *tracks = (dict(line.split(" ", 1) for line in s.splitlines()) for s in stanzas)
    assert list(hub) == ["hub", "shortLabel", "longLabel", "useOneFile", "email"]
    assert genome == {"genome": "hg38"}
    assert len({track["track"] for track in tracks}) == 5
    for track in tracks:
        assert re.fullmatch(r"[A-Za-z]\w*", track["track"])
        assert len(track["shortLabel"]) <= 17
        assert len(track["longLabel"]) <= 76
        file = pyBigWig.open(f"out/{track['bigDataUrl']}")
        assert track["type"] == ("bigBed 9 +" if file.isBigBed() else "bigWig 0 1")
        assert list(file.chroms()) == ["chr19"]


def test_contigs_are_renamed_and_sorted_by_their_new_names():
    genome, genes = (
        fasta("g.fa", {"a": BASES, "b": BASES}),
        gtf(EXONS, contig="a") + gtf(EXONS, contig="b"),
    )
    found = spliceanno.annotate(
        genome, write("genes", genes), rename_contigs=write("names", "a\tz\n")
    )
    assert list(found["introns"]["chrom"]) == ["b", "b", "z", "z"]


@pytest.mark.usefixtures("big_files")
def test_odd_gene_names_stay_text_in_every_format():
    genome, genes = (
        fasta("g.fa", {"1": BASES}),
        write("a", gtf(EXONS, more=f' gene_name "{ODD_NAME}";')),
    )
    found = spliceanno.annotate(genome, genes, "out", formats="bed,gff3,tsv,bigbed", report=True)
    assert rows(found["introns"], "genes")[0] == ([ODD_NAME],)
    for track in TRACKS:
        tool("gt", "gff3validator", f"out/{track}.gff3")
        attributes = Path(f"out/{track}.gff3").read_text().splitlines()[-1].split("\t")[8]
        assert unquote(dict(pair.split("=") for pair in attributes.split(";"))["genes"]) == ODD_NAME
        bed = Path(f"out/{track}.bed").read_text("ascii").splitlines()[0].split()
        assert (len(bed), unquote(bed[3]).rpartition(":")[0]) == (9, ODD_NAME)
        assert unquote(read_tsv(f"out/{track}.tsv")[0]["genes"]) == ODD_NAME
    assert Path("out/report.html").read_text().count("<script>") == 1
    spliceanno.plot(genome, genes, "gene.svg", gene="g1")
    assert ODD_NAME[2:] in "".join(ElementTree.parse("gene.svg").getroot().itertext())


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-2+3", "@SUM(A1)"])
def test_no_name_is_a_formula_in_a_spreadsheet(cli, name):
    genes = write("a", gtf(EXONS, name, name, contig=name, strand="-"))
    spliceanno.annotate(fasta("g.fa", {name: BASES}), genes, "out", formats="tsv")
    row = read_tsv("out/introns.tsv")[0]
    assert [key for key, cell in row.items() if cell[0] in "=+-@"] == ["strand"]
    assert unquote(row["genes"]) == unquote(row["chrom"]) == name
    assert cli("predict", write("i.fa", f">{name}\n{BASES[:99]}\n")).out.count("\n%") > 0


def test_gff3_encodes_no_more_than_its_specification_allows():
    genes = write("a.bed", f'1\t{EXONS[0][1]}\t{EXONS[1][0] - 1}\tTrp\u03b3"%;\t0\t+\n')
    spliceanno.annotate(fasta("g.fa", {"1": BASES}), genes, "out")
    assert ';genes=Trp\u03b3"%25%3B;' in Path("out/introns.gff3").read_text("utf-8")
    tool("gt", "gff3validator", "out/introns.gff3")


def test_multiqc_gets_the_runs_counts(result):
    spliceanno.annotate(GENOME, ANNOTATION, "sample1", multiqc=True)
    row = json.loads(Path("sample1/spliceanno_mqc.json").read_text())["data"]["sample1"]
    assert row["introns rows"] == len(result["introns"])


def texts_of(svg):
    return [text.strip() for text in ElementTree.parse(svg).getroot().itertext() if text.strip()]


def test_a_gene_plot_closes_in_on_its_likeliest_cassette_exon(result):
    spliceanno.plot(GENOME, ANNOTATION, "gene.svg", gene="LDLR")
    exons = [
        row for row in rows(result["cassette_exons"], "score", "start", "genes") if "LDLR" in row[2]
    ]
    titles = [text for text in texts_of("gene.svg") if text.startswith("The acceptor of")]
    assert f"{max(exons)[1] + 1:,}" in titles[0]


@pytest.mark.parametrize("gene", ["LDLR", "EPOR"])
def test_an_exons_close_up_has_the_sites_of_its_own_acceptor(result, gene):
    spliceanno.plot(GENOME, ANNOTATION, "gene.svg", gene=gene)
    exons = rows(result["cassette_exons"], "score", "start", "end", "strand", "genes")
    sites = rows(result["branchpoints"], "acceptor", "rank", "score")
    best = {acceptor: score for acceptor, rank, score in sites if rank == 1}
    expected = [
        best[f"19:{start if strand == '+' else end + 1}:{strand}"]
        for _, start, end, strand, _ in sorted(e for e in exons if gene in e[4])[:-4:-1]
    ]
    panels = re.split("The acceptor of", " ".join(texts_of("gene.svg")))[:3]
    labels = [re.findall(r"(?<!cassette score )\b[01]\.\d\d\b", panel) for panel in panels]
    assert [max(map(float, found)) for found in labels] == pytest.approx(expected, abs=0.006)


def test_a_close_up_shows_the_bases():
    genome, genes = fasta("g.fa", {"1": BASES}), write("a", gtf(EXONS))
    spliceanno.plot(genome, genes, "near.svg", region="1:1501-1580")
    assert BASES[1500:1580] == "".join(text for text in texts_of("near.svg") if text in "ACGT")
    spliceanno.plot(genome, genes, "near.png", region="1")
    assert Path("near.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("big_files")
@pytest.mark.parametrize("named", [None, "ASM294v2"])
def test_a_hub_brings_a_genome_that_ucsc_lacks(named, monkeypatch):
    import py2bit

    monkeypatch.setattr("spliceanno.outputs.two_bit._PIECE", 8)
    bases, exons = small_gene()
    contigs = {"I": bases + "NNNNNNNNNNNacgRT", "unannotated": "NNACGTNNNN", "odd": "T"}
    genome, genes = fasta("g.fa", contigs), write("a.gtf", gtf(exons, contig="I"))
    spliceanno.annotate(genome, genes, "out", hub=True, assembly=named, species="my fungus")
    stanza = Path("out/hub.txt").read_text().split("\n\n")[1].splitlines()
    assert stanza[:3] == [
        f"genome {named or 'out'}",
        "twoBitPath genome.2bit",
        "organism my fungus",
    ]
    assert stanza[-1] == f"defaultPos I:{exons[0][0]}-{exons[-1][1]}"
    stored = py2bit.open("out/genome.2bit")
    assert {name: stored.sequence(name) for name in stored.chroms()} == {
        name: text.upper().replace("R", "N") for name, text in contigs.items()
    }
