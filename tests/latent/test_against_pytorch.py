"""Each backbone's forecast, loss and gradients agree with PyTorch's to 1e-4, dropout included."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.latent.cases import CASES, CHANNELS, prepare, update_once
from tests.support.command import pythia, rows_of
from tests.support.models import load_safetensors
from tests.training.test_against_pytorch import errors, first_gradients


@pytest.mark.parametrize("name", CASES)
def test_a_model_matches(name, tmp_path):
    case, golden = CASES[name], np.load(Path(__file__).parent / "goldens" / f"{name}.npz")
    start = prepare(case, tmp_path)
    rows = rows_of(pythia("forecast", tmp_path / "series.csv", "--model", start, "--raw"))
    medians = np.array([[float(r["q0.5"]) for r in rows if r["target"] == c] for c in CHANNELS]).T
    forecast = (np.abs(medians - golden["forecast"]) / np.std([*CHANNELS.values()], 1)).max()

    run = update_once(case, tmp_path, "run", start, rate=1e-3)
    validation, update, _ = map(json.loads, (run / "log.jsonl").read_text().splitlines())
    losses = np.abs([validation["validation"], update["loss"]] / golden["losses"] - 1).max()
    gradients = first_gradients(run)
    assert sorted(key for key, values in gradients.items() if values.any()) == list(golden["names"])
    # PatchTST's batch norm undoes the gain and bias before it, whose gradients are mere rounding.
    sizes = golden["gradients"][:, 0]
    gradient = errors(
        golden, "gradients", gradients, np.median(sizes) * (sizes < 1e-4 * sizes.max())
    )
    print(f"{name}: forecast {forecast:.1e}, losses {losses:.1e}, gradients {gradient.max():.1e}")
    assert max(forecast, losses, gradient.max()) < 1e-4, golden["names"][gradient > 1e-4]

    state = load_safetensors(run / "state.safetensors")
    running = [state[key] for key in sorted(state) if key.endswith((".mean", ".variance"))]
    np.testing.assert_allclose(np.float32(running), golden["running"], atol=1e-5)
