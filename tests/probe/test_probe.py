"""latentprobe and `pythia probe`, against the definitions in NumPy."""

import gzip
import json
import xml.dom.minidom

import numpy as np
import pytest

from tests.latent.toys import CONTEXT, channels, train
from tests.support.command import ROOT, assert_refused, launch, pythia, values_of
from tests.support.models import LEVELS
from tests.support.series import hours, stack, wave, write_csv

EXAMPLE = ROOT / "examples" / "load.csv"


def centre(states):
    return states - states.mean(0)


def assert_traits(found, strands):
    """`strands` holds an array [time, width] for each run of adjacent states."""
    before, after = (np.vstack([s[part] for s in strands]) for part in (slice(-1), slice(1, None)))
    lengths = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    shares = np.linalg.svd(centre(np.vstack(strands)), compute_uv=False) ** 2
    shares = shares[shares > 0] / shares.sum()
    expected = {
        "width": strands[0].shape[1],
        "distance": np.linalg.norm(after - before, axis=1).mean(),
        "ttc": ((before * after).sum(1) / lengths).mean(),
        "effective_rank": np.exp(-shares @ np.log(shares)),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-5)


def cka(x, z):
    x, z = centre(x), centre(z)
    return np.linalg.norm(x.T @ z) ** 2 / np.linalg.norm(x.T @ x) / np.linalg.norm(z.T @ z)


def findings(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def columns(length, width, seed=0):
    """Correlated, with cycles of 24 and 168 steps."""
    waves = np.stack([wave(length, seed + i) for i in range(width)], 1)
    return waves @ np.random.RandomState(seed).randn(width, width)


@pytest.fixture
def probe_series(tmp_path):
    def run(values, window="", probe="raw=true projection=pca"):
        named = {f"c{i}": column for i, column in enumerate(values.T)}
        path = write_csv(tmp_path / "in.csv", {"time": hours(len(values))} | named)
        return findings(
            launch(
                f"filesrc location={path} ! seriesparse ! serieswindow target={','.join(named)} "
                f"{window} ! latentprobe format=json {probe} ! fdsink"
            )
        )

    return run


@pytest.mark.parametrize(("length", "width"), [(840, 7), (20, 33), (98, 1)])
def test_the_measures_of_a_series(probe_series, length, width):
    values = columns(length, width) + 1e6
    found = probe_series(values)["tensor"]
    assert_traits(found, [values])
    periods, amplitudes = np.transpose(found["spectrum"])
    np.testing.assert_allclose(periods, 1 / np.fft.rfftfreq(length)[1:])
    magnitudes = np.abs(np.fft.rfft(centre(values), axis=0))[1:].mean(1)
    np.testing.assert_allclose(amplitudes, 2 * magnitudes / length, rtol=1e-6)
    axes = np.linalg.svd(centre(values))[2][:2]
    points = np.array(found["trajectory"])
    np.testing.assert_allclose(
        np.abs(points[:, : len(axes)]), np.abs(centre(values) @ axes.T)[:720], atol=1e-4
    )


def test_peaks_are_the_cycles_and_not_the_trend(probe_series):
    t = np.arange(960)[:, None]
    values = 3 * np.sin(2 * np.pi * t / 24) + np.sin(2 * np.pi * t / 12) + t / 30
    assert probe_series(values)["tensor"]["peaks"] == [24, 12]


@pytest.mark.parametrize("stride", [100, 70])
def test_windows_join_only_end_to_end(probe_series, stride):
    values = columns(400, 3)
    found = probe_series(values, f"context=100 windows=3 stride={stride} batch-size=4")
    windows = [values[end - 100 : end] for end in (400 - 2 * stride, 400 - stride, 400)]
    assert found["states"] == 300
    assert_traits(found["tensor"], [np.vstack(windows)] if stride == 100 else windows)


def test_a_series_is_standardised_and_its_gaps_are_its_mean(probe_series):
    values = columns(100, 3)
    values[40:45, 1] = np.nan
    scaled = np.nan_to_num((values - np.nanmean(values, 0)) / np.nanstd(values, 0))
    assert_traits(probe_series(values, probe="projection=pca")["tensor"], [scaled])


def test_states_that_never_move_have_no_rank(probe_series):
    found = probe_series(np.full((30, 2), 0.1), probe="raw=true against=series")
    assert (found["cka"], found["tensor"]["effective_rank"]) == (None, None)
    assert (found["tensor"]["distance"], found["tensor"]["peaks"]) == (0, [])


def test_tsne_keeps_neighbours_that_no_plane_does(probe_series):
    random = np.random.RandomState(0)
    cluster = np.arange(240) % 12
    values = 6 * np.eye(12)[cluster] + random.randn(240, 12) / 2

    def purity(projection):
        found = probe_series(values, probe=f"raw=true projection={projection}")
        points = np.array(found["tensor"]["trajectory"])
        nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(1)[:, 1:11]
        return (cluster[nearest] == cluster[:, None]).mean()

    assert purity("tsne") == 1 and purity("pca") < 0.9


def test_the_observed_figures_of_etth1(probe_series, data):
    with gzip.open(data / "benchmarks" / "ETTh1.csv.gz") as file:
        values = np.loadtxt(file, delimiter=",", skiprows=1, usecols=range(1, 8))
    scaled = (values - values[:8640].mean(0)) / values[:8640].std(0)
    found = probe_series(scaled[11520:14400])["tensor"]
    assert [round(found[key], 4) for key in ("ttc", "distance")] == [0.9183, 0.8817]
    assert round(found["effective_rank"], 3) == 2.673 and found["peaks"][:2] == [24, 12]


@pytest.fixture
def probe(model):
    return lambda *words: pythia("probe", "--model", model, "--precision", "f32", *words)


def scale(values, history):
    return np.nan_to_num(np.arcsinh((values - np.nanmean(history)) / np.nanstd(history)))


@pytest.mark.parametrize("name", ["small", "three-text"])
def test_a_backbones_states_are_the_observed_patches_of_each_target(probe, models, name, tmp_path):
    y = wave(320)
    y[96:128] = np.nan
    path = write_csv(tmp_path / "in.csv", {"time": hours(320), "y": y, "x": wave(320, 1)})
    found = findings(probe(path, "--target", "y", "--format", "json", "--model", models(name)))
    patches = scale(y, y).reshape(20, 16)
    assert (found["states"], found["steps"], found["tensor"]["width"]) == (18, 16, 40)
    assert_traits(found["against"], [patches[:6], patches[8:]])


def test_a_tensor_of_the_horizon_beside_what_followed(probe, forecast, tmp_path):
    """`scaled` is the head's output, which a raw forecast shows."""
    items = {f"s{i}": {"time": hours(300), "y": wave(300, i)} for i in range(5)}
    past = {name: {k: v[:-96] for k, v in item.items()} for name, item in items.items()}
    words = ["--horizon", 96, "--precision", "f32"]
    levels = ["--raw", "--quantiles", ",".join(map(str, LEVELS))]
    raw = values_of(forecast(write_csv(tmp_path / "past.csv", stack(past)), *words, *levels))
    heads, truths = [], []
    for quantiles, item in zip(raw.reshape(5, 6, 16, -1), items.values(), strict=True):
        heads.append(scale(quantiles, item["y"][:-96]).reshape(6, -1))
        truths.append(scale(item["y"][-96:], item["y"][:-96]).reshape(6, 16))
    path = write_csv(tmp_path / "all.csv", stack(items))
    found = findings(probe(path, *words, "--tensor", "scaled", "--outcomes", "--format", "json"))
    assert_traits(found["tensor"], heads)
    assert_traits(found["against"], truths)
    assert found["cka"] == pytest.approx(cka(np.vstack(heads), np.vstack(truths)), rel=1e-5)


def test_two_tensors_meet_in_the_part_that_both_have(probe):
    words = ["--horizon", 64, "--outcomes", "--format", "json"]
    found = findings(probe(EXAMPLE, *words, "--tensor", "targets", "--against", "scaled"))
    assert (found["states"], found["against"]["name"]) == (8, "scaled") and 0 < found["cka"] < 1


@pytest.mark.parametrize("words", [[], ["--context", 2], ["--tensor", "scaled", "--horizon", 1]])
def test_a_table_and_a_picture(probe, tmp_path, words):
    done = probe(EXAMPLE, "--target", "load", "--plot", tmp_path / "p.svg", *words)
    titles = [line[:18].strip() for line in done.stdout.splitlines()]
    assert titles[1:6] == ["size", "adjacent distance", "TTC", "effective rank", "peak periods"]
    assert "nan" not in done.stdout + (tmp_path / "p.svg").read_text()
    assert len(xml.dom.minidom.parse(str(tmp_path / "p.svg")).getElementsByTagName("path")) > 20


@pytest.mark.parametrize(
    ("words", "cause", "status"),
    [
        (["--tensor", "tokens"], "choose states, scaled or series", 2),
        (["--tensor", "scaled", "--part", "history"], "no states in the history", 2),
        (["--tensor", "scaled", "--against", "series"], "ask for outcomes", 1),
        (["--plot", "p.gif"], ".png or .svg", 2),
        (["--points", 2001], "from 1 to 2000", 2),
    ],
)
def test_refusals(probe, words, cause, status):
    assert_refused(probe(EXAMPLE, "-q", *words), cause, status=status)


def test_a_latenttsf(tmp_path):
    path = write_csv(tmp_path / "plant.csv", {"time": hours(400)} | channels(400))
    train(path, tmp_path / "model")
    words = ["probe", path, "-q", "--model", tmp_path / "model", "--format", "json"]
    found = findings(pythia(*words, "--windows", 3, "--stride", CONTEXT))
    assert (found["tensor"]["name"], found["against"]["name"]) == ("latents", "observations")
    values = np.transpose(list(channels(400).values()))
    scaled = (values - values[:280].mean(0)) / values[:280].std(0)
    assert_traits(found["against"], [scaled[-3 * CONTEXT :]])

    short = findings(pythia(*words, "--tensor", "predicted", "--horizon", 5, "--outcomes"))
    history = values[-5 - CONTEXT : -5]
    assert_traits(short["against"], [(values[-5:] - history.mean(0)) / history.std(0)])
    done = pythia(*words, "--tensor", "predicted", "--against", "latents")
    assert_refused(done, "`latents` has no states in the horizon", status=2)

    fast, best = (pythia("forecast", *words[1:5], "--quality", q) for q in ("fast", "best"))
    assert fast.stdout == best.stdout != ""
    done = pythia("run", "forecast", "-q", f"input={path}", f"model={words[4]}", "mirror=true")
    assert_refused(done, 'cannot take the view "mirror"', status=2)


def test_an_autoencoder_alone(tmp_path):
    path = write_csv(tmp_path / "plant.csv", {"time": hours(400)} | channels(400))
    train(path, tmp_path / "model")

    def probe(file, model, *words):
        return findings(pythia("probe", file, "--model", tmp_path / model, "--format=json", *words))

    assert probe(path, "model/autoencoder", "--context", CONTEXT) == probe(path, "model")
    unequal = {f"s{rows}": {"time": hours(rows)} | channels(rows) for rows in (30, 100)}
    found = probe(write_csv(tmp_path / "two.csv", stack(unequal)), "model/autoencoder")
    seen, *parts = (np.transpose(list(channels(rows).values())) for rows in (400, 30, 100))
    assert_traits(found["against"], [(p - seen[:280].mean(0)) / seen[:280].std(0) for p in parts])
