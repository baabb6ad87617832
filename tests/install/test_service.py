"""The systemd unit, with the settings that docs/install.md shows."""

import json
import os
import re
import shlex
import shutil

from tests.manual.pages import blocks
from tests.support.command import ROOT, run
from tests.support.models import make_model
from tools.bench.rig import Broker, Client, Process

UNIT = "lib/systemd/system/pythia-stream.service"


def test_systemd_accepts_it(prefix, tmp_path):
    unit = tmp_path / (prefix / UNIT).name
    unit.write_text((prefix / UNIT).read_text().replace("=pythia ", f"={prefix}/bin/pythia "))
    done = run(["systemd-analyze", "verify", "--man=no", unit])
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr


def prepare(prefix, var, settings):
    """Makes the unit's folders under `var`, and gives the command line that systemd would run."""
    text = (prefix / UNIT).read_text().replace("%S", f"{var}/lib").replace("%C", f"{var}/cache")
    unit = dict(re.findall(r"(?m)^(\w+)=(.*)", text + settings))
    is_root = os.geteuid() == 0
    for folder in (var / "lib" / unit["StateDirectory"], var / "cache" / unit["CacheDirectory"]):
        folder.mkdir(parents=True)
        if is_root:
            shutil.chown(folder, "nobody")
    line = unit["ExecStart"].replace("${SOURCE}", shlex.quote(unit["SOURCE"]))
    return [
        *(["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if is_root else []),
        *["env", "-i", "-C", "/", f"PATH={prefix}/bin:/usr/bin", "HOME=/nonexistent"],
        unit["Environment"],
        *shlex.split(line.replace("$OPTIONS", unit["OPTIONS"])),
    ]


def test_it_forecasts_as_a_user_with_no_home(staged, prefix, tmp_path):
    [(_, settings)] = blocks((ROOT / "docs/install.md").read_text(), "ini")
    settings = settings.replace("8080", f"0 --model {make_model(staged / 'model')}")
    readings = [json.dumps({"time": 1_800_000_000 + 300 * n, "load": n % 7}) for n in range(30)]
    with Broker(tmp_path) as broker, Client(broker.port, "pythia/forecasts/#") as listener:
        words = prepare(prefix, staged / "var", settings.replace("mqtt://localhost", broker.url))
        with Process(words) as service, Client(broker.port) as sensor:
            service.hear("subscribed")
            sensor.publish([("plant/hall", reading) for reading in readings])
            topic, forecast = listener.receive()
            assert service.stop() == 0, service.said
    assert topic == "pythia/forecasts/plant/hall/load"
    assert len(json.loads(forecast)["q0.5"]) == 6 * 12
    assert (staged / "var/lib/pythia-stream/journal.state").stat().st_size
