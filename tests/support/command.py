"""Running the command and gst-launch-1.0 as a user would."""

import csv
import io
import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("PYTHIA_BUILD", ROOT / "build")).resolve()
DATA = ROOT.parent / "shared" / "data"
PYTHIA = BUILD / "pythia"
PLUGINS = f"--gst-plugin-path={BUILD / 'plugins'}"
# Without --no-fault, a crash waits for a debugger.
LAUNCHER = ["gst-launch-1.0", "-q", "--no-fault", PLUGINS]

# A program that was built without the sanitizers needs them preloaded to load our plugins.
STOCK = {"LD_PRELOAD": os.environ["PYTHIA_PRELOAD"]} if os.environ.get("PYTHIA_PRELOAD") else {}

USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
DRIVER_CACHE = {"POCL_CACHE_DIR": os.environ.get("POCL_CACHE_DIR", USER_CACHE / "pocl" / "kcache")}


def own_cache(folder):
    """The variables for a cache that is empty but for compiled kernels, which are slow to make."""
    programs = USER_CACHE / "gst-pythia" / "programs"
    programs.mkdir(parents=True, exist_ok=True)
    (folder / "gst-pythia").mkdir(parents=True)
    (folder / "gst-pythia" / "programs").symlink_to(programs)
    return {"XDG_CACHE_HOME": folder} | DRIVER_CACHE


def run(words, env=None, **options):
    """A hang fails the test, and so does a sanitizer's or GLib's complaint."""
    environment = {k: str(v) for k, v in (os.environ | (env or {})).items() if v is not None}
    done = subprocess.run(
        [str(word) for word in words],
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )
    for sign in ("Sanitizer", "runtime error", "CRITICAL", "-WARNING"):
        assert sign not in done.stderr, done.stderr
    assert done.returncode >= 0, done.stderr
    return done


def pythia(*words, **options):
    return run([PYTHIA, *words], **options)


def launch(line, env=None, **options):
    return run([*LAUNCHER, *line.split()], env=STOCK | (env or {}), **options)


def rows_of(done):
    assert done.returncode == 0, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout)))


def values_of(done):
    """[records, levels]"""
    return np.array([[float(cell) for cell in list(row.values())[4:]] for row in rows_of(done)])


def assert_refused(done, *words, status=1):
    """One sentence that holds all of `words`, and no output."""
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr
    for word in words:
        assert str(word) in done.stderr
