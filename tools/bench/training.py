"""Times each training recipe beside the PyTorch model, in turns, and prints a Markdown table.

    tools/with-peers -m tools.bench.training ETTh1.csv.gz --target OT

Both train a tiny Pythia on amazon/chronos-2, on windows of 512 + 96 steps with 8 events each and
precomputed text vectors, without the cache of encoder states.
"""

import argparse
import ctypes
import datetime
import json
import math
import statistics
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from chronos import Chronos2Pipeline
from safetensors.torch import load_file

from tools.bench.rig import PYTHIA
from tools.bench.torch_pythia import Event, Pythia, Window
from tools.bench.torch_trainer import Trainer

MODEL = "amazon/chronos-2"
CONTEXT, HORIZON, BATCH, EVENTS, TEXT_WIDTH, STEPS = 512, 96, 16, 8, 384, 4
OWN, DECODER = "predictor,context,correction", "readout,decoder.0,decoder.1=0.1,decoder.*=0.01"
LEARN = {
    "backbone": "*",
    "stage1": OWN,
    "stage2": DECODER,
    "direct": f"{OWN},{DECODER}",
    "finetune": f"{OWN},readout",
}


def write_inputs(folder: Path, values: list[float]) -> None:
    times = pd.date_range("2020-01-01", periods=len(values), freq="h")
    pd.DataFrame({"timestamp": times, "y": values}).to_csv(folder / "series.csv", index=False)
    pd.DataFrame({"timestamp": times[:EVENTS], "text": "note"}).to_csv(
        folder / "events.csv", index=False
    )
    (folder / "vectors.jsonl").write_text(json.dumps({"text": "note", "vector": [1] * TEXT_WIDTH}))


def time_ours(recipe: str, precision: str, folder: Path, run: Path) -> float:
    """Windows per second, from the median time between updates."""
    words = [recipe, str(folder / "series.csv"), "-o", str(run), "--precision", precision, "-q"]
    words += ["--model", str(folder / "stage1") if recipe == "stage2" else MODEL]
    words += f"context={CONTEXT} horizon={HORIZON} batch-size={BATCH} steps={STEPS}".split()
    words += ["tasks=forecast", "cache=0", "validation-batches=0"]
    words += [f"events={folder}/events.csv"] * (recipe != "backbone")
    words += [f"vectors={folder}/vectors.jsonl"] * (recipe not in ("backbone", "stage2"))
    subprocess.run([str(PYTHIA), "train", *words], check=True)
    seconds = [
        float(json.loads(line)["seconds"]) for line in (run / "log.jsonl").read_text().splitlines()
    ]
    return BATCH / statistics.median(after - before for before, after in pairwise(seconds))


def draw_windows(values: list[float]) -> list[Window]:
    text = torch.ones(TEXT_WIDTH)
    return [
        Window(
            torch.tensor([values[end - CONTEXT : end]]),
            torch.full((1, HORIZON), math.nan),
            torch.tensor(values[end : end + HORIZON]),
            datetime.datetime(2020, 1, 1),
            descriptions=[text],
            events=[Event(text, -100.0)] * EVENTS,
        )
        for end in np.random.default_rng(1).integers(CONTEXT, len(values) - HORIZON, BATCH).tolist()
    ]


def time_pytorch(recipe: str, precision: str, run: Path, windows: list[Window]) -> float:
    backbone = Chronos2Pipeline.from_pretrained(MODEL, dtype=torch.float32).model
    inherited = dict(backbone.named_parameters())
    own = {
        k: v.clone() for k, v in load_file(run / "model.safetensors").items() if k not in inherited
    }
    anchor = 1e-3 if recipe in ("stage2", "direct") else 0
    trainer = Trainer(
        Pythia(backbone, own, {}),
        LEARN[recipe],
        recipe == "stage1",
        STEPS,
        1e-5,
        anchor,
        precision == "bf16",
    )
    seconds = []
    for _ in range(STEPS):
        trainer.find_gradients([windows])
        trainer.update()
        seconds.append(time.perf_counter())
    return BATCH / statistics.median(after - before for before, after in pairwise(seconds))


def keep_freed_memory() -> None:
    """PyTorch trains up to half as fast again when glibc stops returning pages to the kernel."""
    trim_threshold, mmap_max = -1, -4
    ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
    ctypes.CDLL(None).mallopt(mmap_max, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--target", required=True)
    parser.add_argument("--recipes", default=",".join(LEARN))
    parser.add_argument("--precisions", default="f32,bf16")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    keep_freed_memory()
    values = pd.read_csv(args.file)[args.target].tolist()
    print("| recipe | precision | ours, windows/s | PyTorch, windows/s | ratio (range) |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder, values)
        time_ours("stage1", "f32", folder, folder / "stage1")
        for recipe in args.recipes.split(","):
            for precision in args.precisions.split(","):
                ours, theirs = [], []
                for _ in range(args.rounds):
                    with tempfile.TemporaryDirectory() as run:
                        ours.append(time_ours(recipe, precision, folder, Path(run)))
                        theirs.append(
                            time_pytorch(recipe, precision, Path(run), draw_windows(values))
                        )
                ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
                speeds = f"{statistics.median(ours):.1f} | {statistics.median(theirs):.1f}"
                spread = (
                    f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f}-{max(ratios):.2f})"
                )
                print(f"| {recipe} | {precision} | {speeds} | {spread} |", flush=True)


if __name__ == "__main__":
    main()
