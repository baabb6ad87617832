"""Shows that the two stages learn to read events: trains a small backbone and two Pythias on it,
one with context and one without, and scores them on new synthetic series whose events move them.

    python3 -m tools.bench.learning FOLDER
"""

import argparse
import csv
import io
import os
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("PYTHIA_BUILD", ROOT / "build"))
LEVELS = [k / 10 for k in range(1, 10)]
SHAPE = "context=192 horizon=48 batch-size=32"
UNSEEN_SEED = 987654321

Forecasts = dict[str, list[dict[str, str]]]


def train(recipe: str, model: Path, folder: Path, steps: int, more: str = "") -> Path:
    """Keeps the last step, since validation would see the held-out phrases."""
    words = [recipe, "synthetic", "--model", str(model), "-o", str(folder), "--steps", str(steps)]
    words += ["--rate", "2e-3", "validation-batches=0", *SHAPE.split(), *more.split()]
    subprocess.run([str(BUILD / "pythia"), "train", *words], check=True)
    return folder


def forecast(model: Path, stages: str, wording: str, batches: int) -> Forecasts:
    line = f"seriestestsrc {SHAPE} seed={UNSEEN_SEED} batches={batches}"
    line += (
        f" ! seriesperturb events=1 wording={wording} ! pythiapatch model={model} ! pythiaencode"
    )
    line += f" {stages} ! pythiadecode ! forecastformat ! fdsink"
    launch = ["gst-launch-1.0", "-q", f"--gst-plugin-path={BUILD / 'plugins'}"]
    windows: Forecasts = defaultdict(list)
    for row in csv.DictReader(
        io.StringIO(subprocess.check_output([*launch, *line.split()], text=True))
    ):
        if row["actual"]:
            windows[row["id"]].append(row)
    return windows


def quantile_loss(row: dict[str, str]) -> float:
    misses = [(level, float(row["actual"]) - float(row[f"q{level}"])) for level in LEVELS]
    return statistics.fmean(2 * (level - (miss < 0)) * miss for level, miss in misses)


def wsql(windows: Forecasts, yardstick: Forecasts) -> float:
    """Series differ in size by many orders, so each is weighted by the size of its `yardstick`."""
    total = 0.0
    for name, rows in windows.items():
        size = statistics.fmean(
            max(abs(float(r["q0.1"])), abs(float(r["q0.9"]))) for r in yardstick[name]
        )
        total += statistics.fmean(map(quantile_loss, rows)) / size if size else 0
    return total / len(windows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--steps", type=int, default=6000, help="for each stage; a third for the backbone"
    )
    parser.add_argument("--batches", type=int, default=256, help="to score on")
    args = parser.parse_args()

    backbone = train(
        "backbone", ROOT / "examples/small-backbone", args.folder / "backbone", args.steps // 3
    )
    models = {}
    for module in ("pythiacontext", "nullcontext"):
        events = "invented-events=0.8"
        first = train(
            "stage1",
            backbone,
            args.folder / f"{module}-1",
            args.steps,
            f"{events} context-module={module}",
        )
        models[module] = train("stage2", first, args.folder / f"{module}-2", args.steps, events)

    variants = {
        "nullcontext": ("nullcontext", "none"),
        "pythiacontext": ("pythiacontext", "none"),
        "pythiacontext, zeroed text": ("pythiacontext", "zeros"),
        "pythiacontext, random text": ("pythiacontext", "random"),
    }
    print("| wording | model | WSQL | against nullcontext |\n|---|---|---|---|")
    for wording in ("training", "held-out"):
        yardstick, scores = forecast(backbone, "", wording, args.batches), {}
        for name, (module, replace) in variants.items():
            stages = f"! pythiapredict ! textembed replace={replace} ! {module} ! pythiacorrect"
            scores[name] = wsql(forecast(models[module], stages, wording, args.batches), yardstick)
            change = scores[name] / scores["nullcontext"] - 1
            print(f"| {wording} | {name} | {scores[name]:.4f} | {change:+.1%} |")


if __name__ == "__main__":
    main()
