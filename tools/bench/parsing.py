"""Times seriesparse against pandas.read_csv with dates, in turns, and at ten times the rows.

tools/with-peers -m tools.bench.parsing
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas

PLUGINS = Path(__file__).parents[2] / "build" / "plugins"

GERMAN = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"}

# For each kind of file: its columns of numbers, their decimals, and how pandas writes and reads it.
KINDS: dict[str, tuple[int, int | None, dict[str, Any]]] = {
    "ISO times, 1 column": (1, 2, {}),
    "ISO times, 8 columns": (8, 2, {}),
    "ISO times, 8 columns of 17 digits": (8, None, {}),
    "31.01.2024 18:00, decimal commas": (3, 2, GERMAN),
}


def write(path: Path, rows: int, columns: int, decimals: int | None, style: dict[str, Any]) -> None:
    values = 100 * np.random.default_rng(0).normal(size=(rows, columns))
    table = pandas.DataFrame(values if decimals is None else values.round(decimals))
    table = table.add_prefix("v")
    table.insert(0, "timestamp", pandas.date_range("2020-01-01", periods=rows, freq="min"))
    table.insert(0, "id", "sensor")
    table.to_csv(path, index=False, **style)


def ours(path: Path, cpu: bool) -> float:
    """The whole process, start-up included, where pandas is already imported."""
    line = f"filesrc location={path} blocksize=65536 ! seriesparse ! fakesink"
    start = time.perf_counter()
    process = subprocess.Popen(
        ["gst-launch-1.0", "-q", f"--gst-plugin-path={PLUGINS}", *line.split()]
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("seriesparse failed")
    return usage.ru_utime + usage.ru_stime if cpu else time.perf_counter() - start


def theirs(path: Path, cpu: bool, style: dict[str, Any]) -> float:
    clock = time.process_time if cpu else time.perf_counter
    start = clock()
    table = pandas.read_csv(path, parse_dates=["timestamp"], **style)
    seconds = clock() - start
    assert table["timestamp"].dtype.kind == "M"
    return seconds


def in_turns(rounds: int, *runs: Callable[[], float]) -> list[float]:
    times = [[run() for run in runs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    args = parser.parse_args()

    print(f"| {args.rows:,} rows | ours, s | pandas {pandas.__version__}, s | speed-up |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path, longer = Path(folder) / "a.csv", Path(folder) / "b.csv"
        for name, (columns, decimals, style) in KINDS.items():
            write(path, args.rows, columns, decimals, style)
            runs = partial(ours, path, args.cpu), partial(theirs, path, args.cpu, style)
            own, peer = in_turns(args.rounds, *runs)
            print(f"| {name} | {own:.3f} | {peer:.3f} | {peer / own:.1f} |", flush=True)
        header, body = path.read_bytes().split(b"\n", 1)
        longer.write_bytes(header + b"\n" + body * 10)
        once, tenfold = in_turns(args.rounds, *(partial(ours, p, args.cpu) for p in (path, longer)))
        print(f"\nTen times the rows take {tenfold / once:.1f} times as long.")


if __name__ == "__main__":
    main()
