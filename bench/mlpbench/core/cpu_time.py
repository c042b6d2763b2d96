"""The CPU time of a piece of work."""

import os
import time
from collections.abc import Callable

TICK_SECONDS = 1 / 64 if os.name == "nt" else 0.0  # Windows counts CPU time in such steps


class CpuTimer:
    """It starts when it is made. Within a tick of the CPU's clock, the time that has passed is the better guess."""

    def __init__(self, clock: Callable[[], float] | None = None) -> None:
        self._clock = clock or time.thread_time
        self._cpu, self._wall = self._clock(), time.perf_counter()

    def seconds(self) -> float:
        cpu, wall = self._clock() - self._cpu, time.perf_counter() - self._wall
        return min(max(wall, cpu - TICK_SECONDS), cpu + TICK_SECONDS)


def process_seconds() -> float:
    """On all threads, and in the processes that were waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
