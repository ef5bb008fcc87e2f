"""The plugins of one run, and the tracks that they make."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from spliceanno.contract.columns import Column, described
from spliceanno.contract.element_set import SITES
from spliceanno.contract.feature import Feature
from spliceanno.contract.look import Look
from spliceanno.contract.plugin import Plugin, digest, kind_of, record
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import PredictorSpec, Registry
from spliceanno.contract.shapes import shape_of
from spliceanno.engine import facts
from spliceanno.engine.models import Models
from spliceanno.errors import PluginError, UsageError
from spliceanno.inputs.junctions.counts import measured_columns
from spliceanno.inputs.reference import Reference
from spliceanno.outputs.track import PLACE, Layout
from spliceanno.settings import Plugins

_RESERVED = [*PLACE, "score", "name", "color", "probability", "parent", "id", "call"]
_RESERVED += ["genes", "gene_ids", "transcripts", *facts.BY_UNIT["intron"], *facts.BY_UNIT["exon"]]

log = logging.getLogger("spliceanno")


@dataclass(frozen=True)
class Choice:
    """What the user asked for. A worker makes its own plugins from this."""

    predictors: Sequence[PredictorSpec] = ()
    features: Sequence[str] = ()
    plugins: Plugins = field(default_factory=Plugins)
    settled: Mapping[str, str | Path] | None = None
    sample_groups: Sequence[str] | None = None
    """None without junction counts."""


@dataclass(frozen=True, eq=False)
class TrackPlan:
    """What fills one track."""

    layout: Layout
    unit: str
    predictor: Predictor | None
    features: list[Feature]
    """The user's, whose columns come before those of `joined`."""
    joined: list[Feature | Predictor]
    look: Look
    measured: list[Column]


class Lineup:
    """Names and options are checked at once. The tracks are planned when first asked for, so that
    `look_at` can be given the genome before."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        self.registry = Registry(choice.plugins.plugins, choice.plugins.options)
        named = choice.predictors or [
            plugin.name for plugin in self.registry.defaults(lambda p: p.scores_per != "allele")
        ]
        self.specs = list(dict.fromkeys(named))
        self.models = Models(self.registry, self.specs, choice.settled)
        given = self.models.as_given
        if other := next((p for p in given if not shape_of(p).has_rows), None):
            raise UsageError(f"predictor {other.name!r} scores alleles: use `spliceanno variants`.")
        self.features = [
            self.registry.feature(name, given) for name in dict.fromkeys(choice.features)
        ]
        _refuse_column_clashes(self.features)
        self._shown: dict[str, Feature] = {}
        self.track_names = self._track_names(given)

    def look_at(self, reference: Reference, species: str | None) -> None:
        self.models.look_at(reference.sample, species)
        if reference.junctions:
            self.choice = replace(self.choice, sample_groups=reference.junctions.groups)

    def defaults_left_out(self) -> list[type[Predictor]]:
        """Those whose tracks the run lacks, because the user chose predictors."""
        tracks = {predictor.track for predictor in self.models.as_given}
        offered = (p for p in self.registry.classes(Predictor) if p.default and p.track)
        return [plugin for plugin in offered if plugin.track not in tracks]

    @cached_property
    def plans(self) -> list[TrackPlan]:
        chosen = self.models.chosen()
        for feature in self.features:
            self.models.meet_needs(feature)
        shown = {p: [self._plugin(name, chosen) for name in p.shows] for p in chosen}
        everything = dict.fromkeys(
            [*chosen, *(plugin for group in shown.values() for plugin in group)]
        )
        trackless = [p for p in everything if isinstance(p, Predictor) and not p.track]
        plans = [self._plan("introns", "intron", None, "", trackless)]
        for spec, predictor, name in zip(self.specs, chosen, self.track_names[1:], strict=False):
            if predictor.track:
                joined = list(dict.fromkeys([*shown[predictor], *trackless]))
                plans.append(
                    self._plan(
                        name, shape_of(predictor).unit, predictor, _label(spec, predictor), joined
                    )
                )
        if "exons" in self.track_names:
            plans.append(self._plan("exons", "exon", None, "", trackless))
        return plans

    @property
    def layouts(self) -> list[Layout]:
        return [plan.layout for plan in self.plans]

    def plugins(self) -> list[Plugin]:
        joined = (
            plugin for plan in self.plans for plugin in plan.joined if isinstance(plugin, Predictor)
        )
        return list(dict.fromkeys([*self.models.chosen(), *joined, *self.features]))

    def for_workers(self, folder: Path) -> Choice:
        """What was learnt is saved in the folder, from where workers and later runs take it."""
        names = {id(plan.predictor): plan.layout.name for plan in self.plans}
        settled = self.models.settled(
            lambda _, predictor: folder / f"{names.get(id(predictor), predictor.name)}.model"
        )
        return replace(self.choice, predictors=self.specs, settled=settled)

    def _plugin(self, name: str, chosen: list[Predictor]) -> Feature | Predictor:
        if name not in self.registry.names(Feature):
            return self.models.named(name)
        if name not in self._shown:
            self._shown[name] = self.registry.feature(name, chosen)
            self.models.meet_needs(self._shown[name])
        return self._shown[name]

    def _track_names(self, predictors: list[Predictor]) -> list[str]:
        """`introns`, one for each predictor (empty if it has no track), and perhaps `exons`."""
        sharing = Counter(["introns", "exons", *(predictor.track for predictor in predictors)])
        names = ["introns"]
        for spec, predictor in zip(self.specs, predictors, strict=True):
            name = predictor.track or ""
            name += f".{_label(spec, predictor)}" if name and sharing[name] > 1 else ""
            if name and name in names:
                raise UsageError(f"two predictors would both write {name}. Rename one model file.")
            names.append(name)
        on_exons = [
            p for p in predictors if p.element == "exon" and not shape_of(p).is_per_position
        ]
        has_columns = bool(on_exons) or any(feature.element == "exon" for feature in self.features)
        return names + ["exons"] * (has_columns and not any(p.track for p in on_exons))

    def _plan(
        self,
        name: str,
        unit: str,
        predictor: Predictor | None,
        label: str,
        joined: Sequence[Feature | Predictor],
    ) -> TrackPlan:
        element = predictor.element if predictor else unit
        per_position = bool(predictor and shape_of(predictor).is_per_position)
        features = [f for f in self.features if f.element == element and not per_position]
        joined = [p for p in joined if p.element in (element, "site") and not per_position]
        joined = [plugin for plugin in joined if plugin.name not in (f.name for f in features)]
        look = look_of(predictor, self.registry)
        groups = self.choice.sample_groups
        measured = [] if groups is None or per_position else measured_columns(element, groups)
        descriptions = {str(c): c.description for c in [*facts.COLUMNS.values(), *measured]}
        for plugin in [*reversed(joined), *filter(None, [predictor]), *features]:
            descriptions |= column_descriptions(plugin)
        layout = Layout(name, element, element, descriptions=descriptions)
        if predictor:
            layout = replace(
                layout,
                so_type=predictor.so_type or ("region" if per_position else element),
                per_position=per_position,
                predictor=label,
                threshold=predictor.threshold,
                score_range=predictor.score_range,
                colours=look.call_colours if predictor.classes else (look.colour,),
            )
        return TrackPlan(layout, unit, predictor, features, joined, look, measured)


def look_of(predictor: Predictor | None, registry: Registry) -> Look:
    """Its own, or that of its track's default predictor."""
    default = registry.default_of_track(predictor.track) if predictor else None
    return (getattr(predictor, "look", None) or getattr(default, "look", None) or Look)()


def column_descriptions(plugin: Feature | Predictor) -> dict[str, str]:
    if plugin.element == "site":
        return {
            f"{site}_{c}": described(c).replace("{site}", site)
            for site in SITES
            for c in plugin.columns
        }
    found = {str(column): described(column) for column in plugin.columns}
    if isinstance(plugin, Predictor) and plugin.track:
        return {"score": plugin.score_description or f"The score of {plugin.name}"} | found
    return found


def describe_models(plugins: Sequence[Plugin], registry: Registry) -> list[dict[str, Any]]:
    models = []
    for plugin in plugins:
        package, own = registry.package_of(plugin), record(plugin)
        model: dict[str, Any] = {kind_of(plugin): plugin.name}
        model |= {"package": package.name, "version": package.version}
        model |= {"checksum": digest(plugin)[:16], "options": own.options}
        model |= {"files": own.files} if own.files else {}
        if isinstance(plugin, Predictor):
            model |= {"species": plugin.about.get("species"), "model_file": own.origin or None}
            model |= {"decision": plugin.about["decision"]} if "decision" in plugin.about else {}
        models.append(model)
    return models


def _label(spec: PredictorSpec, predictor: Predictor) -> str:
    if isinstance(spec, Predictor) or not record(predictor).origin or not Path(spec).is_file():
        return predictor.name
    return re.sub(r"[^\w+-]", "_", Path(spec).stem, flags=re.ASCII)


def _refuse_column_clashes(features: Sequence[Feature]) -> None:
    taken = {(element, name): "the track" for element in ("intron", "exon") for name in _RESERVED}
    for feature in features:
        for column in feature.columns:
            if owner := taken.get((feature.element, column.lower())):
                raise PluginError(
                    f"feature {feature.name!r} has a column {column!r}, as {owner} does. Rename it."
                )
            taken[feature.element, column.lower()] = f"feature {feature.name!r}"
