"""A broker and a `pythia stream` on loopback, for the stream's benchmark and its tests."""

import atexit
import contextlib
import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

ROOT = Path(__file__).parents[2]
PYTHIA = Path(os.environ.get("PYTHIA_BUILD", ROOT / "build")).resolve() / "pythia"
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
PATIENCE = 180

T = TypeVar("T")


def until(condition: Callable[[], T], what: Callable[[], object] = str) -> T:
    """The first true value of `condition`. `what` explains a wait that is given up."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(what())
        time.sleep(0.02)
    return value


def free_port() -> int:
    """It stays bound, so nobody else is given it, but a server that names it may listen there."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    atexit.register(holder.close)
    return int(holder.getsockname()[1])


def fetch(request: str | urllib.request.Request) -> bytes:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=PATIENCE) as reply:
        return bytes(reply.read())


class Process:
    """A program whose standard error is collected, and which is killed on leaving a `with`."""

    def __init__(self, words: Sequence[object], **options: Any) -> None:
        self.process = subprocess.Popen(
            [str(word) for word in words], stderr=subprocess.PIPE, text=True, **options
        )
        self.said = ""
        self.listener = threading.Thread(target=self.listen)
        self.listener.start()

    def listen(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in lines:
                self.said += line

    def hear(self, pattern: str, times: int = 1) -> Any:
        """Waits until it has said this so many times, and gives the last match."""
        until(
            lambda: len(re.findall(pattern, self.said)) >= times or not self.listener.is_alive(),
            lambda: self.said,
        )
        found = re.findall(pattern, self.said)
        assert len(found) >= times, self.said
        return found[-1]

    def stop(self, how: int | None = signal.SIGTERM) -> int:
        """Sends a signal, unless that is None, and gives the exit status."""
        if how:
            self.process.send_signal(how)
        status = self.process.wait(PATIENCE)
        self.listener.join()
        return status

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)
        if self.process.stdin:
            self.process.stdin.close()


class Broker(Process):
    """Mosquitto with the settings that we ship, then `settings`. Its files go in `folder`."""

    def __init__(self, folder: Path, settings: str = "allow_anonymous true", port: int = 0) -> None:
        self.port = port or free_port()
        own = f"user {getpass.getuser()}\npersistence_location {folder}/\n"
        own += f"listener {self.port} 127.0.0.1\n{settings}\n"
        config = folder / "mosquitto.conf"
        config.write_text((ROOT / "examples" / "mosquitto.conf").read_text() + own)
        super().__init__([MOSQUITTO, "-c", config])
        self.hear("running")
        self.url = f"mqtt://127.0.0.1:{self.port}"


class Stream(Process):
    """`pythia stream`, serving on a free port."""

    def __init__(self, *words: object, **options: Any) -> None:
        super().__init__([PYTHIA, "stream", *words, "--serve", "127.0.0.1:0"], **options)
        self.url = str(self.hear(r"page is at (\S+)"))

    def is_healthy(self) -> bool:
        with contextlib.suppress(urllib.error.HTTPError):
            return fetch(f"{self.url}healthz") == b"ok\n"
        return False

    def metrics(self) -> dict[str, float]:
        text = fetch(f"{self.url}metrics").decode()
        return {name: float(value) for name, value in re.findall(r"(?m)^pythia_(\w+) (.+)", text)}

    def reach(self, name: str, least: float) -> dict[str, float]:
        """The metrics, once that one is at least so high."""
        until(lambda: self.metrics().get(name, 0) >= least, lambda: (self.metrics(), self.said))
        return self.metrics()


def packet(kind: int, body: bytes) -> bytes:
    head, size = bytearray([kind]), len(body)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + body


def field(text: str) -> bytes:
    return len(text.encode()).to_bytes(2, "big") + text.encode()


class Client:
    """Just enough MQTT 3.1.1 to publish tens of thousands of messages a second from Python."""

    def __init__(self, port: int, subscription: str | None = None) -> None:
        self.link = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.link.makefile("rb")
        self.link.sendall(packet(0x10, field("MQTT") + b"\x04\x02\x00\x00" + field("")))
        assert self.input.read(4) == b"\x20\x02\x00\x00"
        if subscription:
            self.link.sendall(packet(0x82, b"\x00\x01" + field(subscription) + b"\x00"))
            assert self.input.read(5) == b"\x90\x03\x00\x01\x00"

    def publish(self, messages: Sequence[tuple[str, str]], retain: bool = False) -> None:
        """Sends topics and payloads with QoS 1, and waits until all are acknowledged."""
        self.link.sendall(
            b"".join(
                packet(0x32 | retain, field(topic) + (i + 1).to_bytes(2, "big") + payload.encode())
                for i, (topic, payload) in enumerate(messages)
            )
        )
        assert self.input.read(4 * len(messages))[::4] == b"\x40" * len(messages)

    def receive(self) -> tuple[str, str]:
        _, size, shift = self.input.read(1), 0, 0
        while (digit := self.input.read(1)[0]) > 127:
            size, shift = size | (digit & 127) << shift, shift + 7
        body = self.input.read(size | digit << shift)
        end = 2 + int.from_bytes(body[:2], "big")
        return body[2:end].decode(), body[end:].decode()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.input.close()
        self.link.close()
