"""The models' scores on the demo. A file of them changes only with a new model.

`python tests/test_pinned_scores.py NAME...` writes those of bundled models anew.
"""

import sys

import pytest

import spliceanno
from helpers import ANNOTATION, GENOME, ROOT, chromosome, read_tsv

BUNDLED = sorted(path.stem for path in ROOT.glob("plugins/*/models/*.model"))
STORED = sorted(ROOT.glob("tests/data/format-*/*.model"))
EIGHT_BIT_TOLERANCE = 0.02
"""Processors of different kinds round an 8-bit network's sums differently."""
WITH_EIGHT_BITS = ("branchpoint-net", "splice-site-net", "cassette-net", "splice-risk")


def scores_of(model):
    """The scores by their rows' keys."""
    if model.scores_per == "allele":
        places = range(11_102_600, 11_102_820)
        alleles = [
            f"19:{at + 1}:{chromosome()[at]}:{'CG'[chromosome()[at] == 'C']}" for at in places
        ]
        track = spliceanno.score_variants(GENOME, ANNOTATION, alleles, predictor=model)["variants"]
        keys, score = ["start", "exon"], "risk"
    else:
        result = spliceanno.annotate(GENOME, ANNOTATION, predictors=model, min_score=0)
        track, keys, score = result[model.track or "introns"], ["start", "end", "strand"], "score"
        if model.offsets:
            keys = ["acceptor", "offset"]
        elif not model.track:
            score = "donor_score" if model.element == "site" else "intron_type"
    return track, keys, score


def assert_pinned(model, path, tolerance):
    pinned, (track, _, _) = read_tsv(path), scores_of(model)
    *keys, score = pinned[0]
    places = zip(*(map(str, track[key]) for key in keys), strict=True)
    found = dict(zip(places, track[score], strict=True))
    values = [found[tuple(row[key] for key in keys)] for row in pinned]
    if isinstance(values[0], str):
        assert values == [row[score] for row in pinned]
    else:
        assert values == pytest.approx([float(row[score]) for row in pinned], abs=tolerance)


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_model_gives_its_pinned_scores(name):
    tolerance = EIGHT_BIT_TOLERANCE if name in WITH_EIGHT_BITS else 2e-5
    assert_pinned(spliceanno.load_model(name), ROOT / f"tests/data/scores/{name}.tsv", tolerance)


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_file_of_an_earlier_release_gives_the_scores_that_it_gave_then(path):
    tolerance = (
        2e-5 if path.parts[-2:] == ("format-1", "cassette-net.model") else EIGHT_BIT_TOLERANCE
    )
    assert_pinned(spliceanno.load_model(path), path.with_suffix(".tsv"), tolerance)


def pin(model, path):
    track, keys, score = scores_of(model)
    table = track.to_pandas()[[*keys, score]]
    table = table[table[score] >= 0.05] if model.offsets else table
    table.to_csv(path, sep="\t", index=False)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        pin(spliceanno.load_model(name), ROOT / f"tests/data/scores/{name}.tsv")
