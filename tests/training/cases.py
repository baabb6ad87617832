"""The runs on which we must agree with PyTorch: their data, their first weights and their pipelines."""

import json
import zlib
from dataclasses import dataclass, field

import numpy as np

from tests.support.command import launch
from tests.support.models import CONFIGS, load_safetensors, make_model, save_safetensors, variant
from tests.support.series import hours, stack, wave, write_csv

STEPS, RATE = 20, 1e-3
LENGTH, CONTEXT, HORIZON, STRIDE, WINDOWS = 330, 100, 40, 3, 40
SAMPLES = 24
DECODER = "decoder.0,decoder.1=0.1,decoder.*=0.01"
OWN = "predictor,context,correction"

# (id, text, known, start, end, value), in hours
EVENTS = [
    ("a", "shift", 100, 120, 200, None),
    ("a", "news", 150, None, None, None),
    ("a", "stop", 190, 230, 241, 0.0),
    ("", "surge", 205, 215, 270, None),
    ("a", "shift", 240, 280, None, None),
]
TEXTS = ["news", "stop", "surge", "shift", "shop a", "x", "Sampled every hour."]
VECTORS = {text: np.random.RandomState(i).randn(12) for i, text in enumerate(TEXTS)}


@dataclass
class Case:
    learn: str
    latent: bool = False
    settings: dict = field(default_factory=dict)
    anchor: float = 0.0
    accumulate: int = 1
    masked: bool = False
    activation: str = "relu"
    covariate: bool = True
    backbone: str = "small"

    def words(self, *names):
        return " ".join(f"{k}={str(v).lower()}" for k, v in self.settings.items() if k in names)


CASES = {
    "stage1": Case(OWN, True, {"size": "large"}),
    "stage1_masked_pooled": Case(
        OWN,
        True,
        {"context-module": "poolcontext", "paired": False, "reference": "fixed", "width": 10},
        masked=True,
    ),
    "stage1_minimum": Case(OWN, True, {"reference": "minimum", "task-id": False}, accumulate=2),
    "stage1_encoder": Case(f"{OWN},encoder=0.1", True, anchor=1e3),
    "stage2": Case(f"readout,{DECODER}", anchor=1e2),
    "stage2_replace": Case(
        DECODER,
        settings={"readout": "replace", "history": False, "latent": "numerical"},
        masked=True,
    ),
    "stage2_query": Case("readout", settings={"readout": "query"}),
    "direct": Case(f"{OWN},readout,{DECODER}", settings={"reg": False, "width": 24}, anchor=1e-3),
    "backbone": Case("*", activation="gelu"),
    "backbone_alone": Case("*", covariate=False),
    "third_stage1": Case(f"{OWN},encoder=0.1", True, anchor=1e3, backbone="three-text"),
    "third_direct": Case(f"{OWN},readout,{DECODER}", anchor=1e-3, backbone="three-text"),
    "third_stage2": Case(
        f"readout,{DECODER}", settings={"history": False}, masked=True, backbone="three-text"
    ),
    "third_backbone": Case("*", backbone="three-text"),
}


def series(name):
    y, x = wave(LENGTH, ord(name), level=3), wave(LENGTH, ord(name) + 9, level=-2)
    y[[97, 255, 256]] = x[140] = np.nan
    return y, x


def write_inputs(folder):
    times = hours(LENGTH)
    write_csv(
        folder / "series.csv",
        stack({n: {"timestamp": times, **dict(zip("yx", series(n), strict=True))} for n in "ab"}),
    )
    rows = [
        (i, text, *(None if t is None else times[t] for t in spans), value)
        for i, text, *spans, value in EVENTS
    ]
    write_csv(
        folder / "events.csv",
        dict(
            zip(
                ("id", "text", "timestamp", "start", "end", "value"),
                zip(*rows, strict=True),
                strict=True,
            )
        ),
    )
    write_csv(folder / "entities.csv", {"id": ["a"], "description": ["shop a"]})
    lines = [
        json.dumps({"text": text, "vector": vector.tolist()}) for text, vector in VECTORS.items()
    ]
    (folder / "vectors.jsonl").write_text("\n".join(lines))


def pipeline(case, folder, model, run, sink, loss=""):
    pythia = case.learn != "*"
    line = (
        f"filesrc location={folder}/series.csv ! seriesparse ! serieswindow target=y outcomes=true"
    )
    line += f" context={CONTEXT} horizon={HORIZON} stride={STRIDE} windows={WINDOWS}"
    line += f" batch-size={(8 if case.covariate else 4) // case.accumulate} {'known=x' if case.covariate else 'covariates=none'}"
    line += f" events={folder}/events.csv entities={folder}/entities.csv" * pythia
    line += (
        f" ! pythiapatch model={model} precision=f32"
        + " tasks=masked mask-patches=1 suffix-patches=1" * case.masked
    )
    line += f" ! pythiaencode targets={str(case.latent).lower()}"
    if pythia:
        line += f" ! pythiapredict {case.words('size', 'width', 'task-id')} ! textembed vectors={folder}/vectors.jsonl"
        line += f" ! {case.settings.get('context-module', 'pythiacontext')} {case.words('paired')} ! pythiacorrect"
    if case.latent:
        line += f" ! pythialoss objective=latent {case.words('reference')} {loss}"
    else:
        line += f" ! pythiadecode {case.words('readout', 'latent', 'history', 'reg')} ! pythialoss"
    done = launch(
        f"{line} ! trainsink location={run} warmup=0 accumulate={case.accumulate} ema=0.5 ema-end=0.9 {sink}"
    )
    assert done.returncode == 0, done.stderr
    return run


def prepare(case, folder):
    """Returns the backbone and the model to start from, every weight of which is random and not 0."""
    write_inputs(folder)
    config = variant(
        base=CONFIGS[case.backbone],
        d_model=16,
        d_ff=24,
        d_kv=8,
        num_layers=7,
        feed_forward_proj=case.activation,
    )
    backbone = make_model(folder / "backbone", config=config)
    if case.learn == "*":
        return backbone, backbone
    start = pipeline(case, folder, backbone, folder / "start", f"learn={OWN},readout steps=1")
    arrays = load_safetensors(start / "model.safetensors")
    for name, array in arrays.items():
        noise = np.random.RandomState(zlib.crc32(name.encode())).randn(*array.shape)
        gain = array.ndim == 1 and name.endswith("weight")
        arrays[name] = (
            noise / array.shape[1] ** 0.5 if array.ndim == 2 else gain + 0.2 * noise
        ).astype("float32")
    save_safetensors(start / "model.safetensors", arrays)
    return backbone, start


def digest(name, array):
    """A tensor's root mean square and a few of its values.

    The bias of keys is left out. It changes no softmax, so its gradient is only rounding error.
    """
    values = np.asarray(array, "float64").ravel()
    if name.endswith(("qkv.bias", "kv.bias")):
        parts = np.split(values, 3 if name.endswith("qkv.bias") else 2)
        values = np.concatenate(parts[:-2] + parts[-1:])
    return [
        np.sqrt(np.mean(values**2)),
        *values[np.linspace(0, len(values) - 1, SAMPLES).astype(int)],
    ]
