"""Times `textembed` beside sentence-transformers, in turns.

tools/with-peers -m tools.bench.text

Ours is a whole pipeline with an empty cache of vectors, less the same with a full one.
"""

import argparse
import csv
import os
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer

from tools.bench.rig import PYTHIA, ROOT
from tools.bench.timing import Timer, race, report, time_peer

ENCODER = "intfloat/e5-small-v2"  # the shipped model's
EVENTS_A_SERIES = 16


def read_texts(count: int, phrases_each: int) -> list[str]:
    with open(ROOT / "core" / "synthetic" / "phrases.csv") as file:
        phrases = list(dict.fromkeys(row["text"] for row in csv.DictReader(file)))
    return [" ".join(phrases[i::count][:phrases_each]) for i in range(count)]


def write_inputs(folder: Path, texts: list[str]) -> None:
    ids = [f"s{i // EVENTS_A_SERIES}" for i in range(len(texts))]
    with open(folder / "events.csv", "w") as events, open(folder / "series.csv", "w") as series:
        csv.writer(events).writerows(
            [
                ("id", "timestamp", "text"),
                *((i, "2024-01-02", t) for i, t in zip(ids, texts, strict=True)),
            ]
        )
        rows = [(i, f"2024-01-0{day}", day**2) for i in dict.fromkeys(ids) for day in range(1, 9)]
        csv.writer(series).writerows([("id", "timestamp", "y"), *rows])


def time_pipeline(folder: Path, precision: str) -> float:
    description = (
        "filesrc location=series.csv ! seriesparse ! serieswindow events=events.csv"
        f" ! pythiapatch ! pythiaencode ! pythiapredict ! textembed precision={precision}"
        " ! pythiacontext ! pythiacorrect ! fakesink"
    )
    (folder / "text.pipeline").write_text(description)
    hub = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    env = os.environ | {"XDG_CACHE_HOME": str(folder), "HF_HOME": hub}
    start = time.perf_counter()
    subprocess.run([PYTHIA, "run", "-q", "text.pipeline"], cwd=folder, env=env, check=True)
    return 1000 * (time.perf_counter() - start)


def time_ours(folder: Path, texts: list[str], precision: str, _repeats: int) -> float:
    write_inputs(folder, texts)
    shutil.rmtree(folder / "gst-pythia" / "texts", ignore_errors=True)
    return time_pipeline(folder, precision) - time_pipeline(folder, precision)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--precisions", default="f32,bf16,int8")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    print("| texts | precision | ours, ms | peers, ms | ratio to the fastest (range) |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        for precision in args.precisions.split(","):
            peer = SentenceTransformer(ENCODER, device="cpu")
            if precision == "bf16":
                peer = peer.to(torch.bfloat16)
            if precision == "int8":
                peer = torch.ao.quantization.quantize_dynamic(peer, {torch.nn.Linear})
            for label, texts in (
                ("1,024 short", read_texts(1024, 1)),
                ("128 long", read_texts(128, 10)),
            ):
                encode = partial(peer.encode, texts, prompt="query: ", normalize_embeddings=True)
                timers: dict[str, Timer] = {
                    "ours": partial(time_ours, Path(name), texts, precision),
                    "sentence-transformers": partial(time_peer, encode),
                }
                timers["ours"](1)
                encode()
                report(f"{label} | {precision}", race(timers, args.rounds, 1))


if __name__ == "__main__":
    main()
