"""Damage real annotations at random: each must give a result or a clear error.

python benchmarks/fuzz_reader.py DATA [SECONDS [SEED]]
"""

import gzip
import logging
import random
import resource
import signal
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import spliceanno
from spliceanno.inputs import files

TOKENS = [
    *b'\t \n \r ; = " , % %FF # > . - + ? 0 -1 1e9 nan 99999999999999999999 \0 \xff'.split(b" "),
    *b"exon CDS gene mRNA Parent= ID= transcript_id exon_number ##FASTA track".split(),
    b" ",
    b"",
]
JUNCTIONS = [
    [b"1\t200\t300\tj\t0\t+\n", b"1\t100\t600\tt\t0\t-\t100\t600\t0\t2\t100,100,\t0,400,\n"] * 3,
    [b"1\t201\t300\t1\t1\t0\t5\t0\t30\n", b"2\t401\t500\t0\t0\t0\t5\t0\t30\n"] * 3,
]


def damaged(lines: list[bytes], dice: random.Random) -> bytes:
    first = dice.randrange(len(lines))
    lines = lines[first : first + dice.choice([2, 10, 60])]
    for _ in range(dice.choice([1, 2, 8])):
        row, other = dice.randrange(len(lines)), dice.choice(lines).split(b"\t")
        cells, at = lines[row].split(b"\t"), dice.randrange(len(lines[row]) + 1)
        column = dice.randrange(len(cells))
        cells[column] = dice.choice([dice.choice(TOKENS), other[column % len(other)]])
        inserted = lines[row][:at] + dice.choice(TOKENS) + lines[row][at + dice.randrange(3) :]
        lines[row] = dice.choice([b"\t".join(cells), inserted, lines[row][:at], lines[row] * 2])
    if dice.random() < 0.2:
        dice.shuffle(lines)
    data = b"".join(lines)
    return gzip.compress(data)[: dice.choice([None, -3, 40])] if dice.random() < 0.05 else data


def main(data: str, seconds: str = "600", seed: str = "0") -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
    logging.disable(logging.WARNING)
    paths = sorted(Path(data, "data/dialects").glob("*.g[tf]f*"))
    seeds = [path.read_bytes().splitlines(keepends=True) for path in paths] + JUNCTIONS
    dice, outcomes, deadline = (
        random.Random(int(seed)),
        Counter[str](),
        time.monotonic() + float(seconds),
    )
    with TemporaryDirectory() as folder:
        while time.monotonic() < deadline:
            (path := Path(folder, "input")).write_bytes(text := damaged(dice.choice(seeds), dice))
            files.BLOCK_SIZE = dice.choice([3000, 1 << 20])
            signal.alarm(10)  # a hang ends the process
            try:
                spliceanno.extract(path, min_intron=1, exons=dice.random() < 0.5, threads=1)
                outcomes["result"] += 1
            except spliceanno.SpliceannoError:
                outcomes["clear error"] += 1
            except Exception:
                print(text[:3000])
                raise
    signal.alarm(0)
    print(dict(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])
