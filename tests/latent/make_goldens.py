"""Rewrites goldens/ from PyTorch: tools/with-peers -m tests.latent.make_goldens"""

import dataclasses
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from tests.latent.cases import (
    CASES,
    CHANNELS,
    CONTEXT,
    HELD,
    HORIZON,
    ROWS,
    TRAINING_ROWS,
    WINDOWS,
    prepare,
)
from tests.support.models import load_safetensors
from tests.training.cases import digest
from tools.bench.torch_latenttsf import LatentTsf, Objective, Shape, calendar_of

SEED, RATE = 42, 0.1


def draws(seed, purpose):
    """pt_random_new(): GLib's generator is NumPy's."""
    random = np.random.RandomState([seed % 2**32, seed >> 32, *purpose.encode()])
    while True:
        yield int(random.randint(2**32, dtype=np.uint32))


def first_order():
    order = []
    for window, draw in zip(range(WINDOWS), draws(SEED, "epoch 0"), strict=False):
        other = draw % (window + 1)
        order.append(window)
        order[other], order[window] = window, order[other]
    return order


class Masks:
    """The first batch's dropout, by the hash in kernels/mask.cl."""

    def __init__(self):
        ticket = draws(SEED, "batch 0 0")
        self.seed = next(draws(next(ticket) << 32 | next(ticket), "dropout 0"))

    def __call__(self, x, heads):
        self.seed = (self.seed * 1664525 + 1013904223) % 2**32
        places = np.arange(x.numel()).reshape(x.shape)
        if heads:
            sequence, head, query, key = np.indices(x.shape)
            tile = (sequence * heads + head) * -(-x.shape[2] // 16) + query // 16
            places = 16 * (tile * x.shape[3] + key) + query % 16
        bits = (places + self.seed).astype(np.uint32)
        bits = (bits ^ bits >> 16) * np.uint32(0x7FEB352D)
        bits = (bits ^ bits >> 15) * np.uint32(0x846CA68B)
        return x * torch.tensor(bits >> 8 >= int(RATE * 2**24)) / (1 - RATE)


def compute(case, folder):
    arrays = load_safetensors(prepare(case, folder) / "model.safetensors")
    weights = {name: torch.tensor(array, dtype=torch.float64) for name, array in arrays.items()}
    for name, tensor in weights.items():
        tensor.requires_grad = not name.endswith((".mean", ".variance"))
    fields = {field.name for field in dataclasses.fields(Shape)}
    shape = Shape(
        HORIZON, rectify=case.rectify, **{k: case.predict[k] for k in fields & {*case.predict}}
    )
    model = LatentTsf(weights, case.predict["backbone"], shape, Masks())

    values = torch.tensor(np.stack([*CHANNELS.values()], 1))
    mean, deviation = values[:TRAINING_ROWS].mean(0), values[:TRAINING_ROWS].std(0, unbiased=False)
    scaled = (values - mean) / deviation
    calendar = calendar_of(pd.DatetimeIndex(pd.read_csv(folder / "series.csv")["time"])).double()

    def cut(starts):
        x, times = (torch.stack([t[s : s + CONTEXT] for s in starts]) for t in (scaled, calendar))
        return x, times, torch.stack([scaled[s + CONTEXT :][:HORIZON] for s in starts])

    model.training = False
    forecast = model.forecast(*cut([ROWS - CONTEXT])[:2])[0] * deviation + mean
    x, times, y = cut([TRAINING_ROWS - CONTEXT + i for i in range(HELD - HORIZON + 1)])
    validation = (model.forecast(x, times) - y).square().mean()
    model.training = True
    objective = Objective(**{name.replace("-", "_"): value for name, value in case.loss.items()})
    loss = model.loss(*cut(first_order()), objective)
    loss.backward()
    names = sorted(name for name, tensor in weights.items() if tensor.grad is not None)
    running = sorted(name for name, tensor in weights.items() if not tensor.requires_grad)
    return {
        "forecast": forecast.detach().numpy(),
        "losses": [validation.item(), loss.item()],
        "names": names,
        "gradients": np.float32([digest(name, weights[name].grad) for name in names]),
        "running": np.float32([weights[name].numpy() for name in running]),
    }


def main():
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            np.savez_compressed(
                Path(__file__).parent / "goldens" / name, **compute(case, Path(scratch))
            )


if __name__ == "__main__":
    main()
