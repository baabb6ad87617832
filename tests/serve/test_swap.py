"""Replacing the model of a running pipeline."""

import json
import shutil
import signal
import socket

import numpy as np
import pytest

from tests.support.command import BUILD, PLUGINS, pythia, run
from tests.support.models import load_safetensors, save_safetensors
from tests.support.series import hours, wave, write_csv
from tools.bench.rig import Stream, free_port, until


def swap(*settings):
    """The models that batches carried in turn, and everything else that was said."""
    done = run([BUILD / "tests/serve/swap", PLUGINS, *settings])
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    return [line[6:] for line in lines if line.startswith("batch ")], [
        line for line in lines if not line.startswith("batch ")
    ]


@pytest.fixture(scope="module")
def trained(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("swap")
    data = write_csv(folder / "data.csv", {"time": hours(600), "y": wave(600)})
    words = [
        "--context",
        64,
        "--horizon",
        16,
        "--batch-size",
        2,
        "--steps",
        1,
        "validation-batches=0",
    ]
    done = pythia("train", "direct", data, "--model", model, "-o", folder / "run", *words)
    assert done.returncode == 0, done.stderr
    return folder / "run"


@pytest.mark.parametrize("other", ["odd", "three"])
def test_no_batch_is_lost_or_reordered(models, other):
    turns = [models("small"), models(other)] * 5
    carried, said = swap(*(f"model={name}" for name in turns))
    assert carried == [f"{name} f32" for name in turns]
    assert said == [
        *(f"info switched to the model {name}" for name in turns[1:]),
        f"end {turns[-1]}",
    ]


def test_a_bad_replacement_leaves_the_old_model(model, tmp_path):
    cut, poisoned = (shutil.copytree(model, tmp_path / name) for name in ("cut", "poisoned"))
    (cut / "model.safetensors").write_bytes((model / "model.safetensors").read_bytes()[:5000])
    weights = load_safetensors(model / "model.safetensors")
    save_safetensors(
        poisoned / "model.safetensors", {k: v * np.float32("nan") for k, v in weights.items()}
    )
    bad = [
        f"model={tmp_path}/absent",
        f"model={cut}",
        f"model={poisoned}",
        "context-module=filesink",
    ]
    carried, said = swap(f"model={model}", *bad, "precision=bf16")
    assert carried == [f"{model} f32", f"{model} bf16"]
    assert all(
        line.startswith("warning") and "the old model carries on" in line for line in said[:4]
    )
    assert "absent" in said[0] and "filesink" in said[3] and said[-1] == f"end {model}"


def test_the_context_module_changes_with_the_model(model, trained):
    carried, said = swap(
        f"model={model}", f"model={trained}", "context-module=nullcontext", f"model={model}"
    )
    assert carried == [f"{model} f32", f"{trained} f32 corrected"]
    assert [line.split()[0] for line in said] == ["info", "info", "warning", "end"]
    assert "no context module for nullcontext" in said[2]


@pytest.mark.parametrize("reads", [False, True])
def test_events_are_not_dropped_by_a_swap(running, model, trained, tmp_path, reads):
    """The trained model has the stages that read events, but has met none. Neither ends the stream."""
    link = tmp_path / "current"
    link.symlink_to(trained if reads else model)
    server = running(Stream(f"tcp://:{(port := free_port())}", "--model", link, "--horizon", 2))
    until(server.is_healthy)
    records = [{"time": t, "y": t % 7} for t in range(20)]
    records.insert(18, {"time": 17, "text": "Closed"})
    with socket.create_connection(("127.0.0.1", port)) as sender:
        sender.sendall("".join(json.dumps(record) + "\n" for record in records).encode())
        server.hear("cannot read events")
        server.reach("forecasts_total", 1)
        link.unlink()
        link.symlink_to(model)
        server.process.send_signal(signal.SIGHUP)
        server.hear("the old model carries on" if reads else "switched to")
        assert server.stop() == 0
