"""Each feature of `cassette-net` against a count made letter by letter, on the demo's exons."""

import itertools
import re
from collections import Counter
from math import asinh, log, log1p, sqrt

import numpy as np
import pytest

import spliceanno
from helpers import ANNOTATION, chromosome, exon_batch, reverse_complement, rows
from spliceanno import Examples
from spliceanno_cassette import coding, composition, words


@pytest.fixture(scope="module")
def exons():
    def flanked(start, end, strand):
        bases = chromosome()[start - 80 : end + 80]
        bases = bases if strand == "+" else reverse_complement(bases)
        return bases[:80], bases[80:-80], bases[-80:]

    places = rows(spliceanno.extract(ANNOTATION, exons=True), "start", "end", "strand")
    return [flanked(*place) for place in places]


def fitted(feature, exons):
    feature.fit(Examples(exon_batch(exons), np.arange(len(exons)) % 4 == 0))
    return feature


def agrees(feature, exons, by_the_letter):
    expected = [by_the_letter(*exon) for exon in exons]
    np.testing.assert_allclose(feature.transform(exon_batch(exons)), expected, atol=1e-6)


def number(word):
    return int(word.translate(str.maketrans("ACGT", "0123")), 4)


def overlapping(bases, k, first=0, step=1):
    return [bases[at : at + k] for at in range(first, len(bases) - k + 1, step)]


def test_exon_size(exons):
    def count(_, exon, __):
        return log(len(exon)), len(exon) % 3 == 0, min(len(exon), 60)

    agrees(composition.ExonSize(), exons, count)


def test_exon_composition(exons):
    def count(_, exon, __):
        pairs = Counter(overlapping(exon, 2))
        return [pairs[a + b] / len(exon) for a, b in itertools.product("ACGT", repeat=2)]

    agrees(composition.ExonComposition(), exons, count)


def test_flank_composition(exons):
    def count(upstream, _, downstream):
        stretches = [(upstream, 60, 77), (upstream, 40, 60), (upstream, 0, 40)]
        stretches += [(downstream, 6, 30), (downstream, 30, 78)]
        return [
            np.mean([flank.startswith(word, at) for at in range(start, stop)])
            for word in ("A", "C", "G", "T", "CG", "GGG", "TTT")
            for flank, start, stop in stretches
        ]

    agrees(composition.FlankComposition(), exons, count)


def test_ag_exclusion(exons):
    def count(upstream, _, __):
        nearest, beyond = (76 - max(upstream.rfind("AG", 0, stop), 0) for stop in (78, 66))
        return log(nearest + 2), nearest < 16, log(beyond - 12 + 2)

    agrees(composition.ExclusionZone(), exons, count)


def test_open_frames(exons):
    def count(_, exon, __):
        codons = (re.findall("...", exon[frame:]) for frame in range(3))
        stops = [sum(codon in ("TAA", "TAG", "TGA") for codon in frame) for frame in codons]
        return min(stops) > 0, stops.count(0), log1p(min(stops)), sum(stops) / len(exon)

    agrees(coding.OpenFrames(), exons, count)


def test_coding_potential(exons):
    feature = fitted(coding.CodingPotential(), exons)

    def count(_, exon, __):
        def total(table, k, frame):
            return sum(table[number(word)] for word in overlapping(exon, k, frame, 3)) / 4096

        scores = [total(feature.hexamers_, 6, frame) for frame in range(3)]
        _, second, best = sorted(scores)
        usage = total(feature.codons_, 3, scores.index(best)) / (len(exon) / 3 + 5)
        return (
            asinh(best / 3),
            best / (len(exon) / 3 + 10),
            (best - second) / sqrt(len(exon)),
            usage,
        )

    agrees(feature, exons, count)
    assert np.median(feature.transform(exon_batch(exons))[:, 0]) > 1


def test_splice_site_strength(exons):
    included = [exon for number, exon in enumerate(exons) if number % 4]

    def likelihood(site, k, exon):
        seen = [overlapping(site(*other), k) for other in included]
        total = 0
        for at, word in enumerate(overlapping(site(*exon), k)):
            context = word[:-1] if at else ""
            same = sum(other[at] == word for other in seen) + 0.5
            alike = sum(other[at].startswith(context) for other in seen) + (2 if at else 4**k / 2)
            total += log(same / alike)
        return total

    def count(*exon):
        return (
            likelihood(lambda up, exon, down: up[-23:] + (exon + down)[:3], 2, exon),
            likelihood(lambda up, exon, down: (up + exon)[-3:] + down[:6], 3, exon),
        )

    agrees(fitted(words.SpliceSiteStrength(), exons), exons[:12], count)


def test_word_scores(exons):
    feature = fitted(words.WordScores(), exons)

    def count(upstream, exon, downstream):
        inside = sum(feature.exon_[number(word)] for word in overlapping(exon, 6))
        site = overlapping(upstream[-30:] + (exon + downstream)[:5], 3)
        return (
            inside / sqrt(len(exon) * max(len(exon) / 100, 1)),
            sum(feature.acceptor_[at, number(word)] for at, word in enumerate(site)),
        )

    agrees(feature, exons, count)
    scores = feature.transform(exon_batch(exons))
    assert (scores[::4].mean(axis=0) > scores.mean(axis=0)).all()


def test_intron_lengths(exons):
    lengths = {"upstream_intron_length": [10, 900, 1e6], "downstream_intron_length": [70, 80, 500]}
    batch = exon_batch(exons[:3], **{name: np.array(v) for name, v in lengths.items()})
    feature = composition.IntronLengths()
    feature.fit(Examples(batch, np.array([True, False, True])))
    expected = [[50, 70, 50], [900, 80, 80], [200_000, 500, 500]]
    np.testing.assert_allclose(np.exp(feature.transform(batch)), expected)
