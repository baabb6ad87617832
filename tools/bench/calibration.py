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

ROOT = Path(__file__).parents[2]
SERIES, WINDOWS, CONTEXT = 3, 40, 1024
HORIZONS = {"1mo": [6], "1w": [8], "1d": [7, 28], "1h": [24, 168], "30min": [48, 336]}
OTHER_HORIZONS = [60]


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
