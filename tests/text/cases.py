"""The texts and encoders on which we must agree with sentence-transformers."""

import json
import string

import numpy as np

from tests.support.models import save_safetensors

E5 = "intfloat/e5-small-v2"
REAL = (E5, "sentence-transformers/all-MiniLM-L6-v2")

TEXTS = [
    "The store is closed for a public holiday.",
    "A 25% discount (2-for-1) starts on 2024-03-01; expect +$1,200.50/day!",
    "Crème brûlée à São Paulo, Ångström, STRAßE, cafe\u0301, \u0130stanbul",
    "\u039f\u0394\u039f\u03a3 Москва \u2167 \u24b6 \ufb01n \uff21\uff22",
    "北京的天气很热 and 東京タワーです, 서울 \U00020000\U0002b820x",
    "हिन्दी ภาษาไทย مرحبا",
    "Sale 🎉🎉 today 👨\u200d👩\u200d👧 ❤\ufe0f ©±€5",
    "«quoted» \u201ccurly\u201d — dash… ¿qué? a_b^c`d~e|f\\g ##ing",
    "tab\tline\nreturn\rbell\x07form\x0cfeed\x0b\x7f\x85zero\u200bwidth\xadsoft\ufffd\ue000x",
    "no\xa0break\u3000wide\u2028line\u2029end",
    "",
    " \t ",
    "the[SEP]store [MASK] [sep] [UNK][PAD] [CLS",
    "a" * 100 + " " + "b" * 101 + " closed",
    "The store is closing, and unaffordable demand rises. " * 70,
]

WORDS = "the The store clos ##ed ##ing ##s is and query é ##é 北 天 ß ⅷ ⓐ i\u0307 ##\u0301"
CHARACTERS = string.ascii_letters + string.digits + "\u03bf\u03b4\u03c3"
VOCABULARY = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
    *WORDS.split(),
    *CHARACTERS,
    *(f"##{c}" for c in CHARACTERS if c != "s"),
    *string.punctuation,
]

# The tokenizer's settings for each tiny encoder.
TINY = {
    "tiny": {"do_lower_case": True},
    "cased": {"do_lower_case": False, "tokenize_chinese_chars": False},
    "accented": {"do_lower_case": True, "strip_accents": False},
}
WIDTH, HIDDEN, LAYERS, POSITIONS = 33, 50, 2, 200


def random_weights(seed):
    random = np.random.RandomState(seed)
    arrays = {}

    def linear(name, outputs, inputs):
        arrays[f"{name}.weight"] = random.randn(outputs, inputs) / inputs**0.5
        arrays[f"{name}.bias"] = 0.3 * random.randn(outputs)

    def norm(parent):
        arrays[f"{parent}.LayerNorm.weight"] = 1 + 0.2 * random.randn(WIDTH)
        arrays[f"{parent}.LayerNorm.bias"] = 0.2 * random.randn(WIDTH)

    for name, rows in {"word": len(VOCABULARY), "position": POSITIONS, "token_type": 2}.items():
        arrays[f"embeddings.{name}_embeddings.weight"] = random.randn(rows, WIDTH)
    norm("embeddings")
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            linear(f"{layer}.attention.{part}", WIDTH, WIDTH)
        norm(f"{layer}.attention.output")
        linear(f"{layer}.intermediate.dense", HIDDEN, WIDTH)
        linear(f"{layer}.output.dense", WIDTH, HIDDEN)
        norm(f"{layer}.output")
    return {name: array.astype("float32") for name, array in arrays.items()}


def make_encoder(folder, name="tiny", seed=1, **changes):
    """Writes a BERT with seeded weights and returns its folder. `changes` go to its config."""
    config = {
        "model_type": "bert",
        "hidden_size": WIDTH,
        "intermediate_size": HIDDEN,
        "num_attention_heads": 3,
        "num_hidden_layers": LAYERS,
        "max_position_embeddings": POSITIONS,
        "vocab_size": len(VOCABULARY),
    }
    limit = 160 if name == "tiny" else int(1e30)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config | changes))
    (folder / "tokenizer_config.json").write_text(
        json.dumps(TINY[name] | {"model_max_length": limit})
    )
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY) + "\n", encoding="utf-8")
    save_safetensors(folder / "model.safetensors", random_weights(seed))
    return folder
