"""Features and predictors by name, or from a model file."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from spliceanno.contract.columns import SAFE_NAME
from spliceanno.contract.discovery import Package, class_package, file_package, installed_packages
from spliceanno.contract.feature import Feature
from spliceanno.contract.making import adopt, make, parameters_of
from spliceanno.contract.model_file import Stored, StoredModel, read_model
from spliceanno.contract.outside_files import find_again
from spliceanno.contract.plugin import Plugin, kind_of, learns, record, restore_state
from spliceanno.contract.predictor import Predictor
from spliceanno.errors import PluginError, UsageError, nearest

PluginSpec = str | Path | type[Feature] | type[Predictor]
PredictorSpec = str | Path | Predictor
Options = Mapping[str, Mapping[str, Any]]
P = TypeVar("P", bound=Plugin)
BUNDLED = "spliceanno"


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
        if unknown := [name for name in self.options if name not in known]:
            raise UsageError(
                f"options for unknown plugin {unknown[0]!r}.{nearest(unknown[0], known)}"
            )

    def classes(self, kind: type[P]) -> dict[type[P], Package]:
        offers = ((plugin, package) for package in self.packages for plugin in package.classes)
        return {plugin: package for plugin, package in offers if issubclass(plugin, kind)}

    def names(self, kind: type[Plugin]) -> list[str]:
        return [plugin.name for plugin in self.classes(kind)]

    def package_of(self, plugin: Plugin) -> Package:
        return self.classes(Plugin).get(type(plugin), Package(type(plugin).__module__, ""))

    def defaults(self, wanted: Callable[[type[Predictor]], bool]) -> list[type[Predictor]]:
        """The bundled ones first, so that no other package can take their place."""
        packages = self.classes(Predictor)
        found = [plugin for plugin in packages if plugin.default and wanted(plugin)]
        # A run without one of the bundled plugins would pass for whole.
        if not found or any(p.failure for p in self.packages if p.name == BUNDLED):
            raise PluginError(f"the default predictors are not available.{self._failures()}")
        return sorted(
            found, key=lambda plugin: (packages[plugin].name != BUNDLED, not plugin.track)
        )

    def default_of_track(self, track: str | None) -> type[Predictor] | None:
        packages = self.classes(Predictor)
        found = [
            plugin for plugin in packages if plugin.default and track and plugin.track == track
        ]
        return min(found, key=lambda plugin: packages[plugin].name != BUNDLED, default=None)

    def untrained(self, name: str, added_features: Sequence[str] = ()) -> Predictor:
        """A predictor and its features, ready for `fit` once its needs are met."""
        predictor = self._make(self.find(Predictor, name))
        if added_features and not predictor.feature_names:
            raise UsageError(f"predictor {name!r} is not built on features, so none can join it.")
        return self._with_features(predictor, added_features)

    def unfitted(self, name: str) -> Feature:
        return self._make(self.find(Feature, name))

    def predictor(self, spec: PredictorSpec) -> Predictor:
        """By a registered name, from a model file, or as the user has made it."""
        if isinstance(spec, Predictor):
            adopt(spec)
            return spec if "packages" in spec.about else self._with_features(spec)
        if str(spec) not in self.names(Predictor):
            if os.path.isfile(spec):
                predictor = self._load(Path(spec))
                record(predictor).origin = str(spec)
                return predictor
            if not SAFE_NAME.fullmatch(str(spec)):
                raise UsageError(f"there is no model file {spec}.")
        plugin = self.find(Predictor, str(spec))
        if learns(plugin) and not plugin.model_file and plugin.adapt is Predictor.adapt:
            raise UsageError(
                f"predictor {spec!r} comes without a trained model. "
                "Make one with `spliceanno train`, and pass that file."
            )
        return self.bundled_or_untrained(plugin.name)

    def bundled_or_untrained(self, name: str) -> Predictor:
        path = self.find(Predictor, name).model_file
        return self._load(path) if path else self.untrained(name)

    def feature(self, name: str, predictors: Sequence[Predictor] = ()) -> Feature:
        """A feature that is ready to run. One that learns takes its tables from a trained model."""
        plugin = self.find(Feature, name)
        if not learns(plugin):
            return self._make(plugin)
        bundled = (
            self._load(owner.model_file)
            for owner in self.classes(Predictor)
            if owner.model_file and name in owner.feature_names
        )
        for owners in (predictors, bundled):
            if found := next(
                (f for owner in owners for f in owner.features if f.name == name), None
            ):
                return found
        raise UsageError(
            f"feature {name!r} must be fitted first. Add it to a model with "
            f"`spliceanno train -f {name}`, and pass that model with -p."
        )

    def find(self, kind: type[P], name: str, advice: str = "") -> type[P]:
        found = {p: owner for p, owner in self.classes(kind).items() if p.name == name}
        title = f"{'plugin' if kind is Plugin else kind_of(kind)} {name!r}"
        if len(found) > 1:
            owners = " and ".join(package.name for package in found.values())
            raise PluginError(f"{owners} both offer {title}. Rename or remove one.")
        if not found:
            advice = advice or nearest(name, self.names(kind))
            raise UsageError(f"unknown {title}.{advice}{self._failures()}")
        return next(iter(found))

    def _with_features(self, predictor: Predictor, added: Sequence[str] = ()) -> Predictor:
        names = dict.fromkeys([*predictor.feature_names, *added])
        predictor.features = predictor.features or [self.unfitted(name) for name in names]
        if other := next((f for f in predictor.features if f.element != predictor.element), None):
            raise UsageError(
                f"feature {other.name!r} describes {other.element}s, "
                f"but predictor {predictor.name!r} scores {predictor.element}s."
            )
        parts = [predictor, *predictor.features]
        predictor.about["packages"] = {part.name: self.package_of(part).name for part in parts}
        return predictor

    def _failures(self) -> str:
        broken = (package for package in self.packages if package.failure)
        return "".join(f" Plugin {p.name} failed to load: {p.failure}." for p in broken)

    def _make(self, plugin: type[P]) -> P:
        return make(plugin, self.options.get(plugin.name, {}))

    def _load(self, path: Path) -> Predictor:
        restored: dict[StoredModel, Predictor] = {}

        def restore_model(model: StoredModel, options: Options) -> Predictor:
            if model not in restored:
                predictor = restored[model] = restore(Predictor, model.predictor, options)
                predictor.features = [
                    restore(Feature, stored, options) for stored in model.features
                ]
                predictor.threshold, predictor.about = model.threshold, model.about
            return restored[model]

        def restore(kind: type[P], stored: Stored, options: Options) -> P:
            plugin = self._restore(kind, stored, options.get(stored.name, {}), path)
            # What a model was trained on stays as it was, whatever the run's options.
            record(plugin).needed = {n: restore_model(m, {}) for n, m in stored.needs.items()}
            return plugin

        return restore_model(read_model(path), self.options)

    def _restore(self, kind: type[P], stored: Stored, given: Mapping[str, Any], path: Path) -> P:
        how = "Pass it with --plugin" if stored.package.endswith(".py") else "Install it"
        advice = f" The model {path} needs the plugin {stored.package}. {how}."
        plugin = self.find(kind, stored.name, advice)
        trained_with = {key: value.default for key, value in parameters_of(plugin).items()}
        trained_with |= stored.options
        if changed := [
            k for k in plugin.training_options if given.get(k, trained_with[k]) != trained_with[k]
        ]:
            raise UsageError(
                f"{plugin.name}.{changed[0]} is an option of training, and {path.name} is trained "
                "already. Give it to `spliceanno train`."
            )
        options = {**stored.options, **given}
        for key, file in stored.files.items():
            option, place = f"{plugin.name}.{key}", self.options.get(plugin.name, {}).get(key)
            options[key] = find_again(file, place, path, option)["path"]
        made = make(plugin, options)
        restore_state(made, stored.state)
        return made
