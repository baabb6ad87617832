"""Checks the steps that the files of a folder of real exports are put on, against pandas.

    python -m tools.bench.wild ../shared/data/wild

Every step after the first value is read back as the outcome of a one-step forecast.
"""

import io
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

PLUGINS = Path(__file__).parents[2] / "build" / "plugins"


def held(series: pd.Series, step: str) -> pd.Series:
    """The mean over time of readings that last until the next, up to the last one."""
    series = series.sort_index()
    edges = pd.date_range(series.index[0].ceil(step), series.index[-1], freq=step)
    levels = series.reindex(series.index.union(edges)).ffill()
    seconds = levels.index.to_series().diff().shift(-1).dt.total_seconds()
    return (levels * seconds).resample(step).sum() / seconds.resample(step).sum()


def expect(folder: Path) -> dict[str, tuple[str, pd.Series]]:
    """For each file, properties of serieswindow and the steps of its first series."""

    def read(
        name: str, time: str, value: str, form: str | None = None, **options: Any
    ) -> pd.Series:
        rows = pd.read_csv(folder / name, **options)
        return rows[value].set_axis(pd.to_datetime(rows[time], format=form))

    grafana = read("grafana_series_as_rows.csv", "Time", "Value", sep=";", nrows=1501)
    hobo = read(
        "hobo_rh_logger.csv",
        "t",
        "v",
        "%m/%d/%y %I:%M:%S %p",
        skiprows=2,
        names=["t", "v"],
        usecols=[1, 2],
    )
    smard = read("smard_semicolon_dst.csv", "DateTime", "Residuallast [MWh]", sep=";", decimal=",")
    occupancy = read("occupancy_r_rownames.csv", "date", "Temperature")
    dollar = pd.read_csv(folder / "usdeur_epoch_ms.csv", index_col=0)["value"]
    wind = pd.read_csv(folder / "wind_day_per_row.csv", index_col=0).stack()
    quarters = pd.to_datetime([" ".join(pair) for pair in wind.index], dayfirst=True)
    pump = pd.read_json(folder / "sump_pump_events.jsonl", lines=True).set_index("timestamp")
    return {
        "grafana_series_as_rows.csv": ("", grafana.resample("1s").mean()),
        "hobo_rh_logger.csv": ("", hobo.dropna().tz_localize("-04:00")),
        "home_assistant_history.csv": (
            "",
            held(read("home_assistant_history.csv", "last_changed", "state"), "10s"),
        ),
        "influxdb_export.csv": ("", read("influxdb_export.csv", "_time", "_value").asfreq("2s")),
        "occupancy_r_rownames.csv": ("", occupancy.set_axis(occupancy.index.round("min"))),
        "smard_semicolon_dst.csv": ("timezone=Europe/Berlin target='Residuallast [MWh]'", smard),
        "sump_pump_events.jsonl": ("target=power", held(pump["power"], "2h")),
        "uk_flights_bom.csv": (
            "",
            read("uk_flights_bom.csv", "Date", "Number of flights", "%d/%m/%Y"),
        ),
        "us_gasoline_descending.csv": (
            "",
            read("us_gasoline_descending.csv", "Week", "Gasoline", "%m/%d/%Y").sort_index(),
        ),
        "usdeur_epoch_ms.csv": (
            "",
            dollar.set_axis(pd.to_datetime(dollar.index, unit="ms", utc=True)).asfreq("B"),
        ),
        "wind_day_per_row.csv": ("", wind.set_axis(quarters)),
    }


def find(path: Path, properties: str) -> pd.Series:
    line = f"""gst-launch-1.0 -q --gst-plugin-path='{PLUGINS}' filesrc location='{path}'
        ! seriesparse ! serieswindow {properties} outcomes=true horizon=1 context=30 windows=99999
        counters=none skip-empty=true ! forecastnaive quantiles=0.5 ! forecastformat ! fdsink"""
    text = subprocess.check_output(shlex.split(line), text=True)
    rows = pd.read_csv(io.StringIO(text))
    _, rows = next(iter(rows.groupby(["id", "target"], sort=False, dropna=False)))
    return rows["actual"].set_axis(pd.to_datetime(rows["timestamp"]))


def main() -> None:
    folder, wrong = Path(sys.argv[1]), 0
    for name, (properties, expected) in expect(folder).items():
        found, wanted = (
            find(folder / name, properties),
            expected.iloc[expected.notna().argmax() + 1 :],
        )
        same = list(found.index) == list(wanted.index) and np.allclose(
            found, wanted, rtol=1e-9, equal_nan=True
        )
        wrong += not same
        verdict = "equal" if same else f"DIFFER from {len(wanted)} with mean {wanted.mean():.6g}"
        print(f"{name}: {len(found)} steps with mean {found.mean():.6g}, {verdict}")
    sys.exit(wrong)


if __name__ == "__main__":
    main()
