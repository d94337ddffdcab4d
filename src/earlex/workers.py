"""Runs shards on this machine's cores, in threads or in processes."""

import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any, TypeVar

from earlex.errors import EarlexError

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """`OMP_NUM_THREADS`, or else the cores that this process may use."""
    wanted = os.environ.get("OMP_NUM_THREADS", "").split(",")[0]
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return (wanted.isdigit() and int(wanted)) or allowed or 1


def batched(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """Shards of up to `most` items; smaller ones where that would leave cores idle.

    They do not depend on the machine, so neither does the order of any sum.
    """
    size = min(len(items) // 64 + 1, most)
    return [items[first : first + size] for first in range(0, len(items), size)]


def use_one_core() -> None:
    """Keeps torch's work in this thread: shards scale better, and sum alike on any machine."""
    if torch := sys.modules.get("torch"):
        torch.get_num_threads()  # a thread's first call would undo the setting
        torch.set_num_threads(1)


def on_threads(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    torch, threads = sys.modules.get("torch"), cores()
    before = torch and torch.get_num_threads()
    pool = ThreadPoolExecutor(threads, initializer=use_one_core)
    try:
        waiting: deque[Future[R]] = deque()
        for item in items:
            waiting.append(pool.submit(copy_context().run, work, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        if torch:
            torch.set_num_threads(before)


def on_processes(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """For work that holds the GIL. `multiprocessing` would run the user's script again in each
    process, and would leave them behind after a kill."""
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
        "OMP_NUM_THREADS": "1",
    }
    idle: SimpleQueue[Any] = SimpleQueue()

    def ask(item: T) -> R:
        child = idle.get()
        try:
            child.stdin.write(pickle.dumps((work, item)))
            child.stdin.flush()
            error, result = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as lost:
            raise EarlexError(
                "a process of Earlex's was killed; give the same command again to go on"
            ) from lost
        finally:
            idle.put(child)
        if error:
            raise error
        return result

    with ExitStack() as stack:
        for _ in range(min(cores(), len(items))):
            pipe = subprocess.PIPE
            child = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment)
            stack.callback(child.communicate)
            idle.put(child)
        yield from on_threads(ask, items)


def _serve() -> None:
    """Answers `on_processes` until its pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(EOFError, BrokenPipeError), open(1, "wb", closefd=False) as answers:
        while True:
            work, item = pickle.load(sys.stdin.buffer)
            try:
                answer: tuple[Exception | None, object] = None, work(item)
            except Exception as error:
                answer = error, None
            answers.write(pickle.dumps(answer))
            answers.flush()


if __name__ == "__main__":
    _serve()
