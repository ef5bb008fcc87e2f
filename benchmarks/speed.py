"""Time and memory, as ratios within one run. Needs gffread and bcftools, and 6 GB of disk."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pysam
from spliceanno.engine.scoring import BATCH_SIZE, split
from spliceanno.inputs.annotation.elements import Splicing
from threadpoolctl import threadpool_limits

import human_sized
import spliceanno
from common import arguments, chr19, compare, table
from models import every_snv
from spliceanno.contract.plugin import Plugin
from spliceanno.contract.registry import Registry
from spliceanno.inputs.annotation.selection import Selection
from spliceanno.inputs.reference import genome_batch, open_reference, spans_of


def annotate(
    work: Path, *more: object, genome: str = "genome.fa", genes: str = "genes.gtf"
) -> list[object]:
    return ["spliceanno", "annotate", work / genome, work / genes, "-o", work / "out", *more]


def genome(data: Path, work: Path) -> None:
    gffread = [
        "gffread",
        work / "genes.gtf",
        "-g",
        work / "genome.fa",
        "-w",
        work / "transcripts.fa",
    ]
    others = {
        name: annotate(work, genes=name) for name in ("genes.gtf.gz", "genes.gff3", "genes.gff3.gz")
    }
    others |= {"genome.fa.bgz": annotate(work, genome="genome.fa.bgz")}
    compare(
        {"annotate": annotate(work), "gffread": gffread, "one core": annotate(work, "--threads", 1)}
        | others
    )


def outputs(data: Path, work: Path) -> None:
    added = {name: ["--format", f"bed,gff3,{name}"] for name in ("tsv", "bigbed", "bigwig")}
    added |= {"bgzip": ["--bgzip"], "report": ["--report"], "hub": ["--hub", "--assembly", "hg38"]}
    compare(
        {"annotate": annotate(work)}
        | {f"+ {name}": annotate(work, *more) for name, more in added.items()}
    )


def tenfold(data: Path, work: Path) -> None:
    """Needs 30 GB more."""
    if not (work / "tenfold/genes.gtf").exists():
        human_sized.build(data, work / "tenfold", 200, variants=False)
    compare({"20 tiles": annotate(work), "200 tiles": annotate(work / "tenfold")}, repeats=1)


def scaffolds(data: Path, work: Path) -> None:
    """The same 100,000 one-intron genes, on one contig and on a scaffold each."""
    introns = [
        s[:60] + s[-140:]
        for s in spliceanno.extract(*chr19(data)[::-1], min_intron=200)["sequence"]
    ]
    genes = [
        "ACGTTGCAAG" * 5 + introns[n % len(introns)] + "GATTACAGGC" * 5 for n in range(100_000)
    ]
    (work / "one.fa").write_text(">s\n" + "\n".join(genes) + "\n")
    (work / "many.fa").write_text("".join(f">s{n}\n{bases}\n" for n, bases in enumerate(genes)))
    row = '{}\t.\texon\t{}\t{}\t.\t+\t.\tgene_id "g{n}"; transcript_id "t{n}";\n'
    for name, place in (("one", lambda n: ("s", 300 * n)), ("many", lambda n: (f"s{n}", 0))):
        places = enumerate(map(place, range(len(genes))))
        (work / f"{name}.gtf").write_text(
            "".join(
                row.format(c, at + a, at + a + 49, n=n) for n, (c, at) in places for a in (1, 251)
            )
        )
    compare(
        {name: annotate(work, genome=f"{name}.fa", genes=f"{name}.gtf") for name in ("one", "many")}
    )


def commands(data: Path, work: Path) -> None:
    ends = [bases[-100:] for bases in spliceanno.extract(*chr19(data)[::-1])["sequence"]]
    for name, count in (("1", 1), ("100k", 100_000), ("1M", 1_000_000)):
        (work / f"{name}.fa").write_text(
            "".join(f">{n}\n{ends[n % len(ends)]}\n" for n in range(count))
        )
    mercer, exons = (
        data / "data/branchpoints/human_mercer.tsv.gz",
        data / "data/cassette/exons.tsv.gz",
    )
    small, paper = (
        [*chr19(data), "-o", work / "small"],
        ["-p", "branchpoint-lrem", "-p", "cassette-svm"],
    )
    python = ["import spliceanno, sys; spliceanno.annotate(*sys.argv[1:])", *annotate(work)[2:4]]
    runs = {
        "--help": ["--help"],
        "demo": ["demo", "-o", work / "demo"],
        "annotate, chr19": ["annotate", *small],
        "annotate, chr19, the papers' models": ["annotate", *small, *paper],
        "annotate --region, human-sized": annotate(work, "--region", "chr3:11,000,000-12,000,000")[
            1:
        ],
        "plot --gene, chr19": ["plot", *chr19(data), "--gene", "LDLR", "-o", work / "gene.png"],
        "extract, human-sized": ["extract", work / "genes.gtf"],
        "extract --genome, human-sized": [
            "extract",
            work / "genes.gtf",
            "--genome",
            work / "genome.fa",
        ],
        **{f"predict, {name}": ["predict", work / f"{name}.fa"] for name in ("1", "100k", "1M")},
        "train branchpoint-lrem": ["train", "branchpoint-lrem", mercer, "-o", work / "model"],
        "train cassette-net": ["train", "cassette-net", exons, "-o", work / "model"],
        "evaluate branchpoint-net --trained": ["evaluate", "branchpoint-net", mercer, "--trained"],
    }
    everything = {name: ["spliceanno", *words] for name, words in runs.items()}
    compare(
        everything | {"annotate() in Python, human-sized": [sys.executable, "-c", *python]},
        repeats=1,
    )
    spliceanno.predict(ends[0])
    calls = rate(lambda: list(map(spliceanno.predict, ends[:500])), 500)
    print(f"predict() on one sequence: {1000 / calls:.2f} ms\n")


def rate(work: Callable[[], object], count: int) -> int:
    """Per CPU second, at best of three."""
    seconds = []
    for _ in range(3):
        began = time.process_time()
        work()
        seconds.append(time.process_time() - began)
    return int(round(count / min(seconds), -1))


def plugins(data: Path, work: Path) -> None:
    """On chr19, with the cutting of windows and every feature included."""
    reference, registry, rows = open_reference(*chr19(data), Selection()), Registry(), []
    splicing = Splicing(reference.loci.transcripts, 20)
    elements = {"intron": splicing.acceptors, "exon": splicing.exons}
    reference.genome.hold_around(spans_of(splicing.introns), spans_of(splicing.exons))
    for plugin in registry.classes(Plugin):
        if plugin.name != "branchpoint-linear":
            is_feature = plugin.kind == "feature"
            run = (
                registry.feature(plugin.name).transform
                if is_feature
                else registry.predictor(plugin.name).predict
            )
            batch = genome_batch(plugin.element, elements[plugin.element], reference.genome)
            with threadpool_limits(1):
                speed = rate(
                    lambda run=run, batch=batch: list(map(run, split(batch, BATCH_SIZE))),
                    len(batch),
                )
            rows.append([plugin.kind, plugin.name, f"{speed:,}"])
    table(["kind", "name", "elements per CPU second"], rows)


def variants(data: Path, work: Path) -> None:
    """Five million records with one sample, spread over chr19's 20 tiles as in a human genome."""
    if not (work / "calls.bcf").exists():
        write_calls(work)
    command = ["spliceanno", "variants", work / "genome.fa", work / "genes.gtf"]
    runs = {"no records": [*command, work / "none.vcf"]}
    for suffix, flag in (("vcf", "v"), ("vcf.gz", "z"), ("bcf", "b")):
        files = [work / f"calls.{suffix}", "-o", work / f"scored.{suffix}"]
        runs |= {
            f"bcftools view, {suffix}": ["bcftools", "view", f"-O{flag}", *files],
            f"variants, {suffix}": [*command, *files],
        }
    costs = compare(runs)
    for suffix in ("vcf", "vcf.gz", "bcf"):
        ours = costs[f"variants, {suffix}"].wall - costs["no records"].wall
        ratio = ours / costs[f"bcftools view, {suffix}"].wall
        print(f"{suffix}: {ratio:.2f} times bcftools, beyond the annotation")
    count = every_snv(data, work / "dense.vcf", -50, -3, acceptors=5000)
    small = ["spliceanno", "variants", *chr19(data), "--threads", 1]
    costs = compare({name: [*small, work / f"{name}.vcf"] for name in ("none", "dense")})
    speed = count / (costs["dense"].cpu - costs["none"].cpu)
    print(f"{speed:,.0f} alleles in branchpoint regions per CPU second\n")


def write_calls(work: Path) -> None:
    header = "##fileformat=VCFv4.2\n" + "".join(f"##contig=<ID=chr{n}>\n" for n in range(1, 21))
    header += '##INFO=<ID=DP,Number=1,Type=Integer,Description="">\n'
    header += '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    header += '##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="">\n'
    header += "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS\n"
    (work / "none.vcf").write_text(header)
    random = np.random.default_rng(0)
    with pysam.FastaFile(str(work / "genome.fa")) as fasta, (work / "calls.vcf").open("w") as out:
        out.write(header)
        for contig in fasta.references:
            bases = fasta.fetch(contig)
            for at in np.sort(random.integers(100_000, len(bases) - 20_000, 250_000)).tolist():
                ref = bases[at : at + (4 if at % 10 == 0 else 1)]
                alt = ref[0] + "TG" * (at % 10 == 1) if at % 10 < 2 else "GA"[ref == "G"]
                call = f"{at % 997}\tPASS\tDP={at % 61}\tGT:GQ\t0/1:{at % 99}"
                out.write(f"{contig}\t{at + 1}\t.\t{ref}\t{alt}\t{call}\n")
    for suffix, flag in (("vcf.gz", "z"), ("bcf", "b")):
        subprocess.run(
            ["bcftools", "view", f"-O{flag}", "-o", work / f"calls.{suffix}", work / "calls.vcf"],
            check=True,
        )


if __name__ == "__main__":
    sections = ["genome", "outputs", "commands", "plugins", "variants", "scaffolds", "tenfold"]
    given = arguments(__doc__, sections, work=True)
    if not (given.work / "genome.fa.bgz.gzi").exists():
        human_sized.build(given.data, given.work, 20)
    for section in given.only:
        print(f"## {section}\n")
        globals()[section](given.data, given.work)
