"""Making features and predictors by name, or from a model file."""

import inspect
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from spliceanno.contract.discovery import (
    SAFE_NAME,
    Package,
    class_package,
    file_package,
    installed_packages,
)
from spliceanno.contract.feature import Feature
from spliceanno.contract.model_file import Stored, read_model
from spliceanno.contract.plugin import Plugin
from spliceanno.contract.predictor import Predictor
from spliceanno.errors import PluginError, UsageError, nearest

PluginSpec = str | Path | type[Feature] | type[Predictor]
PredictorSpec = str | Path | Predictor
Options = Mapping[str, Mapping[str, Any]]
P = TypeVar("P", bound=Plugin)


class Registry:
    """The plugins of one run, and the user's options for them."""

    def __init__(self, plugins: Sequence[PluginSpec] = (), options: Options | None = None) -> None:
        self.packages = installed_packages() + [
            class_package([plugin]) if isinstance(plugin, type) else file_package(Path(plugin))
            for plugin in plugins
        ]
        # As a model file will hold them: a path or a date becomes text.
        self.options: Options = json.loads(json.dumps(options or {}, default=str))
        known = self.names(Plugin)
        for name in self.options:
            if name not in known:
                raise UsageError(f"options for unknown plugin {name!r}.{nearest(name, known)}")

    def classes(self, kind: type[P]) -> dict[type[P], Package]:
        offers = ((plugin, package) for package in self.packages for plugin in package.classes)
        return {plugin: package for plugin, package in offers if issubclass(plugin, kind)}

    def names(self, kind: type[Plugin]) -> list[str]:
        return [plugin.name for plugin in self.classes(kind)]

    def package_of(self, plugin: Plugin) -> Package:
        return self.classes(Plugin).get(type(plugin), Package(type(plugin).__module__, ""))

    def default_predictors(self, element: str | None = None) -> list[str]:
        plugins = self.classes(Predictor)
        names = [p.name for p in plugins if p.default and element in (None, p.element)]
        # The bundled plugins supply the defaults: a run without one of them would pass for whole.
        if not names or any(p.failure for p in self.packages if p.name == "spliceanno"):
            raise PluginError(f"the default predictors are not available.{self._failures()}")
        return names

    def untrained(self, name: str, added_features: Sequence[str] = ()) -> Predictor:
        """A predictor and its features, ready for `fit`."""
        predictor = self._make(self._find(Predictor, name))
        if added_features and not predictor.feature_names:
            raise UsageError(f"predictor {name!r} is not built on features, so none can join it.")
        names = dict.fromkeys([*predictor.feature_names, *added_features])
        predictor.features = [self.unfitted(feature) for feature in names]
        for feature in predictor.features:
            if feature.element != predictor.element:
                raise UsageError(
                    f"feature {feature.name!r} describes {feature.element}s, "
                    f"but predictor {name!r} scores {predictor.element}s."
                )
        parts = [predictor, *predictor.features]
        predictor.about = {"packages": {part.name: self.package_of(part).name for part in parts}}
        return predictor

    def unfitted(self, name: str) -> Feature:
        return self._make(self._find(Feature, name))

    def predictor(self, spec: PredictorSpec) -> Predictor:
        """A predictor that is ready to score: a registered name, a model file, or itself."""
        if isinstance(spec, Predictor):
            return spec
        if str(spec) not in self.names(Predictor):
            if os.path.isfile(spec):
                return self._load(Path(spec))
            if not SAFE_NAME.fullmatch(str(spec)):
                raise UsageError(f"there is no model file {spec}.")
        plugin = self._find(Predictor, str(spec))
        if plugin.model_file:
            return self._load(plugin.model_file)
        if plugin.learns():
            raise UsageError(
                f"predictor {spec!r} comes without a trained model. "
                "Make one with `spliceanno train`, and pass that file."
            )
        return self.untrained(str(spec))

    def feature(self, name: str, predictors: Sequence[Predictor] = ()) -> Feature:
        """A feature that is ready to run. One that learns takes its tables from a trained model."""
        plugin = self._find(Feature, name)
        if not plugin.learns():
            return self._make(plugin)
        bundled = (
            self._load(owner.model_file)
            for owner in self.classes(Predictor)
            if owner.model_file and name in owner.feature_names
        )
        for owners in (predictors, bundled):
            for feature in (f for owner in owners for f in owner.features if f.name == name):
                return feature
        raise UsageError(
            f"feature {name!r} must be fitted first. Add it to a model with "
            f"`spliceanno train -f {name}`, and pass that model with -p."
        )

    def _find(self, kind: type[P], name: str, advice: str = "") -> type[P]:
        found = {
            plugin: owner for plugin, owner in self.classes(kind).items() if plugin.name == name
        }
        if len(found) > 1:
            owners = " and ".join(package.name for package in found.values())
            raise PluginError(f"{owners} both offer {kind.kind} {name!r}. Rename or remove one.")
        if not found:
            advice = advice or nearest(name, self.names(kind))
            raise UsageError(f"unknown {kind.kind} {name!r}.{advice}{self._failures()}")
        return next(iter(found))

    def _failures(self) -> str:
        broken = (package for package in self.packages if package.failure)
        return "".join(f" Plugin {p.name} failed to load: {p.failure}." for p in broken)

    def _make(self, plugin: type[P], stored_options: Mapping[str, Any] | None = None) -> P:
        options = {**(stored_options or {}), **self.options.get(plugin.name, {})}
        accepted = dict(list(inspect.signature(plugin.__init__).parameters.items())[1:])
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
            for key in options.keys() - accepted.keys():
                raise UsageError(
                    f"{plugin.kind} {plugin.name!r} has no option {key!r}.{nearest(key, accepted)}"
                )
            for key in accepted.keys() - options.keys():
                if accepted[key].default is inspect.Parameter.empty:
                    raise UsageError(
                        f"{plugin.kind} {plugin.name!r} needs --set {plugin.name}.{key}=VALUE."
                    )
        made = plugin.__new__(plugin, **options)
        with made.blamed():
            plugin.__init__(made, **options)
            _check_attributes(made)
        return made

    def _load(self, path: Path) -> Predictor:
        def restore(kind: type[P], stored: Stored) -> P:
            how = "Pass it with --plugin" if stored.package.endswith(".py") else "Install it"
            advice = f" The model {path} needs the plugin {stored.package}. {how}."
            plugin = self._make(self._find(kind, stored.name, advice), stored.options)
            vars(plugin).update(stored.state)
            return plugin

        model = read_model(path)
        predictor = restore(Predictor, model.predictor)
        predictor.features = [restore(Feature, feature) for feature in model.features]
        predictor.threshold, predictor.about = model.threshold, model.about
        return predictor


def _check_attributes(plugin: Plugin) -> None:
    if isinstance(plugin, Feature):
        columns = plugin.columns
        named = not isinstance(columns, str) and all(map(SAFE_NAME.fullmatch, columns))
        if not (named and 0 < len(set(columns)) == len(columns)):
            raise plugin.broke("`columns` must list distinct names of letters, digits, _ and -")
    offsets = plugin.offsets if isinstance(plugin, Predictor) else None
    if offsets is not None and not (
        plugin.element == "intron" and offsets and offsets.step == 1 and offsets.stop <= 0
    ):
        raise plugin.broke("`offsets` must be a range of intronic positions, as range(-70, 0)")
