"""Telling that two files mean the same contig by different names."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from spliceanno.errors import InputError, UsageError, bad_line, some_of
from spliceanno.inputs.files import PathLike, read_text

_ASSEMBLY_REPORT_NAMES = (0, 4, 6, 9)


class ContigNames:
    """The names of one file, to be found by another file's spelling."""

    def __init__(self, names: Iterable[str], aliases: Sequence[Sequence[str]] = ()) -> None:
        self._exact = set(names)
        self._aliased: dict[str, str | None] = {}
        for synonyms in aliases:
            own = next((name for name in synonyms if name in self._exact), None)
            own = own or next(filter(None, map(self._plain.get, map(_plain, synonyms))), None)
            for name in synonyms if own else ():
                self._aliased[name] = own if self._aliased.get(name, own) == own else None

    @cached_property
    def _plain(self) -> dict[str, str | None]:
        """By plain spelling; None where two contigs share one."""
        names: dict[str, str | None] = {}
        for name in self._exact:
            plain = _plain(name)
            names[plain] = None if plain in names else name
        return names

    def match(self, name: str) -> str | None:
        """The one contig that goes by this name, if there is one."""
        if name in self._exact:
            return name
        return self._aliased.get(name) or self._plain.get(_plain(name))


def _plain(name: str) -> str:
    bare = name.lower().removeprefix("chr")
    return "mt" if bare == "m" else bare


def read_aliases(path: PathLike | None) -> list[list[str]]:
    """Rows of names for one contig: UCSC's chromAlias, NCBI's assembly report, or two columns."""
    rows = []
    for number, line in enumerate(read_text(path).splitlines() if path else (), 1):
        if not line.strip(" \t,;") or line.lstrip().startswith("#"):
            continue
        cells = line.split("\t") if "\t" in line else re.split(r"[ ,;]+", line.strip())
        if len(cells) < 2:
            raise bad_line(path, number, "a row needs two or more names for one contig.")
        if len(cells) >= 9:
            # A report's other columns name the chromosome that a scaffold belongs to.
            cells = [cells[column] for column in _ASSEMBLY_REPORT_NAMES if column < len(cells)]
        rows.append([name for cell in cells if (name := cell.strip(' "')) not in ("", "na")])
    if path and not rows:
        raise InputError(f"{path} lists no contig names.")
    return rows


def output_names(names: Sequence[str], rule: PathLike | None) -> dict[str, str]:
    """Each genome contig's name in the tracks. `rule` is `ucsc`, `ensembl` or a two-column file."""
    new = dict(zip(names, names, strict=True))
    if rule in ("ucsc", "ensembl"):
        prefix, mitochondrion = ("chr", "chrM") if rule == "ucsc" else ("", "MT")
        for name in names:
            if chromosome := re.fullmatch(r"(?i:chr)?(\d+[A-Za-z]?|[IVXYZW]+|MT?)", name):
                new[name] = mitochondrion if _plain(name) == "mt" else prefix + chromosome[1]
    elif rule:
        new |= {row[0]: row[-1] for row in read_aliases(rule) if row and row[0] in new}
    if len(set(new.values())) < len(new):
        changed = (name for name in new if new[name] != name)
        raise UsageError(f"renaming {some_of(changed)} would give two contigs the same name.")
    return new
