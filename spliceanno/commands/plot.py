"""`plot`: a picture of a gene, a region, an exon or a variant."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from spliceanno.atomic import check_outputs
from spliceanno.contract.registry import PredictorSpec, Registry
from spliceanno.engine.lineup import Choice, Lineup
from spliceanno.engine.variants.scorer import comparisons_of, variant_models
from spliceanno.errors import UsageError
from spliceanno.inputs.reference import open_reference
from spliceanno.pictures import panels
from spliceanno.pictures.alleles import allele_panels
from spliceanno.pictures.exons import exon_panels
from spliceanno.pictures.loci import locus_panels
from spliceanno.pictures.locus import scored_locus
from spliceanno.settings import (
    Cores,
    Junctions,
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
    exon: int | str | None = None,
    predictors: PredictorSpec | Iterable[PredictorSpec] = (),
    kind: Species,
    rna: Junctions,
    selection: Selection,
    reading: Reading,
    extensions: Plugins,
    cores: Cores,
) -> None:
    """Write a PNG, SVG or PDF file, as the name of `output` says."""
    if Path(output).suffix.lower() not in panels.FORMATS:
        raise UsageError(f"the picture's name must end in one of {', '.join(panels.FORMATS)}.")
    if exon is not None and not str(exon).isdigit():
        selection = replace(selection, region=[str(exon)])
    if not (selection.gene or selection.region or variant) or len(selection.region) > 1:
        raise UsageError("say what to draw: --gene, one --region, --exon or --variant.")
    if variant and (exon or rna.junctions):
        raise UsageError("--variant is drawn alone, without --exon or --junctions.")
    check_outputs([output], [genome, annotation, reading.aliases, *rna.junctions])
    opened = partial(open_reference, genome, annotation, selection, reading, cores.count, rna=rna)
    if variant:
        registry = Registry(extensions.plugins, extensions.options)
        models, reference = variant_models(registry, listed(predictors)), opened()
        models.look_at(reference.sample, kind.species)
        drawn = allele_panels(comparisons_of(models.chosen(), registry), reference, variant)
    else:
        lineup, reference = Lineup(Choice(listed(predictors), (), extensions)), opened()
        lineup.look_at(reference, kind.species)
        locus = scored_locus(lineup, reference, selection)
        drawn = locus_panels(locus) if exon is None else exon_panels(locus, str(exon))
    panels.save(Path(output), drawn)
