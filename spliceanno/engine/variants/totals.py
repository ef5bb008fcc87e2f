"""What became of all the records of a VCF."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple, Self

from spliceanno.engine.summary import reasons
from spliceanno.engine.variants.comparer import Comparer
from spliceanno.engine.variants.scorer import ScoredBlock
from spliceanno.errors import InputError
from spliceanno.inputs.contigs import match_contigs
from spliceanno.inputs.reference import Reference
from spliceanno.settings import PathLike

WRONG_BUILD_SHARE = 0.4
"""Another build gives about 0.75."""
WRONG_BUILD_RECORDS = 5
_ENOUGH_TO_STOP_EARLY = 1000

log = logging.getLogger("spliceanno")


class BlockTally(NamedTuple):
    lines: int
    records: int
    refs_checked: int
    refs_wrong: int
    fates: list[Counter[str]]
    contigs: list[str]

    @classmethod
    def of(cls, scored: ScoredBlock) -> Self:
        alleles, block = scored.alleles, scored.alleles.block
        refs = alleles.refs_checked, int(alleles.ref_differs.sum())
        fates = [verdict.counts for verdict in scored.verdicts]
        return cls(len(block.lines), len(block.rows), *refs, fates, block.contigs)


@dataclass
class Totals:
    vcf: PathLike
    reference: Reference
    build_check: bool
    lines: int
    records: int = 0
    refs_checked: int = 0
    refs_wrong: int = 0
    fates: list[Counter[str]] = field(default_factory=list)
    """By predictor."""
    contigs: dict[str, None] = field(default_factory=dict)

    def add(self, tally: BlockTally) -> None:
        self.lines += tally.lines
        self.records += tally.records
        self.refs_checked += tally.refs_checked
        self.refs_wrong += tally.refs_wrong
        both = zip_longest(self.fates, tally.fates, fillvalue=Counter[str]())
        self.fates = [so_far + new for so_far, new in both]
        self.contigs |= dict.fromkeys(tally.contigs)
        if self.refs_checked >= _ENOUGH_TO_STOP_EARLY:
            self._check_build()

    def summary(self, comparers: Sequence[Comparer]) -> dict[str, Any]:
        """`scored` and `skipped` are the first predictor's."""
        self._check_build()
        _, missing = match_contigs(
            self.contigs, self.reference.names, self.reference.genome, self.vcf
        )
        if self.refs_wrong:
            log.warning(
                "REF is not the genome's in %d of %d checked records",
                self.refs_wrong,
                self.refs_checked,
            )
        if malformed := self.fates[0]["malformed_allele"]:
            log.warning(
                "%d alleles are neither bases nor symbols, and pass through unscored", malformed
            )
        by_field = self._by_field(comparers)
        return (
            {"records": self.records, "alleles": self.fates[0].total()}
            | next(iter(by_field.values()))
            | {"fields": by_field, "refs_checked": self.refs_checked, "refs_wrong": self.refs_wrong}
            | {"contigs_missing": missing, "annotation": self.reference.summary}
        )

    def log(self, comparers: Sequence[Comparer]) -> None:
        for name, counts in self._by_field(comparers).items():
            scored = f"{counts['scored']:,} of {self.fates[0].total():,} alleles scored"
            log.info(
                "%s: %s, in %s records%s",
                name,
                scored,
                f"{self.records:,}",
                reasons(counts["skipped"]),
            )

    def _by_field(self, comparers: Sequence[Comparer]) -> dict[str, dict[str, Any]]:
        return {
            comparer.comparison.field_name(next(iter(comparer.comparison.fields))): {
                "scored": fates["scored"],
                "skipped": {name: n for name, n in sorted(fates.items()) if name != "scored"},
            }
            for comparer, fates in zip(comparers, self.fates, strict=True)
        }

    def _check_build(self) -> None:
        too_many = max(WRONG_BUILD_RECORDS, WRONG_BUILD_SHARE * self.refs_checked)
        if self.build_check and self.refs_wrong >= too_many:
            raise InputError(
                f"REF differs from {self.reference.genome.given} in {self.refs_wrong:,} of "
                f"{self.refs_checked:,} checked records of {self.vcf}. "
                "Use the build that the variants were called on."
            )
