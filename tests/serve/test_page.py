"""The live page, in Chromium."""

import csv
import functools
import http.server
import json
import threading

import pytest

from tests.serve.browser import Browser
from tests.support.series import hours, wave
from tools.bench.rig import until

NASTY = ['<script>alert("id")</script>', "=cmd()", '<img src=x onerror="alert(1)">&id=#%']


@pytest.fixture(scope="module")
def browser():
    with Browser() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    yield browser
    browser.visit("about:blank")
    assert browser.errors() == []


def feed(server, records):
    server.process.stdin.writelines(json.dumps(record) + "\n" for record in records)
    server.process.stdin.flush()


def samples(name, count=20):
    return [
        {"id": name, "time": time, "value": value}
        for time, value in zip(hours(count), wave(count), strict=True)
    ]


def test_the_demo_moves_by_itself(stream, page):
    server = stream("demo")
    page.visit(server.url)
    first = page.wait_for("#about", "steps from")
    until(lambda: page.texts("#about") != first)
    assert len(page.texts("#chart .band")) == 4 and len(page.texts(".row polyline")) == 6
    page.click(".row:last-child")
    page.wait_for("#name", "turbine/vibration")
    page.point("#plot", 400)
    page.wait_for("#tip", "80% band")
    page.wait_for("#figures", "error against naive")
    fetched = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert all(url.startswith(server.url) for url in fetched) and page.texts("#link") == ["Live"]
    assert server.stop() == 0
    page.wait_for("#link", "Not connected")
    page.visit("about:blank")
    assert all("fetch" in error or "net::" in error for error in page.errors())


def test_names_and_events_stay_text(stream, page, tmp_path):
    server = stream("-", "--horizon", 4, "--alert", "q0.9>-1000", "-o", tmp_path / "out.csv")
    events = [{"id": name, "time": hours(20)[17], "text": name} for name in NASTY]
    feed(server, events + [record for name in NASTY for record in samples(name)])
    server.reach("forecasts_total", 20 * len(NASTY))
    page.visit(server.url)
    page.wait_for("#count", "3 series")
    for i, name in enumerate(sorted(NASTY)):
        page.click(f".row:nth-child({i + 1})")
        until(
            lambda name=name: page.texts("#name, #events span") == [name, name],
            lambda: page.texts("body"),
        )
        assert (
            page.wait_for("#alerts a", name) and page.texts("#chart text.event")[0][:3] == name[:3]
        )
    assert page.texts("body script, main img, nav img") == []
    page.visit("about:blank")
    assert server.stop() == 0
    with open(tmp_path / "out.csv") as file:
        assert {row["id"] for row in csv.DictReader(file)} == {NASTY[0], "'=cmd()", NASTY[2]}


def test_ten_thousand_series_make_a_screenful_of_rows(stream, page):
    rows = "".join(f"s{i},{t},{i + t % 3}\n" for i in range(10_000) for t in range(16))
    server = stream("-", "--horizon", 1, "--every", 16, "--alert", "s77:q0.9>0")
    server.process.stdin.write("id,time,value\n" + rows)
    server.process.stdin.flush()
    page.visit(server.url)
    page.wait_for("#count", "10,000 series")
    page.evaluate("document.getElementById('list').scrollTop = 1e9")
    assert len(page.wait_for(".row span", "s9999")) < 40
    page.type("#search", "S777")
    page.wait_for("#count", "11 of 10,000")
    page.type("#search", "\ue003")
    page.click("#alerting")
    until(lambda: page.texts(".row span") == ["s77"])


def test_another_site_cannot_use_the_server(stream, page, tmp_path):
    server = stream("-")
    page.visit(server.url.replace("127.0.0.1", "other.test"))
    assert "not known as other.test" in page.texts("body")[0]
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.visit(f"http://other.test:{site.server_port}/")
        post = {"method": "POST", "mode": "no-cors", "body": "t,y\n1,2\n2,3\n"}
        page.evaluate(f"fetch('{server.url}forecast', {json.dumps(post)}).catch(() => 0)")
        site.shutdown()
    assert "requests_total" not in server.metrics()
    page.visit(server.url)
    page.evaluate(f"fetch('forecast', {json.dumps(post)})")
    assert server.metrics()["requests_total"] == 1
    page.errors()
