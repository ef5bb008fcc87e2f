"""From a block of VCF records to every predictor's verdict on its alleles."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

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
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.reference import Reference
from spliceanno.inputs.vcf import VariantBlock


@dataclass
class ScoredBlock:
    alleles: Alleles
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
    """Given `only`, all the records that will come, it indexes just the loci around them."""

    def __init__(
        self,
        comparisons: Sequence[Comparison],
        reference: Reference,
        only: VariantBlock | None = None,
    ) -> None:
        self.reference, self._local = reference, threading.local()
        reaches = [
            Reach(c.predictor, reference.sample(shape_of(c.predictor).unit)) for c in comparisons
        ]
        loci = None
        if only is not None:
            alleles, margin = self._alleles(only), max(reach.margin for reach in reaches)
            loci = reference.loci.near(alleles.contig, alleles.start - margin, alleles.end + margin)
        splicing = reference.splicing(loci)
        self.comparers = [
            Comparer(comparison, reach, splicing, reference.genome)
            for comparison, reach in zip(comparisons, reaches, strict=True)
        ]

    def score(self, block: VariantBlock) -> ScoredBlock:
        alleles = self._alleles(block)
        near = [comparer.near(alleles) for comparer in self.comparers]
        rows = np.unique(np.concatenate([pairs.allele for both in near for pairs in both]))
        at_alleles = Spans(alleles.contig, alleles.start, alleles.end, alleles.start < 0).take(rows)
        held = (
            comparer.to_hold(pairs) for comparer, pairs in zip(self.comparers, near, strict=True)
        )
        alleles.genome.hold(at_alleles, *held)
        alleles.check_refs(rows)

        faults = alleles.faults(np.ones(len(alleles), bool), takes_deletions=True)
        sound = rows[~np.any(list(faults.values()), axis=0)[rows]]
        edits, edit_of = alleles.edits(sound), np.full(len(alleles), -1)
        edit_of[sound] = np.arange(len(sound))
        scope = Scope(alleles.genome, "the annotation")
        verdicts = [
            comparer.verdict(alleles, pairs, edits, edit_of, scope)
            for comparer, pairs in zip(self.comparers, near, strict=True)
        ]
        return ScoredBlock(alleles, verdicts, edits, edit_of, scope)

    def _alleles(self, block: VariantBlock) -> Alleles:
        if not hasattr(self._local, "genome"):  # a file handle per thread
            self._local.genome = Genome(self.reference.genome.indexed)
        contig = self.reference.contig_numbers(block.contigs)[block.contig]
        return Alleles(block, contig, self._local.genome)
