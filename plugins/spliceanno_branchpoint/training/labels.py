"""What the network's heads learn: all labels, those of a second table, and each study's."""

import numpy as np

from spliceanno import Batch, Examples, InputError


def windows(batch: Batch, offsets: range) -> np.ndarray:
    return batch.window("acceptor", offsets.start, offsets.stop, clip=True)


def head_labels(examples: Examples, offsets: range) -> tuple[np.ndarray, np.ndarray]:
    """Base codes, and labels by intron, head and position."""
    batch, codes = examples.batch, windows(examples.batch, offsets)
    heads = {"all": examples.labels}

    def mark(head: str, row: int, offset: int) -> None:
        if head not in heads:
            heads[head] = np.zeros_like(examples.labels)
        if offset in offsets:
            heads[head][row, offset - offsets.start] = True

    if examples.extra is not None:
        row_of = {sequence.tobytes(): row for row, sequence in enumerate(codes)}
        extra = zip(windows(examples.extra, offsets), examples.extra.column("offsets"), strict=True)
        for sequence, sites in extra:
            for site in sites if sequence.tobytes() in row_of else ():
                mark("extra", row_of[sequence.tobytes()], site)
        if "extra" not in heads:
            raise InputError("the extra table shares no training sequence with the labels.")
    if "studies" in batch:
        for row, (sites, studies) in enumerate(
            zip(batch.column("offsets"), batch.column("studies"), strict=True)
        ):
            for site, names in zip(sites, studies.split(","), strict=False):
                for study in names.split("+"):
                    mark(f"study {study.strip()}", row, site)
    return codes, np.stack([*heads.values()], axis=1)


def rows_with_u12(batch: Batch, copies: int) -> np.ndarray:
    """Row numbers, with those of U12 introns repeated: they are 0.3%, and use another motif."""
    is_u12 = np.zeros(len(batch), bool)
    if "intron_type" in batch:
        is_u12 = np.isin(batch.column("intron_type"), ["U12", "u12"])
    return np.repeat(np.arange(len(batch)), np.where(is_u12, copies, 1))
