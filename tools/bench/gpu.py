"""Tests the first GPU, then times it beside PyTorch eager, both at f32. It needs no network.

    tools/with-peers -m tools.bench.gpu

The model has Chronos-2's shape and seeded weights. --toy runs the same steps on a small model and
on any device, to check this script.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers
from chronos import Chronos2Pipeline
from chronos.chronos2 import Chronos2Model
from chronos.chronos2.config import Chronos2CoreConfig

from tools.bench.rig import PYTHIA, ROOT
from tools.bench.timing import HORIZON, Timer, race, report, time_ours, time_peer

REAL = {"d_model": 768, "d_ff": 3072, "d_kv": 64, "num_heads": 12, "num_layers": 12}
TOY = {"d_model": 32, "d_ff": 64, "d_kv": 16, "num_heads": 2, "num_layers": 2}
PATCHING = {
    "context_length": 8192,
    "input_patch_size": 16,
    "input_patch_stride": 16,
    "output_patch_size": 16,
    "max_output_patches": 64,
    "quantiles": [0.01, *(k / 20 for k in range(1, 20)), 0.99],
    "use_arcsinh": True,
    "use_reg_token": True,
}
# Series and context
FORECASTS = [(1, 512), (1, 2048), (1, 8192), (256, 512), (64, 2048), (1024, 128)]
TRAINING = [(16, 512), (128, 512)]
TOY_CELLS = [(2, 64)]
LENGTH, REPEATS = 20_000, 7
PARITY = ["tests/opencl", "tests/parity"]
PARITY += [f"tests/{folder}/test_against_pytorch.py" for folder in ("training", "latent")]


def pythia(*words: object) -> str:
    return subprocess.check_output([str(word) for word in (PYTHIA, *words)], text=True)


def find_gpu() -> str | None:
    """Containers often have NVIDIA's driver without the file that tells OpenCL of it."""
    for extra in ({}, {"OCL_ICD_VENDORS": "libnvidia-opencl.so.1"}):
        listed = subprocess.run(
            [PYTHIA, "devices"], env=os.environ | extra, capture_output=True, text=True
        )
        if " gpu, " in listed.stdout:
            os.environ.update(extra)
            return listed.stdout
    return None


def run_tests(toy: bool) -> list[str]:
    """The names of those that failed."""
    build = PYTHIA.parent
    commands = {path.name: [str(path)] for path in sorted(build.glob("kernel-tests/*"))}  # a kit's
    commands = commands or {
        "kernels": ["meson", "test", "-C", str(build), "--suite", "kernels", "--print-errorlogs"]
    }
    chosen = "one-small" if toy else "not narrow and not plain"
    commands["parity"] = [sys.executable, "-m", "pytest", *PARITY, "-k", chosen]
    environment = os.environ | {"PYTHIA_TEST_KERNELS": os.environ["PYTHIA_KERNELS"]}
    return [
        name
        for name, command in commands.items()
        if subprocess.run(command, cwd=ROOT, env=environment).returncode
    ]


def seeded_model(shape: dict[str, int]) -> Chronos2Model:
    """Every neuron matters, so that none is dropped at load. Scores and forecasts stay moderate."""
    config = Chronos2CoreConfig(**shape, dropout_rate=0.0, chronos_config=PATCHING)
    config.chronos_pipeline_class = "Chronos2Pipeline"
    model = Chronos2Model(config)
    for name, weight in model.named_parameters():
        if weight.ndim == 2:
            small = name.endswith(".q.weight") or name.startswith("output")
            torch.nn.init.normal_(weight, std=(0.2 if small else 1) / weight.shape[1] ** 0.5)
        elif "layer_norm" in name:
            torch.nn.init.ones_(weight)
    return model


class Contest:
    """One model and one series, for both sides. Its timers become a Timer once given a cell."""

    def __init__(self, folder: Path, shape: dict[str, int], device: torch.device) -> None:
        self.folder, self.file, self.device = folder, folder / "series.csv", device
        torch.manual_seed(1)
        seeded_model(shape).save_pretrained(folder / "model")
        self.ours = ["--model", folder / "model", "--precision", "f32"]
        self.ours += ["--target", "y", "--horizon", HORIZON]
        self.values = torch.sin(torch.arange(LENGTH) * 2 * np.pi / 24) + torch.randn(LENGTH) / 4
        times = pd.date_range("2010-01-01", periods=LENGTH, freq="h")
        pd.DataFrame({"timestamp": times, "y": self.values.numpy()}).to_csv(self.file, index=False)

    def load(self) -> Chronos2Pipeline:
        return Chronos2Pipeline(
            Chronos2Model.from_pretrained(self.folder / "model").to(self.device)
        )

    def windows(self, count: int, length: int) -> torch.Tensor:
        return self.values.unfold(0, length, 1)[-count:]

    def disagreement(self) -> float:
        """The largest difference between the two medians, in deviations of the series."""
        lines = pythia(
            "forecast", self.file, *self.ours, "--context", 512, "--raw", "--quantiles", 0.5, "-q"
        )
        ours = torch.tensor([float(line.rpartition(",")[2]) for line in lines.splitlines()[1:]])
        theirs = self.load().predict(list(self.windows(1, 512)), HORIZON)[0][0, 10]
        return float((ours - theirs).abs().max() / self.values.std())

    def our_forecast(self, series: int, context: int, repeats: int) -> float:
        return time_ours([self.file, *self.ours, "--series", series, "--context", context], repeats)

    def their_forecast(self, series: int, context: int, repeats: int) -> float:
        batch = list(self.windows(series, context))
        return time_peer(partial(self.load().predict, batch, HORIZON, batch_size=series), repeats)

    def our_update(self, series: int, context: int, repeats: int) -> float:
        words = ["--batch-size", series, "--context", context, "--steps", 2 + repeats, "-q"]
        words += ["validation-batches=0"]
        with tempfile.TemporaryDirectory() as run:
            pythia("train", "backbone", self.file, "-o", run, *self.ours, *words)
            log = Path(run, "log.jsonl").read_text().splitlines()
        ends = [float(json.loads(line)["seconds"]) for line in log[1:]]
        return 1000 * statistics.median(after - before for before, after in pairwise(ends))

    def their_update(self, series: int, context: int, repeats: int) -> float:
        model = self.load().model.train()
        optimiser = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)

        def update() -> float:
            history, future = (
                self.windows(series, context + HORIZON).to(self.device).split([context, HORIZON], 1)
            )
            loss = model(history, future_target=future, num_output_patches=HORIZON // 16).loss
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            return float(loss.detach())

        return time_peer(update, repeats)


def time_cells(contest: Contest, toy: bool, rounds: int) -> None:
    print("| work | series x context | ours, ms | peer, ms | ratio (range) |")
    print("|---|---|---|---|---|")
    for work, cells, ours, theirs in (
        ("forecast", FORECASTS, contest.our_forecast, contest.their_forecast),
        ("train the backbone", TRAINING, contest.our_update, contest.their_update),
    ):
        for cell in TOY_CELLS if toy else cells:
            timers: dict[str, Timer] = {
                "ours": partial(ours, *cell),
                "PyTorch": partial(theirs, *cell),
            }
            report(f"{work} | {cell[0]} x {cell[1]}", race(timers, rounds, REPEATS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toy", action="store_true")
    parser.add_argument("--only", choices=["tests", "timings"])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    os.environ["HF_HUB_OFFLINE"] = "1"
    transformers.logging.disable_progress_bar()
    os.environ.setdefault("PYTHIA_KERNELS", "clblast")
    gpu, device = find_gpu(), torch.accelerator.current_accelerator(check_available=True)
    if not args.toy and not gpu:
        sys.exit("OpenCL finds no GPU; install its maker's driver, or try this script with --toy")
    if not args.toy and not device and args.only != "tests":
        sys.exit("PyTorch finds no GPU; install a build for this card, or add --only tests")
    print(
        gpu or pythia("devices"),
        f"PyTorch {torch.__version__} on {device or 'cpu'}",
        sep="",
        flush=True,
    )
    failed = [] if args.only == "timings" else run_tests(args.toy)
    if args.only != "tests":
        with tempfile.TemporaryDirectory() as folder:
            contest = Contest(
                Path(folder), TOY if args.toy else REAL, device or torch.device("cpu")
            )
            gap = contest.disagreement()
            print(f"The two forecasts differ by {gap:.1e} deviations at most.\n")
            failed += [] if gap < 1e-3 else ["agreement with PyTorch"]
            time_cells(contest, args.toy, args.rounds)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
