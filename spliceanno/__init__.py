"""Branchpoints and cassette exons, from a genome and its annotation to browser tracks."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from spliceanno.errors import InputError, PluginError, SpliceannoError, UsageError
from spliceanno.version import __version__

if TYPE_CHECKING:
    from spliceanno.commands.annotate import Result, annotate
    from spliceanno.commands.demo import demo
    from spliceanno.commands.evaluate import Evaluation, evaluate
    from spliceanno.commands.extract import extract, extract_batches
    from spliceanno.commands.plot import plot
    from spliceanno.commands.plugins import list_plugins, load_model
    from spliceanno.commands.predict import predict, predict_batches
    from spliceanno.commands.train import train
    from spliceanno.commands.variants import score_variants
    from spliceanno.contract.bases import PAD, A, C, G, N, T, kmers
    from spliceanno.contract.batch import Batch
    from spliceanno.contract.examples import Examples
    from spliceanno.contract.feature import Feature
    from spliceanno.contract.hooks import hookimpl
    from spliceanno.contract.predictor import Predictor
    from spliceanno.outputs.track import Track

# onnxruntime reports to its maker unless this is set before it loads. Workers import this too.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Imported on first use, so that `spliceanno --help` loads no array library.
_HOMES = {
    "commands.annotate": ("Result", "annotate"),
    "commands.demo": ("demo",),
    "commands.evaluate": ("Evaluation", "evaluate"),
    "commands.extract": ("extract", "extract_batches"),
    "commands.plot": ("plot",),
    "commands.plugins": ("list_plugins", "load_model"),
    "commands.predict": ("predict", "predict_batches"),
    "commands.train": ("train",),
    "commands.variants": ("score_variants",),
    "contract.bases": ("A", "C", "G", "T", "N", "PAD", "kmers"),
    "contract.batch": ("Batch",),
    "contract.examples": ("Examples",),
    "contract.feature": ("Feature",),
    "contract.hooks": ("hookimpl",),
    "contract.predictor": ("Predictor",),
    "outputs.track": ("Track",),
}

__all__ = [
    "PAD",
    "A",
    "Batch",
    "C",
    "Evaluation",
    "Examples",
    "Feature",
    "G",
    "InputError",
    "N",
    "PluginError",
    "Predictor",
    "Result",
    "SpliceannoError",
    "T",
    "Track",
    "UsageError",
    "__version__",
    "annotate",
    "demo",
    "evaluate",
    "extract",
    "extract_batches",
    "hookimpl",
    "kmers",
    "list_plugins",
    "load_model",
    "plot",
    "predict",
    "predict_batches",
    "score_variants",
    "train",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"spliceanno.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'spliceanno' has no attribute {name!r}")
