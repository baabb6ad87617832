"""The inputs on which we must agree with chronos-forecasting, one for each of its features."""

from dataclasses import dataclass

import numpy as np

from tests.support.models import REAL
from tests.support.series import hours, stack, wave, write_csv


@dataclass
class Case:
    items: dict
    horizon: int = 24
    targets: tuple = ("y",)
    known: tuple = ()
    covariates: tuple = ()  # for columns that are only used if they are named
    context: int = 2880
    levels: tuple = (0.1, 0.5, 0.9)
    cross_learning: bool = False
    batch_size: int | None = None
    total: str | None = None
    models: tuple = ("small", "three-text", REAL)

    def past(self, columns):
        return {k: v[: -self.horizon] for k, v in columns.items()} if self.known else columns

    def write(self, folder):
        """Returns the history's file, and the future's or None."""
        timed = {
            name: {"timestamp": hours(len(columns["y"]))} | columns
            for name, columns in self.items.items()
        }
        history = write_csv(
            folder / "history.csv", stack({n: self.past(c) for n, c in timed.items()})
        )
        ahead = {
            n: {k: c[k][-self.horizon :] for k in ("timestamp", *self.known)}
            for n, c in timed.items()
        }
        return history, write_csv(folder / "future.csv", stack(ahead)) if self.known else None

    def deviations(self):
        """One for each target of each item, shaped to divide their forecasts."""
        rows = [self.past(c)[t][-self.context :] for c in self.items.values() for t in self.targets]
        steps = self.horizon if self.total == "sum" else 1
        return steps * np.array([np.nanstd(row) for row in rows])[:, None, None]


def holes(values, *spans):
    values = values.copy()
    for span in spans:
        values[span] = np.nan
    return values


def weather(length, seed):
    """Categories with missing cells, and one that only the future has."""
    kinds = np.random.RandomState(seed).choice(["sun", "rain", "Fog", ""], length).tolist()
    return [*kinds[:-3], "hail", "sun", ""]


def with_covariates(length, seed):
    x = wave(length, seed + 50, level=-3)
    return {"y": wave(length, seed) + x, "x": x, "z": holes(wave(length, seed + 70), slice(0, 40))}


def with_categories(length, seed):
    sky = weather(length, seed)
    y = holes(wave(length, seed) + 4 * (np.array(sky) == "sun"), slice(20, 25))
    return {
        "y": y,
        "w": wave(length, seed + 9),
        "sky": sky,
        "open": [i % 7 < 5 for i in range(length)],
    }


UNEQUAL = {f"s{n}": {"y": wave(n, n, level=n % 50)} for n in (3, 16, 17, 40, 333, 700)}
GAPPY = holes(wave(300, 2), slice(0, 21), slice(100, 160), slice(170, None, 7), slice(-3, None))
THREES = ("three", "three-text", "three-odd")
EVERY_MODEL = ("small", "odd", "overlap", "half", *THREES, "three-half", REAL)
COVARIATES = {"a": with_covariates(200, 1), "b": with_covariates(121, 2)}
# Rows that a frame and a prefix's position treat apart: late, never observed, constant and tiny.
AWKWARD = {
    "a": {
        "y": holes(wave(120, 1), slice(0, 70)),
        "late": holes(wave(120, 2), slice(0, 40)),
        "never": holes(wave(120, 3), slice(0, -12)),
        "constant": np.full(120, -2.7),
        "tiny": 1e-5 * wave(120, 4),
    }
}

CASES = {
    "one": Case({"a": {"y": wave(500, 1)}}, horizon=37, models=EVERY_MODEL),
    "one_step": Case({"a": {"y": wave(50, 1)}}, horizon=1),
    "cut_context": Case({"a": {"y": wave(500, 1)}}, context=77),
    "long_context": Case({"a": {"y": wave(8300, 1)}}, context=9000),
    "missing": Case({"a": {"y": GAPPY}}, models=EVERY_MODEL),
    "unequal": Case(UNEQUAL, models=("small", "odd", "three-text", REAL)),
    "targets": Case(
        {
            n: {"y": wave(90 * i, i), "w": holes(wave(90 * i, i + 5), slice(30, 70))}
            for i, n in enumerate("ab", 1)
        },
        targets=("y", "w"),
    ),
    "past_covariates": Case(COVARIATES),
    "known_covariates": Case(COVARIATES, known=("x",), models=("small", "odd", *THREES, REAL)),
    "categories": Case(
        {"a": with_categories(200, 1), "b": with_categories(150, 2)}, known=("sky",), context=100
    ),
    "categories_two_targets": Case(
        {"a": with_categories(200, 1), "b": with_categories(150, 2)},
        targets=("y", "w"),
        known=("sky", "open"),
    ),
    "cross_learning": Case(UNEQUAL, cross_learning=True, models=("small", *THREES, REAL)),
    "cross_learning_batches": Case(
        {name: with_covariates(80 + 20 * i, i) for i, name in enumerate("abcde")},
        cross_learning=True,
        batch_size=5,
    ),
    "levels": Case({"a": {"y": wave(100, 3)}}, levels=(0.001, 0.025, 0.333, 0.935, 0.999)),
    "unrolled": Case({"a": {"y": wave(200, 4)}, "b": {"y": wave(90, 5)}}, horizon=1100),
    "unrolled_twice": Case(
        {"a": {"y": wave(900, 4)}}, horizon=2060, context=700, levels=(0.05, 0.6)
    ),
    "unrolled_covariates": Case({"a": with_covariates(1140, 6)}, horizon=1040, known=("x",)),
    "unrolled_cross_learning": Case(
        UNEQUAL, horizon=40, cross_learning=True, models=("odd", "three-odd")
    ),
    "longest_context": Case({"a": {"y": wave(33000, 1)}}, context=32768, models=("three-text",)),
    "awkward_rows": Case(
        AWKWARD,
        horizon=12,
        covariates=("late", "never", "constant", "tiny"),
        known=("never",),
        models=THREES,
    ),
    "sum": Case(UNEQUAL, horizon=37, total="sum", models=("three-text", "three-half")),
    "max": Case(COVARIATES, horizon=13, known=("x",), total="max", models=THREES[1:]),
    "min": Case(UNEQUAL, horizon=1024, cross_learning=True, total="min", models=("three-text",)),
    "sum_of_two_targets": Case(COVARIATES, 7, ("y", "x"), total="sum", models=("three-odd",)),
    "sum_of_one_step": Case(COVARIATES, horizon=1, total="sum", models=("three-text",)),
}
