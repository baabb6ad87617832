"""`pythia stream` on standard input and sockets: results, signals and memory."""

import csv
import io
import re
import signal
import socket
import subprocess

import pytest

from tests.support.command import STOCK, assert_refused, pythia, rows_of, run
from tests.support.models import make_model
from tests.support.series import hours, wave
from tools.bench.rig import Stream, free_port, until

LINES = ["time,y\n", *(f"{t},{y}\n" for t, y in zip(hours(40), wave(40), strict=True))]
TEXT = "".join(LINES)


@pytest.fixture
def replay(model):
    return lambda *words, text=TEXT: pythia(
        "stream", "-", "--model", model, "--horizon", 3, *words, input=text
    )


def test_a_replay_forecasts_as_the_file_so_far_would(replay, forecast):
    rows = rows_of(replay("--raw"))
    assert [row["origin"] for row in rows[::3]] == hours(40)
    expected = rows_of(forecast("-", "--horizon", 3, "--raw", input="".join(LINES[:31])))
    assert [row for row in rows if row["origin"] == hours(40)[29]] == expected
    assert len(rows_of(replay("--every", "6h"))) in (18, 21)


def test_the_printed_pipeline_does_the_same(replay):
    words = [
        "--alert",
        "q0.9>0 within 2h",
        "--alert",
        "q0.1<999",
        "--records",
        "alerts,forecasts",
        "--format",
        "influx",
    ]
    direct = replay(*words).stdout
    assert (
        run(["sh", "-c", replay(*words, "--print-pipeline").stdout], env=STOCK, input=TEXT).stdout
        == direct
    )
    assert len(re.findall("(?m)^alert", direct)) == 2


def test_every_option_reaches_the_pipeline():
    usage = pythia("stream", "--help").stdout
    valued = set(re.findall(r"(--[a-z-]+)=(\S+)", usage))
    words = [
        f"{name}={kind.split('|')[0] if re.fullmatch('[a-z|0-9]+', kind) else 's' if name == '--time-unit' else 1}"
        for name, kind in valued
        if name != "--plot"
    ]
    switches = set(re.findall(r"(--[a-z-]+) ", usage)) - {"--help", "--serve"}
    done = pythia("stream", "mqtts://127.0.0.1/a", *words, *switches, "-o", "mqtt://127.0.0.1")
    assert done.returncode == 0 and len(words) > 30, done.stderr


def test_malformed_lines_are_skipped(replay):
    done = replay(text="".join([*LINES[:20], "1,2,3\n", "soon,4\n", *LINES[20:]]))
    assert rows_of(done) == rows_of(replay())


def test_a_restart_appends_and_carries_on(replay, tmp_path):
    words = ["--raw", "--state", tmp_path / "state", "-o", tmp_path / "out.csv"]
    assert replay(*words, text="".join(LINES[:31])).returncode == replay(*words).returncode == 0
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text())))
    assert rows == rows_of(replay("--raw"))


@pytest.mark.parametrize(
    "source, words",
    [("data.csv", "< FILE"), ("tcp://127.0.0.1", "port"), ("udp://::1:5", "brackets")],
)
def test_a_bad_source_is_a_usage_error(source, words):
    assert_refused(pythia("stream", source), words, status=2)


@pytest.mark.parametrize("option", ["--ca-file=ca.pem", "--retain", "--plot=fan.png"])
def test_an_option_that_would_do_nothing_is_refused(option):
    assert_refused(pythia("stream", "-", option, input=""), option.split("=")[0], "needs", status=2)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("scheme", ["tcp", "udp"])
def test_a_quiet_socket_ends_on_a_signal(stream, scheme, how):
    server = stream(f"{scheme}://:{free_port()}")
    until(server.is_healthy)
    assert server.stop(how) == 0


def test_tcp_listens_or_connects(stream):
    listening = stream(f"tcp://:{(port := free_port())}")
    until(listening.is_healthy)
    with socket.create_connection(("127.0.0.1", port)) as link:
        link.sendall(TEXT.encode())
        listening.reach("samples_total", 40)
        assert listening.reach("forecasts_total", 1)["samples_total"] == 40
    with socket.create_server(("127.0.0.1", 0)) as gateway:
        connecting = stream(f"tcp://:{gateway.getsockname()[1]}/connect")
        with gateway.accept()[0] as link:
            link.sendall(TEXT.encode())
            connecting.reach("samples_total", 40)
    assert listening.stop(None) == connecting.stop(None) == 0


def test_each_datagram_is_whole(stream):
    server = stream(f"udp://:{(port := free_port())}")
    until(server.is_healthy)
    with socket.socket(type=socket.SOCK_DGRAM) as link:
        for i in range(20):
            link.sendto(
                f"air,room=1 temp={i} {1704067200 + i}000000000".encode(), ("127.0.0.1", port)
            )
    server.reach("samples_total", 20)
    assert server.reach("forecasts_total", 1)["series"] == 1


def test_sighup_swaps_the_model_under_load_and_loses_nothing(running, tmp_path):
    link, count = tmp_path / "current", 6000
    turns = [make_model(tmp_path / f"m{seed}", seed=seed) for seed in (1, 2)]
    link.symlink_to(turns[0])
    words = ["-", "--model", link, "--horizon", 1, "--context", 32, "--raw", "-o", tmp_path / "out"]
    server = running(Stream(*words, stdin=subprocess.PIPE))
    lines = [f"{t},{y}\n" for t, y in enumerate(wave(count))]
    server.process.stdin.write("t,y\n")
    for i, target in enumerate([turns[1], tmp_path, turns[0], turns[1]]):
        server.process.stdin.writelines(lines[1400 * i : 1400 * (i + 1)])
        server.process.stdin.flush()
        server.reach("forecasts_total", 1400 * i + 1)
        link.unlink()
        link.symlink_to(target)
        server.process.send_signal(signal.SIGHUP)
        server.hear("switched to|carries on", i + 1)
    server.process.stdin.writelines(lines[5600:])
    server.process.stdin.close()
    assert server.stop(None) == 0 and server.said.count("switched to") == 3
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out").read_text())))
    assert [int(row["origin"]) for row in rows] == list(range(count))
    assert rows[-1:] == rows_of(pythia("forecast", *words[:-2], input="t,y\n" + "".join(lines)))
