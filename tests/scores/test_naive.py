"""forecastnaive, against the textbook's formulas for each method's prediction intervals."""

from statistics import NormalDist

import numpy as np
import pytest

from tests.support.command import launch, values_of
from tests.support.series import hours, wave, write_csv

Y = wave(240, level=-50)
STEPS = np.arange(60)
DAYS = Y.reshape(10, 24)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def average_noise():
    counts = [min(day, 4) for day in range(1, 10)]
    return rms(
        [(DAYS[d] - DAYS[d - n : d].mean(0)) / np.sqrt(1 + 1 / n) for d, n in enumerate(counts, 1)]
    )


METHODS = {
    "seasonal": (DAYS[-1][STEPS % 24], rms(Y[24:] - Y[:-24]) * np.sqrt(STEPS // 24 + 1)),
    "last": (Y[-1] + 0 * STEPS, rms(np.diff(Y)) * np.sqrt(STEPS + 1)),
    "average": (DAYS[-4:].mean(0)[STEPS % 24], average_noise() * np.sqrt(1.25) + 0 * STEPS),
    "mean": (Y.mean() + 0 * STEPS, Y.std(ddof=1) * np.sqrt(1 + 1 / len(Y)) + 0 * STEPS),
}


def naive(folder, y, settings):
    path = write_csv(folder / "a.csv", {"timestamp": hours(len(y)), "y": y})
    line = f"filesrc location={path} ! seriesparse ! serieswindow horizon=60"
    return values_of(launch(f"{line} ! forecastnaive {settings} ! forecastformat ! fdsink"))


@pytest.mark.parametrize("method", METHODS)
def test_points_and_bands(tmp_path, method):
    point, spread = METHODS[method]
    scores = [*map(NormalDist().inv_cdf, (1e-6, 0.3, 0.5, 0.975)), 0]
    found = naive(tmp_path, Y, f"method={method} quantiles=1e-6,0.3,0.5,0.975,mean")
    np.testing.assert_allclose(found, point[:, None] + spread[:, None] * scores, atol=1e-4)


def test_a_missing_value_is_taken_from_an_earlier_season_or_else_the_last_step(tmp_path):
    y = Y.copy()
    y[-23], y[2::24] = np.nan, np.nan
    assert list(naive(tmp_path, y, "quantiles=0.5")[:3, 0]) == [Y[-24], Y[-47], Y[-1]]


def test_a_short_history_repeats_its_last_value_and_is_not_forecast_negative(tmp_path):
    found = naive(tmp_path, [5, 0, 9, 1], "")
    assert set(found[:, 4]) == {1}
    assert found.min() == 0
