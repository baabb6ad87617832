"""Compares any checkpoint with chronos-forecasting on every case, and fails beyond 1e-4:

tools/with-peers -m tests.parity.check amazon/chronos-3-tiny
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from chronos import Chronos3Pipeline

from tests.parity.cases import CASES
from tests.parity.library import forecast, load
from tests.parity.ours import errors
from tests.views.cases import CASES as VIEW_CASES
from tests.views.make_goldens import forecast as view_forecast
from tests.views.ours import errors as view_errors

PRECISIONS = ("f32", "bf16", "int8")


def compare(name, case, pipeline, source, library, ours):
    """Prints a line, and returns the worst error at f32."""
    with tempfile.TemporaryDirectory() as scratch:
        expected = library(pipeline, case, Path(scratch))
        f32, bf16, int8 = (
            ours(case, expected, source, Path(scratch), precision) for precision in PRECISIONS
        )
    print(f"{name:32}{f32.max():12.1e}{bf16.mean():12.1e}{int8.mean():12.1e}", flush=True)
    return f32.max()


def one_pass_errors(case, expected, source, folder, precision):
    return errors(case, expected, source, folder, "--precision", precision)


def main():
    (source,) = sys.argv[1:]
    pipeline = load(source)
    has_totals = getattr(pipeline.model.config, "use_aggregation_head", False)
    print(
        f"{'deviations from the library':32}{'f32, worst':>12}{'bf16, mean':>12}{'int8, mean':>12}"
    )
    worst = max(
        compare(name, case, pipeline, source, forecast, one_pass_errors)
        for name, case in CASES.items()
        if not case.total or (has_totals and case.horizon <= pipeline.model_prediction_length)
    )
    # A value that rounds the other way would be far off, so these cases leave rounding out.
    for name, case in VIEW_CASES.items() if isinstance(pipeline, Chronos3Pipeline) else ():
        if name.startswith(("mirror", "stretch", "difference", "all")):
            unrounded = replace(case, on=tuple(view for view in case.on if view != "snap"))
            worst = max(
                worst, compare(name, unrounded, pipeline, source, view_forecast, view_errors)
            )
    sys.exit(0 if worst < 1e-4 else f"f32 differs by {worst:.1e}")


if __name__ == "__main__":
    main()
