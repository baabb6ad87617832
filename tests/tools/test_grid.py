"""Counters, zones and the opening note, from the command line."""

import numpy as np
import pytest

from tests.support.command import assert_refused, pythia, rows_of, values_of
from tests.support.series import hours, wave, write_csv


@pytest.fixture
def readings():
    """A meter that was replaced after 100 hours."""
    total = np.cumsum(np.maximum(wave(300) - 18, 0)).round(3)
    return np.where(np.arange(300) < 100, total + 5000, total - total[100])


@pytest.fixture
def meter(tmp_path, readings):
    return write_csv(tmp_path / "meter.csv", {"time": hours(300), "kwh": readings})


def never_falls(start, quantiles):
    return (
        np.diff(np.vstack([np.full(quantiles.shape[1], start), quantiles]), axis=0) >= -1e-6
    ).all()


def test_a_counter_is_forecast_through_its_increments(forecast, meter, readings, tmp_path):
    done = forecast(meter, "--plot", tmp_path / "p.svg")
    assert "counters (which never fall) in kwh" in done.stderr
    assert never_falls(readings[-1], values_of(done)) and (np.diff(values_of(done)) >= 0).all()
    assert not never_falls(readings[-1], values_of(forecast(meter, "--counters", "none")))
    rises = [np.nan, *np.maximum(np.diff(readings), 0)]
    steps = forecast(
        write_csv(tmp_path / "r.csv", {"time": hours(300), "kwh": rises}), "--quantiles", "mean"
    )
    means = values_of(forecast(meter, "--quantiles", "mean"))
    np.testing.assert_allclose(means[:, 0], readings[-1] + np.cumsum(values_of(steps)), rtol=1e-5)


@pytest.mark.parametrize("words", [[], ["--baseline", "seasonal"]])
def test_a_counter_does_not_fall_in_a_backtest(model, meter, readings, words):
    words = words or ["--model", model]
    done = pythia("backtest", meter, "--forecasts", "--horizon", 24, "--windows", 10, *words)
    for origin, window in zip(range(59, 299, 24), values_of(done).reshape(10, 24, -1), strict=True):
        assert never_falls(readings[origin], window)


def test_a_counter_is_imputed_between_its_neighbours(model, readings, tmp_path):
    holed = np.where((np.arange(300) >= 250) & (np.arange(300) < 262), np.nan, readings)
    filled = values_of(
        pythia(
            "impute", write_csv(tmp_path / "h", {"y": holed} | {"t": range(300)}), "--model", model
        )
    )
    assert never_falls(readings[249], filled) and filled.max() <= readings[262] + 1e-6


def test_a_horizon_crosses_a_change_of_the_clock(forecast):
    text = "time,y\n2024-11-03T00:00:00-04:00,1\n2024-11-03T00:30:00-04:00,2\n"
    done = forecast("-", "--timezone", "America/New_York", "--horizon", "2h", input=text)
    assert [row["timestamp"][11:] for row in rows_of(done)] == [
        "01:00:00-04:00",
        "01:30:00-04:00",
        "01:00:00-05:00",
        "01:30:00-05:00",
    ]


@pytest.mark.parametrize(
    ("times", "note"),
    [
        ("00:00 01:00 02:00 05:00", "4 rows, one every 1h (2 steps missing);"),
        (
            "01:00 02:00 02:00 03:00",
            "(1 repeated time averaged; if the clock went back, give --timezone)",
        ),
        (
            "00:00 00:07 02:41 02:55",
            "at irregular times, held until the next and averaged over each 1h",
        ),
    ],
)
def test_the_note_says_what_was_done(forecast, times, note):
    text = "time,y\n" + "".join(f"2024-01-01T{time},{i}\n" for i, time in enumerate(times.split()))
    assert note in forecast("-", input=text).stderr


def test_a_covariate_that_never_changed_before_gets_a_warning(forecast, tmp_path):
    path = write_csv(tmp_path / "f.csv", {"y": [*wave(40), None], "flag": [0] * 40 + [1]})
    assert '"flag" changes in the horizon' in forecast(path, "--known", "flag").stderr


def test_two_points_and_one_known_value_are_enough(forecast):
    text = "date,y,x\n2024-01-01,1,5\n2024-01-02,2,6\n2024-01-03,,7\n"
    (row,) = rows_of(forecast("-", "--known", "x", "--freq", "1d", input=text))
    assert row["timestamp"] == "2024-01-03"


@pytest.mark.parametrize("command", ["impute", "embed", "backtest", "train"])
def test_every_command_takes_the_options(model, meter, tmp_path, command):
    words = ["--freq", "2h", "--timezone", "Asia/Tokyo", "--aggregate", "max", "--gaps", "hold"]
    start = (
        ["train", "direct", "--steps", 1, "-o", tmp_path / "m"] if command == "train" else [command]
    )
    done = pythia(*start, meter, "--model", model, *words, "--counters", "kwh")
    assert done.returncode == 0, done.stderr
    assert command == "train" or "taking the largest of each 2h in Asia/Tokyo" in done.stderr


def dated(name, days, values):
    rows = zip(np.datetime64("2024-01-02") + np.array(days), values, strict=True)
    return f"date,{name}\n" + "".join(f"{day},{value}\n" for day, value in rows)


RISING = [100 + i * i for i in range(30)]


@pytest.mark.parametrize(
    ("text", "counter"),
    [
        (dated("y", range(30), RISING), True),
        (dated("index of prices", range(0, 210, 7), RISING), False),
        (dated("meter", range(0, 210, 7), RISING), True),
        (dated("y", range(0, 420, 7), RISING * 2), True),
        ("year,people\n" + "".join(f"{1990 + i},{y}\n" for i, y in enumerate(RISING)), False),
    ],
    ids=["daily", "weekly", "named", "reset", "yearly"],
)
def test_a_slow_rise_alone_makes_no_counter(forecast, text, counter):
    assert ("counters" in forecast("-", input=text).stderr) == counter


def test_two_days_a_week_are_days_with_gaps(forecast):
    text = dated("y", [day for day in range(70) if day % 7 in (0, 4)], wave(20))
    assert "one every 1d (48 steps missing)" in forecast("-", input=text).stderr


def test_an_outage_among_small_counts_is_missing(forecast):
    text = dated("stars", [*range(20), *range(25, 45)], [1, 3, 2, 4] * 10)
    assert "(5 steps missing)" in forecast("-", input=text).stderr


def test_transactions_are_not_averaged_unasked(forecast):
    days = [i // 3 for i in range(30)]
    text = dated("Amount", days, wave(30))
    assert_refused(forecast("-", input=text), "--aggregate sum")
    assert "added up" in forecast("-", "--aggregate", "sum", input=text).stderr
    assert "averaged" in forecast("-", input=dated("Amount", days, wave(10).repeat(3))).stderr


def test_a_future_file_may_leave_the_target_empty(forecast, tmp_path):
    future = write_csv(tmp_path / "f.csv", {"t": [3], "y": [None], "x": [7]})
    done = forecast("-", "--future", future, input="t,y,x\n1,1,5\n2,2,6\n")
    assert "1 step of y; known ahead x" in done.stderr
