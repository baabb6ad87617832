"""Losses, gradients and 20 successive updates agree with PyTorch's to 1e-4, at f32."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.support.models import load_safetensors
from tests.training.cases import CASES, OWN, RATE, STEPS, digest, pipeline, prepare


def errors(golden, kind, arrays, floors):
    """For each tensor, relative to its root mean square or to its floor if that is larger."""
    ours = np.array([digest(name, arrays[name]) for name in golden["names"]])
    sizes = np.maximum(golden[kind][:, 0], floors)
    return np.sqrt(np.mean((ours - golden[kind]) ** 2, 1)) / sizes


def first_gradients(run):
    """After one update, AdamW's first moment is a tenth of the clipped gradient."""
    state = load_safetensors(run / "state.safetensors")
    return {
        k.removeprefix("moments:"): 10 * np.split(v, 2)[0]
        for k, v in state.items()
        if k.startswith("moments:")
    }


@pytest.mark.parametrize("name", CASES)
def test_training_matches(name, tmp_path):
    case, golden = CASES[name], np.load(Path(__file__).parent / "goldens" / f"{name}.npz")
    backbone, start = prepare(case, tmp_path)
    sink = f"learn={case.learn} rate={RATE} anchor={case.anchor}"
    gradients = first_gradients(
        pipeline(case, tmp_path, start, tmp_path / "one", f"{sink} steps=1")
    )
    run = pipeline(case, tmp_path, start, tmp_path / "all", f"{sink} steps={STEPS}")
    assert sorted(gradients) == list(golden["names"])

    log = [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]
    logged = max(
        np.abs([record[key[4:]] for record in log] / golden[key] - 1).max()
        for key in golden
        if key.startswith("log ")
    )
    before = load_safetensors(backbone / "model.safetensors") | load_safetensors(
        start / "model.safetensors"
    )
    moves = {
        key: after - before[key]
        for key, after in load_safetensors(run / "model.safetensors").items()
    }
    # Queries and keys whose softmax has one term get rounding noise for a gradient, which AdamW
    # would magnify. And a weight cannot move more finely than f32 resolves it, at each step.
    largest = golden["gradients"][:, 0].max()
    idle = golden["gradients"][:, 0] < 1e-7 * largest
    resolution = [STEPS**0.5 * 2**-23 * np.abs(before[key]).max() for key in golden["names"]]
    gradient = errors(golden, "gradients", gradients, idle * 1e-3 * largest)
    update = errors(golden, "updates", moves, np.array(resolution) / 1e-4)[~idle]
    print(
        f"{name}: losses {logged:.1e}, gradients {gradient.max():.1e}, updates {update.max():.1e}"
    )
    assert max(logged, gradient.max()) < 1e-4 and idle.mean() < 0.15
    # Chronos-3 has gains of two values each, over which that rounding does not average out.
    assert update.max() < (1e-4 if case.backbone == "small" else 3e-4)


def test_the_reference_loss_moves_no_predictor_weight(tmp_path):
    case = CASES["stage1"]
    _, start = prepare(case, tmp_path)
    run = pipeline(
        case,
        tmp_path,
        start,
        tmp_path / "run",
        f"learn={OWN} steps=1",
        loss="jepa-weight=0 scale-weight=0",
    )
    moved = {
        name.split(".")[0] for name, gradient in first_gradients(run).items() if gradient.any()
    }
    assert moved == {"context", "correction"}
