#!/usr/bin/python3
"""Forecasts a pandas frame from Python, through PyGObject.

On Debian it needs python3-gi, gir1.2-gstreamer-1.0 and python3-pandas.

    ./forecast.py load.csv [MODEL]
"""

import json
import sys

import gi
import pandas as pd

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)

PIPELINE = """
    appsrc name=history ! seriesparse ! serieswindow name=window ! pythiaforecast name=model
    ! forecastformat format=jsonl ! appsink name=forecasts emit-signals=true sync=false
"""


def forecast(history: pd.DataFrame, model: str = "builtin:pythia", **window: str) -> pd.DataFrame:
    """A row for each step of each target, with the columns of `pythia forecast`.

    `history` has its times in a column or as its index. The other keywords are properties of
    serieswindow, such as target, horizon, known and events.
    """
    if isinstance(history.index, pd.DatetimeIndex):
        history = history.reset_index(names="timestamp")
    pipeline = Gst.parse_launch(PIPELINE)
    pipeline.get_by_name("model").set_property("model", model)
    for name, value in window.items():
        pipeline.get_by_name("window").set_property(name, value)
    lines = run(pipeline, history.to_csv(index=False).encode()).splitlines()
    result = pd.DataFrame([json.loads(line) for line in lines])
    for name in ("origin", "timestamp"):
        result[name] = result[name].map(pd.Timestamp)
    return result


def run(pipeline: Gst.Pipeline, data: bytes) -> bytes:
    """What leaves the pipeline when `data` goes in."""
    pieces: list[bytes] = []

    def collect(sink: Gst.Element) -> Gst.FlowReturn:
        buffer = sink.emit("pull-sample").get_buffer()
        pieces.append(buffer.extract_dup(0, buffer.get_size()))
        return Gst.FlowReturn.OK

    pipeline.get_by_name("forecasts").connect("new-sample", collect)
    try:
        if pipeline.set_state(Gst.State.PLAYING) != Gst.StateChangeReturn.FAILURE:
            pipeline.get_by_name("history").emit("push-buffer", Gst.Buffer.new_wrapped(data))
            pipeline.get_by_name("history").emit("end-of-stream")
        ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
        end = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
    finally:
        pipeline.set_state(Gst.State.NULL)
    if end.type == Gst.MessageType.ERROR:
        raise RuntimeError(end.parse_error()[0].message)
    return b"".join(pieces)


if __name__ == "__main__":
    frame = pd.read_csv(sys.argv[1], parse_dates=["timestamp"], index_col="timestamp")
    result = forecast(frame, *sys.argv[2:], target="load", horizon="6h")
    print(result[["timestamp", "q0.1", "q0.5", "q0.9"]].to_string(index=False))
