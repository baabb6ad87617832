"""Events, outcomes, gaps and the corpus, from the command line."""

import gzip
import json

import numpy as np
import pytest

from tests.support.command import DATA, assert_refused, launch, pythia, rows_of, values_of
from tests.support.models import REAL
from tests.support.series import hours, wave, write_csv

DATASETS = sorted(path.parent for path in DATA.glob("train/*/dataset.json"))


@pytest.fixture
def holed(tmp_path):
    y, w = wave(200), wave(200, 1)
    y[[0, 100, 101, 102, 198]] = w[[102, 103]] = np.nan
    return write_csv(tmp_path / "holed.csv", {"time": hours(200), "y": y, "w": w})


def test_a_model_that_cannot_read_events_refuses_them(forecast, holed, tmp_path):
    (tmp_path / "e.gz").write_bytes(gzip.compress(b"text\nA storm is coming.\n"))
    done = forecast(holed, "--events", tmp_path / "e.gz")
    assert_refused(done, "cannot read events", "pythia train finetune")


def test_files_without_rows_change_nothing(forecast, holed, tmp_path):
    events = write_csv(tmp_path / "e.csv", {"id": [], "timestamp": [], "text": []})
    entities = write_csv(tmp_path / "n.csv", {"id": [], "description": []})
    given = forecast(holed, "--events", events, "--entities", entities)
    assert rows_of(given) == rows_of(forecast(holed))


def test_outcomes_are_written_as_actual(model, holed):
    line = f"filesrc location={holed} ! seriesparse ! serieswindow target=y horizon=2 outcomes=true"
    line += f" ! pythiaforecast model={model} ! forecastformat format={{}} ! fdsink"
    last = wave(200)[-1]
    rows = rows_of(launch(line.format("csv")))
    assert [list(row.items())[-1] for row in rows] == [("actual", ""), ("actual", str(last))]
    records = launch(line.format("jsonl")).stdout.splitlines()
    assert [json.loads(record)["actual"] for record in records] == [None, last]
    assert launch(line.format("influx")).stdout.count(",actual=") == 1


def test_impute_prints_only_what_is_missing(model, holed, tmp_path):
    done = pythia("impute", holed, "--model", model, "--plot", tmp_path / "p.png")
    found = [(row["target"], hours(200).index(row["timestamp"])) for row in rows_of(done)]
    assert found == [("y", 100), ("y", 101), ("y", 102), ("w", 102), ("w", 103), ("y", 198)]
    assert "filling 2 gaps" in done.stderr
    assert (tmp_path / "p.png").read_bytes()[20:24] == (3 * 320).to_bytes(4)


def test_impute_without_gaps_says_so(model, tmp_path):
    text = "t,y\n1,4\n2,6\n3,5\n"
    done = pythia("impute", "-", "--model", model, "--plot", tmp_path / "p.png", input=text)
    assert rows_of(done) == [] and "no gaps" in done.stderr


@pytest.mark.parametrize("held_out", [False, True])
@pytest.mark.parametrize("dataset", DATASETS, ids=lambda path: path.name)
def test_real_datasets_give_windows(dataset, held_out):
    done = launch(f"corpussrc location={dataset} held-out={held_out} ! fakesink")
    assert done.returncode == 0, done.stderr


def test_a_gap_is_bridged_to_what_follows_it(models, tmp_path):
    walk = np.cumsum(np.cumsum(np.random.RandomState(0).randn(300)))
    holed = np.where((np.arange(300) >= 250) & (np.arange(300) < 262), np.nan, walk)
    words = ("--model", models(REAL), "--quantiles", 0.5, "--floor", "none")
    filled = pythia("impute", write_csv(tmp_path / "a", {"t": range(300), "y": holed}), *words)
    before = write_csv(tmp_path / "b", {"t": range(250), "y": walk[:250]})
    unaided = pythia("forecast", before, "--horizon", 12, *words)
    errors = [np.abs(values_of(done)[:, 0] - walk[250:262]).mean() for done in (filled, unaided)]
    assert errors[0] < 0.7 * errors[1]
