"""Rebuild the bundled models, in place. Each may need those before it."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import spliceanno
from common import arguments, chr19
from variant_sets import training_rows

PLUGINS = Path(__file__).parent.parent / "plugins"


def train(package: str, name: str, labels: Any, species: str = "human", **options: Any) -> None:
    output = PLUGINS / f"spliceanno_{package}" / "models" / f"{name}.model"
    spliceanno.train(name, labels, output, species=species, threads=1, **options)


def typed_introns(data: Path, folder: str) -> Path:
    """intronIC's reference introns as a table of labels, without the human ones."""
    rows = pd.read_csv(data / "data/species/many_species/introns.tsv.gz", sep="\t")
    rows = rows[rows.species != "HomSap"]
    unknown = (rows.length - rows.sequence.str.len()).clip(upper=12)
    starts = [start[:count] for start, count in zip(rows.five_prime, unknown, strict=True)]
    # Each species stands for a chromosome, so that folds can hold whole species out.
    columns = {"chrom": rows.species, "sequence": starts + rows.sequence, "label": rows.type}
    pd.DataFrame(columns).to_csv(path := Path(folder, "many_species.tsv"), sep="\t", index=False)
    return path


def human_likeness(data: Path) -> None:
    train("shared", "human-likeness", data / "data/branchpoints/human_all.tsv.gz")


def intron_type(data: Path) -> None:
    with TemporaryDirectory() as folder:
        train("branchpoint", "intron-type", typed_introns(data, folder), "89 eukaryotes")


def branchpoint_net(data: Path) -> None:
    union, mercer = (data / f"data/branchpoints/human_{name}.tsv.gz" for name in ("all", "mercer"))
    options = {"branchpoint-net": {"checkpoints": "checkpoints"}}
    train("branchpoint", "branchpoint-net", union, extra=mercer, options=options)


def splice_site_net(data: Path) -> None:
    genome, annotation = chr19(data)
    train(
        "sites",
        "splice-site-net",
        None,
        genome=genome,
        annotation=annotation,
        extra=data / "data/exons_gtex/exons.tsv.gz",
        hold_out="chr1,chr2,chr15",
        options={"splice-site-net": {"checkpoints": "checkpoints"}},
    )


def cassette_net(data: Path) -> None:
    # Only chr15 and chr19 have all their minor exons in the table, and so their real shares.
    options = {"cassette-net": {"calibrate_on": "chr19"}}
    labels = data / "data/exons_gtex/exons.tsv.gz"
    train("cassette", "cassette-net", labels, hold_out="chr1,chr15", options=options)


def splice_risk(data: Path) -> None:
    with TemporaryDirectory() as folder:
        training_rows(data).to_csv(
            path := Path(folder, "splice_variants.tsv"), sep="\t", index=False
        )
        train("risk", "splice-risk", path, options={"splice-risk": {"calibrate_on": "spip2019"}})


def published(data: Path) -> None:
    for name in ("branchpoint-lrem", "branchpoint-gaem"):
        train("branchpoint", name, data / "data/branchpoints/human_mercer.tsv.gz")
    train("cassette", "cassette-svm", data / "data/cassette/exons.tsv.gz")


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    sections = [human_likeness, intron_type, branchpoint_net, splice_site_net, cassette_net]
    given = arguments(
        __doc__, [section.__name__ for section in [*sections, splice_risk, published]]
    )
    for section in given.only:
        globals()[section](given.data)
