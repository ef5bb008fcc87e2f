"""The plugins of one run, and the tracks that they make."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spliceanno.contract.feature import Feature
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import Options, PluginSpec, PredictorSpec, Registry
from spliceanno.errors import PluginError, UsageError
from spliceanno.outputs.track import Layout

INTRONS = Layout("introns", "intron", "intron")
EXONS = Layout("exons", "exon", "exon")
_OWN_COLUMNS = """chrom start end strand genes gene_ids transcripts acceptor donor_dinucleotide
    acceptor_dinucleotide score call coding skipped_in_annotation
    name color probability parent id"""


@dataclass(frozen=True)
class Choice:
    """What the user asked for. A worker makes its own plugins from this."""

    predictors: Sequence[PredictorSpec] = ()
    features: Sequence[str] = ()
    plugins: Sequence[PluginSpec] = ()
    options: Options = field(default_factory=dict)


class Lineup:
    def __init__(self, choice: Choice) -> None:
        self.registry = Registry(choice.plugins, choice.options)
        specs = dict.fromkeys(choice.predictors or self.registry.default_predictors())
        predictors = [self.registry.predictor(spec) for spec in specs]
        self.features = [
            self.registry.feature(name, predictors) for name in dict.fromkeys(choice.features)
        ]
        _refuse_column_clashes(self.features)
        self.predictors = dict(zip(_layouts(list(specs), predictors), predictors, strict=True))
        self.layouts = [INTRONS, *self.predictors]
        if self.features_of("exon") and not self.of_kind("exon"):
            self.layouts.append(EXONS)

    def of_kind(self, kind: str) -> dict[Layout, Predictor]:
        return {layout: p for layout, p in self.predictors.items() if layout.kind == kind}

    def features_of(self, element: str) -> list[Feature]:
        return [feature for feature in self.features if feature.element == element]

    def models(self) -> list[dict[str, Any]]:
        """Enough to tell whether two machines would score alike."""
        plugins = [*self.predictors.values(), *self.features]
        return [
            {
                plugin.kind: plugin.name,
                "package": (package := self.registry.package_of(plugin)).name,
                "version": package.version,
                "checksum": plugin.digest()[:16],
                "options": plugin.options,
            }
            | ({"species": plugin.about.get("species")} if isinstance(plugin, Predictor) else {})
            for plugin in plugins
        ]


def intron_predictor(registry: Registry, spec: PredictorSpec | None) -> Predictor:
    """The predictor given, or else the default one of branchpoints."""
    if spec is None:
        spec = next(iter(registry.default_predictors("intron")))
    predictor = registry.predictor(spec)
    if predictor.element != "intron":
        raise UsageError(f"predictor {predictor.name!r} scores exons: use `spliceanno annotate`.")
    return predictor


def branchpoint_predictor(registry: Registry, spec: PredictorSpec | None) -> Predictor:
    predictor = intron_predictor(registry, spec)
    if predictor.offsets is None:
        raise UsageError(f"predictor {predictor.name!r} scores whole introns, not branchpoints.")
    return predictor


def usable_threads(predictor: Predictor, threads: int) -> int:
    return threads if all(p.thread_safe for p in (predictor, *predictor.features)) else 1


def _layouts(specs: list[PredictorSpec], predictors: list[Predictor]) -> list[Layout]:
    sharing = Counter([INTRONS.name, EXONS.name, *(predictor.track for predictor in predictors)])
    layouts: list[Layout] = []
    for spec, predictor in zip(specs, predictors, strict=True):
        by_name = isinstance(spec, Predictor) or spec == predictor.name
        label = (
            predictor.name if by_name else re.sub(r"[^\w+-]", "_", Path(str(spec)).stem, flags=re.A)
        )
        name = f"{predictor.track}.{label}" if sharing[predictor.track] > 1 else predictor.track
        if name in (layout.name for layout in layouts):
            raise UsageError(f"two predictors would both write {name}. Rename one model file.")
        kind: Any = predictor.element if predictor.offsets is None else "position"
        so_type = predictor.so_type or ("region" if kind == "position" else kind)
        layouts.append(Layout(name, kind, so_type, label, predictor.threshold))
    return layouts


def _refuse_column_clashes(features: Sequence[Feature]) -> None:
    taken = {(e, name): "the track" for e in ("intron", "exon") for name in _OWN_COLUMNS.split()}
    for feature in features:
        for column in feature.columns:
            if owner := taken.get((feature.element, column.lower())):
                raise PluginError(
                    f"feature {feature.name!r} has a column {column!r}, as {owner} does. Rename it."
                )
            taken[feature.element, column.lower()] = f"feature {feature.name!r}"
