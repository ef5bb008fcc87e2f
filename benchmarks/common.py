"""What the benchmarks share."""

import argparse
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The peak of all processes together, with shared pages counted once."""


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


def run_once(command: Sequence[object]) -> Cost:
    began, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL
    process = psutil.Popen([str(word) for word in command], stdout=quiet, stderr=quiet)
    looked = began
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        time.sleep(0.005)
        if time.perf_counter() > looked + 0.25:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            looked = time.perf_counter()
    if ended[1]:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    usage = ended[2]
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak / 1e6)


def compare(commands: dict[str, Sequence[object]], repeats: int = 3) -> dict[str, Cost]:
    """Run the commands in turn, and print medians and each one's ratio to the first."""
    runs = [[run_once(command) for command in commands.values()] for _ in range(repeats)]
    costs = dict(zip(commands, (Cost(*row) for row in np.median(runs, axis=0)), strict=True))
    first = next(iter(costs.values()))
    table(
        ["command", "wall s", "CPU s", "MB", "wall ratio"],
        [
            [
                name,
                f"{c.wall:.2f}",
                f"{c.cpu:.2f}",
                f"{c.megabytes:.0f}",
                f"{c.wall / first.wall:.2f}",
            ]
            for name, c in costs.items()
        ],
    )
    return costs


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
