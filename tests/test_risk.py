import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spliceanno
from helpers import (
    ANNOTATION,
    GENOME,
    chromosome,
    fasta,
    gtf,
    random_bases,
    read_tsv,
    reverse_complement,
    rows,
    small_gene,
    tool,
    write,
)

HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"
BASES, EXONS = small_gene()
START, END = EXONS[1][0] - 1, EXONS[1][1]
"""The middle exon, counted from 0."""


def scored(alleles, minus=False, bases=BASES):
    """The middle exon's rows, for alleles as (start, end, new bases) on the plus strand."""
    exons = EXONS
    if minus:
        size = len(bases)
        exons = sorted((size + 1 - b, size + 1 - a) for a, b in EXONS)
        alleles = [(size - b, size - a, reverse_complement(new)) for a, b, new in alleles]
        bases = reverse_complement(bases)
    typed = [f"1:{a}:{bases[a - 1 : b]}:{bases[a - 1]}{new}" for a, b, new in alleles]
    files = fasta("g.fa", {"1": bases}), write("g.gtf", gtf(exons, strand="+-"[minus]))
    found = spliceanno.score_variants(*files, typed, predictor="splice-risk")["variants"]
    return [row for row in rows(found, "risk", "cause", "place") if ":exon2:" in row[2]]


ALLELES = st.tuples(
    st.one_of(st.integers(START - 60, START + 8), st.integers(END - 12, END + 30)),
    st.integers(0, 40).map(lambda n: n if n > 33 else n % 4),
    st.text("ACGT", max_size=4),
).filter(lambda allele: BASES[allele[0] : allele[0] + allele[1]] != allele[2])


@settings(max_examples=3)
@given(st.lists(ALLELES, min_size=60, max_size=60))
def test_every_spelling_on_either_strand_gives_one_answer(drawn):
    short = [(start, start + length, new) for start, length, new in drawn]
    padded = [(a - 9, b + 7, BASES[a - 9 : a] + new + BASES[b : b + 7]) for a, b, new in short]
    assert len(expected := scored(short)) == len(short)
    assert scored(padded) == expected
    assert scored(short, minus=True) == expected


def test_the_scores_in_the_cause_are_those_of_an_edited_genome():
    ((_, cause, _),) = scored([(END + 4, END + 5, "C")])
    found = []
    for bases in (BASES, BASES[: END + 4] + "C" + BASES[END + 5 :]):
        run = spliceanno.annotate(fasta("e.fa", {"1": bases}), write("e.gtf", gtf(EXONS)))
        found.append(run["cassette_exons"]["donor_score"][0])
    assert cause == "donor_weakened_at_+5_from_{:.3f}_to_{:.3f}".format(*found)


def test_each_kind_of_damage_is_named_and_outranks_a_harmless_change():
    cases = {
        "acceptor_lost_at_-1": (START - 1, START, "C"),
        "donor_lost_at_+1": (END, END + 1, "A"),
        "new_donor": (END - 40, END - 31, "CAGGTAAGT"),
        "tract_weakened": (START - 14, START - 6, "GGGGAAAC"),
        "no_signal_changed": (END + 200, END + 201, "AC"[BASES[END + 200] == "A"]),
    }
    found = scored(cases.values())
    assert [cause[: len(name)] for name, (_, cause, _) in zip(cases, found, strict=True)] == [
        *cases
    ]
    assert min(found[0][0], found[1][0]) > 0.9
    assert min(found[2][0], found[3][0]) > 3 * found[4][0]


def test_the_reach_is_250_nt():
    places = (START - 251, START - 250, END + 249, END + 250)
    found = scored([(at, at + 1, "AC"[BASES[at] == "A"]) for at in places])
    assert [re.search(r"[-+]\d+$", place)[0] for *_, place in found] == ["-250", "+250"]


def test_the_manuals_filter_keeps_lost_sites_and_deletions(cli):
    def record(name, at, alt, info=".", length=1):
        return f"19\t{at}\t{name}\t{chromosome()[at - 1 : at - 1 + length]}\t{alt}\t.\t.\t{info}\n"

    records = [
        record("far", 11_102_450, "AC"[chromosome()[11_102_449] == "A"]),
        record("block", 11_102_500, "<NON_REF>", "END=11102900"),
        record("motif", 11_102_632, chromosome()[11_102_631], length=10),
        record("symbolic", 11_102_650, "<DEL>", "END=11102700"),
        record("acceptor", 11_102_663, "A"),
        record("donor", 11_102_787, "A"),
        record("exons", 11_103_000, "<DEL>", "END=11112000"),
    ]
    header = HEADER.replace(
        "#CHROM", '##INFO=<ID=END,Number=1,Type=Integer,Description="">\n#CHROM'
    )
    cli(
        "variants",
        GENOME,
        ANNOTATION,
        write("in.vcf", header + "\n" + "".join(records)),
        "-o",
        "o.vcf",
    )
    threshold = spliceanno.load_model("splice-risk").threshold

    def kept(expression):
        return tool("bcftools", "query", "-i", expression, "-f", "%ID\n", "o.vcf").stdout.split()

    assert kept(f"SPLICE_RISK >= {threshold}") == [
        "motif",
        "symbolic",
        "acceptor",
        "donor",
        "exons",
    ]
    assert kept('SPLICE_CAUSE ~ "branchpoint"') == ["motif"]
    assert "block" not in kept("SPLICE_RISK >= 0")


def test_the_shortlist_is_sorted_and_has_genotypes(cli):
    records = "19\t11102638\tbranch\tA\tG\t.\tPASS\t.\tGT:DP\t0/1:9\t./.\n"
    records += "19\t11102787\tdonor\tG\t<*>,A\t.\t.\t.\tGT\t0|2\t0/0\n"
    records += "19\t11102788\tdepth\tT\tG\t.\t.\t.\tDP\t7\t8\n"
    vcf = write("in.vcf", f"{HEADER}\tFORMAT\tmother\tchild\n{records}")
    cli("variants", GENOME, ANNOTATION, vcf, "--shortlist", "s.tsv", "--threshold", 0)
    found = read_tsv("s.tsv")
    risks = [float(row["splice_risk"]) for row in found]
    assert risks == sorted(risks, reverse=True)
    assert {(r["id"], r["alt_number"], r["gt_mother"], r["gt_child"]) for r in found} == {
        ("branch", "1", "0/1", "./."),
        ("donor", "2", "0|2", "0/0"),
        ("depth", "1", "", ""),
    }


def test_another_species_gets_changes_and_no_risk(cli):
    genome, genes = (GENOME.parent.parent / "yeast" / path.name for path in (GENOME, ANNOTATION))
    sites = spliceanno.annotate(genome, genes)["branchpoints"].to_pandas()
    site = sites[sites.strand == "+"].sort_values("score").iloc[-1]
    out = cli("variants", genome, genes, f"{site.chrom}:{site.end}:A:C").out
    assert "SPLICE_RISK" not in out
    assert float(re.search("SPLICE_CHANGE=([^;]+)", out)[1]) > 0.5
    assert "SPLICE_CAUSE=branchpoint_lost" in out


def test_the_risk_is_retrained_on_an_assay_of_ones_own():
    """In this assay only the donor's side matters."""
    random, lines = np.random.default_rng(0), []
    parts = [BASES[START - 90 : START], BASES[START:END], BASES[END : END + 60]]
    for number in range(300):
        part, changed = number % 3, list(parts)
        at = (-1 - int(random.integers(20)), int(random.integers(40)), int(random.integers(8)))[
            part
        ]
        bases = list(changed[part])
        bases[at] = random.choice([base for base in "ACGT" if base != bases[at]])
        changed[part] = "".join(bases)
        lines.append("\t".join([*parts, *changed, str(int(part == 2))]) + "\n")
    header = "upstream\texon\tdownstream\talt_upstream\talt_exon\talt_downstream\tlabel\n"
    table = write("assay.tsv", header + "".join(lines))
    assert spliceanno.evaluate("splice-risk", table).summary["metrics"]["auc"] > 0.99
    assert spliceanno.evaluate("splice-risk", table, trained=True).summary["metrics"]["auc"] < 0.95


def assay_with_effects(sign):
    """An exonic allele lowers inclusion by each T that it makes, but few by enough for a label."""
    random, lines = np.random.default_rng(0), []
    before, after = BASES[START - 90 : START], BASES[END : END + 60]
    for number in range(600):
        exon, at = random_bases(60, number), int(random.integers(5, 55))
        base = random.choice([base for base in "ACGT" if base != exon[at]])
        effect = sign * ((exon[at] == "T") - int(base == "T") - 2 * (number % 20 == 0))
        changed = exon[:at] + base + exon[at + 1 :]
        cells = [before, exon, after, before, changed, after, int(number % 20 == 0), effect]
        lines.append("\t".join(map(str, cells)) + "\n")
    header = "upstream\texon\tdownstream\talt_upstream\talt_exon\talt_downstream\tlabel\teffect\n"
    return write("assay.tsv", header + "".join(lines))


def test_words_are_learnt_from_measured_effects():
    table = spliceanno.train("splice-risk", assay_with_effects(1)).words_
    *others, only_t = table[spliceanno.kmers(np.repeat(np.arange(4, dtype=np.uint8), 6), 6)[::6]]
    assert only_t > 0 > max(others)


def test_effects_of_the_wrong_sign_are_refused(cli):
    cli("train", "splice-risk", assay_with_effects(-1), "-o", "m.model").fails_with("its sign")


@pytest.mark.parametrize("variant", ["LDLR:c.313+1G>A", "LDLR:c.191-26A>G"])
def test_the_plot_shows_the_signal_that_changed(variant, tmp_path):
    spliceanno.plot(GENOME, ANNOTATION, "v.svg", variant=variant)
    site = "donor" if "+" in variant else "acceptor"
    assert f"offset from the {site}" in (tmp_path / "v.svg").read_text()
