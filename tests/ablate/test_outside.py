"""docs/writing-a-stage.md, followed against an installed gst-pythia."""

import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from tests.ablate.toys import read_report
from tests.support.command import BUILD, ROOT, assert_refused, pythia, run, values_of
from tests.support.models import load_safetensors

PAGE = (ROOT / "docs" / "writing-a-stage.md").read_text()


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    staged, home = tmp_path_factory.mktemp("staged"), tmp_path_factory.mktemp("home")
    assert (
        run(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", staged]).returncode == 0
    )
    [package] = staged.rglob("gst-pythia.pc")
    package.write_text(re.sub("^prefix=", f"prefix={staged}", package.read_text()))
    [command], libraries = staged.rglob("bin/pythia"), package.parents[1]
    shutil.copy(ROOT / "examples" / "mlpcontext.c", home)

    def build():
        line = re.search("^cc .*", PAGE, re.M)[0] + " -Wall -Werror"
        built = run(["sh", "-c", line], {"PKG_CONFIG_PATH": package.parent}, cwd=home)
        assert built.returncode == 0, built.stderr

    build()
    env = {
        "LD_LIBRARY_PATH": libraries,
        "GST_PLUGIN_PATH": f"{home}:{libraries / 'gstreamer-1.0'}",
        "GST_REGISTRY": staged / "registry",
    }
    # Filling a new registry outgrows GLib's table of quarks, whose old copy is never freed.
    first = [command, "run", "forecast", "--print-pipeline"]
    assert run(first, env | {"ASAN_OPTIONS": "detect_leaks=0"}).returncode == 0
    return SimpleNamespace(build=build, pythia=lambda *words: run([command, *words], env))


def settings(toys, model):
    quick = "context=32 horizon=8 width=16 rate=1e-2 validation-batches=0 cache=0"
    return ["--model", model, f"vectors={toys.vectors}", *quick.split()]


def test_it_trains_resumes_and_reloads(outside, toys, model, tmp_path):
    def train(steps):
        words = ["train", "finetune", toys.corpus, "-o", tmp_path, "--steps", steps]
        done = outside.pythia(*words, "context-module=mlpcontext", *settings(toys, model))
        assert done.returncode == 0, done.stderr
        weights = load_safetensors(tmp_path / "model.safetensors")
        return done.stderr, {k: v for k, v in weights.items() if k.startswith("mlp.layers.")}

    (_, early), (said, late) = train(4), train(8)
    assert "from step 4 to 8" in said
    assert early and all(not np.array_equal(early[name], late[name]) for name in early)

    shops = toys.corpus / "north"
    words = ["forecast", shops / "series.csv", "--target", "units", "--model", tmp_path, "-q"]
    with_events = values_of(outside.pythia(*words, "--events", shops / "events.csv"))
    assert not np.array_equal(with_events, values_of(outside.pythia(*words)))
    assert_refused(pythia(*words), "mlpcontext", "not installed")


def test_it_takes_part_in_an_ablation(outside, toys, model, tmp_path):
    plan = tmp_path / "modules.plan"
    plan.write_text(re.search("```ini\n(.*?)```", PAGE, re.S)[1])
    words = ["ablate", plan, toys.corpus, "-o", tmp_path, "steps=4", "seeds=1", "batches=1"]
    assert outside.pythia(*words, *settings(toys, model)).returncode == 0
    assert read_report(tmp_path)["Mine"]["verdict"] != "identical"

    outside.build()
    again = outside.pythia(*words, *settings(toys, model))
    assert re.findall('finetune of "(.*)"', again.stderr) == ["Mine"]
