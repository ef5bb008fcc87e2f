import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spliceanno
from helpers import (
    ANNOTATION,
    GENOME,
    annotation_text,
    chromosome,
    fasta,
    files_of,
    gff3,
    gtf,
    needs_module,
    read_tsv,
    reverse_complement,
    rows,
    small_gene,
    tool,
    write,
)
from spliceanno.inputs.annotation import loci

BASES, EXONS = small_gene()
TEXT = "bed,gff3,tsv"


def test_each_branchpoint_is_the_base_that_bedtools_reads(demo):
    genome = fasta("g.fa", {"19": chromosome()})
    read = tool(
        "bedtools", "getfasta", "-s", "-tab", "-fi", genome, "-bed", demo / "branchpoints.bed"
    )
    sites = read_tsv(demo / "branchpoints.tsv")
    assert [line[-1] for line in read.stdout.splitlines()] == [site["base"] for site in sites]
    for strand in "+-":
        best = [s["base"] for s in sites if s["rank"] == "1" and s["strand"] == strand]
        assert best.count("A") > 0.85 * len(best) > 0


@pytest.mark.parametrize("exons", [[], ["--exons"]])
def test_extracted_sequences_are_those_of_bedtools(cli, exons):
    bed = write("e.bed", cli("extract", ANNOTATION, *exons).out)
    expected = tool(
        "bedtools", "getfasta", "-s", "-fi", fasta("g.fa", {"19": chromosome()}), "-bed", bed
    )
    found = cli("extract", ANNOTATION, "--genome", GENOME, *exons).out
    assert [line.split()[0] for line in found.splitlines()] == expected.stdout.split()


def test_offsets_count_back_from_the_acceptor_on_either_strand(result):
    for start, strand, offset, acceptor in rows(
        result["branchpoints"], "start", "strand", "offset", "acceptor"
    ):
        last_base = int(acceptor.split(":")[1]) - 1
        assert start == last_base + (offset + 1) * (1 if strand == "+" else -1)


def test_the_summary_accounts_for_every_element(result):
    introns = rows(result["introns"], "acceptor")
    tracks = result.summary["tracks"]
    assert tracks["introns"]["scored"] == len(introns)
    assert tracks["branchpoints"]["read"] == len(set(introns))
    assert (result["branchpoints"]["rank"] == 1).sum() == len(set(introns))
    assert tracks["cassette_exons"]["read"] == len(
        spliceanno.extract(ANNOTATION, exons=True, min_intron=1)
    )
    species = [model["species"] for model in result.summary["models"]]
    assert species == ["human", "human", "89 eukaryotes", "human"]


def test_min_score_keeps_the_best_site_and_all_from_that_score_up():
    everything = rows(spliceanno.annotate(GENOME, ANNOTATION, min_score=0)["branchpoints"])
    track = spliceanno.annotate(GENOME, ANNOTATION, min_score=0.6)["branchpoints"]
    score, rank = track.columns.index("score"), track.columns.index("rank")
    assert rows(track) == [row for row in everything if row[score] >= 0.6 or row[rank] == 1]


@pytest.mark.parametrize("name", ["branchpoint-net", "branchpoint-lrem", "branchpoint-gaem"])
def test_predict_agrees_with_annotate(name):
    introns = spliceanno.extract(ANNOTATION, GENOME, gene="EPOR,LDLR")
    longest = {}
    for start, end, strand, bases in rows(introns, "start", "end", "strand", "sequence"):
        key = f"19:{end if strand == '+' else start + 1}:{strand}"
        longest[key] = max(longest.get(key, ""), bases, key=len)
    found = rows(spliceanno.predict(longest, name), "id", "offset", "base", "score", "rank")
    track = spliceanno.annotate(GENOME, ANNOTATION, gene="EPOR,LDLR", predictors=name)[
        "branchpoints"
    ]
    assert sorted(found) == sorted(rows(track, "acceptor", "offset", "base", "score", "rank"))


def test_predict_reads_fasta_as_it_is_saved(cli):
    end = BASES[EXONS[1][0] - 91 : EXONS[1][0] - 1]
    text = (
        f"\n>a first\r\n{end[:50].lower()} \r\n\r\n{end[50:]}\n>empty\n>b\n{end.replace('T', 'U')}"
    )
    outcome = cli("predict", write("i.fa", text), "--min-score", 1)
    ((position, offset, base, score, strength),) = rows(
        spliceanno.predict(end, min_score=1), "position", "offset", "base", "score", "strength"
    )
    row = f"\t{position}\t{offset}\t{base}\t{score}\t1\t{strength}\n"
    assert outcome.out == f"id\tposition\toffset\tbase\tscore\trank\tstrength\na{row}b{row}"
    assert end[position] == end[offset] == base
    assert "1 intron_too_short_for_model" in outcome.err
    cli("predict", write("p.fa", ">a\nACGT\nMEEPQ\n")).fails_with("line 3")


def test_a_short_intron_has_the_branchpoint_of_its_motif():
    intron = "GTAAGTCCGGCCTGCTGACCCCTCTCTCCCCTTCCAG"
    assert rows(spliceanno.predict(intron, min_score=1), "position") == [
        (intron.index("CTGAC") + 3,)
    ]


def test_batch_size_threads_tasks_and_row_order_change_no_byte(monkeypatch):
    everything = [
        "branchpoint-net",
        "branchpoint-lrem",
        "branchpoint-gaem",
        "cassette-net",
        "cassette-svm",
    ]
    options = {"formats": TEXT, "predictors": everything, "features": "ppt_intensity,word_scores"}
    spliceanno.annotate(GENOME, write("genes", annotation_text()), "one", threads=1, **options)
    lines = annotation_text().splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    monkeypatch.setattr(loci, "EXONS_PER_TASK", (100, 100))
    spliceanno.annotate(
        GENOME, write("genes", "".join(lines)), "two", threads=2, batch_size=7, **options
    )
    assert files_of("one") == files_of("two")
    assert "branchpoints.branchpoint-lrem.bed" in files_of("one")


TRANSCRIPTS = st.lists(
    st.tuples(
        st.sampled_from("+-"), st.lists(st.integers(1, 150), min_size=4, max_size=10, unique=True)
    ),
    min_size=1,
    max_size=5,
)


def exons_of(edges):
    edges = sorted(20 * edge - edge % 7 for edge in edges)
    return list(zip(edges[::2], edges[1::2], strict=False))


@settings(max_examples=15)
@given(TRANSCRIPTS)
def test_mirroring_the_input_mirrors_the_tracks(transcripts):
    def run(bases, flip):
        text = "".join(
            gtf(
                [(3001 - b, 3001 - a) if flip else (a, b) for a, b in exons_of(edges)],
                f"t{n}",
                strand="+-"[(s == "-") ^ flip],
            )
            for n, (s, edges) in enumerate(transcripts)
        )
        return spliceanno.annotate(fasta("g.fa", {"1": bases}), write("a", text), build_check=False)

    plain, mirror = run(BASES, False), run(reverse_complement(BASES), True)
    for name, track in plain.tracks.items():
        values = [column for column in track.columns[4:] if column != "acceptor"]
        back = [
            (3000 - b, 3000 - a, "+-"[s == "+"], *rest)
            for a, b, s, *rest in rows(mirror[name], "start", "end", "strand", *values)
        ]
        assert sorted(back) == sorted(rows(track, "start", "end", "strand", *values))


@settings(max_examples=15)
@given(TRANSCRIPTS)
def test_gtf_and_gff3_of_the_same_genes_agree(transcripts):
    as_gtf = as_gff3 = ""
    for number, (strand, edges) in enumerate(transcripts):
        exons, name = exons_of(edges), f"t{number}"
        as_gtf += gtf(exons, name, f"g{strand}", strand=strand)
        parts = [("exon", a, b, f"Parent={name}") for a, b in exons]
        as_gff3 += gff3(("mRNA", 1, 3000, f"ID={name};Parent=g{strand}"), *parts, strand=strand)
    for folder, text in (("gtf", as_gtf), ("gff3", as_gff3)):
        spliceanno.annotate(
            fasta("g.fa", {"1": BASES}), write("a", text), folder, build_check=False
        )
    assert files_of("gtf") == files_of("gff3")


def test_a_selection_changes_no_score(result):
    columns = ("start", "end", "score", "skipped_in_annotation")
    chosen = spliceanno.annotate(GENOME, ANNOTATION, tag="basic", region="19:11,100,000-11,220,000")
    assert (
        set()
        < set(rows(chosen["cassette_exons"], *columns))
        < set(rows(result["cassette_exons"], *columns))
    )


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", (None, True, False)),
        (gtf(EXONS[:1], kind="CDS"), (True, True, False)),
        (gtf([(2801, 2900)], "t2", "g2", kind="CDS"), (False, False, False)),
        (gtf(EXONS[::2], "t2"), (None, True, True)),
        (gtf(EXONS[::2], "t2", "t2"), (None, True, True)),
        (gtf([(1, 10), (2901, 2950)], "t2", "host"), (None, True, False)),
    ],
    ids=[
        "no CDS",
        "coding",
        "non-coding",
        "skipped",
        "skipped, no gene ids",
        "in another's intron",
    ],
)
def test_what_the_annotation_says_of_an_exon(more, expected):
    found = spliceanno.annotate(fasta("g.fa", {"1": BASES}), write("a", gtf(EXONS) + more))
    ((coding, call, skipped),) = rows(
        found["cassette_exons"], "coding", "call", "skipped_in_annotation"
    )
    assert (coding, call is not None, skipped) == expected


def test_an_exon_has_its_shortest_flanking_introns():
    genes = gtf([(1, 100), (401, 500), (601, 700)], strand="-") + gtf(
        [(201, 350), (401, 500), (901, 950)], "t2", strand="-"
    )
    found = spliceanno.annotate(
        fasta("g.fa", {"1": BASES}), write("a", genes), features="intron_lengths"
    )
    lengths = rows(found["cassette_exons"], "log_upstream_intron", "log_downstream_intron")
    assert np.exp(lengths[0]) == pytest.approx([100, 50], rel=1e-4)


def test_junctions_get_the_branchpoints_of_their_introns(demo, result):
    columns = ("start", "score", "acceptor")
    found = spliceanno.annotate(GENOME, demo / "introns.bed")
    assert rows(found["branchpoints"], *columns) == rows(result["branchpoints"], *columns)


@pytest.mark.usefixtures("big_files")
def test_an_annotation_without_introns_gives_empty_tracks():
    genome, genes = fasta("g.fa", {"1": BASES}), write("a", gtf(EXONS[:1]))
    options = {"formats": TEXT + ",bigbed,bigwig", "features": "ppt_profile", "report": True}
    found = spliceanno.annotate(genome, genes, "out", **options)
    assert [len(track) for track in found.tracks.values()] == [0, 0, 0]
    assert Path("out/introns.gff3").read_text() == "##gff-version 3\n"
    assert json.loads(Path("out/summary.json").read_text()) == found.summary


def test_tracks_become_pyranges(result):
    needs_module("pyranges")
    frame = result["cassette_exons"].to_pyranges().df
    assert sorted(frame.Start) == sorted(result["cassette_exons"]["start"])
    assert "LDLR" in set(frame.genes)
