"""One allele: the reference above, the variant below."""

from collections.abc import Sequence

import numpy as np

from spliceanno.contract.bases import decode
from spliceanno.contract.change import Change
from spliceanno.contract.comparison import Comparison
from spliceanno.contract.plugin import blamed
from spliceanno.engine import facts
from spliceanno.engine.variants.comparer import Comparer, Verdict
from spliceanno.engine.variants.scorer import AlleleScorer, ScoredBlock
from spliceanno.errors import UsageError
from spliceanno.inputs.reference import Reference
from spliceanno.inputs.typed_variants import HEADER, records_of
from spliceanno.inputs.vcf import VariantBlock
from spliceanno.pictures.panels import EDIT, EXON, Panel, bases_panel


def allele_panels(
    comparisons: Sequence[Comparison], reference: Reference, name: str
) -> list[Panel]:
    """Two panels, from a predictor of alleles; or else for each one that has a score for it."""
    block = VariantBlock(records_of([name], reference), HEADER)
    scored = AlleleScorer(comparisons, reference).score(block)
    pairs = [
        p for p in zip(scored.verdicts, scored.comparers, strict=True) if p[0].counts["scored"]
    ]
    pairs = [pair for pair in pairs if not pair[1].reach.shape.has_rows] or pairs
    panels = [panel for pair in pairs for panel in _panels(scored, *pair, name)]
    if not panels:
        why = ", ".join(dict.fromkeys(reason for v in scored.verdicts for reason in v.counts))
        raise UsageError(f"variant {name} has no score to draw: {why}.")
    return panels


def _panels(scored: ScoredBlock, verdict: Verdict, comparer: Comparer, name: str) -> list[Panel]:
    comparison = comparer.comparison
    entry = verdict.entry[verdict.speaker[:1]]
    change = Change(
        comparer.listing.batch(scored.scope).take(entry), scored.edits.take(scored.edit_of[:1])
    )
    with blamed(comparison.predictor):
        site, offsets, before, after = comparison.close_up(change)
    start, stop, growth = (int(value[0]) for value in change.stretch(site))
    # After the edit, the splice site is still at 0.
    edited = (start - growth, stop) if stop <= 0 and start < 0 else (start, stop + growth)
    place = facts.fact(site, change, comparer.listing.table.take(entry))[0]
    genes = ", ".join(comparer.listing.table["genes"][entry[0]].as_py())
    values = (f"{field} {_shown(values[0].as_py())}" for field, values in verdict.fields.items())

    def panel(
        title: str, is_after: bool, scores: dict[str, np.ndarray], edit: tuple[int, int]
    ) -> Panel:
        batch = change.after if is_after else change.before
        bases = decode(batch.window(site, offsets.start, offsets.stop)[0]).decode()
        exon_length = int(batch.length[0]) if batch.element == "exon" else len(offsets)
        exon = (0, exon_length - 1) if site == "acceptor" else (-exon_length, -1)
        shaded = [(*exon, EXON), (edit[0], edit[1] - 1, EDIT)]
        return bases_panel(title, offsets, bases, scores, f"offset from the {site} {place}", shaded)

    return [
        panel(f"{genes}: reference", False, before, (start, stop)),
        panel(f"{name}: {', '.join(values)}", True, after, edited),
    ]


def _shown(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, float) else str(value)
