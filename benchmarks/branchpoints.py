"""The human branchpoint models on chr1."""

from pathlib import Path

import numpy as np
import pandas as pd

import spliceanno
from common import arguments, table, with_interval
from spliceanno_branchpoint.genetic import average_precision


def top_1(labels: np.ndarray, scores: np.ndarray) -> float:
    return labels[np.arange(len(labels)), scores.argmax(axis=1)].mean()


def pooled_ap(labels: np.ndarray, scores: np.ndarray) -> float:
    return average_precision(scores.ravel(), np.flatnonzero(labels))


def all_70(rows: pd.DataFrame, name: str, **options: object) -> tuple[np.ndarray, np.ndarray]:
    """Labels and scores at every position; one that the model does not score ranks last."""
    found = spliceanno.predict(rows.sequence, name, min_score=0, options={name: options})
    labels, scores = np.zeros((len(rows), 70), bool), np.full((len(rows), 70), -1.0)
    scores[found["id"].astype(int), found["offset"]] = found["score"]
    for row, offsets in enumerate(rows.offsets):
        labels[row, [int(offset) for offset in offsets.split(",")]] = True
    return labels, scores


def accuracy(data: Path) -> None:
    union, mercer = (
        pd.read_csv(data / f"data/branchpoints/human_{name}.tsv.gz", sep="\t", dtype=str)
        for name in ("all", "mercer")
    )
    test, mercer = union[union.split == "test"], mercer[mercer.split == "test"]
    sets = {
        "all studies": test,
        "all studies, unseen by DeepEnsemble": test[test.deepensemble_split != "train"],
        "Mercer": mercer,
        "U12": test[test.intron_type == "U12"],
    }
    cases = [
        (f"branchpoint-{model}", title, {}) for model in ("net", "lrem", "gaem") for title in sets
    ]
    rows = []
    for name, title, options in [("branchpoint-net", "Mercer", {"head": "extra"}), *cases]:
        pair = all_70(sets[title], name, **options)
        figures = (with_interval(figure, *pair) for figure in (top_1, pooled_ap))
        rows.append([f"{name} {options or ''}", title, len(sets[title]), *figures])
    table(["model", "test rows", "introns", "top-1", "AP"], rows)

    for name, own in (("net", test), ("lrem", mercer), ("gaem", mercer)):
        labels, scores = all_70(own, f"branchpoint-{name}")
        bins = [np.floor(scores * 10 - 1e-9) == tenth for tenth in range(1, 10)]
        rows = [[int(b.sum()), scores[b].mean(), labels[b].mean()] for b in bins if b.any()]
        table([f"{name}: sites", "mean score", "share labelled"], rows)

    threshold, rows = spliceanno.load_model("branchpoint-net").threshold, []
    for split in ("valid", "test"):
        labels, scores = all_70(union[union.split == split], "branchpoint-net")
        called = scores >= threshold
        rows.append([split, labels[called].mean(), called[labels].mean()])
    table([f"threshold {threshold}", "precision", "recall"], rows)

    whole = all_70(test, "branchpoint-net")
    rows = []
    for length in (60, 50, 40):
        labels = whole[0] & (np.arange(70) >= 76 - length)
        short = test.assign(sequence="GTAAGT" + test.sequence.str[6 - length :])
        kept = labels.any(axis=1)
        scores = all_70(short, "branchpoint-net")[1]
        rows.append([length, int(kept.sum()), top_1(labels[kept], scores[kept])])
    table(["cut to a length of", "introns with a site left", "top-1"], rows)


def cost(data: Path) -> None:
    """Of one more intron: the table of words is worked out once, in training."""
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    from spliceanno_branchpoint.training.student import Student

    def multiply_adds(introns: int) -> int:
        with FlopCounterMode(display=False) as counter:
            Student(heads=2).eval()(torch.zeros(introns, 3 * 70, dtype=torch.int64))
        return counter.get_total_flops() // 2

    print(f"{multiply_adds(2) - multiply_adds(1):,} multiply-adds per intron end")


if __name__ == "__main__":
    given = arguments(__doc__, ["accuracy", "cost"])
    for section in given.only:
        globals()[section](given.data)
