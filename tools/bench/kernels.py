"""Times each set of kernels that this processor can run, in turns.

python3 -m tools.bench.kernels

The driver still compiles for this processor, so a narrower set shows its own instructions only in
the products and in attention.
"""

import argparse
import statistics
import subprocess
from functools import partial

from tools.bench.timing import MODEL, Timer, race, time_ours

# Sets that differ from the one before only at another precision are left out.
SETS = {
    "f32": ["avx512", "avx2", "plain"],
    "bf16": ["avx512-bf16", "avx512", "avx2"],
    "int8": ["avx512-bf16", "avx512-vnni", "avx512", "avx2-vnni", "avx2", "plain"],
}


def can_run(timer: Timer) -> bool:
    try:
        return timer(1) > 0
    except subprocess.CalledProcessError:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    timers: dict[str, Timer] = {}
    for precision, sets in SETS.items():
        words = ["--model", MODEL, "--precision", precision, "--series", args.series]
        timers |= {f"{precision} | {s}": partial(time_ours, words, kernels=s) for s in sets}
    print(f"| precision | kernels | ms for {args.series} x 512 |\n|---|---|---|")
    runnable = {name: timer for name, timer in timers.items() if can_run(timer)}
    for name, times in race(runnable, args.rounds, 3).items():
        print(f"| {name} | {statistics.median(times):.0f} |")


if __name__ == "__main__":
    main()
