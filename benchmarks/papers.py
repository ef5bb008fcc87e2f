"""Both papers' tables, measured on today's data beside the published figures."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import spliceanno
from common import arguments, table
from spliceanno_cassette.svm import CassetteSVM

PROFILES = {"Markov": "markov", "PWM": "pwm", "DN": "dinucleotide", "SP": "sparse", "PPT": "ppt"}
FIGURES = ("recall", "precision", "accuracy", "f", "auc", "aupr")
# The paper's AUC and AUPR.
TABLE_1 = {
    "pls": [(0.879, 0.476), (0.868, 0.455), (0.877, 0.461), (0.874, 0.483), (0.698, 0.103)],
    "cca": [(0.880, 0.476), (0.868, 0.455), (0.883, 0.468), (0.878, 0.485), (0.703, 0.114)],
    "ls-cca": [(0.882, 0.486), (0.871, 0.467), (0.883, 0.453), (0.882, 0.487), (0.690, 0.086)],
}
TABLE_2 = {
    "SP": (0.874, 0.483),
    "SP+Markov": (0.887, 0.492),
    "SP+Markov+DN": (0.889, 0.498),
    "SP+Markov+DN+PWM": (0.889, 0.500),
    "SP+Markov+DN+PWM+PPT": (0.884, 0.494),
}
TABLE_3 = {"lrem": (0.904, 0.532, 0.702), "gaem": (0.891, 0.512, 0.683)}
BY_CHROMOSOME = {"folds": 5, "by_chromosome": True, "always_train": "chr19,chr20"}
LEVELS = {"up to 0.1": (-1, 0.1), "0.1 to 0.5": (0.1, 0.5), "0.5 to 0.9": (0.5, 0.9)}


def branchpoints(data: Path) -> None:
    labels = data / "data/branchpoints/human_mercer.tsv.gz"

    def measure(name: str, **options: object) -> dict[str, float]:
        return spliceanno.evaluate(name, labels, folds=5, options={name: options}).summary[
            "metrics"
        ]

    def base(learner: str, profiles: str) -> list[float]:
        names = [f"{PROFILES[profile]}_profile" for profile in profiles.split("+")]
        found = measure("branchpoint-linear", learner=learner, profiles=names)
        return [found[figure] for figure in FIGURES]

    header = [*FIGURES, "paper's auc", "paper's aupr"]
    table(
        ["Table 1", *header],
        [
            [f"{learner}, {profile}", *base(learner, profile), *paper]
            for learner, figures in TABLE_1.items()
            for profile, paper in zip(PROFILES, figures, strict=True)
        ],
    )
    table(
        ["Table 2", *header], [[key, *base("pls", key), *paper] for key, paper in TABLE_2.items()]
    )
    rows, top_k = [], []
    for name, (*paper, top_3) in TABLE_3.items():
        began = time.process_time()
        found = measure(f"branchpoint-{name}")
        rows.append(
            [name, *(found[f] for f in FIGURES), *paper, round((time.process_time() - began) / 5)]
        )
        top_k.append([name, *(found[f"recall_in_top_{k}"] for k in (1, 2, 3, 5, 10)), top_3])
    table(["Table 3", *header, "CPU s per fold"], rows)
    table(["recall in the top", "1", "2", "3", "5", "10", "paper's top 3"], top_k)


class DiversityOnly(CassetteSVM):
    name = "id-only"
    feature_names = ("diversity_increment",)


def cassette(data: Path) -> None:
    labels = data / "data/cassette/exons.tsv.gz"
    names = ("sensitivity", "specificity", "balanced_accuracy", "auc")
    full = spliceanno.evaluate("cassette-svm", labels, **BY_CHROMOSOME)
    small = spliceanno.evaluate("id-only", labels, plugins=DiversityOnly, **BY_CHROMOSOME)
    table(
        ["Table 3", *names, "paper's accuracy"],
        [
            [title, *(found.summary["metrics"][name] for name in names), paper]
            for title, found, paper in (("16 features", full, 0.681), ("ID alone", small, 0.63))
        ],
    )
    table(
        ["Table 4: inclusion", "exons", *names, "paper's accuracy, by EST count"],
        [
            [level, *one_class(labels, *limits, names), paper]
            for (level, limits), paper in zip(LEVELS.items(), (0.765, 0.646, 0.580), strict=True)
        ],
    )


def one_class(labels: Path, low: float, high: float, names: tuple[str, ...]) -> list[object]:
    """An SVM of its own, on these cassette exons and as many constitutive ones."""
    exons = pd.read_csv(labels, sep="\t", dtype=str)
    level = exons.inclusion.astype(float)
    cassettes = exons[(exons.label == "cassette") & (level > low) & (level <= high)]
    others = exons[exons.label == "constitutive"].sample(len(cassettes), random_state=0)
    with TemporaryDirectory() as folder:
        pd.concat([cassettes, others]).to_csv(path := Path(folder, "exons"), sep="\t", index=False)
        found = spliceanno.evaluate("cassette-svm", path, **BY_CHROMOSOME).summary["metrics"]
    return [2 * len(cassettes), *(found[name] for name in names)]


if __name__ == "__main__":
    given = arguments(__doc__, ["branchpoints", "cassette"])
    for section in given.only:
        globals()[section](given.data)
