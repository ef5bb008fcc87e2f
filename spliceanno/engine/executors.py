"""Where tasks run: in local processes, or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from spliceanno.errors import SpliceannoError, UsageError

T = TypeVar("T")
CONNECT_SECONDS = 10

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
def local_pool(workers: int) -> Iterator[Executor]:
    # Forking starts at once, and spares a calling script the `__main__` guard.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, context, initializer=_follow_parent)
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


def _follow_parent() -> None:
    """Leave signals to the parent, and end when it does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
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
