"""A feature that reads a user's bigWig: -f conservation --set conservation.bigwig=phyloP.bw"""

import numpy as np
import pyBigWig

from spliceanno import Batch, Column, Feature, InputError, hookimpl


class Conservation(Feature):
    """The exon's mean value in a bigWig file; bases without a value count as 0."""

    name = "conservation"
    element = "exon"
    columns = (Column("conservation", float, "The exon's mean value in the bigWig file"),)
    file_options = ("bigwig",)

    def __init__(self, bigwig: str) -> None:
        self.path = bigwig

    def transform(self, batch: Batch) -> np.ndarray:
        file = pyBigWig.open(self.path)
        names = {name.removeprefix("chr"): name for name in file.chroms()}
        means = np.zeros((len(batch), 1))
        places = zip(batch.column("chrom"), batch.column("start"), batch.column("end"), strict=True)
        for row, (chrom, start, end) in enumerate(places):
            if (name := names.get(chrom.removeprefix("chr"))) is None:
                raise InputError(f"{self.path} has no contig {chrom!r}.")
            means[row] = np.nan_to_num(file.values(name, int(start), int(end))).mean()
        return means


@hookimpl
def spliceanno_features() -> list[type[Feature]]:
    return [Conservation]
