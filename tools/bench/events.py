"""How well does a model obey scheduled events, in series and wording that it has never seen?

    python -m tools.bench.events ../shared/data/train

Each phrase gets real windows from the datasets that training left out, and one event whose effect
this script applies to the outcome. Nothing of seriesperturb is used.
"""

import argparse
import csv
import gzip
import io
import json
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tools.bench.rig import PYTHIA

Array = NDArray[np.float64]

HERE = Path(__file__).parent

LEFT_OUT = ["ansett_passengers", "bank_calls", "beijing_air", "chicago_transit", "tourism_monthly"]
CONTEXT, LEAST_CONTEXT, HORIZON = 512, 120, 24
LEVELS = np.arange(1, 10) / 10

# The rare kinds count as one in the even mix.
SIZED = {"percent-of", "halved", "doubled", "tripled"}


@dataclass
class Case:
    dataset: str
    kind: str
    text: str
    gain: float
    history: Array
    outcome: Array
    steps: slice


def load_series(folder: Path) -> list[Array]:
    target = json.loads((folder / "dataset.json").read_text())["target_columns"][0]
    series = defaultdict(list)
    with gzip.open(folder / "series.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            series[row["id"]].append(float(row[target] or "nan"))
    return [np.array(v) for v in series.values() if len(v) >= LEAST_CONTEXT + HORIZON]


def draw_gain(kind: str, share: float, random: np.random.Generator) -> float:
    rise, fall = random.uniform(1.3, 2), random.uniform(0.4, 0.75)
    gains = {"surge": rise, "shift-up": rise, "dip": fall, "shift-down": fall}
    gains |= {"percent-up": 1 + share, "percent-down": 1 - share, "percent-of": share}
    return (gains | {"stop": 0, "none": 1, "halved": 0.5, "doubled": 2, "tripled": 3})[kind]


def draw_case(
    dataset: str, series: list[Array], phrase: dict[str, str], random: np.random.Generator
) -> Case:
    while True:
        values = series[random.integers(len(series))]
        origin = int(random.integers(LEAST_CONTEXT, len(values) - HORIZON + 1))
        outcome = values[origin : origin + HORIZON].copy()
        if (outcome > 0).all():
            break
    kind, percent = phrase["kind"], int(random.integers(10, 81))
    start = int(random.integers(0, HORIZON * 3 // 4))
    end = HORIZON if "shift" in kind else start + int(random.integers(2, HORIZON // 2 + 1))
    gain = draw_gain(kind, percent / 100, random)
    outcome[start:end] *= gain
    text = phrase["text"].replace("{percent}", str(percent))
    history = values[max(origin - CONTEXT, 0) : origin]
    kind = "other sizes" if kind in SIZED else kind
    return Case(dataset, kind, text, gain, history, outcome, slice(start, end))


def forecast(cases: list[Case], model: list[str], with_events: bool) -> Array:
    """[cases, steps, levels]. Every history ends at step CONTEXT - 1."""
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/series.csv", "w") as series, open(f"{folder}/events.csv", "w") as file:
            events = csv.writer(file)
            series.write("id,step,value\n")
            events.writerow(["id", "start", "end", "text"])
            for i, case in enumerate(cases):
                for step, value in enumerate(case.history, CONTEXT - len(case.history)):
                    series.write(f"s{i},{step},{value}\n")
                times = [CONTEXT + case.steps.start, CONTEXT + case.steps.stop]
                events.writerow([f"s{i}", *times, case.text])
        words = [str(PYTHIA), "forecast", series.name, "-q", "--horizon", str(HORIZON), *model]
        words += ["--time", "step", "--id", "id"]
        words += ["--events", file.name] if with_events else []
        output = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout
    rows = list(csv.reader(io.StringIO(output)))[1:]
    return np.array([row[4:] for row in rows], dtype=float).reshape(len(cases), HORIZON, -1)


def loss_ratio(cases: list[Case], weights: Array, ours: Array, theirs: Array) -> float:
    """Of quantile losses, pooled in each dataset; the geometric mean over datasets."""
    truth = np.array([case.outcome for case in cases])[:, :, None]
    losses = [((LEVELS - (truth < q)) * (truth - q)).sum(axis=(1, 2)) for q in (ours, theirs)]
    datasets = np.array([case.dataset for case in cases])
    masks = [weights * (datasets == name) for name in LEFT_OUT]
    return float(np.exp(np.mean([np.log(m @ losses[0] / (m @ losses[1])) for m in masks])))


def report(cases: list[Case], told: Array, untold: Array, backbone: Array, errors: bool) -> None:
    counts = Counter(case.kind for case in cases)
    even = np.array([1 / counts[case.kind] for case in cases])
    moved = told[:, :, 4] - untold[:, :, 4]
    signs = np.array([np.sign(case.gain - 1) for case in cases])
    right = np.sign(moved.sum(axis=1)) == signs
    print("| kind | events | WSQL against the backbone | direction right |\n|---|---|---|---|")
    for kind, count in counts.items():
        chosen = np.array([case.kind == kind for case in cases])
        change = loss_ratio(cases, even * chosen, told, backbone) - 1
        print(f"| {kind} | {count} | {change:+.1%} | {right[chosen].mean():.1%} |")
    change = loss_ratio(cases, even, told, backbone) - 1
    direction = np.average(right, weights=even * (signs != 0))
    print(f"| even mix | {len(cases)} | {change:+.1%} | {direction:.1%} |")

    shares = np.abs(moved) / np.abs(untold[:, :, 4]).mean(axis=1, keepdims=True)
    idle = signs == 0
    change = loss_ratio(cases, even * idle, told, untold) - 1
    print(f"\nnotes without effect: WSQL {change:+.2%}, median moved {shares[idle].mean():.2%}")
    before = np.concatenate([s[: c.steps.start] for s, c in zip(shares, cases, strict=True)])
    print(f"steps before an event: median moved at most {before.max():.2%}")
    if errors:
        print(*sorted({f"{c.kind}: {c.text}" for c in np.array(cases)[~right]}), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="builtin:pythia")
    parser.add_argument("--backbone", default="amazon/chronos-2")
    parser.add_argument("--phrases", type=Path, default=HERE / "phrases.csv")
    parser.add_argument("--repeats", type=int, default=5, help="windows for each phrase")
    parser.add_argument("--errors", action="store_true", help="list the phrases that were misread")
    args = parser.parse_args()
    random = np.random.default_rng(0)
    series = {name: load_series(args.corpus / name) for name in LEFT_OUT}
    with args.phrases.open() as file:
        phrases = [row for row in csv.DictReader(file) if row["split"] == "held-out"]
    cases = [
        draw_case(name := LEFT_OUT[i % len(LEFT_OUT)], series[name], phrase, random)
        for i, phrase in enumerate(p for p in phrases for _ in range(args.repeats))
    ]
    model, backbone = (["--precision", "int8", "--model", m] for m in (args.model, args.backbone))
    told, untold = forecast(cases, model, True), forecast(cases, model, False)
    report(cases, told, untold, forecast(cases, backbone, False), args.errors)


if __name__ == "__main__":
    main()
