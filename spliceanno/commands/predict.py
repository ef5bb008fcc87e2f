"""`predict`: intron sequences in, scores out."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import joined_bytes
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import PredictorSpec, Registry
from spliceanno.contract.scoring import scores_of
from spliceanno.contract.shapes import shape_of
from spliceanno.engine.executors import one_thread_each
from spliceanno.engine.models import Models, is_thread_safe
from spliceanno.engine.summary import log_models, reasons
from spliceanno.engine.track_rows import own_columns
from spliceanno.errors import InputError, UsageError
from spliceanno.inputs.lines import map_in_threads
from spliceanno.inputs.records import NOT_A_BASE, Records, read_fasta
from spliceanno.outputs.track import Track
from spliceanno.settings import Cores, Plugins, check_range, with_settings

Sequences = str | Path | Iterable[str] | Mapping[str, str]
_SEQUENCES_AT_ONCE = 8192

log = logging.getLogger("spliceanno")


def predict(sequences: Sequences, predictor: PredictorSpec | None = None, **options: Any) -> Track:
    """Score introns, each written 5' to 3' and ending at its 3' splice site.

    `sequences` is a FASTA file, one sequence, a list (ids count from 0) or a dict by id.
    The options are those of `predict_batches`.
    """
    batches = predict_batches(sequences, predictor, **options)
    return Track(pa.concat_tables(batch.to_arrow() for batch in batches))


@with_settings
def predict_batches(
    sequences: Sequences,
    predictor: PredictorSpec | None = None,
    *,
    min_score: float | None = None,
    extensions: Plugins,
    cores: Cores,
) -> Iterator[Track]:
    """Like `predict`, a few thousand sequences at a time, in flat memory."""
    registry = Registry(extensions.plugins, extensions.options)
    if extensions == Plugins() and predictor in (None, *registry.names(Predictor)):
        model = _installed(predictor)
    else:
        model = _intron_predictor(registry, predictor)
    if model.score_range is None:
        check_range("min_score", min_score, 0, 1)
    log_models([model])
    blocks = _blocks(sequences)
    ahead = list(islice(blocks, 2))
    threads = cores.count if len(ahead) > 1 and is_thread_safe(model) else 1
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
    return _intron_predictor(Registry(), name)


def _intron_predictor(registry: Registry, spec: PredictorSpec | None) -> Predictor:
    spec = spec or registry.defaults(lambda plugin: plugin.element == "intron")[0].name
    (predictor,) = Models(registry, [spec]).chosen()
    if predictor.element != "intron" or not shape_of(predictor).has_rows:
        raise UsageError(f"predictor {predictor.name!r} needs a genome: use `spliceanno annotate`.")
    return predictor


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
    batch = Records(sequences, "an intron sequence").introns()
    scores = scores_of(predictor, batch, ["score"])
    rows = shape_of(predictor).rows(batch, scores.score, min_score)
    columns = {"id": ids.take(rows.element)}
    if rows.offset is not None:
        columns |= {"position": rows.start, "offset": rows.offset, "base": rows.columns["base"]}
    return pa.table(columns | rows.columns | own_columns(predictor, batch, rows)), scores.skipped()
