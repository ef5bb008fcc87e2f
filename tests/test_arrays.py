"""The byte-level tricks behind windows, against plain slices."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from helpers import reverse_complement
from spliceanno.arrays import gather
from spliceanno.contract import bases

VALUES = np.random.default_rng(0).integers(256, size=10_000, dtype=np.uint8)
AROUND_TILES = st.sampled_from([0, 1, 7, 8, 9, 63, 64, 65, 129, 2047, 2048, 2049, 5000])


@given(st.lists(st.tuples(st.integers(0, 5000), AROUND_TILES), max_size=6))
def test_gather_joins_slices(stretches):
    start, lengths = np.array(stretches, np.int64).reshape(-1, 2).T
    expected = b"".join(VALUES[at : at + length].tobytes() for at, length in stretches)
    assert gather(VALUES, start, lengths).tobytes() == expected


@given(st.text("ACGTN", max_size=26))
def test_reverse_complement_of_any_length(text):
    turned = bases.reverse_complement(bases.encode(text.encode()))
    assert bases.decode(turned).decode() == reverse_complement(text)
