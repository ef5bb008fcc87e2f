"""Assayed variants through the real command, beside the peers' scores on the same rows."""

import gzip
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

import spliceanno
from common import arguments, chr19, table, with_interval
from variant_sets import PARTS, filled, filler, read_set

HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
_OUTER_EXON = 60


def through_the_command(data: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """Each row is the middle exon of a gene on a contig of its own. Adds `risk` and `loss`."""
    upstream, exon, downstream = filler(data)
    rows = filled(rows, [filler(data)])
    first, last = exon[-_OUTER_EXON:] + downstream, upstream + exon[:_OUTER_EXON]
    genome, genes, records = [], [], [HEADER]
    for number, row in enumerate(rows.to_dict("records")):
        ref, alt = (first + "".join(row[a + part] for part in PARTS) + last for a in ("", "alt_"))
        start = len(first + row["upstream"])
        exons = [(0, _OUTER_EXON), (start, start + len(row["exon"]))]
        genome.append(f">v{number}\n{ref}\n")
        genes += [
            f'v{number}\t.\texon\t{low + 1}\t{high}\t.\t+\t.\ttranscript_id "t{number}";\n'
            for low, high in [*exons, (len(ref) - _OUTER_EXON, len(ref))]
        ]
        anchor = _shared_start(ref, alt) - 1
        ref, alt = ref[anchor:], alt[anchor:]
        shared = _shared_start(ref[:0:-1], alt[:0:-1])
        alleles = "\t".join(allele[: len(allele) - shared] for allele in (ref, alt))
        records.append(f"v{number}\t{anchor + 1}\t.\t{alleles}\t.\t.\t.\n")
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("genome.fa", "genes.gtf", "in.vcf")]
        for path, lines in zip(paths, (genome, genes, records), strict=True):
            path.write_text("".join(lines))
        command = ["spliceanno", "variants", *paths, "--species", "human"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    info = pd.Series(line for line in done.stdout.splitlines() if not line.startswith("#"))
    risk, loss = (
        info.str.extract(rf"{field}=(-?\d[^;\t]*)")[0].astype(float).fillna(0).to_numpy()
        for field in ("SPLICE_RISK", "BP_LOSS")
    )
    return rows.assign(risk=risk, loss=loss)


def _shared_start(ref: str, alt: str) -> int:
    differing = (at for at, (old, new) in enumerate(zip(ref, alt, strict=False)) if old != new)
    return next(differing, min(len(ref), len(alt)))


def branch_variants(data: Path, name: str) -> pd.DataFrame:
    """Of these, only the intron's last 70 nt are known."""
    rows = pd.read_csv(data / f"data/variants/{name}.tsv", sep="\t").dropna(subset="ref_sequence")
    unknown = {allele + part: None for allele in ("", "alt_") for part in PARTS}
    known = {"upstream": rows.ref_sequence, "alt_upstream": rows.alt_sequence}
    return rows.assign(**unknown | known, region="branch_region")


def risk(data: Path) -> None:
    studies = {"MFASS, chr1": "mfass2019", "Strauch": "strauch2022", "Barbosa": "barbosa2023"}
    studies["BRCA1 2025"] = "sge_brca1_2025"
    sets = {title: read_set(data, name).query("split == 'test'") for title, name in studies.items()}
    sets["Leman"] = branch_variants(data, "leman2020")
    sets = {title: through_the_command(data, rows) for title, rows in sets.items()}
    sets["Barbosa, -44 to -18"] = sets["Barbosa"].query("region == 'branch_region'")
    subsets = {
        "all rows": "label >= 0",
        "without the canonical dinucleotides": "region not in ('acceptor', 'donor')",
        "rows with their own exon": "has_exon",
    }
    for subset, condition in subsets.items():
        chosen = {title: rows.query(condition) for title, rows in sets.items()}
        table(
            [subset, "rows", "disruptive", "AUC", "AP", "SpliceAI", "Pangolin"],
            [[title, *_figures(rows)] for title, rows in chosen.items() if len(rows)],
        )
    for cut in (spliceanno.load_model("splice-risk").threshold, 0.5):
        calls = {name: (rows.risk >= cut).groupby(rows.label).mean() for name, rows in sets.items()}
        found = [[name, called[1], 1 - called[0]] for name, called in calls.items()]
        table([f"from {cut}", "sensitivity", "specificity"], found)


def _figures(rows: pd.DataFrame) -> list[object]:
    labels, figures = rows.label.to_numpy(int), (roc_auc_score, average_precision_score)
    ours = [with_interval(figure, labels, rows.risk.to_numpy()) for figure in figures]
    theirs = []
    for peer in ("spliceai", "pangolin"):
        has = rows[peer].notna().to_numpy() if peer in rows else np.zeros(len(rows), bool)
        pair = (f"{f(labels[has], rows[peer][has]):.3f}" for f in figures if has.any())
        theirs.append(" / ".join(pair) + f" ({has.sum()} rows)" * bool(0 < has.mean() < 1))
    return [len(rows), labels.sum(), *ours, *theirs]


def every_snv(data: Path, vcf: Path, first: int, last: int, acceptors: int | None = None) -> int:
    """Write all substitutions from offset `first` to `last` of chr19's splice sites."""
    introns = spliceanno.extract(chr19(data)[1], min_intron=1 - first + 2).to_pandas()[:acceptors]
    offsets = np.arange(first, last + 1)
    places = np.where(
        (introns.strand == "+").to_numpy()[:, None],
        introns.end.to_numpy()[:, None] + offsets,
        introns.start.to_numpy()[:, None] - 1 - offsets,
    )
    return write_snvs(data, vcf, places)


def write_snvs(data: Path, vcf: Path, places: np.ndarray) -> int:
    bases = "".join(gzip.decompress(chr19(data)[0].read_bytes()).decode().split("\n")[1:])
    lines = [
        f"19\t{at + 1}\t.\t{bases[at]}\t{alt}\t.\t.\t.\n"
        for at in np.unique(places).tolist()
        for alt in "ACGT"
        if alt != bases[at]
    ]
    vcf.write_text(HEADER + "".join(lines))
    return len(lines)


def unsuspected(data: Path) -> None:
    """How many random substitutions in reach pass each threshold."""
    with TemporaryDirectory() as folder:
        places = np.random.default_rng(0).integers(100_000, 58_000_000, 100_000)
        write_snvs(data, vcf := Path(folder, "random.vcf"), places)
        found = spliceanno.score_variants(*chr19(data), vcf, predictor="splice-risk")["variants"]
    risks = found.to_pandas().groupby(["start", "allele"]).risk.max().dropna()
    cuts = (spliceanno.load_model("splice-risk").threshold, 0.5)
    table([f"of {len(risks):,} SNVs, from", "share"], [[c, (risks >= c).mean()] for c in cuts])


def branchpoint_loss(data: Path) -> None:
    leman, hunter = (
        through_the_command(data, branch_variants(data, name))
        for name in ("leman2020", "bphunter_pathogenic")
    )
    with TemporaryDirectory() as folder:
        count = every_snv(data, vcf := Path(folder, "all.vcf"), -44, -18)
        result = spliceanno.score_variants(*chr19(data), vcf, predictor="branchpoint-net")
    background = result["variants"].to_pandas().groupby(["start", "allele"]).loss.max().dropna()
    truth = leman.label.to_numpy() == 1
    print(f"BP_LOSS on Leman's: AUC {with_interval(roc_auc_score, truth, leman.loss.to_numpy())}")
    rows = []
    for percentile in (90, 95, 99):
        cut = round(np.percentile(background, percentile), 2)
        called = leman.loss >= cut
        found = f"{(hunter.loss >= cut).sum()} of {len(hunter)}"
        rows.append([percentile, cut, called[truth].mean(), 1 - called[~truth].mean(), found])
    header = [f"percentile of {count:,} SNVs", "BP_LOSS", "sensitivity", "specificity"]
    table([*header, "BPHunter's"], rows)


if __name__ == "__main__":
    given = arguments(__doc__, ["risk", "unsuspected", "branchpoint_loss"])
    for section in given.only:
        globals()[section](given.data)
