"""Measures `pythia stream` through a real broker: one sensor's latency, then many sensors' load.

python3 -m tools.bench.streaming --seconds 600
"""

import argparse
import json
import math
import random
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tools.bench.rig import PYTHIA, Broker, Client, Stream

TICK = 0.01
BATCH = 32
REPORTS = 10
WARM_UPS = 5
NOISE = random.Random(0)
SIGNAL = [
    f"{20 + 5 * math.sin(t * math.tau / 48) + 2 * math.sin(t / 37) + NOISE.gauss(0, 0.7):.2f}"
    for t in range(100_003)
]


class Plant:
    """Sensors that report in turn, after `context` steps of history that end about now."""

    def __init__(self, sensors: int, step_ms: int, context: int) -> None:
        self.topics = [f"plant/line{i // 100}/sensor{i % 100}" for i in range(sensors)]
        self.step_ms, self.context = step_ms, context
        self.start = (int(time.time() * 1000) // step_ms - context) * step_ms

    def sample(self, sensor: int, step: int) -> tuple[int, str]:
        return self.start + step * self.step_ms, SIGNAL[(7919 * sensor + step) % len(SIGNAL)]

    def write_history(self, path: Path) -> Path:
        with open(path, "w") as file:
            file.write("id,time,value\n")
            for i, topic in enumerate(self.topics):
                rows = (self.sample(i, step) for step in range(self.context))
                file.writelines(f"{topic},{when},{value}\n" for when, value in rows)
        return path

    def messages(self, first: int, end: int) -> Iterator[tuple[str, str]]:
        for number in range(first, end):
            step, sensor = divmod(number, len(self.topics))
            when, value = self.sample(sensor, self.context + step)
            yield self.topics[sensor], f'{{"time":{when},"value":{value}}}'


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def bench(folder: Path, shape: list[str], series: int, repeats: int) -> tuple[float, float]:
    """The median milliseconds of a batch in `pythia bench`, and the CPU seconds of the process."""
    file = Plant(1, 1000, 30_000).write_history(folder / "long.csv")
    words = [str(PYTHIA), "bench", str(file), "--json", f"--series={series}", *shape]
    before = children_cpu()
    result = json.loads(subprocess.check_output([*words, f"--repeats={repeats}"]))
    return result["milliseconds"], children_cpu() - before


def batch_figure(folder: Path, shape: list[str], repeats: int) -> float:
    """Forecasts per CPU-second of the model alone, from two runs so that loading cancels."""
    bench(folder, shape, BATCH, 1)
    short, long = (bench(folder, shape, BATCH, count)[1] for count in (1, 1 + repeats))
    return BATCH * repeats / (long - short)


def start(folder: Path, broker: Broker, plant: Plant, words: list[str]) -> Stream:
    history = plant.write_history(folder / "history.csv")
    results = f"{broker.url}/results"
    stream = Stream(f"{broker.url}/plant/#", "-o", results, "--history", history, *words)
    stream.hear("subscribed")
    return stream


def measure_latency(
    folder: Path, args: argparse.Namespace, words: list[str]
) -> list[tuple[float, float]]:
    """Milliseconds from sending each sample to getting its forecast, and those in the model."""
    plant, times = Plant(1, 100, args.context), []
    with (
        Broker(folder) as broker,
        Client(broker.port, "results/forecasts/#") as listener,
        Client(broker.port) as sensor,
        start(folder, broker, plant, words) as stream,
    ):
        listener.receive()
        for message in plant.messages(0, WARM_UPS + args.samples):
            before = stream.metrics()["model_seconds_total"]
            time.sleep(2 * TICK)
            sent = time.perf_counter()
            sensor.publish([message])
            listener.receive()
            whole = time.perf_counter() - sent
            times.append((1000 * whole, 1000 * (stream.metrics()["model_seconds_total"] - before)))
    return times[WARM_UPS:]


def p99(times: list[float]) -> float:
    return sorted(times)[math.ceil(0.99 * len(times)) - 1]


def report_latency(folder: Path, args: argparse.Namespace, shape: list[str]) -> None:
    own = bench(folder, shape, 1, 101)[0]
    print(f"One sensor, {args.samples} samples. The model alone takes a median of {own:.1f} ms.")
    for name, more in (("without --state", []), ("with --state", [f"--state={folder}/one"])):
        times = measure_latency(folder, args, shape + more)
        parts = {
            "sample to forecast": [whole for whole, _ in times],
            "in the model": [inside for _, inside in times],
            "outside it": [whole - inside for whole, inside in times],
        }
        whole = p99(parts["sample to forecast"])
        print(f"  {name}: p99 is {whole / own:.2f} times that (aim: under 1.5),", end=" ")
        print(f"and {whole / p99(parts['in the model']):.2f} times the model's p99 meanwhile")
        for part, values in parts.items():
            print(f"    {part}: median {statistics.median(values):.1f}, p99 {p99(values):.1f} ms")


def publish_for(
    args: argparse.Namespace, plant: Plant, port: int, stream: Stream
) -> list[dict[str, float]]:
    """The metrics at the start and after each tenth of the run, with what was sent by then."""
    marks, sent, began = [stream.metrics() | {"sent": 0, "at": 0}], 0, time.monotonic()
    print("  seconds     sent  taken in  forecasts  behind, s  resident MB")
    with Client(port) as client:
        while len(marks) <= REPORTS:
            time.sleep(TICK)
            due = min(int((time.monotonic() - began) * args.rate), sent + 4000)
            client.publish(list(plant.messages(sent, due)))
            sent, now = due, time.monotonic() - began
            if now >= args.seconds * len(marks) / REPORTS:
                marks.append(mark := stream.metrics() | {"sent": sent, "at": now})
                taken = mark["samples_total"] - marks[0]["samples_total"]
                print(f"{now:9.0f}{sent:9}{taken:10.0f}{mark['forecasts_total']:11.0f}", end="")
                print(f"{mark['lag_seconds']:11.1f}{mark['resident_memory_bytes'] / 1e6:13.1f}")
    return marks


def report_load(folder: Path, args: argparse.Namespace, shape: list[str]) -> None:
    batches = [batch_figure(folder, shape, args.repeats)]
    plant = Plant(args.sensors, 1000 * args.sensors // args.rate, args.context)
    print(
        f"{args.sensors} sensors, {args.rate} samples a second, with --state, --serve and -o mqtt://"
    )
    with (
        Broker(folder) as broker,
        start(folder, broker, plant, [*shape, f"--state={folder}/many"]) as stream,
    ):
        stream.reach("forecasts_total", 1)
        marks = publish_for(args, plant, broker.port, stream)
        first, middle, last = marks[0], marks[REPORTS // 2], marks[-1]
        try:
            end = stream.reach("messages_total", last["sent"])
        except TimeoutError:
            end = stream.metrics()
        status = stream.stop()
    batches.append(batch_figure(folder, shape, args.repeats))
    batch = statistics.mean(batches)
    print(f"  batches before and after: {batches[0]:.1f} and {batches[1]:.1f} a CPU-second")
    forecasts, cpu = (last[name] - first[name] for name in ("forecasts_total", "cpu_seconds_total"))
    lost = last["sent"] - (end["samples_total"] - first["samples_total"])
    before, after = (mark["resident_memory_bytes"] / 1e6 for mark in (middle, last))
    print(f"  sent {last['sent']:.0f} samples in {last['at']:.1f} s; lost {lost:.0f}")
    print(
        f"  memory: {before:.1f} MB halfway, {after:.1f} MB at the end ({after / before - 1:+.1%})"
    )
    print(f"  {forecasts / last['at']:.1f} forecasts a second on {cpu / last['at']:.2f} cores")
    print(
        f"  forecasts per CPU-second: {forecasts / cpu:.1f}, against {batch:.1f} in batches", end=""
    )
    print(f" = {forecasts / cpu / batch:.0%} (aim: 80% or more)")
    print(f"  exit status after SIGTERM: {status}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="of the load; 0 skips it")
    parser.add_argument("--samples", type=int, default=300, help="for the latency; 0 skips it")
    parser.add_argument("--sensors", type=int, default=10_000)
    parser.add_argument("--rate", type=int, default=20_000, help="samples a second, in all")
    parser.add_argument("--repeats", type=int, default=30, help="batches for the batch figure")
    parser.add_argument("--model", default="amazon/chronos-2")
    parser.add_argument("--precision", default="f32")
    parser.add_argument("--context", type=int, default=512)
    parser.add_argument("--horizon", type=int, default=64)
    args = parser.parse_args()
    shape = [
        f"--{name}={getattr(args, name)}" for name in ("model", "precision", "context", "horizon")
    ]
    print(*shape)
    with tempfile.TemporaryDirectory() as folder:
        if args.samples:
            report_latency(Path(folder), args, shape)
        if args.seconds:
            report_load(Path(folder), args, shape)


if __name__ == "__main__":
    main()
