"""Real splice sites against the AGs and GTs near them: on chr1, and in other species."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.metrics import average_precision_score, roc_auc_score

import spliceai_peer
import spliceanno
from common import arguments, species_genomes, table, with_interval
from exons import exon_table
from spliceanno.contract.bases import decode, encode
from spliceanno.inputs.genome import Genome

_NEAR, _PADDING, _FOR_THE_PEER = 200, 170, 250
_JUNCTION = {"acceptor": "(?<=AG)", "donor": "(?=GT)"}


def human(data: Path) -> None:
    """Each exon is seen with 200 nt of its flanks, and N beyond."""
    exons = exon_table(data, "exons").query("split == 'test'").sample(frac=1, random_state=0)
    model, parts = spliceanno.load_model("splice-site-net"), []
    for number, exon in enumerate(exons.itertuples()):
        bases = exon.upstream + exon.exon + exon.downstream
        codes = np.pad(encode(bases.encode()), _PADDING, constant_values=spliceanno.N)
        real = {"acceptor": len(exon.upstream), "donor": len(bases) - len(exon.downstream)}
        is_compared = number < _FOR_THE_PEER and spliceai_peer.is_installed()
        theirs = spliceai_peer.site_scores(bases) if is_compared else None
        for kind, window in model.windows.items():
            at = np.array([match.start() for match in re.finditer(_JUNCTION[kind], bases)])
            at = at[np.abs(at - real[kind]) <= _NEAR]
            windows = sliding_window_view(codes, len(window))[at + _PADDING + window.start]
            found = {"kind": kind, "is_real": at == real[kind], "exon": number}
            found["splice-site-net"] = model.values(kind, windows)["logit"]
            parts.append(pd.DataFrame(found | {"SpliceAI": theirs[kind][at] if theirs else np.nan}))
    sites, rows = pd.concat(parts), []
    shared = sites.dropna()
    for name, some in [
        ("splice-site-net", sites),
        ("splice-site-net", shared),
        ("SpliceAI", shared),
    ]:
        figures = [
            with_interval(average_precision_score, part.is_real.values, part[name].values, draws=50)
            for _, part in some.groupby("kind")
        ]
        rows += [[name, some.exon.nunique(), *figures]] * bool(figures)
    table(["model", "chr1's exons", "AP of acceptors", "AP of donors"], rows)


def species(data: Path) -> None:
    """The decoys are introns too, scored by the model that the default run learnt."""
    rows = []
    for name, (genome, annotation) in species_genomes(data).items():
        with TemporaryDirectory() as folder:
            real = spliceanno.annotate(genome, annotation, folder)["introns"].to_pandas()
            real = real.dropna(subset=["acceptor_score", "donor_score"])
            (model,) = Path(folder).glob("splice-site-*.model")
            rows.append([name, len(real)])
            for kind in _JUNCTION:
                _decoys(real, kind, genome).to_csv(
                    bed := Path(folder, "decoys.bed"), sep="\t", header=False, index=False
                )
                result = spliceanno.annotate(genome, bed, predictors=model, build_check=False)
                false = result["introns"].to_pandas()[f"{kind}_score"].dropna()
                is_real = np.repeat([1, 0], [len(real), len(false)])
                rows[-1].append(roc_auc_score(is_real, np.append(real[f"{kind}_score"], false)))
    table(["genome", "introns", "AUC of acceptors", "AUC of donors"], rows)


def _decoys(introns: pd.DataFrame, kind: str, fasta: Path) -> pd.DataFrame:
    """Each intron with this end moved to the nearest other AG or GT, as BED6."""
    genome, rows = Genome.open(fasta), []
    contigs = genome.numbers(introns.chrom)
    for contig, intron in zip(contigs, introns.itertuples(), strict=True):
        is_minus, edges = intron.strand == "-", [intron.start, intron.end]
        moved = int((kind == "acceptor") != is_minus)
        low, high = max(edges[moved] - _NEAR, 0), min(edges[moved] + _NEAR, genome.lengths[contig])
        bases = decode(genome.bases(contig, low, high)).decode()
        pattern = {"acceptor": "(?=CT)", "donor": "(?<=AC)"}[kind] if is_minus else _JUNCTION[kind]
        others = {low + match.start() for match in re.finditer(pattern, bases)} - {edges[moved]}
        edges[moved] = min(sorted(others), key=lambda at: abs(at - edges[moved]), default=-1)
        if 0 <= edges[0] < edges[1]:
            rows.append([intron.chrom, *edges, ".", 0, intron.strand])
    return pd.DataFrame(rows)


if __name__ == "__main__":
    given = arguments(__doc__, ["human", "species"])
    for section in given.only:
        globals()[section](given.data)
