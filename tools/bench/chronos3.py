"""Times Chronos-3 at its 46 M shape beside the library on PyTorch, on random weights.

tools/with-peers -m tools.bench.chronos3 ETTh1.csv.gz --target OT

Both make one pass over series that are each a group of their own, with no clean-up.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from chronos import Chronos3Pipeline
from chronos.chronos3 import Chronos3Config, Chronos3Model

from tools.bench.timing import CACHE, HORIZON, STRIDE, race, report, time_ours, time_peer

PLAIN = dict.fromkeys(
    (
        "cross_learning",
        "symmetric_averaging",
        "trend_differencing",
        "context_upsampling",
        "clip_nonnegative",
        "snap_integers",
    ),
    False,
)


def make_checkpoint() -> Path:
    """The library draws the weights, and saves them as F16."""
    folder = CACHE / "chronos-3-random"
    config = Chronos3Config(
        use_aggregation_head=True,
        chronos_config={
            "context_length": 32768,
            "input_patch_size": 16,
            "input_patch_stride": 16,
            "output_patch_size": 16,
            "max_output_patches": 64,
            "quantiles": [0.001, 0.005, *(k / 100 for k in range(1, 100)), 0.995, 0.999],
        },
        text_config={
            "embed_dim": 1024,
            "num_row_tags": 11,
            "embedding_model_id": "never/loaded",
            "max_series_tokens": 1,
            "max_position_row_tokens": 1,
        },
    )
    if not (folder / "model.safetensors").exists():
        torch.manual_seed(0)
        Chronos3Model(config).half().save_pretrained(folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--target", required=True)
    parser.add_argument("--cells", default="1x512,1x2048,32x512", help="SERIESxCONTEXT,...")
    parser.add_argument("--precisions", default="f32", help="f32,bf16")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    folder = make_checkpoint()
    values = pd.read_csv(args.file)[args.target].to_numpy("float32")
    print("| series x context | precision | ours, ms | peer, ms | ratio (range) |")
    print("|---|---|---|---|---|")
    for precision in args.precisions.split(","):
        dtype = {"f32": torch.float32, "bf16": torch.bfloat16}[precision]
        pipeline = Chronos3Pipeline.from_pretrained(folder, dtype=dtype)
        for cell in args.cells.split(","):
            series, context = map(int, cell.split("x"))
            ends = len(values) - STRIDE * np.arange(series)
            batch = [torch.tensor(values[end - context : end]) for end in ends]
            words = [args.file, "--target", args.target, "--model", str(folder)]
            words += ["--precision", precision, "--horizon", str(HORIZON)]
            words += ["--series", str(series), "--context", str(context)]
            timers: dict[str, Callable[[int], float]] = {
                "ours": partial(time_ours, words),
                "PyTorch": partial(time_peer, partial(pipeline.predict, batch, HORIZON, **PLAIN)),
            }
            times = race(timers, args.rounds, repeats=9 if series * context < 8192 else 3)
            report(f"{series} x {context} | {precision}", times)


if __name__ == "__main__":
    main()
