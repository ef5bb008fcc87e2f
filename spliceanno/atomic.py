"""Files that appear whole or not at all, and never in the place of an input."""

import os
import re
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from spliceanno.errors import UsageError

_LONGEST_CHAIN_OF_LINKS = 40


def standard_output() -> BinaryIO:
    """Buffered whatever PYTHONUNBUFFERED says: a raw write may stop short without an error."""
    if sys.stdout is None:
        raise UsageError("standard output is closed, so the result has nowhere to go.")
    return open(sys.stdout.fileno(), "wb", closefd=False)


def refuse_to_overwrite(target: Path, inputs: Iterable[object]) -> None:
    file = _regular_file(target, standard=1)
    for source in inputs:
        if file and isinstance(source, str | Path) and _regular_file(source, standard=0) == file:
            raise UsageError(f"the output would replace the input {source}. Choose another place.")


def check_outputs(targets: Iterable[str | Path | None], inputs: Iterable[object]) -> None:
    """Say now, not after hours of work, that a file cannot or must not be written."""
    inputs, taken = list(inputs), set()
    for target in (Path(target) for target in targets if target is not None):
        refuse_to_overwrite(target, inputs)
        place = _place(target)
        if place in taken and place != _place(Path(os.devnull)):
            raise UsageError(f"two outputs would both go to {target}. Give each its own file.")
        taken.add(place)
        if is_stream(target):
            continue
        folder = next(parent for parent in target.absolute().parents if parent.exists())
        if target.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise UsageError(f"cannot write the file {target}. Choose another place.")


def is_stream(target: Path) -> bool:
    """`-`, an open descriptor, a device or a named pipe: something to write to, not to replace."""
    special = target.exists() and not (target.is_file() or target.is_dir())
    return special or _descriptor(target) is not None


@contextmanager
def writing(target: Path) -> Iterator[BinaryIO]:
    """A file that becomes `target` if the block succeeds; a stream is simply written to."""
    if is_stream(target):
        descriptor = _descriptor(target)
        with (
            standard_output()
            if descriptor == 1
            else open(target if descriptor is None else os.dup(descriptor), "wb")
        ) as stream:
            yield stream
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _descriptor(path: Path) -> int | None:
    """The number behind `-`, `/dev/stdout`, `/dev/fd/3` or a link to one of them."""
    if str(path) == "-":
        return 1
    for _ in range(_LONGEST_CHAIN_OF_LINKS):
        folder = os.path.realpath(path.parent)
        if re.fullmatch(rf"/dev/fd|/proc/{os.getpid()}(/task/\d+)?/fd", folder):
            return int(path.name) if path.name.isdigit() else None
        if not path.is_symlink():
            break
        path = Path(folder, path.readlink())
    return None


def _status(path: str | Path, standard: int) -> os.stat_result | None:
    try:
        return os.stat(standard if str(path) == "-" else path)
    except (OSError, ValueError):
        return None


def _regular_file(path: str | Path, standard: int) -> tuple[int, int] | None:
    status = _status(path, standard)
    return (status.st_dev, status.st_ino) if status and stat.S_ISREG(status.st_mode) else None


def _place(target: Path) -> object:
    """Equal for two names of one file. A terminal may take several outputs."""
    status, descriptor = _status(target, standard=1), _descriptor(target)
    if descriptor is not None and os.isatty(descriptor):
        return descriptor
    return (status.st_dev, status.st_ino) if status else target.resolve()
