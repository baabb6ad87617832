"""The backtest that GluonTS also scored, and scores by plain arithmetic."""

import json
from pathlib import Path

import numpy as np

from tests.support.command import pythia, rows_of
from tests.support.series import hours, stack, wave, write_csv

GOLDEN = Path(__file__).parent / "goldens" / "gluonts.json"
LEVELS = np.arange(1, 10) / 10
LENGTH, HORIZON, WINDOWS, SEASON = 400, 30, 4, 24
SERIES = {"high": wave(LENGTH, 1, 500), "signed": wave(LENGTH, 2, 0)}


def write_case(path, series=SERIES):
    columns = {name: {"timestamp": hours(len(y)), "y": y} for name, y in series.items()}
    return write_csv(path, stack(columns))


def backtest(path, *words):
    return pythia("backtest", path, "--horizon", HORIZON, "--windows", WINDOWS, *words)


def scores_of(done):
    """{group: {score: value}}, with "overall" last."""
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    return {line.pop("group"): line for line in [*report["groups"], report["overall"]]}


def forecasts_of(done, name):
    """[windows, horizon, deciles]"""
    rows = [[float(row[f"q{q}"]) for q in LEVELS] for row in rows_of(done) if row["id"] == name]
    return np.reshape(rows, (-1, HORIZON, 9))


def origins(length=LENGTH):
    return range(length - WINDOWS * HORIZON, length, HORIZON)


def reference_scores(series, forecasts):
    points = []
    for origin, quantiles in zip(origins(len(series)), forecasts, strict=True):
        past = series[:origin]
        scale = np.nanmean(np.abs(past[SEASON:] - past[:-SEASON]))
        for step, (y, q) in enumerate(zip(series[origin:], quantiles, strict=False)):
            phase = past[origin - SEASON + step % SEASON :: -SEASON]
            if not np.isnan(y):
                points.append([y, scale, phase[~np.isnan(phase)][0], *q])
    (y, scale, naive), q = np.transpose(points)[:3], np.array(points)[:, 3:]
    miss = y[:, None] - q
    pinball = 2 * ((LEVELS - (miss < 0)) * miss).mean(1).sum()
    return {
        "points": len(y),
        "mase": (abs(miss[:, 4]) / scale).sum() / (abs(y - naive) / scale).sum(),
        "wsql": pinball / abs(y - naive).sum(),
        "model_mase": (abs(miss[:, 4]) / scale).mean(),
        "model_wsql": pinball / abs(y).sum(),
        "mse": (miss[:, 4] ** 2).mean(),
        "mae": abs(miss[:, 4]).mean(),
        "bias": -miss[:, 4].mean(),
        "coverage80": ((miss[:, 0] >= 0) & (miss[:, 8] <= 0)).mean(),
        "crossing": (np.diff(q) < 0).any(1).mean(),
        "span": ((q[:, 8] - q[:, 0]) / scale).mean(),
    } | {f"below{level}": (miss[:, i] <= 0).mean() for i, level in enumerate(LEVELS)}
