"""LatentTSF under mpirun."""

import pytest

from tests.cluster import test_ranks as cluster
from tests.latent.toys import LENGTHS, log_of
from tests.support.command import PYTHIA

pytestmark = cluster.pytestmark


def test_two_ranks_train_as_one_with_their_batches_joined(table, tmp_path):
    def command(name, size):
        words = [PYTHIA, "train", "latenttsf", table, "-o", tmp_path / name, *LENGTHS, "-q"]
        words += ["epochs=2", "autoencoder.steps=5"]
        return [*map(str, words), f"batch-size={size}", f"autoencoder.batch-size={size}"]

    alone = cluster.succeed(command("alone", 128))
    assert cluster.succeed(cluster.on_ranks((2, command("both", 64)))).stdout == alone.stdout
    for key in ("loss", "validation"):
        both, one = (
            [line[key] for line in log_of(tmp_path / run, key)] for run in ("both", "alone")
        )
        assert both == pytest.approx(one, rel=1e-4)
