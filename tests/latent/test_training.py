"""`pythia train latenttsf`: splits, schedules, scores and resuming."""

import gzip
import json
import re

import numpy as np
import pytest

from tests.latent.toys import HORIZON, NAMES, ROWS, attempt, channels, log_of, train
from tests.support.command import assert_refused, pythia, rows_of
from tests.support.models import load_safetensors
from tests.support.series import hours, stack, write_csv

TRAINING_ROWS, TEST_ROWS = 1050, 300


def scores(line):
    return [*map(float, re.fullmatch(r"test MSE (\S+), MAE (\S+)\n", line).groups())]


def test_the_scores_are_those_of_every_test_window(table, trained):
    folder, printed = trained
    windows = TEST_ROWS - HORIZON + 1
    rolling = ["--forecasts", "--raw", "--windows", windows, "--stride", 1, "--quantiles", 0.5]
    rows = rows_of(pythia("backtest", table, "--model", folder, *rolling))
    assert len(rows) == windows * HORIZON * len(NAMES)
    values, places = channels(), {time: place for place, time in enumerate(hours(ROWS))}
    deviations = {name: column[:TRAINING_ROWS].std() for name, column in values.items()}
    misses = np.array(
        [
            (float(row["q0.5"]) - values[row["target"]][places[row["timestamp"]]])
            / deviations[row["target"]]
            for row in rows
        ]
    )
    assert scores(printed) == pytest.approx([np.mean(misses**2), np.abs(misses).mean()], abs=2e-4)
    noise = 0.2**2 / (0.5 + 0.2**2)
    assert noise < scores(printed)[0] < 1.5 * noise


def test_the_test_rows_change_nothing_that_is_learnt(table, tmp_path):
    values = {name: np.r_[v[:-TEST_ROWS], 9 * v[-TEST_ROWS:]] for name, v in channels().items()}
    other = write_csv(tmp_path / "other.csv", {"time": hours(ROWS)} | values)
    assert train(table, tmp_path / "a") != train(other, tmp_path / "b")
    for name in ("config.json", "model.safetensors"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_the_autoencoder_stays_frozen(trained):
    folder, _ = trained
    after = load_safetensors(folder / "model.safetensors")
    before = load_safetensors(folder / "autoencoder" / "model.safetensors")
    assert len(before) == 8
    assert all(np.array_equal(after[name], values) for name, values in before.items())


@pytest.mark.parametrize("schedule", ["cosine", "constant"])
def test_the_rate_changes_only_between_epochs(schedule, table, tmp_path):
    train(table, tmp_path, "--epochs", 3, "accumulate=3", f"schedule={schedule}", recipe="original")
    updates = 6  # of 991 windows, in 16 batches
    shares = [1, 0.75, 0.25] if schedule == "cosine" else [1, 1, 1]
    rates = [record["rate"] for record in log_of(tmp_path, "rate")]
    assert rates == pytest.approx(np.repeat(shares, updates) * 1e-2)
    assert [record["step"] for record in log_of(tmp_path, "validation")] == [0, 6, 12, 18]


def test_training_stops_without_a_gain(table, tmp_path):
    train(table, tmp_path, "--epochs", 100, "--rate", 0.1, "patience=2", recipe="original")
    losses = [record["validation"] for record in log_of(tmp_path, "validation")]
    assert np.argmin(losses) == len(losses) - 3 < 50


def test_a_run_continues_to_the_same_bits(table, trained, tmp_path):
    """PatchTST has dropout and running moments. The break is within the second epoch."""
    words = ["--backbone", "patchtst", "--batch-size", 32, "stride=9"]
    words += ["--model", trained[0] / "autoencoder", "save-every=0"]
    whole = train(table, tmp_path / "whole", *words)
    train(table, tmp_path / "broken", *words, "--steps", 6)
    assert train(table, tmp_path / "broken", *words) == whole
    states = [load_safetensors(tmp_path / run / "state.safetensors") for run in ("whole", "broken")]
    assert "latentpredict.norm.variance" in states[0]
    assert all(np.array_equal(states[1][name], values) for name, values in states[0].items())


def test_a_finished_run_repeats_its_scores_but_takes_no_other_settings(table, trained):
    folder, printed = trained
    same = ["--epochs", 12, "autoencoder.steps=400"]
    assert train(table, folder, *same) == printed
    for change in ("backbone=cmos", "horizon=6", "align=0", "split=0.6,0.2,0.2"):
        assert_refused(attempt(table, folder, *same, change), "other settings")


def test_several_series_with_gaps_train_together(tmp_path):
    def series(rows, seed):
        values = channels(rows, seed)
        values["heat"][np.random.RandomState(seed).rand(rows) < 0.1] = np.nan
        return {"time": hours(rows)} | values

    items = {"long": series(900, 1), "short": series(600, 2), "tiny": series(20, 3)}
    file = write_csv(tmp_path / "many.csv", stack(items))
    mse, _ = scores(train(file, tmp_path / "run", "--epochs", 6, recipe="original"))
    assert mse < 0.15


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["split=0.5,0.5,0.5"], 2, "three shares"),
        (["--horizon", 200], 1, "150 steps for validation"),
        (["--backbone", "cmos", "period=50"], 2, "a shorter period"),
        (["--backbone", "timexer", "heads=5"], 2, "5 equal heads"),
        (["pred=0", "align=0"], 2, "needs a weight"),
        (["--context", 1100], 1, "1050 steps for training"),
        (["--backbone", "timexer", "autoencoder.width=10"], 2, "a width of 10"),
        (["--backbone", "dliner"], 2, "dliner"),
    ],
)
def test_bad_settings_are_named_before_any_training(words, status, said, table, tmp_path):
    assert_refused(attempt(table, tmp_path / "run", *words), said, status=status)
    assert not (tmp_path / "run").exists()


def test_an_ett_file_gets_its_standard_split_under_any_name(data, tmp_path):
    file = tmp_path / "renamed.csv"
    file.write_bytes(gzip.decompress((data / "benchmarks" / "ETTh1.csv.gz").read_bytes()))
    done = pythia("run", "original", f"data={file}", f"folder={tmp_path}/run", "steps=1")
    assert "7825 windows of 720 + 96 steps to train on and 2785" in done.stderr
    last = json.loads((tmp_path / "run" / "config.json").read_text())["channels"][-1]
    assert [last["mean"], last["deviation"]] == pytest.approx([17.128262, 9.176491])
