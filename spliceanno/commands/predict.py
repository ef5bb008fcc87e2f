"""`predict`: intron sequences in, scores out."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import joined_bytes
from spliceanno.commands.arguments import check_range, listed
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import Options, PluginSpec, PredictorSpec, Registry
from spliceanno.engine.executors import one_thread_each, thread_count
from spliceanno.engine.lineup import intron_predictor, usable_threads
from spliceanno.engine.scoring import best_sites, count_reasons, letters, score_in_batches
from spliceanno.engine.summary import log_models, reasons
from spliceanno.errors import InputError
from spliceanno.inputs.lines import map_in_threads
from spliceanno.inputs.records import NOT_A_BASE, Records, read_fasta
from spliceanno.outputs.cells import significant
from spliceanno.outputs.track import Track

Sequences = str | Path | Iterable[str] | Mapping[str, str]
_SEQUENCES_AT_ONCE = 8192

log = logging.getLogger("spliceanno")


def predict(
    sequences: Sequences,
    predictor: PredictorSpec | None = None,
    *,
    min_score: float | None = None,
    plugins: PluginSpec | Iterable[PluginSpec] = (),
    options: Options | None = None,
    threads: int | None = None,
) -> Track:
    """Score introns, each written 5' to 3' and ending at its 3' splice site.

    `sequences` is a FASTA file, one sequence, a list (ids count from 0) or a dict by id.
    """
    batches = predict_batches(
        sequences, predictor, min_score=min_score, plugins=plugins, options=options, threads=threads
    )
    return Track(pa.concat_tables(batch.to_arrow() for batch in batches))


def predict_batches(
    sequences: Sequences,
    predictor: PredictorSpec | None = None,
    *,
    min_score: float | None = None,
    plugins: PluginSpec | Iterable[PluginSpec] = (),
    options: Options | None = None,
    threads: int | None = None,
) -> Iterator[Track]:
    """Like `predict`, a few thousand sequences at a time, in flat memory."""
    check_range("min_score", min_score, 0, 1)
    registry = Registry(listed(plugins), options)
    if not (plugins or options) and predictor in (None, *registry.names(Predictor)):
        model = _installed(predictor)
    else:
        model = intron_predictor(registry, predictor)
    log_models([model])
    blocks = _blocks(sequences)
    ahead = list(islice(blocks, 2))
    threads = usable_threads(model, thread_count(threads)) if len(ahead) > 1 else 1
    skipped: Counter[str] = Counter()
    work = partial(_score_block, model, model.threshold if min_score is None else min_score)
    with one_thread_each():
        for table, unscored in map_in_threads(work, chain(ahead, blocks), threads):
            skipped += unscored
            yield Track(table)
    if skipped:
        log.warning("%d sequences have no row%s", skipped.total(), reasons(skipped))


@cache
def _installed(name: str | None) -> Predictor:
    """Kept, so that scoring one sequence at a time does not load the model each time."""
    return intron_predictor(Registry(), name)


def _blocks(sequences: Sequences) -> Iterator[tuple[pa.Array, pa.Array]]:
    if isinstance(sequences, str) and re.fullmatch("(?i)[ACGTUN]+", sequences):
        sequences = sequences if os.path.exists(sequences) else [sequences]
    if isinstance(sequences, str | Path):
        yield from read_fasta(sequences)
        return
    pairs = iter(sequences.items() if isinstance(sequences, Mapping) else enumerate(sequences))
    block = list(islice(pairs, _SEQUENCES_AT_ONCE))
    while True:
        ids = pa.array([str(name) for name, _ in block], pa.string())
        texts = pa.array([str(text).strip() for _, text in block], pa.string())
        if re.search(NOT_A_BASE.encode(), joined_bytes(texts)):
            name = ids.filter(pc.match_substring_regex(texts, NOT_A_BASE))[0]
            raise InputError(f"sequence {name} holds characters that are not bases.")
        yield ids, texts
        if not (block := list(islice(pairs, _SEQUENCES_AT_ONCE))):
            return


def _score_block(
    predictor: Predictor, min_score: float, block: tuple[pa.Array, pa.Array]
) -> tuple[pa.Table, Counter[str]]:
    ids, sequences = block
    records = Records(sequences, "an intron sequence")
    scored = score_in_batches(
        predictor, records.batch("intron", np.zeros(len(ids), np.int64), records.lengths, {})
    )
    if predictor.offsets is None:
        table = pa.table({"id": ids, "score": significant(scored.scores)}).filter(
            scored.scores >= 0
        )
    else:
        sites = best_sites(scored, predictor.offsets, min_score)
        columns = {"id": ids.take(sites.row), "position": records.lengths[sites.row] + sites.offset}
        columns |= {"offset": sites.offset, "base": letters(sites.base)}
        table = pa.table(columns | {"score": sites.score, "rank": sites.rank})
    return table, count_reasons(scored.reason)
