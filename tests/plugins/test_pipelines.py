"""The elements under GStreamer's own tools."""

import csv
import gzip
import io
import re

import pytest

from tests.support.command import PLUGINS, ROOT, STOCK, launch, rows_of, run

EXAMPLE = ROOT / "examples" / "load.csv"
ELEMENTS = [
    name
    for plugin in (ROOT / "plugins").glob("*/plugin.c")
    for name in re.findall(r'plugin,\s+"(\w+)"', plugin.read_text())
]


@pytest.mark.parametrize("element", ELEMENTS)
def test_inspect_needs_no_driver(element, tmp_path):
    env = STOCK | {"OCL_ICD_VENDORS": tmp_path, "GST_REGISTRY": tmp_path / "registry"}
    done = run(["gst-inspect-1.0", PLUGINS, element], env=env)
    assert done.returncode == 0 and re.search(r"Description +\w.*(Reads|Writes)", done.stdout)
    assert "(null)" not in done.stdout


def test_the_bin_is_its_three_stages(forecast, model):
    line = f"filesrc location={EXAMPLE} ! seriesparse ! queue ! serieswindow ! queue ! pythiapatch model={model}"
    line += " ! queue ! pythiaencode ! queue ! pythiadecode ! forecastformat ! fdsink"
    assert launch(line).stdout == forecast(EXAMPLE).stdout != ""


@pytest.mark.parametrize("packed", [False, True])
def test_chunks_may_end_anywhere(model, tmp_path, packed):
    text = "\ufeffid,t,größe\r\n" + "".join(f'"a\n""b""",{t},{t % 7}.5\r\n' for t in range(60))
    (tmp_path / "f").write_bytes(gzip.compress(text.encode()) if packed else text.encode())
    line = f"filesrc location={tmp_path}/f blocksize={{}} ! seriesparse ! serieswindow"
    line += f" ! pythiaforecast model={model} ! forecastformat ! fdsink"
    one, seven, many = (rows_of(launch(line.format(size))) for size in (1, 7, 4096))
    assert one == seven == many and (one[0]["id"], one[0]["target"]) == ('a\n"b"', "größe")


def test_branches_share_one_encoder(forecast, model, tmp_path):
    line = f"filesrc location={EXAMPLE} ! seriesparse ! serieswindow ! pythiapatch model={model} ! pythiaencode ! tee name=t"
    for name, level in (("low", 0.1), ("high", 0.9)):
        line += f" t. ! queue ! pythiadecode quantiles={level} ! forecastformat ! filesink location={tmp_path}/{name}"
    assert launch(line).returncode == 0
    for name, level in (("low", 0.1), ("high", 0.9)):
        assert (tmp_path / name).read_text() == forecast(EXAMPLE, "--quantiles", level).stdout


def test_an_earlier_origin_sees_no_later_row(forecast, model):
    line = f"filesrc location={EXAMPLE} ! seriesparse ! serieswindow target=load horizon=5 windows=3 stride=1d"
    rolling = rows_of(launch(f"{line} ! pythiaforecast model={model} ! forecastformat ! fdsink"))
    earlier = "".join(EXAMPLE.read_text().splitlines(keepends=True)[:-48])
    assert len(rolling) == 15
    assert rolling[:5] == list(
        csv.DictReader(
            io.StringIO(forecast("-", "--target", "load", "--horizon", 5, input=earlier).stdout)
        )
    )


def test_a_plot_can_end_a_pipeline(model, tmp_path):
    line = f"filesrc location={EXAMPLE} ! seriesparse ! serieswindow ! pythiaforecast model={model}"
    assert (
        launch(
            f"{line} ! forecastplot location={tmp_path}/f.png width=400 panel-height=150"
        ).returncode
        == 0
    )
    assert (tmp_path / "f.png").read_bytes()[16:24] == (400).to_bytes(4) + (300).to_bytes(4)


def test_a_dangling_stage_is_an_error():
    done = launch(
        f"filesrc location={EXAMPLE} ! seriesparse ! serieswindow fakesrc num-buffers=0 ! fakesink forecastplot"
    )
    assert done.returncode != 0 and "incomplete" in done.stderr
