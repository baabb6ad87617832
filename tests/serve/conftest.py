import contextlib
import subprocess

import pytest

from tools.bench.rig import MOSQUITTO, Broker, Stream


@pytest.fixture
def running():
    """Keeps a process until the test ends, then checks that it raised no alarm."""
    processes = []
    with contextlib.ExitStack() as stack:
        yield lambda process: processes.append(process) or stack.enter_context(process)
        # Only a process that ends by itself is checked for leaks.
        for process in reversed(processes):
            process.stop()
    for process in processes:
        for sign in ("Sanitizer", "runtime error", "CRITICAL", "-WARNING"):
            assert sign not in process.said, process.said


@pytest.fixture
def stream(running, model):
    """`pythia stream` on the small model."""

    def start(*words, **options):
        options = {"stdin": subprocess.PIPE} | options
        return running(Stream("--model", model, *words, **options))

    return start


@pytest.fixture
def start_broker(running, tmp_path):
    if not MOSQUITTO:
        pytest.skip("mosquitto is not installed")
    return lambda *settings, **options: running(Broker(tmp_path, *settings, **options))


@pytest.fixture
def broker(start_broker):
    return start_broker()
