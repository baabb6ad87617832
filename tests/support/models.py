"""Small Chronos models with seeded, unit-scale weights, so that every part affects the output."""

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


def variant(forecasting=None, base=SMALL, **top):
    return base | top | {"chronos_config": base["chronos_config"] | (forecasting or {})}


THREE = variant(
    {"context_length": 32768, "time_encoding_scale": 2048},
    architectures=["Chronos3Model"],
    chronos_pipeline_class="Chronos3Pipeline",
    model_type="chronos3",
)
TEXT_AND_TOTALS = {
    "text_config": {
        "embed_dim": 8,
        "num_row_tags": 11,
        "embedding_model_id": "never/loaded",
        "max_series_tokens": 4,
        "max_position_row_tokens": 2,
    },
    "use_aggregation_head": True,
}
ODD_PATCHES = {
    "context_length": 100,
    "input_patch_size": 5,
    "input_patch_stride": 5,
    "output_patch_size": 5,
    "max_output_patches": 3,
    "time_encoding_scale": 77,
    "use_arcsinh": False,
}
ODD_SIZES = {
    "d_model": 7,
    "d_ff": 33,
    "d_kv": 6,
    "num_heads": 3,
    "rope_theta": 500.0,
    "layer_norm_epsilon": 1e-3,
}

CONFIGS = {
    "small": SMALL,
    "odd": variant(ODD_PATCHES, **ODD_SIZES, num_layers=1, feed_forward_proj="gelu"),
    "overlap": variant({"input_patch_stride": 8}, feed_forward_proj="silu", num_layers=2),
    "half": variant(feed_forward_proj="gelu_new", num_layers=2),
    "three": THREE,
    "three-text": THREE | TEXT_AND_TOTALS,
    "three-odd": variant(
        ODD_PATCHES | {"quantiles": [*(k / 10 for k in range(1, 10)), 0.97]},
        THREE | TEXT_AND_TOTALS,
        **ODD_SIZES,
        num_layers=2,
        text_config=TEXT_AND_TOTALS["text_config"] | {"anchor_skips_unobserved_rows": False},
        logn_ref_time=9.0,
        logn_ref_group=3.0,
        aggregation_head_num_layers=1,
    ),
    "three-half": THREE | TEXT_AND_TOTALS | {"num_layers": 1},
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


class Weights:
    """Draws the arrays of a checkpoint, in the order in which they are asked for."""

    def __init__(self, config, seed):
        self.config, self.random, self.arrays = config, np.random.RandomState(seed), {}
        self.d, self.f = config["d_model"], config["d_ff"]
        self.heads, self.k = config["num_heads"], config["d_kv"]
        self.third = config["model_type"] == "chronos3"

    def draw(self, name, *shape, scale=1.0, mean=0.0):
        self.arrays[name] = mean + scale * self.random.randn(*shape)

    def gain(self, name, size, mean=1.0):
        self.draw(name, size, scale=0.2 * mean, mean=mean)

    def linear(self, name, outputs, inputs, bias=False, scale=1.0):
        self.arrays[f"{name}.weight"] = scale * self.random.randn(outputs, inputs) / inputs**0.5
        if bias:
            self.draw(f"{name}.bias", outputs, scale=0.3 * scale)

    def residual_block(self, name, inputs, outputs, scale=1.0):
        self.linear(f"{name}.hidden_layer", self.f, inputs, True)
        self.linear(f"{name}.output_layer", outputs, self.f, True, scale)
        self.linear(f"{name}.residual_layer", outputs, inputs, True, scale)

    def attention(self, name):
        inner = self.heads * self.k
        for part in "qkv":
            self.linear(f"{name}.{part}", inner, self.d, scale=1 if part == "v" else 0.6)
        self.linear(f"{name}.o", self.d, inner)
        if self.third:
            self.gain(f"{name}.q_norm.weight", self.k, mean=1.5 / self.k**0.5)
            self.gain(f"{name}.k_norm.weight", self.k)

    def feed_forward(self, name):
        self.linear(f"{name}.wi", self.f, self.d)
        self.linear(f"{name}.wo", self.d, self.f)

    def block(self, name):
        for i in range(3):
            self.gain(f"{name}.{i}.layer_norm.weight", self.d)
        for i in range(2):
            self.attention(f"{name}.{i}.self_attention")
            if self.third:
                self.gain(f"{name}.{i}.self_attention.logn_gain", self.heads)
        if self.third:
            self.draw(f"{name}.1.series_rope.signal", self.heads, self.d, scale=self.d**-0.5)
        self.feed_forward(f"{name}.2.mlp")

    def text_layers(self, embed_dim, num_row_tags, **_):
        self.draw("text.sentinel.weight", 1, self.d)
        self.draw("text.tags.weight", num_row_tags, embed_dim)
        self.residual_block("text.projector", embed_dim, self.d)
        self.residual_block("frame.mlp", 11, self.d, 0.5)

    def aggregation_head(self, name, patch, levels):
        self.residual_block(f"{name}.token_block", self.d + patch + 1, self.d)
        for i in range(3):
            self.draw(f"{name}.queries.{i}", self.d)
        for i in range(2 * self.config.get("aggregation_head_num_layers", 2)):
            self.gain(f"{name}.layers.{i}.layer_norm.weight", self.d)
            if i % 2:
                self.feed_forward(f"{name}.layers.{i}.mlp")
            else:
                self.attention(f"{name}.layers.{i}.self_attention")
        self.gain(f"{name}.final_layer_norm.weight", self.d)
        self.residual_block(f"{name}.output_block", self.d, levels, 0.2)


def random_weights(config, seed):
    weights, d = Weights(config, seed), config["d_model"]
    patch = config["chronos_config"]["input_patch_size"]
    levels = len(config["chronos_config"]["quantiles"])
    weights.draw("shared.weight", 2, d)
    weights.residual_block("input_patch_embedding", 3 * patch, d)
    for block in range(config["num_layers"]):
        weights.block(f"encoder.block.{block}.layer")
    weights.gain("encoder.final_layer_norm.weight", d)
    weights.residual_block("output_patch_embedding", d, levels * patch, 0.5)
    if config.get("text_config"):
        weights.text_layers(**config["text_config"])
    if config.get("use_aggregation_head"):
        weights.aggregation_head("aggregation_head", patch, levels)
    return {name: array.astype("float32") for name, array in weights.arrays.items()}


def make_model(folder, name="small", seed=1, config=None):
    """Writes a model and returns its folder. A "half" one is stored partly as F16, partly as BF16."""
    config = config or CONFIGS[name]
    arrays = random_weights(config, seed)
    if name.endswith("half"):
        arrays = {
            key: array.astype("float16") if i % 2 else (array.view("uint32") >> 16).astype("uint16")
            for i, (key, array) in enumerate(arrays.items())
        }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    save_safetensors(folder / "model.safetensors", arrays)
    return folder
