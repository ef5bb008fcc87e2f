"""Telling that two files mean the same contig by different names."""

import logging
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

from spliceanno.errors import InputError, UsageError, bad_line, some_of
from spliceanno.inputs.files import read_text
from spliceanno.inputs.genome import Genome
from spliceanno.settings import PathLike

_NO_NAME = ("", "na", "n/a", "-", ".")
_SOURCES = re.compile(r"(?i)((ensembl|refseq|genbank|assembly|ncbi|ucsc|gencode|custom),?)+")

log = logging.getLogger("spliceanno")


class ContigNames:
    """The names of one file, to be found by another file's spelling."""

    def __init__(self, names: Iterable[str], aliases: Sequence[Sequence[str]] = ()) -> None:
        self._exact = set(names)
        pairs = [(name, own) for group in aliases if (own := self._own(group)) for name in group]
        self._aliased = _unambiguous(pairs)
        self._aliased_plain = _unambiguous((_plain(name), own) for name, own in pairs)

    def match(self, name: str) -> str | None:
        """The one contig that goes by this name, if there is one."""
        if name in self._exact:
            return name
        return self._aliased.get(name) or self._alike(name) or self._aliased_plain.get(_plain(name))

    def _own(self, synonyms: Sequence[str]) -> str | None:
        exact = (name for name in synonyms if name in self._exact)
        return next(exact, None) or next(filter(None, map(self._alike, synonyms)), None)

    def _alike(self, name: str) -> str | None:
        # UCSC's hg19 has both chrM and chrMT, and MT is the second.
        return self._by_bare.get(_bare(name)) or self._by_plain.get(_plain(name))

    @cached_property
    def _by_bare(self) -> dict[str, str | None]:
        return _unambiguous((_bare(name), name) for name in self._exact)

    @cached_property
    def _by_plain(self) -> dict[str, str | None]:
        return _unambiguous((_plain(name), name) for name in self._exact)


def _unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    """None where one spelling leads to two contigs."""
    found: dict[str, str | None] = {}
    for spelling, contig in pairs:
        found[spelling] = contig if found.get(spelling, contig) == contig else None
    return found


def _bare(name: str) -> str:
    return name.lower().removeprefix("chr")


def _plain(name: str) -> str:
    return "mt" if _bare(name) == "m" else _bare(name)


def read_aliases(path: PathLike | None) -> list[list[str]]:
    """The names of each contig. Rows that share a name are about one contig."""
    group_of: dict[str, list[str]] = {}
    for row in _name_rows(path) if path else ():
        groups = [group_of.setdefault(name, [name]) for name in row]
        largest, *others = sorted({id(g): g for g in groups}.values(), key=len, reverse=True)
        for name in chain.from_iterable(others):
            group_of[name] = largest
            largest.append(name)
    return list({id(group): group for group in group_of.values()}.values())


def _name_rows(path: PathLike) -> list[list[str]]:
    """From UCSC's chromAlias, NCBI's assembly report, or any table of names."""
    rows = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip(" \t,;") or line.lstrip().startswith("#"):
            continue
        cells = line.split("\t") if "\t" in line else re.split(r"[ ,;]+", line.strip())
        if len(cells) < 2:
            raise bad_line(path, number, "a row needs two or more names for one contig.")
        cells = [cell.strip(' "') for cell in cells]
        rows.append(_names_in_report(cells) if len(cells) >= 9 else cells)
    if _has_column_of_sources(rows):
        rows = [row[:2] for row in rows]
    rows = [[name for name in row if name.lower() not in _NO_NAME] for row in rows]
    if not any(rows):
        raise InputError(f"{path} lists no contig names.")
    return [row for row in rows if row]


def _names_in_report(cells: list[str]) -> list[str]:
    """The third column names a chromosome, which a scaffold only belongs to."""
    columns = (0, 2, 4, 6, 9) if cells[1] == "assembled-molecule" else (0, 4, 6, 9)
    return [cells[column] for column in columns if column < len(cells)]


def _has_column_of_sources(rows: list[list[str]]) -> bool:
    """UCSC's database table is alias, contig and source: its third column names no contig."""
    thirds = [row[2] for row in rows if len(row) == 3 and row[2].lower() not in _NO_NAME]
    return len(thirds) == len(rows) and (
        len(set(thirds)) < len({row[1] for row in rows}) or any(map(_SOURCES.fullmatch, thirds))
    )


def output_names(names: Sequence[str], rule: PathLike | None) -> dict[str, str]:
    """Each genome contig's name in the tracks. `rule` is `ucsc`, `ensembl` or a two-column file."""
    new = dict(zip(names, names, strict=True))
    if rule in ("ucsc", "ensembl"):
        prefix, mitochondrion = ("chr", "chrM") if rule == "ucsc" else ("", "MT")
        has_two_mitochondria = {"m", "mt"} <= set(map(_bare, names))
        for name in names:
            if chromosome := re.fullmatch(r"(?i:chr)?(\d+[A-Za-z]?|[IVXYZW]+|MT?)", name):
                is_mitochondrion = _plain(name) == "mt" and not has_two_mitochondria
                new[name] = mitochondrion if is_mitochondrion else prefix + chromosome[1]
    elif rule:
        new |= {row[0]: row[-1] for row in _name_rows(rule) if row[0] in new}
    if len(set(new.values())) < len(new):
        changed = (name for name in new if new[name] != name)
        raise UsageError(f"renaming {some_of(changed)} would give two contigs the same name.")
    return new


def match_contigs(
    used: Iterable[str], names: ContigNames, genome: Genome, path: PathLike
) -> tuple[dict[str, str], list[str]]:
    """The genome's name for each contig of another file, and those that it lacks."""
    matches = {name: names.match(name) for name in sorted(used)}
    found = {name: match for name, match in matches.items() if match is not None}
    missing = [name for name in matches if name not in found]
    if missing and not found:
        raise InputError(
            f"no contig of {path} ({some_of(missing)}) is in {genome.given} "
            f"({some_of(genome.names)}). Use files from one provider, or pass --aliases."
        )
    if missing:
        log.warning(
            "contigs of %s that the genome lacks are skipped: %s", path, some_of(missing, 5)
        )
    return found, missing
