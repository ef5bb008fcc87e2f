"""Timing whole commands side by side, and checking that each did its work."""

import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import numpy as np
import psutil
from xopen import xopen

from common import table


class Run(NamedTuple):
    command: Sequence[object]
    rows: Mapping[Path, int]
    """The fewest lines that each of these files must have. They are deleted before the run."""
    counted: bytes = rb"\n"
    """What to count in them, if not lines."""
    empty_cache: bool = False
    stdout: Path = Path(os.devnull)


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The peak of all processes together, with shared pages counted once."""


def compare(runs: dict[str, Run], repeats: int = 3) -> dict[str, Cost]:
    """Run the commands in turn, and print medians and each one's ratio to the first."""
    rounds = [[_checked(run) for run in runs.values()] for _ in range(repeats)]
    costs = dict(zip(runs, (Cost(*row) for row in np.median(rounds, axis=0)), strict=True))
    first = next(iter(costs.values()))
    rows = [
        [name, f"{wall:.2f}", f"{cpu:.2f}", f"{megabytes:.0f}", f"{wall / first.wall:.2f}"]
        for name, (wall, cpu, megabytes) in costs.items()
    ]
    table(["command", "wall s", "CPU s", "MB", "wall ratio"], rows)
    return costs


def _checked(run: Run) -> Cost:
    for path in run.rows:
        path.unlink(missing_ok=True)
    with TemporaryDirectory() as cache:
        cost = _timed(run, os.environ | ({"SPLICEANNO_CACHE": cache} if run.empty_cache else {}))
    for path, fewest in run.rows.items():
        found = 0
        with xopen(path, "rb") as file:
            while found < fewest and (block := file.read(1 << 24) + file.readline()):
                found += len(re.findall(run.counted, block))
        if found < fewest:
            raise SystemExit(f"{path} has {found:,} rows, not {fewest:,}: {run.command}")
    return cost


def _timed(run: Run, environment: Mapping[str, str]) -> Cost:
    with run.stdout.open("wb") as out, TemporaryFile() as log:
        looked, peak = (began := time.perf_counter()), 0
        process = psutil.Popen([*map(str, run.command)], stdout=out, stderr=log, env=environment)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            time.sleep(0.005)
            if time.perf_counter() > looked + 0.25:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_full_info().pss for member in family))
                looked = time.perf_counter()
        wall, (_, status, usage) = time.perf_counter() - began, ended
        if status:
            log.seek(0)
            raise subprocess.SubprocessError(f"{run.command} failed: {log.read().decode()}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak / 1e6)
