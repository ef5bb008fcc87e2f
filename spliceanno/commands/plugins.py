"""`plugins`: what is installed. And loading one model, for use in Python."""

import inspect
from collections.abc import Iterable
from typing import Any

from spliceanno.contract.columns import Column, described
from spliceanno.contract.feature import Feature
from spliceanno.contract.making import parameters_of
from spliceanno.contract.plugin import Plugin, kind_of
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import PluginSpec, PredictorSpec, Registry
from spliceanno.engine.lineup import column_descriptions
from spliceanno.engine.models import Models
from spliceanno.engine.variants.scorer import comparisons_of
from spliceanno.settings import Plugins, listed, with_settings


def list_plugins(plugins: PluginSpec | Iterable[PluginSpec] = ()) -> list[dict[str, Any]]:
    """One dict per predictor and feature, and one of kind `failed` per plugin that did not load."""
    rows = []
    for package in Registry(listed(plugins)).packages:
        origin = {"package": package.name, "version": package.version}
        if package.failure:
            what = {"kind": "failed", "name": package.name, "element": "", "default": False}
            rows.append(what | origin | {"description": package.failure})
        for plugin in package.classes:
            what = {"kind": kind_of(plugin), "name": plugin.name, "element": plugin.element}
            description = inspect.cleandoc(plugin.__doc__ or "").partition("\n")[0]
            default = issubclass(plugin, Predictor) and plugin.default
            rows.append(what | {"default": default} | origin | {"description": description})
    return sorted(rows, key=lambda row: ["predictor", "feature", "failed"].index(str(row["kind"])))


def describe_plugin(name: str, plugins: PluginSpec | Iterable[PluginSpec] = ()) -> dict[str, Any]:
    """Its entry of `list_plugins`, with its `options`, `needs`, `columns` and `vcf_fields`."""
    registry = Registry(listed(plugins))
    kind = registry.find(Plugin, name)
    defaults = {key: value.default for key, value in parameters_of(kind).items()}
    is_required = {key: value is inspect.Parameter.empty for key, value in defaults.items()}
    # One that cannot be made without options still has what its class declares.
    plugin: Any = kind.__new__(kind) if any(is_required.values()) else kind()
    columns = column_descriptions(plugin) if hasattr(plugin, "columns") else {}
    for shown in getattr(plugin, "shows", ()):
        columns |= describe_plugin(shown, plugins)["columns"]
    found = next(row for row in list_plugins(plugins) if row["name"] == name)
    return found | {
        "options": {k: "(required)" if is_required[k] else v for k, v in defaults.items()},
        "needs": list(plugin.needs),
        "columns": columns,
        "vcf_fields": {} if isinstance(plugin, Feature) else _vcf_fields(plugin, registry),
    }


def _vcf_fields(predictor: Predictor, registry: Registry) -> dict[str, str]:
    (comparison,) = comparisons_of([predictor], registry)
    columns: dict[str, Column] = {column: column for column in comparison.columns}
    fields = {comparison.field_name(f): described(columns[c]) for f, c in comparison.fields.items()}
    details = comparison.field_name(comparison.details)
    return fields | {f"{details}: {column}": described(column) for column in columns}


@with_settings
def load_model(predictor: PredictorSpec, *, extensions: Plugins) -> Predictor:
    """A trained predictor, by registered name or from a model file."""
    registry = Registry(extensions.plugins, extensions.options)
    model = registry.predictor(predictor)
    Models(registry).meet_needs(model)
    return model
