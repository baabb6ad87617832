"""A small file, and settings that train on it in a moment."""

import json

import numpy as np

from tests.support.command import pythia

ROWS, CONTEXT, HORIZON = 1500, 48, 12
NAMES = ("flow", "heat", "load")
LENGTHS = ("--context", CONTEXT, "--horizon", HORIZON)


def channels(rows=ROWS, seed=0):
    """Daily cycles in very different units, with noise of a fifth of their amplitude."""
    random = np.random.RandomState(seed)
    cycles = np.sin(2 * np.pi * np.arange(rows) / 24 + np.arange(3)[:, None])
    values = (3 + cycles + 0.2 * random.randn(3, rows)) * np.array([[1e-3], [1], [1e4]])
    return dict(zip(NAMES, values, strict=True))


def attempt(file, folder, *words, recipe="latenttsf"):
    brief = ["autoencoder.steps=20", "autoencoder.rate=1e-2"] * (
        recipe == "latenttsf" and "--model" not in words
    )
    settings = ["--rate", 1e-2, "--batch-size", 64, "--epochs", 2, "-q"]
    return pythia("train", recipe, file, "-o", folder, *LENGTHS, *settings, *brief, *words)


def train(*words, **options):
    done = attempt(*words, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def log_of(folder, key):
    records = map(json.loads, (folder / "log.jsonl").read_text().splitlines())
    return [record for record in records if key in record]
