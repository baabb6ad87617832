"""Timing contenders in turns, so that a machine's drift falls on all of them alike."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tools.bench.rig import PYTHIA

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "gst-pythia" / "peers"
MODEL = "amazon/chronos-2"
HORIZON = 64
STRIDE = 7  # as in pipelines/bench.pipeline

Runner = Callable[[], object]
Timer = Callable[[int], float]
"""Milliseconds: the median of so many repeats."""


def time_peer(run: Runner, repeats: int) -> float:
    """A single repeat is taken to be long enough to need no warm-up."""
    times = []
    for _ in range(repeats + 2 * (repeats > 1)):
        start = time.perf_counter()
        run()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[-repeats:])


def bench(words: Sequence[object], repeats: int, kernels: str = "") -> dict[str, Any]:
    command = [str(word) for word in (PYTHIA, "bench", "--json", "--repeats", repeats, *words)]
    env = os.environ | ({"PYTHIA_KERNELS": kernels} if kernels else {})
    return dict(json.loads(subprocess.check_output(command, env=env)))


def time_ours(words: Sequence[object], repeats: int, kernels: str = "") -> float:
    return float(bench(words, repeats, kernels)["milliseconds"])


def race(timers: dict[str, Timer], rounds: int, repeats: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(rounds):
        for name, timer in timers.items():
            time.sleep(0.15)  # for the last contender's threads to stop spinning
            times[name].append(timer(repeats))
    return times


def ratios(above: list[float], below: list[float]) -> list[float]:
    """Round by round, for as many rounds as both ran."""
    return [a / b for a, b in zip(above, below, strict=False)]


def spread(values: list[float]) -> str:
    return f"**{statistics.median(values):.2f}** ({min(values):.2f}-{max(values):.2f})"


def report(label: str, times: dict[str, list[float]], *more: str) -> float:
    """Prints a row of a table, and gives the ratio of the fastest peer to "ours"."""
    medians = {name: statistics.median(each) for name, each in times.items()}
    ours = medians.pop("ours")
    found = ratios(times[min(medians, key=lambda name: medians[name])], times["ours"])
    peers = ", ".join(f"{name} {median:.1f}" for name, median in medians.items())
    print("|", " | ".join([label, f"{ours:.1f}", peers, spread(found), *more]), "|", flush=True)
    return statistics.median(found)
