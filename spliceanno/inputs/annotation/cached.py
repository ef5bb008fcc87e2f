"""A large annotation is parsed once, and then comes from the cache."""

import hashlib
import json
import logging
import os
from collections.abc import Sequence
from logging.handlers import BufferingHandler
from pathlib import Path

import pyarrow as pa

from spliceanno import cache
from spliceanno.inputs.annotation.reader import Annotation, read_annotation
from spliceanno.settings import PathLike

SMALLEST_CACHED = 1 << 20
_TABLE, _FACTS = "transcripts.arrow", "facts.json"

log = logging.getLogger("spliceanno")


def cached_annotation(path: PathLike, traits: Sequence[str], threads: int) -> Annotation:
    if not os.path.isfile(path) or os.path.getsize(path) < SMALLEST_CACHED:
        return read_annotation(path, traits, threads)
    fresh: list[Annotation] = []

    def derive(folder: Path) -> None:
        log.addHandler(heard := BufferingHandler(1000))
        try:
            fresh.append(read_annotation(path, traits, threads))
        finally:
            log.removeHandler(heard)
        facts = dict(vars(fresh[0]))
        table = facts.pop("transcripts")
        with pa.ipc.new_file(folder / _TABLE, table.schema) as file:
            file.write(table)
        facts["warnings"] = [r.getMessage() for r in heard.buffer if r.levelno >= logging.WARNING]
        (folder / _FACTS).write_text(json.dumps(facts))

    try:
        entry = cache.entry("annotation", Path(path), derive, repr((_reader_code(), [*traits])))
    except OSError:  # the cache saves time, and a full or read-only one must not cost the run
        return fresh[0] if fresh else read_annotation(path, traits, threads)
    if fresh:
        return fresh[0]
    facts = json.loads((entry.folder / _FACTS).read_text())
    for warning in facts.pop("warnings"):
        log.warning("%s", warning)
    return Annotation(
        pa.ipc.open_file(pa.memory_map(str(entry.folder / _TABLE))).read_all(), **facts
    )


def _reader_code() -> str:
    """So that no release is served what another one read."""
    inputs = Path(__file__).parent.parent
    files = sorted([*inputs.glob("*.py"), *inputs.glob("annotation/*.py")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
