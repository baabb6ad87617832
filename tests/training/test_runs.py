"""`pythia train` and trainsink: recipes, resuming, failing safely, and what a trained model does."""

import json
import re
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

from tests.support.command import (
    PYTHIA,
    assert_refused,
    launch,
    own_cache,
    pythia,
    rows_of,
    values_of,
)
from tests.support.models import REAL, SMALL, load_safetensors, make_model
from tests.support.series import hours, wave, write_csv
from tests.training import cases


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    cases.write_inputs(folder)
    return folder


def words(data, text=True):
    plain = [
        data / "series.csv",
        "--target",
        "y",
        "--context",
        96,
        "--horizon",
        16,
        "--batch-size",
        4,
        "-q",
    ]
    return (
        [*plain, "--events", data / "events.csv", "--entities", data / "entities.csv"]
        if text
        else plain
    )


def train(recipe, data, model, run, *more):
    text = [f"vectors={data}/vectors.jsonl"] if recipe not in ("backbone", "stage2") else []
    return pythia(
        "train",
        recipe,
        *words(data, recipe != "backbone"),
        "--model",
        model,
        "-o",
        run,
        *text,
        *more,
    )


def log_of(run):
    records = [json.loads(line) for line in (run / "log.jsonl").read_text().splitlines()]
    return [{k: v for k, v in record.items() if k != "seconds"} for record in records]


@pytest.fixture(scope="module")
def trained(data, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    quick = ["--steps", 20, "--rate", 3e-3, "validation-batches=0"]
    assert train("stage1", data, model, folder / "1", *quick).returncode == 0
    assert train("stage2", data, folder / "1", folder / "2", *quick, "tasks=both").returncode == 0
    return folder / "2"


def forecast(data, model, *more):
    return pythia("forecast", data / "series.csv", "--target", "y", "--model", model, "-q", *more)


@pytest.mark.parametrize("precision", ["f32", "bf16"])
@pytest.mark.parametrize("recipe", ["backbone", "stage1", "direct", "finetune"])
def test_every_recipe_learns(recipe, precision, data, model, tmp_path):
    done = train(
        recipe,
        data,
        model,
        tmp_path,
        "--steps",
        30,
        "--rate",
        3e-3,
        "--precision",
        precision,
        "cache=0",
    )
    assert done.returncode == 0, done.stderr
    validations = [record["validation"] for record in log_of(tmp_path) if "validation" in record]
    assert min(validations) < 0.9 * validations[0]
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_a_backbone_starts_from_a_config_and_stays_a_backbone(data, model, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(SMALL))
    assert train("backbone", data, tmp_path, tmp_path / "run", "--steps", 2).returncode == 0
    ours, theirs = (
        load_safetensors(folder / "model.safetensors") for folder in (tmp_path / "run", model)
    )
    assert {k: v.shape for k, v in ours.items()} == {k: v.shape for k, v in theirs.items()}
    assert json.loads((tmp_path / "run" / "config.json").read_text()) == SMALL


def test_events_and_entities_reach_the_forecast(data, trained, tmp_path):
    events = write_csv(
        tmp_path / "e.csv",
        {"text": ["stop"], "start": hours(1, 332), "end": hours(1, 335), "value": [1.5]},
    )
    plain, told = (
        values_of(forecast(data, trained)),
        values_of(forecast(data, trained, "--events", events)),
    )
    assert (told[2:5] == 1.5).all() and (told[:2] != plain[:2]).all() and (told[5] != 1.5).all()
    described = values_of(forecast(data, trained, "--entities", data / "entities.csv"))
    assert (described[:24] != plain[:24]).all() and (described[24:] == plain[24:]).all()


def test_a_model_says_what_it_lacks(data, model, trained, tmp_path):
    assert_refused(forecast(data, model, "--events", data / "events.csv"), "cannot read events")
    assert_refused(forecast(data, trained.parent / "1"), "pythia train stage2")
    for change, cause in (
        ({"format_version": 2}, "upgrade"),
        ({"chain": ["filesink"]}, '"filesink"'),
        ({"backbone": {"name": str(make_model(tmp_path / "other", seed=2))}}, "not the backbone"),
    ):
        copy = shutil.copytree(trained, tmp_path / "copy", dirs_exist_ok=True)
        (copy / "config.json").write_text(
            json.dumps(json.loads((trained / "config.json").read_text()) | change)
        )
        assert_refused(forecast(data, copy), cause)


def test_context_that_training_never_met_is_not_read(data, model, tmp_path):
    more = [
        "--covariates",
        "none",
        "--steps",
        5,
        "validation-batches=0",
        f"vectors={data}/vectors.jsonl",
    ]
    assert (
        pythia(
            "train", "direct", *words(data, False), "--model", model, "-o", tmp_path, *more
        ).returncode
        == 0
    )
    assert (
        forecast(data, tmp_path, "--entities", data / "entities.csv").stdout
        == forecast(data, tmp_path).stdout
        != ""
    )
    assert_refused(forecast(data, tmp_path, "--events", data / "events.csv"), "trained without any")


def test_a_pulled_pythia_brings_its_backbone(data, trained, tmp_path):
    assert pythia("models", "pull", trained, "--to", tmp_path).returncode == 0
    assert (tmp_path / "backbone" / "model.safetensors").exists()
    assert forecast(data, tmp_path).stdout == forecast(data, trained).stdout != ""


def test_finetune_keeps_the_original_unless_it_gains(data, model, tmp_path):
    """That original is an untrained residual Pythia, which equals its backbone."""
    good, run = tmp_path / "good", tmp_path / "run"
    assert train("backbone", data, model, good, "--steps", 200, "--rate", 3e-3).returncode == 0
    assert (
        train("finetune", data, good, run, "--steps", 40, "--rate", 10, "cache=0").returncode == 0
    )
    first, *later = (record["validation"] for record in log_of(run) if "validation" in record)
    assert len(later) == 4 and min(later) > first
    assert forecast(data, run).stdout == forecast(data, good).stdout != ""


def test_the_state_cache_changes_no_bit(data, model, tmp_path):
    env, runs = own_cache(tmp_path / "cache"), []
    states = tmp_path / "cache" / "gst-pythia" / "states"
    for size in (0, 1, 1, 1):
        runs.append(tmp_path / f"run{len(runs)}")
        if len(runs) == 4:
            for entry in states.iterdir():
                entry.write_bytes(bytes(entry.stat().st_size))
        more = [
            "--steps",
            60,
            f"cache={size}",
            f"vectors={data}/vectors.jsonl",
            "validation-batches=0",
        ]
        assert (
            pythia(
                "train", "stage1", *words(data), "--model", model, "-o", runs[-1], *more, env=env
            ).returncode
            == 0
        )
    assert log_of(runs[0]) == log_of(runs[1]) == log_of(runs[2]) != log_of(runs[3])
    assert 2**19 < sum(entry.stat().st_size for entry in states.iterdir()) <= 2**20


@pytest.mark.parametrize(
    ("recipe", "more"), [("stage1", ["learn=*", "anchor=1"]), ("direct", ["accumulate=2"])]
)
def test_a_killed_run_resumes_to_the_same_bits(recipe, more, data, model, tmp_path):
    more = [
        "--steps",
        40,
        "--rate",
        1e-3,
        "save-every=0.01",
        "validation-batches=2",
        "noise=0.1",
        *more,
    ]
    assert train(recipe, data, model, tmp_path / "whole", *more).returncode == 0
    run, log, dice = (
        tmp_path / "broken",
        tmp_path / "broken" / "log.jsonl",
        np.random.RandomState(1),
    )
    command = [
        PYTHIA,
        "train",
        recipe,
        *words(data),
        "--model",
        model,
        "-o",
        run,
        f"vectors={data}/vectors.jsonl",
        *more,
    ]
    kills = 0
    for lines in (0, 1, 5, 11, 18, 26, 35):
        with subprocess.Popen(list(map(str, command))) as process:
            while process.poll() is None and not (
                log.exists() and log.read_text().count("\n") >= lines
            ):
                time.sleep(0.001)
            time.sleep(dice.rand() / 200)
            process.kill()
        kills += process.returncode == -signal.SIGKILL
    assert kills >= 3 and train(recipe, data, model, run, *more).returncode == 0
    assert log_of(run) == log_of(tmp_path / "whole")
    for name in ("model.safetensors", "state.safetensors"):
        ours, theirs = (load_safetensors(folder / name) for folder in (run, tmp_path / "whole"))
        assert ours.keys() == theirs.keys() and all(
            ours[k].tobytes() == theirs[k].tobytes() for k in ours
        )


def test_a_folder_is_not_overwritten(data, model, trained):
    done = train("stage2", data, trained.parent / "1", trained, "--seed", 7, "--steps", 30)
    assert done.returncode == 1 and "other settings" in done.stderr
    assert_refused(train("backbone", data, model, model), "holds a model but no run")


@pytest.mark.parametrize("fault", ["not finite", "cannot write"])
def test_a_failure_keeps_the_last_good_checkpoint(fault, data, model, tmp_path):
    assert train("backbone", data, model, tmp_path, "--steps", 4).returncode == 0
    good = {
        name: (tmp_path / name).read_bytes() for name in ("model.safetensors", "state.safetensors")
    }

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))

    command = [
        "train",
        "backbone",
        *words(data, False),
        "--model",
        model,
        "-o",
        tmp_path,
        "--steps",
        50,
    ]
    done = (
        pythia(*command, "--rate", 1e30, "save-every=0")
        if fault == "not finite"
        else pythia(*command, preexec_fn=fill_the_disk)
    )
    assert_refused(done, fault)
    assert all((tmp_path / name).read_bytes() == contents for name, contents in good.items())
    assert pythia(*command).returncode == 0


@pytest.mark.parametrize("place", range(5))
def test_only_a_queue_that_makes_weights_stale_is_refused(place, model, tmp_path):
    stages = [
        f"pythiapatch model={model}",
        "pythiaencode",
        "pythiadecode",
        "pythialoss",
        f"trainsink location={tmp_path} learn=last steps=3",
    ]
    stages.insert(place, "queue name=prefetch")
    done = launch(" ! ".join(["seriestestsrc batch-size=2 context=64", *stages]))
    assert (done.returncode != 0) == ("prefetch lets" in done.stderr) == (place > 2)


def test_a_recipe_trains_from_a_live_stream(model, tmp_path):
    stream = write_csv(tmp_path / "s.csv", {"timestamp": hours(3000), "y": wave(3000)}).read_text()
    more = ["--horizon", 16, "--context", 64, "--batch-size", 4, "--steps", 30, "--rate", 3e-3]
    assert (
        pythia(
            "train", "backbone", "-", "--model", model, "-o", tmp_path / "run", *more, input=stream
        ).returncode
        == 0
    )
    losses = [record["loss"] for record in log_of(tmp_path / "run")]
    assert len(losses) == 30 and np.mean(losses[-5:]) < 0.8 * np.mean(losses[:5])


def test_impute_and_embed(data, model, trained):
    for source in (model, trained):
        rows = rows_of(pythia("impute", data / "series.csv", "--target", "y", "--model", source))
        assert [row["timestamp"] for row in rows] == 2 * [hours(300)[t] for t in (97, 255, 256)]
    first, second = rows_of(pythia("embed", data / "series.csv", "--target", "y", "--model", model))
    assert (first["id"], second["id"], len(first)) == ("a", "b", 3 + SMALL["d_model"]) and first[
        "e0"
    ] != second["e0"]


def leaks(data, model, folder, planted):
    """Whether a backtest's forecast, with the target pass running too, depends on its future."""
    outputs = []
    for shift in (0, 5):
        y, x = (np.concatenate([v[:-16], v[-16:] + shift]) for v in cases.series("a"))
        columns = {"timestamp": hours(len(y)), "y": y, "x": x, "copy": y}
        events = {
            "text": ["news", "stop" if shift else "surge"],
            "timestamp": [hours(1, 9)[0], hours(1, 313 if planted == "event" else 314)[0]],
        }
        line = f"filesrc location={write_csv(folder / 'f.csv', columns)} ! seriesparse ! serieswindow target=y covariates=x"
        line += (
            f" horizon=16 outcomes=true events={write_csv(folder / 'e.csv', events)}"
            + " known=copy" * (planted == "value")
        )
        rows = rows_of(
            launch(
                f"{line} ! pythiaforecast model={model} targets=true raw=true ! forecastformat ! fdsink"
            )
        )
        outputs.append([{k: v for k, v in row.items() if k != "actual"} for row in rows])
    return outputs[0] != outputs[1]


@pytest.mark.parametrize("planted", [None, "value", "event"])
def test_the_future_changes_no_bit_unless_a_leak_is_planted(data, trained, tmp_path, planted):
    assert leaks(data, trained, tmp_path, planted) == bool(planted)


def test_no_leak_while_training(data, model, tmp_path):
    """The forecasts that a trainer's pipeline makes before its first update."""
    outputs = []
    for shift in (0, 5):
        y = cases.series("a")[0] + shift * (np.arange(cases.LENGTH) >= cases.LENGTH - 16)
        line = f"filesrc location={write_csv(tmp_path / 'f.csv', {'t': range(len(y)), 'y': y})} ! seriesparse"
        line += f" ! serieswindow horizon=16 outcomes=true ! pythiapatch model={model} ! pythiaencode targets=true"
        line += " ! pythiapredict ! pythiadecode readout=replace ! tee name=t ! pythialoss"
        rows = rows_of(
            launch(
                f"{line} ! trainsink location={tmp_path}/{shift} t. ! forecastformat ! fdsink async=false"
            )
        )
        outputs.append(([row.pop("actual") for row in rows], rows))
    assert outputs[0][0] != outputs[1][0] and outputs[0][1] == outputs[1][1]


@pytest.mark.parametrize(
    ("size", "millions"),
    [("tiny", 30.16), ("small", 39.61), ("medium", 49.07), ("large", 65.60), ("xlarge", 82.14)],
)
def test_sizes_match_table_2(size, millions, models, tmp_path):
    """A stream too short for one update says how much would have learned, and writes little."""
    (tmp_path / "v.jsonl").write_text(json.dumps({"text": "unused", "vector": [1] * 4096}))
    stream = write_csv(tmp_path / "s.csv", {"t": range(32), "y": wave(32)}).read_text()
    more = ["--horizon", 16, f"size={size}", f"vectors={tmp_path}/v.jsonl", "accumulate=9"]
    done = pythia(
        "train", "stage1", "-", "--model", models(REAL), "-o", tmp_path / "run", *more, input=stream
    )
    assert int(re.search(r"training (\d+) parameters", done.stderr)[1]) / 1e6 == pytest.approx(
        millions, rel=0.01
    )
