from types import SimpleNamespace

import pytest

from tests.ablate.toys import write_shops, write_vectors
from tests.support.command import pythia
from tests.support.models import make_model, variant


@pytest.fixture(scope="session")
def toys(tmp_path_factory):
    """The backbone has twelve blocks, so that its decoder has the four that the paper adapts."""
    folder = tmp_path_factory.mktemp("toys")
    for seed, name in enumerate(["north", "south"]):
        write_shops(folder / "corpus" / name, seed)
    config = variant(d_model=16, d_ff=16, num_heads=1, num_layers=12)
    return SimpleNamespace(
        corpus=folder / "corpus",
        backbone=make_model(folder / "backbone", config=config),
        vectors=write_vectors(folder / "vectors.jsonl"),
    )


@pytest.fixture
def ablate(toys, model, tmp_path):
    """Runs a plan, given as its variants' text, with the results in `tmp_path / "out"`."""

    def run(variants, *words, data=None, **options):
        shared = f"[plan]\nmodel = {model}\ncontext = 32\nhorizon = 8\ncache = 0\nbatches = 2\n"
        (tmp_path / "my.plan").write_text(shared + variants)
        words = [tmp_path / "my.plan", data or toys.corpus, "-o", tmp_path / "out", *words]
        return pythia("ablate", *words, **options)

    return run
