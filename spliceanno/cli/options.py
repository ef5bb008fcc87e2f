"""Options that several commands share. Their names are those of the Python arguments."""

from collections.abc import Callable
from typing import Any

import click
from click import option

Decorator = Callable[[Any], Any]


def group(*decorators: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _load_config(context: click.Context, _: click.Parameter, path: str | None) -> None:
    if path:
        from spliceanno.cli.config import read_config

        context.default_map = read_config(path, context.command)


class _Setting(click.ParamType):
    name = "setting"

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        from spliceanno.cli.config import parse_value

        if isinstance(value, tuple):
            return value
        target, equals, text = value.partition("=")
        plugin, _, key = target.partition(".")
        if not (equals and key):
            self.fail(f"{value!r} is not of the form PLUGIN.OPTION=VALUE.", param, ctx)
        return plugin, key, parse_value(text)


def _by_plugin(context: click.Context, _: click.Parameter, settings: Any) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for plugin, key, value in [*(context.default_map or {}).get("options", ()), *settings]:
        options.setdefault(plugin, {})[key] = value
    return options


def many(*names: str, metavar: str, help: str) -> Decorator:
    return option(*names, multiple=True, metavar=metavar, help=help)


def flag(*names: str, help: str) -> Decorator:
    return option(*names, is_flag=True, help=help)


CONFIG = option(
    "--config",
    metavar="YAML",
    is_eager=True,
    expose_value=False,
    callback=_load_config,
    help="Read any argument or option from a file; the command line overrides it.",
)
THREADS = option("--threads", type=int, help="Cores to use.  [default: all that are allowed]")
PLUGIN_FILES = many("--plugin", "plugins", metavar="FILE.py", help="Load plugins from a file.")
PLUGINS = group(
    PLUGIN_FILES,
    option(
        "--set",
        "options",
        type=_Setting(),
        multiple=True,
        callback=_by_plugin,
        metavar="PLUGIN.OPTION=VALUE",
        help="Give a plugin an option.",
    ),
)
RUN = group(PLUGINS, THREADS, CONFIG)
PREDICTORS = many(
    "-p",
    "--predictor",
    "predictors",
    metavar="NAME|FILE",
    help="Run just these predictors.  [default: the most accurate of each task]",
)
PREDICTOR = option(
    "-p", "--predictor", metavar="NAME|FILE", help="[default: the most accurate for branchpoints]"
)
MIN_SCORE = option(
    "--min-score",
    type=float,
    help="Beside each intron's best site, keep those from this score up.  [default: the model's]",
)
MIN_INTRON = option("--min-intron", default=20, show_default=True, help="Shortest intron, in nt.")
ALIASES = option("--aliases", metavar="FILE", help="Contig names: chromAlias or assembly report.")
MATCHING = group(
    ALIASES,
    option(
        "--build-check/--no-build-check",
        default=True,
        help="Stop if the annotation does not fit the genome.  [default: on]",
    ),
)
BY_ATTRIBUTE = group(
    many("--biotype", metavar="TYPE", help="Only transcripts of this biotype."),
    many("--tag", metavar="TAG", help="Only transcripts with this tag: basic, MANE, ..."),
    many("--attribute", metavar="KEY=VALUE", help="Only transcripts with this attribute."),
)
SELECTION = group(
    many("--region", metavar="CONTIG[:START-END]", help="Only what overlaps it, counted from 1."),
    many("--gene", metavar="NAME|ID", help="Only this gene."),
    BY_ATTRIBUTE,
)
LABELS = group(
    click.argument("predictor"),
    click.argument("labels"),
    option("--genome", metavar="FASTA", help="For LABELS in BED format."),
    option("--annotation", metavar="GTF|GFF3", help="For LABELS in BED format."),
    ALIASES,
    option("--extra", metavar="TABLE", help="A second table, for predictors that can use one."),
    many("-f", "--feature", "features", metavar="NAME", help="Add a feature to the predictor's."),
    many("--hold-out", metavar="CONTIG", help="Keep these contigs out of training, to test on."),
)
