"""`plot`: a picture of a gene, a region or a variant."""

from collections.abc import Iterable
from pathlib import Path

from spliceanno.atomic import check_outputs
from spliceanno.commands.arguments import Names, listed, selection_of
from spliceanno.contract.registry import Options, PluginSpec, PredictorSpec, Registry
from spliceanno.engine import views
from spliceanno.engine.executors import thread_count
from spliceanno.engine.lineup import Choice, Lineup, branchpoint_predictor
from spliceanno.errors import UsageError
from spliceanno.inputs.annotation.selection import Region
from spliceanno.inputs.files import PathLike
from spliceanno.inputs.reference import open_reference
from spliceanno.outputs import pictures


def plot(
    genome: PathLike,
    annotation: PathLike,
    output: PathLike,
    *,
    gene: str | None = None,
    region: str | None = None,
    variant: str | None = None,
    predictors: PredictorSpec | Iterable[PredictorSpec] = (),
    biotype: Names = (),
    tag: Names = (),
    attribute: Names = (),
    aliases: PathLike | None = None,
    build_check: bool = True,
    plugins: PluginSpec | Iterable[PluginSpec] = (),
    options: Options | None = None,
    threads: int | None = None,
) -> None:
    """Write a PNG, SVG or PDF file, as the name of `output` says."""
    output, specs = Path(output), listed(predictors)
    if output.suffix.lower() not in pictures.FORMATS:
        raise UsageError(f"the picture's name must end in one of {', '.join(pictures.FORMATS)}.")
    if not (gene or region or variant):
        raise UsageError("say what to draw: --gene, --region or --variant.")
    check_outputs([output], [genome, annotation, aliases])
    if variant:
        block = views.parse_variant(variant)
        predictor = branchpoint_predictor(
            Registry(listed(plugins), options), next(iter(specs), None)
        )
        region = region or block.contigs[0]
    else:
        lineup = Lineup(Choice(specs, (), listed(plugins), options or {}))
    reference = open_reference(
        genome,
        annotation,
        selection_of(region or (), gene or (), biotype, tag, attribute),
        aliases=aliases,
        build_check=build_check,
        threads=thread_count(threads),
    )
    if variant:
        panels = views.variant_panels(predictor, reference, block, variant)
    else:
        panels = views.locus_panels(
            lineup, reference, gene, Region.parse(region) if region else None
        )
    pictures.save(output, panels)
