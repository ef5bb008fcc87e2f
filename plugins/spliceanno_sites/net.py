"""The human splice-site model: two small 8-bit networks, run by onnxruntime."""

from pathlib import Path

import numpy as np

from spliceanno import Batch, Examples, kmers
from spliceanno_shared.networks import outputs_of, training_package
from spliceanno_sites.base import SitePredictor

WORD = 6
WINDOWS = {"acceptor": range(-98, 163), "donor": range(-162, 99)}


class SpliceSiteNet(SitePredictor):
    """A network over 160 nt of the exon and 96 of the intron, distilled from a per-base one."""

    name = "splice-site-net"
    learns_from = "exon"
    model_file = Path(__file__).parent / "models" / "splice-site-net.model"
    training_options = ("teacher_epochs", "student_passes", "checkpoints")
    windows = WINDOWS

    def __init__(
        self, teacher_epochs: float = 8, student_passes: int = 12, checkpoints: str | None = None
    ) -> None:
        if min(teacher_epochs, student_passes) <= 0:
            raise ValueError("the numbers must be above 0")
        self.teacher_epochs, self.student_passes = teacher_epochs, student_passes
        self.checkpoints = Path(checkpoints) if checkpoints else None

    def fit(self, examples: Examples) -> None:
        with training_package(self):
            from spliceanno_sites.training import stream, student, teacher

        batches: list[Batch] = [examples.batch, *filter(None, [examples.extra])]
        records = stream.records_of(batches)
        taught = teacher.teacher(records, self.teacher_epochs, self.checkpoints)
        for kind, (table, graph) in student.students(records, taught, self.student_passes).items():
            setattr(self, f"{kind}_table_", table)
            setattr(self, f"{kind}_graph_", graph)

    def values(self, kind: str, codes: np.ndarray) -> dict[str, np.ndarray]:
        """`summary` is the network's last layer, in bytes, for other models to build on."""
        table, graph = (getattr(self, f"{kind}_{part}_") for part in ("table", "graph"))
        logit, summary = outputs_of(graph, table, kmers(codes, WORD))
        return {"logit": logit[:, 0], "summary": summary}
