"""Times `pythia ablate` on one variant of a Pythia, and on four that fork at a tee, in turns.

python3 -m tools.bench.branches CORPUS --model MODEL [NAME=VALUE...]
"""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tools.bench.rig import PYTHIA

ONE = """
[plan]
context = 512
horizon = 48
batches = 16
cache = 0
[Normal]
"""
FOUR = f"""{ONE}
[Zeroed text]
test.textembed.replace = zeros
[Random text]
test.textembed.replace = random
[No events]
test.pythiacontext.events = false
"""


def measure(plan: str, words: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bench.plan"
        path.write_text(plan)
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        command = [str(PYTHIA), "ablate", str(path), *words, "-q", "-o", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    args, words = parser.parse_known_args()

    measure(ONE, words)  # fills the caches of kernels, weights and texts
    rounds = [(*measure(ONE, words), *measure(FOUR, words)) for _ in range(args.rounds)]
    one, one_cpu, four, four_cpu = map(statistics.median, zip(*rounds, strict=True))
    print("| variants | seconds | CPU seconds |\n|---|---|---|")
    print(f"| 1 | {one:.1f} | {one_cpu:.1f} |\n| 4 | {four:.1f} | {four_cpu:.1f} |")
    print(f"| ratio | {four / one:.2f} | {four_cpu / one_cpu:.2f} |")


if __name__ == "__main__":
    main()
