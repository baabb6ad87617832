"""LatentTSF's ablation plans, at toy size."""

import re

import pytest

from tests.ablate.toys import read_report
from tests.latent.toys import LENGTHS
from tests.support.command import ROOT, assert_refused, pythia

PLANS = sorted(path.stem for path in (ROOT / "plans").glob("latent-*.plan"))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """One folder for all plans, which therefore share their runs."""
    return tmp_path_factory.mktemp("plans")


def ablate(plan, table, out, *words):
    settings = ["seeds=1", "stride=25", "rate=3e-3", "--scale", 0.01, "autoencoder.steps=3000"]
    return pythia("ablate", plan, table, *LENGTHS, "-o", out, "-q", *settings, *words)


@pytest.mark.parametrize("plan", PLANS)
def test_every_switch_changes_the_scores(plan, table, out):
    done = ablate(plan, table, out, "batch-size=8")
    assert done.returncode == 0, done.stderr
    report = read_report(out)
    text = (ROOT / "plans" / f"{plan}.plan").read_text()
    assert list(report) == re.findall(r"^\[(.*)\]$", text, re.M)[1:]
    assert len({row["score"] for row in report.values()}) == len(report)


def test_the_cost_counts_epochs(table, tmp_path):
    done = ablate("latent-noise", table, tmp_path, "--dry-run", "epochs=300")
    assert 'latenttsf of "Latent", seed 42: at most, with epochs=3\n' in done.stdout, done.stderr


def test_the_test_may_not_have_a_split_of_its_own(table, tmp_path):
    done = ablate("latent-noise", table, tmp_path, "test.split=0.4,0.1,0.5")
    assert_refused(done, "might see the test's windows", status=2)
