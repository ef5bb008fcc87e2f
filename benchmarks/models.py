"""The figures of the model cards, from the bundled model files."""

import gzip
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import spliceanno
from common import arguments, chr19, table, with_interval
from papers import BY_CHROMOSOME
from spliceanno_branchpoint.genetic import average_precision


def top_1(labels: np.ndarray, scores: np.ndarray) -> float:
    return labels[np.arange(len(labels)), scores.argmax(axis=1)].mean()


def pooled_ap(labels: np.ndarray, scores: np.ndarray) -> float:
    return average_precision(scores.ravel(), np.flatnonzero(labels))


def balanced_accuracy(labels: np.ndarray, scores: np.ndarray) -> float:
    return balanced_accuracy_score(labels, scores >= 0.5)


def all_70(rows: pd.DataFrame, name: str, **options: object) -> tuple[np.ndarray, np.ndarray]:
    """Labels and scores at every position; one that the model does not score ranks last."""
    found = spliceanno.predict(rows.sequence, name, min_score=0, options={name: options})
    labels, scores = np.zeros((len(rows), 70), bool), np.full((len(rows), 70), -1.0)
    scores[found["id"].astype(int), found["offset"]] = found["score"]
    for row, offsets in enumerate(rows.offsets):
        labels[row, [int(offset) for offset in offsets.split(",")]] = True
    return labels, scores


def branchpoints(data: Path) -> None:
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


def has_open_frame(found: spliceanno.Evaluation) -> np.ndarray:
    frames = next(
        f for f in spliceanno.load_model("cassette-net").features if f.name == "open_frames"
    )
    return found.examples.batch.values(frames)[:, 0] == 0


def both_figures(labels: np.ndarray, scores: np.ndarray) -> list[object]:
    figures = (roc_auc_score, balanced_accuracy)
    return [len(labels), *(with_interval(figure, labels, scores) for figure in figures)]


def cassette(data: Path) -> None:
    folder = data / "data/cassette"
    labels, extra = folder / "exons.tsv.gz", folder / "exons_intermediate.tsv.gz"
    folds = spliceanno.evaluate("cassette-net", labels, extra=extra, **BY_CHROMOSOME)
    truth, coding = folds.examples.labels, has_open_frame(folds)
    rows = [
        ["five folds by chromosome", *both_figures(truth, folds.scores)],
        ["the same, exons with an open frame", *both_figures(truth[coding], folds.scores[coding])],
    ]
    for name in ("cassette-net", "cassette-svm"):
        for path in (labels, folder / "exons_hepg2.tsv.gz"):
            found = spliceanno.evaluate(name, path, trained=True, hold_out="chr1")
            rows.append(
                [
                    f"bundled {name}, chr1 of {path.name}",
                    *both_figures(found.examples.labels, found.scores),
                ]
            )

    hepg2, truths, scores = pd.read_csv(folder / "exons_hepg2.tsv.gz", sep="\t"), [], []
    contigs = sorted(set(hepg2.chrom) & set(folds.examples.batch.column("chrom")))
    for held_out in (contigs[fold::5] for fold in range(5)):
        model = spliceanno.train("cassette-net", labels, extra=extra, hold_out=held_out)
        found = spliceanno.evaluate(model, folder / "exons_hepg2.tsv.gz", hold_out=held_out)
        truths.append(found.examples.labels)
        scores.append(found.scores)
    rows.append(
        [
            "HepG2, five folds by chromosome",
            *both_figures(np.concatenate(truths), np.concatenate(scores)),
        ]
    )

    # The table has MANE's intron lengths, and `annotate` the shortest: does their gain survive?
    known = pd.read_csv(labels, sep="\t").query("chrom == 'chr19'")
    for lengths in (True, False):
        options = {"cassette-net": {"intron_lengths": lengths}}
        model = spliceanno.train(
            "cassette-net", labels, extra=extra, hold_out="chr19", options=options
        )
        track = spliceanno.annotate(*chr19(data), predictors=model)["cassette_exons"].to_pandas()
        both = known.merge(track, on=["start", "end", "strand"])
        title = (
            f"chr19 held out, through annotate, {'with' if lengths else 'without'} intron lengths"
        )
        rows.append(
            [title, *both_figures((both.label == "cassette").to_numpy(), both.score.to_numpy())]
        )
    table(["cassette-net", "exons", "AUC", "balanced accuracy"], rows)
    bins = [np.minimum(folds.scores // 0.2, 4) == fifth for fifth in range(5)]
    weight = np.where(truth, 1 / truth.mean(), 1 / (1 - truth.mean()))
    rows = [
        [int(b.sum()), *(np.average(v[b], weights=weight[b]) for v in (folds.scores, truth))]
        for b in bins
    ]
    table(["exons", "mean score", "share cassette, classes balanced"], rows)


def every_snv(data: Path, vcf: Path, first: int, last: int, acceptors: int | None = None) -> int:
    """Write all substitutions from offset `first` to `last` of chr19's splice sites."""
    genome, annotation = chr19(data)
    bases = "".join(gzip.decompress(genome.read_bytes()).decode().split("\n")[1:])
    introns = spliceanno.extract(annotation, min_intron=1 - first + 2).to_pandas()[:acceptors]
    offsets = np.arange(first, last + 1)
    places = np.where(
        (introns.strand == "+").to_numpy()[:, None],
        introns.end.to_numpy()[:, None] + offsets,
        introns.start.to_numpy()[:, None] - 1 - offsets,
    )
    lines = [
        f"19\t{at + 1}\t.\t{bases[at]}\t{alt}\t.\t.\t.\n"
        for at in np.unique(places).tolist()
        for alt in "ACGT"
        if alt != bases[at]
    ]
    vcf.write_text(HEADER + "".join(lines))
    return len(lines)


HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"


def losses_of(variants: pd.DataFrame, folder: Path, *options: str) -> np.ndarray:
    """Through the real command, on a contig per variant: its 70 known bases in a made-up gene."""
    random = np.random.default_rng(0)
    genome, genes, records = "", "", ""
    for number, variant in enumerate(variants.itertuples()):
        filler = "".join(random.choice(list("ACGT"), 300))
        bases = filler[:50] + "GT" + filler[50:198] + variant.ref_sequence + filler[200:]
        ref, alt = (allele.strip("-") for allele in (variant.intron_ref, variant.intron_alt))
        at = 270 + variant.offset - 1
        assert bases[at + 1 :].startswith(ref)
        genome += f">v{number}\n{bases}\n"
        for start, end in ((1, 50), (271, 370)):
            genes += f'v{number}\t.\texon\t{start}\t{end}\t.\t+\t.\ttranscript_id "t";\n'
        records += f"v{number}\t{at + 1}\t.\t{bases[at]}{ref}\t{bases[at]}{alt}\t.\t.\t.\n"
    paths = [folder / name for name in ("genome.fa", "genes.gtf", "in.vcf")]
    for path, text in zip(paths, (genome, genes, HEADER + records), strict=True):
        path.write_text(text)
    done = subprocess.run(
        ["spliceanno", "variants", *paths, *options], capture_output=True, text=True, check=True
    )
    return np.array(re.findall(r"BP_LOSS=([^;]+);", done.stdout), float)


def variants(data: Path) -> None:
    leman, hunter = (
        pd.read_csv(data / f"data/variants/{name}.tsv", sep="\t").dropna(subset="ref_sequence")
        for name in ("leman2020", "bphunter_pathogenic")
    )
    with TemporaryDirectory() as name:
        count = every_snv(data, vcf := Path(name, "all.vcf"), -44, -18)
        everything = spliceanno.score_variants(*chr19(data), vcf)["variants"].to_pandas()
        background = everything.groupby(["start", "allele"]).loss.max().dropna()
        assayed, pathogenic = losses_of(leman, Path(name)), losses_of(hunter, Path(name))
        by_lrem = losses_of(leman, Path(name), "-p", "branchpoint-lrem")
    truth = leman.label.to_numpy() == 1
    for model, losses in (("branchpoint-net", assayed), ("branchpoint-lrem", by_lrem)):
        auc = with_interval(roc_auc_score, truth, losses, draws=2000)
        print(f"{model}: AUC {auc} on {len(truth)} assayed variants")
    rows = []
    for percentile in (90, 95, 99):
        cut = round(np.percentile(background, percentile), 2)
        called = assayed >= cut
        found = f"{(pathogenic >= cut).sum()} of {len(pathogenic)}"
        rows.append(
            [
                percentile,
                cut,
                called[truth].mean(),
                1 - called[~truth].mean(),
                (called == truth).mean(),
                found,
            ]
        )
    table(
        [
            f"percentile of {count:,} SNVs",
            "BP_LOSS",
            "sensitivity",
            "specificity",
            "accuracy",
            "BPHunter's",
        ],
        rows,
    )


if __name__ == "__main__":
    given = arguments(__doc__, ["branchpoints", "cassette", "variants"])
    for section in given.only:
        globals()[section](given.data)
