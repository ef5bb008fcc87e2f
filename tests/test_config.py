import os

import pytest

from helpers import ANNOTATION, GENOME, fasta, gtf, read_tsv, small_gene, write

RUN = f"genome: {GENOME}\nannotation: {ANNOTATION}\noutput: out\n"


def test_a_file_gives_a_whole_run_and_the_command_line_overrides_it(cli):
    text = (
        RUN
        + "predictors: [branchpoint-lrem]\nFormat: tsv\nmin-score: 1e-1\ngene: EPOR\nreport: no\n"
    )
    assert cli("annotate", "--config", write("run.yaml", text), "--gene", "LDLR").code == 0
    sites = read_tsv("out/branchpoints.tsv")
    assert sorted(os.listdir("out"))[1:] == ["branchpoints.tsv", "introns.tsv", "summary.json"]
    assert {site["genes"] for site in sites} == {"LDLR"}
    assert 0.1 <= min(float(site["score"]) for site in sites if site["rank"] != "1") < 0.15


@pytest.mark.parametrize("gene", ["NO", "1e3", "007", "2027-01-02"])
def test_values_stay_text(cli, gene):
    bases, exons = small_gene()
    write("a.gtf", gtf(exons, gene=gene))
    config = write("run.yaml", f"\ufeffgene: {gene}\r\nannotation: a.gtf\r\n")
    assert (
        cli("extract", "--config", config, "--genome", fasta("g.fa", {"1": bases})).out.count(gene)
        == 2
    )


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("min_scor: 0.5", "line 4: unknown key 'min_scor'. Did you mean 'min_score'?"),
        ("output: other", "line 4: 'output' is given twice"),
        ("min_score: 0,5", "line 4: min_score"),
        ("threads: [1, 2]", "takes one value"),
        ("gene: [a", "not valid YAML"),
        pytest.param("gene: " + "[" * 100_000, "line 4: values are nested", id="deep"),
        ("options: {cassette-net: {networks: !!int x}}", "not valid YAML"),
        ("options: {cassette-net: {day: 2020-13-45}}", "no option 'day'"),
        ("gene: &a [x]\ntag: *a", "aliases"),
        ("options: {cassette-svn: {costs: 1}}", "'cassette-svm'?"),
        ("options: {cassette-net: {network: 1}}", "'networks'?"),
    ],
)
def test_a_fault_is_named(cli, more, words):
    cli("annotate", "--config", write("run.yaml", RUN + more)).fails_with(words, code=2)
