"""`pythia ablate`: what it shares, keeps, redoes and refuses, and what it reports."""

import csv
import io
import json
import re
import shutil
import subprocess
import time

import pytest

from tests.ablate.toys import day, read_report, write_shops
from tests.support.command import PYTHIA, assert_refused, launch, pythia
from tests.support.series import stack, wave, write_csv


@pytest.fixture
def stages(toys):
    quick = "steps = 2\nrate = 1e-2\nwidth = 16\nvalidation-batches = 0\nbatch-size = 8\n"
    return f"train = stage1, stage2\nvectors = {toys.vectors}\n{quick}"


def jobs_of(done):
    assert done.returncode == 0, done.stderr
    return re.findall(r"job \d+ of \d+: (.*)", done.stderr)


def test_work_is_shared_and_only_what_changed_is_redone(ablate, stages, toys, tmp_path):
    data = shutil.copytree(toys.corpus, tmp_path / "corpus")
    plan = f"seeds = 1\n{stages}[A]\n[B]\nreg = false\n[C]\ntest.textembed.replace = zeros\n"
    first = ablate(plan, data=data)
    everything = [
        'stage1 of "A", seed 42',
        'stage2 of "A", seed 42',
        'stage2 of "B", seed 42',
        'test of "A" and 1 more',
        'test of "B"',
    ]
    assert jobs_of(first) == everything
    again = ablate(plan, "cache=0", data="./corpus", cwd=tmp_path)
    assert (jobs_of(again), again.stdout) == ([], first.stdout)
    assert jobs_of(ablate(plan.replace("reg =", "history ="), data=data)) == everything[2::2]
    assert jobs_of(ablate(plan, "2.steps=3", data=data)) == everything[1:]
    with open(data / "south" / "series.csv", "a") as series:
        series.write(f"shop 0,{day(400)},50,5\n")
    assert jobs_of(ablate(plan, data=data)) == everything


def test_a_killed_plan_ends_as_an_unbroken_one(ablate, stages, toys, tmp_path):
    plan = f"seeds = 1\nsave-every = 0\n{stages}stage1.steps = 30\n[A]\n[B]\nreg = false\n"
    assert ablate(plan).returncode == 0
    words = ["ablate", tmp_path / "my.plan", toys.corpus, "-o", tmp_path / "broken", "-q"]
    with subprocess.Popen([PYTHIA, *words]) as process:
        while process.poll() is None and not any(tmp_path.glob("broken/runs/*/model.safetensors")):
            time.sleep(0.002)
        process.kill()
    assert pythia(*words).returncode == 0
    assert read_report(tmp_path / "broken") == read_report(tmp_path / "out")


def test_branches_score_as_they_do_alone(ablate, stages, toys, tmp_path):
    changes = {
        "A": ("", "pythiacontext", ""),
        "B": ("replace=random", "pythiacontext", ""),
        "C": ("replace=random", "pythiacontext", "reg=false"),
        "D": ("", "nullcontext", ""),
        "E": ("", "pythiacontext events=false", ""),
    }
    plan = """[A]\n[B]\ntest.textembed.replace = random\n[C]\nbase = B\ntest.pythiadecode.reg = false
        [D]\ntest.pythiacontext = nullcontext\n[E]\ntest.pythiacontext.events = false\n"""
    assert jobs_of(ablate(f"seeds = 1\n{stages}{plan}"))[2:] == ['test of "A" and 4 more']
    report = read_report(tmp_path / "out")
    run = re.search(r"runs/\w+(?=  stage2)", (tmp_path / "out" / "report.html").read_text())[0]
    for name, (text, module, decode) in changes.items():
        alone = launch(
            f"corpussrc location={toys.corpus} held-out=true seed=1000003 batches=2 batch-size=16 "
            f"context=32 horizon=8 ! pythiapatch model={tmp_path / 'out' / run} ! pythiaencode "
            f"! pythiapredict ! textembed {text} ! {module} ! pythiacorrect ! pythiadecode {decode} "
            "! forecastmetrics format=csv ! fdsink"
        )
        overall = list(csv.DictReader(io.StringIO(alone.stdout)))[-1]
        assert float(report[name]["score"]) == pytest.approx(float(overall["wsql"]), rel=1e-5)
    assert len({row["score"] for row in report.values()}) == len(changes)
    assert report["C"]["base"] == "B"


def test_a_suite_scores_as_in_eval(ablate, toys, model, tmp_path):
    groups = [{"dataset": str(path), "horizon": 8, "windows": 8} for path in toys.corpus.iterdir()]
    (tmp_path / "suite.json").write_text(json.dumps({"groups": groups}))
    done = ablate(f"[A]\n[B]\nmodel = {toys.backbone}\n", "--suite", tmp_path / "suite.json")
    assert done.returncode == 0, done.stderr
    scored = pythia("eval", tmp_path / "suite.json", "--model", model, "--format", "csv")
    for row in csv.DictReader(io.StringIO(scored.stdout)):
        ours = read_report(tmp_path / "out", row["group"], "MASE")["A"]["score"]
        assert float(ours) == pytest.approx(float(row["mase"]), rel=1e-5)


def test_training_and_validation_never_see_the_test_period(ablate, stages, tmp_path):
    plain, spoilt = write_shops(tmp_path / "plain"), write_shops(tmp_path / "spoilt")
    lines = [line.split(",") for line in (spoilt / "series.csv").read_text().splitlines()]
    for cells in lines[1:]:
        cells[2] = cells[2] if cells[1] < day(360) else "1" + cells[2]
    (spoilt / "series.csv").write_text("".join(",".join(cells) + "\n" for cells in lines))
    for data in (plain, spoilt):
        plan = f"seeds = 1\n{stages}[A]\ntrain = finetune\nvalidation-batches = 4\nsteps = 6\n"
        assert ablate(plan, data=data).returncode == 0
    logs = [
        re.sub('"seconds":[^,}]*', "", p.read_text()) for p in tmp_path.glob("out/runs/*/*.jsonl")
    ]
    assert len(logs) == 2 and logs[0] == logs[1] and "validation" in logs[0]


def test_idle_switches_and_small_effects_are_labelled(ablate, stages, tmp_path):
    plan = f"seeds = 2\n{stages}[A]\n[Idle]\nclip = 1\n[Slight]\nrate = 1.001e-2\n"
    assert ablate(plan).returncode == 0
    report = read_report(tmp_path / "out")
    assert [row["verdict"] for row in report.values()] == ["baseline", "identical", "not resolved"]
    assert 0 < abs(float(report["Slight"]["change"])) < float(report["A"]["seed_gap"])


def test_a_dry_run_states_the_cost_and_a_budget_cuts_it(ablate, stages, tmp_path):
    plan = f"seeds = 2\n{stages}steps = 100000000\n[A]\naccumulate = 8\n[B]\naccumulate = 12\n"
    whole = ablate(plan, "--dry-run").stdout
    assert re.search(r"\d+ days  in all, for 8 runs and 4 tests", whole), whole
    cut = ablate(plan, "--dry-run", "--budget", "1h").stdout
    assert 55 <= int(re.search(r"(\d+) min  in all", cut)[1]) <= 60
    sizes = set(re.findall(r"steps=(\d+) accumulate=(\d+)", cut))
    assert len({steps for steps, _ in sizes}) == 1 and {size for _, size in sizes} == {"2", "3"}
    assert not (tmp_path / "out").exists()
    assert_refused(ablate(plan, "-q", "--budget", "1ms"), "raise the budget", status=2)


def test_a_budget_keeps_its_scale(ablate, stages, tmp_path):
    plan = f"seeds = 1\n{stages}[A]\nsteps = 8\n"
    assert "--scale 1\n" in ablate(plan, "--budget", "1h").stderr
    [kept] = tmp_path.glob("out/scale-*")
    kept.write_text("0.5")
    assert "from step 0 to 4" in ablate(plan, "--budget", "1h").stderr


def test_names_stay_text(ablate, tmp_path):
    name = '=1+1, "<b>" & %s'
    done = ablate(f"title = <i>\n[A]\n[{name}]\nasks = <u>?\ntest.pythiadecode.reg = false\n")
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&quot;&lt;b&gt;&quot; &amp; %s" in page and "<i>" not in page and "<u>" not in page
    assert not re.search("<script|src=|href=|url\\(", page)
    assert list(read_report(tmp_path / "out")) == ["A", "'" + name]


def test_constant_series_are_not_compared(ablate, tmp_path):
    def run(series):
        days = [day(n) for n in range(200)]
        columns = stack({name: {"timestamp": days, "y": y} for name, y in series.items()})
        path = write_csv(tmp_path / "a.csv", columns)
        return ablate("[A]\n[B]\ntest.pythiadecode.floor = 1e3\n", "-q", data=path)

    assert_refused(run({"flat": [5] * 200}), "nothing to compare")
    assert run({"ended": [*wave(170), *[0] * 30], "=cmd()": wave(200)}).returncode == 0
    page = (tmp_path / "out" / "report.html").read_text()
    assert "not scored" in page and "<th>=cmd()/y<" in page and not re.search(r"\bnan\b", page)
    assert read_report(tmp_path / "out", "'=cmd()/y")["B"]["verdict"] != "identical"


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ("", ["no variant"]),
        ("[A]\n[A]\n", ["two sections [A]"]),
        ("[A]\nnonsense\n", ["not a plan", "nonsense"]),
        ("[A]\n[B]\n", ["[B] has the same settings as [A]"]),
        ("[A]\n[B]\nbase = C\n", ["base = C"]),
        ("[A]\npaper = good\n", ["paper = good"]),
        ("seeds = 0\n[A]\n", ["seeds = 0"]),
        ("include = nothing\n[A]\n", ['"nothing"']),
        ("[A]\ntrain = stage1\nstpes = 3\n", ['"stpes" in [A]']),
        ("[A]\ntrain = stage1\nstage2.steps = 3\n", ['"stage2.steps" in [A]']),
        ("[A]\ntrain = stage1\nseed = 3\n", ['"seed" in [A]']),
        ("[A]\ntrain = stage3\n", ['"stage3"']),
        ("[A]\ntrain = stage1\nsize = huge\n", ["[A]", "huge"]),
        ("[A]\ntest.textembed.replace = ones\n", ["[A]", "ones"]),
        ("[A]\ntest.pythiacontext = mine\n", ['no element "mine"']),
        ("[A]\ntest.textembed.replace = zeros\n", ["test.textembed.replace", "pythiadecode"]),
        ("[A]\n[B]\ntest.horizon = 4\n", ["[B] was tested on other windows"]),
        ("test.filesink = fakesink\n[A]\n[B]\ntest.pythiadecode = pythiadecode\n", ["-o"]),
        ("[A]\ntrain = stage1\ntest-share = 0\n", ['stage1 of "A"', "test-share is 0"]),
        ("test.test-share = 0.5\n[A]\ntrain = stage1\n", ["the test's 0.5"]),
        ("test.hold-out = north\n[A]\ntrain = stage1\n", ["north", "train.exclude"]),
    ],
)
def test_a_bad_plan_is_refused(plan, words, ablate):
    assert_refused(ablate(plan, "-q"), *words, status=2)
