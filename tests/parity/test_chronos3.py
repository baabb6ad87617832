"""What users do with Chronos-3 that its library has no answer for: commands, recipes and mistakes."""

import json

import numpy as np
import pytest

from tests.support.command import assert_refused, launch, pythia, rows_of, values_of
from tests.support.models import CONFIGS, load_safetensors, make_model, variant
from tests.support.series import hours, wave, write_csv
from tests.training import cases
from tests.training.test_runs import log_of, train

TEXT = CONFIGS["three-text"]


@pytest.fixture(scope="module")
def three(models):
    return models("three-text")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    cases.write_inputs(folder)
    return folder


def series(folder, values):
    return write_csv(folder / "series.csv", {"timestamp": hours(len(values)), "y": values})


def total(kind, path, model, *more):
    return pythia("forecast", path, "--model", model, "--precision", "f32", "--total", kind, *more)


def test_totals_are_one_row_and_in_order(three, tmp_path):
    path = series(tmp_path, wave(200))
    (row,) = rows_of(total("sum", path, three, "--horizon", 24))
    assert [row["origin"], row["timestamp"]] == hours(2, 199)
    least, summed, most = (
        values_of(total(kind, path, three, "--horizon", 24))[0] for kind in ("min", "sum", "max")
    )
    assert (least <= summed / 24).all() and (summed / 24 < most).all()
    assert (np.diff(summed) >= 0).all()


def test_a_total_of_counts_is_whole_and_not_negative(three, tmp_path):
    path = series(tmp_path, np.random.RandomState(0).poisson(0.5, 200))
    plain, tidy = (values_of(total("min", path, three, *more)) for more in (["--raw"], []))
    assert plain.min() < 0 and (tidy == np.maximum(plain, 0).round()).all()


def test_a_total_is_of_readings_unless_the_counter_is_named(three, tmp_path):
    path = series(tmp_path, 1e6 + np.cumsum(wave(200)))
    assert values_of(total("max", path, three)).min() > 9e5
    assert values_of(total("max", path, three, "--counters", "y")).max() < 1e3


def test_the_outcome_of_a_total_is_the_total_of_the_outcomes(three, tmp_path):
    values = wave(200)
    line = f"filesrc location={series(tmp_path, values)} ! seriesparse ! serieswindow horizon=20 outcomes=true"
    (row,) = rows_of(
        launch(f"{line} ! pythiaforecast model={three} total=sum ! forecastformat ! fdsink")
    )
    assert float(row["actual"]) == pytest.approx(values[-20:].sum())


def test_a_total_that_cannot_be_given_is_refused(models, three, tmp_path):
    path = series(tmp_path, wave(200))
    for name, kind in (("small", "Chronos-2"), ("three", "Chronos-3")):
        assert_refused(total("sum", path, models(name), "-q"), kind, "no aggregation head")
    assert_refused(total("sum", path, three, "--horizon", 1025, "-q"), "at most 1024", "1025")
    assert_refused(total("mean", path, three), "mean", "sum", status=2)
    assert_refused(total("sum", path, three, "--plot", tmp_path / "a.png"), "--plot", status=2)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (variant({"quantiles": [0.1, 0.9]}, TEXT), "must include 0.5"),
        (variant({"input_patch_stride": 8}, TEXT), "input_patch_stride"),
        (TEXT | {"logn_ref_group": 1}, "logn_ref_group"),
        (TEXT | {"num_layers": -1}, "num_layers"),
        (TEXT | {"aggregation_head_num_layers": 3}, "aggregation_head.layers.4"),
        (TEXT | {"aggregation_head_num_layers": 1}, "does not match its config"),
        (TEXT | {"text_config": None}, "does not match its config"),
    ],
)
def test_a_config_that_cannot_work_is_refused(config, cause, tmp_path):
    make_model(tmp_path, "three-text")
    (tmp_path / "config.json").write_text(json.dumps(config))
    done = pythia("forecast", series(tmp_path, wave(50)), "--model", tmp_path, "-q")
    assert_refused(done, cause)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_a_frame_takes_any_magnitude(scale, three, tmp_path):
    path = series(tmp_path, scale * wave(100))
    assert np.isfinite(values_of(pythia("forecast", path, "--model", three, "--raw"))).all()


def test_impute_and_embed(data, three):
    words = data / "series.csv", "--target", "y", "--model", three
    filled = rows_of(pythia("impute", *words))
    assert [row["timestamp"] for row in filled] == 2 * [hours(300)[t] for t in (97, 255, 256)]
    first, second = rows_of(pythia("embed", *words))
    assert len(first) == 3 + TEXT["d_model"] and first["e0"] != second["e0"]


def test_cached_states_tell_units_apart(three, tmp_path):
    """Doubling a series changes none of its patches, only its frame."""

    def forecast(factor, cache):
        line = (
            f"filesrc location={series(tmp_path, factor * wave(100))} ! seriesparse ! serieswindow"
        )
        line += f" ! pythiaforecast model={three} cache={cache} ! forecastformat ! fdsink"
        return values_of(launch(line))

    forecast(1, 16)
    assert (forecast(2, 16) == forecast(2, 0)).all()


def learn(recipe, data, model, run):
    done = train(recipe, data, model, run, "--steps", 30, "--rate", 3e-3, "cache=0")
    assert done.returncode == 0, done.stderr
    validations = [record["validation"] for record in log_of(run) if "validation" in record]
    assert min(validations) < 0.9 * validations[0]
    return run


@pytest.mark.parametrize("recipes", ["backbone", "stage1,stage2", "direct", "finetune"])
def test_every_recipe_learns(recipes, data, three, tmp_path):
    model, path = three, data / "series.csv"
    for recipe in recipes.split(","):
        model = learn(recipe, data, model, tmp_path / recipe)
    before, after = (values_of(total("sum", path, m, "--target", "y")) for m in (three, model))
    assert (before != after).all()


@pytest.mark.parametrize(("value", "cause"), [(None, "scheduled events"), (0, "an event's value")])
def test_a_total_does_not_pass_over_an_event(value, cause, data, three, tmp_path):
    assert train("finetune", data, three, tmp_path / "steered", "--steps", 1).returncode == 0
    start, end = hours(2, cases.LENGTH + 3)
    events = {"text": ["stop"], "start": [start], "end": [end], "value": [value]}
    words = "--target", "y", "--events", write_csv(tmp_path / "events.csv", events), "-q"
    assert_refused(total("sum", data / "series.csv", tmp_path / "steered", *words), cause)


def test_pretraining_saves_the_librarys_shapes(data, three, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(TEXT))
    refused = train("backbone", data, tmp_path, tmp_path / "run", "--steps", 1)
    assert_refused(refused, "use_aggregation_head")
    (tmp_path / "config.json").write_text(json.dumps(TEXT | {"use_aggregation_head": False}))
    assert train("backbone", data, tmp_path, tmp_path / "run", "--steps", 1).returncode == 0
    ours, theirs = (load_safetensors(f / "model.safetensors") for f in (tmp_path / "run", three))
    unread = ("aggregation_head", "text.projector", "text.tags")
    assert {k: v.shape for k, v in ours.items()} == {
        k: v.shape for k, v in theirs.items() if not k.startswith(unread)
    }
