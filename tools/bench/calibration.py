"""Tunes forecastcalibrate's constants on the training corpus.

    python -m tools.bench.calibration ../shared/data/train FOLDER

The model's rolling forecasts are saved in FOLDER once; settings are then tried on those.
"""

import argparse
import csv
import gzip
import itertools
import json
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).parents[2]
SERIES, WINDOWS, CONTEXT = 3, 40, 1024
HORIZONS = {"1mo": [6], "1w": [8], "1d": [7, 28], "1h": [24, 168], "30min": [48, 336]}
OTHER_HORIZONS = [60]
LEVELS = np.arange(1, 10) / 10
COLD_WINDOWS = 10

Array = NDArray[np.float64]


class Settings(NamedTuple):
    """The constants of core/watch/track.c, each with a value for every candidate."""

    initial: Array
    sharing: Array
    first_rate: Array
    halving_weight: Array
    rate: Array
    least_factor: Array


CANDIDATES = [
    [1.0, 1.1, 1.2],
    [0.5, 0.75, 1.0],
    [0.05, 0.1, 0.2, 0.4],
    [10, 40],
    [0.03],
    [0.5, 0.8],
]


def copy_some_series(source: Path, folder: Path) -> int:
    """Returns the length of the shortest."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "dataset.json").write_text((source / "dataset.json").read_text())
    series = defaultdict(list)
    with gzip.open(source / "series.csv.gz", "rt") as file:
        header = next(file)
        for line in file:
            series[line.split(",", 1)[0]].append(line)
    kept = list(series.values())[:: max(len(series) // SERIES, 1)][:SERIES]
    (folder / "series.csv").write_text(header + "".join(itertools.chain(*kept)))
    return min(map(len, kept))


def save_forecasts(corpus: Path, folder: Path, model: str) -> None:
    for source in sorted(corpus.iterdir()):
        about = json.loads((source / "dataset.json").read_text())
        length = copy_some_series(source, folder / source.name)
        for horizon in HORIZONS.get(about["frequency"].split()[0], OTHER_HORIZONS):
            windows = min(WINDOWS, length * 3 // 4 // horizon)
            saved = folder / f"{source.name}-{horizon}.csv"
            if windows < 12 or saved.exists():
                continue
            group = {"dataset": source.name, "targets": about["target_columns"][:1]}
            group |= {"horizon": horizon, "windows": windows, "context": CONTEXT}
            (folder / "suite.json").write_text(json.dumps({"groups": [group]}))
            line = f"""suitesrc location={folder}/suite.json covariates=none
                ! pythiaforecast model={model} precision=int8 ! forecastformat ! fdsink"""
            launch = ["gst-launch-1.0", "-q", f"--gst-plugin-path={ROOT}/build/plugins"]
            saved.write_bytes(subprocess.check_output(launch + line.split()))


def load(path: Path) -> list[Array]:
    """For each series, [windows, horizon, deciles and outcome]."""
    series = defaultdict(list)
    with open(path) as file:
        for row in itertools.islice(csv.reader(file), 1, None):
            series[row[0]].append([float(cell or "nan") for cell in row[4:]])
    horizon = int(path.stem.rsplit("-", 1)[1])
    return [np.array(rows).reshape(-1, horizon, 10) for rows in series.values()]


def replay(series: Array, settings: Settings) -> Array:
    """[cold or warm, points or covered or pinball, candidate]"""
    sums = np.zeros((2, 3, len(settings.rate)))
    floor = 0 if np.nanmin(series) >= 0 else -np.inf
    log_factor, lessons = np.log(settings.initial), np.zeros_like(settings.rate)
    weight = float(series.shape[1]) ** -settings.sharing
    for index, whole in enumerate(series):
        window = whole[~np.isnan(whole[:, 9])]
        raw, median, outcome = window[:, :9], window[:, 4:5], window[:, 9]
        widened = median + np.exp(log_factor)[:, None, None] * (raw - median)
        quantiles = np.where(raw > floor, np.maximum(widened, floor), raw)
        covered = (quantiles[..., 0] <= outcome) & (outcome <= quantiles[..., 8])
        miss = outcome[:, None] - quantiles
        pinball = ((LEVELS - (miss < 0)) * miss).sum((1, 2))
        sums[int(index >= COLD_WINDOWS)] += [0 * pinball + len(window), covered.sum(1), pinball]
        for step in np.flatnonzero(raw[:, 0] < raw[:, 8]):
            rate = settings.first_rate / (1 + lessons / settings.halving_weight)
            log_factor += np.maximum(rate, settings.rate) * weight * (0.8 - covered[:, step])
            log_factor = np.clip(log_factor, np.log(settings.least_factor), np.log(16))
            lessons += weight
    return sums


def compare(folder: Path) -> None:
    unchanged = (1, 1, 0, 1, 0, 1)
    candidates = np.array([unchanged, *itertools.product(*CANDIDATES)], dtype=float)
    settings = Settings(*candidates.T)
    files = sorted(folder.glob("*.csv"))
    sums = np.array([sum(replay(series, settings) for series in load(path)) for path in files])
    coverage = 100 * sums[:, :, 1] / sums[:, :, 0]
    change = 100 * (np.exp(np.log(sums[:, :, 2] / sums[:, :, 2, :1]).mean(0)) - 1)
    miss = np.sqrt(((coverage - 80) ** 2).mean(0))
    print(*Settings._fields, "| cold, then warm: coverage, its RMS miss, WSQL change")
    for i in [0, *np.argsort(miss.mean(0))]:
        figures = [
            f"| {coverage[:, k, i].mean():5.1f} {miss[k, i]:5.2f} {change[k, i]:+5.2f}%"
            for k in range(2)
        ]
        print(*(f"{value:5g}" for value in candidates[i]), *figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="amazon/chronos-2")
    arguments = parser.parse_args()
    save_forecasts(arguments.corpus, arguments.folder, arguments.model)
    compare(arguments.folder)


if __name__ == "__main__":
    main()
