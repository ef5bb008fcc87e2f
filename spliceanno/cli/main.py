"""The entry point: every expected failure becomes one line and an exit code."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType

import click

from spliceanno.cache import cache_folder
from spliceanno.cli.commands import spliceanno
from spliceanno.errors import SpliceannoError, UsageError


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning: " if record.levelno >= logging.WARNING else ""
        click.echo(f"spliceanno: {kind}{record.getMessage()}", err=True)


class _Terminated(BaseException):
    pass


def main() -> None:
    def terminate(number: int, frame: FrameType | None) -> None:
        raise _Terminated(number)

    _fill_closed_streams()
    # Click would turn KeyboardInterrupt into an ordinary failure.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, terminate)
    # Idle BLAS threads spin as they start; `train` raises the limit to --threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # matplotlib would keep its list of fonts in the user's home.
    os.environ.setdefault("MPLCONFIGDIR", str(cache_folder() / "matplotlib"))
    # Tables of 100,000 contig names would otherwise be scanned again and again.
    gc.set_threshold(200_000)
    try:
        sys.exit(run(sys.argv[1:]))
    except _Terminated as stop:
        sys.exit(128 + stop.args[0])
    finally:
        gc.freeze()  # Python's last collection would take a sixth of a second


def _fill_closed_streams() -> None:
    """Otherwise the next file to be opened would take a closed stream's number, and its output."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or os.fdopen(0, closefd=False)
    sys.stderr = sys.stderr or os.fdopen(2, "w", closefd=False)


def run(arguments: Sequence[str]) -> int:
    log, lines = logging.getLogger("spliceanno"), _Lines()
    log.addHandler(lines)
    log.setLevel(logging.INFO)
    log.propagate = False  # a library may have given the root logger a handler
    try:
        with spliceanno.make_context("spliceanno", list(arguments)) as context:
            spliceanno.invoke(context)
        if sys.stdout:
            sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (SpliceannoError, click.ClickException, OSError, MemoryError) as error:
        if os.environ.get("SPLICEANNO_DEBUG"):
            raise
        click.echo(f"spliceanno: error: {' '.join(_describe(error).splitlines())}", err=True)
        return 2 if isinstance(error, UsageError | click.UsageError) else 1
    finally:
        log.removeHandler(lines)
    return 0


def _describe(error: BaseException) -> str:
    if isinstance(error, click.ClickException):
        return error.format_message()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return "out of memory." if isinstance(error, MemoryError) else str(error)
