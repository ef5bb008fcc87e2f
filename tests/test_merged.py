"""`--merge`, checked by GenomeTools and gffread."""

from collections import Counter
from pathlib import Path

import pytest

import spliceanno
from helpers import (
    ANNOTATION,
    GENOME,
    annotation_text,
    fasta,
    gff3,
    gtf,
    rows,
    small_gene,
    tool,
    write,
)
from spliceanno.inputs import files


def features(text):
    cells = (line.split("\t") for line in text.splitlines() if line and line[0] not in "#>")
    return [row for row in cells if len(row) == 9]


def merged(genome, annotation, **options):
    result = spliceanno.annotate(genome, annotation, "out", merge=True, **options)
    tool("gt", "gff3validator", "out/merged.gff3")
    found = features(Path("out/merged.gff3").read_text())
    for row in found:
        row[8] = dict(pair.split("=") for pair in row[8].split(";") if pair != ".")
    return result, found


def test_every_row_stays_and_every_result_is_attached():
    result, found = merged(GENOME, ANNOTATION)
    theirs = [line for line in annotation_text().splitlines() if line[0] != "#"]
    written = Path("out/merged.gff3").read_text().splitlines()
    assert [line for line in written if line[0] != "#" and "\tspliceanno\t" not in line] == theirs
    as_bed = [
        tool("gffread", "--bed", path).stdout
        for path in (write("a.gff3", annotation_text()), "out/merged.gff3")
    ]
    assert as_bed[0] == as_bed[1]
    assert tool("gffread", "out/merged.gff3").stderr == ""

    def attached(kind):
        ours = (row for row in found if row[1:3] == ["spliceanno", kind])
        return Counter(
            (int(r[3]) - 1, int(r[4]), r[8]["Parent"].removeprefix("transcript:")) for r in ours
        )

    for kind, track in (("intron", "introns"), ("exon_region", "cassette_exons")):
        listed = rows(result[track], "start", "end", "transcripts")
        assert attached(kind) == Counter((a, b, name) for a, b, names in listed for name in names)
    sites = attached("branch_site")
    assert {key[0] for key in sites} == set(result["branchpoints"]["start"])
    assert all(
        any(a <= s < b and t == n for a, b, n in attached("intron"))
        for s, _, t in list(sites)[::97]
    )


@pytest.mark.parametrize("strand", "+-")
def test_a_gtf_gains_its_hierarchy(strand):
    bases, exons = small_gene()
    more = ' tag "a"; tag "b"; Note2 "x=1; 5%";'
    text = "".join(gtf(exons, "same", "same", contig, strand, more) for contig in "12")
    _, found = merged(
        fasta("g.fa", dict.fromkeys("12", bases)),
        write("a.gtf", text),
        build_check=False,
        rename_contigs="ucsc",
    )
    named = (row for row in found if "ID" in row[8] and row[1] != "spliceanno")
    tops = [(row[0], row[2], row[8]["ID"], row[8].get("Parent")) for row in named]
    assert [top[:2] for top in tops] == [(c, kind) for c in "12" for kind in ("gene", "transcript")]
    assert len({top[2] for top in tops}) == 4
    assert [tops[1][3], tops[3][3]] == [tops[0][2], tops[2][2]]
    exon = next(row[8] for row in found if row[2] == "exon")
    assert (exon["tag"], exon["note2"], exon["transcript_id"]) == ("a,b", "x%3D1%3B 5%25", "same")
    introns = [(r[0], int(r[3]), r[8]["Parent"]) for r in found if r[2] == "intron"]
    assert introns == [(top[0], end + 1, top[2]) for top in tops[1::2] for _, end in exons[:2]]


def test_an_invalid_gff3_is_mended_and_merging_again_adds_nothing():
    bases, exons = small_gene()
    pieces = [("CDS", *exon, "ID=c;Parent=g;Index=1;empty=") for exon in exons]
    text = gff3(("gene", 1, 3000, "ID=g"), ("mRNA", 1, 3000, "ID=g;Parent=g"), *pieces)
    text += "###\n" + gff3(("repeat", 5, 9, "ID=g;Parent=unsaid")) + "##FASTA\n>1\nACGT\n"
    genome = fasta("g.fa", {"1": bases})
    _, found = merged(genome, write("a.gff3", text))
    by_type = {row[2]: row[8] for row in found}
    assert by_type["intron"]["Parent"] == by_type["CDS"]["Parent"] == by_type["mRNA"]["ID"]
    assert by_type["mRNA"]["Parent"] == found[0][8]["ID"] == "g"
    assert [row[7] for row in found if row[2] == "CDS"] == ["0", "0", "0"]
    assert (by_type["CDS"]["index"], by_type["repeat"]["original_id"]) == ("1", "g")
    assert merged(genome, write("again.gff3", Path("out/merged.gff3").read_text()))[1] == found


@pytest.mark.parametrize(("strand", "phases"), [("+", "102"), ("-", "201")])
def test_phases_follow_from_the_first_piece(strand, phases):
    """Pieces of 100 bases: after phase 1, 99 are whole codons; the next 100 lack 2."""
    exons = [(start, start + 99) for start in (101, 601, 1101)]
    row = f"1\t.\tCDS\t{{}}\t{{}}\t.\t{strand}\t1\tParent=t\n"
    text = "".join(row.format(*exon) for exon in exons)
    _, found = merged(
        fasta("g.fa", {"1": small_gene()[0]}), write("a.gff3", text), build_check=False
    )
    pieces = [row for row in found if row[2] == "CDS"]
    assert "".join(row[7] for row in pieces) == phases
    assert sum(row[8].get("original_phase") == "1" for row in pieces) == 2


def test_a_row_without_attributes_stays():
    bases, exons = small_gene()
    text = "1\t.\tregion\t1\t50\t.\t+\t.\n" + gtf(exons)
    _, found = merged(fasta("g.fa", {"1": bases}), write("a.gtf", text))
    assert found[0] == ["1", ".", "region", "1", "50", ".", "+", ".", {}]


def test_blocks_and_threads_change_no_byte(monkeypatch):
    spliceanno.annotate(GENOME, ANNOTATION, "whole", merge=True, threads=1)
    monkeypatch.setattr(files, "BLOCK_SIZE", 3000)
    spliceanno.annotate(GENOME, ANNOTATION, "cut", merge=True, threads=2)
    assert Path("cut/merged.gff3").read_text() == Path("whole/merged.gff3").read_text()


def test_a_bed_file_is_refused(cli):
    bed = write("a.bed", "19\t11100345\t11102663\t.\t0\t+\n")
    cli("annotate", GENOME, bed, "-o", "out", "--merge").fails_with("GTF or GFF3", code=2)
    assert not Path("out").exists()
