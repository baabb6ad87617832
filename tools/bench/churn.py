"""Watches the memory of `pythia stream` under endless new ids, ever-changing batch shapes, stalled
browsers and hot swaps.

python3 -m tools.bench.churn --model FOLDER
"""

import argparse
import contextlib
import random
import signal
import socket
import tempfile
import urllib.parse
from pathlib import Path

from tools.bench.rig import Broker, Client, Stream

REPORTS = 10
GROUP = 50
STALLED = 200


def life(number: int, choices: random.Random) -> list[tuple[str, str]]:
    """All that one sensor ever sends, with its own step, length and columns."""
    step, columns = choices.choice([60, 900, 3600, 86400]), choices.randint(1, 3)
    return [
        (
            f"plant/{number}",
            "m "
            + ",".join(f"c{c}={choices.random():.2f}" for c in range(columns))
            + f" {1700000000 + step * t}000000000",
        )
        for t in range(choices.randint(16, 60))
    ]


def stall(server: Stream, stack: contextlib.ExitStack) -> None:
    """Connections that ask for much and read nothing."""
    port = urllib.parse.urlsplit(server.url).port
    for _ in range(STALLED):
        link = stack.enter_context(socket.socket())
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        link.connect(("127.0.0.1", port))
        link.sendall(b"GET /api/list?limit=100 HTTP/1.1\r\nHost: localhost\r\n\r\n" * 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="amazon/chronos-2")
    parser.add_argument("--ids", type=int, default=40_000)
    parser.add_argument("--memory", type=int, default=16, help="MiB, as for `pythia stream`")
    args = parser.parse_args()
    choices, sent = random.Random(0), 0
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
        words = [f"--model={args.model}", f"--memory={args.memory}", f"--state={folder}/state"]
        with (
            Stream(f"{broker.url}/plant/#", "-o", broker.url, *words) as stream,
            Client(broker.port) as client,
        ):
            stream.hear("subscribed")
            print("      ids     kept  forecasts  resident MB  state MB")
            for report in range(1, REPORTS + 1):
                with contextlib.ExitStack() as stalled:
                    stall(stream, stalled)
                    stream.process.send_signal(signal.SIGHUP)
                    for first in range(
                        args.ids * (report - 1) // REPORTS, args.ids * report // REPORTS, GROUP
                    ):
                        messages = [m for i in range(GROUP) for m in life(first + i, choices)]
                        client.publish(messages)
                        sent += len(messages)
                        stream.reach("messages_total", sent - 20_000)
                    stream.hear("switched to", report)
                    now = stream.reach("messages_total", sent)
                state = sum(file.stat().st_size for file in Path(folder, "state").iterdir())
                print(
                    f"{first + GROUP:9}{now['series']:9.0f}{now['forecasts_total']:11.0f}", end=""
                )
                print(f"{now['resident_memory_bytes'] / 1e6:13.1f}{state / 1e6:10.1f}")


if __name__ == "__main__":
    main()
