"""Where and how work runs: seed, device, threads, progress, and resuming after a kill."""

import os
import shutil
import sys
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from filelock import FileLock
from rich.console import Console
from rich.progress import track

from earlex.errors import EarlexError
from earlex.store import State, cache_path, cached, digest

if TYPE_CHECKING:
    import torch

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Runtime:
    seed: int = 0
    quiet: bool = True
    scratch: Path | None = None
    """Where the current step keeps its unfinished work; without one, nothing is kept."""
    seconds: dict[str, float] = field(default_factory=dict)
    """The time that each step has taken, less that of the steps inside it."""

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise EarlexError(f"the seed must be from 0 to {2**32 - 1}, not {self.seed}")

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker finds its own device, and shows no progress."""
        return Runtime, (self.seed, True, self.scratch)

    @cached_property
    def device(self) -> "torch.device":
        """`EARLEX_DEVICE`, or else a GPU where there is one."""
        import torch

        found = torch.accelerator.current_accelerator(check_available=True)
        return torch.device(os.environ.get("EARLEX_DEVICE") or found or "cpu")

    @cached_property
    def fast_dtype(self) -> "torch.dtype":
        """bfloat16 where the device computes in it, and otherwise float32."""
        import torch

        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = self.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
        return torch.bfloat16 if native else torch.float32

    def rng(self, *names: str | int) -> np.random.Generator:
        """A stream of its own for each purpose, shard or step, so that order never matters."""
        keys = [zlib.crc32(name.encode()) if isinstance(name, str) else name for name in names]
        return np.random.default_rng([self.seed, len(keys), *keys])

    def track(self, items: Iterable[T], title: str, total: int | None = None) -> Iterable[T]:
        """The items, with a progress bar."""
        if self.quiet or not title:
            return items
        return track(items, f"{title:<28}", total, console=Console(stderr=True))

    def map(
        self,
        work: Callable[..., R],
        items: Sequence[Any],
        title: str = "",
        shared: tuple[Any, ...] | None = None,
    ) -> Iterable[R]:
        """`work(*shared, item)` for each item, in order, one core to each.

        Giving `shared`, even empty, lets the work go to a cluster. Then `work` must be defined at
        a module's top level, and all that goes in and out must pickle. `shared` is sent once to
        each worker, and is not to be changed. Other work stays on this machine's threads, where
        it gains only if it releases the GIL.
        """
        results = _on_threads(partial(work, *shared or ()), items)
        return self.track(results, title, len(items))

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        began, others = time.perf_counter(), sum(self.seconds.values())
        yield
        inside = sum(self.seconds.values()) - others
        self.seconds[step] = self.seconds.get(step, 0) + time.perf_counter() - began - inside

    @contextmanager
    def step(self, name: str, key: str) -> Iterator["Runtime"]:
        """A timed step whose unfinished work survives a kill, and is dropped once it ends.

        A second run that needs the same step waits for the first.
        """
        scratch = cache_path("unfinished", digest(name, key))
        with self.timed(name), FileLock(scratch.with_suffix(".lock")):
            yield replace(self, scratch=scratch)
            shutil.rmtree(scratch, ignore_errors=True)

    def cached_step(self, name: str, key: str, compute: Callable[["Runtime"], State]) -> State:
        """A step whose result stays in the cache. `key` must cover all that it depends on."""
        with self.step(name, key) as inner:
            return cached(cache_path(name, f"{key}.safetensors"), lambda: compute(inner))

    def kept(self, name: str, compute: Callable[[], State]) -> State:
        """A part of the current step that is not done again after a kill."""
        return cached(self.scratch / digest(name), compute) if self.scratch else compute()


def _on_threads(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    wanted = os.environ.get("OMP_NUM_THREADS", "").split(",")[0]
    threads = (wanted.isdigit() and int(wanted)) or os.cpu_count() or 1
    torch = sys.modules.get("torch")
    before = torch and torch.get_num_threads()
    try:
        with ThreadPoolExecutor(threads, initializer=use_one_core) as pool:
            waiting: deque[Future[R]] = deque()
            for item in items:
                waiting.append(pool.submit(work, item))
                if len(waiting) > 2 * threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
    finally:
        if torch:
            torch.set_num_threads(before)


def use_one_core() -> None:
    """Keeps torch's work in this thread: shards scale better, and sum alike on any machine."""
    if torch := sys.modules.get("torch"):
        torch.get_num_threads()  # a thread's first call would undo the setting
        torch.set_num_threads(1)
