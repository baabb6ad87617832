"""Measures the CPU and memory that live serieswindow takes, without a model.

python -m tools.bench.live --seconds 600

Sensors report twice a second, in 100 writes a second, on top of a preloaded context. A sleeping
element stands in for a model that makes 100 forecasts a second.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

PLUGINS = Path(__file__).parents[2] / "build" / "plugins"
HEADER = "id,timestamp,value\n"
START = 1_700_000_000_000
WRITES_PER_STEP = 50


def rows(step: int, sensors: range) -> str:
    return "".join(f"plant/{s},{START + 500 * step},{(s + 37 * step) % 101}.5\n" for s in sensors)


def writes(sensors: int, first_step: int, seconds: int) -> Iterator[bytes]:
    for step in range(first_step, first_step + 2 * seconds):
        for part in range(WRITES_PER_STEP):
            yield rows(step, range(part, sensors, WRITES_PER_STEP)).encode()


def usage(pid: int) -> tuple[float, float, float]:
    """The time now, CPU seconds so far and resident MB."""
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    cpu = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    return time.monotonic(), cpu, int(fields[23]) * os.sysconf("SC_PAGESIZE") / 1e6


def measure(stages: str, args: argparse.Namespace) -> str:
    line = f"gst-launch-1.0 -q fdsrc blocksize=65536 ! seriesparse ! {stages} fakesink async=false"
    env = os.environ | {"GST_PLUGIN_PATH": str(PLUGINS)}
    with subprocess.Popen(line.split(), stdin=subprocess.PIPE, env=env) as process:
        assert process.stdin
        process.stdin.write(HEADER.encode())
        for chunk in writes(args.sensors, args.context, 2):
            process.stdin.write(chunk)
        began, cpu_before, memory_before = usage(process.pid)
        for i, chunk in enumerate(writes(args.sensors, args.context + 4, args.seconds)):
            time.sleep(max(began + i / (2 * WRITES_PER_STEP) - time.monotonic(), 0))
            process.stdin.write(chunk)
            process.stdin.flush()
        ended, cpu, memory = usage(process.pid)
    if process.returncode:
        sys.exit(f"{line} failed")
    share = (cpu - cpu_before) / args.seconds
    return f"{share:.1%} | {memory_before:.0f} | {memory:.0f} | {ended - began:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sensors", type=int, default=10_000)
    parser.add_argument("--context", type=int, default=512)
    parser.add_argument("--seconds", type=int, default=60)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/history.csv", "w") as history:
            history.write(HEADER)
            history.writelines(rows(step, range(args.sensors)) for step in range(args.context))
        window = (
            f"serieswindow mode=live realtime=true stride=1 horizon=24 context={args.context} "
            f"batch-size=10 history={folder}/history.csv"
        )
        model = "! identity sleep-time=100000 !"
        print("| pipeline | share of a core | MB at first | MB at last | seconds |")
        print("|---|---|---|---|---|")
        for name, stages in {
            "parsing alone": "",
            "and windows": f"{window} {model}",
            "and the journal": f"{window} state={folder}/state {model}",
        }.items():
            print(f"| {name} | {measure(stages, args)} |", flush=True)
        stored = sum(path.stat().st_size for path in Path(folder, "state").iterdir())
        print(f"\nThe state folder ends with {stored / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
