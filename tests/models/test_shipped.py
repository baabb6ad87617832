"""The default model, as a new user meets it."""

import os
import shutil

import numpy as np
import pytest

from tests.support.command import ROOT, pythia, values_of
from tests.support.models import REAL
from tests.support.series import write_csv

LOAD = [ROOT / "examples" / "load.csv", "--target", "load", "--context", 512, "--horizon", 24]


@pytest.fixture(scope="module", autouse=True)
def downloads(models):
    models(REAL)
    if pythia("models", "pull").returncode:
        pytest.skip("the text encoder is not available")


@pytest.fixture(scope="module")
def plain():
    return values_of(pythia("forecast", *LOAD))


def told(folder, *more, **event):
    times = {"start": "2026-04-13T08:00:00", "end": "2026-04-13T14:00:00"}
    events = write_csv(folder / "events.csv", {k: [v] for k, v in (times | event).items()})
    return values_of(pythia("forecast", *LOAD, "--events", events, *more))


@pytest.mark.parametrize(
    ("text", "least", "most"),
    [
        ("line 2 down for overhaul", 0, 0),
        ("consumption down 30% for the trial", 0.699, 0.701),
        ("expecting a much busier morning than normal", 1.2, 2.5),
        ("the planned shutdown has been called off", 1, 1),
    ],
)
def test_an_event_moves_its_own_steps_only(text, least, most, plain, tmp_path):
    gains = told(tmp_path, text=text)[:, 4] / plain[:, 4]
    assert (least <= gains[8:14]).all() and (gains[8:14] <= most).all()
    assert (gains[:8] == 1).all() and (gains[14:] == 1).all()


def test_a_value_pins_its_steps(tmp_path):
    assert (told(tmp_path, text="closed", value=42)[8:14] == 42).all()


def test_every_context_module_has_weights(plain, tmp_path):
    entities = write_csv(tmp_path / "entities.csv", {"id": [""], "description": ["An office."]})
    own, pooled, none = (
        told(tmp_path, "--entities", entities, "--context-module", module, text="closed")
        for module in ("pythiacontext", "poolcontext", "nullcontext")
    )
    assert (own[8:14] == 0).all() and (pooled[8:14] == 0).all() and (none == plain).all()
    assert 0 < np.abs(own[:8] / pooled[:8] - 1).max() < 0.05


def test_it_stays_near_its_backbone(plain):
    backbone = values_of(pythia("forecast", *LOAD, "--model", REAL))
    assert 0 < np.abs(plain / backbone - 1).max() < 0.05


def test_numbers_alone_need_no_text_encoder(plain, tmp_path):
    snapshot = pythia("models", "pull", REAL).stdout.strip()
    repository = os.path.dirname(os.path.dirname(snapshot))
    (tmp_path / os.path.basename(repository)).symlink_to(repository)
    offline = {"HF_HUB_CACHE": tmp_path, "HF_HUB_OFFLINE": 1}
    np.testing.assert_array_equal(values_of(pythia("forecast", *LOAD, env=offline)), plain)


def test_a_pulled_copy_reads_events_offline(tmp_path):
    copy, offline = tmp_path / "copy", {"HF_HUB_CACHE": tmp_path / "none", "HF_HUB_OFFLINE": 1}
    assert pythia("models", "pull", "--to", copy).returncode == 0
    words = ["--model", copy, "--events", ROOT / "examples" / "events.csv"]
    assert (values_of(pythia("forecast", *LOAD, *words, env=offline))[8:15, 4] == 0).all()
    shutil.rmtree(copy)


def test_the_weights_are_small():
    assert sum(f.stat().st_size for f in (ROOT / "models").rglob("*.safetensors")) < 25e6
