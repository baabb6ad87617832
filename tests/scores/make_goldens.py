"""Scores the shared case with GluonTS 0.17. It needs pandas 2, so give it an environment of its own.

python -m tests.scores.make_goldens
"""

import json
import tempfile
from pathlib import Path

import pandas as pd
from gluonts.evaluation import Evaluator
from gluonts.model.forecast import QuantileForecast
from gluonts.model.seasonal_naive import SeasonalNaivePredictor

from tests.scores import cases
from tests.support.series import START


def evaluate(values, forecasts):
    index = pd.period_range(START, periods=len(values), freq="h")
    truths = [pd.Series(values, index)[: at + cases.HORIZON] for at in cases.origins()]
    evaluator = Evaluator(list(cases.LEVELS), seasonality=cases.SEASON, num_workers=0)
    return evaluator(truths, forecasts)[0]


def score(values, quantiles):
    start, keys = pd.Period(START, "h"), [str(level) for level in cases.LEVELS]
    ours = [
        QuantileForecast(q.T, start + at, keys)
        for at, q in zip(cases.origins(), quantiles, strict=True)
    ]
    predictor = SeasonalNaivePredictor(prediction_length=cases.HORIZON, season_length=cases.SEASON)
    histories = [{"start": start, "target": values[:at]} for at in cases.origins()]
    model, naive = evaluate(values, ours), evaluate(values, list(predictor.predict(histories)))
    return {
        "model_mase": model["MASE"],
        "naive_mase": naive["MASE"],
        "model_wsql": model["mean_wQuantileLoss"],
        "naive_wsql": naive["mean_wQuantileLoss"],
        "mse": model["MSE"],
        "mae": model["abs_error"] / (cases.WINDOWS * cases.HORIZON),
    } | {f"below{key}": model[f"Coverage[{key}]"] for key in keys}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = cases.write_case(Path(folder) / "case.csv")
        done = cases.backtest(path, "--baseline", "average", "--forecasts")
    golden = {
        f"{name}/y": score(values, cases.forecasts_of(done, name))
        for name, values in cases.SERIES.items()
    }
    cases.GOLDEN.write_text(json.dumps(golden, indent=1) + "\n")
