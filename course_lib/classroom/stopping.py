"""Running a learner's code so that a loop in it can be stopped, and the kernel goes on."""

import ctypes
import threading
from collections.abc import Callable
from time import monotonic, sleep

import psutil

SECONDS = 10.0
MAX_GROWTH = 1_000_000_000


class Stopped(BaseException):
    """Not an Exception, so that `except Exception` in a loop does not swallow it."""


def run_with_limits(work: Callable[[], object], patience: int = 1) -> BaseException | None:
    """What `work` raised, if anything. It has a thread of its own, so it may also start an event loop."""
    raised: list[BaseException | None] = []

    def attempt() -> None:
        try:
            work()
            raised.append(None)
        except BaseException as error:
            raised.append(error)

    others, process = set(threading.enumerate()), psutil.Process()
    seconds = SECONDS * patience
    deadline, ceiling = monotonic() + seconds, process.memory_info().rss + MAX_GROWTH
    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    try:
        while thread.is_alive():
            if monotonic() > deadline:
                return Stopped(
                    f"Your code was still running after {seconds:g} seconds, and was stopped. Look for a loop that has no way out."
                )
            if process.memory_info().rss > ceiling:
                return Stopped(
                    f"Your code took more than {MAX_GROWTH // 10**9} GB of memory, and was stopped. Look for a loop that has no way out."
                )
            thread.join(0.05)
        return raised[0] if raised else SystemExit("the check never came to its end")
    finally:  # Also when the learner interrupts the kernel.
        _stop(thread, others)


def _stop(thread: threading.Thread, others: set[threading.Thread]) -> None:
    """LangGraph runs tools and parallel nodes in pools, so the loop may be in a thread that `work` started."""
    # More than once, in case a bare `except` catches it. A blocked thread is left behind.
    for attempt in range(20):
        if not thread.is_alive():
            return
        pooled = [
            t
            for t in threading.enumerate()
            if t not in others and t.name.startswith(("ThreadPool", "asyncio"))
        ]
        for target in pooled if pooled and attempt % 2 == 0 else [thread]:
            _interrupt(target)
        thread.join(0.1)


def stop_busy_threads() -> None:
    """A thread that a cell left spinning would starve the checks. One that only waits may be part of an answer."""
    if others := [thread for thread in threading.enumerate() if thread is not threading.current_thread()]:
        before = _seconds_used()
        sleep(0.2)
        after = _seconds_used()
        for thread in others:
            if after.get(thread.native_id, 0) - before.get(thread.native_id, 0) > 0.005:
                _interrupt(thread)


def _seconds_used() -> dict[int | None, float]:
    return {thread.id: thread.user_time + thread.system_time for thread in psutil.Process().threads()}


def _interrupt(thread: threading.Thread) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Stopped))
