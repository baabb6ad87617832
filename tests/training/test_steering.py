"""Scheduled events, read by a small model that `pythia train reader` taught a few phrases."""

import csv
import json
import os
import shutil
import socket
import uuid

import numpy as np
import pytest

from tests.support.command import assert_refused, launch, pythia, values_of
from tests.support.series import hours, stack, wave, write_csv
from tests.text.cases import make_encoder
from tools.bench.rig import Stream, fetch, until

PHRASES = {
    "stop": "closed",
    "surge": "busy",
    "dip": "quiet",
    "shift-up": "growth",
    "shift-down": "decline",
    "percent-up": "up {percent}%",
    "percent-down": "down {percent}%",
    "percent-of": "at {percent}%",
    "none": "closure cancelled",
}
LENGTH, HORIZON = 200, 24


@pytest.fixture(scope="module")
def reader(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    with open(folder / "phrases.csv", "w") as file:
        rows = [(k, s, t) for k, t in PHRASES.items() for s in ("training", "held-out")]
        csv.writer(file).writerows([("kind", "split", "text"), *rows])
    common = ["synthetic", "--context", 16, "--horizon", 16, "--batch-size", 4, "features=none"]
    start = ["--steps", 1, "width=16", "learn=predictor,context,correction,readout"]
    start += [f"encoder={make_encoder(folder / 'encoder')}", "validation-batches=0"]
    read = ["--steps", 250, "validation-batches=0", f"phrases={folder}/phrases.csv"]
    for recipe, before, more in ("direct", model, start), ("reader", folder / "direct", read):
        done = pythia("train", recipe, *common, "--model", before, "-o", folder / recipe, *more)
        assert done.returncode == 0, done.stderr
    return folder / "reader"


def write_events(path, events):
    """Each is a text, with its first and last step: 1 is the first of the horizon."""
    columns = {
        "text": [text for text, _, _ in events],
        "start": [hours(1, LENGTH - 1 + first)[0] for _, first, _ in events],
        "end": [hours(1, LENGTH + last)[0] for _, _, last in events],
    }
    return write_csv(path, columns)


@pytest.fixture
def run(reader, tmp_path):
    def forecast(*events, values=None, more=()):
        values = wave(LENGTH, level=50) if values is None else values
        series = write_csv(tmp_path / "series.csv", {"time": hours(LENGTH), "y": values})
        words = ["--events", write_events(tmp_path / "events.csv", events), *more]
        return pythia("forecast", series, "--model", reader, "--horizon", HORIZON, *words)

    return forecast


@pytest.mark.parametrize(
    ("text", "gain", "note"),
    [
        ("closed", 0, "a stop"),
        ("down 37%", 0.63, "a fall of 37%"),
        ("down 20-30%", 0.75, "a fall of 25%"),
        ("up 12,5%", 1.125, "a rise of 12%"),
        ("at 40%", 0.4, "a fall of 60%"),
        ("closure cancelled", 1, "no change"),
    ],
)
def test_an_event_scales_exactly_its_steps(text, gain, note, run):
    expected, done = values_of(run()), run((text, 5, 19))
    expected[4:19] *= gain
    np.testing.assert_allclose(values_of(done), expected, rtol=1e-5)
    assert f'read "{text}" as {note}' in done.stderr


def test_an_unstated_size_widens_the_band(run):
    plain, busy, quiet = (values_of(run(*e)) for e in ([], [("busy", 1, 24)], [("quiet", 1, 24)]))
    assert (busy[:, 4] > 1.2 * plain[:, 4]).all() and (quiet[:, 4] < 0.8 * plain[:, 4]).all()
    assert (busy[:, 8] / busy[:, 0] > plain[:, 8] / plain[:, 0]).all()


def test_overlapping_events_multiply(run):
    expected = values_of(run())
    expected[2:10] *= 0.5
    expected[6:14] *= 1.2
    expected[12:13] = 0
    got = values_of(run(("down 50%", 3, 10), ("up 20%", 7, 14), ("closed", 13, 13)))
    np.testing.assert_allclose(got, expected, rtol=1e-5)


def test_a_negative_series_moves_in_the_stated_direction(run):
    values = wave(LENGTH, level=-500)
    got = values_of(run(("down 30%", 1, 24), values=values))
    np.testing.assert_allclose(got, 1.3 * values_of(run(values=values)), rtol=1e-5)


def test_a_series_recovers_from_a_stop_that_began_in_its_history(run):
    stopped, unseen = wave(LENGTH, level=50), wave(LENGTH, level=50)
    stopped[-30:-10], unseen[-30:-10] = 0, np.nan
    got = values_of(run(("closed", -29, -10), values=stopped))
    np.testing.assert_allclose(got, values_of(run(values=unseen)), rtol=1e-4)
    stopped[-30:] = 0
    got = values_of(run(("closed", -29, 6), values=stopped))
    assert (got[:6] == 0).all() and (got[6:, 4] > 25).all()


@pytest.mark.parametrize("first, last", [(-20, 100), (-190, 10)])
def test_a_change_that_the_history_shows_is_not_counted_twice(first, last, run):
    np.testing.assert_array_equal(values_of(run(("down 50%", first, last))), values_of(run()))


def test_only_a_context_module_that_heeds_events_is_steered(run, reader, tmp_path):
    plain = run().stdout
    assert run(("closed", 1, 9), more=["--context-module", "nullcontext"]).stdout == plain
    line = f"""filesrc location={tmp_path}/series.csv ! seriesparse
      ! serieswindow horizon={HORIZON} events={tmp_path}/events.csv ! pythiapatch model={reader}
      ! pythiaencode ! pythiapredict ! textembed ! pythiacontext {{}} ! pythiacorrect {{}}
      ! pythiadecode ! forecastformat ! fdsink"""
    assert launch(line.format("events=false", "")).stdout == plain
    assert launch(line.format("", "steer=false")).stdout == plain
    assert (values_of(launch(line.format("", "")))[:9] == 0).all()
    assert_refused(
        run(more=["-q", "--context-module", "pythiacorrect"]), "context module", status=2
    )


def test_finetune_learns_the_size_of_a_real_event(reader, tmp_path):
    """Here "busy" triples a flat series, which is more than any invented surge does."""
    random, days = np.random.RandomState(0), np.arange(20, 2000, 12) + np.arange(165) % 5
    values = 100 + random.randn(2000)
    values[days] *= 3
    series = write_csv(tmp_path / "s.csv", stack({"a": {"step": range(2000), "y": values}}))
    starts = np.append(days, 2003)
    events = {"timestamp": starts - 15, "start": starts, "end": starts + 1, "text": ["busy"] * 166}
    words = [series, "--events", write_csv(tmp_path / "e.csv", events), "--time", "step"]
    words += ["--context", 48, "--horizon", 8]
    more = ["--steps", 120, "--batch-size", 8, "--rate", 3e-3, "learn=reader"]
    done = pythia("train", "finetune", *words, "--model", reader, "-o", tmp_path / "run", *more)
    assert done.returncode == 0, done.stderr
    before, after = (
        values_of(pythia("forecast", *words, "--model", model))[3, 4]
        for model in (reader, tmp_path / "run")
    )
    assert before < 220 and 260 < after < 340


def test_an_untrained_reader_moves_nothing(model, reader, tmp_path):
    series = write_csv(tmp_path / "s.csv", {"time": hours(LENGTH), "y": wave(LENGTH)})
    events = write_events(tmp_path / "e.csv", [("closed", -150, -100), ("busy", -90, 9)])
    words = [series, "--context", 48, "--horizon", 8, "--model"]
    more = ["--steps", 2, "--rate", 0, "width=16", f"encoder={reader.parent}/encoder"]
    done = pythia(
        "train", "finetune", *words, model, "--events", events, "-o", tmp_path / "m", *more
    )
    assert done.returncode == 0, done.stderr
    done = pythia("forecast", *words, tmp_path / "m", "--events", events)
    assert 'read "busy" as no change' in done.stderr
    assert done.stdout == pythia("forecast", *words, model).stdout


def test_a_rewritten_history_leaves_its_neighbours_alone(run, reader, tmp_path):
    values = {name: wave(LENGTH, seed, 50) for seed, name in enumerate("abc")}
    event = ("closed", -70, 3)
    alone = [values_of(run(*[event] * (name == "b"), values=y)) for name, y in values.items()]
    table = stack({name: {"time": hours(LENGTH), "y": y} for name, y in values.items()})
    header, row = write_events(tmp_path / "e.csv", [event]).read_text().splitlines()
    (tmp_path / "e.csv").write_text(f"id,{header}\nb,{row}\n")
    words = ["--model", reader, "--horizon", HORIZON, "--events", tmp_path / "e.csv"]
    done = pythia("forecast", write_csv(tmp_path / "all.csv", table), *words)
    np.testing.assert_array_equal(values_of(done), np.concatenate(alone))


def test_a_real_time_stream_does_without_its_encoder_until_it_can_be_had(reader, tmp_path):
    name, commit = uuid.uuid4().hex, "a" * 40  # so that no earlier run has cached its vectors
    snapshot = tmp_path / f"models--test--{name}" / "snapshots" / commit
    snapshot.mkdir(parents=True)
    shutil.copy(reader.parent / "encoder" / "config.json", snapshot)
    model = shutil.copytree(reader, tmp_path / "model")
    config = json.loads((model / "config.json").read_text())
    config["elements"]["textembed"]["encoder"] = f"test/{name}@{commit}"
    (model / "config.json").write_text(json.dumps(config))
    offline = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    words = ["--model", model, "--horizon", 4, "--precision", "f32", "--raw"]
    series = write_csv(tmp_path / "series.csv", {"time": hours(LENGTH), "y": wave(LENGTH)})
    events = write_events(tmp_path / "events.csv", [("closed", 1, 4)])
    refused = pythia("forecast", series, "--events", events, *words, "--quiet", env=offline)
    assert_refused(refused, name, "cannot be downloaded")

    times, values = hours(9000), wave(9000, level=50)
    rows = [{"id": i, "time": t, "y": y} for t, y in zip(times, values, strict=True) for i in "ab"]
    told = [{"id": "a", "time": times[39], "text": "closed", "start": times[40]}]
    told += [{"id": "a", "time": times[39], "text": "busy"}]
    sent = 0

    def medians(more):
        """Of the two series, which differ only by a's events, after so many more samples."""
        nonlocal sent
        records = (told if sent == 40 else []) + rows[2 * sent : 2 * (sent + more)]
        sent += more
        link.sendall("".join(f"{json.dumps(record)}\n" for record in records).encode())
        until(lambda: json.loads(fetch(f"{stream.url}api/list"))["total"] == 2)
        return until(lambda: newest("a")), until(lambda: newest("b"))

    def newest(series):
        found = json.loads(fetch(f"{stream.url}api/series?id={series}&target=y")).get("forecast")
        return found and found["origin"] == times[sent - 1] and found["q0.5"]

    with socket.create_server(("127.0.0.1", 0)) as gateway:
        source = f"tcp://:{gateway.getsockname()[1]}/connect"
        with (
            Stream(source, *words, env=os.environ | offline) as stream,
            gateway.accept()[0] as link,
        ):
            medians(40)
            np.testing.assert_array_equal(*medians(1))
            stream.hear("cannot be downloaded.*trying again later")
            shutil.copytree(reader.parent / "encoder", snapshot, dirs_exist_ok=True)
            for optional in "sentence_bert_config.json", "1_Pooling/config.json":
                (snapshot / optional).parent.mkdir(exist_ok=True)
                (snapshot / optional).write_text("{}")
            until(lambda: medians(1)[0] == [0] * 4, lambda: stream.said)
            assert stream.stop() == 0
    assert stream.said.count("trying again") == stream.said.count("encoder is ready") == 1
    assert "Sanitizer" not in stream.said and "CRITICAL" not in stream.said
