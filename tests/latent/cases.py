"""Small models at awkward sizes, for comparing with PyTorch."""

from dataclasses import dataclass, field

import numpy as np

from tests.support.command import launch
from tests.support.models import load_safetensors, save_safetensors
from tests.support.series import hours, wave, write_csv

CONTEXT, HORIZON, WINDOWS, HELD = 51, 19, 5, 22
TRAINING_ROWS = CONTEXT + HORIZON + WINDOWS - 1
ROWS = TRAINING_ROWS + 2 * HELD
CHANNELS = {name: wave(ROWS, seed, level=10 * seed) for seed, name in enumerate("abc")}


@dataclass
class Case:
    """Properties of latentpredict and of latentloss. A `width` of 0 leaves the autoencoder out."""

    width: int
    predict: dict
    loss: dict = field(default_factory=dict)
    rectify: bool = True


def transformer(backbone, width, heads, patch=12):
    return {"backbone": backbone, "width": width, "heads": heads, "patch": patch, "hidden": 21}


CASES = {
    "dlinear": Case(19, {"backbone": "dlinear"}),
    "cmos": Case(7, {"backbone": "cmos", "period": 11}),
    "timebase": Case(19, {"backbone": "timebase", "period": 24}),
    "patchtst": Case(7, transformer("patchtst", 32, 4, patch=17)),
    "itransformer": Case(33, transformer("itransformer", 32, 2)),
    "timexer": Case(19, transformer("timexer", 24, 3)),
    "original": Case(0, transformer("timexer", 6, 2, patch=17)),
    "summary": Case(
        7,
        {"backbone": "dlinear", "normalize": True},
        {"reduce": "sum", "align-over": "window", "pred": 0.1, "reconstruction": 2},
        rectify=False,
    ),
    "observed": Case(80, {"backbone": "dlinear"}, {"align-in": "observed", "perceptual": 3}),
}


def properties(settings):
    return " ".join(f"{name}={str(value).lower()}" for name, value in settings.items())


def update_once(case, folder, name, start="", rate=0):
    """Everything learns, so gradients pass through each backbone into the encoder."""
    stages = f"latentpredict {properties(case.predict)}"
    if case.width:
        encode = properties({"width": case.width, "rectify": case.rectify})
        stages = f"latentencode {encode} ! {stages} ! latentdecode"
    done = launch(
        f"epochsrc location={folder}/series.csv split={TRAINING_ROWS},{HELD},{HELD} "
        f"context={CONTEXT} horizon={HORIZON} ! latentscale {start and f'model={start}'} "
        f"! {stages} ! latentloss {properties(case.loss)} "
        f"! trainsink location={folder / name} steps=1 rate={rate} clip=0 decay=0"
    )
    assert done.returncode == 0, done.stderr
    return folder / name


def prepare(case, folder):
    """A model whose weights are all stirred, since many start as constants."""
    write_csv(folder / "series.csv", {"time": hours(ROWS, first=1400)} | CHANNELS)
    start = update_once(case, folder, "start")
    random = np.random.RandomState(1)
    weights = {
        name: np.float32(values + 0.05 * random.randn(*values.shape) * ("bands" not in name))
        for name, values in sorted(load_safetensors(start / "model.safetensors").items())
    }
    save_safetensors(start / "model.safetensors", weights)
    return start
