"""Junction counts on a made-up gene, with values worked out on paper."""

import gzip

import numpy as np
import pytest

import spliceanno
from helpers import (
    ANNOTATION,
    GENOME,
    demo_junctions,
    fasta,
    gtf,
    random_bases,
    reverse_complement,
    rows,
    write,
)

LENGTH = 3000
EXONS = [(200, 300), (600, 700), (1000, 1100), (1400, 1500)]
READS = {
    (300, 600): 30,
    (280, 600): 12,  # another donor, into the second exon
    (700, 1000): 58,
    (300, 1000): 25,  # skips the second
    (300, 1400): 5,  # skips both; too few for a novel intron
    (700, 1020): 40,  # out of the second, but into another form of the third
    (1100, 1400): 62,
    (2200, 2600): 15,  # in no gene
}
INCLUSION = [(70 / 100, 100), (72.5 / 77.5, 77.5)]
"""(30 + 12 + 58 + 40) / 2 against 25 + 5, and (58 + 25 + 62) / 2 against 5."""


class Gene:
    """On either strand; places are given as on the plus strand, counted from 0."""

    def __init__(self, strand):
        self.strand, bases = strand, list(random_bases(LENGTH))
        for start, end in READS:
            bases[start : start + 2], bases[end - 2 : end] = "GT", "AG"
        bases = "".join(bases)
        self.genome = fasta("g.fa", {"1": reverse_complement(bases) if strand == "-" else bases})
        exons = sorted((self.placed(*e)[0] + 1, self.placed(*e)[1]) for e in EXONS)
        self.genes = write("g.gtf", gtf(exons, strand=strand))

    def placed(self, start, end):
        return (LENGTH - end, LENGTH - start) if self.strand == "-" else (start, end)

    def file(self, kind, reads=READS, name=None, stranded=True, contig="1"):
        strand, lines = self.strand if stranded else "?", []
        for junction, count in reads.items():
            start, end = self.placed(*junction)
            blocks = f"{start - 20}\t{end + 30}\t0\t2\t20,30\t0,{end - start + 20}"
            line = {
                "star": f"{start + 1}\t{end}\t{'?+-'.index(strand)}\t1\t0\t{count}\t999\t30",
                "bed6": f"{start}\t{end}\tj\t{count}\t{strand}",
                "bed12": f"{start - 20}\t{end + 30}\tJUNC1\t{count}\t{strand}\t{blocks}",
            }[kind]
            lines.append(f"{contig}\t{line}\n")
        return write(name or f"counts.{kind}", "".join(lines))

    def run(self, *junctions, **options):
        return spliceanno.annotate(self.genome, self.genes, junctions=junctions, **options)

    def inclusion(self, result, suffix=""):
        found = rows(result["cassette_exons"], f"inclusion{suffix}", f"inclusion_reads{suffix}")
        return found[:: -1 if self.strand == "-" else 1]


@pytest.fixture(params="+-")
def gene(request):
    return Gene(request.param)


@pytest.mark.parametrize("stranded", [True, False])
@pytest.mark.parametrize("kind", ["star", "bed6", "bed12"])
def test_inclusion_reads_and_novel_introns_are_exact(gene, kind, stranded):
    result = gene.run(gene.file(kind, stranded=stranded))
    np.testing.assert_allclose(gene.inclusion(result), INCLUSION, atol=1e-6)
    annotated = [(300, 600), (700, 1000), (1100, 1400)]
    expected = [
        (*gene.placed(*j), gene.strand, count, j not in annotated, [] if j[0] > 2000 else ["g1"])
        for j, count in READS.items()
        if count >= 10
    ]
    columns = ("start", "end", "strand", "reads", "novel", "gene_ids")
    assert rows(result["introns"], *columns) == sorted(expected)
    assert not np.isnan(result["introns"]["donor_score"]).any()
    assert set(result["branchpoints"]["acceptor"]) == set(result["introns"]["acceptor"])


def test_too_few_reads_are_missing_and_the_other_strand_does_not_count(gene):
    (start, end), opposite = gene.placed(300, 1000), "-+"[gene.strand == "-"]
    other = write("other.bed", f"1\t{start}\t{end}\tj\t50\t{opposite}\n")
    result = gene.run(
        gene.file("bed6", {(300, 600): 4, (1100, 1400): 20}), other, build_check=False
    )
    assert gene.inclusion(result) == [(None, 2), (1, 10)]


def test_the_intron_of_a_host_gene_skips_no_exon_of_a_gene_within_it(gene):
    result = gene.run(gene.file("bed6", READS | {(100, 2600): 500}))
    np.testing.assert_allclose(gene.inclusion(result), INCLUSION, atol=1e-6)


def test_a_sheet_groups_samples_however_it_was_saved(gene, tmp_path):
    (tmp_path / "data").mkdir()
    gene.file("star", name="data/a.tab")
    write("data/b.gz", gzip.compress(gene.file("bed12", contig="chr1").read_bytes()))
    gene.file("bed6", {(300, 1000): 20}, name="data/c.bed")
    sheet = "My samples\r\nSample;File;Group\r\na;a.tab;Liver\r\n\r\n"
    sheet += "b;b.gz;liver\r\nc;c.bed;fore brain\r\n"
    result = gene.run(write("data/sheet.csv", sheet))
    assert gene.inclusion(result, "_Liver")[0] == (0.7, 200)
    assert gene.inclusion(result, "_fore_brain") == [(0, 20), (1, 10)]
    assert gene.inclusion(result)[0] == pytest.approx((140 / 220, 220), abs=1e-6)


def test_counts_change_no_score_of_an_annotated_element(gene):
    plain, counted = gene.run(), gene.run(gene.file("star"))
    columns = plain["cassette_exons"].columns
    assert rows(counted["cassette_exons"], *columns) == rows(plain["cassette_exons"])


def test_bad_files_are_refused_by_name(cli):
    gene = Gene("+")
    whole = gene.file("bed12").read_text()
    shifted = {(start + 5, start + 205): 9 for start in range(0, 2500, 50)}
    cases = {
        write("cut.bed", whole[: whole.rindex("\t0\t2")]): "line 8",
        write("cut.tab", gene.file("star").read_text()[:-12]): "line 8",
        write("cut.gz", gzip.compress(whole.encode())[:-20]): "truncated",
        write("empty.bed", ""): "is empty",
        write("sheet.tsv", "file\nnone.tab\n"): "line 2",
        gene.genes: "no file of junction counts",
        gene.file("bed6", shifted, "shifted.bed"): "does not fit",
        gene.file("bed6", {(100, 9000): 5}, "long.bed"): "another build",
        gene.file("bed6", name="mouse.bed", contig="scaffold_9"): "no contig",
    }
    for path, words in cases.items():
        run = cli("annotate", gene.genome, gene.genes, "-o", "out", "--junctions", path)
        run.fails_with(path.name, words)


def test_the_report_and_the_plot_show_the_counts(gene, tmp_path):
    gene.run(counts := gene.file("star"), output="out", report=True)
    assert "Prediction against measurement" in (tmp_path / "out/report.html").read_text()
    spliceanno.plot(gene.genome, gene.genes, "g.svg", gene="g1", junctions=counts)
    assert all(f">{count}<" in (tmp_path / "g.svg").read_text() for count in (30, 12, 58, 25, 62))


@pytest.fixture
def levels(result):
    """The demo's exons, with a PSI that is low for the shorter ones."""
    exons = rows(result["cassette_exons"], "start", "end", "strand")
    return [
        (start, end, strand, 0.25 if end - start < 110 else 1.0) for start, end, strand in exons
    ]


def rmats(levels):
    header = "ID\tchr\tstrand\texonStart_0base\texonEnd\tID\tIJC_SAMPLE_1\tSJC_SAMPLE_1"
    header += "\tIncLevel1\tIncLevel2\n"
    return header + "".join(
        f"1\tchr19\t{s}\t{a}\t{b}\t1\t20,20\t0,0\t{psi},NA\t{psi}\n" for a, b, s, psi in levels
    )


def suppa(levels):
    return "a\tb\n" + "".join(
        f"G.1;SE:chr19:{a - 99}-{a + 1}:{b}-{b + 99}:{s}\t{psi}\tnan\n" for a, b, s, psi in levels
    )


def bed_by_name(levels):
    return "".join(f"19\t{a}\t{b}\t{psi}\t0\t{s}\n" for a, b, s, psi in levels)


def bed_by_score(levels):
    return "".join(f"19\t{a}\t{b}\texon\t{100 * psi}\t{s}\n" for a, b, s, psi in levels)


@pytest.mark.parametrize("written", [rmats, suppa, bed_by_name, bed_by_score])
def test_levels_of_splicing_tools_are_labels(levels, written):
    path = write("levels", written(levels))
    found = spliceanno.evaluate(
        "cassette-net", path, genome=GENOME, annotation=ANNOTATION, trained=True
    ).examples
    assert found.labels.tolist() == [psi < 0.9 for *_, psi in levels]
    assert set(found.weights) == {0.5 if written is rmats else 1}


def test_one_command_turns_junctions_into_a_model_with_figures(cli, result):
    places = ["--genome", GENOME, "--annotation", ANNOTATION]
    run = cli(
        "train",
        "cassette-net",
        *places,
        "--junctions",
        demo_junctions(result, "j.bed", skipped_below=110),
        "-o",
        "m.model",
    )
    assert "adjusting the bundled model" in run.err
    about = spliceanno.load_model("m.model").about
    assert about["figures"]["auc"] > about["figures_of_bundled"]["auc"]
    run = cli("annotate", GENOME, ANNOTATION, "-p", "m.model", "--stdout", "cassette_exons")
    assert "branchpoints did not run; to have it too, add -p branchpoint-auto" in run.err
    assert "cassette" in run.out
