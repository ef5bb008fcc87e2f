"""The output folder: one run's files replace the last run's, all together or not at all."""

import fcntl
import json
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from spliceanno.atomic import refuse_to_overwrite
from spliceanno.errors import UsageError

SUMMARY = "summary.json"
_STAGING_PREFIX = ".spliceanno-"


@contextmanager
def staging_folder(output: Path) -> Iterator[Path]:
    """A hidden folder inside `output`, gone when the block ends."""
    made = [folder for folder in (output, *output.parents) if not folder.exists()]
    try:
        output.mkdir(parents=True, exist_ok=True)
        with _locked(output):
            _sweep(output)
            staging = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=output)).absolute()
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


def check_replaceable(output: Path, names: Collection[str], inputs: Sequence[object]) -> None:
    for name in {*names, *_files_of_last_run(output), SUMMARY}:
        refuse_to_overwrite(output / name, inputs)
        if (output / name).is_dir():
            raise UsageError(f"{output / name} is a folder. Move it, or choose another output.")


def publish(staging: Path, output: Path, names: Collection[str], inputs: Sequence[object]) -> None:
    """Move the files in, and the summary last: a folder with a summary holds one whole run."""
    with _locked(output), _uninterrupted():
        check_replaceable(output, names, inputs)
        for name in [SUMMARY, *_files_of_last_run(output)]:
            (output / name).unlink(missing_ok=True)
        for name in [*names, SUMMARY]:
            (staging / name).replace(output / name)


def _files_of_last_run(output: Path) -> list[str]:
    if not (output / SUMMARY).is_file():
        return []
    try:
        summary = json.loads((output / SUMMARY).read_bytes())
        if "spliceanno" in summary:
            return [name for name in summary["files"] if name == Path(name).name]
    except (ValueError, KeyError, TypeError):
        pass
    raise UsageError(f"{output / SUMMARY} is not spliceanno's. Move it, or choose another output.")


def _sweep(output: Path) -> None:
    """Remove what a killed run left behind; a live run holds the lock on its folder."""
    for leftover in output.glob(f"{_STAGING_PREFIX}*/"):
        with suppress(OSError):
            descriptor = os.open(leftover, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(leftover)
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
