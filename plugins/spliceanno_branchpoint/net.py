"""The human branchpoint model: a small 8-bit network, run by onnxruntime."""

from pathlib import Path

import numpy as np

from spliceanno import Batch, Examples, UsageError
from spliceanno_branchpoint.base import MODELS
from spliceanno_branchpoint.motif import Ends
from spliceanno_branchpoint.motif_learning import from_labels
from spliceanno_branchpoint.strength import MotifHolder
from spliceanno_shared.arithmetic import logistic
from spliceanno_shared.networks import blocks_of, session_of

BLOCK = 32
HEADS = ("all", "extra")
_ONE_HOT = np.eye(8, dtype=np.float32)


class BranchpointNet(MotifHolder):
    """A convolutional network over the intron's last 70 nt, distilled from larger ones."""

    name = "branchpoint-net"
    offsets: range = range(-70, 0)
    model_file = MODELS / "branchpoint-net.model"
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
        samples = blocks_of(np.random.default_rng(0).permutation(codes)[: 200 * BLOCK], BLOCK)
        graph = export.quantised(export.float_graph(network, BLOCK), list(map(_one_hot, samples)))
        self.graph_ = np.frombuffer(graph, np.uint8)
        self.motif = from_labels(Ends(examples.batch, len(self.offsets)), examples.labels)

    def predict(self, batch: Batch) -> np.ndarray:
        return self.probabilities(batch.window("acceptor", self.offsets.start, 0, clip=True))

    def probabilities(self, codes: np.ndarray) -> np.ndarray:
        session = session_of(self.graph_.tobytes())
        if self.head >= session.get_outputs()[0].shape[-1]:
            raise UsageError("this model was trained without --extra, so it has no such head.")
        blocks = blocks_of(codes, BLOCK)
        logits = np.empty(blocks.shape, np.float32)
        for number, block in enumerate(blocks):
            logits[number] = session.run(None, {"bases": _one_hot(block)})[0][0, :, :, self.head]
        return logistic(logits.reshape(-1, len(self.offsets))[: len(codes)])


def _one_hot(block: np.ndarray) -> np.ndarray:
    return _ONE_HOT.take(block[None], axis=0)
