"""Running probe.c."""

import base64
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.support.command import BUILD, PLUGINS, run

FREQUENCY = "Sampled at regular steps."


def ask(command, request, env=None):
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        json.dump(request, file, ensure_ascii=False, default=str)
        file.flush()
        return run([BUILD / "tests" / "text" / "probe", PLUGINS, command, file.name], env=env)


def tokens(folder, texts, positions=512):
    """`texts` are strings or bytes."""
    codes = [base64.b64encode(t if isinstance(t, bytes) else t.encode()).decode() for t in texts]
    done = ask("tokens", {"folder": folder, "positions": positions, "texts": codes})
    assert done.returncode == 0, done.stderr
    return [[int(word) for word in line.split()] for line in done.stdout.splitlines()]


@dataclass
class Element:
    """textembed behind `model`, with the variables `env`."""

    model: Path
    env: dict

    def run(self, *batches, **properties):
        properties = {name: str(value) for name, value in properties.items()}
        request = {"model": self.model, "properties": properties, "batches": batches}
        return ask("embed", request, self.env)

    def batches(self, *batches, **properties):
        """(width, {text: vector}) for each."""
        done = self.run(*batches, **properties)
        assert done.returncode == 0, done.stderr
        lines = [json.loads(line, strict=False) for line in done.stdout.split("\n")[:-1]]
        return [
            (
                line["width"],
                {t: np.frombuffer(base64.b64decode(v), "<f4") for t, v in line["vectors"].items()},
            )
            for line in lines
        ]

    def embed(self, texts, **properties):
        """[texts, width]"""
        [(_, vectors)] = self.batches([{"events": texts}], **properties)
        return np.array([vectors[text] for text in texts])
