"""A trained LatentTSF as the --model of forecast, backtest and stream."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.latent.toys import CONTEXT, HORIZON, NAMES, ROWS, channels
from tests.support.command import assert_refused, launch, pythia, rows_of, values_of
from tests.support.series import hours, stack, write_csv


@pytest.fixture
def run(trained):
    return lambda command, *words, **options: pythia(
        command, *words, "--model", trained[0], "-q", **options
    )


def tail(path, rows, names=NAMES, **more):
    values = {name: channels()[name][-rows:] for name in names}
    return write_csv(path, {"time": hours(rows, ROWS - rows)} | values | more)


def test_columns_are_found_by_name_and_only_the_context_counts(run, table, tmp_path):
    def by_cell(done):
        return {(row["target"], row["timestamp"]): row for row in rows_of(done)}

    whole = by_cell(run("forecast", table))
    assert len(whole) == HORIZON * len(NAMES)
    assert by_cell(run("forecast", tail(tmp_path / "a.csv", CONTEXT, NAMES[::-1]))) == whole
    some = by_cell(run("forecast", table, "--target", "heat", "--horizon", 3))
    assert len(some) == 3
    assert some.items() <= whole.items()


def test_the_stages_alone_give_the_same(run, table, trained):
    done = launch(
        f"filesrc location={table} ! seriesparse ! serieswindow ! latentscale model={trained[0]} "
        "! latentencode ! latentpredict ! latentdecode ! latentbands ! forecastformat ! fdsink"
    )
    assert rows_of(done) == rows_of(run("forecast", table))


def test_the_bands_cover_the_test_rows(run, table):
    rows = rows_of(run("backtest", table, "--windows", 24, "--format", "csv"))
    assert len(rows) > len(NAMES)
    assert all(0.7 < float(row["coverage80"]) < 0.9 for row in rows)


def test_a_missing_value_is_the_one_before_it(run, tmp_path):
    heat = channels()["heat"][-CONTEXT:]
    heat[-3:] = heat[-4]
    held = values_of(run("forecast", tail(tmp_path / "held.csv", CONTEXT, heat=heat)))
    heat[-3:] = np.nan
    assert np.array_equal(
        values_of(run("forecast", tail(tmp_path / "gap.csv", CONTEXT, heat=heat))), held
    )


def test_a_stream_is_forecast_once_it_has_the_context(run, table, tmp_path):
    text = tail(tmp_path / "live.csv", CONTEXT + 2).read_text()
    rows = rows_of(run("stream", "-", "--raw", input=text))
    assert sorted({row["origin"] for row in rows}) == hours(3, ROWS - 3)
    last = [float(row["q0.5"]) for row in rows if row["origin"] == hours(ROWS)[-1]]
    alone = [float(row["q0.5"]) for row in rows_of(run("forecast", table, "--raw"))]
    assert last == pytest.approx(alone, rel=1e-5)


def test_what_it_cannot_forecast_is_named(run, table, tmp_path):
    short = tail(tmp_path / "short.csv", CONTEXT - 1)
    assert_refused(run("forecast", short), f"needs {CONTEXT} steps", f"has {CONTEXT - 1}")
    assert_refused(run("backtest", table, "--windows", 500), "fewer --windows")
    assert_refused(run("forecast", table, "--horizon", 13), "at most 12 steps, not 13")
    assert_refused(run("forecast", tail(tmp_path / "two.csv", 99, NAMES[:2])), '"load"')
    more = tail(tmp_path / "four.csv", 99, wind=np.cos(np.arange(99)))
    assert_refused(run("forecast", more), 'not trained on the column "wind"')
    assert_refused(run("forecast", table, "--freq", "2h"), "steps of 1h", "2h")
    assert_refused(run("forecast", table, "--total", "sum"), "total", status=2)
    assert_refused(run("embed", table), "no backbone")


def test_an_autoencoder_alone_does_not_forecast(table, trained):
    done = pythia("forecast", table, "--model", trained[0] / "autoencoder")
    assert_refused(done, "only an autoencoder")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"channels": [7]}, "mean"),
        ({"channels": []}, "no channels"),
        ({"context": 47}, "latentpredict."),
        ({"horizon": 0}, "no horizon"),
        ({"format_version": 2}, "upgrade"),
    ],
)
def test_a_damaged_config_is_refused(change, said, table, trained, tmp_path):
    shutil.copy(trained[0] / "model.safetensors", tmp_path)
    config = json.loads((trained[0] / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | change))
    assert_refused(pythia("forecast", table, "--model", tmp_path, "--horizon", 5, "-q"), said)


def test_a_stream_outlives_a_series_that_lacks_a_channel(run, tmp_path):
    whole = {"time": hours(60)} | channels(60)
    items = {"whole": whole, "broken": whole | {"load": [np.nan] * 60}}
    columns = stack(items)
    order = np.argsort(columns["time"], kind="stable")
    file = write_csv(
        tmp_path / "two.csv", {key: [cells[i] for i in order] for key, cells in columns.items()}
    )
    rows = rows_of(run("stream", "-", input=file.read_text()))
    assert len({row["origin"] for row in rows if row["id"] == "whole"}) == 60 - CONTEXT + 1


def test_a_stored_model_forecasts_as_it_did(table):
    stored = Path(__file__).parent / "stored"
    then = np.loadtxt(stored / "forecast.csv", delimiter=",", skiprows=1, usecols=range(4, 13))
    np.testing.assert_allclose(
        values_of(pythia("forecast", table, "--model", stored)), then, rtol=1e-4
    )
