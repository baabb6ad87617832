import tempfile
from pathlib import Path

import pytest

from tests.support.command import BUILD, STOCK, run


@pytest.fixture(scope="package")
def staged():
    """The root of a `meson install`, which any user may read."""
    if STOCK:
        pytest.skip("the sanitizers have nothing to say about an install")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        done = run(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder])
        assert done.returncode == 0, done.stdout
        yield Path(folder).resolve()


@pytest.fixture
def prefix(staged):
    return staged / "usr/local"
