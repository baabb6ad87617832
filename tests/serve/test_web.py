"""The HTTP interface of `pythia stream --serve`."""

import contextlib
import gzip
import http.client
import json
import os
import re
import socket
import subprocess
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.command import ROOT, assert_refused, pythia
from tests.support.series import hours, wave
from tools.bench.rig import Stream, until

EXAMPLE = ROOT / "examples" / "load.csv"
SMALL = "time,y\n" + "".join(f"{t},{y}\n" for t, y in zip(hours(50), wave(50), strict=True))


def port_of(server):
    return urllib.parse.urlsplit(server.url).port


def count_files(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


def ask(server, path, body=None, method=None, **headers):
    """The status, text and headers of the reply."""
    with contextlib.closing(
        http.client.HTTPConnection("127.0.0.1", port_of(server), timeout=120)
    ) as link:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        link.request(method or ("GET" if body is None else "POST"), path, body, named)
        reply = link.getresponse()
        return reply.status, reply.read().decode(), reply.headers


@pytest.fixture(scope="module")
def server(model):
    words = ["-", "--model", model, "--horizon", 4, "--serve-names", "plant.test"]
    with Stream(*words, stdin=subprocess.PIPE) as stream:
        until(stream.is_healthy)
        yield stream
        assert stream.stop() == 0 and len(stream.said.splitlines()) == 1, stream.said


def test_a_request_gives_what_the_command_gives(server, forecast):
    queries = [
        {"target": "load", "horizon": "1d", "quantiles": "0.2,mean"},
        {"context": "64", "format": "jsonl", "quality": "best"},
    ]

    def post(query):
        return ask(server, f"/forecast?{urllib.parse.urlencode(query)}", EXAMPLE.read_bytes())

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(post, 2 * queries))
    for i, query in enumerate(queries):
        expected = forecast(EXAMPLE, *(f"--{name}={value}" for name, value in query.items())).stdout
        assert replies[i][:2] == replies[i + 2][:2] == (200, expected)
    assert [reply[2]["Content-Type"] for reply in replies[:2]] == ["text/csv", "application/jsonl"]


@pytest.mark.parametrize(
    "name", ["model", "events", "future", "history", "state", "timezone", "context-module", "name"]
)
def test_a_request_names_no_file_or_element(server, name):
    status, text, _ = ask(server, f"/forecast?{name}={EXAMPLE}", SMALL)
    assert status == 400 and f'no option "{name}"' in text


@pytest.mark.parametrize(
    "query, body, words",
    [
        ("", "", "empty|no rows|before any"),
        ("target=z", SMALL, '"z"'),
        ("horizon=1+!+fakesink", SMALL, "1 ! fakesink"),
        ("format=xml", SMALL, "xml"),
        (
            "",
            "\n".join(
                ",".join(f"{'c' * (t == 0)}{c * (t + 1) % 997}" for c in range(1, 400))
                for t in range(9)
            ),
            "256 columns",
        ),
        ("quantiles=%ff", SMALL, "UTF-8"),
        ("format=77", SMALL, "77"),
        ("", gzip.compress(SMALL.encode()), "gzipped"),
        ("horizon=9000&quantiles=" + ",".join(f"0.{i:03}" for i in range(1, 900)), SMALL, "limit"),
    ],
    ids=range(9),
)
def test_a_bad_request_is_told_why(server, query, body, words):
    status, text, headers = ask(server, f"/forecast?{query}", body)
    assert (
        status == 400
        and re.search(words, text)
        and headers["Content-Type"].startswith("text/plain")
    )


def test_bodies_are_bounded(server):
    chunks = [b"1\n" * (1 << 19)] * 17
    assert (
        ask(server, "/forecast", b"".join(chunks))[0]
        == ask(server, "/forecast", iter(chunks))[0]
        == 413
    )
    assert ask(server, "/forecast", iter([SMALL.encode()]))[0] == 200


def test_other_sites_are_turned_away(server):
    own = f"127.0.0.1:{port_of(server)}"
    for origin in ("http://other.test", "null", "http://127.0.0.1:1"):
        assert ask(server, "/forecast", SMALL, Origin=origin)[0] == 403
    assert ask(server, "/forecast", SMALL, Origin=f"http://{own}")[0] == 200
    assert ask(server, "/api/list", Sec_Fetch_Site="cross-site")[0] == 403
    assert ask(server, "/", Sec_Fetch_Site="cross-site")[0] == 200
    names = ["other.test", "localhost.other.test", "localhost:1", "PLANT.test", "[::1]:1"]
    assert [ask(server, "/api/list", Host=name)[0] for name in names] == [421, 421, 200, 200, 200]


def test_only_its_own_paths_and_methods(server):
    assert [
        ask(server, path)[0] for path in ("/page/page.js", "/forecast", "/api/series?id=x")
    ] == [404, 405, 404]
    assert ask(server, "/page.js%00")[0] in (400, 404)
    assert ask(server, "/metrics", SMALL)[0] == 405
    assert ask(server, "/healthz", method="HEAD")[:2] == (200, "")


def test_clients_that_stall_or_vanish_hold_nothing_up(server):
    def open_with(text):
        link = socket.create_connection(("127.0.0.1", port_of(server)))
        link.sendall(text.encode())
        return link

    post = f"POST /forecast HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(SMALL)}\r\n\r\n"
    for _ in range(4):
        open_with(post + SMALL).close()
    # Requests are answered in turn, so those four have then given up their places.
    assert ask(server, "/forecast", SMALL)[0] == 200
    with contextlib.ExitStack() as stack:
        for _ in range(12):
            stack.enter_context(open_with(post))
        until(lambda: ask(server, "/forecast", SMALL)[0] == 503)
        for _ in range(200):
            stack.enter_context(
                open_with("GET /page.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 20 + "GET / HT")
            )
        assert ask(server, "/healthz")[0] == 200
        assert count_files(server) < 170
    until(lambda: ask(server, "/forecast", SMALL)[0] == 200)
    until(lambda: count_files(server) < 30)


def test_it_shows_the_forecast_that_it_prints(stream, tmp_path):
    server = stream("-", "--horizon", 4, "--format", "jsonl", "-o", tmp_path / "out")
    server.process.stdin.write(SMALL)
    server.process.stdin.flush()
    until(lambda: f'"origin":"{hours(50)[-1]}"' in ask(server, "/api/series?target=y")[1])
    shown = json.loads(ask(server, "/api/series?target=y")[1])
    for line in ask(server, "/metrics")[1].splitlines():
        assert re.fullmatch(r"# TYPE pythia_\w+ (counter|gauge)|pythia_\w+ [-+.e\d]+", line)
    assert server.reach("samples_total", 50)["samples_total"] == 50 and server.stop() == 0
    printed = [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()[-4:]]
    assert shown["history"] == {"timestamps": hours(50), "values": list(wave(50))}
    assert shown["forecast"]["q0.9"] == [row["q0.9"] for row in printed]
    assert shown["forecast"]["timestamps"] == [row["timestamp"] for row in printed]


def test_a_taken_port_is_an_error(server, model):
    done = pythia("stream", "-", "--model", model, "--serve", port_of(server), input="")
    assert_refused(done, f"127.0.0.1:{port_of(server)}", "in use")
