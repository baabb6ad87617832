"""Times `pythia bench` beside its peers, in turns, and prints a Markdown table.

tools/with-peers -m tools.bench.compare ETTh1.csv.gz --target OT
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from chronos import Chronos2Pipeline

from tools.bench.peers import Peers, Runner

PYTHIA = Path(__file__).parents[2] / "build" / "pythia"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "gst-pythia" / "peers"
MODEL = "amazon/chronos-2"
HORIZON = 64
STRIDE = 7  # as in pipelines/bench.pipeline


def time_peer(run: Runner, repeats: int) -> float:
    """The median in milliseconds, after a warm-up, as `pythia bench` takes it."""
    times = []
    for _ in range(2 + repeats):
        start = time.perf_counter()
        run()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[2:])


def time_ours(words: list[str], repeats: int) -> float:
    command = [str(PYTHIA), "bench", "--json", "--repeats", str(repeats), *words]
    return float(json.loads(subprocess.check_output(command))["milliseconds"])


def race(
    timers: dict[str, Callable[[int], float]], rounds: int, repeats: int
) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in timers}
    for _ in range(rounds):
        for name, timer in timers.items():
            time.sleep(0.3)  # for the last contender's threads to stop spinning
            times[name].append(timer(repeats))
    return times


def report(label: str, times: dict[str, list[float]]) -> None:
    ours = times.pop("ours")
    medians = {name: statistics.median(each) for name, each in times.items()}
    fastest = times[min(medians, key=lambda name: medians[name])]
    ratios = [peer / own for peer, own in zip(fastest, ours, strict=True)]
    peers = ", ".join(f"{name} {median:.1f}" for name, median in medians.items())
    spread = f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f}-{max(ratios):.2f})"
    print(f"| {label} | {statistics.median(ours):.1f} | {peers} | {spread} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--target", required=True)
    parser.add_argument("--cells", default="1x512,1x2048,32x512", help="SERIESxCONTEXT,...")
    parser.add_argument("--precisions", help="default: those that the CPU has instructions for")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    has_bf16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    precisions = (args.precisions or ("f32,bf16,int8" if has_bf16 else "f32,int8")).split(",")
    values = pd.read_csv(args.file)[args.target].to_numpy("float32")
    pipeline = Chronos2Pipeline.from_pretrained(MODEL, dtype=torch.float32)
    print("| series x context | precision | ours, ms | peers, ms | ratio to the fastest (range) |")
    print("|---|---|---|---|---|")
    for cell in args.cells.split(","):
        series, context = map(int, cell.split("x"))
        ends = len(values) - STRIDE * np.arange(series)
        batch = np.stack([values[end - context : end] for end in ends])
        peers = Peers(pipeline, batch, HORIZON, CACHE)
        for precision in precisions:
            words = [args.file, "--target", args.target, "--model", MODEL, "--precision", precision]
            words += ["--series", str(series), "--context", str(context), "--horizon", str(HORIZON)]
            timers: dict[str, Callable[[int], float]] = {"ours": partial(time_ours, words)}
            timers |= {
                name: partial(time_peer, run) for name, run in peers.at(precision, has_bf16).items()
            }
            times = race(timers, args.rounds, repeats=9 if series * context < 8192 else 3)
            report(f"{series} x {context} | {precision}", times)


if __name__ == "__main__":
    main()
