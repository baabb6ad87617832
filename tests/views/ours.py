"""How far our forecast of a case lies from the library's."""

import numpy as np

from tests.support.command import pythia, values_of
from tests.views.cases import LEVELS, SWITCHES


def errors(case, expected, model, folder, precision):
    """In deviations, for each value."""
    history, future = case.write(folder)
    settings = {
        "input": history,
        "future": future or "",
        "model": model,
        "precision": precision,
        "counters": "none",
        "target": ",".join(case.targets),
        "horizon": case.horizon,
        "context": case.context,
        "quantiles": ",".join(map(str, LEVELS)),
        "cross-learning": str(case.cross_learning).lower(),
    }
    if case.on:
        settings |= {view: str(view in case.on).lower() for view in SWITCHES if view != "clip"}
        settings["floor"] = "auto" if "clip" in case.on else "none"
    ours = values_of(pythia("run", "forecast", *(f"{k}={v}" for k, v in settings.items())))
    return np.abs(ours.reshape(expected.shape) - expected) / case.deviations()
