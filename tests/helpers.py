import csv
import gzip
import importlib.util
import os
import shutil
import subprocess
import time
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import spliceanno
from spliceanno.commands.demo import ANNOTATION, GENOME
from spliceanno.inputs.records import Records

ROOT = Path(__file__).parent.parent
__all__ = ["ANNOTATION", "GENOME"]


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("SPLICEANNO_ALL_TESTS") else pytest.skip)(f"needs {what}")


def needs_module(name):
    require(importlib.util.find_spec(name), name)


def tool(name, *arguments, **options):
    """Run another program, which must succeed."""
    require(shutil.which(name), name)
    done = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def write(name, text):
    path = Path(name)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def fasta(name, contigs, width=60):
    wrap = lambda bases: "\n".join(bases[i : i + width] for i in range(0, len(bases), width))  # noqa: E731
    return write(name, "".join(f">{contig}\n{wrap(bases)}\n" for contig, bases in contigs.items()))


def gtf(exons, transcript="t1", gene="g1", contig="1", strand="+", more="", kind="exon"):
    """Rows for exons given as in the file: counted from 1, ends included."""
    attributes = f'gene_id "{gene}"; transcript_id "{transcript}";{more}'
    return "".join(
        f"{contig}\tx\t{kind}\t{a}\t{b}\t.\t{strand}\t.\t{attributes}\n" for a, b in exons
    )


def gff3(*rows, contig="1", strand="+"):
    return "".join(
        f"{contig}\tx\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{attributes}\n"
        for kind, start, end, attributes in rows
    )


def rows(track, *columns):
    table = track.to_arrow().select(columns or track.columns)
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def read_tsv(path):
    with open(path) as file:
        return list(csv.DictReader(file, delimiter="\t"))


def reverse_complement(bases):
    return bases.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def random_bases(length, seed=0):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


@cache
def chromosome():
    return "".join(gzip.decompress(GENOME.read_bytes()).decode().split("\n")[1:])


@cache
def annotation_text():
    return gzip.decompress(ANNOTATION.read_bytes()).decode()


@cache
def small_gene():
    """3,000 real bases of LDLR with three exons: the bases, and the exons as in a GTF."""
    origin = 11_105_000
    exons = [(11_105_220, 11_105_600), (11_106_565, 11_106_687), (11_107_392, 11_107_514)]
    return chromosome()[origin : origin + 3000], [(a - origin, b - origin) for a, b in exons]


def files_of(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def intron_batch(sequences):
    return Records(pa.array(sequences, pa.string()), "the test").introns()


def exon_batch(triples, **columns):
    """Each exon as (upstream flank, exon, downstream flank)."""
    records = Records(pa.array(map("".join, triples)), "the test")
    start, length = (np.array([len(triple[part]) for triple in triples]) for part in (0, 1))
    return records.batch("exon", start, start + length, columns)


def planted_branchpoints(count, seed=0):
    """Random intron ends, each with TACTAAC planted at a known offset."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        offset, bases = int(random.integers(-32, -20)), "".join(random.choice(list("ACGT"), 68))
        yield bases[: 65 + offset] + "TACTAAC" + bases[72 + offset :] + "AG", offset


def branchpoint_table(name="sites.tsv", count=400):
    lines = [
        f"chr{number % 4 + 1}\t{'test' if number % 4 == 0 else 'train'}\t{bases}\t{offset}\n"
        for number, (bases, offset) in enumerate(planted_branchpoints(count))
    ]
    return write(name, "chrom\tsplit\tsequence\toffsets\n" + "".join(lines))


def exon_labels(result, name="labels.bed"):
    """The demo's exons, labelled by whether its annotation skips them."""
    exons = rows(result["cassette_exons"], "start", "end", "strand", "skipped_in_annotation")
    classes = ("constitutive", "cassette")
    return write(name, "".join(f"chr19\t{a}\t{b}\t{classes[y]}\t0\t{s}\n" for a, b, s, y in exons))


def introns_of(text, **options):
    track = spliceanno.extract(write("annotation", text), min_intron=1, **options)
    return rows(track, "start", "end")


STALLING_PLUGIN = """
import os, pathlib, time
from spliceanno import Feature, hookimpl

class Stall(Feature):
    name, element, columns = "stall", "intron", ("stall",)

    def transform(self, batch):
        pathlib.Path(f"{os.getpid()}.pid").touch()
        while not os.path.exists("go"):
            time.sleep(0.05)
        return batch.length[:, None]

@hookimpl
def spliceanno_features():
    return [Stall]
"""


def many_tasks():
    """A genome and an annotation large enough to be shared among workers."""
    bases, exons = small_gene()
    names = [f"c{number}" for number in range(8)]
    genes = "".join(gtf(exons, f"t{n}", contig=name) for name in names for n in range(700))
    return fasta("many.fa", dict.fromkeys(names, bases)), write("many.gtf", genes)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def demo_junctions(result, name, skipped_below):
    """Counts in which the demo's exons below this length are skipped."""
    introns = rows(result["introns"], "start", "end", "strand")
    lines = [f"19\t{start}\t{end}\tj\t40\t{strand}\n" for start, end, strand in introns]
    ends, starts = ({intron[n]: intron for intron in introns} for n in (1, 0))
    for start, end, strand in rows(result["cassette_exons"], "start", "end", "strand"):
        if end - start < skipped_below:
            lines.append(f"19\t{ends[start][0]}\t{starts[end][1]}\tj\t90\t{strand}\n")
    return write(name, "".join(lines))
