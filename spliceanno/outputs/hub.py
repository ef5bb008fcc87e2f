"""A UCSC track hub in one file, beside the bigBed and bigWig files that it names."""

import re
from collections.abc import Collection, Mapping, Sequence

from spliceanno.errors import UsageError
from spliceanno.outputs.appearance import BLUE, RED
from spliceanno.outputs.track import Layout

_ASSEMBLY_BY_CONTIG_LENGTH = {
    248_956_422: "hg38",
    58_617_616: "hg38",
    249_250_621: "hg19",
    59_128_983: "hg19",
    195_154_279: "mm39",
    195_471_971: "mm10",
}


def assembly_name(given: str | None, lengths: Collection[int]) -> str:
    known = (name for length, name in _ASSEMBLY_BY_CONTIG_LENGTH.items() if length in lengths)
    name = given or next(known, "")
    if not re.fullmatch(r"[\w.]+", name, re.ASCII):
        raise UsageError("a hub needs UCSC's name for the genome: pass --assembly, such as hg38.")
    return name


def hub_text(
    name: str, assembly: str, email: str, layouts: Sequence[Layout], files: Collection[str]
) -> str:
    stanzas: list[Mapping[str, object]] = [
        {
            "hub": re.sub(r"\W", "_", f"spliceanno_{name}", flags=re.ASCII),
            "shortLabel": "spliceanno",
            "longLabel": f"Splicing annotation of {name}",
            "useOneFile": "on",
            "email": email,
        },
        {"genome": assembly},
    ]
    for layout in layouts:
        track = re.sub(r"\W", "_", layout.name)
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
