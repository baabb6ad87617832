"""Rewrites goldens/ from chronos-forecasting: tools/with-peers -m tests.parity.make_goldens"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from chronos import Chronos2Pipeline

from tests.parity.cases import CASES
from tests.support.models import CONFIGS, REAL, make_model


def forecast(pipeline, case, folder):
    history, future = case.write(folder)
    table = pipeline.predict_df(
        pd.read_csv(history, parse_dates=["timestamp"]),
        pd.read_csv(future, parse_dates=["timestamp"]) if future else None,
        id_column="id",
        target=list(case.targets),
        prediction_length=case.horizon,
        quantile_levels=list(case.levels),
        context_length=case.context,
        cross_learning=case.cross_learning,
        batch_size=case.batch_size,
    )
    assert list(table["id"].unique()) == list(case.items)
    values = table[[str(level) for level in case.levels]].to_numpy("float32")
    return values.reshape(-1, case.horizon, len(case.levels))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for model in [*CONFIGS, REAL]:
            source = model if model == REAL else make_model(folder / model, model)
            pipeline = Chronos2Pipeline.from_pretrained(source, dtype=torch.float32)
            goldens = {
                n: forecast(pipeline, c, folder) for n, c in CASES.items() if model in c.models
            }
            np.savez_compressed(Path(__file__).parent / "goldens" / Path(model).name, **goldens)


if __name__ == "__main__":
    main()
