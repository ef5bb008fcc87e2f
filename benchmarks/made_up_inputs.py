"""Variant calls, junction counts and scaffolds for timing, beside the human-sized input."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

import spliceanno
from common import chr19


def write_calls(work: Path) -> None:
    """Five million records with one sample, spread as in a human genome."""
    header = "##fileformat=VCFv4.2\n" + "".join(f"##contig=<ID=chr{n}>\n" for n in range(1, 21))
    header += '##INFO=<ID=DP,Number=1,Type=Integer,Description="">\n'
    header += '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    header += '##FORMAT=<ID=GQ,Number=1,Type=Integer,Description="">\n'
    header += "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS\n"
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


def write_junctions(work: Path, samples: int, junctions: int) -> None:
    """STAR's files for five tissues. A tenth of the junctions skip an exon, and most are novel."""
    introns = spliceanno.extract(work / "genes.gtf", min_intron=60).to_pandas()
    introns = introns[["chrom", "start", "end", "strand"]]
    following = introns.groupby(["chrom", "strand"]).end.shift(-1)
    skipping = introns.assign(end=following).dropna().astype({"end": int})
    known = pd.concat([introns, skipping.sample(len(introns) // 9, random_state=0)])
    known = known.drop_duplicates().sort_values(["chrom", "start"], ignore_index=True)
    lines = known.chrom + "\t" + (known.start + 1).astype(str) + "\t" + known.end.astype(str)
    lines = (lines + np.where(known.strand == "+", "\t1\t1\t1\t", "\t2\t2\t1\t")).tolist()
    random, sheet = np.random.default_rng(0), ["file\tgroup\n"]
    (work / "junctions").mkdir(exist_ok=True)
    for sample in range(samples):
        rows = np.sort(random.choice(len(lines), junctions, replace=False)).tolist()
        reads = random.geometric(0.05, junctions).tolist()
        text = "".join(f"{lines[row]}{n}\t0\t40\n" for row, n in zip(rows, reads, strict=True))
        (work / f"junctions/{sample}.tab").write_text(text)
        sheet.append(f"junctions/{sample}.tab\ttissue{sample % 5}\n")
    (work / "samples.tsv").write_text("".join(sheet))


def write_scaffolds(data: Path, work: Path, count: int) -> None:
    """The same one-intron genes on one contig, and on a scaffold each."""
    introns = spliceanno.extract(*chr19(data)[::-1], min_intron=200)["sequence"]
    introns = [bases[:60] + bases[-140:] for bases in introns]
    genes = ["ACGTTGCAAG" * 5 + introns[n % len(introns)] + "GATTACAGGC" * 5 for n in range(count)]
    (work / f"one{count}.fa").write_text(">s\n" + "\n".join(genes) + "\n")
    (work / f"many{count}.fa").write_text("".join(f">s{n}\n{g}\n" for n, g in enumerate(genes)))
    row = '{}\t.\texon\t{}\t{}\t.\t+\t.\tgene_id "g{n}"; transcript_id "t{n}";\n'
    for name, place in (("one", lambda n: ("s", 300 * n)), ("many", lambda n: (f"s{n}", 0))):
        rows = (
            row.format(contig, at + first, at + first + 49, n=n)
            for n, (contig, at) in enumerate(map(place, range(count)))
            for first in (1, 251)
        )
        (work / f"{name}{count}.gtf").write_text("".join(rows))
