"""Writes a target's first inputs to FOLDER/corpus, and its fixtures to FOLDER."""

import gzip
import json
import re
import sys
from pathlib import Path

import numpy as np

from tests.support.command import ROOT
from tests.support.models import CONFIGS, make_model, save_safetensors
from tests.text.cases import TEXTS, TINY, VOCABULARY


def config(folder):
    make_model(folder / "model", "odd")
    make_model(folder / "model" / "backbone", "odd")
    backbone = {"name": "./backbone", "fingerprint": "0"}
    manifest = {"model_type": "pythia", "format_version": 1, "backbone": backbone, "chain": ["a"]}
    return [json.dumps(each).encode() for each in (CONFIGS["odd"], manifest)]


def description(folder):
    own = b"filesrc location=${a} # why\n${a?} ! x y='${b=c d}'\n${!a?} ! z\n @schedule\0it's ! \"so\""
    return [own, *(path.read_bytes() for path in (ROOT / "pipelines").glob("*.pipeline"))]


def safetensors(folder):
    arrays = {kind: np.ones((2, 3), kind) for kind in ("float32", "float16", "uint16")}
    save_safetensors(folder / "seed", arrays)
    return [(folder / "seed").read_bytes()]


def varint(number):
    bits = 2 * number
    count = max(-(-bits.bit_length() // 7), 1)
    return bytes(bits >> 7 * i & 127 | 128 * (i < count - 1) for i in range(count))


def state(folder):
    """The stored journal without its large series, then readings whose clock is set to `minute`."""
    file = (ROOT / "tests/live/version1/journal.state").read_bytes()
    blocks, rest = [], file[16:]
    while rest:
        size = int.from_bytes(rest[:8], "little")
        blocks, rest = [*blocks, rest[24 : 24 + size]], rest[24 + size :]
    start = blocks[0] + blocks[1].split(b"\x06\x0adense")[0]

    def reading(minute, heard):
        time = (28401120 + minute) * 60_000_000
        numbers = b"".join(map(varint, (2, time, 3600, 3, heard * 60_000_000)))
        return b"\x08\x0aplain\0" + numbers + np.array([minute, np.nan]).tobytes()

    runs = [
        b"".join(reading(minute + i, paced * (i + 1)) for i in range(20))
        for minute in (-5000, 0, 20, 5000)
        for paced in (0, 1)
    ]
    return [file[: 40 + len(blocks[0])], start + blocks[-1], *(start + run for run in runs)]


def series(folder):
    """The texts of the reader's own tests, each for every use."""
    sources = "".join(path.read_text() for path in sorted((ROOT / "tests" / "files").glob("*.c")))
    literals = re.findall(r'\{"((?:[^"\\\n]|\\.)+)"', sources)
    texts = [
        text.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"') for text in literals
    ]
    columns = [f"date;text;v\n{text};{text};{text}" for each in texts for text in each.split("|")]
    files = [text.encode() for text in texts + columns if "\n" in text]
    files += [gzip.compress(files[0], mtime=0), texts[0].encode("utf-16le")]
    return [file + bytes([use]) for file in files for use in (0, 12, 16, 20)]


def tokenizer(folder):
    extra = {"unk_token": {"content": "[UNK]"}, "model_max_length": 20}
    return [
        "\0".join([json.dumps(settings | extra), "\n".join(VOCABULARY), text[:200]]).encode()
        for settings in TINY.values()
        for text in TEXTS
    ]


if __name__ == "__main__":
    target, folder = sys.argv[1], Path(sys.argv[2])
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for i, seed in enumerate(globals()[target](folder)):
        (folder / "corpus" / f"seed{i}").write_bytes(seed)
