"""Running a learner's code so that a loop in it can be stopped, and the kernel goes on."""

import ctypes
import sys
import threading
from collections.abc import Callable
from time import process_time, sleep, thread_time
from typing import Any
from weakref import WeakSet

import psutil

from course_lib.classroom.grading.limits import Allowance

SECONDS = 10.0
MAX_GROWTH = 1_000_000_000
RESTART = "It has not ended. Choose Kernel > Restart Kernel, and run the cells again."
_stopping: WeakSet[threading.Thread] = WeakSet()


class Stopped(BaseException):
    """Raised in a thread to end it. Not an Exception, so that `except Exception` does not swallow it."""

    def __del__(self) -> None:
        """A bare `except:` drops it, which ends up here. So it is raised again, at that code's next line."""
        if threading.current_thread() in _stopping and (frame := sys._getframe().f_back):
            sys.settrace(lambda *_: None)  # Without which no frame's own trace function is called.
            frame.f_trace = _raise_again


def _raise_again(frame: Any, event: str, argument: Any) -> Any:
    if event == "line":
        raise Stopped
    return _raise_again


def run_with_limits(work: Callable[[], object], patience: int = 1) -> BaseException | None:
    """What `work` raised, if anything. It has a thread of its own, so it may also start an event loop."""
    raised: list[BaseException | None] = []
    ended = threading.Event()  # In place of join(): once that is interrupted, a thread counts as dead.

    def attempt() -> None:
        try:
            work()
            raised.append(None)
        except BaseException as error:
            raised.append(error)
        ended.set()

    others, excess = set(threading.enumerate()), None
    thread = threading.Thread(target=attempt, daemon=True)
    try:
        excess = _watch(thread, ended, SECONDS * patience)
    except KeyboardInterrupt:  # The learner pressed Stop.
        if _stop(thread, others):
            raise
        return Stopped(f"Your code was interrupted. {RESTART}")
    if excess is None:
        return raised[0]
    outcome = ", and was stopped." if _stop(thread, others) else f". {RESTART}"
    return Stopped(f"Your code {excess}{outcome} Look for a loop that has no way out, or an endless wait.")


def _watch(thread: threading.Thread, ended: threading.Event, seconds: float) -> str | None:
    """Starts the thread, and returns when it ends, or with the limit that it has passed."""
    time, process = Allowance(seconds, lambda: process_time() - thread_time()), psutil.Process()
    ceiling = process.memory_info().rss + MAX_GROWTH
    thread.start()
    while not ended.wait(0.05):
        if excess := time.excess():
            return excess
        if process.memory_info().rss > ceiling:
            return f"took more than {MAX_GROWTH // 10**9} GB of memory"
    return None


def _stop(thread: threading.Thread, others: set[threading.Thread]) -> bool:
    """Whether it ended. The loop may be in a thread that it started, since LangGraph runs tools in pools."""
    for attempt in range(30):
        if not thread.is_alive():
            break
        started = set(threading.enumerate()) - others - {thread}
        for target in started if started and attempt % 2 == 0 else [thread]:
            _interrupt(target)
        sleep(0.1)
    return not thread.is_alive()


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
    _stopping.add(thread)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Stopped))
