"""Getting predictors ready for one genome: their needs met, and adapted to it once."""

import copy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from spliceanno.contract.batch import Batch
from spliceanno.contract.plugin import Plugin, blamed, broke, digest, record
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import PredictorSpec, Registry
from spliceanno.contract.sample import Sample
from spliceanno.engine.executors import one_thread_each
from spliceanno.errors import PluginError
from spliceanno.inputs.records import Records

Draw = Callable[[str], Batch]


def no_elements(element: str) -> Batch:
    nowhere = np.empty(0, np.int64)
    return Records(pa.array([], pa.string()), "the input").batch(element, nowhere, nowhere, {})


class Models:
    """The predictors that were chosen, and any others that plugins need.

    Each has a key: its place among the chosen, or its name. A worker is given what adapting came to
    as `settled`, and does not adapt again.
    """

    def __init__(
        self,
        registry: Registry,
        specs: Sequence[PredictorSpec] = (),
        settled: Mapping[str, str | Path] | None = None,
    ) -> None:
        self.registry, self.specs, self._settled = registry, specs, settled
        self._given = {str(place): registry.predictor(spec) for place, spec in enumerate(specs)}
        self._users_own = {id(spec) for spec in specs}
        self._chosen = list(self._given)
        self._sample = Sample(None, no_elements, self._unadapted)
        self._ready: dict[str, Predictor | None] = {}
        self._as_made: dict[str, str] = {}
        """The names of registered predictors, by their checksum before anything adapted."""
        self._learnt: dict[str, Predictor] = {}
        """Those that no file holds yet."""
        self._replaced: dict[str, str] = {}
        """Those that gave way to a registered predictor, and its name."""

    def look_at(self, draw: Draw, species: str | None) -> None:
        self._sample = Sample(species and species.lower(), draw, self._unadapted)

    @property
    def as_given(self) -> list[Predictor]:
        return [self._given[key] for key in self._chosen]

    def chosen(self) -> list[Predictor]:
        return [self._get(key) for key in self._chosen]

    def settled(self, path_of: Callable[[str, Predictor], Path]) -> dict[str, str | Path]:
        """What adapting came to. Each learnt model is saved, under a path made from its key."""
        found: dict[str, str | Path] = dict(self._replaced)
        for key, predictor in self._learnt.items():
            found[key] = path_of(key, predictor)
            predictor.save(found[key])
        return found

    def named(self, name: str, asker: Plugin | None = None) -> Predictor:
        """The run's predictor of this name or track; or else the default, or the registered one."""
        for attribute in ("name", "track"):
            for key in self._chosen:
                if getattr(self._given[key], attribute) == name and self._given[key] is not asker:
                    return self._get(key)
        if name not in self.registry.names(Predictor):
            name = getattr(self.registry.default_of_track(name), "name", name)
        if name not in self._given:
            self._given[name] = self.registry.predictor(name)
        return self._get(name)

    def meet_needs(self, plugin: Plugin) -> None:
        """A trained model has brought along those that it was trained with."""
        own = record(plugin)
        for name in plugin.needs:
            if name not in own.needed:
                own.needed[name], own.identity = self.named(name, plugin), None
        for feature in getattr(plugin, "features", ()):
            self.meet_needs(feature)

    def _get(self, key: str) -> Predictor:
        if key not in self._ready:
            self._ready[key] = None
            self._ready[key] = self._make_ready(key)
        if (ready := self._ready[key]) is None:
            raise PluginError(f"predictor {self._given[key].name!r} needs itself, through `needs`.")
        return ready

    def _make_ready(self, key: str) -> Predictor:
        predictor = self._given[key]
        if self._settled is not None and key in self._settled:
            predictor = self.registry.predictor(self._settled[key])
        adapts = type(predictor).adapt is not Predictor.adapt and not predictor.about.get("adapted")
        if id(predictor) in self._users_own and (adapts or predictor.needs):
            predictor = self._given[key] = copy.deepcopy(predictor)
        self.meet_needs(predictor)
        if not record(predictor).origin and id(predictor) not in self._users_own:
            self._as_made[digest(predictor)] = predictor.name
        return self._adapted(key, predictor) if adapts and self._settled is None else predictor

    def _adapted(self, key: str, predictor: Predictor) -> Predictor:
        before = digest(predictor)
        with one_thread_each(), blamed(predictor):
            result = predictor.adapt(self._sample)
        if not isinstance(result, Predictor) or (result.element, result.track) != (
            predictor.element,
            predictor.track,
        ):
            raise broke(predictor, "`adapt` must return a predictor of the same element and track")
        self.meet_needs(result)
        if (after := digest(result)) in self._as_made and after != before:
            self._replaced[key] = self._as_made[after]
        elif after != before:
            result.about["adapted"], record(result).identity = True, None
            self._learnt[key] = result
        return result

    def _unadapted(self, name: str) -> Predictor:
        predictor = self.registry.bundled_or_untrained(name)
        self.meet_needs(predictor)
        self._as_made[digest(predictor)] = name
        return predictor


def is_thread_safe(plugin: Plugin) -> bool:
    """With its features, and the predictors that it needs."""
    others = [*getattr(plugin, "features", ()), *record(plugin).needed.values()]
    return plugin.thread_safe and all(map(is_thread_safe, others))
