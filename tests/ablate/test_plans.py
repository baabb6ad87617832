"""The shipped plans, at toy size."""

import re

import pytest

from tests.ablate.toys import read_report, write_shops
from tests.support.command import ROOT, pythia

TABLES = sorted(path.stem for path in (ROOT / "plans").glob("table*.plan"))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """One folder for all tables, which therefore share their runs."""
    return tmp_path_factory.mktemp("tables")


def run_table(plan, toys, out):
    # An update then has one batch, or three to eight in table 7, and 10,000 steps become one.
    settings = "context=64 horizon=8 batch-size=3 batches=1 seeds=1 rate=1e-2 warmup=0 cache=0"
    done = pythia(
        *["ablate", plan, toys.corpus, "--model", toys.backbone, "-o", out, "-q"],
        *["--scale", 1e-4 / {"table7": 16}.get(plan, 64), f"vectors={toys.vectors}"],
        *[*settings.split(), "validation-batches=0", "anchor=1e3"],
    )
    assert done.returncode == 0, done.stderr
    return read_report(out)


@pytest.mark.parametrize("plan", TABLES)
def test_every_switch_changes_the_scores(plan, toys, out):
    report = run_table(plan, toys, out)
    text = (ROOT / "plans" / f"{plan}.plan").read_text()
    assert list(report) == re.findall(r"^\[(.*)\]$", text, re.M)[1:]
    assert [name for name, row in report.items() if row["verdict"] == "identical"] == []
    assert len({row["score"] for row in report.values()}) == len(report)
    assert all(row["paper_score"] for row in read_report(out, metric="MASE").values())


@pytest.mark.parametrize(
    ("truthful", "answers"), [(True, ["Yes"]), (False, ["No", "Not resolved"])]
)
def test_a_feed_helps_only_if_it_is_true(truthful, answers, toys, model, tmp_path):
    shops = write_shops(tmp_path / "shops", truthful=truthful)
    done = pythia(
        *["ablate", "events", shops / "series.csv", "--events", shops / "events.csv"],
        *["--target", "units", "--covariates", "none", "--horizon", 14, "--context", 32],
        *["--model", model, "-o", tmp_path, "-q", f"vectors={toys.vectors}"],
        "validation-batches=0",
        *["width=16", "steps=20", "rate=2e-2", "seeds=2", "batches=8", "cache=0"],
    )
    assert done.returncode == 0, done.stderr
    answer = re.search(r"Does my event feed help\? (.*)\.", done.stdout)[1]
    assert answer in answers, done.stdout
    page = (tmp_path / "report.html").read_text()
    assert f'Does my event feed help?</h2><p class="answer">{answer}<' in page
    assert "With events against itself" in page
    assert len(read_report(tmp_path, "shop 2/units")) == 3


def test_the_test_reads_data_as_training_does():
    def parameters(name):
        return set(
            re.findall(r"\$\{([\w-]+)", (ROOT / "pipelines" / f"{name}.pipeline").read_text())
        )

    only_in_training = {"live", "stride", "batch-size", "distinct", "validation-share"}
    training = parameters("source") | parameters("perturbation")
    assert training - parameters("ablate") == only_in_training
