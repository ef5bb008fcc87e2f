import re
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from sklearn.svm import SVC

from helpers import exon_batch, random_bases
from spliceanno import Examples
from spliceanno.contract.registry import Registry
from spliceanno_cassette import coding, composition, paper_features

EXONS = [
    (random_bases(80, 3 * n), random_bases(30 + n, 3 * n + 1), random_bases(80, 3 * n + 2))
    for n in range(80)
]
LABELS = np.arange(80) % 2 == 1
EXAMPLES = Examples(exon_batch(EXONS), LABELS)


def test_the_svm_has_the_papers_16_features_and_scikit_learns_decisions():
    svm = Registry(options={"cassette-svm": {"costs": [1, 4], "gammas": 0.1}}).untrained(
        "cassette-svm"
    )
    x = svm.learn_scale(svm.fit_features(EXAMPLES))
    svm.fit(EXAMPLES)
    theirs = SVC(C=svm.cost_, gamma=0.1).fit(x, LABELS)
    assert x.shape[1] == 16
    np.testing.assert_allclose(svm.decision(x), theirs.decision_function(x), atol=1e-9)


def test_the_increment_of_diversity_follows_its_formula():
    def words(bases):
        return Counter(bases[at : at + 5] for at in range(len(bases) - 4))

    def diversity(counts):
        return counts.total() * np.log2(counts.total()) - sum(
            n * np.log2(n) for n in counts.values()
        )

    feature = paper_features.IncrementOfDiversity()
    feature.fit(EXAMPLES)
    exon, expected = ("AC" * 40, "GATTACA" * 5, EXONS[3][2]), []
    for part in range(3):
        for label in (0, 1):
            x, y = words(exon[part]), sum((words(e[part]) for e in EXONS[label::2]), Counter())
            expected.append(diversity(x + y) - diversity(x) - diversity(y))
    np.testing.assert_allclose(feature.transform(exon_batch([exon]))[0], expected)


def test_the_heterogeneity_index_is_chi_square():
    found = paper_features.HeterogeneityIndex().transform(EXAMPLES.batch)[:, 0]
    tables = (
        [[exon[f::3].count(base) for base in "ACGT"] for f in range(3)] for _, exon, _ in EXONS
    )
    np.testing.assert_allclose(found, [chi2_contingency(table).statistic for table in tables])


def test_splice_site_scores_sum_log_odds():
    feature = paper_features.SpliceSitePWM()
    feature.fit(
        Examples(exon_batch([("A" * 80,) * 3] * 4 + [("C" * 80,) * 3] * 4), np.arange(8) > 3)
    )
    # Of 4 counts and 4 pseudocounts, the class's base has 5 and the others 1: 26 and 9 positions.
    expected = np.outer([26, 9], np.log2([4 * 5 / 8, 4 * 1 / 8])).ravel()
    np.testing.assert_allclose(feature.transform(exon_batch([("A" * 80,) * 3]))[0], expected)


def test_counts_worked_out_on_paper():
    batch = exon_batch(
        [
            (
                "G" * 11 + "A" * 45 + "CT" * 8 + "AATTCCAG",
                "TAACTAGATG",
                "GT" + "A" * 37 + "CC" + "A" * 39,
            )
        ]
    )
    assert paper_features.ExonLength().transform(batch).tolist() == [[10, 0]]
    assert paper_features.FlankGC().transform(batch).tolist() == [[1 + 8 + 3, 2]]
    assert paper_features.TractIntensity().transform(batch).tolist() == [[17]]
    assert composition.ExonComposition().transform(batch)[0, 12] == 2 / 10  # TA


def test_stop_codons_are_counted_in_each_frame():
    expected = [
        [
            sum(codon in ("TAA", "TAG", "TGA") for codon in re.findall("...", exon[f:]))
            for f in range(3)
        ]
        for _, exon, _ in EXONS
    ]
    assert coding.stop_codons(EXAMPLES.batch).tolist() == expected


def test_a_missing_intron_length_looks_like_any_other():
    known = np.arange(80.0) * 100 + 100
    feature = composition.IntronLengths()
    feature.fit(
        Examples(
            exon_batch(EXONS, upstream_intron_length=known, downstream_intron_length=known), LABELS
        )
    )
    missing = exon_batch(
        EXONS, upstream_intron_length=known * np.nan, downstream_intron_length=known
    )
    filled = np.exp(feature.transform(missing)[:, 0])
    assert np.quantile(filled, [0.25, 0.75]) == pytest.approx(
        np.quantile(known, [0.25, 0.75]), rel=0.15
    )
