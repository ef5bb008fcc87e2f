"""What all branchpoint predictors share."""

from pathlib import Path

import numpy as np

from spliceanno import Batch, Predictor
from spliceanno_branchpoint.look import BranchpointLook
from spliceanno_branchpoint.loss import BranchpointLoss
from spliceanno_shared.spliceosomal import not_spliceosomal

MODELS = Path(__file__).parent / "models"


class BranchpointPredictor(Predictor):
    element = "intron"
    track = "branchpoints"
    so_type = "branch_site"
    offsets: range
    score_description = "Probability that the base is a branchpoint, given that its intron has one"
    look = BranchpointLook
    comparison = BranchpointLoss
    thread_safe = True

    def unscorable(self, batch: Batch) -> dict[str, np.ndarray]:
        return not_spliceosomal(batch) | super().unscorable(batch)
