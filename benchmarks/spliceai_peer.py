"""SpliceAI's five published networks, to compare with, if it and keras are installed."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

_CONTEXT = 5000


def is_installed() -> bool:
    return bool(find_spec("spliceai") and find_spec("keras"))


@cache
def networks() -> list[Any]:
    os.environ.setdefault("KERAS_BACKEND", "torch")
    import keras

    files = sorted(Path(find_spec("spliceai").origin).parent.glob("models/*.h5"))
    return [keras.models.load_model(path, compile=False) for path in files]


def site_scores(bases: str) -> dict[str, np.ndarray]:
    """By junction, where junction 0 lies before the first base."""
    padded = np.array([*"N" * _CONTEXT, *bases, *"N" * _CONTEXT])
    one_hot = (padded[None, :, None] == np.array([*"ACGT"])).astype(np.float32)
    scores = np.mean([network.predict_on_batch(one_hot)[0] for network in networks()], axis=0)
    # It marks an exon's first and last bases.
    return {"acceptor": np.append(scores[:, 1], 0), "donor": np.append(0, scores[:, 2])}
