"""A run that release 0.1.0 stored, with the forecast that it then gave, must open in every later one."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.support.command import pythia, values_of
from tests.training import cases

STORED = Path(__file__).parent / "stored-0.1.0"
WORDS = ["series.csv", "--target", "y", "--context", 96, "--horizon", 16]
WORDS += ["--events", "events.csv", "--entities", "entities.csv"]


@pytest.fixture
def folder(model, tmp_path):
    cases.write_inputs(tmp_path)
    shutil.copytree(STORED, tmp_path / "run")
    (tmp_path / "backbone").symlink_to(model)
    return tmp_path


def test_its_model_forecasts_as_it_did(folder):
    then = np.loadtxt(STORED / "forecast.csv", delimiter=",", skiprows=1, usecols=range(4, 13))
    now = values_of(pythia("forecast", *WORDS, "--model", "run", cwd=folder))
    np.testing.assert_allclose(now, then, atol=1e-3)


def test_it_continues_with_the_settings_in_the_changelog(folder):
    more = ["--steps", 8, "--batch-size", 16, "width=8", "vectors=vectors.jsonl", "cache=0"]
    more += ["steer=false", "relative=false", "learn=predictor,context,correction,readout"]
    done = pythia(
        "train", "finetune", *WORDS, "--model", "backbone", "-o", "run", *more, cwd=folder
    )
    assert done.returncode == 0 and "from step 6 to 8" in done.stderr, done.stderr
