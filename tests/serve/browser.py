"""Headless Chromium, through WebDriver. It can reach nothing but this machine."""

import base64
import json
import shutil
import subprocess
import urllib.request

import pytest

from tools.bench.rig import Process, fetch, free_port, until

SWITCHES = [
    "--headless",
    "--no-sandbox",  # which root cannot have
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-proxy-server",
    "--window-size=1360,900",
    "--host-resolver-rules=MAP other.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Browser(Process):
    def __init__(self, *switches):
        if not shutil.which("chromedriver"):
            pytest.skip("chromedriver is not installed")
        port = free_port()
        super().__init__(
            ["sh", "-c", f"exec chromedriver --port={port} >&2"], stdin=subprocess.DEVNULL
        )
        self.hear("started successfully")
        self.url = f"http://127.0.0.1:{port}/session"
        wanted = {
            "goog:chromeOptions": {"args": [*SWITCHES, *switches]},
            "goog:loggingPrefs": {"browser": "ALL"},
        }
        self.url += "/" + self.call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        return json.loads(fetch(urllib.request.Request(self.url + path, data, method=method)))[
            "value"
        ]

    def visit(self, url):
        self.call("/url", {"url": url})

    def evaluate(self, expression):
        return self.call("/execute/sync", {"script": f"return {expression}", "args": []})

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(n => n.textContent)"
        )

    def wait_for(self, selector, text=""):
        """The texts of what matches, once one of them holds `text`."""
        until(
            lambda: any(text in found for found in self.texts(selector)),
            lambda: (self.texts("body"), self.errors()),
        )
        return self.texts(selector)

    def find(self, selector):
        return self.call("/element", {"using": "css selector", "value": selector})

    def click(self, selector):
        self.call(f"/element/{next(iter(self.find(selector).values()))}/click", {})

    def type(self, selector, text):
        self.call(f"/element/{next(iter(self.find(selector).values()))}/value", {"text": text})

    def point(self, selector, x=0):
        """Moves the mouse `x` pixels to the right of an element's middle."""
        move = {"type": "pointerMove", "origin": self.find(selector), "x": x, "y": 0}
        self.call("/actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": [move]}]})

    def errors(self):
        return [
            entry["message"]
            for entry in self.call("/se/log", {"type": "browser"})
            if entry["level"] == "SEVERE"
        ]

    def photograph(self, path):
        path.write_bytes(base64.b64decode(self.call("/screenshot")))

    def __exit__(self, *_):
        self.call("", method="DELETE")
        self.stop()
