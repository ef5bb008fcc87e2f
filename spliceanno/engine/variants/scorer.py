"""From a block of VCF records to every predictor's verdict on its alleles."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spliceanno.arrays import run_starts
from spliceanno.contract.batch import Scope
from spliceanno.contract.comparison import Comparison
from spliceanno.contract.edits import Edits
from spliceanno.contract.plugin import blamed
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import PredictorSpec, Registry
from spliceanno.contract.shapes import shape_of
from spliceanno.contract.sources import Spans
from spliceanno.engine.models import Models
from spliceanno.engine.variants.alleles import Alleles
from spliceanno.engine.variants.comparer import Comparer, Verdict
from spliceanno.engine.variants.reach import Reach
from spliceanno.errors import UsageError
from spliceanno.inputs.reference import Reference
from spliceanno.inputs.vcf import VariantBlock

_MOST_OUT_OF_ORDER = 2000
"""Records of a block; fewer touch too few loci to matter."""
_NO_LOCI = np.empty(0, np.int64)


@dataclass
class ScoredBlock:
    alleles: Alleles
    comparers: list[Comparer]
    verdicts: list[Verdict]
    edits: Edits
    edit_of: np.ndarray
    scope: Scope


def variant_models(registry: Registry, specs: Sequence[PredictorSpec]) -> Models:
    """Those named, or else the default predictors that say how to compare alleles."""
    defaults = [] if specs else registry.defaults(lambda plugin: plugin.comparison is not None)
    return Models(registry, specs or [plugin.name for plugin in defaults])


def comparisons_of(predictors: Sequence[Predictor], registry: Registry) -> list[Comparison]:
    """Each one's own, or that of its track's default predictor if that scores the same shape."""
    found, owners = [], dict[str, str]()
    for predictor in predictors:
        default = registry.default_of_track(predictor.track)
        is_alike = default and (default.element, default.anchor, bool(default.offsets)) == (
            predictor.element,
            predictor.anchor,
            bool(predictor.offsets),
        )
        kind = predictor.comparison or (default.comparison if default and is_alike else None)
        with blamed(predictor):
            found.append(comparison := (kind or Comparison)(predictor))
        for name in map(comparison.field_name, [*comparison.fields, comparison.details]):
            if name in owners:
                raise UsageError(f"{owners[name]} and {predictor.name} would both write {name}.")
            owners[name] = predictor.name
    return found


class AlleleScorer:
    """It indexes just the loci around each block; or all, once, if the `first` is unsorted."""

    def __init__(
        self,
        comparisons: Sequence[Comparison],
        reference: Reference,
        first: VariantBlock | None = None,
    ) -> None:
        self.reference, self._comparisons = reference, comparisons
        self._reaches = [
            Reach(c.predictor, reference.sample(shape_of(c.predictor).unit)) for c in comparisons
        ]
        self.holds_all = first is not None and _is_unsorted(first)
        self._loci = np.arange(len(reference.loci.first_rows) if self.holds_all else 0)
        self._comparers: list[Comparer] = []

    def comparers(self, loci: np.ndarray = _NO_LOCI) -> list[Comparer]:
        """One for each predictor, that knows these loci at least."""
        had_loci = len(self._loci) > 0
        if not np.isin(loci, self._loci).all():
            self._loci, self._comparers = loci, []
        if had_loci:
            gc.collect(1)  # the last block's arrays hang on a few cycles, too few to start one
        if not self._comparers:
            splicing = self.reference.splicing(self.reference.loci.take(self._loci))
            self._comparers = [
                Comparer(comparison, reach, splicing, self.reference.genome)
                for comparison, reach in zip(self._comparisons, self._reaches, strict=True)
            ]
        return self._comparers

    def score(self, block: VariantBlock) -> ScoredBlock:
        contig = self.reference.contig_numbers(block.contigs)[block.contig]
        alleles = Alleles(block, contig, self.reference.genome)
        _, start, end = alleles.placed
        margin = max(reach.margin for reach in self._reaches)
        comparers = self.comparers(self.reference.loci.near(start - margin, end + margin))
        near = [comparer.near(alleles) for comparer in comparers]
        rows = np.unique(np.concatenate([pairs.allele for both in near for pairs in both]))
        at_alleles = Spans(alleles.contig, alleles.start, alleles.end, alleles.start < 0).take(rows)
        held = (comparer.to_hold(pairs) for comparer, pairs in zip(comparers, near, strict=True))
        alleles.genome.hold(at_alleles, *held)
        alleles.check_refs(rows)

        faults = alleles.faults(np.ones(len(alleles), bool), takes_deletions=True)
        sound = rows[~np.any(list(faults.values()), axis=0)[rows]]
        edits, edit_of = alleles.edits(sound), np.full(len(alleles), -1)
        edit_of[sound] = np.arange(len(sound))
        scope = Scope(alleles.genome, "the annotation")
        verdicts = [
            comparer.verdict(alleles, pairs, edits, edit_of, scope)
            for comparer, pairs in zip(comparers, near, strict=True)
        ]
        return ScoredBlock(alleles, comparers, verdicts, edits, edit_of, scope)


def _is_unsorted(block: VariantBlock) -> bool:
    """So much that every block may touch most loci."""
    runs = np.count_nonzero(run_starts(block.contig))
    steps_back = np.count_nonzero(np.diff(block.start) < 0)
    return bool(max(runs, steps_back) - len(block.contigs) > _MOST_OUT_OF_ORDER)
