"""The options that commands share, declared once for Python, the command line and YAML.

This loads no array library, so that `--help` is quick.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

from spliceanno.errors import UsageError, nearest

T = TypeVar("T")
PathLike = str | Path
BATCH_SIZE = 4096


def listed(value: Any) -> list[Any]:
    """One value, or several, as a list."""
    if value is None:
        return []
    single = isinstance(value, str | Path | type) or not isinstance(value, Iterable)
    return [value] if single else list(value)


def words(value: Any) -> list[str]:
    """Like `listed`, and `a,b` is two."""
    return [word.strip() for text in listed(value) for word in text.split(",") if word.strip()]


def check_range(name: str, value: Any, lowest: float, highest: float = float("inf")) -> None:
    if value is not None and not lowest <= value <= highest:
        limits = f"{lowest} or more" if highest == float("inf") else f"from {lowest} to {highest}"
        raise UsageError(f"{name} must be {limits}, not {value}.")


def option(default: Any, help: str, metavar: str = "", flags: str = "", **more: Any) -> Any:
    """`more`: `many`, which makes a list of what is given; `lowest`; and click's `type`."""
    return field(
        default=default, metadata={"help": help, "metavar": metavar, "flags": flags, **more}
    )


class Settings:
    def __post_init__(self) -> None:
        for declared in fields(self):  # type: ignore[arg-type]
            value = getattr(self, declared.name)
            if "many" in declared.metadata:
                setattr(self, declared.name, declared.metadata["many"](value))
            if "lowest" in declared.metadata:
                check_range(declared.name, value, declared.metadata["lowest"])


@dataclass
class Selection(Settings):
    """Kinds of choice narrow each other; several values of one kind widen it."""

    region: Sequence[str] = option(
        (), "Only what overlaps it, counted from 1.", "CONTIG[:START-END]", many=listed
    )
    gene: Sequence[str] = option((), "Only this gene.", "NAME|ID", many=words)
    biotype: Sequence[str] = option((), "Only transcripts of this biotype.", "TYPE", many=words)
    tag: Sequence[str] = option(
        (), "Only transcripts with this tag: basic, MANE, ...", "TAG", many=words
    )
    attribute: Sequence[str] = option(
        (), "Only transcripts with this attribute.", "KEY=VALUE", many=listed
    )

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass
class Reading(Settings):
    min_intron: int = option(20, "Shortest intron, in nt.", lowest=1)
    aliases: PathLike | None = option(None, "Contig names: chromAlias or assembly report.", "FILE")
    build_check: bool = option(True, "Stop if the annotation does not fit the genome.")


@dataclass
class Junctions(Settings):
    junctions: Sequence[PathLike] = option(
        (),
        "RNA-seq counts: STAR's SJ.out.tab, BED12, BED6, or a sheet of many.",
        "FILE",
        many=listed,
    )
    min_reads: int = option(10, "Fewest reads for a novel intron, or an inclusion level.", lowest=1)


@dataclass
class Cores(Settings):
    threads: int | None = option(
        None, "Cores to use.  [default: all that are allowed]", type=int, lowest=1
    )

    @functools.cached_property
    def count(self) -> int:
        """By default, the cores that affinity and cgroup quotas allow this process."""
        if self.threads is None:
            from joblib import cpu_count

            return int(cpu_count())
        return self.threads


@dataclass
class Plugins(Settings):
    plugins: Sequence[Any] = option(
        (), "Load plugins from a file.", "FILE.py", "--plugin", many=listed
    )
    options: Mapping[str, Mapping[str, Any]] | None = option(
        None, "Give a plugin an option.", "PLUGIN.OPTION=VALUE", "--set"
    )


@dataclass
class Species(Settings):
    species: str | None = option(
        None,
        "`human` takes the bundled models without testing the genome; any other only "
        "labels the results.",
        "NAME",
    )


@dataclass
class Outputs(Settings):
    formats: Sequence[str] = option(
        ("bed", "gff3"),
        "bed, gff3, tsv, bigbed, bigwig  [default: bed,gff3]",
        "LIST",
        "--format",
        many=words,
    )
    rename_contigs: PathLike | None = option(
        None, "Contig names to use in the tracks.", "ucsc|ensembl|FILE"
    )
    bgzip: bool = option(False, "Compress and index the text tracks, for tabix.")
    hub: bool = option(
        False, "Write a UCSC hub; for a genome that UCSC lacks, with the genome itself."
    )
    assembly: str | None = option(None, "UCSC's name for the hub's genome, such as hg38.", "NAME")
    email: str = option("none@example.org", "The hub's contact.", "ADDRESS")
    merge: bool = option(False, "Write the annotation as merged.gff3, with the results in it.")
    report: bool = option(False, "Write report.html.")
    multiqc: bool = option(False, "Write the run's counts for MultiQC.")
    name: str | None = option(
        None, "The run's name in the report, hub and MultiQC.  [default: the folder's]"
    )

    @property
    def all_formats(self) -> tuple[str, ...]:
        named = [name.lower() for name in self.formats]
        return tuple(dict.fromkeys(named + ["bigbed", "bigwig"] * self.hub))

    @property
    def need_a_folder(self) -> bool:
        return self.bgzip or self.hub or self.merge or self.report or self.multiqc


@dataclass
class Training(Settings):
    genome: PathLike | None = option(
        None, "With --annotation: for labels that are places.", "FASTA"
    )
    annotation: PathLike | None = option(None, "With --genome.", "GTF|GFF3")
    extra: PathLike | None = option(
        None, "A second table, for predictors that can use one.", "TABLE"
    )
    features: Sequence[str] = option(
        (), "Add a feature to the predictor's.", "NAME", "-f --feature", many=words
    )
    hold_out: Sequence[str] = option(
        (), "Keep these contigs out of training, to test on.", "CONTIG", many=words
    )


def with_settings(function: Callable[..., T]) -> Callable[..., T]:
    """Let callers give the fields of the function's `Settings` parameters as keywords."""
    own = inspect.signature(function)
    groups = {
        name: p.annotation for name, p in own.parameters.items() if is_dataclass(p.annotation)
    }
    keywords = [
        inspect.Parameter(
            f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default, annotation=f.type
        )
        for group in groups.values()
        for f in fields(group)
        if f.default is not MISSING
    ]
    public = own.replace(
        parameters=[p for p in own.parameters.values() if p.name not in groups] + keywords
    )

    @functools.wraps(function)
    def call(*arguments: Any, **given: Any) -> T:
        if unknown := sorted(given.keys() - public.parameters.keys()):
            advice = nearest(unknown[0], public.parameters)
            raise TypeError(f"{function.__name__}() has no argument {unknown[0]!r}.{advice}")
        made = {
            name: group(**{f.name: given.pop(f.name) for f in fields(group) if f.name in given})  # type: ignore[operator]
            for name, group in groups.items()
        }
        return function(*arguments, **given, **made)

    call.__signature__ = public  # type: ignore[attr-defined]
    return call
