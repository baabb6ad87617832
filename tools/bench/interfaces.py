"""Forecasts per CPU-second through each interface, against the model alone.

python3 -m tools.bench.interfaces

Each figure counts the CPU time of our process only. For a command that includes starting it and
loading the model.
"""

import argparse
import statistics
import subprocess
import tempfile
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.bench.rig import PYTHIA, Broker, Client, Stream, fetch, until
from tools.bench.streaming import Plant, batch_figure, children_cpu, start
from tools.bench.timing import HORIZON, spread

CONTEXT = 512
SHAPE = [f"--context={CONTEXT}", f"--horizon={HORIZON}"]

# A request's body may hold 16 MiB.
REQUEST_SERIES = 500


def through_shell(line: str, series: int) -> float:
    before = children_cpu()
    output = subprocess.check_output(line, shell=True)
    assert output.count(b"\n") == 1 + series * HORIZON
    return series / (children_cpu() - before)


def forecast_line(folder: Path, series: int) -> str:
    file = Plant(series, 1000, CONTEXT).write_history(folder / f"{series}.csv")
    return f"'{PYTHIA}' forecast '{file}' -q {' '.join(SHAPE)}"


def launch_line(forecast: str) -> str:
    return subprocess.check_output(f"{forecast} --print-pipeline", shell=True, text=True)


def through_mqtt(folder: Path, series: int) -> float:
    """One new sample for each sensor, and every forecast received from the broker."""
    plant = Plant(series, 1000, CONTEXT)
    with (
        Broker(folder) as broker,
        Client(broker.port, "results/forecasts/#") as listener,
        Client(broker.port) as sensors,
        start(folder, broker, plant, SHAPE) as stream,
    ):
        for _ in range(series):
            listener.receive()
        before = stream.metrics()["cpu_seconds_total"]
        sensors.publish(list(plant.messages(0, series)))
        for _ in range(series):
            listener.receive()
        return series / (stream.metrics()["cpu_seconds_total"] - before)


def through_http(folder: Path) -> float:
    body = Plant(REQUEST_SERIES, 1000, CONTEXT).write_history(folder / "body.csv").read_bytes()
    with Stream("-", stdin=subprocess.PIPE) as stream:
        until(stream.is_healthy)
        before = stream.metrics()["cpu_seconds_total"]
        url = f"{stream.url}forecast?context={CONTEXT}&horizon={HORIZON}"
        assert fetch(urllib.request.Request(url, body)).count(b"\n") == 1 + REQUEST_SERIES * HORIZON
        return REQUEST_SERIES / (stream.metrics()["cpu_seconds_total"] - before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, series = Path(name), args.series
        line = forecast_line(folder, series)
        ways: dict[str, Callable[[], float]] = {
            "`pythia forecast`": partial(through_shell, line, series),
            "`gst-launch-1.0`": partial(through_shell, launch_line(line), series),
            "MQTT": partial(through_mqtt, folder, series),
            "HTTP": partial(through_http, folder),
        }
        shares: dict[str, list[float]] = {way: [] for way in ways}
        bare = batch_figure(folder, SHAPE, 6)
        for way, measure in list(ways.items()) * args.rounds:
            rate, before = measure(), bare
            bare = batch_figure(folder, SHAPE, 6)
            shares[way].append(rate / statistics.mean([before, bare]))
        print(f"The model alone makes {bare:.0f} forecasts a CPU-second.")
        print("| interface | share of that (range) |\n|---|---|")
        for way, each in shares.items():
            print(f"| {way} | {spread(each)} |")
        print("| series | CPU seconds of `pythia forecast` |\n|---|---|")
        for count in (series // 4, series, 4 * series):
            print(f"| {count} | {count / through_shell(forecast_line(folder, count), count):.1f} |")


if __name__ == "__main__":
    main()
