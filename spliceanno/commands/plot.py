"""`plot`: a picture of a gene, a region or a variant."""

from collections.abc import Iterable
from pathlib import Path

from spliceanno.atomic import check_outputs
from spliceanno.contract.registry import PredictorSpec, Registry
from spliceanno.engine.lineup import Choice, Lineup
from spliceanno.engine.variants.scorer import comparisons_of, variant_models
from spliceanno.errors import UsageError
from spliceanno.inputs.reference import open_reference
from spliceanno.pictures import panels
from spliceanno.pictures.alleles import allele_panels, parse_variant
from spliceanno.pictures.loci import locus_panels
from spliceanno.settings import (
    Cores,
    PathLike,
    Plugins,
    Reading,
    Selection,
    Species,
    listed,
    with_settings,
)


@with_settings
def plot(
    genome: PathLike,
    annotation: PathLike,
    output: PathLike,
    *,
    variant: str | None = None,
    predictors: PredictorSpec | Iterable[PredictorSpec] = (),
    kind: Species,
    selection: Selection,
    reading: Reading,
    extensions: Plugins,
    cores: Cores,
) -> None:
    """Write a PNG, SVG or PDF file, as the name of `output` says."""
    if Path(output).suffix.lower() not in panels.FORMATS:
        raise UsageError(f"the picture's name must end in one of {', '.join(panels.FORMATS)}.")
    if not (selection.gene or selection.region or variant) or len(selection.region) > 1:
        raise UsageError("say what to draw: --gene, one --region, or --variant.")
    check_outputs([output], [genome, annotation, reading.aliases])
    if variant:
        registry = Registry(extensions.plugins, extensions.options)
        models = variant_models(registry, listed(predictors))
    else:
        lineup = Lineup(Choice(listed(predictors), (), extensions))
        models = lineup.models
    reference = open_reference(genome, annotation, selection, reading, cores.count)
    models.look_at(reference.sample, kind.species)
    if variant:
        drawn = allele_panels(
            comparisons_of(models.chosen(), registry), reference, parse_variant(variant), variant
        )
    else:
        drawn = locus_panels(lineup, reference, selection)
    panels.save(Path(output), drawn)
