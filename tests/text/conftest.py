import os
from pathlib import Path

import pytest

from tests.text.cases import make_encoder
from tests.text.probe import Element

USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """Holds the parts of a cache that tests share, so that kernels are compiled once."""
    return tmp_path_factory.mktemp("compiled")


@pytest.fixture
def cache(tmp_path, compiled):
    """An XDG_CACHE_HOME that has no vectors yet."""
    ours = tmp_path / "cache" / "gst-pythia"
    ours.mkdir(parents=True)
    (compiled / "programs").mkdir(exist_ok=True)
    (ours / "programs").symlink_to(compiled / "programs")
    return ours.parent


@pytest.fixture
def element(model, cache, tmp_path):
    """Offline, with an empty hub cache."""
    env = {
        "XDG_CACHE_HOME": cache,
        "POCL_CACHE_DIR": os.environ.get("POCL_CACHE_DIR", USER_CACHE / "pocl" / "kcache"),
        "GST_REGISTRY": os.environ.get("GST_REGISTRY", cache.parent.parent / "registry"),
        "HF_HUB_CACHE": tmp_path / "hub",
        "HF_HUB_OFFLINE": 1,
    }
    return Element(model, env)


@pytest.fixture
def online(element):
    """With the user's hub cache and network."""
    if os.environ.get("PYTHIA_SKIP_REAL"):
        pytest.skip("PYTHIA_SKIP_REAL is set")
    element.env["HF_HOME"] = os.environ.get("HF_HOME", USER_CACHE / "huggingface")
    del element.env["HF_HUB_CACHE"], element.env["HF_HUB_OFFLINE"]
    return element


@pytest.fixture
def tiny(tmp_path):
    return make_encoder(tmp_path / "tiny")
