"""Token ids are the Hugging Face tokenizer's, and vectors those of sentence-transformers."""

import os
from pathlib import Path

import numpy as np
import pytest

from tests.text.cases import POSITIONS, REAL, TEXTS, TINY, make_encoder
from tests.text.probe import tokens


def golden(name):
    """Ids, and vectors."""
    file = np.load(Path(__file__).parent / "goldens" / f"{Path(name).name}.npz")
    rows = np.split(file["ids"], np.cumsum(file["lengths"])[:-1])
    return [row.tolist() for row in rows], file["vectors"]


def cosines(a, b):
    a, b = a.astype(float), b.astype(float)
    return (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


@pytest.mark.parametrize("name", TINY)
def test_tiny_encoders_match_the_library(name, element, tmp_path):
    folder = make_encoder(tmp_path / name, name)
    ids, vectors = golden(name)
    assert tokens(folder, TEXTS, POSITIONS) == ids
    assert np.abs(element.embed(TEXTS, encoder=folder, normalize=False) - vectors).max() < 1e-5


@pytest.mark.parametrize("name", REAL)
def test_real_encoders_match_the_library(name, online):
    if "cannot be downloaded" in online.run([{"description": "x"}], encoder=name).stderr:
        pytest.skip(f"{name} cannot be downloaded")
    ids, vectors = golden(name)
    ours = online.embed(TEXTS, encoder=name)
    print(f"{name}: 1 - cosine is at most {1 - cosines(ours, vectors).min():.1e}")
    assert cosines(ours, vectors).min() > 0.9999
    assert np.allclose(np.linalg.norm(ours, axis=1), 384**0.5)

    hub = Path(os.environ.get("HF_HUB_CACHE", Path(online.env["HF_HOME"]) / "hub"))
    repository = hub / f"models--{name.replace('/', '--')}"
    snapshot = repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
    assert tokens(snapshot, TEXTS) == ids


@pytest.mark.parametrize(("precision", "least"), [("bf16", 0.9999), ("int8", 0.999)])
def test_narrow_precisions_stay_close(precision, least, element, tiny):
    exact = element.embed(TEXTS, encoder=tiny)
    narrow = element.embed(TEXTS, encoder=tiny, precision=precision)
    assert cosines(narrow, exact).min() > least
    assert (narrow != exact).any()


def test_bytes_that_are_not_utf8_are_dropped(tiny):
    broken, whole = tokens(tiny, [b"the\xff st\xe2\x82ore \xf0", "the store"])
    assert broken == whole
