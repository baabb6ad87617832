import os

import pytest

from tests.support.command import DATA, pythia
from tests.support.models import REAL, make_model


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Gives the --model argument for a name in CONFIGS, or for the real model."""
    folder = tmp_path_factory.mktemp("models")

    def find(name):
        if name != REAL:
            return folder / name if (folder / name).exists() else make_model(folder / name, name)
        if os.environ.get("PYTHIA_SKIP_REAL") or pythia("models", "pull", REAL).returncode:
            pytest.skip(f"{REAL} is not available")
        return REAL

    return find


@pytest.fixture(scope="session")
def model(models):
    return models("small")


@pytest.fixture
def forecast(model):
    """`pythia forecast` on the small model."""
    return lambda *words, **options: pythia("forecast", "--model", model, *words, **options)


@pytest.fixture
def data():
    if not DATA.exists():
        pytest.skip("the real data is not beside the checkout")
    return DATA
