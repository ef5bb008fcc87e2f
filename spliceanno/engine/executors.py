"""Where tasks run: in local processes, or on a Dask cluster."""

import logging
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from spliceanno.errors import SpliceannoError, UsageError
from spliceanno.inputs.lines import map_ahead

T = TypeVar("T")
CONNECT_SECONDS = 10
_worker = SimpleNamespace()

log = logging.getLogger("spliceanno")


def one_thread_each() -> AbstractContextManager[Any]:
    """Keep BLAS and OpenMP from adding threads of their own to ours."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Looking for the libraries takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController()


def in_order(pool: Executor | None, calls: Sequence[Callable[[], T]]) -> Iterator[T]:
    """Not `Executor.map`: it cancels on failure, which trips a process pool as it breaks."""
    if pool is None:
        return (call() for call in calls)
    futures = [pool.submit(call) for call in calls]
    return (future.result() for future in futures)


@contextmanager
def local_pool(workers: int, start_worker: Callable[[], None] | None = None) -> Iterator[Executor]:
    # Forking starts at once, and spares a calling script the `__main__` guard.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, context, start_worker or _follow_parent)
    try:
        yield pool
    except BaseException as error:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        if isinstance(error, BrokenProcessPool):
            raise SpliceannoError(
                "a worker process died, perhaps for lack of memory or in a plugin. "
                "Try fewer --threads."
            ) from error
        raise
    finally:
        pool.shutdown()


@contextmanager
def map_in_processes(
    make_function: Callable[[], Callable[[bytes], T]],
    blocks: Iterable[bytes],
    workers: int,
    folder: Path,
) -> Iterator[Iterator[T]]:
    """`map`, in order, of a function that each worker makes for itself.

    Blocks and results go through the folder: half a message in a pipe would hang the pool.
    """

    def handed_over() -> Iterator[Path]:
        for number, block in enumerate(blocks):
            (path := folder / f"block-{number}").write_bytes(block)
            yield path

    def taken_back(path: Path) -> T:
        result = pickle.loads(path.read_bytes())
        path.unlink()
        return result

    with local_pool(workers, partial(_start_mapping, make_function, folder)) as pool:
        yield map(taken_back, map_ahead(pool, _replace_by_result, handed_over(), 2 * workers))


def _replace_by_result(path: Path) -> Path:
    function = _worker.function()
    with one_thread_each():
        path.write_bytes(pickle.dumps(function(path.read_bytes())))
    return path


def _start_mapping(make_function: Callable[[], Any], scratch: Path) -> None:
    # Made within the first task, so that a failure reaches the parent as that task's.
    _worker.function = cache(make_function)
    _follow_parent(scratch)


def _follow_parent(scratch: Path | None = None) -> None:
    """Leave signals to the parent, and end when it does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        if scratch:  # a parent that was killed has left its user's records there
            shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def cluster(scheduler: Any) -> Iterator[Executor]:
    """`scheduler` is an address or a `distributed.Client`."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise UsageError("--scheduler needs Dask: install spliceanno's `dask` extra.") from error
    with ExitStack() as stack:
        try:
            client = scheduler
            if not isinstance(scheduler, Client):
                client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
                stack.enter_context(client)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
        if not client.nthreads():
            log.warning("the Dask cluster has no workers yet; waiting for one")
        executor = client.get_executor(pure=False)
        try:
            yield executor
        except (KilledWorker, CommClosedError, CancelledError) as error:
            raise SpliceannoError(f"the Dask cluster could not finish a task: {error}") from error
        finally:
            executor.shutdown(wait=False)
