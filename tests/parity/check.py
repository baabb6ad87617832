"""Compares any checkpoint with chronos-forecasting on every case, and fails beyond 1e-4:

tools/with-peers -m tests.parity.check amazon/chronos-3-tiny
"""

import sys
import tempfile
from pathlib import Path

from tests.parity.cases import CASES
from tests.parity.library import forecast, load
from tests.parity.ours import errors

PRECISIONS = ("f32", "bf16", "int8")


def main():
    (source,) = sys.argv[1:]
    pipeline, worst = load(source), 0
    has_totals = getattr(pipeline.model.config, "use_aggregation_head", False)
    print(
        f"{'deviations from the library':28}{'f32, worst':>12}{'bf16, mean':>12}{'int8, mean':>12}"
    )
    for name, case in CASES.items():
        if case.total and not (has_totals and case.horizon <= pipeline.model_prediction_length):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            expected = forecast(pipeline, case, Path(scratch))
            f32, bf16, int8 = (
                errors(case, expected, source, Path(scratch), "--precision", p) for p in PRECISIONS
            )
        print(f"{name:28}{f32.max():12.1e}{bf16.mean():12.1e}{int8.mean():12.1e}", flush=True)
        worst = max(worst, f32.max())
    sys.exit(0 if worst < 1e-4 else f"f32 differs by {worst:.1e}")


if __name__ == "__main__":
    main()
