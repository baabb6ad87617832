"""Whole runs on a GPU's kernels: they match a CPU's, and the host waits only where a pipeline ends."""

import json

import numpy as np
import pytest

from tests.support.command import BUILD, STOCK, launch, pythia, rows_of, values_of
from tests.support.models import load_safetensors
from tests.training import cases

TEAMS = {"PYTHIA_KERNELS": "teams"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    cases.write_inputs(folder)
    return folder


@pytest.fixture(scope="module")
def sides():
    """The options and the environment for a GPU's kernels, and for a CPU's."""
    devices = pythia("devices").stdout
    if " cpu, " not in devices:
        pytest.skip("OpenCL has no CPU device to compare with")
    return [
        ([], {"PYTHIA_KERNELS": "clblast" if " gpu, " in devices else "teams"}),
        (["--device", "cpu"], {"PYTHIA_KERNELS": None}),
    ]


def forecast(data, model, *more, **options):
    words = ["--model", model, "--precision", "f32", "--target", "y", "--horizon", 21]
    return pythia("forecast", data / "series.csv", *words, *more, **options)


def train(data, model, run, *more, **options):
    words = [
        "--model",
        model,
        "--precision",
        "f32",
        "--target",
        "y",
        "--context",
        560,
        "--horizon",
        21,
    ]
    words += ["--batch-size", 3, "-o", run, "validation-batches=0"]
    done = pythia("train", "backbone", data / "series.csv", *words, *more, **options)
    assert done.returncode == 0, done.stderr
    return done


def test_a_forecast_matches(data, model, sides):
    teams, cpu = (values_of(forecast(data, model, *words, env=env)) for words, env in sides)
    assert np.abs(teams - cpu).max() < 1e-4 * cpu.std()


def test_a_training_step_matches(data, model, sides, tmp_path):
    states, logs = [], []
    for run, (words, env) in zip((tmp_path / "teams", tmp_path / "cpu"), sides, strict=True):
        train(data, model, run, *words, "steps=1", "rate=1e-3", "anchor=1", env=env)
        states.append(load_safetensors(run / "state.safetensors"))
        logs.append(json.loads((run / "log.jsonl").read_text()) | {"seconds": 0})
    assert logs[0] == pytest.approx(logs[1], rel=1e-5)
    assert len(states[1]) > 50
    for name, values in states[1].items():
        # AdamW's first step is the sign of the gradient, which rounding decides where that is tiny.
        allowed = 1e-4 * np.abs(values).max() if name.startswith("moments:") else 1e-5
        assert np.mean(np.abs(states[0][name] - values) <= allowed) > 0.99, name


def counting():
    preloaded = [*STOCK.values(), str(BUILD / "tests" / "opencl" / "libwaits.so")]
    return {"LD_PRELOAD": " ".join(preloaded), "PYTHIA_KERNELS": "teams"}


def waits(done):
    assert done.returncode == 0, done.stderr
    return done.stderr.count("wait: ")


def test_a_forecast_waits_once_a_batch(data, model):
    forecast(data, model, env=TEAMS)  # packs the weights, and reads them back for the cache
    counts = [
        waits(forecast(data, model, "--covariates", "none", "--batch-size", size, env=counting()))
        for size in (2, 1)
    ]
    assert counts == [1 + 1, 2 + 1]  # and once as the model is released


def test_no_work_is_left_queued_at_the_end(data, model, tmp_path):
    forecast(data, model, env=TEAMS)
    line = f"filesrc location={data}/series.csv ! seriesparse ! serieswindow target=y ! pythiapatch model={model}"
    (tmp_path / "unread.pipeline").write_text(f"{line} ! pythiaencode ! fakesink")
    done = pythia("run", "-q", tmp_path / "unread.pipeline", env=counting())
    assert done.stderr == "wait: clFinish\n"


def test_training_waits_once_a_batch_and_once_an_update(data, model, tmp_path):
    two, five = (
        waits(train(data, model, tmp_path / str(n), f"steps={n}", "accumulate=2", env=counting()))
        for n in (2, 5)
    )
    assert five - two == 3 * (2 + 1)


def test_training_still_gives_forecasts_to_a_stage_that_reads_them(data, model, tmp_path):
    line = f"corpussrc location={data}/series.csv target=y horizon=3 batch-size=1 ! pythiaforecast model={model} precision=f32"
    line += " ! tee name=t ! forecastformat ! fdsink async=false t. ! pythialoss"
    done = launch(f"{line} ! trainsink location={tmp_path} steps=2 validation-batches=0")
    assert len(rows_of(done)) == 2 * 3
