"""forecastalert, and how alerts are written."""

import json

import numpy as np
import pytest

from tests.support.command import rows_of
from tests.support.series import hours
from tests.watch.stream import noise, play, write_stream

LAST = "forecastnaive method=last ! forecastalert"
LIVE = "mode=live horizon=6 stride=1 context=30"
TIMES = hours(400)


def changes(done):
    return [(row["id"], row["state"], TIMES.index(row["timestamp"])) for row in rows_of(done)]


def alerts(folder, series, rules, stages=LAST, window=LIVE, output="", first=0):
    path = write_stream(folder / "a.csv", series, first)
    return play(path, window, stages, f"records=alerts {output}", rules)


def test_a_value_that_hovers_at_the_threshold_raises_one_alert(tmp_path):
    y = np.r_[np.full(40, 60), 80 + (-1.0) ** np.arange(100), np.full(40, 20)]
    assert changes(alerts(tmp_path, {"a": y}, "median>80")) == [
        ("a", "raised", 40),
        ("a", "cleared", 142),
    ]


def test_an_alert_clears_in_the_end_even_close_to_the_threshold(tmp_path):
    y = np.r_[79 + 0.9 * (-1.0) ** np.arange(40), 81, 79.8 + 0.19 * (-1.0) ** np.arange(60)]
    (_, _, raised), (_, _, cleared) = changes(alerts(tmp_path, {"a": y}, "median>80"))
    assert raised == 40 and 50 < cleared <= 70


def test_a_rule_looks_as_far_as_it_says_at_the_series_that_it_names(tmp_path):
    day = 50 + 40.0 * (np.arange(24 * 4 + 5) % 24 == 12)
    rules = "plant/*:q0.9>=90 within 6h; plant/*: q0.9 >= 90 within 8; y:mean<50; other/y:q0.1<=50"
    stages = "forecastnaive quantiles=0.1,0.9,mean ! forecastalert"
    done = alerts(tmp_path, {"plant/1": day, "other": day}, rules, stages, "horizon=12")
    assert [(row["id"], row["alert"], row["value"], row["when"]) for row in rows_of(done)] == [
        ("plant/1", "plant/*: q0.9 >= 90 within 8", "90", TIMES[108]),
        ("other", "other/y:q0.1<=50", "50", TIMES[101]),
    ]


def test_a_burst_of_anomalies_is_one_alert(tmp_path):
    y = noise(200)
    y[[150, 152]] = 30, -300
    stages = "forecastnaive method=mean ! forecastcalibrate ! forecastalert"
    assert changes(alerts(tmp_path, {"a": y}, "anomaly", stages)) == [
        ("a", "raised", 150),
        ("a", "cleared", 155),
    ]


def test_a_sensor_is_silent_until_it_reports_steadily_again(tmp_path):
    flaky = noise(120)
    flaky[40:80] = np.nan
    flaky[[50, 60, 70]] = 1
    done = alerts(tmp_path, {"steady": noise(120), "flaky": flaky, "gone": noise(100)}, "silent")
    first, (*cleared, step), last = changes(done)
    assert (first, last) == (("flaky", "raised", 39), ("gone", "raised", 99))
    assert cleared == ["flaky", "cleared"] and 82 < step < 87
    assert {row["target"] for row in rows_of(done)} == {""}
    assert changes(alerts(tmp_path, {"steady": noise(120), "flaky": flaky}, "silent>2d")) == []


def test_a_raised_alert_stands_after_a_restart_unless_its_rule_is_gone(tmp_path):
    stages, window = f"{LAST} state={tmp_path}/state", "horizon=6 stride=1 windows=5"
    high, low = np.full(30, 90), np.r_[np.full(30, 90), np.full(5, 10)]
    assert len(changes(alerts(tmp_path, {"a": high}, "median>80;median>70", stages, window))) == 2
    assert changes(alerts(tmp_path, {"a": low}, "median>80", stages, window)) == [
        ("a", "standing", 25),
        ("a", "dropped", 25),
        ("a", "cleared", 32),
    ]


def test_the_alert_of_a_forgotten_series_is_dropped(tmp_path):
    done = alerts(
        tmp_path, dict.fromkeys("abc", (90, 91)), "median>80", f"{LAST} max-series=2", "horizon=1"
    )
    assert [change[:2] for change in changes(done)][2:] == [("a", "dropped"), ("c", "raised")]


def test_names_stay_text(tmp_path):
    names = ["=cmd()", "<script>", 'a b,c="d"\n\x1b[2J']
    stages = "forecastnaive method=last ! forecastcalibrate ! forecastalert"

    def written(output):
        path = write_stream(tmp_path / "a.csv", dict.fromkeys(names, (90,) * 20 + (91, 92)))
        return play(path, "horizon=1 windows=2", stages, output, "median>80")

    for kind in ("alerts", "anomalies"):
        assert [row["id"] for row in rows_of(written(f"records={kind}"))] == ["'=cmd()", *names[1:]]
    records = [
        json.loads(line)
        for line in written("records=alerts,anomalies format=jsonl").stdout.splitlines()
    ]
    assert [record["id"] for record in records] == 2 * names
    lines = written("records=alerts format=influx").stdout.splitlines()
    assert len(lines) == 3
    assert lines[0] == (
        r'alert,id=\=cmd(),target=y,alert=median>80 state="raised",value=91,when="2024-01-01T21:00:00"'
        " 1704139200000000000"
    )


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        *(
            (bad, bad)
            for bad in (
                "q0.9",
                "q2>1",
                "median>x",
                "median>nan",
                "anomaly<3",
                "silent>soon",
                "q0.9>1 within 0",
            )
        ),
        ("q0.95>1", "add it to the quantiles"),
        ("anomaly", "add forecastcalibrate"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(tmp_path, rules, words):
    done = alerts(tmp_path, {"a": noise(30)}, rules)
    assert done.returncode and words in done.stderr
