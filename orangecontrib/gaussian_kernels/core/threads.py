"""Run independent pieces of numpy work on all cores, with progress and cancelling."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

# Called with the fraction done. To cancel, it raises.
type Progress = Callable[[float], None]

# Each thread holds a block's buffers, so more of them cost memory and gain little.
MAX_THREADS = 8
_NAME = "gaussian-kernels"


def no_progress(_fraction: float) -> None:
    pass


# Raises if the job that this thread works for was cancelled.
cancel_check: ContextVar[Callable[[], object]] = ContextVar("cancel_check", default=lambda: None)


def checkpoint() -> None:
    """For long work that has no progress of its own to report."""
    cancel_check.get()()


def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, _NAME, cancel_check.set, (cancel_check.get(),))


def stage(progress: Progress, start: float, stop: float) -> Progress:
    """Report one part of a job as the stretch from `start` to `stop`."""
    return lambda fraction: progress(start + (stop - start) * fraction)


def thread_map[Piece, Result](
    work: Callable[[Piece], Result], pieces: Sequence[Piece], progress: Progress = no_progress
) -> list[Result]:
    results = []
    nested = threading.current_thread().name.startswith(_NAME)  # the cores are already busy
    with one_blas_thread():
        pool = _pool(min(os.process_cpu_count() or 1, MAX_THREADS))
        try:
            for result in (pool.map if len(pieces) > 1 and not nested else map)(work, pieces):
                results.append(result)
                checkpoint()
                progress(len(results) / len(pieces))
        finally:
            pool.shutdown(cancel_futures=True)
    return results


def alongside[Result](first: Callable[[], Result], second: Callable[[], object]) -> Result:
    """The result of `first`, while `second` fills some cache on another core."""
    with _pool(1) as pool:
        other = pool.submit(second)
        result = first()
        other.result()
    return result


_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limits: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads would fight ours, and go on spinning after a product.

    The limit is global, so the last job out lifts it.
    """
    with _lock:
        _limits.append(None if _limits else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            if (limit := _limits.pop()) is not None:
                limit.restore_original_limits()
