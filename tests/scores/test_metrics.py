"""forecastmetrics and `pythia backtest`."""

import json
import xml.dom.minidom

import numpy as np
import pytest

from tests.scores import cases
from tests.scores.cases import backtest, scores_of, write_case
from tests.support.command import assert_refused, launch, pythia, rows_of
from tests.support.series import hours, wave, write_csv

NAIVE = ("--baseline", "seasonal")


@pytest.fixture
def case(tmp_path):
    return write_case(tmp_path / "case.csv")


def assert_close(found, expected, tolerance=1e-5):
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=tolerance)


def test_scores_equal_those_of_gluonts(case):
    scores = scores_of(backtest(case, "--baseline", "average", "--format", "json"))
    for group, expected in json.loads(cases.GOLDEN.read_text()).items():
        assert_close(scores[group], expected)


def test_crossed_quantiles_and_missing_values_score_as_by_hand(model, tmp_path):
    series = {name: values.copy() for name, values in cases.SERIES.items()}
    for seed, values in enumerate(series.values()):
        values[np.random.RandomState(seed).choice(range(1, len(values) - 1), 60)] = np.nan
    words = (write_case(tmp_path / "holes.csv", series), "--model", model, "--raw")
    scores, done = scores_of(backtest(*words, "--format", "json")), backtest(*words, "--forecasts")
    for name, values in series.items():
        expected = cases.reference_scores(values, cases.forecasts_of(done, name))
        assert_close(scores[f"{name}/y"], expected, 1e-4)
    high, signed, overall = scores.values()
    assert overall["crossing"] > 0
    assert overall["wsql"] == pytest.approx((high["wsql"] * signed["wsql"]) ** 0.5)
    assert overall["span"] == pytest.approx((high["span"] + signed["span"]) / 2)


@pytest.mark.parametrize(("level", "size"), [(1e11, 1), (0, 1e30), (0, 1e-30)])
def test_neither_level_nor_size_costs_precision(tmp_path, level, size):
    plain = cases.SERIES["high"]
    path = write_case(tmp_path / "far.csv", {"a": plain, "b": level + size * plain})
    a, b, _ = scores_of(backtest(path, "--baseline", "average", "--format", "json")).values()
    same = {key: a[key] for key in ("mase", "wsql", "coverage80", "span")}
    assert_close(b, same | {"mae": a["mae"] * size, "mse": a["mse"] * size**2}, 1e-4)


def test_the_sums_of_windows_add_up_to_the_scores(case):
    words = (case, "--baseline", "last", "--format")
    rows = [row for row in rows_of(backtest(*words, "windows")) if row["id"] == "high"]
    pooled = rows_of(backtest(*words, "csv"))[0]
    assert [row["origin"] for row in rows] == [hours(at)[-1] for at in cases.origins()]
    assert set(np.diff([int(row["cell"]) for row in rows])) == {cases.HORIZON}
    scaled, naive = (sum(float(row[key]) for row in rows) for key in ("scaled", "naive_scaled"))
    assert scaled / naive == pytest.approx(float(pooled["mase"]))


def test_a_flat_or_perfect_series_does_not_decide_the_overall_score(tmp_path):
    still = np.r_[wave(100), np.full(300, 7.0)]
    series = {"flat": np.ones(400), "still": still, "high": cases.SERIES["high"]}
    done = backtest(write_case(tmp_path / "a.csv", series), "--baseline", "last", "--format=json")
    flat, still, high, overall = scores_of(done).values()
    assert "4 of 12 windows are not scored" in done.stderr
    assert (flat["mase"], still["mase"], still["wsql"]) == (None, None, None)
    for score in ("mase", "wsql", "model_mase", "naive_mase", "model_wsql", "naive_wsql"):
        assert overall[score] == high[score]


def test_the_bands_of_a_baseline_do_not_overflow(tmp_path):
    plain = cases.SERIES["high"]
    path = write_case(tmp_path / "far.csv", {"a": plain, "b": 1e200 * plain})
    a, b, _ = scores_of(backtest(path, *NAIVE, "--format", "json")).values()
    assert b["wsql"] == pytest.approx(a["wsql"], rel=1e-4)


def test_a_table_lines_up_names_of_any_width(tmp_path):
    names = ["abcde", "東京é"]
    path = write_case(tmp_path / "a.csv", dict.fromkeys(names, wave(200)))
    plain, wide = backtest(path, *NAIVE).stdout.splitlines()[1:3]
    assert wide == plain.replace(*names)


def test_a_counter_is_compared_with_its_repeated_rises(tmp_path):
    path = write_case(tmp_path / "meter.csv", {"meter": np.cumsum(wave(400)).round(3)})
    scores = scores_of(backtest(path, *NAIVE, "--format", "json"))["overall"]
    assert scores["mase"] == pytest.approx(1, abs=0.02)
    assert scores["mae"] < 50


def test_known_covariates_reach_the_model_but_outcomes_do_not(model, tmp_path):
    def last_forecast(y, x, *words):
        path = write_csv(tmp_path / "a.csv", {"timestamp": hours(400), "y": y, "x": x})
        done = backtest(path, "--model", model, "--target", "y", "--forecasts", *words)
        return cases.forecasts_of(done, "")[-1]

    y, x, later = wave(400), wave(400, 1), np.arange(400) >= 400 - cases.HORIZON
    known = last_forecast(y, x, "--known", "x")
    assert np.array_equal(known, last_forecast(y + 9 * later, x, "--known", "x"))
    assert not np.allclose(known, last_forecast(y, x + 9 * later, "--known", "x"))
    assert np.array_equal(last_forecast(y, x), last_forecast(y, x + 9 * later))


def test_names_stay_text_in_every_report(tmp_path):
    names = ["=cmd()", "<script>", 'a"\x1b[2J\x1f']
    path = write_case(tmp_path / "a.csv", dict.fromkeys(names, wave(200)))
    table = backtest(path, *NAIVE, "--plot", tmp_path / "a.svg").stdout
    assert "\x1b" not in table
    assert [line.split()[0] for line in table.splitlines()[2:]] == [
        "<script>/y",
        'a"?[2J?/y',
        "overall",
    ]
    assert not xml.dom.minidom.parse(str(tmp_path / "a.svg")).getElementsByTagName("script")
    assert list(scores_of(backtest(path, *NAIVE, "--format=json")))[:3] == [f"{n}/y" for n in names]
    assert rows_of(backtest(path, *NAIVE, "--format=csv"))[0]["group"] == "'=cmd()/y"
    assert rows_of(backtest(path, *NAIVE, "--format=windows"))[0]["id"] == "'=cmd()"


def test_the_windows_of_a_series_share_a_chart(case, tmp_path):
    assert backtest(case, *NAIVE, "--plot", tmp_path / "a.png").returncode == 0
    assert int.from_bytes((tmp_path / "a.png").read_bytes()[20:24]) == 2 * 320


def test_what_cannot_be_scored_is_refused(case):
    assert_refused(backtest(case, *NAIVE, "--cross-learning"), "--windows 1", status=2)
    assert_refused(backtest(case, *NAIVE, "--floor", 5), "--baseline", "--floor", status=2)
    assert_refused(
        backtest(case, *NAIVE, "-q", "--quantiles", "0.1,0.9"), "deciles", "0.2", status=2
    )
    assert_refused(pythia("backtest", case, *NAIVE, "--horizon", 400), "shorter")
    done = launch(
        f"filesrc location={case} ! seriesparse ! serieswindow ! forecastnaive ! forecastmetrics ! fdsink"
    )
    assert "outcomes=true" in done.stderr


def test_synthetic_windows_are_scored():
    done = launch(
        "seriestestsrc batch-size=5 ! forecastnaive bands=false ! forecastmetrics format=json ! fdsink"
    )
    assert_close(scores_of(done)["overall"], {"mase": 1, "wsql": 1, "crossing": 0})
