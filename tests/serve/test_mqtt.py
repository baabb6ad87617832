"""`pythia stream` and a real broker."""

import contextlib
import json
import os
import resource
import signal
import socket
import subprocess
import threading

import pytest

from tests.support.command import BUILD, assert_refused, pythia
from tests.support.series import hours, wave
from tools.bench.rig import Client, fetch, free_port, until

TIMES = [f"{time}Z" for time in hours(20)]


def publish(broker, messages, **options):
    with Client(broker.port) as client:
        client.publish(messages, **options)


def dated(topic, values=None):
    values = wave(20) if values is None else values
    return [
        (topic, json.dumps({"time": time, "value": value}))
        for time, value in zip(TIMES, values, strict=True)
    ]


def listed(server):
    return {
        (item["id"], item["target"])
        for item in json.loads(fetch(f"{server.url}api/list"))["series"]
    }


def await_forecast(server, name, origin):
    """A forecast may start from the first few samples, so a count of them does not say which."""
    until(lambda: (name, "value") in listed(server))
    until(lambda: f'"origin":"{origin}"'.encode() in fetch(f"{server.url}api/series?id={name}"))


def settle(server, broker):
    """The metrics, once a last message shows that everything before it has been dealt with."""
    publish(broker, [("plant/last", "{")])
    return server.reach("malformed_total", 1)


def subscribe(stream, broker, *words, topic="plant/#"):
    server = stream(f"{broker.url}/{topic}", "--horizon", 4, *words)
    server.hear("subscribed")
    return server


def test_every_kind_of_payload_is_forecast(stream, broker):
    server = subscribe(stream, broker, topic="plant/+/data")
    nested = [
        ("plant/a/data", json.dumps({"time": t, "air": {"temp": i}})) for i, t in enumerate(TIMES)
    ]
    lines = [
        ("plant/b/data", f"power watts={i}i {1704067200 + 60 * i}000000000") for i in range(20)
    ]
    bare = [("plant/c/data", "21.5"), ("plant/c/other", "1")]
    publish(
        broker,
        [*nested, ("plant/a/data", '{"time": '), *lines, ("plant/b/data", "{\x00\x01"), *bare],
    )
    counts = server.reach("messages_total", 43)
    until(lambda: len(listed(server)) >= 2)
    assert (counts["malformed_total"], server.reach("series", 3)["samples_total"]) == (2, 41)
    assert {(name[:12], target) for name, target in listed(server)} == {
        ("plant/a/data", "air.temp"),
        ("plant/b/data", "watts"),
    }
    assert server.stop() == 0 and server.said.count("counted and skipped") == 1


def test_sensors_with_many_different_keys_do_not_crowd_each_other_out(stream, broker):
    server = subscribe(stream, broker)
    readings = [{f"m{i}_{k}": k for k in range(600)} for i in range(12)]
    publish(broker, [(f"plant/{i}", json.dumps(reading)) for i, reading in enumerate(readings)])
    assert server.reach("messages_total", 12)["malformed_total"] == 0
    assert server.reach("samples_total", 12)["series"] == 12


def test_undated_retained_messages_and_our_own_are_skipped(stream, broker):
    publish(
        broker,
        [("old/bare", "5"), dated("old/dated")[0], ("pythia/forecasts/x/y", '{"a": 1}')],
        retain=True,
    )
    with Client(broker.port, "out/forecasts/#") as listener:
        server = subscribe(stream, broker, "-o", f"{broker.url}/out", topic="#")
        publish(broker, dated("new"))
        listener.receive()
    counts = settle(server, broker)
    assert (counts["samples_total"], counts["malformed_total"]) == (21, 1)
    assert counts["messages_ignored_total"] >= 2 and "plant/last" in server.hear(".*and skipped")


def test_results_equal_those_of_a_file(stream, broker, forecast, tmp_path):
    rows = "id,time,value\n" + "".join(
        f"a+b/#,{t},{v}\n" for t, v in zip(TIMES, wave(20), strict=True)
    )
    options = ["--horizon", 4, "--raw", "--quantiles", 0.9]
    with Client(broker.port, "site/#") as listener:
        server = stream(
            "-", *options, "-o", f"{broker.url}/site", "--retain", "--alert", "q0.9>-1000"
        )
        server.process.stdin.write(rows)
        server.process.stdin.close()
        assert server.stop(None) == 0
        topic, alert = listener.receive()
    assert (topic, json.loads(alert)["state"]) == ("site/alerts/a%2Bb/%23/value", "raised")
    words = [
        "mosquitto_sub",
        "-h",
        "127.0.0.1",
        "-p",
        str(broker.port),
        "-t",
        "site/#",
        "-C",
        "1",
        "-W",
        "60",
    ]
    kept = json.loads(subprocess.check_output(words))
    expected = [
        json.loads(line)
        for line in forecast("-", *options, "--format=jsonl", input=rows).stdout.splitlines()
    ]
    assert (kept["id"], kept["origin"]) == ("a+b/#", TIMES[-1])
    assert kept["timestamps"] == [row["timestamp"] for row in expected]
    assert kept["q0.9"] == pytest.approx([row["q0.9"] for row in expected], rel=1e-6)


def test_records_are_published_in_the_format_asked_for(stream, broker):
    with Client(broker.port, "pythia/#") as listener:
        server = subscribe(
            stream, broker, "-o", broker.url, "--records=anomalies", "--format=influx"
        )
        publish(broker, dated("plant/a")[:-1])
        await_forecast(server, "plant/a", TIMES[-2])
        publish(broker, dated("plant/a")[-1:])
        topic, line = listener.receive()
    assert topic == "pythia/anomalies/plant/a/value" and line.startswith("anomaly,id=plant/a,")


def test_a_huge_message_does_not_stop_the_rest(stream, broker):
    server = subscribe(stream, broker)
    publish(broker, [("plant/a", "1" * (2 << 20)), ("plant/b", "{" * 900_000), *dated("plant/c")])
    assert server.reach("messages_total", 21)["malformed_total"] == 1 and server.stop() == 0


def test_shards_split_the_sensors(stream, broker):
    workers = [subscribe(stream, broker, "--shard", f"{i}/2") for i in range(2)]
    publish(broker, [message for i in range(12) for message in dated(f"plant/{i}")])
    until(lambda: sum(len(listed(worker)) for worker in workers) >= 12)
    first, second = map(listed, workers)
    assert first and second and len(first | second) == len(first) + len(second) == 12


def test_a_password_is_used_and_never_shown(stream, start_broker, model, tmp_path):
    secret = "s3/c:r@t#"
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "ann", secret], check=True)
    place = f"127.0.0.1:{start_broker(f'password_file {tmp_path}/users').port}"
    server = stream(f"mqtt://ann:{secret}@{place}/#", "-o", f"mqtt://ann:{secret}@{place}")
    server.hear("subscribed")
    shown = [fetch(server.url + path).decode() for path in ("api/status", "metrics")]
    printed = pythia(
        "stream",
        f"mqtt://ann:{secret}@{place}/#",
        "-o",
        f"mqtts://bob:{secret}@{place}",
        "--print-pipeline",
    )
    assert f"mqtt://ann@{place}/#" in printed.stdout and "PYTHIA_MQTT_PASSWORD" in printed.stderr
    wrong = pythia(
        "stream",
        f"mqtt://ann@{place}/#",
        "--model",
        model,
        env={"PYTHIA_MQTT_PASSWORD": secret + "x"},
    )
    assert_refused(wrong, place, "password")
    for source in (
        f"mqt://ann:{secret}@{place}",
        f"mqtt://ann:{secret}@127.0.0.1:x",
        f"mqtt://ann:{secret}%@{place}",
    ):
        done = pythia("stream", source, "--model", model)
        assert_refused(done, "ann@", status=2)
        shown.append(done.stderr)
    shown += [server.said, printed.stdout.replace(str(BUILD), ""), printed.stderr, wrong.stderr]
    assert "s3" not in "".join(shown)


def test_tls_checks_the_broker_and_reconnects(stream, start_broker, model, tmp_path):
    for name in ("127.0.0.1", "127.0.0.2"):
        words = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:{name}"
        subprocess.run(
            [*words.split(), "-keyout", f"{name}.key", "-out", name],
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )
    secure, right, other = free_port(), tmp_path / "127.0.0.1", tmp_path / "127.0.0.2"
    misnamed = free_port()
    settings = f"allow_anonymous true\nlistener {secure} 127.0.0.1\ncertfile {right}\nkeyfile {right}.key\n"
    settings += f"cafile {other}\nrequire_certificate true\nlistener {misnamed} 127.0.0.1\ncertfile {other}\nkeyfile {other}.key"
    broker = start_broker(settings)
    own = ["--certificate", other, "--key", f"{other}.key"]
    for url, words in [
        (f"mqtts://127.0.0.1:{secure}", own),
        (f"mqtts://127.0.0.1:{misnamed}", ["--ca-file", other]),
        (f"mqtt://127.0.0.1:{secure}", []),
    ]:
        assert_refused(pythia("stream", url, "--model", model, *words), "TLS")
    system = os.environ | {"SSL_CERT_FILE": str(right)}
    stream(f"mqtts://127.0.0.1:{secure}/none", *own, env=system).hear("subscribed")
    server = stream(f"mqtts://127.0.0.1:{secure}/plant/#", "--ca-file", right, *own)
    server.hear("subscribed")
    broker.stop()
    publish(start_broker(settings, port=broker.port), dated("plant/a"))
    assert server.reach("samples_total", 20)["disconnections_total"] == 1


def test_an_absent_broker_or_a_bad_topic_is_an_error(model):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert_refused(pythia("stream", f"mqtt://{place}/a", "--model", model), place, "refused")
        for topic, words in (("a/#/b", "no MQTT topic"), ("$share/g/a", "--shard")):
            assert_refused(
                pythia("stream", f"mqtt://{place}/{topic}", "--model", model), words, status=2
            )


class Relay:
    """Passes connections on to a broker. With `old`, it turns MQTT 5 away as a 3.1.1 broker does."""

    def __init__(self, broker, old=False):
        self.server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self.server.getsockname()[1]}"
        self.port, self.old, self.hellos, self.deaf = broker.port, old, {}, set()
        threading.Thread(target=self.accept, daemon=True).start()

    def go_deaf(self):
        """What the present clients say from now on is lost."""
        self.deaf = set(self.hellos)

    def accept(self):
        while True:
            client = self.server.accept()[0]
            hello = client.recv(4096)
            if not hello or (self.old and b"MQTT\x05" in hello):
                client.sendall(b"\x20\x02\x00\x01" if hello else b"")
                client.close()
                continue
            broker = socket.create_connection(("127.0.0.1", self.port))
            broker.sendall(hello)
            self.hellos[client] = hello
            for ends in ((client, broker), (broker, client)):
                threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def copy(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(b"" if source in self.deaf else data)
            sink.shutdown(socket.SHUT_WR)


def bare(count):
    """Equal and undated, so that nothing but the protocol tells a repeat from a new one."""
    return [(f"plant/{i % 50}", "1") for i in range(count)]


def assert_stored(server, broker, count):
    settle(server, broker)
    assert server.reach("samples_stored_total", count)["samples_stored_total"] == count


@pytest.mark.parametrize("old, count", [(False, 300), (True, 20_000)])
def test_what_was_journalled_but_not_acknowledged_counts_once(
    stream, start_broker, tmp_path, old, count
):
    broker = start_broker("allow_anonymous true\nmax_inflight_messages 0")
    relay = Relay(broker, old)
    server = subscribe(stream, relay, "--freq=1s", "--state", tmp_path / "state")
    relay.go_deaf()
    publish(broker, bare(count))
    server.reach("messages_total", count)
    server.stop(signal.SIGKILL)
    publish(broker, bare(200))
    server = subscribe(stream, relay, "--freq=1s", "--state", tmp_path / "state")
    assert_stored(server, broker, count + 200)
    assert server.metrics()["messages_repeated_total"] == count


def test_an_old_broker_keeps_a_session_until_the_stream_stops(stream, broker):
    relay = Relay(broker, old=True)
    server = subscribe(stream, relay, "--freq=1s")
    ((link, hello),) = relay.hellos.items()
    relay.go_deaf()
    publish(broker, bare(5))
    server.reach("messages_total", 5)
    link.shutdown(socket.SHUT_RDWR)
    server.hear(".*is back")
    settle(server, broker)
    assert server.metrics()["messages_repeated_total"] == 5  # only a session would send them again
    assert server.stop() == 0
    with socket.create_connection(("127.0.0.1", broker.port)) as link:
        link.sendall(hello)
        assert link.recv(4, socket.MSG_WAITALL) == b"\x20\x02\x00\x00"  # no session is present


def test_results_that_were_not_acknowledged_are_sent_again(stream, broker):
    relay = Relay(broker)
    with Client(broker.port, "pythia/#") as listener:
        server = subscribe(stream, broker, "-o", relay.url)
        relay.go_deaf()
        publish(broker, dated("plant/a"))
        await_forecast(server, "plant/a", TIMES[-1])
        for link in relay.deaf:
            link.shutdown(socket.SHUT_RDWR)
        while json.loads(listener.receive()[1])["origin"] != TIMES[-1]:
            continue
    assert server.stop() == 0


def test_no_sample_is_lost_to_restarts_under_load(stream, start_broker, tmp_path):
    broker, sent = start_broker(), 0
    words = ["--state", tmp_path / "state", "-o", f"{broker.url}/out"]
    server = subscribe(stream, broker, *words)
    for how in (signal.SIGKILL, signal.SIGTERM, "broker", signal.SIGKILL):
        publish(broker, bare(3000))
        if how == "broker":
            broker.stop()
            server.hear("lost the broker", 2)
            assert not server.is_healthy()
            broker = start_broker(port=broker.port)
        else:
            assert server.stop(how) == (0 if how == signal.SIGTERM else -how)
        publish(broker, bare(1500))
        sent += 4500
        if how == "broker":
            server.hear("is back", 2)
        else:
            server = subscribe(stream, broker, *words)
    assert_stored(server, broker, sent)


def test_a_locked_or_full_state_folder_is_an_error_that_loses_nothing(
    stream, broker, model, tmp_path
):
    state = tmp_path / "state"
    server = subscribe(stream, broker, "--state", state)
    assert_refused(
        pythia("stream", f"{broker.url}/plant/#", "--model", model, "--state", state),
        state,
        "locked",
    )
    publish(broker, dated("plant/first"))
    await_forecast(server, "plant/first", TIMES[-1])
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
    publish(broker, bare(3000))
    assert server.stop(None) == 1 and str(state) in server.said.splitlines()[-1]
    assert_stored(subscribe(stream, broker, "--state", state), broker, 3020)
