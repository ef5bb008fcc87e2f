"""Making one plugin from its class and its options, and checking what it declares."""

import inspect
from collections.abc import Mapping
from typing import Any, TypeVar

from spliceanno.contract.columns import are_names
from spliceanno.contract.element_set import SITES
from spliceanno.contract.feature import Feature
from spliceanno.contract.outside_files import file_record
from spliceanno.contract.plugin import Plugin, blamed, broke, kind_of, record
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.shapes import BY_NAME, shape_of
from spliceanno.errors import UsageError, nearest

P = TypeVar("P", bound=Plugin)


def parameters_of(plugin: type[Plugin]) -> dict[str, inspect.Parameter]:
    return dict(list(inspect.signature(plugin.__init__).parameters.items())[1:])


def make(plugin: type[P], options: Mapping[str, Any]) -> P:
    _check_options(plugin, options)
    files = _file_records(plugin, options)
    options = {**options, **{key: file["path"] for key, file in files.items()}}
    made = plugin.__new__(plugin, **options)
    record(made).files = files
    with blamed(made):
        plugin.__init__(made, **options)
        check_declarations(made)
    return made


def adopt(plugin: Plugin) -> None:
    """One that the user has made."""
    record(plugin).files = record(plugin).files or _file_records(
        type(plugin), record(plugin).options
    )
    with blamed(plugin):
        check_declarations(plugin)


def _file_records(plugin: type[Plugin], options: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    given = (key for key in plugin.file_options if options.get(key))
    return {key: file_record(options[key], f"{plugin.name}.{key}") for key in given}


def _check_options(plugin: type[Plugin], options: Mapping[str, Any]) -> None:
    accepted, title = parameters_of(plugin), f"{kind_of(plugin)} {plugin.name!r}"
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        return
    if unknown := sorted(options.keys() - accepted.keys()):
        raise UsageError(f"{title} has no option {unknown[0]!r}.{nearest(unknown[0], accepted)}")
    required = (key for key, value in accepted.items() if value.default is inspect.Parameter.empty)
    if lacking := [key for key in required if key not in options]:
        raise UsageError(f"{title} needs --set {plugin.name}.{lacking[0]}=VALUE.")


def check_declarations(plugin: Plugin) -> None:
    if isinstance(plugin.needs, str):
        raise broke(plugin, f"`needs` must be a list, as in ({plugin.needs!r},)")
    assert isinstance(plugin, Feature | Predictor)
    if not are_names(plugin.columns) or (isinstance(plugin, Feature) and not plugin.columns):
        raise broke(plugin, "`columns` must list distinct names of letters, digits, _ and -")
    if isinstance(plugin, Predictor):
        _check_shape(plugin)


def _check_shape(predictor: Predictor) -> None:
    offsets = predictor.offsets
    if offsets is not None and not (isinstance(offsets, range) and offsets and offsets.step == 1):
        raise broke(predictor, "`offsets` must be a range of positions, as range(-70, 0)")
    if predictor.anchor not in SITES or predictor.scores_per not in BY_NAME:
        choices = f"one of {', '.join(SITES)}, and `scores_per` one of {', '.join(BY_NAME)}"
        raise broke(predictor, f"`anchor` must be {choices}")
    if shape_of(predictor).is_per_position and not predictor.track:
        raise broke(predictor, "scores per position need a `track`")
    if predictor.element == "site" and predictor.track:
        raise broke(
            predictor, "splice sites' columns join other tracks, so its `track` must be None"
        )
