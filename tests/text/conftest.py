import os

import pytest

from tests.support.command import DRIVER_CACHE, USER_CACHE, own_cache
from tests.text.cases import make_encoder
from tests.text.probe import Element


@pytest.fixture
def cache(tmp_path):
    """An XDG_CACHE_HOME that has no vectors yet."""
    return own_cache(tmp_path / "cache")["XDG_CACHE_HOME"]


@pytest.fixture
def element(model, cache, tmp_path):
    """Offline, with an empty hub cache."""
    env = DRIVER_CACHE | {
        "XDG_CACHE_HOME": cache,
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
