"""Runs the command lines of the README and the recipes, taken from the pages, on the real model.

They run as written, a section at a time in an empty folder with examples/, except that:

- training is cut to a few small batches;
- the folder chronos-3 holds a small seeded model;
- servers get free ports, and mpirun keeps to this machine;
- tools/pythia is the build under test, and tools/check, which is what runs this, is left out.
"""

import contextlib
import os
import re
import subprocess

import pytest

from tests.cluster.test_ranks import MPIRUN
from tests.manual.pages import blocks, sections
from tests.support.command import BUILD, PYTHIA, ROOT, STOCK, pythia, run
from tests.support.models import make_model
from tools.bench.rig import Broker, Process, fetch, free_port, until

PAGES = ["README.md", "docs/recipes.md", "docs/events.md", "docs/pipelines.md", "docs/embedding.md"]
SECTIONS = {
    f"{page}: {heading}": text
    for page in PAGES
    for heading, text in sections((ROOT / page).read_text()).items()
    if blocks(text, "sh", "console")
}
BRIEFLY = "steps=2 batch-size=2 context=32 validation-batches=1"
CHANGES = {
    r"^tools/check$": "",
    r"^mpirun": MPIRUN,
    r"(pythia train .*)": rf"\1 {BRIEFLY}",
    r"(pythia train latenttsf .*)": r"\1 autoencoder.steps=2",
    r"(pythia ablate .*)": rf"\1 {BRIEFLY} seeds=1 batches=1",
}
ENDLESS = re.compile(r"\S*pythia stream (?!- )")
WRITTEN = re.compile(r"(?:--plot | -o |location=|plot=)([\w.-]+)(?=\s)")


@pytest.fixture(scope="module", autouse=True)
def real_model():
    if STOCK or os.environ.get("PYTHIA_SKIP_REAL") or pythia("models", "pull").returncode:
        pytest.skip("the default model is not available")


class Terminal:
    """A reader's shell, in a folder that stands in for the checkout."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "tools").mkdir()
        (folder / "tools/pythia").symlink_to(PYTHIA)
        (folder / "build").symlink_to(BUILD)
        (folder / "examples").symlink_to(ROOT / "examples")
        make_model(folder / "chronos-3", "three-text")
        self.env = {
            "PATH": f"{folder / 'tools'}:{os.environ['PATH']}",
            "GST_PLUGIN_PATH": str(BUILD / "plugins"),
            "no_proxy": "127.0.0.1",
        }

    def run(self, script):
        """What it printed. It must also have made the files that it names."""
        done = run(["bash", "-eo", "pipefail", "-c", script], self.env, cwd=self.folder)
        assert done.returncode == 0, (script, done.stderr)
        files = WRITTEN.findall(script)
        assert all((self.folder / name).stat().st_size for name in files)
        assert done.stdout or files, script
        return done.stderr + done.stdout

    def start(self, command):
        options = {"env": os.environ | self.env, "cwd": self.folder, "stdout": subprocess.DEVNULL}
        return Process(["bash", "-c", f"exec {command}"], **options)


def without_numbers(text):
    return {re.sub(r"\d+\.\d+", "#", " ".join(line.split())) for line in text.splitlines()}


def follow_transcript(terminal, transcript):
    """Each line that the page shows must be printed, but for the digits of its decimals."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", transcript, re.M):
        assert without_numbers(shown) <= without_numbers(terminal.run(command))


def has_forecast(url):
    return re.search(r"(?m)^pythia_forecasts_total [1-9]", fetch(f"{url}metrics").decode())


@pytest.mark.parametrize("section", SECTIONS)
def test_it_runs_as_written(section, tmp_path):
    terminal, text, streams = Terminal(tmp_path), SECTIONS[section], []
    if "\nmpirun " in text and not (BUILD / "mpi.so").exists():
        pytest.skip("the build has no MPI")
    with contextlib.ExitStack() as running:
        if "mqtt://" in text:
            text = text.replace("1883", str(running.enter_context(Broker(tmp_path)).port))
        text = text.replace("8080", str(free_port()))
        for language, code in blocks(text, "sh", "console", "python"):
            for pattern, change in CHANGES.items():
                code = re.sub(pattern, change, code, flags=re.M)
            if language == "console":
                follow_transcript(terminal, code)
            elif language == "python":
                terminal.run(f"PYTHONPATH=examples /usr/bin/python3 -B - <<'EOF'\n{code}EOF")
            elif ENDLESS.match(code):
                stream = running.enter_context(terminal.start(code))
                url = stream.hear(r"page is at (\S+)")
                if "mqtt://" in code:
                    stream.hear("subscribed")
                streams.append((stream, url))
            else:
                terminal.run(code)
        for stream, url in streams:
            until(lambda url=url: has_forecast(url), lambda stream=stream: stream.said)
            assert stream.stop() == 0, stream.said
