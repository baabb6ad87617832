"""The examples in C and Python give what the command gives, and report what goes wrong."""

import json

import pytest

from tests.support.command import BUILD, ROOT, STOCK, assert_refused, pythia, run

PLUGINS = {"GST_PLUGIN_PATH": BUILD / "plugins"}
SALES = ROOT / "examples/sales.csv"


def test_c_forecasts_each_day_of_readings(model, tmp_path):
    program = BUILD / "tests/manual/forecast"
    done = run([program, model], PLUGINS)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    assert len({json.loads(line)["origin"] for line in lines}) == 7

    week = "".join(f"{1767225600 + 3600 * h},{100 + 2.5 * abs(h % 24 - 12)}\n" for h in range(168))
    words = [
        "-",
        "--model",
        model,
        "--horizon",
        3,
        "--quantiles",
        "0.1,0.5,0.9",
        "--format",
        "jsonl",
    ]
    assert lines[-3:] == pythia("forecast", *words, input=f"time,power\n{week}").stdout.splitlines()
    assert_refused(run([program, tmp_path / "absent"], PLUGINS), "absent", "neither a folder")


FRAMES = """
import sys
import pandas as pd
from forecast import forecast

sales = pd.read_csv(sys.argv[1], parse_dates=["date"])
expected = pd.read_csv(sys.stdin, parse_dates=["origin", "timestamp"], float_precision="round_trip")
for history in (sales, sales.set_index("date").rename_axis(None)):
    pd.testing.assert_frame_equal(forecast(history, sys.argv[2], target="units", horizon="3"), expected)
for bad in ({"history": sales, "target": "profit"}, {"history": sales[:0]}):
    try:
        forecast(model=sys.argv[2], **bad)
    except RuntimeError as error:
        print(error)
"""


@pytest.mark.skipif(bool(STOCK), reason="Python is not built with the sanitizers")
def test_python_takes_and_returns_frames(model):
    expected = pythia("forecast", SALES, "--model", model, "--target", "units", "--horizon", 3)
    env = PLUGINS | {"PYTHONPATH": ROOT / "examples"}
    done = run(["/usr/bin/python3", "-Bc", FRAMES, SALES, model], env, input=expected.stdout)
    assert done.returncode == 0, done.stderr
    no_column, no_rows = done.stdout.splitlines()
    assert "profit" in no_column and "no " in no_rows
