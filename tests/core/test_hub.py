"""Downloads from a hub on loopback, with huggingface_hub as the other party to the cache."""

import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub.utils import WeakFileLock

from tests.support.command import ROOT, assert_refused, pythia

NAME, COMMIT = "acme/small", "c0ffee" + "0" * 34
FILES = ("config.json", "model.safetensors")
EXAMPLE = ROOT / "examples" / "load.csv"


class Handler(BaseHTTPRequestHandler):
    """Answers as huggingface.co does: a large file is a redirection to storage on another host."""

    def answer(self):
        hub, name = self.server.hub, self.path.rsplit("/", 1)[-1]
        stored = self.path.startswith("/storage/")
        hub.requests.append((self.command, self.path, dict(self.headers)))
        if name not in FILES or not (stored or self.path.startswith(f"/{NAME}/resolve/")):
            return self.send(404, {})
        body = (hub.folder / name).read_bytes()
        facts = {"X-Repo-Commit": COMMIT, "ETag": f'W/"{hashlib.sha1(body).hexdigest()}"'}
        if name == FILES[1] and not stored:
            facts |= {"X-Linked-Etag": f'"{hub.etag}"', "X-Linked-Size": len(body)}
            return self.send(302, facts | {"Location": f"{hub.storage}/storage/{name}"})
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.ranges else 0
        span = {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"} if start else {}
        self.send(206 if start else 200, facts | span | {"Content-Length": len(body) - start})
        if self.command == "GET":
            self.wfile.write(hub.spoil(body[start:]) if stored else body[start:])

    do_GET = do_HEAD = answer

    def send(self, status, headers):
        self.send_response(status)
        for key, value in ({"Content-Length": 0} | headers).items():
            self.send_header(key, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


class Hub:
    def __init__(self, folder, cache):
        self.folder, self.cache, self.requests, self.ranges = folder, cache, [], True
        self.spoil = lambda body: body
        self.etag = hashlib.sha256((folder / FILES[1]).read_bytes()).hexdigest()
        self.servers = [ThreadingHTTPServer((f"127.0.0.{i}", 0), Handler) for i in (1, 2)]
        self.endpoint, self.storage = (
            "http://{}:{}".format(*s.server_address) for s in self.servers
        )
        self.env = {
            "HF_ENDPOINT": self.endpoint,
            "HF_HOME": cache.parent,
            "HF_HUB_CACHE": None,
            "HF_TOKEN": None,
        }
        for server in self.servers:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def pull(self, *words, **env):
        return pythia("models", "pull", *(words or [NAME]), env=self.env | env)

    def downloads(self):
        return [
            headers for verb, path, headers in self.requests if verb == "GET" and "storage" in path
        ]


@pytest.fixture
def hub(model, tmp_path):
    hub = Hub(model, tmp_path / "hub")
    yield hub
    for server in hub.servers:
        server.shutdown()
        server.server_close()


def assert_complete(folder, model):
    assert all((Path(folder) / name).read_bytes() == (model / name).read_bytes() for name in FILES)


def test_the_library_reads_our_download(hub, model):
    folder = hub.pull().stdout.strip()
    assert (
        huggingface_hub.snapshot_download(NAME, cache_dir=hub.cache, local_files_only=True)
        == folder
    )
    assert_complete(folder, model)
    assert not huggingface_hub.scan_cache_dir(hub.cache).warnings
    assert f"{NAME}\n   Chronos-2, in {folder}" in pythia("models", env=hub.env).stdout


def test_we_read_the_librarys_download_without_a_request(hub, forecast, monkeypatch):
    # The library takes this from the environment, and overflows on a very long one.
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_ETAG_TIMEOUT", 60)
    for name in FILES:
        huggingface_hub.hf_hub_download(NAME, name, cache_dir=hub.cache, endpoint=hub.endpoint)
    hub.requests.clear()
    for name in (NAME, f"{NAME}@{COMMIT}"):
        assert (
            pythia("forecast", EXAMPLE, "--model", name, env=hub.env).stdout
            == forecast(EXAMPLE).stdout
            != ""
        )
    assert not hub.requests


@pytest.mark.parametrize("ranges", [True, False])
def test_an_interrupted_download_is_incomplete_and_resumes(hub, model, ranges):
    hub.spoil, hub.ranges = lambda body: body[:1000], ranges
    assert_refused(hub.pull(), "network failed")
    assert_refused(hub.pull(HF_HUB_OFFLINE="1"), "not cached", "HF_HUB_OFFLINE")
    assert not isinstance(
        huggingface_hub.try_to_load_from_cache(NAME, FILES[1], hub.cache, COMMIT), str
    )
    hub.spoil = lambda body: body
    assert_complete(hub.pull().stdout.strip(), model)
    assert ("Range" in hub.downloads()[-1]) == ranges


def test_a_damaged_download_is_discarded(hub):
    hub.spoil = lambda body: body[:-1] + bytes([body[-1] ^ 1])
    assert_refused(hub.pull(), "checksum")
    assert not list(hub.cache.glob(f"*/blobs/{hub.etag}*"))


def test_we_wait_for_the_librarys_lock_and_download_once(hub):
    lock = hub.cache / ".locks" / "models--acme--small" / f"{hub.etag}.lock"
    lock.parent.mkdir(parents=True)
    with ThreadPoolExecutor() as pool:
        with WeakFileLock(lock):
            pulls = [pool.submit(hub.pull) for _ in range(2)]
            while sum("storage" in path for _, path, _ in hub.requests) < 2 and not pulls[0].done():
                time.sleep(0.02)
            time.sleep(0.2)
            assert not hub.downloads()
        assert [pull.result().returncode for pull in pulls] == [0, 0]
    assert len(hub.downloads()) == 1


def test_the_token_stays_with_the_hub(hub):
    (hub.cache.parent / "token").write_text("hf_secret\n")
    assert hub.pull().returncode == 0
    sent = {("storage" in path, headers.get("Authorization")) for _, path, headers in hub.requests}
    assert sent == {(False, "Bearer hf_secret"), (True, None)}


def test_a_server_cannot_choose_our_paths(hub):
    hub.etag = "../../escaped"
    assert_refused(hub.pull(), "does not answer as a Hugging Face hub")


def test_unknown_model(hub):
    assert_refused(hub.pull("acme/absent"), "acme/absent", "no such model")


def test_pull_to_a_folder(hub, model, tmp_path):
    assert (
        hub.pull(NAME, "--to", tmp_path / "copy", HF_HUB_CACHE=tmp_path / "other").returncode == 0
    )
    assert_complete(tmp_path / "copy", model)
    assert (tmp_path / "other" / "models--acme--small").exists() and not hub.cache.exists()
    (tmp_path / "copy" / FILES[0]).write_text("{}")
    assert_refused(hub.pull(NAME, "--to", tmp_path / "copy"), "another model")


def test_a_model_that_was_pulled_by_its_commit_is_listed(hub, models):
    hub.folder = models("three-half")
    hub.etag = hashlib.sha256((hub.folder / FILES[1]).read_bytes()).hexdigest()
    folder = hub.pull(f"{NAME}@{COMMIT}").stdout.strip()
    assert_complete(folder, hub.folder)
    listed = pythia("models", env=hub.env).stdout
    assert f"{NAME}@{COMMIT}\n   Chronos-3, in {folder}" in listed and listed.count(NAME) == 1
