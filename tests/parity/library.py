"""What chronos-forecasting gives for a case, with nothing done around the model."""

import pandas as pd
import torch
from chronos import BaseChronosPipeline, Chronos3Pipeline

ONE_PASS = {
    "symmetric_averaging": False,
    "trend_differencing": False,
    "context_upsampling": False,
    "clip_nonnegative": False,
    "snap_integers": False,
}


def load(source):
    return BaseChronosPipeline.from_pretrained(source, dtype=torch.float32)


def forecast(pipeline, case, folder):
    """[targets, steps, levels]"""
    history, future = case.write(folder)
    options = {"batch_size": case.batch_size} if case.batch_size else {}
    if isinstance(pipeline, Chronos3Pipeline):
        options |= ONE_PASS | {"aggregation": case.total}
    table = pipeline.predict_df(
        pd.read_csv(history, parse_dates=["timestamp"]),
        future_df=pd.read_csv(future, parse_dates=["timestamp"]) if future else None,
        id_column="id",
        target=list(case.targets),
        prediction_length=case.horizon,
        quantile_levels=list(case.levels),
        context_length=case.context,
        cross_learning=case.cross_learning,
        **options,
    )
    assert list(table["id"].unique()) == list(case.items)
    values = table[[str(level) for level in case.levels]].to_numpy("float32")
    return values.reshape(-1, 1 if case.total else case.horizon, len(case.levels))
