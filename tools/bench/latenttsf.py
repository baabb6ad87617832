"""Times an epoch of each LatentTSF backbone beside the PyTorch model, in turns.

    tools/with-peers -m tools.bench.latenttsf ETTh1.csv.gz

An epoch includes its validation, and ours its checkpoint too. PyTorch is given the file already
encoded, which spares it what the authors' code does for each window. PatchTST and TimeXer take
every eighth window. With --traffic instead of a file, it reports the peak memory of training on a
generated file of Traffic's shape.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file

from tools.bench.rig import PYTHIA
from tools.bench.timing import race, report
from tools.bench.torch_latenttsf import LatentTsf, Objective, Shape, calendar_of, usual_dropout
from tools.bench.training import keep_freed_memory

CONTEXT, HORIZON, BATCH, TRAINING_ROWS, HELD_ROWS = 720, 96, 256, 8640, 2880
STRIDES = {"dlinear": 1, "cmos": 1, "timebase": 1, "itransformer": 1, "patchtst": 8, "timexer": 8}


def time_ours(file: str, folder: Path, backbone: str, _repeats: int) -> float:
    """The second epoch, which compiles nothing."""
    with tempfile.TemporaryDirectory(dir=folder) as run:
        words = [f"data={file}", f"model={folder}/autoencoder", f"folder={run}", "epochs=2", "-q"]
        words += [f"backbone={backbone}", f"stride={STRIDES[backbone]}"]
        subprocess.run([str(PYTHIA), "run", "latenttsf", *words], check=True)
        records = map(json.loads, Path(run, "log.jsonl").read_text().splitlines())
        *_, before, after = (record["seconds"] for record in records if "validation" in record)
        Path(run, "model.safetensors").replace(folder / "weights.safetensors")
    return float(1000 * (after - before))


def time_pytorch(table: pd.DataFrame, folder: Path, backbone: str, _repeats: int) -> float:
    weights = {name: t.clone() for name, t in load_file(folder / "weights.safetensors").items()}
    learning = [
        tensor.requires_grad_()
        for name, tensor in weights.items()
        if name.startswith("latentpredict") and not name.endswith((".mean", ".variance"))
    ]
    model = LatentTsf(weights, backbone, Shape(), usual_dropout)
    optimiser = torch.optim.Adam(learning, 3e-4)
    values = torch.tensor(table.to_numpy(), dtype=torch.float32)
    values = (values - values[:TRAINING_ROWS].mean(0)) / values[:TRAINING_ROWS].std(0)
    tables = values, model.encode(values), calendar_of(pd.DatetimeIndex(table.index))
    observed, latent, calendar = (t.unfold(0, CONTEXT + HORIZON, 1).transpose(1, 2) for t in tables)

    def predict(starts: torch.Tensor) -> torch.Tensor:
        return model.predict(latent[starts, :CONTEXT], calendar[starts, :CONTEXT])

    def learn(starts: torch.Tensor) -> None:
        outcome = latent[starts, CONTEXT:], observed[starts, CONTEXT:]
        optimiser.zero_grad()
        torch.autograd.backward(model.latent_loss(predict(starts), *outcome, Objective()))
        optimiser.step()

    first_held, stride = TRAINING_ROWS - CONTEXT, STRIDES[backbone]
    training = torch.arange(0, first_held - HORIZON + 1, stride)
    held = torch.arange(first_held, first_held + HELD_ROWS - HORIZON + 1, stride)
    learn(training[:BATCH])
    began = time.perf_counter()
    for starts in torch.split(training[torch.randperm(len(training))], BATCH):
        learn(starts)
    model.training = False
    with torch.no_grad():
        for starts in torch.split(held, BATCH):
            (model.decode(predict(starts)) - observed[starts, CONTEXT:]).square().mean().item()
    return 1000 * (time.perf_counter() - began)


def compare(file: str, folder: Path, backbones: list[str], rounds: int) -> None:
    keep_freed_memory()
    table = pd.read_csv(file, index_col=0)
    words = ["train", "autoencoder", file, "-o", str(folder / "autoencoder"), "steps=200", "-q"]
    subprocess.run([str(PYTHIA), *words], check=True)
    print("| backbone | ours, ms | peer, ms | ratio (range) |\n|---|---|---|---|")
    for backbone in backbones:
        ours, theirs = partial(time_ours, file), partial(time_pytorch, table)
        timers = {
            "ours": partial(ours, folder, backbone),
            "PyTorch": partial(theirs, folder, backbone),
        }
        report(backbone, race({**timers}, rounds, 1))


def weigh_traffic(folder: Path, backbones: list[str], settings: list[str]) -> None:
    random, hours = np.random.default_rng(1), np.arange(17544)[:, None]
    values = np.sin(2 * np.pi * (hours / 24 + random.random(862))) + random.random((17544, 862))
    times = pd.date_range("2016-07-01", periods=len(hours), freq="h", name="date")
    pd.DataFrame(values.round(3), times).add_prefix("road ").to_csv(folder / "traffic.csv")
    print("| backbone | peak memory, GB | scores |\n|---|---|---|")
    for backbone in backbones:
        words = ["train", "latenttsf", f"{folder}/traffic.csv", "-o", f"{folder}/{backbone}", "-q"]
        words += [f"backbone={backbone}", "stride=60", "steps=2", "autoencoder.steps=20", *settings]
        with subprocess.Popen([str(PYTHIA), *words], stdout=subprocess.PIPE, text=True) as run:
            scores = run.stdout and run.stdout.read().strip()
            usage = os.wait4(run.pid, 0)[2]
        print(f"| {backbone} | {usage.ru_maxrss * 1024 / 1e9:.1f} | {scores} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?")
    source.add_argument("--traffic", nargs="*", metavar="NAME=VALUE")
    parser.add_argument("--backbones", default=",".join(STRIDES))
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.file:
            compare(args.file, Path(scratch), args.backbones.split(","), args.rounds)
        else:
            weigh_traffic(Path(scratch), args.backbones.split(","), args.traffic)


if __name__ == "__main__":
    main()
