import gzip
import json
import subprocess
from pathlib import Path

import numpy as np
import pysam
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import spliceanno
from helpers import (
    ANNOTATION,
    GENOME,
    chromosome,
    fasta,
    gtf,
    read_tsv,
    reverse_complement,
    rows,
    small_gene,
    tool,
    write,
)
from spliceanno.engine.variants import scorer
from spliceanno.inputs import files

CONTIG = "19"
BASES, EXONS = small_gene()
ACCEPTOR = EXONS[1][0] - 1
"""Where the second exon starts, counted from 0."""
HEADER = (
    '##fileformat=VCFv4.2\n##INFO=<ID=DP,Number=1,Type=Integer,Description="">\n'
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS\n"
)


def record(start, ref, alt, info="DP=3", contig="chr1"):
    return f"{contig}\t{start + 1}\t.\t{ref}\t{alt}\t7\t.\t{info}\tGT\t0/1\n"


def edit(start, length, alt, **more):
    return record(start, BASES[start : start + length], alt, **more)


def inputs(records, bases=BASES, exons=EXONS, strand="+"):
    genes = write("a.gtf", gtf(exons, strand=strand))
    return fasta("g.fa", {"1": bases}), genes, write("in.vcf", HEADER + records)


def scored(records, *gene, **options):
    return (
        spliceanno.score_variants(*inputs(records, *gene), **options)["variants"]
        .to_arrow()
        .to_pylist()
    )


def body(text):
    return [line for line in text.splitlines(keepends=True) if not line.startswith("#")]


@pytest.fixture(scope="module")
def branch():
    return int(spliceanno.predict(BASES[:ACCEPTOR], min_score=1)["position"][0])


@pytest.mark.parametrize("predictor", ["branchpoint-net", "branchpoint-lrem"])
@settings(max_examples=40)
@given(
    back=st.integers(3, 52),
    deleted=st.sampled_from([0, 1, 1, 2, 7, 120]),
    inserted=st.text("ACGT", max_size=3) | st.text("ACGT", min_size=75, max_size=80),
    minus=st.booleans(),
    donor=st.sampled_from([EXONS[0][1], ACCEPTOR - 62]),
)
def test_scores_are_those_of_annotate_on_the_edited_genome(
    predictor, back, deleted, inserted, minus, donor
):
    stop = ACCEPTOR - back + 1
    start = stop - deleted - 1
    ref, alt = BASES[start:stop], BASES[start] + inserted
    edited, growth = BASES[:start] + alt + BASES[stop:], len(alt) - len(ref)
    assume(start > donor + 2 and ACCEPTOR + growth - donor >= 20)
    assume(edited[: ACCEPTOR + growth][-50:] != BASES[:ACCEPTOR][-50:] != edited[:ACCEPTOR][-50:])

    def best(bases, shift):
        genes = write("e.gtf", gtf([(1, donor), (ACCEPTOR + 1 + shift, 1680 + shift)]))
        found = spliceanno.annotate(
            fasta("e.fa", {"1": bases}), genes, predictors=predictor, min_score=1
        )
        return rows(found["branchpoints"], "offset", "score")[0]

    gene = [BASES, [(1, donor), (ACCEPTOR + 1, 1680)], "+"]
    if minus:
        gene = [reverse_complement(BASES), [(3001 - b, 3001 - a) for a, b in gene[1]], "-"]
        start, ref, alt = 3000 - stop, reverse_complement(ref), reverse_complement(alt)
    (row,) = scored(record(start, ref, alt), *gene, predictor=predictor)
    assert (row["ref_offset"], row["ref_score"]) == best(BASES, 0)
    assert (row["alt_offset"], row["alt_score"]) == best(edited, growth)
    assert row["loss"] == pytest.approx(row["ref_score"] - row["alt_score"], abs=2e-5)


@pytest.mark.parametrize("growth", [-2, 2])
def test_equivalent_spellings_of_an_indel_agree(growth):
    bases = BASES[: ACCEPTOR - 13] + "GCTCTCTCTCTAG" + BASES[ACCEPTOR:]
    edited = (
        bases[: ACCEPTOR - 12] + "CT" * (growth > 0) + bases[ACCEPTOR - 12 + 2 * (growth < 0) :]
    )
    spans = [(-13, -10), (-9, -6), (-5, -2), (-20, 9), (-5, 60)]
    records = [
        record(
            ACCEPTOR + a,
            bases[ACCEPTOR + a : ACCEPTOR + b],
            edited[ACCEPTOR + a : ACCEPTOR + b + growth],
        )
        for a, b in spans
    ]
    found = scored("".join(records), bases)
    values = [list(row.values())[7:] for row in found]
    assert values == [values[0]] * len(spans)
    assert found[0]["reason"] == ""


def test_the_flags_say_what_was_hit(branch):
    other = {"A": "G", "C": "G", "G": "C", "T": "G"}
    records = [edit(at, 1, other[BASES[at]]) for at in (branch, branch - 2, branch - 12)]
    records += [edit(branch - 4, 8, BASES[branch - 4]), edit(ACCEPTOR - 9, 3, "CAG")]
    found = scored("".join(records))
    flags = [(row["hits_branch_base"], row["hits_minus_2"], row["new_ag"]) for row in found]
    assert flags == [(1, 0, 0), (0, 1, 0), (0, 0, 0), (1, 1, 0), (0, 0, 1)]
    assert {row["ref_position"] for row in found} == {branch + 1}


def test_breaking_a_lone_consensus_branchpoint_is_a_large_loss():
    bases = (
        BASES[: ACCEPTOR - 50]
        + "GGCTGGCCTGGCCTGGCCTCTGACCCCTCTCTCCCCTCTCTTCCCTCCAG"
        + BASES[ACCEPTOR:]
    )
    at_branch, upstream = scored(
        record(ACCEPTOR - 28, "A", "G") + record(ACCEPTOR - 60, bases[ACCEPTOR - 60], "T"), bases
    )
    assert at_branch["loss"] > 0.3 > 0.05 > abs(upstream["loss"])


def test_every_allele_is_counted_and_every_record_comes_through(cli, branch):
    records = [
        edit(branch, 1, "G,<DEL>,*,C"),
        edit(10, 1, "N", info="."),
        edit(ACCEPTOR - 1, 1, "C"),
        edit(ACCEPTOR - 10, 30, BASES[ACCEPTOR - 10], info="."),
        edit(ACCEPTOR + 5, 2, "TTT"),
        record(branch, "C", "T"),
        edit(branch, 1, "."),
        record(5, "A", "C", contig="chrUn"),
    ]
    assert (
        cli("variants", *inputs("".join(records)), "-o", "out.vcf", "--summary", "s.json").code == 0
    )
    summary = json.loads(Path("s.json").read_text())
    assert (summary["records"], summary["alleles"], summary["scored"]) == (8, 11, 2)
    assert summary["skipped"] == {
        "contig_not_in_genome": 1,
        "no_alt_allele": 1,
        "outside_branchpoint_regions": 2,
        "ref_mismatch": 1,
        "splice_site_altered": 2,
        "symbolic_allele": 2,
    }
    stripped = tool("bcftools", "annotate", "-x", "^INFO/DP", "out.vcf")
    assert (body(stripped.stdout), stripped.stderr) == (records, "")
    losses = tool("bcftools", "query", "-f", "%BP_LOSS\n", "out.vcf").stdout.split()
    expected = [str(row["loss"]) for row in scored(edit(branch, 1, "G,C"))]
    assert losses == [f"{expected[0]},.,.,{expected[1]}", *"." * 7]
    assert "|splice_site_altered;" in body(Path("out.vcf").read_text())[2]


def test_the_loss_is_the_largest_over_splice_sites(cli, branch):
    genome, genes, vcf = inputs(edit(branch, 1, "G"))
    write(genes, gtf(EXONS) + gtf([EXONS[0], (ACCEPTOR + 10, 1700)], "t2"))
    cli("variants", genome, genes, vcf, "-o", "out.tsv")
    losses = [float(row["loss"]) for row in read_tsv("out.tsv")]
    assert len(set(losses)) == 2
    assert f"BP_LOSS={max(losses)};" in cli("variants", genome, genes, vcf).out


def test_its_own_output_gets_its_fields_replaced(cli, branch):
    genome, genes, vcf = inputs(
        edit(branch, 1, "G") + edit(ACCEPTOR - 68, 1, "N", info=".") + edit(9, 1, "N")
    )
    cli("variants", genome, genes, vcf, "-o", "net.vcf", "-p", "branchpoint-net")
    cli("variants", genome, genes, vcf, "-o", "both.vcf")
    assert cli("variants", genome, genes, "both.vcf").out == Path("both.vcf").read_text()
    lrem = ["-p", "branchpoint-lrem"]
    assert (
        cli("variants", genome, genes, "net.vcf", *lrem).out
        == cli("variants", genome, genes, vcf, *lrem).out
    )


@pytest.mark.parametrize("output", ["vcf", "vcf.gz", "bcf"])
@pytest.mark.parametrize("kind", ["gzip", "z", "b", "u"])
def test_every_container_goes_through_a_pipe(cli, branch, kind, output):
    genome, genes, vcf = inputs(edit(2500, 1, "N") + edit(branch, 1, "G"))
    expected = body(cli("variants", genome, genes, vcf).out)
    data = gzip.compress(vcf.read_bytes().replace(b"\n", b"\r\n"))
    if kind != "gzip":
        write(vcf, vcf.read_text().replace("#CHROM", "##contig=<ID=chr1>\n#CHROM"))
        tool("bcftools", "view", f"-O{kind}", "-o", "packed", vcf)
        data = Path("packed").read_bytes()
    command = ["spliceanno", "variants", genome, genes, "-", "-o", f"out.{output}"]
    subprocess.run(command, input=data, check=True)
    read = tool("bcftools", "view", f"out.{output}")
    assert (body(read.stdout), read.stderr) == (expected, "")


def test_blocks_and_threads_change_no_byte(cli, monkeypatch):
    given = inputs(
        "".join(edit(at, 2, "A,TG,CCC") for at in range(ACCEPTOR + 9, ACCEPTOR - 90, -1))
    )
    expected = cli("variants", *given, "--threads", 1).out
    monkeypatch.setattr(files, "BLOCK_SIZE", 300)
    assert cli("variants", *given, "--threads", 2).out == expected


def many_records(count):
    """Sorted, all over the demo's genes, and padded so that BCF fills any pipe."""
    bases, random = chromosome(), np.random.default_rng(0)
    known = np.flatnonzero(np.frombuffer(bases.encode(), np.uint8) != ord("N"))
    places = np.sort(random.choice(known, count, replace=False))
    return [
        record(
            at, bases[at], "GA"[bases[at] == "G"], f"DP=3;NOTE={random.bytes(200).hex()}", CONTIG
        )
        for at in places
    ]


def test_workers_give_what_one_process_gives(cli, monkeypatch):
    declared = (
        f'##contig=<ID={CONTIG}>\n##INFO=<ID=NOTE,Number=1,Type=String,Description="">\n#CHROM'
    )
    write("in.vcf", HEADER.replace("#CHROM", declared) + "".join(many_records(6000)))
    tool("bcftools", "view", "-Ob", "-o", "in.bcf", "in.vcf")

    def run(source, threads):
        more = ["--shortlist", "short.tsv", "--summary", "summary.json", "--threads", threads]
        out = body(cli("variants", GENOME, ANNOTATION, source, *more).out)
        counts = json.loads(Path("summary.json").read_text())["fields"]
        return out, Path("short.tsv").read_text(), counts

    expected = run("in.vcf", 1)
    assert expected[2]["SPLICE_RISK"]["scored"] > 500
    assert expected[1].count("\n") > 5
    monkeypatch.setattr(files, "BLOCK_SIZE", 2 << 20)
    assert run("in.vcf", 2) == run("in.bcf", 2) == expected


@pytest.mark.parametrize("most_out_of_order", [10, 10_000], ids=["one index", "one per block"])
def test_the_order_of_records_changes_no_score(cli, monkeypatch, most_out_of_order):
    records, order = many_records(1500), np.random.default_rng(0).permutation(1500)
    expected = body(
        cli("variants", GENOME, ANNOTATION, write("a.vcf", HEADER + "".join(records))).out
    )
    monkeypatch.setattr(files, "BLOCK_SIZE", 2 << 20)
    monkeypatch.setattr(scorer, "_MOST_OUT_OF_ORDER", most_out_of_order)
    shuffled = write("b.vcf", HEADER + "".join(records[row] for row in order))
    found = body(cli("variants", GENOME, ANNOTATION, shuffled, "--threads", 2).out)
    assert found == [expected[row] for row in order]


def test_a_worker_names_the_bad_line(cli, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 1200)
    given = inputs(edit(ACCEPTOR - 30, 1, "G") * 20 + "chr1\t5\n" + edit(ACCEPTOR, 1, "G") * 20)
    cli("variants", *given, "--threads", 2, "-o", "out.vcf").fails_with("line 25")
    assert not Path("out.vcf").exists()


@pytest.mark.parametrize(
    ("records", "words"),
    [
        (edit(9, 1, "N") + "chr1\t20\t.\tA\n", "line 6: record 'chr1"),
        (edit(9, 1, "N").replace("\t10\t", "\tten\t"), "line 5: column 2"),
        ("".join(record(at, BASES[at + 1], "N") for at in range(100)), "Use the build"),
        (record(9, "A", "C", contig="NC_1"), "no contig"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_a_faulty_vcf_is_an_error_and_leaves_no_file(cli, records, words):
    cli("variants", *inputs(records), "-o", "out.vcf").fails_with(words)
    assert not list(Path().glob("*out.vcf"))


def test_the_input_is_never_the_output(cli):
    cli("variants", *inputs(""), "-o", "in.vcf").fails_with("replace the input", code=2)


def test_a_variant_plot_has_the_reference_above_the_variant(branch):
    genome, genes, _ = inputs("")
    spliceanno.plot(genome, genes, "v.svg", variant=f"chr1:{branch + 1}:A:G")
    svg = Path("v.svg").read_text()
    assert (
        0
        < svg.index("g1: reference")
        < svg.index(f"SPLICE_RISK {scored(edit(branch, 1, 'G'))[0]['splice_risk']:.2f}")
    )


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("-o /dev/stdout >> kept", 0),
        ("-o /dev/fd/5 5>> kept", 0),
        ("-o out.vcf --summary /dev/stderr 2>> kept", 0),
        ("-o kept --summary ./kept", 2),
        ("--summary kept >> kept", 2),
        ("-o kept < kept", 2),
    ],
)
def test_no_output_takes_the_place_of_another_or_of_a_stream(options, code):
    genome, genes, vcf = inputs("")
    write("kept", HEADER)
    command = f"spliceanno variants {genome} {genes} {'-' if '<' in options else vcf} {options}"
    assert subprocess.run(command, shell=True, executable="bash").returncode == code
    before, _, added = Path("kept").read_text().partition(HEADER)
    assert (before, "spliceanno" in added) == ("", code == 0)


@pytest.mark.parametrize(
    ("ref", "alt"), [("C", "A/T"), ("C", "-T"), ("C", "C<dup-8>A"), ("-", "A")]
)
def test_an_odd_allele_passes_through_and_is_counted(cli, branch, ref, alt):
    odd = record(branch, ref, alt)
    outcome = cli("variants", *inputs(odd + edit(branch, 1, "G")))
    assert "1 malformed_allele" in outcome.err
    assert ["BP_LOSS=" in line for line in body(outcome.out)] == [False, True]


def test_bcf_keeps_its_numbers_exactly_and_loses_an_old_field_of_ours(cli, branch):
    declared = '##contig=<ID=chr1>\n##INFO=<ID=AF,Number=1,Type=Float,Description="">\n'
    declared += '##INFO=<Number=1,ID=BP_LOSS,Type=String,Description="old">\n#CHROM'
    genome, genes, vcf = inputs(edit(branch, 1, "G,<DEL>", info="AF=0.99999952;BP_LOSS=x"))
    write(vcf, vcf.read_text().replace("#CHROM", declared).replace("\t7\t", "\t1234567.5\t"))
    tool("bcftools", "view", "-Ob", "-o", "in.bcf", vcf)
    for source in (vcf, "in.bcf"):
        assert cli("variants", genome, genes, source, "-o", "out.bcf").code == 0
        (found,) = pysam.VariantFile("out.bcf")
        assert (found.qual, found.info["AF"]) == (1234567.5, np.float32(0.99999952))
        assert body(tool("bcftools", "view", "-i", "BP_LOSS > -1", "out.bcf").stdout)


def test_ref_may_be_any_base_where_the_genome_is_ambiguous():
    at = ACCEPTOR - 40
    (row,) = scored(record(at, "A", "T"), BASES[:at] + "R" + BASES[at + 1 :])
    assert row["reason"] == ""


@pytest.mark.parametrize("minus", [False, True])
@pytest.mark.parametrize("at", [ACCEPTOR - 1, EXONS[0][1], 700], ids=["AG", "GT", "other GT"])
def test_an_altered_site_gets_no_loss_from_a_neighbour(cli, at, minus):
    bases, ref = BASES[:700] + "GT" + BASES[702:], "G"
    transcripts = [EXONS, [EXONS[0], (ACCEPTOR + 20, 1700)], [(1, 700), EXONS[1]]]
    if minus:
        bases, at, ref = reverse_complement(bases), 2999 - at, "C"
        transcripts = [[(3001 - b, 3001 - a) for a, b in exons] for exons in transcripts]
    genome, genes, vcf = inputs(record(at, ref, "T"), bases)
    write(genes, "".join(gtf(e, f"t{n}", strand="+-"[minus]) for n, e in enumerate(transcripts)))
    outcome = cli("variants", genome, genes, vcf)
    assert "1 splice_site_altered" in outcome.err
    assert "|splice_site_altered" in body(outcome.out)[0]
    assert "BP_LOSS" not in body(outcome.out)[0]


def test_a_long_allele_is_not_repeated_for_each_site(cli):
    inverted = edit(300, 2400, reverse_complement(BASES[300:2700]))
    (line,) = body(cli("variants", *inputs(inverted)).out)
    assert "...(2400)|" in line
    assert len(line.split("\t")[7]) < 1000
