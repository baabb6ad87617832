"""Rewrites goldens/ from PyTorch: tools/with-peers -m tests.training.make_goldens [CASE...]"""

import datetime
import math
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

from tests.parity.library import load
from tests.support.models import load_safetensors
from tests.support.series import START
from tests.training import cases
from tests.training.third import ThirdPythia
from tools.bench.torch_pythia import PATCH, Event, Pythia, Window
from tools.bench.torch_trainer import Trainer


def text(words):
    vector = cases.VECTORS[words]
    return torch.tensor(vector / np.sqrt(np.mean(vector**2)), dtype=torch.float32)


def window(case, name, seen_until):
    """Masking moves the origin back, but not what is known of events."""
    rows = torch.tensor(np.stack(cases.series(name))[: 1 + case.covariate], dtype=torch.float32)
    origin, horizon = (
        (seen_until - 2 * PATCH, 2 * PATCH) if case.masked else (seen_until, cases.HORIZON)
    )
    future = rows[:, origin + 1 : origin + 1 + horizon].clone()
    outcome, hidden = torch.full((horizon,), math.nan), PATCH if case.masked else horizon
    outcome[:hidden], future[0, :hidden] = future[0, :hidden], math.nan
    events = []
    for owner, words, known, start, end, value in cases.EVENTS:
        span = () if start is None else (start - origin, (end or math.inf) - origin)
        if owner in ("", name) and known <= seen_until:
            events.append(
                Event(
                    text(words), known - origin, *span, value=math.nan if value is None else value
                )
            )
    descriptions = [text("shop a")] * (name == "a") + [text("Sampled every hour.")]
    history = rows[:, seen_until + 1 - cases.CONTEXT : origin + 1]
    time = START + datetime.timedelta(hours=origin)
    return Window(
        history,
        future,
        outcome,
        time,
        descriptions,
        [text("x")] * case.covariate,
        events,
        case.masked,
    )


def train(case, folder):
    backbone, start = cases.prepare(case, folder)
    own = {} if start == backbone else load_safetensors(start / "model.safetensors")
    library = load(backbone).model
    model = (ThirdPythia if library.config.model_type == "chronos3" else Pythia)(
        library, {name: torch.tensor(array) for name, array in own.items()}, case.settings
    )
    trainer = Trainer(model, case.learn, case.latent, cases.STEPS, cases.RATE, case.anchor)
    before = {name: tensor.detach().clone() for name, tensor in trainer.parameters.items()}

    last = cases.LENGTH - 1 - cases.HORIZON
    windows = [
        window(case, n, last - cases.STRIDE * back)
        for n in "ab"
        for back in reversed(range(cases.WINDOWS))
    ]
    size, records = 4 // case.accumulate, []
    for step in range(cases.STEPS):
        records.append(
            trainer.find_gradients(
                [windows[i : i + size] for i in range(4 * step, 4 * step + 4, size)]
            )
        )
        if step == 0:
            gradients = [
                cases.digest(name, trainer.parameters[name].grad) for name in sorted(before)
            ]
        trainer.update(ema=(0.5, 0.9))
    updates = [cases.digest(n, trainer.parameters[n].detach() - before[n]) for n in sorted(before)]
    log = {f"log {key}": [record[key] for record in records] for key in records[0]}
    return log | {
        "names": sorted(before),
        "gradients": np.float32(gradients),
        "updates": np.float32(updates),
    }


def main():
    for name in sys.argv[1:] or cases.CASES:
        with tempfile.TemporaryDirectory() as scratch:
            np.savez_compressed(
                Path(__file__).parent / "goldens" / name, **train(cases.CASES[name], Path(scratch))
            )


if __name__ == "__main__":
    main()
