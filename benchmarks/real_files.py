"""Real files against independent answers: 22 dialects, and all of chr19. Needs bedtools and gt."""

import gzip
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import spliceanno
from common import arguments, chr19


def dialects(data: Path) -> None:
    folder = data / "data/dialects"
    expected = pd.read_csv(folder / "expected_introns.tsv", sep="\t", dtype={"contig": str})
    files = sorted(folder.glob("*.g[tf]f*"))
    for path in files:
        found = spliceanno.extract(path, min_intron=1).to_pandas().iloc[:, :4]
        wanted = expected[expected.file == path.name].iloc[:, 1:]
        assert sorted(found.to_numpy().tolist()) == sorted(wanted.to_numpy().tolist()), path.name
    print(f"{len(files)} files give exactly the expected {len(expected):,} introns")


def chromosome(data: Path) -> None:
    genome, annotation = chr19(data)
    with TemporaryDirectory() as out:
        result = spliceanno.annotate(genome, annotation, out)
        (fasta := Path(out, "genome.fa")).write_bytes(gzip.decompress(genome.read_bytes()))
        command = [
            "bedtools",
            "getfasta",
            "-s",
            "-tab",
            "-fi",
            fasta,
            "-bed",
            f"{out}/branchpoints.bed",
        ]
        lines = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stdout.splitlines()
        subprocess.run(["gt", "gff3validator", *Path(out).glob("*.gff3")], check=True)
    sites, tracks = result["branchpoints"], result.summary["tracks"]
    assert [line[-1] for line in lines] == list(sites["base"])
    assert len(result["introns"]) == 20_191
    assert (tracks["branchpoints"]["read"], tracks["cassette_exons"]["read"]) == (15_689, 13_639)
    print(
        tracks, f"\n{(sites['base'][sites['rank'] == 1] == 'A').mean():.1%} of the best sites are A"
    )


if __name__ == "__main__":
    given = arguments(__doc__, ["dialects", "chromosome"])
    for section in given.only:
        globals()[section](given.data)
