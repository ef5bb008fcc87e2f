"""`demo`: `annotate` on a packaged slice of the human or the yeast genome."""

from pathlib import Path

from spliceanno.atomic import writing
from spliceanno.commands.annotate import annotate
from spliceanno.errors import UsageError
from spliceanno.outputs.track import Result
from spliceanno.settings import PathLike

ASSEMBLIES = {"human": "hg38", "yeast": "sacCer3"}


def demo_inputs(species: str) -> tuple[Path, Path]:
    if species not in ASSEMBLIES:
        raise UsageError(f"the demo has {' and '.join(ASSEMBLIES)}, not {species!r}.")
    folder = Path(__file__).parent.parent / "demo_data" / species
    return folder / "genome.fa.gz", folder / "genes.gff3.gz"


GENOME, ANNOTATION = demo_inputs("human")


def demo(output: PathLike = "spliceanno-demo", species: str = "human") -> Result:
    """Annotate half a megabase around LDLR, or the spliced genes of five `yeast` chromosomes.

    The inputs are copied to the folder `input` in `output`, or to `input-yeast`, to try on.
    """
    genome, annotation = demo_inputs(species := species.lower())
    result = annotate(
        genome, annotation, output, formats="bed,gff3,tsv", report=True, name=f"the {species} demo"
    )
    inputs = Path(output) / ("input" if species == "human" else f"input-{species}")
    inputs.mkdir(exist_ok=True)
    for source in genome.parent.iterdir():
        if not (inputs / source.name).exists():
            with writing(inputs / source.name) as copy:
                copy.write(source.read_bytes())
    return result
