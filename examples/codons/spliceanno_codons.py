"""A text column from CDS context: -f split_codon"""

import numpy as np

from spliceanno import Batch, Column, Feature, hookimpl

LETTERS = np.array(list("ACGTN-"))


class SplitCodon(Feature):
    """The codon that an intron interrupts."""

    name = "split_codon"
    element = "intron"
    columns = (Column("split_codon", str, "The codon with | where the intron lies, as in A|TG"),)

    def transform(self, batch: Batch) -> dict[str, list[str | None]]:
        before = LETTERS[batch.upstream.window("donor", -2, 0, clip=True)]
        after = LETTERS[batch.downstream.window("acceptor", 0, 2, clip=True)]
        # The phase is how many bases after the intron finish a codon; NaN outside a CDS.
        codons = [
            "".join([*left[int(phase) - 1 :], "|", *right[: int(phase)]]) if phase > 0 else None
            for left, right, phase in zip(before, after, batch.column("phase"), strict=True)
        ]
        return {"split_codon": codons}


@hookimpl
def spliceanno_features() -> list[type[Feature]]:
    return [SplitCodon]
