"""Default runs on genomes that are not human: what is chosen, and how right it is."""

import re
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import made_up_species as made_up
import spliceanno
from bundled_models import typed_introns
from common import arguments, chr15, chr19, species_genomes, table, with_interval
from spliceanno_shared.likeness import verdict_on


def decision_of(result: spliceanno.Result) -> dict[str, Any]:
    return next(model for model in result.summary["models"] if "motif" in model.get("decision", ()))


def best_sites(genome: Path, annotation: Path) -> pd.DataFrame:
    sites = spliceanno.annotate(genome, annotation)["branchpoints"].to_pandas()
    return sites[sites["rank"] == 1]


def choices(data: Path) -> None:
    rows = []
    for name, inputs in (
        species_genomes(data) | {"chr19": chr19(data), "chr15": chr15(data)}
    ).items():
        result = spliceanno.annotate(*inputs)
        model, sites = decision_of(result), result["branchpoints"]
        found = [model["decision"].get(key) for key in ("divergence", "motif", "usual_offset")]
        rows.append(
            [name, model["predictor"], *found, np.median(sites["score"][sites["rank"] == 1])]
        )
    table(["genome", "model", "divergence", "motif", "usual offset", "median best score"], rows)


def mapped(data: Path) -> None:
    genomes, rows = species_genomes(data), []
    folder = data / "data/species/saccharomyces_cerevisiae"
    known = pd.read_csv(folder / "branchpoints.tsv.gz", sep="\t", dtype={"offsets": str})
    last = np.where(known.strand == "+", known.end, known.start + 1).astype(str)
    best = best_sites(*genomes[folder.name]).set_index("acceptor").offset
    found = best.reindex(known.chrom + ":" + last + ":" + known.strand, fill_value=0)
    hits = np.array([str(a) in b.split(",") for a, b in zip(found, known.offsets, strict=True)])
    rows.append([folder.name, "mapped sites", len(hits), with_interval(np.mean, hits)])

    for name in ("schizosaccharomyces_pombe", "zymoseptoria_tritici"):
        introns = spliceanno.extract(genomes[name][1], genomes[name][0]).to_pandas()
        last = np.where(introns.strand == "+", introns.end, introns.start + 1).astype(str)
        best = best_sites(*genomes[name]).set_index("acceptor").offset
        found = best.reindex(introns.chrom + ":" + last + ":" + introns.strand, fill_value=0)
        motifs = [
            [m.start() + 3 - len(end) for m in re.finditer("(?=CT[AG]A[CT])", end)]
            for end in introns.sequence.str[-60:]
        ]
        hits = np.array([[a] == b for a, b in zip(found, motifs, strict=True) if len(b) == 1])
        rows.append([name, "one CTRAY in the last 60 nt", len(hits), with_interval(np.mean, hits)])

    species = made_up.cut(made_up.human(data, "test"), 10)
    hits = species.sites[np.arange(len(species.sites)), scores_on(species)[1].argmax(axis=1)]
    rows.append(["made up from chr1", "-14 to -5 cut out", len(hits), with_interval(np.mean, hits)])
    table(["species", "introns", "count", "top-1"], rows)


def scores_on(species: made_up.Species, /, **options: Any) -> tuple[str, np.ndarray]:
    """The model that ran, and its scores in the shape of the sites."""
    with TemporaryDirectory() as folder:
        *inputs, ends = made_up.as_genome(species, Path(folder))
        result = spliceanno.annotate(*inputs, min_score=0.01, **options)
    sites, scores = result["branchpoints"], np.zeros((len(ends), 250))
    scores[np.searchsorted(ends, sites["start"]), sites["offset"]] = sites["score"]
    # A best site before the known bases must count as a miss.
    is_missed = scores[:, : -species.sites.shape[1]].max(axis=1) > scores[
        :, -species.sites.shape[1] :
    ].max(axis=1)
    scores[is_missed, -1] = 1
    return result.summary["tracks"]["branchpoints"]["predictor"], scores[
        :, -species.sites.shape[1] :
    ]


def worst_bin(sites: np.ndarray, scores: np.ndarray) -> float:
    """Share labelled minus mean score, in the worst tenth with 100 sites or more."""
    sites, scores = sites[:, :-1], scores[:, :-1]
    bins = [(scores > tenth / 10) & (scores <= (tenth + 1) / 10) for tenth in range(10)]
    return max((sites[b].mean() - scores[b].mean() for b in bins if b.sum() >= 100), key=abs)


def calibration(data: Path) -> None:
    valid, rows = made_up.human(data, "valid").take(np.arange(0, 22_000, 4)), []
    for name, change in made_up.CHANGES.items():
        species, row = change(valid), [name]
        for options in ({}, {"predictors": "branchpoint-motif"}, {"species": "human"}):
            model, scores = scores_on(species, **options)
            hits = species.sites[np.arange(len(scores)), scores.argmax(axis=1)]
            row += [model] * (not options) + [hits.mean(), worst_bin(species.sites, scores)]
        rows.append(row)
    figures = [
        f"{who}: {what}" for who in ("default", "motif", "net") for what in ("top-1", "worst bin")
    ]
    table(["made-up species, from valid rows", "model", *figures], rows)


class Probe(spliceanno.Predictor):
    """Is handed a genome's sample, to put its own questions."""

    name, element, track = "probe", "intron", "probe"
    samples: list[spliceanno.Sample] = []  # noqa: RUF012

    def adapt(self, sample: spliceanno.Sample) -> spliceanno.Predictor:
        self.samples.append(sample)
        return self

    def predict(self, batch: spliceanno.Batch) -> np.ndarray:
        return np.zeros(len(batch))


def sample_of(genome: Path, annotation: Path) -> spliceanno.Sample:
    spliceanno.annotate(genome, annotation, predictors="probe", plugins=Probe, threads=1)
    return Probe.samples.pop()


def deciding(data: Path) -> None:
    random, rows = np.random.default_rng(0), []
    for name, inputs in {"chr19": chr19(data), "chr15": chr15(data)}.items():
        whole = sample_of(*inputs)
        sets = [random.permutation(len(whole.introns))[:300] for _ in range(200)]
        runs = np.array_split(np.arange(len(whole.introns)), 20)
        for title, parts in (("random sets of 300", sets), ("stretches of 300", runs)):
            draws = ({"intron": whole.introns.take(part)}.__getitem__ for part in parts)
            samples = (spliceanno.Sample(None, draw, whole.model) for draw in draws)
            rows.append([name, title, len(parts), sum(verdict_on(s).is_human for s in samples)])
    table(["genome", "introns", "sets", "taken for human"], rows)

    rows = []
    for name, inputs in ({"chr15": chr15(data)} | species_genomes(data)).items():
        probed = sample_of(*inputs)
        sample, began = spliceanno.Sample(None, probed.draw, probed.model), time.perf_counter()
        names = [row["name"] for row in spliceanno.list_plugins() if row["default"]]
        adapted = [sample.model(name).adapt(sample).name for name in names]
        rows.append([name, time.perf_counter() - began, adapted[0]])
    table(["genome", "seconds to load, decide and learn all defaults", "model"], rows)


def strength(data: Path) -> None:
    test, random = made_up.human(data, "test"), np.random.default_rng(0)
    shuffled = np.hstack([random.integers(4, size=(len(test.codes), 68)), test.codes[:, -2:]])
    near_site = sum(np.roll(test.sites, step, axis=1) for step in (-2, 0)) > 0
    sets = {"chr1": test.codes, "random, ending in AG": shuffled}
    sets["chr1, each site's A and -2 made G"] = np.where(near_site, made_up.G, test.codes)
    rows, real = [], None
    for name, codes in sets.items():
        sites = spliceanno.predict(
            ["".join(row) for row in np.array(list("ACGT"))[codes]], min_score=1
        )
        real = sites["strength"] if real is None else real
        auc = roc_auc_score(
            np.repeat([1, 0], [len(real), len(sites)]), np.append(real, sites["strength"])
        )
        rows.append(
            [name, np.median(sites["score"]), *np.quantile(sites["strength"], [0.05, 0.5]), auc]
        )
    table(
        ["best sites", "median score", "strength: 5%", "median", "AUC of chr1 against them"], rows
    )


def minor(data: Path) -> None:
    with TemporaryDirectory() as folder:
        labels = typed_introns(data, folder)
        found = spliceanno.evaluate("intron-type", labels, folds=5, by_chromosome=True)
        is_minor, scores = found.examples.labels, found.scores
        cuts = {"1 false call in 2,000": np.quantile(scores[~is_minor], 1 - 1 / 2000), "0.5": 0.5}
        rows = [
            [name, (scores[is_minor] > cut).mean(), 2000 * (scores[~is_minor] > cut).mean()]
            for name, cut in cuts.items()
        ]
        table(["held-out species, cut at", "recall", "false calls in 2,000"], rows)
        if not shutil.which("intronIC"):
            print("intronIC is not installed, so chr19 is not compared.")
            return
        genome, annotation = chr19(data)
        command = ["intronIC", "-g", genome, "-a", annotation, "-n", "homo_sapiens"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        columns = ["chrom", "start", "end", "name", "probability", "strand"]
        (bed,) = Path(folder).glob("*.bed.iic")
        theirs = pd.read_csv(bed, sep="\t", names=columns, usecols=range(6), na_values=".")
    ours = spliceanno.annotate(genome, annotation, predictors="intron-type")["introns"].to_pandas()
    both = theirs.dropna(subset="probability").merge(ours, on=["start", "end", "strand"])
    print(pd.crosstab((both.probability >= 90).rename("intronIC, 90% or more"), both.intron_type))


if __name__ == "__main__":
    given = arguments(
        __doc__, ["choices", "mapped", "calibration", "deciding", "strength", "minor"]
    )
    for section in given.only:
        globals()[section](given.data)
