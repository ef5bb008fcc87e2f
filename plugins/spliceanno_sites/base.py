"""What all splice-site predictors share."""

from collections.abc import Mapping

import numpy as np

from spliceanno import Batch, Column, Look, N, Predictor, Track
from spliceanno_shared.arithmetic import logistic
from spliceanno_shared.spliceosomal import not_spliceosomal

SITES = ("acceptor", "donor")
_LISTED = 100


class SiteLook(Look):
    listed = ("donor_dinucleotide", "acceptor_dinucleotide", "donor_score", "acceptor_score")

    def notable(self, track: Track) -> dict[str, np.ndarray]:
        scores = [track[f"{site}_score"] for site in SITES]
        order = np.lexsort((np.fmax(*scores), np.fmin(*scores)))
        order = order[np.fmin(*scores)[order] < 0.5]
        if "intron_type" in track.columns:  # a learnt model has seen too few of them
            order = order[track["intron_type"][order] != "U12"]
        return {"The least plausible introns": order[:_LISTED]}


class SitePredictor(Predictor):
    element = "site"
    track = None
    score_description = "How much the place looks like a real splice site, from 0 to 1"
    columns = (
        Column("score", float, "How much the {site} looks like a real splice site, from 0 to 1"),
    )
    look = SiteLook
    thread_safe = True
    windows: Mapping[str, range]
    """By kind of site, the bases that it reads."""

    def values(self, kind: str, codes: np.ndarray) -> dict[str, np.ndarray]:
        """`logit`, and whatever else it tells of sites with these windows."""
        raise NotImplementedError

    def predict(self, batch: Batch) -> dict[str, np.ndarray]:
        is_donor, parts = batch.column("is_donor") == 1, []
        for kind, rows in zip(SITES, (~is_donor, is_donor), strict=True):
            window = self.windows[kind]
            codes = batch.take(rows).window("site", window.start, window.stop, lenient=True)
            parts.append(self.values(kind, codes))
        place = np.argsort(np.argsort(is_donor, kind="stable"))
        found = {name: np.concatenate([part[name] for part in parts])[place] for name in parts[0]}
        return found | {"score": logistic(found["logit"].astype(float))}

    def unscorable(self, batch: Batch) -> dict[str, np.ndarray]:
        is_unknown = (batch.window("site", -6, 6, lenient=True) == N).sum(axis=1) > 6
        return not_spliceosomal(batch) | {"unknown_bases": is_unknown}
