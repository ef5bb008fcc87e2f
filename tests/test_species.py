"""Genomes that are not human: what the default chooses, and what it learns."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import spliceanno
from helpers import (
    ANNOTATION,
    GENOME,
    fasta,
    gff3,
    gtf,
    intron_batch,
    random_bases,
    reverse_complement,
    rows,
    write,
)
from spliceanno.commands.demo import demo_inputs
from spliceanno.engine import executors
from spliceanno.inputs import files

YEAST = demo_inputs("yeast")
U12_INTRON = "GTATCCTTTCTGG" + random_bases(80, 1) + "ACTGACTTGATTTTCCTTAACTCTTGACAG"


def genome_of(introns, strand="+"):
    """A gene of three exons for each two introns."""
    bases, genes = "", []
    for number, pair in enumerate(zip(introns[::2], introns[1::2], strict=True)):
        exons = []
        for part, intron in enumerate([*pair, "ACGT" * 5]):
            exons.append((len(bases) + 1, len(bases) + 60))
            bases += random_bases(60, 3 * number + part) + intron
        genes.append(exons)
    if strand == "-":
        bases = reverse_complement(bases)
        genes = [[(len(bases) + 1 - b, len(bases) + 1 - a) for a, b in exons] for exons in genes]
    text = "".join(gtf(exons, f"t{n}", f"g{n}", strand=strand) for n, exons in enumerate(genes))
    return fasta("genome.fa", {"1": bases}), write("genes.gtf", text)


def planted(count, motif, nearest, furthest):
    """Random introns, and the offset of the motif's sixth base in each."""
    offsets = -np.random.default_rng(0).integers(nearest, furthest + 1, count)
    ends = (random_bases(200, 1000 + number) + "CAG" for number in range(count))
    pairs = zip(ends, offsets, strict=True)
    return ["GTAAGT" + end[: at - 5] + motif + end[at + 2 :] for end, at in pairs], offsets


def best_offsets(result):
    sites = result["branchpoints"]
    return sites["offset"][sites["rank"] == 1]


def decision(result):
    return result.summary["models"][0]["predictor"], result.summary["models"][0]["decision"]


@pytest.mark.parametrize(
    ("motif", "nearest", "furthest", "strand"),
    [("TACTAAC", 9, 16, "+"), ("TACTAAC", 60, 160, "-"), ("CGGTGAG", 20, 30, "+")],
)
def test_a_planted_motif_is_learnt(motif, nearest, furthest, strand):
    introns, offsets = planted(400, motif, nearest, furthest)
    result = spliceanno.annotate(*genome_of(introns, strand))
    name, found = decision(result)
    assert (name, found["motif"][:7], found["human_models_fit"]) == (
        "branchpoint-motif",
        motif,
        False,
    )
    assert (best_offsets(result)[:: 1 if strand == "+" else -1] == offsets).mean() > 0.97


def test_without_a_motif_scores_are_low():
    introns = ["GTAAGT" + random_bases(150, seed) + "CAG" for seed in range(1000, 1600)]
    result = spliceanno.annotate(*genome_of(introns))
    assert decision(result)[1]["motif"] is None
    assert np.quantile(result["branchpoints"]["score"], 0.99) <= 0.1


def test_human_introns_with_a_shorter_tract_keep_their_sites():
    introns = spliceanno.extract(ANNOTATION, GENOME, min_intron=90)["sequence"]
    ends = list(dict.fromkeys("GTAAGT" + bases[-80:] for bases in introns))
    before = spliceanno.predict(ends, min_score=1)["offset"]
    ends, before = np.array(ends)[before <= -21], before[before <= -21]
    even = len(ends) // 2 * 2
    found = spliceanno.annotate(*genome_of([end[:-15] + end[-4:] for end in ends[:even]]))
    assert decision(found)[0] == "branchpoint-blend"
    assert (best_offsets(found) == before[:even] + 11).mean() > 0.75


def test_human_stays_human(result):
    name, found = decision(result)
    assert (name, found["human_models_fit"]) == ("branchpoint-net", True)
    assert found["introns_tested"] >= 100


def test_too_few_introns_keep_the_human_models_and_say_so(cli):
    outcome = cli("annotate", *genome_of(planted(40, "TACTAAC", 9, 16)[0]), "-o", "out")
    assert "40 introns are too few to tell" in outcome.err
    assert "branchpoint-net (human)" in outcome.err


def test_yeast(cli):
    outcome = cli("demo", "--species", "yeast", "-o", "out")
    summary = json.loads(Path("out/summary.json").read_text())
    for said in (outcome.err, json.dumps(summary), Path("out/report.html").read_text()):
        assert "the motif TACTAAC" in said
    assert summary["tracks"]["branchpoints"]["skipped"]["trna_or_rrna_intron"] > 0
    exons = summary["tracks"]["cassette_exons"]
    assert (list(exons["calls"]), exons["score"][:9]) == (["no_call"], "A ranking")

    introns = spliceanno.extract(YEAST[1], YEAST[0])["sequence"]
    evident = [bases for bases in introns if bases[-250:].count("TACTAAC") == 1]
    sites = spliceanno.predict(evident, "out/branchpoints.model", min_score=1)
    assert sites["position"].tolist() == [bases.rindex("TACTAAC") + 5 for bases in evident]


def test_species_human_skips_the_test_and_another_name_only_labels():
    assert decision(spliceanno.annotate(*YEAST, species="Human"))[0] == "branchpoint-net"
    labelled, plain = spliceanno.annotate(*YEAST, species="yeast"), spliceanno.annotate(*YEAST)
    assert labelled.summary["models"][0]["species"] == "yeast"
    assert rows(labelled["branchpoints"]) == rows(plain["branchpoints"])


def test_a_selection_or_the_saved_model_changes_no_score():
    whole = spliceanno.annotate(*YEAST, "out")
    assert set(map(str, rows(spliceanno.annotate(*YEAST, region="chrII")["branchpoints"]))) < set(
        map(str, rows(whole["branchpoints"]))
    )
    again = spliceanno.annotate(*YEAST, predictors="out/branchpoints.model")
    assert rows(again["branchpoints"]) == rows(whole["branchpoints"])


def test_variants_decide_the_same_way():
    introns, offsets = planted(400, "TACTAAC", 90, 120)
    position = 60 + len(introns[0]) + offsets[0] + 1
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    vcf = write("in.vcf", f"{header}1\t{position}\t.\tA\tG\t.\t.\t.\n")
    found = spliceanno.score_variants(*genome_of(introns), vcf)["variants"]
    assert rows(found, "ref_position", "hits_branch_base") == [(position, 1)]
    assert found["loss"][0] > 0.5


@pytest.mark.parametrize("platform", ["linux", "darwin"], ids=["forked", "spawned"])
def test_workers_score_variants_with_what_was_learnt(monkeypatch, platform):
    introns, offsets = planted(400, "TACTAAC", 90, 120)
    record = f"1\t{60 + len(introns[0]) + offsets[0] + 1}\t.\tA\tG\t.\t.\t.\n"
    header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    given = *genome_of(introns), write("in.vcf", header + record * 1500)
    expected = spliceanno.score_variants(*given, threads=1)["variants"].to_arrow()
    monkeypatch.setattr(files, "BLOCK_SIZE", 200_000)
    monkeypatch.setattr(executors, "sys", SimpleNamespace(platform=platform, modules={}))
    assert spliceanno.score_variants(*given, threads=2)["variants"].to_arrow() == expected


@pytest.mark.parametrize("form", ["fasta", "table", "genome"])
def test_train_takes_introns_without_labels(form):
    introns, offsets = planted(200, "TACTAAC", 9, 40)
    given = {
        "fasta": {"labels": fasta("introns.fa", dict(enumerate(introns)))},
        "table": {"labels": write("introns.tsv", "\n".join(["sequence", *introns, ""]))},
        "genome": dict(zip(("genome", "annotation"), genome_of(introns), strict=True)),
    }
    spliceanno.train("branchpoint-motif", output="own.model", **given[form])
    assert (
        spliceanno.predict(introns, "own.model", min_score=1)["offset"] == offsets
    ).mean() > 0.97


def test_organelle_and_trna_introns_are_counted_skips():
    bases = "A" * 50 + planted(1, "TACTAAC", 25, 25)[0][0] + "A" * 50
    exons = [("exon", 1, 50, "Parent=t"), ("exon", len(bases) - 49, len(bases), "Parent=t")]
    kinds = {"1": "mRNA", "2": "tRNA", "3": "rRNA", "MT": "mRNA"}
    text = "".join(gff3((k, 1, len(bases), "ID=t"), *exons, contig=c) for c, k in kinds.items())
    result = spliceanno.annotate(fasta("g.fa", dict.fromkeys(kinds, bases)), write("a.gff3", text))
    assert set(result["branchpoints"]["chrom"]) == {"1"}
    skipped = result.summary["tracks"]["branchpoints"]["skipped"]
    assert skipped == {"organelle_intron": 1, "trna_or_rrna_intron": 2}
    assert result["introns"]["intron_type"].tolist() == ["U2", None, None, None]


@pytest.mark.parametrize("strand", "+-")
def test_a_u12_intron_is_typed_and_placed_by_its_own_motif(strand):
    introns = planted(400, "TACTAAC", 30, 40)[0]
    decoyed = U12_INTRON[:-42] + "TACTAAC" + U12_INTRON[-35:]
    result = spliceanno.annotate(*genome_of([decoyed, *introns[1:]], strand))
    step = 1 if strand == "+" else -1
    assert result["introns"]["intron_type"][::step].tolist() == ["U12"] + ["U2"] * 399
    assert best_offsets(result)[::step][0] == re.search("CCTTAAC", decoyed).end() - 2 - len(decoyed)


def test_strength_is_a_sites_own():
    tract, model = "TTCTTTTCCTTTCTCCAG", spliceanno.load_model("branchpoint-net")
    lone, rivalled = (f"GCGCCGGTCGGC{rival}GGCTACTAAC{tract}" for rival in ("GCGGCGG", "TACTAAC"))
    batch = intron_batch([lone, rivalled, lone.replace("TACTAAC", "GGGGGAG")])
    strength = model.describe(batch, np.array([-20] * 3))["strength"]
    assert strength[0] == strength[1] > 0.7
    assert strength[2] < 0.05
    sites = spliceanno.predict([random_bases(68, seed) + "AG" for seed in range(300)], min_score=1)
    assert np.median(sites["strength"]) < 0.2 < 0.4 < np.median(sites["score"])


def test_sequence_that_all_introns_share_is_no_motif():
    introns, offsets = planted(200, "AGCTGAC", 10, 30)
    vector = "GTAAGT" + random_bases(30) + "TACTAACTTTTTTT"
    result = spliceanno.annotate(*genome_of([vector + intron[-60:] for intron in introns]))
    assert (best_offsets(result) == offsets).mean() > 0.97
