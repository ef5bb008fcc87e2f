"""The bundled models' scores on the demo. A file of them changes only with a new model."""

import pytest

import spliceanno
from helpers import ANNOTATION, GENOME, ROOT, read_tsv

PINNED = sorted(ROOT.glob("tests/data/scores/*.tsv"))
EIGHT_BIT_TOLERANCE = 0.02
"""Processors of different kinds round an 8-bit network's sums differently."""


@pytest.mark.parametrize("path", PINNED, ids=lambda path: path.stem)
def test_a_model_gives_its_pinned_scores(path):
    model, pinned = spliceanno.load_model(path.stem), read_tsv(path)
    track = spliceanno.annotate(GENOME, ANNOTATION, predictors=model, min_score=0)[model.track]
    keys = list(pinned[0])[:-1]
    places = zip(*(map(str, track[key]) for key in keys), strict=True)
    found = dict(zip(places, track["score"], strict=True))
    tolerance = EIGHT_BIT_TOLERANCE if path.stem == "branchpoint-net" else 2e-5
    assert [found[tuple(row[key] for key in keys)] for row in pinned] == pytest.approx(
        [float(row["score"]) for row in pinned], abs=tolerance
    )


def test_every_bundled_model_is_pinned():
    bundled = {path.stem for path in ROOT.glob("plugins/*/models/*.model")}
    assert bundled == {path.stem for path in PINNED}
