"""Seeded series, and the CSV files that hold them."""

import csv
import datetime

import numpy as np

START = datetime.datetime(2024, 1, 1)


def wave(length, seed=0, level=20.0):
    random = np.random.RandomState(seed)
    t = np.arange(length)
    cycle = 5 * np.sin(2 * np.pi * (t / 24 + random.rand())) + 2 * np.sin(2 * np.pi * t / 168)
    return np.round(level + cycle + 0.1 * np.cumsum(random.randn(length)) + random.randn(length), 3)


def hours(count, first=0):
    return [(START + datetime.timedelta(hours=first + i)).isoformat() for i in range(count)]


def write_csv(path, columns):
    """`columns` maps names to equally long sequences; NaN and None are written as empty cells."""
    with open(path, "w", newline="") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(columns)
        for row in zip(*columns.values(), strict=True):
            out.writerow("" if cell != cell else cell for cell in row)
    return path


def stack(items):
    """Joins {id: columns} into the columns of one long table."""
    joined = {}
    for name, columns in items.items():
        length = len(next(iter(columns.values())))
        for key, values in ({"id": [name] * length} | columns).items():
            joined.setdefault(key, []).extend(values)
    return joined
