"""`demo`: `annotate` on a packaged slice of human chromosome 19."""

from pathlib import Path

from spliceanno.atomic import writing
from spliceanno.commands.annotate import annotate
from spliceanno.outputs.track import Result
from spliceanno.settings import PathLike

_DATA = Path(__file__).parent.parent / "demo_data"
GENOME, ANNOTATION = _DATA / "genome.fa.gz", _DATA / "genes.gff3.gz"


def demo(output: PathLike = "spliceanno-demo") -> Result:
    """Annotate half a megabase around LDLR; the inputs are copied to `output` too, to try on."""
    result = annotate(
        GENOME, ANNOTATION, output, formats="bed,gff3,tsv", report=True, name="the demo"
    )
    (inputs := Path(output) / "input").mkdir(exist_ok=True)
    for source in _DATA.iterdir():
        if not (inputs / source.name).exists():
            with writing(inputs / source.name) as copy:
                copy.write(source.read_bytes())
    return result
