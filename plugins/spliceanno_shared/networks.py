"""Running a stored ONNX network."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from spliceanno import InputError, Predictor, UsageError

_ROWS_IN_CACHE = 128


def outputs_of(graph: np.ndarray, table: np.ndarray, words: np.ndarray) -> list[np.ndarray]:
    """Of a graph whose input is the table's row for each of the words."""
    session, parts = session_of(graph.tobytes()), []
    rows_of_table = table.view(f"V{table.shape[1]}")[:, 0]
    for first in range(0, max(len(words), 1), _ROWS_IN_CACHE):
        inputs = rows_of_table.take(words[first : first + _ROWS_IN_CACHE]).view(np.uint8)
        parts.append(session.run(None, {"words": inputs}))
    return [np.concatenate(output) for output in zip(*parts, strict=True)]


@contextmanager
def training_package(predictor: Predictor) -> Iterator[None]:
    """Around the import of a package that needs PyTorch."""
    try:
        import torch

        yield
    except ImportError as error:
        raise UsageError(
            f"training {predictor.name} needs {error.name}: install spliceanno's `train` extra."
        ) from error
    torch.set_num_threads(predictor.threads)


@lru_cache(maxsize=8)
def session_of(graph: bytes) -> Any:
    # ONNX names a tensor's outside file under this key, which no encoding can disguise.
    if b"location" in graph:
        raise InputError("its network reads another file, and a model file must hold everything.")
    try:
        import onnxruntime
    except ImportError as error:
        raise UsageError(
            "the default models need onnxruntime, which has no wheel for this Python yet. "
            "Try `pip install onnxruntime`, or use Python 3.14, or pass -p branchpoint-lrem."
        ) from error
    onnxruntime.disable_telemetry_events()  # in case a program loaded it before spliceanno
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
