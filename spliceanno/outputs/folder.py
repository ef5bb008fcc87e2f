"""The output folder: one run's files replace the last run's, all together or not at all."""

import fcntl
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from spliceanno.atomic import refuse_to_overwrite
from spliceanno.errors import UsageError, some_of
from spliceanno.outputs import ownership
from spliceanno.outputs.ownership import SUMMARY

_STAGING_PREFIX = ".spliceanno-"
_STAGING_MARKER = ".unfinished-run-of-spliceanno"


@contextmanager
def staging_folder(output: Path) -> Iterator[Path]:
    """A hidden folder inside `output`, gone when the block ends."""
    made = [folder for folder in (output, *output.parents) if not folder.exists()]
    try:
        output.mkdir(parents=True, exist_ok=True)
        with _locked(output):
            _sweep(output)
            staging = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=output)).absolute()
            (staging / _STAGING_MARKER).touch()
            in_use = os.open(staging, os.O_RDONLY)
            _lock(in_use)
    except OSError as error:
        raise UsageError(f"cannot write to the folder {output}: {error.strerror}.") from error
    try:
        yield staging
    finally:
        with _uninterrupted():
            shutil.rmtree(staging, ignore_errors=True)
            os.close(in_use)
            with suppress(OSError):
                for folder in made:
                    folder.rmdir()


def check_replaceable(output: Path, names: Collection[str], inputs: Sequence[object]) -> set[str]:
    """Refuse to write these names over anything but our own files; return those."""
    ours = ownership.our_files(output)
    for name in sorted({*names, *ours, SUMMARY}):
        refuse_to_overwrite(output / name, inputs)
    foreign = [
        name for name in (*names, SUMMARY) if name not in ours and _holds_data(output / name)
    ]
    foreign += [ownership.RECORD] * ownership.is_foreign_record(output)
    if foreign:
        raise UsageError(
            f"{some_of(foreign, 9)} in {output} is not spliceanno's, or was changed after "
            "spliceanno wrote it. Move it, or choose another output."
        )
    return ours


def publish(staging: Path, output: Path, names: Collection[str], inputs: Sequence[object]) -> None:
    """Move the files in, and the summary last: a folder with a summary holds one whole run."""
    new = [(name, ownership.checksum(staging / name)) for name in [*names, SUMMARY]]
    with _locked(output), _uninterrupted():
        ours = check_replaceable(output, names, inputs)
        # Both runs' files are claimed meanwhile, in case this one is killed half way.
        ownership.record(output, new + [(name, ownership.checksum(output / name)) for name in ours])
        for name in [SUMMARY, *ours]:
            (output / name).unlink(missing_ok=True)
        for name, _ in new:
            (staging / name).replace(output / name)
        ownership.record(output, new)


def _holds_data(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not (path.is_file() and not path.stat().st_size))


def _sweep(output: Path) -> None:
    """Remove what a killed run left behind; a live run holds the lock on its folder."""
    for marker in output.glob(f"{_STAGING_PREFIX}*/{_STAGING_MARKER}"):
        with suppress(OSError):
            descriptor = os.open(marker.parent, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(marker.parent)
            finally:
                os.close(descriptor)


def _lock(descriptor: int) -> None:
    with suppress(OSError):  # some network file systems cannot lock a folder
        fcntl.flock(descriptor, fcntl.LOCK_EX)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _lock(descriptor)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back until the block ends."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda received, _: held.append(received))
        for number in ((signal.SIGINT, signal.SIGTERM) if on_main_thread else ())
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for received in held[:1]:
            signal.raise_signal(received)
