"""suitesrc and `pythia eval`."""

import json
import sys

import numpy as np
import pytest

from tests.scores.cases import scores_of
from tests.support.command import PYTHIA, assert_refused, launch, pythia, rows_of, run
from tests.support.series import hours, stack, wave, write_csv
from tests.training import cases as training

GROUP = {
    "dataset": "shop",
    "targets": ["y"],
    "horizon": 12,
    "windows": 3,
    "season": 5,
    "context": 90,
}
TIMES = [time for i, time in enumerate(hours(240)) if i % 7 != 3]
Y = {"a": wave(len(TIMES), 1), "b": wave(len(TIMES), 2)}
TEXT = next(iter(training.VECTORS))


def write_suite(folder, *groups):
    (folder / "suite.json").write_text(json.dumps({"groups": groups}))
    return folder / "suite.json"


def write_dataset(folder, event_row=-40):
    folder.mkdir(exist_ok=True)
    columns = {n: {"timestamp": TIMES, "y": y, "x": wave(len(y), 3)} for n, y in Y.items()}
    write_csv(folder / "series.csv", stack(columns))
    write_csv(folder / "events.csv", {"id": ["a"], "timestamp": [TIMES[event_row]], "text": [TEXT]})
    about = {"frequency": "1h", "target_columns": ["y"], "known_in_advance_covariates": ["x"]}
    (folder / "dataset.json").write_text(json.dumps(about))


@pytest.fixture
def suite(tmp_path):
    write_dataset(tmp_path / "shop")
    return write_suite(tmp_path, GROUP, GROUP | {"horizon": 7, "windows": 2})


@pytest.fixture(scope="module")
def reader(model, tmp_path_factory):
    """A Pythia that reads events, and the stages that run it."""
    folder = tmp_path_factory.mktemp("reader")
    training.write_inputs(folder)
    common = [folder / "series.csv", "--target", "y", "--context", 96, "--horizon", 16]
    common += ["--events", folder / "events.csv", "--steps", 5, "--rate", 0.01, "--batch-size", 4]
    vectors = f"vectors={folder}/vectors.jsonl"
    for recipe, start, more in (("stage1", model, [vectors]), ("stage2", folder / "stage1", [])):
        done = pythia(
            "train",
            recipe,
            *common,
            "--model",
            start,
            "-o",
            folder / recipe,
            *more,
            "validation-batches=0",
        )
        assert done.returncode == 0, done.stderr
    return folder / "stage2"


def test_windows_are_the_last_rows_whatever_their_times(suite):
    line = f"suitesrc location={suite} only=/12 ! forecastnaive quantiles=0.5"
    rows = [r for r in rows_of(launch(f"{line} ! forecastformat ! fdsink")) if r["id"] == "b"]
    assert [row["origin"] for row in rows[::12]] == TIMES[-37:-1:12]
    assert [float(row["actual"]) for row in rows] == list(Y["b"][-36:])
    assert [float(row["q0.5"]) for row in rows[:12]] == list(np.resize(Y["b"][-41:-36], 12))


def test_a_byte_order_mark_changes_nothing(suite):
    clean = pythia("eval", suite, "--baseline=last")
    for path in suite, suite.parent / "shop" / "dataset.json":
        path.write_text(path.read_text(), encoding="utf-8-sig")
    marked = pythia("eval", suite, "--baseline=last")
    assert (marked.returncode, marked.stdout) == (0, clean.stdout), marked.stderr


def test_options_choose_groups_windows_and_covariates(suite, model):
    def scores(*words):
        return scores_of(pythia("eval", suite, "--model", model, "--format", "json", *words))

    past = scores()
    assert {name: line["windows"] for name, line in past.items()} == {
        "shop/12": 6,
        "shop/7": 4,
        "overall": 10,
    }
    assert scores("--only", "/7")["shop/7"] == past["shop/7"]
    assert scores("--windows", 1)["overall"]["windows"] == 4
    assert scores("--warm-up", 99)["overall"] == pytest.approx(past["overall"])
    others = [
        scores(*words)
        for words in (["--covariates=none"], ["--covariates=known"], ["--context=40"])
    ]
    assert len({found["overall"]["wsql"] for found in [past, *others]}) == 4


def test_an_event_reaches_only_the_windows_that_follow_it(suite, reader):
    def pinballs(*words):
        done = pythia("eval", suite, "--model", reader, "--only=/12", "--format=windows", *words)
        return np.array([float(row["pinball"]) for row in rows_of(done)])

    write_dataset(suite.parent / "shop", event_row=-25)
    changed = ~np.isclose(pinballs(), pinballs("--events", "false"), rtol=1e-6)
    assert list(changed) == [False, True, True, False, False, False]


def test_latent_errors_equal_the_training_objective(suite, reader):
    folder = suite.parent
    write_csv(folder / "a.csv", {"timestamp": hours(len(TIMES)), "y": Y["a"]})
    line = f"filesrc location={folder}/a.csv ! seriesparse ! serieswindow horizon=40 windows=3 outcomes=true"
    line += f" events={folder}/note.csv ! pythiapatch model={reader} tasks=forecast ! pythiaencode targets=true"
    line += " ! pythiapredict ! textembed ! pythiacontext ! pythiacorrect"
    write_csv(folder / "note.csv", {"timestamp": hours(1), "text": [TEXT]})
    scores = scores_of(launch(f"{line} ! pythiadecode ! forecastmetrics format=json ! fdsink"))["y"]
    done = launch(
        f"{line} ! pythialoss objective=latent ! trainsink location={folder}/run steps=1 learn=predictor"
    )
    assert done.returncode == 0, done.stderr
    first = json.loads((folder / "run" / "log.jsonl").read_text().splitlines()[0])
    assert scores["latent_corrected"] == pytest.approx(first["jepa"], rel=1e-4)
    a, b = scores["latent_corrected"], scores["latent_numerical"]
    assert a != b
    assert scores["latent_weight"] == pytest.approx(1 / (1 + np.exp(1 - a / b)), abs=0.01)


@pytest.mark.parametrize(
    ("group", "words"),
    [
        (GROUP | {"horizon": 0}, ["group 2", "horizon"]),
        (GROUP | {"horizon": 9, "dataset": "nowhere"}, ["nowhere", "dataset.json"]),
        (GROUP | {"horizon": 9, "targets": [3]}, ["targets", "list"]),
        (GROUP | {"horizon": 9, "targets": ["z"]}, ['"z"']),
        (GROUP | {"horizon": 900}, ["900", "shorter"]),
        (GROUP | {"horizon": 9, "window": 5}, ['"window"', "windows"]),
        (GROUP, ["shop/12", "name"]),
        (7, ["group 2", "dataset"]),
    ],
)
def test_a_bad_group_is_named(suite, group, words):
    assert_refused(
        pythia("eval", write_suite(suite.parent, GROUP, group), "--baseline=last"), *words
    )


def test_real_groups_score_as_the_outside_scorer_says(data, model, tmp_path):
    groups = json.loads((data / "suite.json").read_text())["groups"]
    names = (
        "timecap_finance",
        "flu_positive",
        "electricity_prices",
        "m5_sample",
        "timemmd_security",
    )
    chosen = [
        g | {"dataset": str(data / g["dataset"]), "windows": 3}
        for g in groups
        if g["dataset"].endswith(names)
    ]
    suite = write_suite(tmp_path, *chosen)
    command = f"{PYTHIA} forecast {{series}} --target {{targets}} --horizon {{horizon}} --future {{future}}"
    command += f" --freq rows --model {model}"
    scorer = [sys.executable, data.parent / "tools" / "score.py", suite, "--run", command]
    assert run([*scorer, "--json", tmp_path / "theirs.json"]).returncode == 0
    theirs = json.loads((tmp_path / "theirs.json").read_text())
    ours = scores_of(pythia("eval", suite, "--model", model, "--covariates=known", "--format=json"))
    for line in [*theirs["groups"], theirs["overall"]]:
        for key in ("windows", "mase", "wsql", "coverage80", "crossing"):
            assert ours[line["group"]][key] == pytest.approx(line[key], abs=1e-4)
