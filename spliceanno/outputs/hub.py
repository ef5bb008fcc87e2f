"""A UCSC track hub in one file, beside the bigBed and bigWig files that it names."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pyarrow.compute as pc

from spliceanno.errors import UsageError, some_of
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.reference import Reference
from spliceanno.outputs.appearance import BLUE, RED
from spliceanno.outputs.track import Layout
from spliceanno.outputs.two_bit import write_two_bit

_ASSEMBLY_BY_CONTIG_LENGTH = {
    248_956_422: "hg38",
    58_617_616: "hg38",
    249_250_621: "hg19",
    59_128_983: "hg19",
    195_154_279: "mm39",
    195_471_971: "mm10",
}
_UCSC_NAME = re.compile(r"(hg|mm|rn|dm|ce|hs|[a-z]{3}[A-Z][a-z]{2})\d{1,2}|GC[AF]_\d{9}\.\d+")
"""How UCSC names the assemblies that it hosts."""


TWO_BIT = "genome.2bit"


def ucsc_assembly(given: str | None, genome: Genome) -> str | None:
    """UCSC's name for the genome; None if the hub must bring its own."""
    lengths = set(genome.lengths.tolist())
    known = (name for length, name in _ASSEMBLY_BY_CONTIG_LENGTH.items() if length in lengths)
    if given and not re.fullmatch(r"[\w.]+", given, re.ASCII):
        raise UsageError(f"assembly {given!r} must be letters, digits, _ and ., as in hg38.")
    return (given if _UCSC_NAME.fullmatch(given) else None) if given else next(known, None)


def own_assembly(
    folder: Path, name: str, species: str | None, reference: Reference
) -> dict[str, object]:
    """Write the genome beside the tracks, and return its stanza."""
    genome = reference.genome
    contigs = dict(zip(reference.shown_as.values(), genome.lengths.tolist(), strict=True))
    if too_long := [
        contig for contig, size in contigs.items() if len(contig.encode()) > 255 or size >> 32
    ]:
        raise UsageError(f"2bit cannot hold the name or the length of {some_of(too_long)}.")
    write_two_bit(folder / TWO_BIT, contigs, genome.bases)
    first = reference.loci.transcripts.filter(pc.field("sequence") >= 0)[:1].to_pylist()
    place = "{chrom}:{0}-{end}".format(first[0]["start"] + 1, **first[0]) if first else ""
    return {
        "genome": _identifier(name),
        "twoBitPath": TWO_BIT,
        "organism": species or name,
        "scientificName": species or name,
        "description": name,
        "defaultPos": place,
    }


def _identifier(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def hub_text(
    name: str,
    genome: Mapping[str, object],
    email: str,
    layouts: Sequence[Layout],
    files: Collection[str],
) -> str:
    stanzas: list[Mapping[str, object]] = [
        {
            "hub": _identifier(f"spliceanno_{name}"),
            "shortLabel": "spliceanno",
            "longLabel": f"Splicing annotation of {name}",
            "useOneFile": "on",
            "email": email,
        },
        genome,
    ]
    for layout in layouts:
        track = _identifier(layout.name)
        if f"{layout.name}.bb" in files:
            stanzas.append(
                {
                    "track": track,
                    "bigDataUrl": f"{layout.name}.bb",
                    "shortLabel": layout.title[:17],
                    "longLabel": layout.description[:76],
                    "type": "bigBed 9 +",
                    "itemRgb": "on",
                    "visibility": "pack" if layout.predictor else "dense",
                }
            )
        for strand, sign, colour in (("plus", "+", RED), ("minus", "-", BLUE)):
            if f"{layout.name}.{strand}.bw" in files:
                stanzas.append(
                    {
                        "track": f"{track}_{strand}",
                        "bigDataUrl": f"{layout.name}.{strand}.bw",
                        "shortLabel": f"{layout.title[:13]} ({sign})",
                        "longLabel": f"Scores on the {strand} strand: {layout.description}"[:76],
                        "type": "bigWig {:g} {:g}".format(*layout.limits),
                        "viewLimits": "{:g}:{:g}".format(*layout.limits),
                        "windowingFunction": "maximum",
                        "maxHeightPixels": "100:32:8",
                        "color": ",".join(map(str, colour)),
                        "visibility": "full",
                    }
                )
    # Folding white space keeps a name with a line break from adding a setting.
    return "\n".join(
        "".join(f"{key} {' '.join(str(value).split())}\n" for key, value in stanza.items())
        for stanza in stanzas
    )
