"""The memory and CPU time of forecasting from a large file, and from a tenth of it.

    python -m tools.bench.large MODEL [--megabytes 1000]

A small model shows the cost of the file best. The files are written to the temporary folder.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.bench.rig import PYTHIA

SERIES, ROW_BYTES, DAY = 100, 32, 86400


def days(name: str, step: int, count: int, backwards: bool = False) -> Iterator[str]:
    """The rows of each day, for the series in `name`: one line each, with {} for the rest."""
    seconds = range(0, DAY, step)[:: -1 if backwards else 1]
    day = "".join(
        name.replace("{}", f"DATET{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02},{s * 7 % 997:03}.25")
        for s in seconds
    )
    for number in range(count)[:: -1 if backwards else 1]:
        date = f"{2000 + number // 336}-{number // 28 % 12 + 1:02}-{number % 28 + 1:02}"
        yield day.replace("DATE", date)


def write(path: Path, layout: str, rows: int) -> None:
    names = [f"s{i:03},{{}}\n" for i in range(SERIES)]
    with open(path, "w") as file:
        file.write("id,timestamp,value\n")
        if layout == "interleaved":
            file.writelines(days("".join(names), 60, rows // (SERIES * 1440)))
        elif layout == "by id":
            for name in names:
                file.writelines(days(name, 60, rows // (SERIES * 1440)))
        else:
            file.writelines(days(names[0], 1, rows // DAY, layout == "descending"))


def measure(path: Path, model: str, words: list[str], piped: bool) -> tuple[float, float]:
    """CPU seconds, and peak megabytes."""
    feeder = subprocess.Popen(["cat", path], stdout=subprocess.PIPE) if piped else None
    line = [str(PYTHIA), "forecast", "-" if piped else str(path), "-q", "--model", model, *words]
    child = subprocess.Popen(
        line, stdin=feeder.stdout if feeder else None, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(line)} failed")
    if feeder:
        feeder.wait()
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--megabytes", type=int, default=1000)
    arguments = parser.parse_args()
    cases: dict[str, list[tuple[list[str], bool]]] = {
        "sorted": [([], False), ([], True), (["--freq", "1h"], False)],
        "descending": [([], False), (["--freq", "1h"], False)],
        "by id": [([], False)],
        "interleaved": [([], False)],
    }
    print("| rows | MB | CPU s | peak MB | a tenth: CPU s | peak MB | ratio of times |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        whole, tenth = Path(folder) / "whole.csv", Path(folder) / "tenth.csv"
        rows = arguments.megabytes * 10**6 // ROW_BYTES
        for layout, runs in cases.items():
            write(whole, layout, rows)
            write(tenth, layout, rows // 10)
            for words, piped in runs:
                measure(tenth, arguments.model, words, piped)  # fills the caches of kernels
                time, peak = measure(whole, arguments.model, words, piped)
                less, lower = measure(tenth, arguments.model, words, piped)
                name = " ".join([layout, *words, *["from a pipe"] * piped])
                print(
                    f"| {name} | {whole.stat().st_size / 1e6:.0f} | {time:.1f} | {peak:.0f} "
                    f"| {less:.2f} | {lower:.0f} | {time / less:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
