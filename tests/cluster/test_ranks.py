"""Training under mpirun, with ranks on this machine that talk through shared memory."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from tests.support.command import BUILD, PLUGINS, PYTHIA, STOCK, pythia, run
from tests.support.models import load_safetensors
from tests.training import cases

pytestmark = pytest.mark.skipif(
    not (BUILD / "mpi.so").exists() or not shutil.which("mpirun"), reason="Open MPI is missing"
)

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
# Jobs share this folder by default, and one that ends can remove it under one that starts.
MPIRUN += f" --mca orte_top_session_dir {tempfile.gettempdir()}/ompi.pythia.{os.getpid()}"
# Open MPI never frees its components. It also waits twice for a second before it kills a rank.
ENV = {"LSAN_OPTIONS": "detect_leaks=0", "OMPI_MCA_odls_base_sigkill_timeout": "0"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    cases.write_inputs(folder)
    return folder


def command(recipe, data, model, folder, *more):
    words = [
        PYTHIA,
        "train",
        recipe,
        data / "series.csv",
        "-o",
        folder,
        "--target",
        "y",
        "--model",
        model,
    ]
    words += ["--precision", "f32", "context=96", "horizon=40", "rate=1e-3", "warmup=0"]
    words += [f"events={data}/events.csv", f"vectors={data}/vectors.jsonl"] * (recipe != "backbone")
    return [str(word) for word in (*words, *more)]


def on_ranks(*groups):
    """Each group is a number of ranks and their command."""
    words = MPIRUN.split()
    for count, group in groups:
        words += ["-n", str(count), *group, ":"]
    return words[:-1]


def log_of(folder):
    return [
        json.loads(line) | {"seconds": 0}
        for line in (folder / "log.jsonl").read_text().splitlines()
    ]


def succeed(words):
    done = run(words, env=ENV)
    assert done.returncode == 0, done.stderr
    return done


def assert_same_run(found, expected, start):
    """`start` is the same run, made at the rate 0."""
    for ours, theirs in zip(log_of(found), log_of(expected), strict=True):
        assert ours == pytest.approx(theirs, rel=1e-4)
    states = [load_safetensors(folder / "state.safetensors") for folder in (found, expected, start)]
    assert states[0].keys() == states[1].keys()
    # The bias of keys changes no softmax, so AdamW moves it by magnified rounding errors alone.
    names = [name for name in states[1] if ":" not in name and not name.endswith("kv.bias")]
    moves = np.array(
        [np.concatenate([(state[n] - states[2][n]).ravel() for n in names]) for state in states[:2]]
    )
    error = np.linalg.norm(moves[0] - moves[1]) / np.linalg.norm(moves[1])
    print(f"the updates differ by {error:.1e}")
    assert error < 1e-4


# Masks make the ranks' counts of outcomes unequal. Only some windows have events, so ranks claim
# different parameters, and the reader's loss is a mean over yet another count.
@pytest.mark.parametrize(
    ("recipe", "ranks", "more"),
    [
        ("backbone", 2, ["tasks=both"]),
        (
            "stage1",
            2,
            ["horizon=112", "learn=predictor,context,correction,encoder=0.1", "anchor=1"],
        ),
        ("finetune", 3, ["accumulate=2", "cache=0", "patience=0"]),
    ],
)
def test_ranks_match_one_process_with_their_whole_batch(recipe, ranks, more, data, model, tmp_path):
    def words(name, batch, *last):
        schedule = ["steps=20", "validate-every=10", "validation-batches=1", f"batch-size={batch}"]
        return command(recipe, data, model, tmp_path / name, *schedule, *more, *last)

    alone = succeed(words("alone", 2 * ranks))
    succeed(words("start", 2 * ranks, "rate=0"))
    together = succeed(on_ranks((ranks, words("together", 2))))
    assert_same_run(tmp_path / "together", tmp_path / "alone", tmp_path / "start")
    assert together.stderr.count("pythia: ") == alone.stderr.count("pythia: ")


def children(process):
    return [
        int(pid) for pid in Path(f"/proc/{process}/task/{process}/children").read_text().split()
    ]


def interrupt(words, folder, rank, how):
    """Signals a rank once a few updates are made, and returns what the job says."""
    log = folder / "log.jsonl"
    env = os.environ | ENV
    with subprocess.Popen(words, env=env, stderr=subprocess.PIPE, text=True) as job:
        while job.poll() is None and not (log.exists() and log.read_text().count("\n") >= 4):
            time.sleep(0.01)
        os.kill(children(job.pid)[rank], how)
        said = job.communicate(timeout=120)[1]
    assert job.returncode != 0
    return said


def test_a_stopped_rank_loses_no_update(data, model, tmp_path):
    line = (
        f"corpussrc location={data}/series.csv target=y batch-size=1 ! pythiaforecast model={model}"
    )
    line += f" ! pythialoss ! trainsink location={tmp_path} steps=100000 validation-batches=0"
    words = [
        "env",
        *(f"{k}={v}" for k, v in STOCK.items()),
        "gst-launch-1.0",
        "--no-fault",
        PLUGINS,
        *line.split(),
    ]
    assert "rank 1 has failed or was stopped" in interrupt(
        on_ranks((2, words)), tmp_path, 1, signal.SIGINT
    )
    assert (
        f'"step":"{len(log_of(tmp_path))}"'.encode()
        in (tmp_path / "state.safetensors").read_bytes()
    )


@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_rank_leaves_a_run_that_any_number_of_ranks_continues(
    victim, data, model, tmp_path
):
    def words(name, batch, *last):
        schedule = ["steps=100000", "validation-batches=0", f"batch-size={batch}"]
        return command("backbone", data, model, tmp_path / name, *schedule, *last)

    interrupt(
        on_ranks((2, words("run", 3, "save-every=0"))), tmp_path / "run", victim, signal.SIGKILL
    )
    last = (tmp_path / "run" / "log.jsonl").read_text().count("\n") + 3
    steps = f"steps={last}"
    shutil.copytree(tmp_path / "run", tmp_path / "alone")
    shutil.copytree(tmp_path / "run", tmp_path / "start")
    succeed(words("alone", 6, steps))
    resumed = succeed(on_ranks((3, words("run", 2, steps))))
    assert "from step 0" not in resumed.stderr
    assert [record["step"] for record in log_of(tmp_path / "run")] == list(range(1, last + 1))
    assert_same_run(tmp_path / "run", tmp_path / "alone", tmp_path / "start")


@pytest.mark.parametrize(
    ("first", "second", "messages"),
    [
        ([], ["model=/absent"], ["/absent", "rank 1 has failed"]),
        ([], ["absent=1"], ["absent"]),  # before MPI has started
        (["-o", "/dev/null/run"], [], ["cannot write", "rank 0 has failed"]),
        ([], ["seed=1"], ["rank 1 has another run than rank 0"]),
        (["rate=1e30"], ["rate=1e30"], ["not finite"]),
    ],
)
def test_a_failure_ends_every_rank(first, second, messages, data, model, tmp_path):
    words = command("backbone", data, model, tmp_path / "run", "steps=9", "batch-size=1")
    done = run(on_ranks((1, words + first), (1, words + second)), env=ENV)
    assert done.returncode != 0 and all(text in done.stderr for text in messages), done.stderr


def test_ranks_must_share_the_folder(data, model, tmp_path):
    groups = [(1, command("backbone", data, model, tmp_path / name)) for name in "ab"]
    done = run(on_ranks(*groups), env=ENV)
    assert (
        "choose a folder that every machine shares" in done.stderr and not (tmp_path / "b").exists()
    )


def test_ranks_refuse_a_stream(data, model, tmp_path):
    words = command("backbone", data, model, tmp_path)
    words[3] = "-"
    done = run(on_ranks((2, words)), env=ENV, input=(data / "series.csv").read_text())
    assert done.returncode != 0 and "ranks cannot share a stream" in done.stderr


def test_a_process_that_is_alone_does_not_load_mpi(data, model, tmp_path):
    done = pythia(
        *command("backbone", data, model, tmp_path, "steps=1")[1:], env={"LD_DEBUG": "files"}
    )
    assert done.returncode == 0 and "libgsttrain" in done.stderr and "libmpi" not in done.stderr
