"""Click's options, from the settings that the Python functions declare."""

from collections.abc import Callable
from dataclasses import Field, fields
from typing import Any

import click
from click import option

Decorator = Callable[[Any], Any]


def settings(*groups: type) -> Decorator:
    """The fields of these groups, and `--config`."""
    decorators = [_option(field) for group in groups for field in fields(group)] + [CONFIG]

    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _option(field: Field[Any]) -> Decorator:
    about, flag = field.metadata, "--" + field.name.replace("_", "-")
    names = [*(about["flags"] or flag).split(), field.name]
    shown = {"help": about["help"], "metavar": about["metavar"] or None}
    if field.name == "options":
        return option(*names, type=_Setting(), multiple=True, callback=_by_plugin, **shown)
    if field.default is True:
        return option(
            f"{flag}/--no-{flag[2:]}", default=True, help=f"{about['help']}  [default: on]"
        )
    if field.default is False:
        return option(*names, is_flag=True, **shown)
    if "many" in about:
        return option(*names, multiple=True, **shown)
    is_number = isinstance(field.default, int)
    return option(
        *names, default=field.default, show_default=is_number, type=about.get("type"), **shown
    )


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


def _by_plugin(context: click.Context, _: click.Parameter, given: Any) -> dict[str, Any] | None:
    options: dict[str, Any] = {}
    for plugin, key, value in [*(context.default_map or {}).get("options", ()), *given]:
        options.setdefault(plugin, {})[key] = value
    return options or None


def many(*names: str, metavar: str, help: str) -> Decorator:
    return option(*names, multiple=True, metavar=metavar, help=help)


def flag(*names: str, help: str) -> Decorator:
    return option(*names, is_flag=True, help=help)


def predictors(name: str) -> Decorator:
    help = "Run just these predictors.  [default: the most accurate of each task]"
    return many("-p", "--predictor", name, metavar="NAME|FILE", help=help)


CONFIG = option(
    "--config",
    metavar="YAML",
    is_eager=True,
    expose_value=False,
    callback=_load_config,
    help="Read any argument or option from a file; the command line overrides it.",
)
MIN_SCORE = option(
    "--min-score",
    type=float,
    help="Beside each intron's best site, keep those from this score up.  [default: the model's]",
)
JSON = flag("--json", "as_json", help="Print JSON.")
