import itertools
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cross_decomposition import CCA, PLSRegression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import average_precision_score

import spliceanno
from helpers import (
    branchpoint_table,
    intron_batch,
    needs_module,
    planted_branchpoints,
    random_bases,
)
from spliceanno import Examples
from spliceanno.contract.registry import Registry
from spliceanno_branchpoint import genetic, learners, profiles
from spliceanno_branchpoint.tract import TractProfile

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 12)) * np.arange(1, 13)
Y = X[:, :6] @ RANDOM.normal(size=(6, 5)) + 9 * RANDOM.normal(size=(300, 5))


def fitted_values(learner, x=X, **options):
    return (x - x.mean(0)) @ learner(learners.Moments.of(x, Y), **options) + Y.mean(0)


def test_pls_is_scikit_learns():
    scaled = X / X.std(0)
    theirs = PLSRegression(4, scale=False, tol=1e-22, max_iter=100_000).fit(scaled, Y)
    np.testing.assert_allclose(
        fitted_values(learners.pls, components=4), theirs.predict(scaled), atol=1e-5
    )


def test_cca_regresses_on_scikit_learns_canonical_variates():
    variates = CCA(2, tol=1e-22, max_iter=100_000).fit(X, Y).transform(X)
    expected = LinearRegression().fit(variates, Y).predict(variates)
    np.testing.assert_allclose(fitted_values(learners.cca, components=2), expected, atol=1e-5)


def test_cca_with_every_component_is_least_squares_even_on_collinear_inputs():
    x = np.column_stack([X, X[:, 0] + X[:, 1]])
    np.testing.assert_allclose(
        fitted_values(learners.cca, x), LinearRegression().fit(X, Y).predict(X)
    )


def test_ls_cca_is_ridge_regression():
    np.testing.assert_allclose(
        fitted_values(learners.ls_cca, ridge=50), Ridge(50).fit(X, Y).predict(X)
    )


def test_the_fitness_is_scikit_learns_average_precision():
    scores, labels = RANDOM.integers(20, size=500) / 20, RANDOM.random(500) < 0.2
    found = genetic.average_precision(scores, np.flatnonzero(labels))
    assert found == pytest.approx(average_precision_score(labels, scores))


def test_the_genetic_algorithm_finds_the_best_mixture():
    best = np.array([0.7, 0, 0.2, 0.1, 0])
    found = genetic.evolve(lambda weights: -np.abs(weights - best).sum(1), (5,), 100)
    np.testing.assert_allclose(found, best, atol=0.01)


def examples(count):
    sequences, offsets = zip(*planted_branchpoints(count), strict=True)
    labels = np.array(offsets)[:, None] == np.arange(-50, -10)
    return Examples(intron_batch(sequences), labels, range(-50, -10)), sequences, offsets


@pytest.mark.parametrize(
    ("name", "mixing"), [("branchpoint-lrem", "stacking_"), ("branchpoint-gaem", "mixture_")]
)
def test_the_folded_ensemble_equals_its_45_separate_predictors(name, mixing):
    data = examples(700)[0]
    ensemble = Registry(options={"branchpoint-gaem": {"generations": 2}}).untrained(name)
    ensemble.fit(data)
    separate = []
    for size in range(1, 5):
        for subset in itertools.combinations(ensemble.features, size):
            x = np.hstack([feature.transform(data.batch) for feature in subset], dtype=float)
            moments = learners.Moments.of(x, data.labels)
            separate += [(x - x.mean(0)) @ learn(moments) for learn in learners.LEARNERS.values()]
    assert len(separate) == 45
    folded = ensemble.linear_scores(data.batch)
    mixed = np.einsum("bnp,pb->np", np.array(separate), getattr(ensemble, mixing))
    np.testing.assert_allclose(folded - folded.mean(0), mixed, atol=1e-4)


def test_sparse_and_dinucleotide_profiles_follow_the_paper():
    batch = intron_batch(["A" * 52 + "CAG"])
    assert profiles.SparseProfile().transform(batch)[0, -12:].tolist() == [
        0,
        1,
        0,
        0,
        1,
        0,
        0,
        0,
        0,
        0,
        1,
        0,
    ]
    # AC is 0001, CA 0010 and AG 0011.
    assert profiles.DinucleotideProfile().transform(batch)[0, -12:].tolist() == [
        0,
        0,
        0,
        1,
        0,
        0,
        1,
        0,
        0,
        0,
        1,
        1,
    ]


def test_pwm_and_markov_profiles_equal_a_direct_count():
    data, sequences, offsets = examples(60)
    sites, others = [], []
    for (bases, offset), at in itertools.product(
        zip(sequences, offsets, strict=True), range(-50, -5)
    ):
        (sites if at == offset else others).append(bases[at - 5 : at + 4])

    def count(nonamers, at, word):
        return sum(nonamer.startswith(word, at) for nonamer in nonamers)

    def chain(pool, word):
        first = (count(pool, 0, word[:2]) + 1) / (len(pool) + 16)
        rest = [
            (count(pool, i, word[i : i + 2]) + 1) / (count(pool, i, word[i]) + 4)
            for i in range(1, 8)
        ]
        return np.log([first, *rest]).sum()

    bases = random_bases(70, seed=5)
    word = bases[-35:-26]
    pwm = sum(np.log(4 * (count(sites, i, base) + 1) / 64) for i, base in enumerate(word))
    for feature, expected in (
        (profiles.PWMProfile(), pwm),
        (profiles.MarkovProfile(), chain(sites, word) - chain(others, word)),
    ):
        feature.fit(data)
        assert feature.transform(intron_batch([bases]))[0, 20] == pytest.approx(expected, abs=1e-4)


def tract_by_the_letter(region):
    runs = list(re.finditer("[CT]+|[AG]+", region))
    sizes = [0, *(len(run[0]) for run in runs), 0]
    marked = ""
    for run, left, size, right in zip(runs, sizes, sizes[1:], sizes[2:], strict=False):
        at = run.start()
        in_tgtgt = any(at >= back and region.startswith("TGTGT", at - back) for back in (1, 3))
        bridged = (size <= min(2, left, right) and left + right >= 4 * size) or in_tgtgt
        marked += run[0] if run[0][0] in "CT" or bridged else " " * size
    content = sum(base in "CT" for base in region) / len(region)
    for stretch in re.finditer(r"\S+", marked):
        if len(stretch[0]) >= 9 or stretch[0].count("T") >= 5:
            return (
                content,
                stretch.start() + 1,
                sum({"T": 3, "C": 2}.get(b, -2) for b in stretch[0]),
            )
    return content, len(region), 0


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from(["A", "C", "G", "T", "TT", "CT", "TG", "TGT"]), min_size=55, max_size=55
    )
)
def test_the_tract_profile_follows_its_definition(pieces):
    bases = "".join(pieces)[:55]
    expected = [tract_by_the_letter(bases[site + 1 : -4]) for site in range(45)]
    np.testing.assert_allclose(
        TractProfile().transform(intron_batch([bases]))[0], np.ravel(expected), atol=1e-6
    )


def test_a_tiny_network_trains_end_to_end(cli):
    needs_module("torch")
    sizes = ["teachers=1", "teacher_epochs=8", "student_epochs=20", "checkpoints=saved"]
    settings = [word for size in sizes for word in ("--set", f"branchpoint-net.{size}")]
    table = branchpoint_table(count=1200)
    assert (
        cli(
            "train",
            "branchpoint-net",
            table,
            "--extra",
            table,
            "-o",
            "m.model",
            "--threads",
            1,
            *settings,
        ).code
        == 0
    )
    sequences, offsets = zip(*planted_branchpoints(200, seed=1), strict=True)
    for head in ("all", "extra"):
        found = spliceanno.predict(
            sequences, "m.model", min_score=1, options={"branchpoint-net": {"head": head}}
        )
        assert np.mean(found["offset"][found["rank"] == 1] == offsets) > 0.9


def test_a_network_that_names_an_outside_file_is_refused():
    needs_module("onnx")
    import onnx

    model = spliceanno.load_model("branchpoint-net")
    graph = onnx.load_from_string(model.graph_.tobytes())
    onnx.save(graph, "graph.onnx", save_as_external_data=True, location="weights.bin")
    model.graph_ = np.fromfile("graph.onnx", np.uint8)
    model.save("m.model")
    with pytest.raises(spliceanno.InputError, match="reads another file"):
        spliceanno.predict("GTAAGTCCGGCCTGCTGACCCCTCTCTCCCCTTCCAG", "m.model")
