"""Files that appear whole or not at all."""

import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from spliceanno.errors import UsageError


def refuse_to_overwrite(target: Path, inputs: Iterable[object]) -> None:
    for source in inputs:
        is_file = isinstance(source, str | Path) and os.path.isfile(source)
        if is_file and target.exists() and target.samefile(str(source)):
            raise UsageError(f"the output would replace the input {source}. Choose another place.")


def standard_output() -> BinaryIO:
    """Buffered whatever PYTHONUNBUFFERED says: a raw write may stop short without an error."""
    return open(sys.stdout.fileno(), "wb", closefd=False)


def check_output(target: Path, inputs: Iterable[object]) -> None:
    """Say now, not after hours of work, that a file cannot or must not be written."""
    refuse_to_overwrite(target, inputs)
    if target.exists() and not (target.is_file() or target.is_dir()):
        return
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    if target.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UsageError(f"cannot write the file {target}. Choose another place.")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes `target` if the block succeeds."""
    if target.exists() and not target.is_file():
        yield target  # a device or a named pipe must stay what it is
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
