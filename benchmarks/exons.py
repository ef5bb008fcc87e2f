"""The cassette models: on chr1, on whole chromosomes, and fitted to another species."""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

import spliceanno
from common import arguments, chr15, chr19, table, with_interval

_PLACE = ["start", "end", "strand"]


def exon_table(data: Path, name: str) -> pd.DataFrame:
    rows = pd.read_csv(data / f"data/exons_gtex/{name}.tsv.gz", sep="\t", low_memory=False)
    rows = rows[rows.label.isin(["cassette", "constitutive"])]
    return rows.assign(is_cassette=rows.label == "cassette")


def as_file(rows: pd.DataFrame, folder: str) -> Path:
    rows.to_csv(path := Path(folder, "exons.tsv"), sep="\t", index=False)
    return path


def scores_of(model: object, rows: pd.DataFrame) -> np.ndarray:
    with TemporaryDirectory() as folder:
        return spliceanno.evaluate(model, as_file(rows, folder), trained=True).scores


def ranking(rows: pd.DataFrame) -> list[str]:
    pair = rows.is_cassette.to_numpy(), rows.score.to_numpy()
    return [with_interval(figure, *pair) for figure in (roc_auc_score, average_precision_score)]


def print_bins(title: str, rows: pd.DataFrame) -> None:
    bins = rows.groupby((rows.score * 10).clip(upper=9).astype(int))
    found = [[len(part), part.score.mean(), part.is_cassette.mean()] for _, part in bins]
    table([title, "mean score", "share cassette"], found)


def chr1(data: Path) -> None:
    test, found = exon_table(data, "exons").query("split == 'test'"), []
    for name in ("cassette-net", "cassette-svm"):
        rows = test.assign(score=scores_of(name, test))
        sets = {"all": rows, "wholly coding": rows[rows.wholly_coding.astype(bool)]}
        sets["gtex evidence"] = rows[rows.evidence == "gtex"]
        found += [[name, title, len(part), *ranking(part)] for title, part in sets.items()]
    table(["model", "chr1's exons", "rows", "AUC", "AP"], found)


def chromosomes(data: Path) -> None:
    """Through `annotate`. The model was trained and calibrated on chr19, and never saw chr15."""
    for name, inputs in {"chr15": chr15(data), "chr19": chr19(data)}.items():
        result = spliceanno.annotate(*inputs)
        labels = exon_table(data, f"{name}_unsampled")[[*_PLACE, "is_cassette"]]
        rows = result["cassette_exons"].to_pandas().merge(labels, on=_PLACE)
        print_bins(f"{name}: exons", rows)
        minor = result["introns"].to_pandas().query("intron_type == 'U12'")
        rows = rows[rows.call.notna()].assign(is_called=lambda rows: rows.call == "cassette")
        groups = {
            "all with a call": rows,
            "next to a U12 intron": rows[rows.start.isin(minor.end) | rows.end.isin(minor.start)],
            "in ZNF genes": rows[rows.genes.str.contains(r"(?:^|,)ZNF")],
            "outside the CDS": rows[rows.skipping == "no_cds"],
        }
        found = [
            [title, len(g), g.is_called.mean(), g.is_cassette.mean(), _precision(g)]
            for title, g in groups.items()
        ]
        table([name, "exons", "called", "true share", "precision"], found)


def _precision(rows: pd.DataFrame) -> float:
    return rows.is_cassette[rows.is_called].mean()


def weakened(data: Path) -> None:
    """Do the reasons follow the sequence? On chr15, with every 10th coding exon's site spoilt."""
    genome, annotation = chr15(data)
    plain = spliceanno.annotate(genome, annotation)["cassette_exons"].to_pandas()
    plain = plain.query("strand == '+' and mrna_region == 'cds' and score < 0.2")[::10]
    header, bases = gzip.decompress(genome.read_bytes()).split(b"\n", 1)
    found = []
    for site, places, new in (
        ("donor", plain.end + 4, b"C"),
        ("donor", plain.end + 2, b"CCCA"),
        ("acceptor", plain.start - 12, b"GGAACAAC"),
    ):
        edited = bytearray(bases.replace(b"\n", b""))
        for at in places:
            edited[at : at + len(new)] = new
        with TemporaryDirectory() as folder:
            (path := Path(folder, "genome.fa")).write_bytes(b"%s\n%s\n" % (header, edited))
            after = spliceanno.annotate(path, annotation)["cassette_exons"].to_pandas()
        both = plain.merge(after, on=_PLACE, suffixes=("_before", ""))
        both = both[both[f"{site}_score"] < 0.5]
        is_first = both.reasons.fillna("").str.startswith(f"weak {site}")
        rises = both.score > both.score_before
        found.append([site, new.decode(), len(both), rises.mean(), is_first.mean()])
    table(
        ["site", "written in", "sites now under 0.5", "score rises", "is the first reason"], found
    )


def arabidopsis(data: Path) -> None:
    """Five folds by position, with fewer and fewer of the other folds' exons to learn from."""
    rows = exon_table(data, "arabidopsis_chr1")
    rows = rows[rows.annotated.astype(bool)].sort_values("start").drop(columns="chrom")
    fold = np.arange(len(rows)) * 5 // len(rows)

    def held_out(start: str, cassettes: int) -> pd.DataFrame:
        scores = []
        for number in range(5):
            others = rows[fold != number]
            share = min(cassettes / others.is_cassette.sum(), 1)
            lessons = others.groupby("label").sample(frac=share, random_state=number)
            with TemporaryDirectory() as folder:
                options = {"cassette-net": {"start": start}}
                model = spliceanno.train("cassette-net", as_file(lessons, folder), options=options)
            scores.append(scores_of(model, rows[fold == number]))
        return rows.assign(score=np.concatenate(scores))

    print("the human model:", *ranking(rows.assign(score=scores_of("cassette-net", rows))), "\n")
    found = []
    for cassettes in (50, 100, 200, len(rows)):
        adjusted, afresh = (held_out(start, cassettes) for start in ("bundled", "afresh"))
        count = min(cassettes, rows.is_cassette.sum() * 4 // 5)
        found.append([count, *ranking(adjusted), *ranking(afresh)])
    table(["cassette exons to learn from", "adjusted: AUC", "AP", "afresh: AUC", "AP"], found)
    print_bins("adjusted with all: exons", adjusted)


def rna_seq(data: Path) -> None:
    """Training from the real files of chr19, with its figures from five folds by position."""
    folder, found = data / "data/species/homo_sapiens_chr19", []
    reference = dict(zip(("genome", "annotation"), chr19(data), strict=True))
    sources = {"STAR": {"junctions": folder / "SJ.out.tab.gz"}}
    sources["rMATS"] = {"labels": next(folder.glob("SE.MATS.*"))}
    for name, source in sources.items():
        about = spliceanno.train("cassette-net", **source, **reference).about
        figures = [about.get(key, {}).get("auc") for key in ("figures", "figures_of_bundled")]
        found.append([name, about["training_rows"], *figures])
    table(["file", "exons", "AUC", "the bundled model, which has seen chr19"], found)


if __name__ == "__main__":
    given = arguments(__doc__, ["chr1", "chromosomes", "weakened", "arabidopsis", "rna_seq"])
    for section in given.only:
        globals()[section](given.data)
