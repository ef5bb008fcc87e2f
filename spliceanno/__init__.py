"""Splicing annotation by plugins, from a genome and its gene models to browser tracks."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from spliceanno.errors import InputError, PluginError, SpliceannoError, UsageError
from spliceanno.version import __version__

if TYPE_CHECKING:
    from spliceanno.commands.annotate import annotate
    from spliceanno.commands.demo import demo
    from spliceanno.commands.evaluate import Evaluation, evaluate
    from spliceanno.commands.extract import extract, extract_batches
    from spliceanno.commands.plot import plot
    from spliceanno.commands.plugins import describe_plugin, list_plugins, load_model
    from spliceanno.commands.predict import predict, predict_batches
    from spliceanno.commands.train import train
    from spliceanno.commands.variants import score_variants
    from spliceanno.contract.bases import PAD, A, C, G, N, T, kmers
    from spliceanno.contract.batch import Batch
    from spliceanno.contract.change import Change
    from spliceanno.contract.columns import Column
    from spliceanno.contract.comparison import Comparison
    from spliceanno.contract.estimator_predictor import EstimatorPredictor
    from spliceanno.contract.examples import Examples
    from spliceanno.contract.feature import Feature
    from spliceanno.contract.hooks import hookimpl
    from spliceanno.contract.look import CloseUp, Look
    from spliceanno.contract.predictor import Predictor
    from spliceanno.contract.sample import Sample
    from spliceanno.outputs.track import Result, Track

# onnxruntime reports to its maker unless this is set before it loads. Workers import this too.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Imported on first use, so that `spliceanno --help` loads no array library.
_HOMES = {
    "commands.annotate": ("annotate",),
    "commands.demo": ("demo",),
    "commands.evaluate": ("Evaluation", "evaluate"),
    "commands.extract": ("extract", "extract_batches"),
    "commands.plot": ("plot",),
    "commands.plugins": ("describe_plugin", "list_plugins", "load_model"),
    "commands.predict": ("predict", "predict_batches"),
    "commands.train": ("train",),
    "commands.variants": ("score_variants",),
    "contract.bases": ("PAD", "A", "C", "G", "N", "T", "kmers"),
    "contract.batch": ("Batch",),
    "contract.change": ("Change",),
    "contract.columns": ("Column",),
    "contract.comparison": ("Comparison",),
    "contract.estimator_predictor": ("EstimatorPredictor",),
    "contract.examples": ("Examples",),
    "contract.feature": ("Feature",),
    "contract.hooks": ("hookimpl",),
    "contract.look": ("CloseUp", "Look"),
    "contract.predictor": ("Predictor",),
    "contract.sample": ("Sample",),
    "outputs.track": ("Result", "Track"),
}

__all__ = [
    "PAD",
    "A",
    "Batch",
    "C",
    "Change",
    "CloseUp",
    "Column",
    "Comparison",
    "EstimatorPredictor",
    "Evaluation",
    "Examples",
    "Feature",
    "G",
    "InputError",
    "Look",
    "N",
    "PluginError",
    "Predictor",
    "Result",
    "Sample",
    "SpliceannoError",
    "T",
    "Track",
    "UsageError",
    "__version__",
    "annotate",
    "demo",
    "describe_plugin",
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
