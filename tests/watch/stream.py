"""Replays through the elements that watch a stream."""

import numpy as np

from tests.support.command import LAUNCHER, STOCK, rows_of, run
from tests.support.series import hours, write_csv


def noise(length, seed=0):
    return np.round(np.random.RandomState(seed).randn(length), 3)


def write_stream(path, series, first=0):
    """Hourly rows in time order; NaN leaves a row out."""
    length = max(map(len, series.values()))
    rows = [
        (name, time, values[i])
        for i, time in enumerate(hours(length, first))
        for name, values in series.items()
        if i < len(values) and not np.isnan(values[i])
    ]
    return write_csv(
        path, dict(zip(("id", "timestamp", "y"), zip(*rows, strict=True), strict=True))
    )


def play(path, window, stages, output="", rules=None, blocksize=4096):
    """`stages` follow serieswindow, whose properties `window` holds."""
    line = f"filesrc location={path} blocksize={blocksize} ! seriesparse ! serieswindow {window} ! {stages}"
    alert = [] if rules is None else [f'rules="{rules}"']
    words = [*line.split(), *alert, *f"! forecastformat {output} ! fdsink".split()]
    return run([*LAUNCHER, *words], env=STOCK)


def columns(done, *names):
    return np.array([[float(row[name]) for row in rows_of(done)] for name in names])
