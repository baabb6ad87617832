"""forecastcalibrate: bands, anomaly scores and state."""

import numpy as np
import pytest

from tests.support.command import pythia, rows_of
from tests.support.series import hours, wave, write_csv
from tests.watch.stream import columns, noise, play, write_stream
from tools.bench import calibration

DECILES = [f"q0.{i}" for i in range(1, 10)]
MEAN = "forecastnaive method=mean ! forecastcalibrate"
ANOMALIES = "records=anomalies"


@pytest.mark.parametrize("stride", [1, 12])
def test_bands_that_are_too_narrow_or_too_wide_come_to_cover_80_percent(tmp_path, stride):
    """A walk outruns the mean's band, and rare spikes inflate it."""
    spiky = noise(1500) + 6 * (np.arange(1500) % 60 == 0)
    path = write_stream(tmp_path / "a.csv", {"walk": np.cumsum(noise(1500, 1)), "spiky": spiky})
    window = f"horizon=12 context=60 outcomes=true stride={stride} windows={1400 // stride}"
    for stages, calibrated in (("forecastnaive method=mean", False), (MEAN, True)):
        low, high, actual = columns(play(path, window, stages), "q0.1", "q0.9", "actual")
        for covered in ((low <= actual) & (actual <= high)).reshape(2, -1):
            assert (abs(covered[len(covered) // 4 :].mean() - 0.8) < 0.03) == calibrated


def test_it_is_the_method_that_was_tuned(model, tmp_path):
    path = write_stream(tmp_path / "a.csv", {"a": np.maximum(wave(600, level=4), 0)})
    window, stages = (
        "horizon=10 context=64 outcomes=true windows=50",
        f"pythiaforecast model={model}",
    )
    plain = columns(play(path, window, stages), *DECILES, "actual").T.reshape(50, 10, 10)
    found = columns(play(path, window, f"{stages} ! forecastcalibrate"), *DECILES).T
    settings = calibration.Settings(*np.array([[1.12], [0.2], [3], [0.1]]))
    expected = np.concatenate(list(calibration.calibrate(plain, settings, 0)), 1)[0]
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert found.min() == 0 and (np.diff(found) >= 0).all()


def test_a_forecast_knows_nothing_of_its_outcome(tmp_path):
    def bands(y):
        path = write_stream(tmp_path / "a.csv", {"a": y})
        return columns(play(path, "horizon=12 stride=3 outcomes=true windows=40", MEAN), *DECILES)

    assert np.array_equal(bands(noise(300)), bands(noise(300) + 50 * (np.arange(300) >= 288)))


def test_a_live_replay_equals_the_backtest_however_it_is_batched(tmp_path):
    path = write_stream(tmp_path / "a.csv", {"a": noise(200), "b": noise(200, 1)})
    window = "horizon=6 stride=4 context=50"

    def records(mode, output="", **options):
        done = play(path, f"{window} {mode}", MEAN, output, **options)
        return sorted(tuple(row.values()) for row in rows_of(done))

    live = records("mode=live", blocksize=64)
    assert live == records("mode=live") == records(f"windows={len(live) // 12}")
    assert records("mode=live", ANOMALIES, blocksize=64) == records("mode=live", ANOMALIES)


def test_rows_are_lined_up_whatever_their_times(tmp_path):
    y, times = noise(150), [time for i, time in enumerate(hours(200)) if i % 4]
    path = write_csv(tmp_path / "a.csv", {"timestamp": times, "y": y})
    done = play(path, "freq=rows horizon=5 windows=11", MEAN, ANOMALIES)
    assert list(columns(done, "value")[0]) == list(y[-50:])


def test_scores_single_out_a_spike_but_not_a_tick_a_habit_or_a_reset(tmp_path):
    steps = np.arange(900)
    series = {
        "spike": noise(900) - 12 * (steps == 800),
        "stuck": 5 + 0.01 * (steps == 800),
        "ticks": 20 + 0.5 * (steps % 60 == 0),
        "habit": noise(900, 1) + 20 * (steps % 13 == 0),
    }
    path = write_stream(tmp_path / "a.csv", series)
    done = play(path, "mode=live horizon=4 stride=2 context=200", MEAN, ANOMALIES)
    odd = [
        r for r in rows_of(done) if abs(float(r["score"])) > 6 and r["timestamp"] > hours(700)[-1]
    ]
    assert [(r["id"], r["timestamp"], float(r["score"]) > 0) for r in odd] == [
        ("spike", hours(801)[-1], False),
        ("stuck", hours(801)[-1], True),
    ]
    meter = np.cumsum(10 + noise(400))
    path = write_stream(tmp_path / "b.csv", {"meter": meter - meter[349] * (steps[:400] >= 350)})
    done = play(path, "counters=y horizon=8 windows=20", MEAN, ANOMALIES)
    assert abs(columns(done, "score")).max() < 6


def test_a_restart_changes_nothing(tmp_path):
    y, window = np.cumsum(noise(300)), "horizon=12 stride=5 context=40"
    whole = rows_of(play(write_stream(tmp_path / "a.csv", {"a": y}), f"{window} windows=40", MEAN))
    parts = []
    for end in (200, 300):
        path = write_stream(tmp_path / "a.csv", {"a": y[:end]})
        parts += rows_of(play(path, f"{window} windows=20", f"{MEAN} state={tmp_path}/state"))
    assert parts == whole
    (kept,) = (tmp_path / "state").iterdir()
    kept.write_bytes(kept.read_bytes()[:-3])
    done = play(path, window, f"{MEAN} state={tmp_path}/state")
    assert done.returncode and "damaged" in done.stderr


def test_other_levels_are_calibrated_in_order_and_a_lone_one_is_left_alone(tmp_path):
    path = write_stream(tmp_path / "a.csv", {"a": np.cumsum(noise(900))})
    window = "horizon=8 context=30 outcomes=true windows=100"
    stages = "forecastnaive method=mean quantiles={} ! forecastcalibrate rate=1"
    done = play(path, window, stages.format("0.95,mean,0.05,0.25,0.99"))
    *ordered, actual = columns(done, "q0.05", "q0.25", "q0.95", "q0.99", "actual")
    assert (np.diff(ordered, axis=0) > 0).all()
    assert ((ordered[0] <= actual) & (actual <= ordered[2])).mean() == pytest.approx(0.9, abs=0.03)
    plain = play(path, window, "forecastnaive method=mean quantiles=0.9")
    assert play(path, window, stages.format("0.9")).stdout == plain.stdout
    assert (
        play(path, window, f"{MEAN} adjust=false").stdout
        == play(path, window, "forecastnaive method=mean").stdout
    )


def test_a_backtest_can_calibrate(tmp_path):
    words = [
        "backtest",
        write_stream(tmp_path / "a.csv", {"a": np.cumsum(noise(900))}),
        "--format=csv",
    ]
    words += ["--baseline=mean", "--context=30", "--horizon=8", "--windows=100"]
    plain, calibrated = (rows_of(pythia(*words, *more))[0] for more in ([], ["--calibrate"]))
    assert float(plain["mase"]) == pytest.approx(float(calibrated["mase"]))
    assert float(plain["coverage80"]) + 0.1 < float(calibrated["coverage80"])
