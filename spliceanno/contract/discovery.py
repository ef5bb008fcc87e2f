"""Finding plugins: installed entry points and single files."""

import hashlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from spliceanno.contract import hooks
from spliceanno.contract.columns import SAFE_NAME
from spliceanno.contract.element_set import ELEMENTS
from spliceanno.contract.feature import Feature
from spliceanno.contract.predictor import Predictor
from spliceanno.errors import PluginError


@dataclass(frozen=True)
class Package:
    """What one entry point or file offers, or why it offers nothing."""

    name: str
    version: str
    classes: tuple[type[Feature] | type[Predictor], ...] = ()
    failure: str = ""


@cache
def installed_packages() -> list[Package]:
    points = sorted(entry_points(group="spliceanno"), key=lambda point: point.name)
    return [_ask(p.dist.name, p.dist.version, p.load) for p in points if p.dist]


def file_package(path: Path) -> Package:
    """The plugins of one Python file. The user named it, so a failure is an error."""
    version = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    package = _ask(path.name, version, partial(_import_file, path, f"{path.stem}_{version}"))
    if package.failure:
        raise PluginError(f"plugin {path} failed to load: {package.failure}")
    if not package.classes:
        raise PluginError(
            f"plugin {path} offers nothing. Give it an @hookimpl function named "
            "spliceanno_features or spliceanno_predictors."
        )
    return package


def class_package(classes: Sequence[type[Feature] | type[Predictor]]) -> Package:
    for plugin in classes:
        _check_declaration(plugin)
    return Package(classes[0].__module__, "", tuple(classes))


def _import_file(path: Path, name: str) -> ModuleType:
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise ImportError("not a .py file")
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _ask(name: str, version: str, load: Callable[[], Any]) -> Package:
    # A manager each, so that one broken plugin cannot hide the others.
    manager = pluggy.PluginManager("spliceanno")
    manager.add_hookspecs(hooks)
    try:
        manager.register(load())
        manager.check_pending()
        answers = manager.hook.spliceanno_features() + manager.hook.spliceanno_predictors()
        classes = tuple(plugin for answer in answers for plugin in answer)
        for plugin in classes:
            _check_declaration(plugin)
    except (Exception, SystemExit) as error:
        return Package(name, version, failure=f"{type(error).__name__}: {error}")
    return Package(name, version, classes)


def _check_declaration(plugin: Any) -> None:
    if not (isinstance(plugin, type) and issubclass(plugin, Feature | Predictor)):
        raise PluginError(f"{plugin!r} is not a subclass of Feature or Predictor")
    has_track = issubclass(plugin, Predictor) and getattr(plugin, "track", "") is not None
    for attribute in ("name", "track") if has_track else ("name",):
        if not SAFE_NAME.fullmatch(str(getattr(plugin, attribute, ""))):
            raise PluginError(
                f"{plugin.__name__} needs a `{attribute}` of letters, digits, _ and -"
            )
    if getattr(plugin, "element", None) not in ELEMENTS:
        raise PluginError(f"{plugin.__name__} needs an `element` of 'intron', 'exon' or 'site'")
