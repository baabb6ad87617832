"""The command on files as people save them, and at the limits."""

import gzip
import json
import resource
import struct
from datetime import date, timedelta

import pytest

from tests.support.command import STOCK, assert_refused, launch, pythia, rows_of
from tests.support.models import make_model
from tests.support.series import wave

DAYS = [date(2023, 12, 1) + timedelta(i) for i in range(66)]
SALES = [round(1500 + 100 * float(value), 2) for value in wave(66)]
PRICES = [1000.5 + i % 3 for i in range(66)]
ROWS = list(zip(DAYS, SALES, PRICES, strict=True))
PAST, AHEAD = ROWS[:62], ROWS[62:]


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


@pytest.fixture
def write(tmp_path):
    def write(name, lines, encoding="utf-8"):
        (tmp_path / name).write_bytes("\r\n".join(lines).encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def clean(write, forecast):
    past = write("clean.csv", ["date,Käse,price", *(f"{d},{s},{p}" for d, s, p in PAST)])
    ahead = write("ahead.csv", ["date,price", *(f"{d},{p}" for d, _, p in AHEAD)])
    done = forecast(past, "--future", ahead)
    assert len(rows_of(done)) == 4
    return done.stdout


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_options_and_the_order_of_dates_reach_the_future_file(forecast, write, clean, encoding):
    rows = (f"{d:%d/%m/%Y};{german(s)};{german(p)} €" for d, s, p in PAST)
    past = write("past.csv", ["Käseladen;;", "Date;Käse;price", *rows], encoding)
    rows = (f"{d:%d/%m/%Y}\t{german(p)} €\t" for d, _, p in AHEAD)
    ahead = write("future.csv", ["Plan", "DATE\tPrice\t", *rows], encoding)
    assert forecast(past, "--future", ahead, "--encoding", encoding).stdout == clean
    assert_refused(forecast(past), "past.csv:1", "--encoding")


def test_gzipped_json_lines(forecast, write, clean, tmp_path):
    records = (json.dumps({"date": str(d), "Käse": s, "price": p}) for d, s, p in PAST)
    (tmp_path / "past.gz").write_bytes(gzip.compress("\n".join(records).encode()))
    ahead = write("future", [json.dumps([{"price": p, "date": str(d)} for d, _, p in AHEAD])])
    assert forecast(tmp_path / "past.gz", "--future", ahead).stdout == clean


def test_a_time_column_without_a_name(forecast, write, clean, tmp_path):
    past = write("indexed.csv", [",Käse,price", *(f"{d},{s},{p}" for d, s, p in PAST)])
    assert forecast(past, "--future", tmp_path / "ahead.csv").stdout == clean


def test_a_pipe_waits_for_the_row_that_decides(forecast):
    text = "date,v\n" + "".join(f"{d:%d/%m/%Y},{s}\n" for d, s, _ in PAST)
    assert rows_of(forecast("-", input=text))[0]["timestamp"] == "2024-02-01"


def test_an_open_number_matters_only_in_a_column_that_is_used(forecast, write):
    path = write("f.csv", ["t;a;b", *(f"{i};{i % 5};{1 + i % 3}.250" for i in range(30))])
    assert_refused(forecast(path), 'f.csv:2: "1.250" in column "b"', "--decimal point")
    assert forecast(path, "--target", "a", "--covariates", "none").returncode == 0
    medians = [
        float(rows_of(forecast(path, "--target", "b", "--decimal", mark))[0]["q0.5"])
        for mark in ("point", "comma")
    ]
    assert medians[1] == pytest.approx(1000 * medians[0], rel=1e-4)


def test_any_size_of_buffer_gives_the_same_forecast(model, write):
    path = write(
        "f.csv", ["\ufeffTitle", "date;v", *(f'{d:%d.%m.%Y};"{german(s)}"' for d, s, _ in PAST)]
    )
    rest = f"! seriesparse ! serieswindow ! pythiaforecast model={model} ! forecastformat ! fdsink"
    outputs = {launch(f"filesrc location={path} blocksize={n} {rest}").stdout for n in (1, 7, 4096)}
    assert len(outputs) == 1 and ",2024-01-31,2024-02-01," in outputs.pop()


def cap_memory():
    """The sanitizers reserve terabytes, so they run without the cap."""
    if not STOCK:
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


PAST_A_LIMIT = {
    "line is longer than 16 MiB": lambda: "t,v\n1," + "9" * (17 << 20),
    "row is longer than 16 MiB": lambda: 't,v\n1,2\n2,"' + ("x" * 999 + "\n") * 17000,
    "more than 100000 columns": lambda: "t" + ",v" * 100_000 + "\n1,2\n",
    "limit of 1000000 series": lambda: "id,t,v\n" + "".join(f"{i},1,2\n" for i in range(1_000_001)),
    "nested more than 64 deep": lambda: '{"a":' * 100_000,
    "more than 1000 values": lambda: json.dumps({"a": [0] * 1001}),
    "limit of 1000 different keys": lambda: "".join(f'{{"k{i}": 1}}\n' for i in range(1001)),
    "longer than 1024 bytes": lambda: json.dumps({"k" * 1025: 1}),
    "together they pass the limit": lambda: (
        '{"k": 1}\n' * 70_000 + json.dumps(dict.fromkeys(range(999), 1))
    ),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_past_a_limit(forecast, write, limit):
    assert_refused(forecast(write("f", [PAST_A_LIMIT[limit]()]), preexec_fn=cap_memory), limit)


@pytest.mark.parametrize(
    "header",
    [b" " * (17 << 20) + b"{}", b'{"a":[' + b"0," * 2_000_000 + b"0]}", b'{"a":' * 65],
    ids=["bytes", "values", "depth"],
)
def test_a_checkpoint_header_past_a_limit(write, tmp_path, header):
    weights = make_model(tmp_path) / "model.safetensors"
    weights.write_bytes(struct.pack("<Q", len(header)) + header)
    done = pythia(
        "forecast", write("f", ["v", "1", "2"]), "--model", tmp_path, preexec_fn=cap_memory
    )
    assert_refused(done, "the header of", "past the limits")


def test_a_zone_name_that_is_not_ascii_is_refused(forecast, tmp_path):
    path = tmp_path / "zone.csv"
    path.write_text("time,v\n2024-01-01 01:00,1\n2024-01-01 02:00 Évora/Alto,2\n", encoding="utf-8")
    done = forecast(path)
    assert done.returncode == 1 and "Alto" in done.stderr
