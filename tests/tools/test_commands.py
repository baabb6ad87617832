"""The other commands, and the caches behind them all."""

import json
import os
import subprocess

from tests.support.command import DRIVER_CACHE, ROOT, assert_refused, pythia, rows_of
from tests.support.models import make_model

EXAMPLE = ROOT / "examples" / "load.csv"


def test_usage():
    assert pythia().returncode == 2
    assert_refused(pythia("prophesy"), "prophesy", status=2)
    for line in pythia("--help").stdout.splitlines():
        if line.startswith("  "):
            assert f"pythia {line.split()[0]} [OPTION" in pythia(line.split()[0], "--help").stdout


def test_devices(forecast):
    assert "(default)" in pythia("devices").stdout.splitlines()[0]
    assert forecast(EXAMPLE, "--device", 0).stdout == forecast(EXAMPLE).stdout != ""


def test_run(forecast, model):
    expected = forecast(EXAMPLE, "--horizon", 3).stdout
    for description in ("forecast", ROOT / "pipelines" / "forecast.pipeline"):
        assert (
            pythia("run", description, f"input={EXAMPLE}", f"model={model}", "horizon=3").stdout
            == expected
        )
    assert_refused(pythia("run", "forecast", "horizn=3"), '"horizn"', status=2)
    assert_refused(pythia("run", "bench"), "input=", status=2)


def test_bench(model):
    done = pythia("bench", "--model", model, "--series", 3, "--context", 64, "--json")
    result = json.loads(done.stdout)
    assert (result["series"], result["context"]) == (3, 64) and result["milliseconds"] > 0
    assert_refused(pythia("bench", "--model", model, "--context", 5000), "too short")


def test_the_example_is_what_its_script_makes():
    assert subprocess.check_output([ROOT / "examples" / "make-load"]) == EXAMPLE.read_bytes()


def test_caches_are_disposable_and_never_stale(tmp_path):
    env = {"XDG_CACHE_HOME": tmp_path / "cache"} | DRIVER_CACHE

    def forecast(folder):
        return rows_of(pythia("forecast", EXAMPLE, "--model", folder, env=env))

    def cached(kind):
        return sorted((tmp_path / "cache" / "gst-pythia" / kind).iterdir())

    first = forecast(make_model(tmp_path / "a", seed=1))
    (packed,) = cached("weights")
    written = packed.stat().st_mtime_ns
    programs = cached("programs")
    for path in programs:
        os.utime(path, (0, 0))
    assert forecast(tmp_path / "a") == first and packed.stat().st_mtime_ns == written
    assert any(path.stat().st_mtime > 0 for path in programs)

    for path in (packed, *cached("programs")):
        path.write_bytes(path.read_bytes()[:-100])
    with open(programs[0].with_name("unused"), "wb") as unused:
        unused.truncate(256 << 20)
        os.utime(unused.fileno(), (1, 1))
    assert forecast(tmp_path / "a") == first and cached("programs") == programs
    second = forecast(make_model(tmp_path / "a", seed=2))
    assert second != first
    assert forecast((tmp_path / "a").rename(tmp_path / "b")) == second
    assert len(cached("weights")) == 1
