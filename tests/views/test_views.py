"""What seriesviews and forecastblend do around other models, and what they refuse."""

import numpy as np
import pytest

from tests.support.command import ROOT, assert_refused, launch, pythia, values_of
from tests.support.models import LEVELS, REAL, make_model, variant
from tests.support.series import hours, stack, wave, write_csv
from tests.views.cases import counts, ramp

EXAMPLE = ROOT / "examples" / "load.csv"
NATIVE = ",".join(map(str, LEVELS))
EVERY_VIEW = "mirror=true stretch=true difference=true"


@pytest.fixture
def around(model, tmp_path):
    """Forecasts `items`, which maps ids to values, with a model between the two elements."""

    def run(items, views, stage=None, more="", window="horizon=5"):
        timed = {name: {"time": hours(len(y)), "y": y} for name, y in items.items()}
        path = write_csv(tmp_path / "in.csv", stack(timed))
        stage = stage or f"pythiaforecast model={model} precision=f32"
        return launch(
            f"filesrc location={path} ! seriesparse ! serieswindow {window} ! seriesviews {views} "
            f"! {stage} {more} ! forecastblend ! forecastformat ! fdsink"
        )

    return run


def test_fast_is_the_default_and_is_the_model_alone(forecast, model):
    alone = launch(
        f"filesrc location={EXAMPLE} ! seriesparse ! serieswindow "
        f"! pythiaforecast model={model} ! forecastformat ! fdsink"
    )
    assert forecast(EXAMPLE).stdout == forecast(EXAMPLE, "--quality", "fast").stdout
    assert forecast(EXAMPLE).stdout == alone.stdout != ""


def test_best_mirrors_chronos2_before_sorting_flooring_and_interpolating(around):
    y = wave(80, 1, level=-4).clip(0) + 0.001
    plain, image = (
        values_of(around({"a": v}, "", more=f"raw=true quantiles={NATIVE}")) for v in (y, -y)
    )
    blend = (plain - image[:, ::-1]) / 2
    assert (blend < 0).any() and (np.diff(blend) < 0).any()
    wanted = [np.interp([0.02, 0.35], LEVELS, step) for step in np.sort(blend.clip(0))]
    ours = values_of(around({"a": y}, "quality=best", more="quantiles=0.02,0.35"))
    np.testing.assert_allclose(ours, wanted, atol=1e-5)


def test_a_property_overrides_the_quality(around):
    items = {"a": wave(80)}
    best, fast = (around(items, f"quality={quality}").stdout for quality in ("best", "fast"))
    assert around(items, "quality=fast mirror=true").stdout == best != fast
    assert around(items, "quality=best mirror=false").stdout == fast


def test_passes_do_not_change_a_series(around):
    """These views take several passes, and a queue lets those of two batches meet."""
    items = {f"s{i}": ramp(200 + 90 * i, i) for i in range(9)}
    together = values_of(around(items, EVERY_VIEW, more="! queue")).reshape(9, 5, -1)
    for i in (0, 8):
        alone = values_of(around({"s": items[f"s{i}"]}, EVERY_VIEW))
        np.testing.assert_allclose(together[i], alone, rtol=1e-6)


def test_a_counter_is_blended_as_its_increments(around):
    total = np.cumsum(counts(100, 1) + 1)
    ours = values_of(around({"a": total}, f"{EVERY_VIEW} snap=true"))
    assert (ours >= total[-1]).all() and (np.diff(ours, axis=0) >= 0).all()
    assert (ours == ours.round()).all() and ours[-1, 4] > total[-1] + 5


def test_a_stated_floor_comes_after_snapping(around):
    ours = values_of(around({"a": counts(100, 2) - 1}, "snap=true", more="floor=0.25"))
    assert ours.min() == 0.25 and set(ours[ours > 0.25] % 1) == {0}


def test_uneven_levels_are_mirrored_by_interpolation(around, tmp_path):
    levels = [0.1, 0.5, 0.6, 0.9]
    uneven = make_model(tmp_path / "uneven", config=variant({"quantiles": levels}))
    stage = f"pythiaforecast model={uneven} precision=f32 raw=true"
    stage += f" quantiles={','.join(map(str, levels))}"
    plain, image = (values_of(around({"a": v}, "", stage)) for v in (wave(50), -wave(50)))
    image = np.array([np.interp(1 - np.array(levels), levels, step) for step in image])
    ours = values_of(around({"a": wave(50)}, "mirror=true", stage))
    np.testing.assert_allclose(ours, (plain - image) / 2, rtol=1e-6)


@pytest.mark.parametrize("view", ["mirror", "stretch"])
def test_seasonal_naive_is_the_same_in_these_views(around, view):
    items, stage = {"a": wave(100, level=0)}, "forecastnaive quantiles=0.025,0.5,mean"
    plain = values_of(around(items, "", stage, window="horizon=30"))
    viewed = values_of(around(items, f"{view}=true", stage, window="horizon=30"))
    np.testing.assert_allclose(viewed, plain, atol=1e-5)


def test_differences_give_the_last_value_half_of_a_drift(around):
    line = 50 - 2.0 * np.arange(20)
    ours = values_of(
        around({"a": line}, "difference=true", "forecastnaive method=last quantiles=0.5")
    )
    np.testing.assert_allclose(ours[:, 0], line[-1] - np.arange(1, 6))


def test_a_series_with_events_keeps_its_plain_forecast(models, tmp_path):
    """With the shipped Pythia, which would raise the negated series for an event that raises."""
    models(REAL)
    if pythia("models", "pull").returncode:
        pytest.skip("the text encoder is not available")
    events = tmp_path / "events.csv"
    times = hours(56)
    events.write_text(f"id,text,start,end\na,Sales will rise by 30%,{times[50]},{times[53]}\n")
    items = {name: {"time": times[:48], "y": wave(48)} for name in "ab"}
    path = write_csv(tmp_path / "in.csv", stack(items))
    words = ["run", "forecast", f"input={path}", f"events={events}", "horizon=8", "precision=int8"]
    fast, viewed = (pythia(*words, *more) for more in ([], EVERY_VIEW.split()))
    assert "a series with events is forecast in one pass" in viewed.stderr
    (a, b), (viewed_a, viewed_b) = (values_of(done).reshape(2, 8, -1) for done in (fast, viewed))
    assert (a[2:5, 4] > 1.15 * b[2:5, 4]).all()
    np.testing.assert_allclose(viewed_a, a, rtol=1e-6)
    assert np.abs(viewed_b - b).max() > 0.01


@pytest.mark.parametrize("command", ["backtest", "stream"])
def test_other_commands_take_the_quality(command, model):
    source = ["-", "--every", 100] if command == "stream" else ["-", "--windows", 2]
    text = "".join(EXAMPLE.read_text().splitlines(keepends=True)[:300])
    fast, best = (
        pythia(command, *source, "--model", model, "--quality", quality, input=text)
        for quality in ("fast", "best")
    )
    assert fast.returncode == best.returncode == 0, best.stderr
    assert fast.stdout != best.stdout and fast.stdout.count("\n") == best.stdout.count("\n") > 1


@pytest.mark.parametrize("words", [["--raw"], ["--latent"], ["--baseline", "last"]])
def test_best_is_refused_beside_options_of_one_pass(words):
    assert_refused(pythia("backtest", EXAMPLE, "--quality", "best", *words), words[0], status=2)


def test_a_model_says_which_views_it_cannot_take(around):
    done = around({"a": wave(50)}, "stretch=true", "forecastnaive season=3")
    assert done.returncode == 1 and 'cannot take the view "stretch"' in done.stderr


def test_views_are_never_printed_as_forecasts():
    done = launch(
        f"filesrc location={EXAMPLE} ! seriesparse ! serieswindow ! seriesviews mirror=true "
        "! forecastnaive ! forecastformat ! fdsink"
    )
    assert done.stdout == "" and "seriesviews needs forecastblend" in done.stderr


def test_raw_and_totals_are_one_pass_of_chronos3(models, tmp_path):
    path = write_csv(tmp_path / "in.csv", {"time": hours(90), "y": wave(90), "n": counts(90, 1)})

    def values(*words):
        return values_of(pythia("forecast", path, "--model", models("three-text"), *words))

    fast = values("--quality", "fast", "--floor", "none")
    assert (values("--raw") == fast).all() and np.abs(values("--floor", "none") - fast).max() > 0.1
    total, plain = (values("--total", "max", *more) for more in ([], ["--quality", "fast"]))
    assert (total[0] == plain[0]).all() and (total[1] == plain[1].round()).all()


def test_a_pythia_on_chronos3_defaults_to_one_pass(models, tmp_path):
    path = write_csv(tmp_path / "in.csv", {"time": hours(300), "y": wave(300)})
    words = ["--context", 32, "--horizon", 16, "--batch-size", 2, "--steps", 1]
    run = tmp_path / "run"
    done = pythia(
        "train",
        "direct",
        path,
        "--model",
        models("three"),
        "-o",
        run,
        *words,
        "validation-batches=0",
    )
    assert done.returncode == 0, done.stderr
    usual, fast, best = (
        values_of(pythia("forecast", path, "--model", run, *more))
        for more in ([], ["--quality", "fast"], ["--quality", "best"])
    )
    assert (usual == fast).all() and np.abs(best - fast).max() > 0.1
