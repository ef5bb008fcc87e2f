"""What raises an exon's score most, in words."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

MOST_REASONS = 3
_WORTH_NAMING = 0.15
"""What a topic must add to the logit."""


class Topic(NamedTuple):
    columns: str
    """A pattern for the start of its inputs' names."""
    words: str
    otherwise: str = ""
    """The words where its first input is above the average exon's."""


_TOPICS = (
    Topic("donor_logit|donor_|pwm_donor", "weak donor", "sequence around the donor"),
    Topic("acceptor_logit|acceptor_|pwm_acceptor", "weak acceptor", "sequence around the acceptor"),
    Topic("log_exon_length|length_up_to", "short exon", "long exon"),
    Topic("length_multiple_of_3", "shifts the frame", "keeps the frame"),
    Topic("log_shorter_intron|log_.*stream_intron", "short introns", "long introns"),
    Topic("in_cds|in_coding_gene", "not wholly in the CDS", "in the CDS"),
    Topic("coding_|codon_|frame_|.*open_frame|.*stop|heterogeneity", "low coding potential"),
    Topic("exon_", "words in the exon"),
    Topic("log_nearest_ag|ag_within|log_ag", "AG close to the acceptor", "long AG exclusion zone"),
    Topic(r"up\d|down\d|upstream_words|downstream_words", "words in the introns"),
    Topic("", "added features"),
)


def reasons(names: Sequence[str], scaled: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """`parts` are what each of the named inputs adds to the logit. None if nothing raises it."""
    belongs, leading = _topics_of(tuple(names))
    added = parts @ belongs
    topic = np.argsort(-added, axis=1, kind="stable")[:, :MOST_REASONS]
    is_above = np.take_along_axis(scaled[:, leading], topic, axis=1) > 0
    is_named = np.take_along_axis(added, topic, axis=1) >= _WORTH_NAMING
    phrases = ["", *(words for t in _TOPICS for words in (t.words, t.otherwise or t.words))]
    chosen, shape = (2 * topic + is_above + 1) * is_named, (len(phrases),) * MOST_REASONS
    distinct, which = np.unique(np.ravel_multi_index(tuple(chosen.T), shape), return_inverse=True)
    texts = [
        " + ".join(phrases[number] for number in numbers if number) or None
        for numbers in np.transpose(np.unravel_index(distinct, shape)).tolist()
    ]
    return np.array(texts, object)[which]


@cache
def _topics_of(names: tuple[str, ...]) -> tuple[np.ndarray, list[int]]:
    """By input and topic whether it belongs, and each topic's first input."""

    def matching(pattern: str) -> list[int]:
        return [number for number, name in enumerate(names) if re.match(pattern, name)]

    belongs = np.zeros((len(names), len(_TOPICS)))
    for number, topic in enumerate(_TOPICS):
        belongs[matching(topic.columns), number] = 1 - belongs[matching(topic.columns)].sum(axis=1)
    leading = [
        (matching(topic.columns.split("|")[0]) or matching(topic.columns) or [0])[0]
        for topic in _TOPICS
    ]
    return belongs, leading
