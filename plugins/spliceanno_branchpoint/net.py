"""The default branchpoint model: a small 8-bit network, run by onnxruntime."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from spliceanno import Batch, Examples, InputError, UsageError
from spliceanno_branchpoint.base import MODELS, BranchpointPredictor

BLOCK = 32
"""Always this many introns per call, so that a score never depends on its batch."""
HEADS = ("all", "extra")
_ONE_HOT = np.eye(8, dtype=np.float32)


class BranchpointNet(BranchpointPredictor):
    """A convolutional network over the intron's last 70 nt, distilled from larger ones."""

    name = "branchpoint-net"
    offsets: range = range(-70, 0)
    model_file = MODELS / "branchpoint-net.model"
    default = True
    training_options = ("teachers", "teacher_epochs", "student_epochs", "checkpoints")

    def __init__(
        self,
        head: str = "all",
        teachers: int = 4,
        teacher_epochs: float = 12,
        student_epochs: float = 40,
        checkpoints: str | None = None,
    ) -> None:
        if head not in HEADS or min(teachers, teacher_epochs, student_epochs) <= 0:
            raise ValueError("head must be `all` or `extra`, and the numbers above 0")
        self.head, self.teachers = HEADS.index(head), teachers
        self.teacher_epochs, self.student_epochs = teacher_epochs, student_epochs
        self.checkpoints = Path(checkpoints) if checkpoints else None

    def fit(self, examples: Examples) -> None:
        try:
            import torch

            from spliceanno_branchpoint.training import descent, export, labels, student, teachers
        except ImportError as error:
            raise UsageError(
                f"training {self.name} needs {error.name}: install spliceanno's `train` extra."
            ) from error

        torch.set_num_threads(self.threads)
        codes, targets = labels.head_labels(examples, self.offsets)
        heads = 1 if examples.extra is None else 2
        rows = labels.rows_with_u12(examples.batch, copies=4)
        panel = [
            teachers.teacher(
                number, codes[rows], targets[rows], self.teacher_epochs, self.checkpoints
            )
            for number in range(self.teachers)
        ]

        def opinion(sequences: np.ndarray) -> np.ndarray:
            return np.mean([descent.probabilities(t, sequences)[:, :heads] for t in panel], axis=0)

        steps = max(int(self.student_epochs * len(codes) / descent.BATCH), 1)
        network = student.student(
            codes[labels.rows_with_u12(examples.batch, copies=20)], opinion, steps
        )
        samples = _blocks(np.random.default_rng(0).permutation(codes)[: 200 * BLOCK])
        graph = export.quantised(export.float_graph(network, BLOCK), list(map(_one_hot, samples)))
        self.graph_ = np.frombuffer(graph, np.uint8)

    def predict(self, batch: Batch) -> np.ndarray:
        session = _session(self.graph_.tobytes())
        if self.head >= session.get_outputs()[0].shape[-1]:
            raise UsageError("this model was trained without --extra, so it has no such head.")
        blocks = _blocks(batch.window("acceptor", self.offsets.start, self.offsets.stop, clip=True))
        logits = np.empty(blocks.shape, np.float32)
        for number, block in enumerate(blocks):
            logits[number] = session.run(None, {"bases": _one_hot(block)})[0][0, :, :, self.head]
        logits = logits.reshape(-1, len(self.offsets))[: len(batch)]
        return 1 / (1 + np.exp(-np.maximum(logits, -50)))


def _blocks(codes: np.ndarray) -> np.ndarray:
    count = -(-len(codes) // BLOCK)
    return np.resize(codes, (count, BLOCK, codes.shape[1]))


def _one_hot(block: np.ndarray) -> np.ndarray:
    return _ONE_HOT.take(block[None], axis=0)


@lru_cache(maxsize=4)
def _session(graph: bytes) -> Any:
    # ONNX names a tensor's outside file under this key, which no encoding can disguise.
    if b"location" in graph:
        raise InputError("its network reads another file, and a model file must hold everything.")
    try:
        import onnxruntime
    except ImportError as error:
        raise UsageError(
            "branchpoint-net needs onnxruntime, which has no wheel for this Python yet. "
            "Try `pip install onnxruntime`, or use Python 3.14, or pass -p branchpoint-lrem."
        ) from error
    onnxruntime.disable_telemetry_events()  # in case a program loaded it before spliceanno
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
