"""Times a whole process that forecasts one series, ours and the equivalent Python script, in turns.

tools/with-peers -m tools.bench.startup ETTh1.csv.gz --target OT
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

from tools.bench.rig import PYTHIA

SCRIPT = """
import sys, pandas, torch
from chronos import Chronos2Pipeline
values = torch.tensor(pandas.read_csv(sys.argv[1])[sys.argv[2]].to_numpy("float32")[-2880:])
quantiles, _ = Chronos2Pipeline.from_pretrained("amazon/chronos-2").predict_quantiles([values], 96)
pandas.DataFrame(quantiles[0][0]).to_csv(sys.stdout)
"""


def measure(command: list[str], env: dict[str, str]) -> tuple[float, float]:
    """Seconds, and peak resident MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, env=os.environ | env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--target", required=True)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    folder = subprocess.check_output(
        [str(PYTHIA), "models", "pull", "amazon/chronos-2"], text=True
    ).strip()
    ours = [str(PYTHIA), "forecast", args.file, "--target", args.target, "--covariates", "none"]
    ours += ["--horizon", "96", "--model", folder]
    python = [sys.executable, "-c", SCRIPT, args.file, args.target]
    with tempfile.TemporaryDirectory() as cache:
        empty = {"XDG_CACHE_HOME": cache, "POCL_CACHE_DIR": f"{cache}/pocl"}
        rows = {"ours, first run": [measure(ours, empty)], "ours": [], "Python": []}
        for _ in range(args.rounds):
            rows["ours"].append(measure(ours, empty))
            rows["Python"].append(measure(python, {"HF_HUB_OFFLINE": "1"}))
    print("| process | seconds | peak MB |\n|---|---|---|")
    for name, runs in rows.items():
        seconds, megabytes = (statistics.median(column) for column in zip(*runs, strict=True))
        print(f"| {name} | {seconds:.2f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
