"""Trains and tests every cell of the tables in docs/latenttsf.md, and prints them as Markdown.

    python3 -m tools.bench.latent_table DATA RUNS --jobs 2

DATA holds ETTh1, ETTh2, ETTm1 and ETTm2, as .csv or .csv.gz. RUNS keeps each model and its scores,
so the same command continues after an interruption. It takes about two hours of one core.
"""

import argparse
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tools.bench.rig import PYTHIA

USUAL_WIDTH = 32
WIDTHS = {"ETTh1": 32, "ETTh2": 64, "ETTm1": 32, "ETTm2": 64, "ETTh2-tuned": 16}
# Chosen on validation: a narrow autoencoder on the authors' schedule, and a higher rate after it.
TUNED = {
    "autoencoder": "epochs=500 steps=0 rate=5e-4 schedule=constant patience=20",
    "latenttsf": "rate=1e-3",
}
HOURLY, HORIZONS = ("ETTh1", "ETTh2"), (96, 192, 336, 720)
BY_HORIZON = (*HOURLY, "ETTh2-tuned")
BACKBONES = ("dlinear", "itransformer", "timebase", "cmos", "timexer", "patchtst")
RECIPES = ("original", "latenttsf")


class Cell(NamedTuple):
    data: str
    backbone: str
    recipe: str
    horizon: int = 96

    def folder(self, runs: Path) -> Path:
        return runs / "-".join(map(str, self))


ROWS = [(data, backbone) for data in HOURLY for backbone in BACKBONES]
ROWS += [("ETTm1", "dlinear"), ("ETTm2", "dlinear")]
CELLS = [Cell(*row, recipe) for row in ROWS for recipe in RECIPES]
CELLS += [Cell(data, "dlinear", "latenttsf", steps) for data in BY_HORIZON for steps in HORIZONS]


def cost(cell: Cell) -> float:
    """Roughly, in epochs of DLinear on ETTh1."""
    wide = WIDTHS[cell.data] / USUAL_WIDTH
    each = {"timexer": 8 * wide, "patchtst": 10 * wide}.get(cell.backbone, cell.horizon / 96)
    return each * (wide if cell.recipe == "latenttsf" else 0.25) * (4 if "ETTm" in cell.data else 1)


def train(recipe: str, data: str, files: Path, folder: Path, *words: object) -> str:
    file = next(files.glob(f"{data.removesuffix('-tuned')}.csv*"))
    command = [PYTHIA, "train", recipe, file, "-o", folder, "-q", *words]
    command += [f"width={WIDTHS[data]}"] * (WIDTHS[data] != USUAL_WIDTH)
    command += TUNED[recipe].split() if data.endswith("-tuned") else []
    return subprocess.run(
        [*map(str, command)], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def score(cell: Cell, files: Path, runs: Path) -> str:
    """The test rows are scored once."""
    kept = cell.folder(runs) / "test.txt"
    if not kept.exists():
        words: list[object] = ["--backbone", cell.backbone, "--horizon", cell.horizon]
        words += ["--model", runs / cell.data] * (cell.recipe == "latenttsf")
        kept.write_text(train(cell.recipe, cell.data, files, cell.folder(runs), *words))
    return kept.read_text()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    cells = sorted(set(CELLS), key=cost)
    with ThreadPoolExecutor(args.jobs) as pool:
        list(
            pool.map(lambda data: train("autoencoder", data, args.files, args.runs / data), WIDTHS)
        )
        lines = pool.map(lambda cell: score(cell, args.files, args.runs), cells)
        scores = {
            cell: [float(number) for number in re.findall(r"\d+\.\d+", line)]
            for cell, line in zip(cells, lines, strict=True)
        }

    print("| data | backbone | original | latent | change in MSE |\n|---|---|---|---|---|")
    for row in ROWS:
        before, after = (scores[Cell(*row, recipe)] for recipe in RECIPES)
        shown = " | ".join(f"{mse:.3f} / {mae:.3f}" for mse, mae in (before, after))
        print(f"| {' | '.join(row)} | {shown} | {after[0] / before[0] - 1:+.1%} |")
    print(f"\n| data | {' | '.join(map(str, HORIZONS))} | mean |\n|---|---|---|---|---|---|")
    for data in BY_HORIZON:
        errors = [scores[Cell(data, "dlinear", "latenttsf", steps)][0] for steps in HORIZONS]
        shown = " | ".join(f"{mse:.3f}" for mse in [*errors, sum(errors) / len(errors)])
        print(f"| {data} | {shown} |")


if __name__ == "__main__":
    main()
