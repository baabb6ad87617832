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
from collections.abc import Iterator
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
    rate: Array
    inner_power: Array
    width_pull: Array


UNCHANGED = (1, 0, 0, 0)
CANDIDATES: list[list[float]] = [[1.0, 1.12], [0.1, 0.2, 0.4], [0, 3], [0, 0.1, 0.3]]
LEAST_FACTOR, MOST_FACTOR, LEAST_HORIZON, WIDTH_RATE = 0.7, 16, 8, 0.1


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


def calibrate(series: Array, settings: Settings, floor: float) -> Iterator[Array]:
    """For each window, [candidate, step, decile]."""
    log_factor, usual = np.log(settings.initial), 0.0
    weight = 1 / max(series.shape[1], LEAST_HORIZON)
    shares = (np.abs(LEVELS - 0.5) / 0.4) ** settings.inner_power[:, None]
    for window in series:
        raw, median, outcome = window[:, :9], window[:, 4:5], window[:, 9]
        widths = raw[:, 8:] - raw[:, :1]
        pull = np.ones_like(log_factor)
        if (width := widths.mean()) > 0:
            usual += (WIDTH_RATE if usual else 1) * (width - usual)
            pull = min(usual / width, MOST_FACTOR) ** settings.width_pull
        powers = np.where(log_factor[:, None] > 0, shares, 1)
        factors = pull[:, None] * np.exp(log_factor[:, None] * powers)
        moved = np.maximum(median + factors[:, None] * (raw - median), floor)
        quantiles = np.where(raw > floor, moved, raw)
        yield quantiles
        for step in np.flatnonzero((widths[:, 0] > 0) & ~np.isnan(outcome)):
            low, high = quantiles[:, step, ::8].T - outcome[step]
            log_factor += settings.rate * weight * (0.8 - ((low <= 0) & (high >= 0)))
            log_factor = np.clip(log_factor, np.log(LEAST_FACTOR), np.log(MOST_FACTOR))


def replay(series: Array, settings: Settings) -> Array:
    """[cold or warm, points or covered or pinball, candidate]"""
    sums = np.zeros((2, 3, len(settings.rate)))
    floor = 0 if np.nanmin(series) >= 0 else -np.inf
    for index, quantiles in enumerate(calibrate(series, settings, floor)):
        miss = series[index, :, 9:] - quantiles
        sums[int(index >= COLD_WINDOWS)] += [
            np.isfinite(miss[..., 0]).sum(1),
            ((miss[..., 0] >= 0) & (miss[..., 8] <= 0)).sum(1),
            np.nansum((LEVELS - (miss < 0)) * miss, (1, 2)),
        ]
    return sums


def compare(folder: Path) -> None:
    candidates = np.array([UNCHANGED, *itertools.product(*CANDIDATES)], dtype=float)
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
