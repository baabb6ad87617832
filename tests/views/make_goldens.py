"""Rewrites goldens/ from chronos-forecasting: tools/with-peers -m tests.views.make_goldens"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.parity.library import load
from tests.support.models import make_model
from tests.views.cases import CASES, LEVELS, PANELS, SWITCHES


def forecast(pipeline, case, folder):
    past, future = (path and pd.read_csv(path, parse_dates=[1]) for path in case.write(folder))
    switches = {theirs: ours in case.on for ours, theirs in SWITCHES.items()} if case.on else {}
    table = pipeline.predict_df(
        past,
        future,
        id_column="id",
        target=case.targets,
        prediction_length=case.horizon,
        quantile_levels=list(LEVELS),
        context_length=min(case.context, pipeline.model_context_length),
        cross_learning=case.cross_learning,
        **switches,
    )
    assert list(table["id"].unique()) == list(PANELS[case.panel])
    return table[list(map(str, LEVELS))].to_numpy("float32").reshape(-1, case.horizon, len(LEVELS))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for model in sorted({model for case in CASES.values() for model in case.models}):
            pipeline = load(make_model(folder / model, model))
            cases = {name: case for name, case in CASES.items() if model in case.models}
            goldens = {name: forecast(pipeline, case, folder) for name, case in cases.items()}
            np.savez_compressed(Path(__file__).parent / "goldens" / model, **goldens)


if __name__ == "__main__":
    main()
