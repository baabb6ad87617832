"""Real exports. Python reads each by a recipe of its own, and we must agree without one."""

import csv
import json
from datetime import UTC, datetime

import pytest

from tests.support.command import BUILD, rows_of, run

PROBE = BUILD / "tests" / "files" / "probe"
ISO = datetime.fromisoformat


def dated(form, suffix=""):
    return lambda text: datetime.strptime(text + suffix, form)


def column(time, value, parse=ISO, skip=1, separator=","):
    def read(lines):
        rows = [row for row in csv.reader(lines[skip:], delimiter=separator) if row]
        return [(parse(row[time]), row[value].replace(",", ".")) for row in rows]

    return read


def day_per_row(lines):
    clocks, *days = csv.reader(lines)
    parse = dated("%d/%m/%Y %H:%M:%S")
    return [(parse(f"{day[0]} {clocks[i]}"), day[i]) for day in days for i in range(1, 97)]


def json_lines(lines):
    return [(ISO(row["timestamp"]), row["power"]) for row in map(json.loads, lines)]


# For each file: the recipe, our column that it reads, and the first time to forecast.
FILES = {
    "grafana_series_as_rows.csv": (column(1, 2, separator=";"), 0, "2020-05-04T15:34:38+02:00"),
    "hobo_rh_logger.csv": (column(1, 2, dated("%m/%d/%y %I:%M:%S %p%z", "-0400"), skip=2), 1, "2016-07-31T10:50:13-04:00"),
    "home_assistant_history.csv": (column(2, 1), 0, "2025-09-17T19:30:00Z"),
    "influxdb_export.csv": (column(5, 6), 0, "2016-08-17T21:59:49Z"),
    "occupancy_r_rownames.csv": (column(1, 5), 3, "2015-02-04T09:31:00"),
    "smard_semicolon_dst.csv": (column(2, 10, separator=";"), 7, "2024-11-05T01:30:00"),
    "sump_pump_events.jsonl": (json_lines, 3, "2026-06-24T12:00:00+00:00"),
    "uk_flights_bom.csv": (column(0, 1, dated("%d/%m/%Y")), 0, "2022-01-24"),
    "us_gasoline_descending.csv": (column(0, 1, dated("%m/%d/%Y")), 0, "2021-05-07"),
    "usdeur_epoch_ms.csv": (column(0, 1, lambda text: datetime.fromtimestamp(int(text) / 1000, UTC)), 0, "2018-01-01T00:00:00Z"),
    "wind_day_per_row.csv": (day_per_row, 0, "2020-09-23T00:00:00"),
}  # fmt: skip


@pytest.mark.parametrize("name", FILES)
def test_a_real_file(data, forecast, name):
    path, (recipe, place, first) = data / "wild" / name, FILES[name]
    expected = recipe(path.read_text("utf-8-sig").splitlines())
    text = run([PROBE, path]).stdout
    rows = [[word for word in line.split() if word[0] != "["] for line in text.splitlines()[1:]]
    assert [ISO(row[0]) for row in rows] == [time for time, _ in expected]
    assert [None if row[1 + place] == "_" else float(row[1 + place]) for row in rows] == [
        None if value in ("", "null") else pytest.approx(float(value), rel=1e-14)
        for _, value in expected
    ]
    assert all(run([PROBE, path, size]).stdout == text for size in (1, 7, 4096))
    assert rows_of(forecast(path, "--horizon", 1))[0]["timestamp"] == first
