import pytest

from tests.latent.toys import ROWS, channels, train
from tests.support.series import hours, write_csv


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    return write_csv(
        tmp_path_factory.mktemp("table") / "plant.csv", {"time": hours(ROWS)} | channels()
    )


@pytest.fixture(scope="session")
def trained(table):
    """The folder of a DLinear that has learnt, and what training printed."""
    folder = table.parent / "model"
    return folder, train(table, folder, "--epochs", 12, "autoencoder.steps=400")
