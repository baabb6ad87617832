"""`pythia forecast`: its output, its defaults and its numerical promises."""

import gzip
import json
import shlex
import subprocess
import xml.dom.minidom

import numpy as np
import pytest

from tests.support.command import PYTHIA, ROOT, STOCK, pythia, rows_of, run, values_of
from tests.support.models import REAL
from tests.support.series import hours, stack, wave, write_csv

EXAMPLE = ROOT / "examples" / "load.csv"


@pytest.fixture
def table(tmp_path):
    """Writes columns to a file, adding hourly times unless there are some."""

    def write(name="data.csv", **columns):
        length = len(next(iter(columns.values())))
        timed = (
            {} if {"timestamp", "ds", "t", "_time"} & set(columns) else {"timestamp": hours(length)}
        )
        return write_csv(tmp_path / name, timed | columns)

    return write


def targets_of(done):
    return list(dict.fromkeys(row["target"] for row in rows_of(done)))


def test_a_file_needs_nothing_else(forecast, table):
    done = forecast(table(load=wave(200)))
    lines = done.stdout.splitlines()
    assert lines[0] == "id,target,origin,timestamp," + ",".join(f"q0.{k}" for k in range(1, 10))
    assert [line.split(",")[:4] for line in lines[1:]] == [
        ["", "load", hours(200)[-1], t] for t in hours(24, 200)
    ]
    assert done.stderr == "pythia: 200 rows, one every 1h; forecasting 24 steps of load\n"


@pytest.mark.parametrize(
    ("length", "words", "steps"), [(40, [], 10), (2, [], 1), (99, ["--horizon", "2d"], 48)]
)
def test_horizon(forecast, table, length, words, steps):
    assert len(rows_of(forecast(table(v=wave(length)), *words))) == steps


def test_context_is_the_papers_cap_or_a_duration(forecast, table):
    days = np.datetime64("2000-01-01") + np.arange(1500)
    path = table(timestamp=days, v=wave(1500))
    assert (
        forecast(path).stdout
        == forecast(path, "--context", 1440).stdout
        != forecast(path, "--context", 1500).stdout
    )
    assert forecast(path, "--context", "10w").stdout == forecast(path, "--context", 70).stdout


def test_a_long_duration_coarsens_the_grid(forecast, table):
    minutes = np.datetime64("2024-01-01T00:00:00") + 60 * np.arange(2000)
    fine = table(timestamp=minutes, v=wave(2000))
    coarse = table("coarse.csv", timestamp=minutes[::2], v=wave(2000).reshape(-1, 2).mean(1))
    assert forecast(fine, "--horizon", "1d").stdout == forecast(coarse, "--horizon", 720).stdout
    assert len(rows_of(forecast(fine, "--horizon", "1d", "--freq", "1min"))) == 1440


def test_absent_rows_are_missing_values_unless_rows_are_steps(forecast, table):
    kept = np.arange(100) % 10 != 3
    absent = table(timestamp=np.array(hours(100))[kept], v=wave(100)[kept])
    assert (
        forecast(absent).stdout
        == forecast(table("empty.csv", v=np.where(kept, wave(100), np.nan))).stdout
    )
    squeezed = forecast(table("squeezed.csv", v=wave(100)[kept]))
    assert (values_of(forecast(absent, "--freq", "rows")) == values_of(squeezed)).all()


def test_only_measurements_are_forecast(forecast, table):
    extras = {"row": range(1, 61), "site_id": wave(60, 5), "fixed": [7] * 60, "blank": [None] * 60}
    path = table(a=wave(60), b=wave(60, 1), shift=["day", "night"] * 30, **extras)
    assert targets_of(forecast(path)) == ["a", "b"]
    assert "of b; covariates a, shift\n" in forecast(path, "--target", "B").stderr
    assert targets_of(forecast(table(id=range(100, 160), v=wave(60)))) == ["v"]
    assert targets_of(forecast(table(v=range(60)))) == ["v"]


@pytest.mark.parametrize(
    ("header", "ids", "target"),
    [
        ("unique_id,ds,y,x", ["a", "b"], "y"),
        ("item_id,timestamp,v,#", ["a", "b"], "v"),
        ("_field,_time,_value,table", ["a", "b"], "_value"),
    ],
)
def test_usual_layouts(forecast, tmp_path, header, ids, target):
    columns = [["a"] * 30 + ["b"] * 30, hours(30) * 2, wave(60), wave(60, 1)]
    rows = rows_of(
        forecast(write_csv(tmp_path / "f.csv", dict(zip(header.split(","), columns, strict=True))))
    )
    assert sorted({(row["id"], row["target"]) for row in rows}) == [(name, target) for name in ids]


def test_several_ids_cannot_collide(forecast, table):
    path = table(
        timestamp=hours(20) * 2,
        p=["a/b"] * 20 + ["a"] * 20,
        q=["c"] * 20 + ["b/c"] * 20,
        v=wave(40),
    )
    assert {row["id"] for row in rows_of(forecast(path, "--id", "p,q"))} == {r"a\/b/c", r"a/b\/c"}


def test_the_future_comes_from_trailing_rows_or_a_file(forecast, table):
    y, x = wave(110), wave(110, 1)
    trailing = forecast(table(y=[*y[:100], *[None] * 10], x=x), "--known", "x")
    history = table("history.csv", id=[""] * 100, y=y[:100], x=x[:100])
    assert len(rows_of(trailing)) == 10
    for future in (table("f.csv", timestamp=hours(10, 100), x=x[100:]), table("all.csv", x=x, y=y)):
        for freq in ("auto", "rows"):
            assert (
                forecast(history, "--target", "y", "--future", future, "--freq", freq).stdout
                == trailing.stdout
            )
    plain = forecast(history, "--target", "y", "--horizon", 10).stdout
    assert plain != trailing.stdout
    assert (
        forecast(
            history, "--target", "y", "--horizon", 10, "--future", table("none.csv", x=[])
        ).stdout
        == plain
    )


def test_quantiles_are_sorted_and_floored_unless_raw(forecast, table):
    counts = table(v=[0, 0, 3, 0, 0, 0, 1, 0] * 12)
    raw, usual = values_of(forecast(counts, "--raw")), values_of(forecast(counts))
    assert raw.min() < 0 and (np.diff(raw) < 0).any()
    assert usual.min() == 0 and (np.diff(usual) >= 0).all()
    assert values_of(forecast(counts, "--floor", "none")).min() < 0
    assert values_of(forecast(counts, "--floor", "0.25")).min() == 0.25
    assert values_of(forecast(table(v=[-1] + [0, 0, 3, 0] * 24), "--context", 50)).min() < 0


def test_mean_is_the_area_under_the_quantiles(forecast, table):
    levels = ",".join(f"{level:.3f}" for level in np.arange(0.001, 1, 0.002))
    done = forecast(table(v=wave(100)), "--quantiles", f"mean,{levels}")
    np.testing.assert_allclose(values_of(done)[:, 0], values_of(done)[:, 1:].mean(1), atol=1e-3)
    assert "no quantile as extreme as 0.001" in done.stderr


@pytest.mark.parametrize("precision", ["f32", "bf16", "int8"])
def test_a_large_offset_keeps_its_wave(models, table, precision):
    truth = 1e9 + 10 * np.sin(np.arange(160) / 4)
    words = ["--model", models(REAL), "--precision", precision, "--horizon", 32, "--quantiles", 0.5]
    assert (
        np.abs(
            values_of(pythia("forecast", table(v=truth[:128]), *words))[:, 0] - truth[128:]
        ).max()
        < 1
    )


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_forecasts_scale_with_the_series(forecast, table, factor):
    scaled = values_of(forecast(table(v=wave(100) * factor))) / factor
    np.testing.assert_allclose(scaled, values_of(forecast(table(v=wave(100)))), atol=1e-4)


@pytest.mark.parametrize("value", [0, 7, 0.1, -1e-9, 123456789.125])
def test_a_constant_stays_constant(forecast, table, value):
    assert (
        values_of(forecast(table(v=[value] * 100), "--quantiles", "0.01,0.33,mean")) == value
    ).all()


@pytest.mark.parametrize("precision", ["f32", "bf16", "int8"])
def test_neighbours_change_nothing(forecast, tmp_path, precision):
    def series(values):
        return {"timestamp": hours(len(values)), "v": values}

    mine = {"mine": series(wave(40))}
    crowd = {
        "long": series(wave(2000, 1)),
        "wild": series([*wave(50, 2), np.inf, 1e30, -np.inf]),
    } | mine
    alone, together = (
        [
            r
            for r in rows_of(
                forecast(write_csv(tmp_path / "f.csv", stack(items)), "--precision", precision)
            )
            if r["id"] == "mine"
        ]
        for items in (mine, crowd)
    )
    assert alone == together != []


def test_gzip_and_standard_input(forecast, tmp_path):
    text = EXAMPLE.read_bytes()
    (tmp_path / "two.gz").write_bytes(gzip.compress(text[:5000]) + gzip.compress(text[5000:]))
    expected = forecast(EXAMPLE).stdout
    assert (
        forecast(tmp_path / "two.gz").stdout
        == forecast("-", input=text.decode()).stdout
        == expected
        != ""
    )


def test_the_same_file_saved_otherwise(forecast, tmp_path):
    lines = EXAMPLE.read_text().splitlines()[:100]
    clean = forecast("-", input="\n".join(lines)).stdout
    for text in (
        "\ufeff# exported\r\n" + "\r\n\r\n".join(lines),
        "Monthly report,,\n\n" + "\n".join(lines),
        "\n".join(lines).replace(",", ";").replace("timestamp", "Timestamp"),
        "\n".join(lines[:1] + lines[:0:-1]).replace(",", "\t"),
    ):
        assert forecast("-", input=text).stdout == clean != ""


def test_formats_keep_text_as_text(forecast, table):
    name = '=cmd("a b", c)'
    path = table(id=[name] * 20, v=wave(20))
    (row,) = rows_of(forecast(path, "--horizon", 1))
    assert row["id"] == "'" + name
    record = json.loads(forecast(path, "--horizon", 1, "--format", "jsonl").stdout)
    assert record == {k: float(v) if k[0] == "q" else v for k, v in row.items()} | {"id": name}
    assert forecast(path, "--horizon", 1, "--format", "influx", "--quantiles", 0.5).stdout == (
        f'forecast,id=\\=cmd("a\\ b"\\,\\ c),target=v origin="{row["origin"]}",q0.5={row["q0.5"]} 1704139200000000000\n'
    )


def test_the_printed_pipeline_gives_the_same_bytes(forecast, table, tmp_path):
    path = table('it\'s a "file" ! $x.csv', **{"load (kW), total": wave(100), "x": wave(100, 1)})
    picture = tmp_path / "a b.png"
    words = [path, "--target", "load (kW), total", "--quantiles", "0.2,mean", "--plot", picture]
    direct, drawn = forecast(*words).stdout, picture.read_bytes()
    line = forecast(*words, "--print-pipeline").stdout
    picture.unlink()
    assert line.startswith("gst-launch-1.0 -q ") and drawn.startswith(b"\x89PNG")
    assert run(["sh", "-c", line], env=STOCK).stdout == direct != ""
    assert picture.read_bytes() == drawn


@pytest.mark.parametrize(
    "words", [[], ["--horizon", 1], ["--quantiles", "mean"], ["--freq", "1mo"]]
)
def test_svg(forecast, tmp_path, words):
    assert forecast(EXAMPLE, "--plot", tmp_path / "f.svg", *words).returncode == 0
    assert len(xml.dom.minidom.parse(str(tmp_path / "f.svg")).getElementsByTagName("path")) > 20


def test_an_output_file_changes_only_on_success(forecast, table, tmp_path):
    path = table(v=wave(50))
    before, expected = path.read_text(), forecast(path).stdout
    assert forecast(path, "-o", path, "--target", "absent").returncode == 1
    assert path.read_text() == before
    assert forecast(path, "-o", path).stdout == ""
    assert path.read_text() == expected


def test_earlier_output_of_a_script_survives(forecast, model, tmp_path):
    command = shlex.join(map(str, [PYTHIA, "forecast", EXAMPLE, "--model", model, "-q"]))
    subprocess.run(f"(echo first; {command}; {command}) > {tmp_path}/out", shell=True, check=True)
    assert (tmp_path / "out").read_text() == "first\n" + 2 * forecast(EXAMPLE).stdout


def test_real_data(models, data):
    rows = rows_of(
        pythia(
            "forecast",
            data / "benchmarks/ETTh1.csv.gz",
            "--model",
            models(REAL),
            "--target",
            "OT",
            "--horizon",
            96,
        )
    )
    assert (len(rows), rows[0]["timestamp"]) == (96, "2018-06-26T20:00:00")
    assert float(rows[0]["q0.1"]) < 9.567 < float(rows[0]["q0.9"])
