"""The views on which we must agree with chronos-forecasting, and series that meet each rule."""

import datetime
from dataclasses import dataclass

import numpy as np

from tests.support.series import START, stack, wave, write_csv

LEVELS = (0.03, 0.1, 0.5, 0.9)

# Our names, and the library's. Clipping is the automatic floor.
SWITCHES = {
    "mirror": "symmetric_averaging",
    "stretch": "context_upsampling",
    "difference": "trend_differencing",
    "snap": "snap_integers",
    "clip": "clip_nonnegative",
}


def ramp(length, seed, slope=0.5):
    return np.round(wave(length, seed) + slope * np.arange(length), 3)


def counts(length, seed):
    return np.random.RandomState(seed).poisson(1.5, length).astype(float)


def without(values, *spans):
    for span in spans:
        values[span] = np.nan
    return values


ALONE = {
    "short": wave(60, 1),
    "longest_stretched": wave(1024, 2),
    "too_long": wave(1025, 3),
    "starts_late": without(wave(1100, 4), slice(0, 90), slice(500, 540)),
    "negative": wave(90, 5, level=-2),
    "near_zero": np.abs(wave(90, 6, level=0)) + 0.001,
    "rests_on_zero": counts(80, 7),
    "whole": np.round(wave(70, 8, level=0)),
    "line": without(ramp(100, 9), slice(30, 35)),
    "long_line": ramp(1100, 10, slope=-0.05),
    "line_then_gap": without(ramp(100, 11), slice(-2, None)),
    "too_short_a_line": ramp(8, 12, slope=9),
    "shortest_line": ramp(9, 13, slope=9),
    "total": np.cumsum(counts(90, 14) * (np.arange(90) > 80) * 500 + counts(90, 15)),
    "mostly_resting": np.cumsum(np.arange(60) == 57) * 7.5 - 1,
}


def group(length, seed, y, w):
    x = wave(length, seed + 50, level=-3)
    return {"y": y, "w": w, "x": x, "z": without(ramp(length, seed + 70), slice(0, 20))}


GROUPS = {
    "one_trends": group(120, 1, ramp(120, 1), wave(120, 2)),
    "one_rests": group(75, 2, counts(75, 3), wave(75, 4, level=0)),
    "both_rest": group(50, 3, counts(50, 5), counts(50, 6)),
    "both_trend": group(90, 4, np.cumsum(counts(90, 7)), ramp(90, 8, slope=-1)),
}

PANELS = {
    "alone": {name: {"y": y} for name, y in ALONE.items()},
    "groups": GROUPS,
    "long_groups": GROUPS | {"long": group(1200, 5, ramp(1200, 9), wave(1200, 10))},
}


@dataclass
class Case:
    panel: str
    on: tuple | None  # the switches that are on, or None to leave all at their defaults
    horizon: int = 7
    context: int = 2880
    hours: int = 1  # to a step
    cross_learning: bool = False
    models: tuple = ("three", "three-text")

    @property
    def targets(self):
        return ["y"] if self.panel == "alone" else ["y", "w"]

    def split(self):
        """The columns of the history, and those of the future, in which only x is known."""
        past, future = {}, {}
        for name, columns in PANELS[self.panel].items():
            count = len(columns["y"])
            step = datetime.timedelta(hours=self.hours)
            times = [(START + i * step).isoformat() for i in range(count + self.horizon)]
            past[name] = {"timestamp": times[:count]} | columns
            future[name] = {"timestamp": times[count:], "x": wave(self.horizon, count, level=-3)}
        return stack(past), None if self.panel == "alone" else stack(future)

    def write(self, folder):
        past, future = self.split()
        history = write_csv(folder / "history.csv", past)
        return history, write_csv(folder / "future.csv", future) if future else None

    def deviations(self):
        """One for each target of each item, shaped to divide their forecasts."""
        items = PANELS[self.panel].values()
        spreads = [np.nanstd(item[y][-self.context :]) for item in items for y in self.targets]
        return np.array(spreads)[:, None, None]


ALL = tuple(SWITCHES)
CASES = {
    **{f"{view}_{panel}": Case(panel, (view,)) for view in ALL for panel in ("alone", "groups")},
    "all_alone": Case("alone", ALL),
    "all_groups": Case("long_groups", ALL),
    "all_cross_learning": Case("groups", ALL, cross_learning=True),
    "all_cross_learning_unstretched": Case("long_groups", ALL, cross_learning=True),
    "all_cut_context": Case("long_groups", ALL, context=70),
    "all_too_far_to_stretch": Case("groups", ALL, horizon=257, models=("three-text",)),
    "small_limits": Case("groups", ALL[1:], horizon=3, context=25, models=("three-odd",)),
    "defaults_hourly": Case("alone", None),
    "defaults_daily": Case("long_groups", None, hours=24),
}
