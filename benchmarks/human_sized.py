"""Build a human-sized input: chr19 tiled, with an annotation of GENCODE's bulk.

python benchmarks/human_sized.py DATA WORK [--tiles 20]
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pysam
from isal import igzip

from common import chr19

Row = tuple[list[str], list[tuple[str, str]]]


def gencode_rows(annotation: Path) -> Iterator[Row]:
    """Ensembl's rows with GENCODE's attributes; `@` stands for the tile."""
    gene: list[tuple[str, str]] = []
    for line in igzip.open(annotation, "rt"):
        if line.startswith("#"):
            continue
        *fields, text = line.rstrip("\n").split("\t")
        found = dict(pair.split("=", 1) for pair in text.split(";"))
        if "gene_id" in found:
            fields[2] = "gene"
            gene = [
                ("gene_id", found["gene_id"] + ".@"),
                ("gene_type", found["biotype"]),
                ("gene_name", found.get("Name", found["gene_id"]) + "_@"),
            ]
            yield fields, [*gene, ("level", "2")]
        elif "transcript_id" in found:
            fields[2] = "transcript"
            head = [gene[0], ("transcript_id", found["transcript_id"] + ".@"), *gene[1:]]
            head += [("transcript_type", found["biotype"]), ("transcript_name", found["Name"])]
            tail = [("level", "2"), ("transcript_support_level", "1"), ("hgnc_id", "HGNC:37102")]
            tail += [("tag", found["tag"])] if "tag" in found else []
            tail += [("havana_gene", "OTTHUMG00000000961.2")]
            tail += [("havana_transcript", "OTTHUMT00000362751.1")]
            exon = []
            yield fields, head + tail
        elif "Parent" in found:
            if fields[2] == "exon":
                exon = [("exon_number", found["rank"]), ("exon_id", found["exon_id"] + ".@")]
            yield fields, head + exon + tail


def gtf_attributes(kind: str, pairs: list[tuple[str, str]]) -> str:
    return " ".join(f'{key} "{value}";' for key, value in pairs)


def gff3_attributes(kind: str, pairs: list[tuple[str, str]]) -> str:
    found = dict(pairs)
    if kind == "gene":
        links = [("ID", found["gene_id"])]
    elif kind == "transcript":
        links = [("ID", found["transcript_id"]), ("Parent", found["gene_id"])]
    else:
        parent = found["transcript_id"]
        links = [("ID", f"{kind}:{parent}:{found.get('exon_number', 1)}"), ("Parent", parent)]
    return ";".join(f"{key}={value}" for key, value in links + pairs)


def write_genome(source: Path, target: Path, tiles: int) -> None:
    """Tiles differ in about 0.4% of their bases, none of them in a canonical splice site."""
    text = igzip.open(source).read().split(b"\n", 1)[1]
    bases = np.frombuffer(text, np.uint8)
    free = np.array([match.start() for match in re.finditer(rb"(?<=[TC])C(?=[AC])", text)])
    with target.open("wb") as out:
        for tile in range(1, tiles + 1):
            mutated = bases.copy()
            mutated[np.random.default_rng(tile).choice(free, len(free) // 20)] = ord("G")
            out.write(b">chr%d\n" % tile + mutated.tobytes())
    pysam.faidx(str(target))


def build(data: Path, work: Path, tiles: int, variants: bool = True) -> None:
    """Write genome.fa and genes.gtf; with `variants`, also GFF3 and the compressed forms."""
    work.mkdir(parents=True, exist_ok=True)
    genome, annotation = chr19(data)
    write_genome(genome, work / "genome.fa", tiles)
    rows = list(gencode_rows(annotation))
    for suffix, attributes in [("gtf", gtf_attributes), ("gff3", gff3_attributes)][: 1 + variants]:
        template = "".join(
            "\t".join(["chr@", *fields[1:], attributes(fields[2], pairs)]) + "\n"
            for fields, pairs in rows
        )
        for name, opener in [(suffix, open), (suffix + ".gz", igzip.open)][: 1 + variants]:
            with opener(work / f"genes.{name}", "wb") as out:
                for tile in range(1, tiles + 1):
                    out.write(template.replace("@", str(tile)).encode())
    if variants:
        pysam.tabix_compress(str(work / "genome.fa"), str(work / "genome.fa.bgz"), force=True)
        pysam.faidx(str(work / "genome.fa.bgz"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--tiles", type=int, default=20)
    parser.add_argument("--gtf-only", action="store_true")
    arguments = parser.parse_args()
    build(arguments.data, arguments.work, arguments.tiles, not arguments.gtf_only)
