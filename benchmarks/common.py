"""What the benchmarks share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np


def arguments(description: str | None, sections: Sequence[str], work: bool = False) -> Any:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds genome/ and data/")
    if work:
        parser.add_argument("work", type=Path, help="a folder for large files")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    return parser.parse_args()


def chr19(data: Path) -> tuple[Path, Path]:
    stem = data / "genome" / "Homo_sapiens.Chr19.Ensembl_91"
    return Path(f"{stem}.fa.gz"), Path(f"{stem}.gff3.gz")


def chr15(data: Path) -> tuple[Path, Path]:
    folder = data / "genome" / "chr15"
    return next(folder.glob("*.fa.gz")), next(folder.glob("*.gtf.gz"))


def species_genomes(data: Path) -> dict[str, tuple[Path, Path]]:
    genomes = sorted(data.glob("data/species/*/genome.fa.gz"))
    return {g.parent.name: (g, next(g.parent.glob("genes.g*.gz"))) for g in genomes}


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


def with_interval(figure: Callable[..., float], *columns: np.ndarray, draws: int = 200) -> str:
    """A figure and its 95% bootstrap interval over rows."""
    samples = np.random.default_rng(0).integers(len(columns[0]), size=(draws, len(columns[0])))
    values = [figure(*(column[rows] for column in columns)) for rows in samples]
    low, high = np.quantile(values, [0.025, 0.975])
    return f"{figure(*columns):.3f} ({low:.3f} to {high:.3f})"
