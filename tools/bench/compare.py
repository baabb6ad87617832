"""Times `pythia bench` beside its peers, in turns, and prints Markdown tables.

tools/with-peers -m tools.bench.compare ETTh1.csv.gz --target OT
"""

import argparse
import re
import statistics
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import pandas as pd
import torch
from chronos import Chronos2Pipeline

from tools.bench.cells import CELLS, Cell, Series
from tools.bench.peers import Peers
from tools.bench.timing import (
    CACHE,
    MODEL,
    Timer,
    bench,
    race,
    ratios,
    report,
    spread,
    time_ours,
    time_peer,
)

DEFAULT = "our default"
CPU = Path("/proc/cpuinfo").read_text()
HAS_BF16 = "avx512_bf16" in CPU

# A peer this much slower than another at its precision runs only the first round of a long cell.
OUTPACED = 1.5


def leave_outpaced(timers: dict[str, Timer], times: dict[str, list[float]]) -> dict[str, Timer]:
    def is_outpaced(name: str) -> bool:
        precision = name.split()[0]
        peers = [
            each[0] for n, each in times.items() if n.startswith(precision) and "ours" not in n
        ]
        return name != DEFAULT and times[name][0] > OUTPACED * min(peers)

    return {name: timer for name, timer in timers.items() if not is_outpaced(name)}


def run_cell(
    cell: Cell, words: list[object], peers: Peers, precisions: list[str], rounds: int
) -> dict[str, list[float]]:
    """Times are named by a precision and a contender."""
    timers: dict[str, Timer] = {}
    for precision in precisions:
        ours = [*words, "--model", MODEL, "--precision", precision]
        timers[f"{precision} ours"] = partial(time_ours, ours)
        if precision == precisions[-1]:
            timers[DEFAULT] = partial(time_ours, words)
        for name, run in peers.at(precision, HAS_BF16).items():
            timers[f"{precision} {name}"] = partial(time_peer, run)
    times = race(timers, 1, cell.repeats)
    later = leave_outpaced(timers, times) if cell.repeats < 9 else timers
    for name, more in race(later, rounds - 1, cell.repeats).items():
        times[name] += more
    return times


def compare(values: Series, names: list[str], precisions: list[str], rounds: int) -> None:
    pipeline = Chronos2Pipeline.from_pretrained(MODEL, dtype=torch.float32)
    found: dict[str, list[float]] = defaultdict(list)
    defaults = []
    print("| cell | precision | ours, ms | peers, ms | ratio to the fastest (range) | of peak |")
    print("|---|---|---|---|---|---|")
    for name in names:
        cell = CELLS[name]
        series = cell.cut(values)
        with tempfile.TemporaryDirectory() as folder:
            words = cell.words(series, Path(folder))
            times = run_cell(cell, words, Peers(pipeline, cell, series, CACHE), precisions, rounds)
            for precision in precisions:
                own = {n.split(" ", 1)[1]: t for n, t in times.items() if n.startswith(precision)}
                peak = bench(
                    [*words, "--model", MODEL, "--precision", precision, "--peak"], cell.repeats
                )
                found[precision].append(
                    report(f"{name} | {precision}", own, f"{peak['share']:.0%} of {peak['peak']}")
                )
        if "f32" in precisions:
            gain = ratios(times["f32 PyTorch"], times[DEFAULT])
            head = ratios(times[DEFAULT], times[f"{precisions[-1]} ours"])
            defaults.append(f"| {name} | {statistics.median(gain):.1f} | {spread(head)} |")
    for precision, each in found.items():
        mean = statistics.geometric_mean(each)
        print(f"{precision}: geometric mean {mean:.2f}, least {min(each):.2f}")
    print("| cell | the library's default over ours | ours over the backbone |")
    print("|---|---|---|", *defaults, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--target", required=True)
    parser.add_argument("--cells", default=",".join(CELLS), help="default: %(default)s")
    parser.add_argument("--precisions", help="default: those that the CPU has instructions for")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    print(*re.findall(r"(?m)^(?:cpu family|model|model name)\s*: .*", CPU)[:3], sep="; ")
    precisions = args.precisions or ("f32,bf16,int8" if HAS_BF16 else "f32,int8")
    values = pd.read_csv(args.file)[args.target].to_numpy("float32")
    compare(values, args.cells.split(","), precisions.split(","), args.rounds)


if __name__ == "__main__":
    main()
