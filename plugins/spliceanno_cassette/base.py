"""What the cassette features and predictors share."""

from pathlib import Path

import numpy as np

from spliceanno import Batch, Feature, Predictor, Sample, kmers
from spliceanno_cassette.look import CassetteLook
from spliceanno_shared.likeness import verdict_on
from spliceanno_shared.perceptrons import Scaled

MODELS = Path(__file__).parent / "models"
FLANK = 80
_RANKING = "A ranking by a human model, and no probability here: higher is more often skipped"


class ExonFeature(Feature):
    element = "exon"
    thread_safe = True


class CassettePredictor(Scaled):
    element = "exon"
    track = "cassette_exons"
    classes = ("constitutive", "cassette")
    calls_need_cds = True
    shows = ("splice-site-auto", "upstream_branchpoint", "ag_exclusion_zone", "skipping_effect")
    look = CassetteLook
    thread_safe = True
    only_ranks_: bool | np.ndarray = False
    has_real_shares_: bool | np.ndarray = False
    """Else it was trained as if both classes were equally common."""

    @property
    def gives_calls(self) -> bool:  # type: ignore[override]
        return not self.only_ranks_

    @property
    def score_description(self) -> str:  # type: ignore[override]
        if self.only_ranks_:
            return _RANKING
        among = "" if self.has_real_shares_ else ", among equally many of each class"
        return f"Probability of a cassette exon{among}"

    def adapt(self, sample: Sample) -> Predictor:
        if str(self.about.get("species")).lower() == "human":
            verdict = verdict_on(sample)
            if not verdict.is_human:
                self.only_ranks_ = True
                self.about["decision"] = verdict.decision(
                    "the human model's score only ranks exons here, so there are no calls"
                )
        return self


def upstream(batch: Batch) -> np.ndarray:
    return batch.window("acceptor", -FLANK, 0)


def downstream(batch: Batch) -> np.ndarray:
    return batch.window("donor", 0, FLANK)


def exon_words(batch: Batch, k: int) -> np.ndarray:
    """The k-mer that starts at each exon base; `4**k` where it would run past the exon's end."""
    return batch.cached(_exon_words, k)


def _exon_words(batch: Batch, k: int) -> np.ndarray:
    codes, offsets = batch.sequences()
    words = kmers(np.append(codes, np.zeros(k - 1, np.uint8)), k)
    words[np.maximum(offsets[1:, None] - np.arange(1, k), offsets[:-1, None])] = 4**k
    return words


def exon_of_base(batch: Batch, times: int = 1) -> np.ndarray:
    return np.repeat(np.arange(len(batch)) * times, batch.length)
