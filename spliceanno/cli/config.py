"""`--config`: a YAML file whose keys are a command's options."""

import re
from typing import Any

import click
import yaml

from spliceanno.errors import UsageError, nearest
from spliceanno.inputs.files import read_text

LARGEST_CONFIG = 1 << 20
DEEPEST_CONFIG = 20
_NOT_YAML = (yaml.YAMLError, AttributeError, LookupError, ValueError)
"""PyYAML lets the faults of its own conversions through, as with `!!int x`."""


class _Loader(yaml.SafeLoader):
    """Reads `1e-3` as the number that people mean, and a date as the text that it is."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]+[eE][-+]?\d+$"), list("-+.0123456789")
)


def parse_value(text: str) -> Any:
    """The value of `--set`, typed as it would be in a file."""
    try:
        _refuse_tangles("--set", text)
        value = yaml.load(text, _Loader)
    except (*_NOT_YAML, UsageError):
        return text
    return value if isinstance(value, bool | int | float | list) else text


def read_config(path: str, command: click.Command) -> dict[str, Any]:
    """Values by parameter name. They stay text, as on the command line: `gene: NO` is a gene."""
    parameters = {
        _plain(spelling): parameter
        for parameter in command.params
        for spelling in (str(parameter.name), *parameter.opts)
        if parameter.name != "config" and len(_plain(spelling)) > 1
    }
    text = read_text(path)
    if len(text) > LARGEST_CONFIG:
        raise UsageError(f"{path} is over 1 MiB, the limit for a configuration.")
    values: dict[str, Any] = {}
    try:
        _refuse_tangles(path, text)
        root = yaml.compose(text, _Loader)
        for key, node in _entries(path, root) if root else ():
            parameter = parameters.get(_plain(key.value))
            if parameter is None:
                raise _at(path, key, f"unknown key {key.value!r}.{nearest(key.value, parameters)}")
            if parameter.name in values:
                raise _at(path, key, f"{key.value!r} is given twice.")
            if node.tag.endswith(":null") and node.value in ("", "~", "null"):
                continue
            values[str(parameter.name)] = _value(path, parameter, node)
    except _NOT_YAML as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    return values


def _refuse_tangles(path: str, text: str) -> None:
    """Aliases and deep nesting would let a small file cost any time or memory."""
    depth = 0
    for event in yaml.parse(text):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST_CONFIG:
            raise _at(path, event, f"values are nested over {DEEPEST_CONFIG} deep, the limit.")
        if isinstance(event, yaml.AliasEvent):
            raise _at(path, event, "aliases are not supported. Write the value out.")


def _value(path: str, parameter: click.Parameter, node: yaml.Node) -> Any:
    if parameter.name == "options":
        return [
            (plugin.value, option.value, _Loader("").construct_object(value, deep=True))
            for plugin, options in _entries(path, node)
            for option, value in _entries(path, options)
        ]
    items = node.value if isinstance(node, yaml.SequenceNode) and parameter.multiple else [node]
    if not all(isinstance(item, yaml.ScalarNode) for item in items):
        takes = "a value or a list of values" if parameter.multiple else "one value"
        raise _at(path, node, f"{parameter.name} takes {takes}.")
    try:
        texts = [parameter.type.convert(item.value, parameter, None) for item in items]
    except click.BadParameter as error:
        raise _at(path, node, f"{parameter.name}: {error.message}") from error
    return texts if parameter.multiple else texts[0]


def _entries(path: str, node: yaml.Node) -> list[tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode) or not all(
        isinstance(k.value, str) for k, _ in node.value
    ):
        raise _at(path, node, "expected lines of the form `key: value`.")
    seen = set()
    for key, _ in node.value:
        if key.value in seen:
            raise _at(path, key, f"{key.value!r} is given twice.")
        seen.add(key.value)
    return node.value


def _at(path: str, place: Any, problem: str) -> UsageError:
    return UsageError(f"{path}, line {place.start_mark.line + 1}: {problem}")


def _plain(key: str) -> str:
    return key.strip("- ").lower().replace("-", "_")
