"""Bad input gets one sentence that names the cause, from the command and from gst-launch-1.0."""

import gzip
import json
import random
import socket
import struct

import pytest

from tests.support.command import ROOT, assert_refused, launch, pythia
from tests.support.models import SMALL, make_model

EXAMPLE = ROOT / "examples" / "load.csv"
CHAIN = "filesrc location={} ! seriesparse ! serieswindow ! pythiaforecast model={} ! forecastformat ! fdsink"


def assert_both_refuse(path, model, *words, env=None):
    assert_refused(pythia("forecast", path, "--model", model, env=env), *words)
    done = launch(CHAIN.format(path, model), env=env)
    assert done.returncode != 0 and done.stdout == ""
    assert "Internal data stream error" not in done.stderr
    assert all(str(word) in done.stderr for word in words)


def test_missing_file(model, tmp_path):
    assert_both_refuse(tmp_path / "absent.csv", model, "absent.csv", "No such file")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"t,v\n", "no rows"),
        (b"t,v\n1,\n2,\n3,NaN\n", "no values"),
        (b"id,t,v\na,1,1\na,2,2\nb,1,\nb,2,\n", 'column "v" of series "b" has no values'),
        (b"t,v\n1,5\n2,6\n3,oops\n", 'f.csv:4: "oops" in column "v" is not a number'),
        (b"t,v\r\n1,5\r\n\r\n2,6,7\r\n", "f.csv:4: this row has 3 fields"),
        (b"date,v\n01/02/2024,1\n02/02/2024,2\n", "--date-order"),
        (b"date,v\n2024-01-01T00:00,1\n2024-01-01T01:00Z,2\n", "with and without an offset"),
        (b"t,k,v\n1,a,1\n1,b,2\n2,a,3\n2,b,4\n", "--id"),
        (b"t,v\n1,5\n", "--freq"),
        (b"1,5\n2,6\n", "must name the columns"),
        (b"t,v,v\n1,2,3\n", 'two columns called "v"'),
        (b't,v\n1,"5\n2,6\n', "never closed"),
        (b"t,caf\xe9\n1,2\n", "UTF-8"),
        (gzip.compress(b"t,v\n1,5\n2,6\n")[:-6], "truncated"),
        (b"\x1f\x8b" + bytes(30), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file(model, tmp_path, content, cause):
    (tmp_path / "f.csv").write_bytes(content)
    assert_both_refuse(tmp_path / "f.csv", model, cause)


def test_an_endless_record_is_refused(forecast):
    assert_refused(forecast("/dev/zero"), "longer than 16 MiB")


def test_empty_series_can_be_skipped(forecast):
    done = forecast("-", "--skip-empty", input="id,t,v\na,1,1\na,2,2\nb,1,\nb,2,\n")
    assert done.returncode == 0 and '"b" has no values' in done.stderr
    assert [line[0] for line in done.stdout.splitlines()[1:]] == ["a"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--horizon", "0"], 'horizon "0"'),
        (["--horizon", "100001"], "limit"),
        (["--freq", "often"], '"often"'),
        (["--quantiles", "0.5,50"], '"50"'),
        (["--floor", "low"], '"low"'),
        (["--precision", "f8"], '"f8"'),
        (["--format", "xml"], 'format cannot be "xml"; choose csv, jsonl or influx'),
        (["--batch-size", "-1"], "batch-size is -1"),
        (["--plot", "f.gif"], ".png or .svg"),
        (["--target", "load", "--known", "load"], "both"),
        (["--frobnicate"], "--frobnicate"),
        (["second.csv"], "usage"),
    ],
)
def test_bad_usage(forecast, words, cause):
    assert_refused(forecast(EXAMPLE, *words), cause, status=2)


def test_absent_things(forecast, tmp_path):
    assert_refused(forecast(EXAMPLE, "--target", "lode"), '"lode"', "load, temperature")
    assert_refused(forecast(EXAMPLE, "--future", tmp_path / "later.csv"), "later.csv")
    assert_refused(forecast(EXAMPLE, "--device", "abacus"), '"abacus"')
    assert_refused(forecast(EXAMPLE, "-o", tmp_path / "no" / "f.csv"), "cannot write")
    assert_both_refuse(EXAMPLE, tmp_path, "has no config.json")
    assert_both_refuse(EXAMPLE, tmp_path / "absent", "neither a folder nor")


def test_a_full_disk_is_an_error(forecast):
    assert_refused(forecast(EXAMPLE, "-q", "-o", "/dev/full"), "No space left")


@pytest.mark.parametrize("size", [0, 5, 300, -1])
def test_truncated_checkpoint(tmp_path, size):
    weights = make_model(tmp_path) / "model.safetensors"
    assert pythia("forecast", EXAMPLE, "--model", tmp_path).returncode == 0
    weights.write_bytes(weights.read_bytes()[:size])
    assert_both_refuse(EXAMPLE, tmp_path, "model.safetensors is truncated")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"d_model": 48}, "does not match its config"),
        ({"d_ff": 64}, "does not match its config"),
        ({"num_layers": 4}, 'no "encoder.block.3'),
        ({"num_layers": 2}, "more than 2 blocks"),
        ({"num_heads": "two"}, '"num_heads" must be a number'),
        ({"feed_forward_proj": "gated-gelu"}, "feed_forward_proj"),
        ({"model_type": "bert"}, "not a Chronos-2 or Chronos-3 model"),
        ({"deep": json.loads("[" * 100 + "]" * 100)}, "nested at most"),
    ],
)
def test_mismatched_checkpoint(tmp_path, change, cause):
    assert pythia("forecast", EXAMPLE, "--model", make_model(tmp_path)).returncode == 0
    (tmp_path / "config.json").write_text(json.dumps(SMALL | change))
    assert_both_refuse(EXAMPLE, tmp_path, cause)


def test_damaged_headers_never_crash(tmp_path):
    weights = make_model(tmp_path) / "model.safetensors"
    sound, dice = weights.read_bytes(), random.Random(1)
    refused = 0
    for _ in range(25):
        damaged = bytearray(sound)
        damaged[dice.randrange(8 + struct.unpack_from("<Q", sound)[0])] = dice.choice(
            b'0129-e[]{}",'
        )
        weights.write_bytes(damaged)
        refused += pythia("forecast", EXAMPLE, "--model", tmp_path).returncode == 1
    assert refused > 15


def test_weights_that_are_not_finite(tmp_path):
    weights = make_model(tmp_path) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-2000] + b"\xff" * 2000)
    assert_refused(pythia("forecast", EXAMPLE, "--model", tmp_path, "-q"), "not finite")


def test_no_opencl_device(model, tmp_path):
    assert_both_refuse(EXAMPLE, model, "no OpenCL device", env={"OCL_ICD_VENDORS": tmp_path})
    assert_refused(pythia("devices", env={"OCL_ICD_VENDORS": tmp_path}), "no OpenCL device")


def test_no_network_and_an_empty_cache(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {
            "HF_HUB_CACHE": tmp_path,
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
        }
        assert_both_refuse(EXAMPLE, "amazon/chronos-2", "not cached", "network failed", env=env)


@pytest.mark.parametrize(
    "missing",
    [
        "seriesparse",
        "serieswindow",
        "pythiapatch",
        "pythiaencode",
        "pythiadecode",
        "forecastformat",
    ],
)
def test_missing_stage(model, tmp_path, missing):
    stages = [
        "seriesparse",
        "serieswindow",
        f"pythiapatch model={model}",
        "pythiaencode",
        "pythiadecode",
        "forecastformat",
    ]
    line = " ! ".join(
        [f"filesrc location={EXAMPLE}", *(s for s in stages if not s.startswith(missing)), "fdsink"]
    )
    for _ in range(5):  # the error races gst-launch-1.0's main loop
        done = launch(line)
        assert done.returncode != 0 and f"add {missing}" in done.stderr
    (tmp_path / "f.pipeline").write_text(line)
    assert_refused(pythia("run", tmp_path / "f.pipeline", "-q"), f"add {missing}")
