"""Running a stored ONNX network."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from spliceanno import InputError, Predictor, UsageError

_ROWS_IN_CACHE = 128


def outputs_of(
    graph: np.ndarray,
    table: np.ndarray,
    codes: np.ndarray,
    words_of: Callable[[np.ndarray], np.ndarray],
) -> list[np.ndarray]:
    """Of a graph whose input is the table's row for each word of these windows."""
    codes, row = _distinct_rows(codes)
    words = words_of(codes)
    session, parts = session_of(graph.tobytes()), []
    rows_of_table = table.view(f"V{table.shape[1]}")[:, 0]
    for first in range(0, max(len(words), 1), _ROWS_IN_CACHE):
        inputs = rows_of_table.take(words[first : first + _ROWS_IN_CACHE]).view(np.uint8)
        parts.append(session.run(None, {"words": inputs}))
    outputs = [np.concatenate(output) for output in zip(*parts, strict=True)]
    # An output may have several rows for each of the input's.
    by_row = (
        output.reshape(len(words), len(output) // max(len(words), 1), output.shape[1])
        for output in outputs
    )
    return [output[row].reshape(-1, output.shape[2]) for output in by_row]


def _distinct_rows(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And each row's place among them. Alleles near one exon ask for many windows again."""
    kind = pa.binary(values.shape[1] * values.itemsize)
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    row = pa.Array.from_buffers(kind, len(values), buffers).dictionary_encode().indices.to_numpy()
    return values[np.unique(row, return_index=True)[1]], row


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
