"""`plugins`: what is installed. And loading one model, for use in Python."""

import inspect
from collections.abc import Iterable
from typing import Any

from spliceanno.commands.arguments import listed
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import Options, PluginSpec, PredictorSpec, Registry


def list_plugins(plugins: PluginSpec | Iterable[PluginSpec] = ()) -> list[dict[str, Any]]:
    """One dict per predictor and feature, and one of kind `failed` per plugin that did not load."""
    rows = []
    for package in Registry(listed(plugins)).packages:
        origin = {"package": package.name, "version": package.version}
        if package.failure:
            what = {"kind": "failed", "name": package.name, "element": "", "default": False}
            rows.append(what | origin | {"description": package.failure})
        for plugin in package.classes:
            what = {"kind": plugin.kind, "name": plugin.name, "element": plugin.element}
            description = inspect.cleandoc(plugin.__doc__ or "").partition("\n")[0]
            default = issubclass(plugin, Predictor) and plugin.default
            rows.append(what | {"default": default} | origin | {"description": description})
    return sorted(rows, key=lambda row: ["predictor", "feature", "failed"].index(str(row["kind"])))


def load_model(
    predictor: PredictorSpec,
    *,
    plugins: PluginSpec | Iterable[PluginSpec] = (),
    options: Options | None = None,
) -> Predictor:
    """A trained predictor, by registered name or from a model file."""
    return Registry(listed(plugins), options).predictor(predictor)
