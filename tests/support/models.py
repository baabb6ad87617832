"""Small Chronos-2 models with seeded, unit-scale weights, so that every part affects the output."""

import json
import struct
from pathlib import Path

import numpy as np

REAL = "amazon/chronos-2"
LEVELS = [0.01, 0.05, *(k / 10 for k in range(1, 10)), 0.95, 0.99]

SMALL = {
    "architectures": ["Chronos2Model"],
    "chronos_pipeline_class": "Chronos2Pipeline",
    "model_type": "t5",
    "d_model": 40,
    "d_ff": 72,
    "d_kv": 16,
    "num_heads": 2,
    "num_layers": 3,
    "dropout_rate": 0.0,
    "chronos_config": {
        "context_length": 1536,
        "input_patch_size": 16,
        "input_patch_stride": 16,
        "output_patch_size": 16,
        "max_output_patches": 64,
        "quantiles": LEVELS,
        "use_arcsinh": True,
        "use_reg_token": True,
    },
}


def variant(forecasting=None, **top):
    return SMALL | top | {"chronos_config": SMALL["chronos_config"] | (forecasting or {})}


CONFIGS = {
    "small": SMALL,
    "odd": variant(
        {
            "context_length": 100,
            "input_patch_size": 5,
            "input_patch_stride": 5,
            "output_patch_size": 5,
            "max_output_patches": 3,
            "time_encoding_scale": 77,
            "use_arcsinh": False,
        },
        d_model=7,
        d_ff=33,
        d_kv=6,
        num_heads=3,
        num_layers=1,
        feed_forward_proj="gelu",
        rope_theta=500.0,
        layer_norm_epsilon=1e-3,
    ),
    "overlap": variant({"input_patch_stride": 8}, feed_forward_proj="silu", num_layers=2),
    "half": variant(feed_forward_proj="gelu_new", num_layers=2),
}


def save_safetensors(path, arrays):
    header, offset = {}, 0
    for name, array in arrays.items():
        dtype = {"float32": "F32", "float16": "F16", "uint16": "BF16"}[array.dtype.name]
        span = [offset, offset + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": span}
        offset = span[1]
    text = json.dumps(header | {"__metadata__": {"format": "pt"}}).encode()
    body = b"".join(array.tobytes() for array in arrays.values())
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + body)


def load_safetensors(path):
    data = Path(path).read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    header = json.loads(data[8:start])
    header.pop("__metadata__", None)
    return {
        name: np.frombuffer(data[start:][slice(*entry["data_offsets"])], "<f4").reshape(
            entry["shape"]
        )
        for name, entry in header.items()
    }


def random_weights(config, seed):
    random = np.random.RandomState(seed)
    d, f = config["d_model"], config["d_ff"]
    inner = config["d_kv"] * config["num_heads"]
    patch = config["chronos_config"]["input_patch_size"]
    arrays = {"shared.weight": random.randn(2, d)}

    def linear(name, outputs, inputs, bias=False, scale=1.0):
        arrays[f"{name}.weight"] = scale * random.randn(outputs, inputs) / inputs**0.5
        if bias:
            arrays[f"{name}.bias"] = 0.3 * scale * random.randn(outputs)

    def residual_block(name, inputs, outputs, scale):
        linear(f"{name}.hidden_layer", f, inputs, True)
        linear(f"{name}.output_layer", outputs, f, True, scale)
        linear(f"{name}.residual_layer", outputs, inputs, True, scale)

    residual_block("input_patch_embedding", 3 * patch, d, 1.0)
    for block in range(config["num_layers"]):
        layer = f"encoder.block.{block}.layer"
        for i in range(3):
            arrays[f"{layer}.{i}.layer_norm.weight"] = 1 + 0.2 * random.randn(d)
        for i in range(2):
            for part in "qkv":
                linear(
                    f"{layer}.{i}.self_attention.{part}", inner, d, scale=1 if part == "v" else 0.6
                )
            linear(f"{layer}.{i}.self_attention.o", d, inner)
        linear(f"{layer}.2.mlp.wi", f, d)
        linear(f"{layer}.2.mlp.wo", d, f)
    arrays["encoder.final_layer_norm.weight"] = 1 + 0.2 * random.randn(d)
    levels = len(config["chronos_config"]["quantiles"])
    residual_block("output_patch_embedding", d, levels * patch, 0.5)
    return {name: array.astype("float32") for name, array in arrays.items()}


def make_model(folder, name="small", seed=1, config=None):
    """Writes a model and returns its folder. "half" is stored partly as F16, partly as BF16."""
    config = config or CONFIGS[name]
    arrays = random_weights(config, seed)
    if name == "half":
        arrays = {
            key: array.astype("float16") if i % 2 else (array.view("uint32") >> 16).astype("uint16")
            for i, (key, array) in enumerate(arrays.items())
        }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    save_safetensors(folder / "model.safetensors", arrays)
    return folder
