"""Time and memory, as ratios within one run. Needs gffread and bcftools, and 8 GB of disk."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

import human_sized
import made_up_inputs
import spliceai_peer
import spliceanno
from common import arguments, chr15, chr19, species_genomes, table
from spliceanno.contract.registry import Registry
from spliceanno.engine.models import Models
from spliceanno.inputs.reference import open_reference
from spliceanno.settings import Reading
from timing import Run, compare
from variants import HEADER, every_snv

TILES = 20
ROWS_OF_CHR19 = {"introns": 20_191, "branchpoints": 15_000, "cassette_exons": 13_500}
"""All its introns, and nearly all its 3' splice sites and internal exons."""


def annotate(work: Path, *more: object, genome: str = "genome.fa", genes: str = "genes.gtf") -> Run:
    command = ["spliceanno", "annotate", work / genome, work / genes, "-o", work / "out", *more]
    suffix = "bed.gz" if "--bgzip" in more else "bed"
    rows = {work / f"out/{track}.{suffix}": TILES * n for track, n in ROWS_OF_CHR19.items()}
    return Run(command, rows, empty_cache=True)


def genome(data: Path, work: Path) -> None:
    cut = ["gffread", work / "genes.gtf", "-g", work / "genome.fa", "-w", work / "transcripts.fa"]
    runs = {"gffread -w": Run(cut, {work / "transcripts.fa": TILES * 12_000}, counted=b">")}
    runs |= {"annotate": annotate(work), "--threads 1": annotate(work, "--threads", 1)}
    compare(runs | {"the annotation cached": annotate(work)._replace(empty_cache=False)})


def compressed(data: Path, work: Path) -> None:
    if not (packed := work / "genome.fa.gz").exists():
        subprocess.run(["gzip", "--keep", "-1", work / "genome.fa"], check=True)
    runs = {"annotate": annotate(work)}
    runs |= {name: annotate(work, genes=name) for name in ("genes.gtf.gz", "genes.gff3.gz")}
    runs |= {name: annotate(work, genome=name) for name in ("genome.fa.bgz", packed.name)}
    unpacked = work / "unpacked.fa"
    runs["gzip -d"] = Run(["gzip", "-dc", packed], {unpacked: TILES}, b">", stdout=unpacked)
    compare(runs)


def outputs(data: Path, work: Path) -> None:
    added = {name: ["--format", f"bed,gff3,{name}"] for name in ("tsv", "bigbed", "bigwig")}
    added |= {name: [f"--{name}"] for name in ("bgzip", "report", "merge")}
    runs = {f"+ {name}": annotate(work, *more) for name, more in added.items()}
    compare({"annotate": annotate(work)} | runs)


def junctions(data: Path, work: Path) -> None:
    if not (sheet := work / "samples.tsv").exists():
        made_up_inputs.write_junctions(work, samples=100, junctions=300_000)
    counted = annotate(work, "--junctions", sheet)
    counted = counted._replace(rows={work / "out/introns.gff3": 400_000}, counted=b"reads=[1-9]")
    compare({"annotate": annotate(work), "100 samples of 300,000 junctions": counted}, repeats=1)


def again(data: Path, work: Path) -> None:
    """Small questions of the human-sized input, once its annotation is in the cache."""
    inputs, gene = [work / "genome.fa", work / "genes.gtf"], ["--gene", "LDLR_3"]
    spliceanno.extract(inputs[1], gene=gene[1])
    demo, track, vcf, picture = (work / name for name in ("demo", "gene", "one.vcf", "gene.svg"))
    runs = {
        "demo": (["demo", "-o", demo], {demo / "introns.bed": 323}),
        "one gene": (["annotate", *inputs, *gene, "-o", track], {track / "introns.bed": 17}),
        "one variant": (
            ["variants", *inputs, "chr3-11102638-A-G", "-o", vcf],
            {vcf: 1},
            b"SPLICE_RISK=",
        ),
        "one plot": (["plot", *inputs, *gene, "-o", picture], {picture: 500}),
    }
    compare(
        {name: Run(["spliceanno", *words], *check) for name, (words, *check) in runs.items()}, 5
    )


def scaffolds(data: Path, work: Path) -> None:
    runs = {}
    for count in (3000, 30_000):
        made_up_inputs.write_scaffolds(data, work, count)
        for name in (f"one{count}", f"many{count}"):
            run = annotate(
                work, "--format", "bed,bigbed,bigwig", genome=f"{name}.fa", genes=f"{name}.gtf"
            )
            runs[name] = run._replace(rows={work / "out/introns.bed": count})
    compare(runs, repeats=1)


def commands(data: Path, work: Path) -> None:
    ends = [bases[-100:] for bases in spliceanno.extract(*chr15(data)[::-1])["sequence"]]
    (work / "ends.fa").write_text("".join(f">{n}\n{ends[n % len(ends)]}\n" for n in range(10**5)))
    fungus, out = species_genomes(data)["zymoseptoria_tritici"], work / "small"
    printed, model = work / "printed.txt", work / "trained.model"
    star = data / "data/species/homo_sapiens_chr19/SJ.out.tab.gz"
    reference = ["--genome", chr19(data)[0], "--annotation", chr19(data)[1]]
    runs = {
        "--help": (["--help"], {printed: 10}),
        "annotate, chr15": (["annotate", *chr15(data), "-o", out], {out / "introns.bed": 13_000}),
        "annotate --merge --report --hub, a fungus": (
            ["annotate", *fungus, "-o", out, "--merge", "--report", "--hub"],
            {out / "merged.gff3": 30_000},
        ),
        "extract, human-sized": (["extract", work / "genes.gtf"], {printed: 403_820}),
        "predict, 100,000 sequences": (["predict", work / "ends.fa"], {printed: 10**5}),
        "train cassette-net --junctions, chr19": (
            ["train", "cassette-net", "--junctions", star, *reference, "-o", model],
            {model: 1},
        ),
    }
    timed = {
        n: Run(["spliceanno", *words], rows, stdout=printed) for n, (words, rows) in runs.items()
    }
    script = (
        "import spliceanno, sys; print('\\n' * len(spliceanno.annotate(*sys.argv[1:])['introns']))"
    )
    in_python = [sys.executable, "-c", script, work / "genome.fa", work / "genes.gtf"]
    timed["annotate() in Python, human-sized"] = Run(
        in_python, {printed: 403_820}, empty_cache=True, stdout=printed
    )
    compare(timed, repeats=1)
    calls = rate(lambda: list(map(spliceanno.predict, ends[:500])), 500)
    print(f"predict() on one sequence: {1000 / calls:.2f} ms\n")


def rate(work: Callable[[], object], count: int) -> float:
    """Per CPU second, at best of three."""
    seconds = []
    for _ in range(3):
        began = time.process_time()
        work()
        seconds.append(time.process_time() - began)
    return count / min(seconds)


def models(data: Path, work: Path) -> None:
    """On chr15, with the cutting of windows, every feature and every needed model included."""
    reference, rows = open_reference(*chr15(data), None, Reading(), 1), []
    splicing = reference.splicing()

    def score(model: spliceanno.Predictor, unit: str) -> None:
        batch = reference.batch(splicing, unit)
        reference.genome.hold(batch.spans)
        for part in batch.parts():
            assert len(model.scores(part)) == len(part)

    units = {f"branchpoint-{name}": "acceptor" for name in ("net", "lrem", "gaem")}
    for name, unit in (units | {"cassette-net": "exon", "cassette-svm": "exon"}).items():
        (model,) = Models(Registry(), [name]).chosen()
        with threadpool_limits(1):
            speed = rate(partial(score, model, unit), len(splicing.listing(unit)))
        rows.append([name, f"{speed:,.0f}"])
    table(["model", "elements per CPU second"], rows)


def variants(data: Path, work: Path) -> None:
    if not (work / "calls.bcf").exists():
        made_up_inputs.write_calls(work)
    command, runs = ["spliceanno", "variants", work / "genome.fa", work / "genes.gtf"], {}
    for suffix, flag in (("vcf", "v"), ("vcf.gz", "z"), ("bcf", "b")):
        files = [work / f"calls.{suffix}", "-o", scored := work / f"scored.{suffix}"]
        runs[f"bcftools view, {suffix}"] = Run(
            ["bcftools", "view", f"-O{flag}", *files], {scored: 10}
        )
        runs[f"variants, {suffix}"] = Run([*command, *files], {scored: 500_000}, b":exon", True)
    compare(runs, repeats=1)


def alleles(data: Path, work: Path) -> None:
    """Every substitution from 100 nt before 1,000 acceptors to 50 nt after them."""
    count = every_snv(data, work / "dense.vcf", -100, 50, acceptors=1000)
    (work / "none.vcf").write_text(HEADER)
    command = [
        "spliceanno",
        "variants",
        *chr19(data),
        "--threads",
        1,
        "-o",
        out := work / "out.vcf",
    ]
    runs = {"no records": Run([*command, work / "none.vcf"], {out: 1})}
    runs["dense"] = Run([*command, work / "dense.vcf"], {out: int(0.99 * count)}, b"SPLICE_RISK=")
    costs = compare(runs, repeats=1)
    print(f"{count / (costs['dense'].cpu - costs['no records'].cpu):,.0f} alleles per CPU second")
    if spliceai_peer.is_installed():
        spliceai_peer.networks()
        # It scores 50 nt on either side of a variant, on both alleles.
        speed = rate(lambda: [spliceai_peer.site_scores("A" * 101) for _ in range(2)], 1)
        print(f"SpliceAI's networks alone: {speed:.2f} alleles per CPU second")


if __name__ == "__main__":
    sections = [genome, compressed, outputs, junctions, again, scaffolds, commands, models]
    given = arguments(__doc__, [s.__name__ for s in [*sections, variants, alleles]], work=True)
    if not (given.work / "genome.fa.bgz.gzi").exists():
        human_sized.build(given.data, given.work, TILES)
    for section in given.only:
        print(f"## {section}\n")
        globals()[section](given.data, given.work)
