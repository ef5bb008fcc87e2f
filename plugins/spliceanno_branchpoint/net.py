"""The human branchpoint model: a small 8-bit network, run by onnxruntime."""

from functools import partial
from pathlib import Path

import numpy as np

from spliceanno import Batch, Examples, N, UsageError, kmers
from spliceanno_branchpoint.base import MODELS
from spliceanno_branchpoint.motif import Ends
from spliceanno_branchpoint.motif_learning import from_labels
from spliceanno_branchpoint.strength import MotifHolder
from spliceanno_shared.arithmetic import logistic
from spliceanno_shared.networks import outputs_of, session_of, training_package

HEADS = ("all", "extra")
WORD = 6
WORD_STARTS = np.array([-7, -4, -1])
"""Each position is read as three words, which start this far from it."""
_FORMAT_1_BLOCK = 32


class BranchpointNet(MotifHolder):
    """A network over the intron's last 70 nt, distilled from larger ones."""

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
        with training_package(self):
            from spliceanno_branchpoint.training import (
                assistant,
                descent,
                labels,
                student,
                teachers,
            )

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
        parents = codes[labels.rows_with_u12(examples.batch, copies=20)]
        middle = assistant.assistant(parents, opinion, steps)
        self.table_, self.graph_ = student.student(
            parents, partial(descent.probabilities, middle), steps
        )
        self.motif = from_labels(Ends(examples.batch, len(self.offsets)), examples.labels)

    def predict(self, batch: Batch) -> np.ndarray:
        return self.probabilities(batch.window("acceptor", self.offsets.start, 0, clip=True))

    def probabilities(self, codes: np.ndarray) -> np.ndarray:
        if hasattr(self, "table_"):
            (flat,) = outputs_of(self.graph_, self.table_, words_of(codes))
            logits = flat.reshape(*codes.shape, flat.shape[1])
        else:
            logits = _logits_of_format_1(self.graph_, codes)
        if self.head >= logits.shape[-1]:
            raise UsageError("this model was trained without --extra, so it has no such head.")
        return logistic(logits[:, :, self.head])


def words_of(codes: np.ndarray) -> np.ndarray:
    """By intron, the words of one position after another."""
    margins = (-WORD_STARTS[0], WORD_STARTS[-1] + WORD - 1)
    words = kmers(np.pad(codes, ((0, 0), margins), constant_values=N), WORD)
    starts = np.arange(codes.shape[1])[:, None] + margins[0] + WORD_STARTS
    return words.take(starts.ravel(), axis=1)


def _logits_of_format_1(graph: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Such a file's network takes one-hot bases, always of the same number of introns."""
    session, one_hot = session_of(graph.tobytes()), np.eye(8, dtype=np.float32)
    blocks = np.resize(codes, (len(codes) // _FORMAT_1_BLOCK + 1, _FORMAT_1_BLOCK, codes.shape[1]))
    logits = [session.run(None, {"bases": one_hot[block[None]]})[0][0] for block in blocks]
    return np.concatenate(logits)[: len(codes)]
