"""--raw at f32 is within 1e-4 of each series' deviation of chronos-forecasting 3.0."""

from pathlib import Path

import numpy as np
import pytest

from tests.parity.cases import CASES
from tests.parity.ours import errors
from tests.support.models import REAL


def error(name, model, source, folder, *more, **options):
    golden = np.load(Path(__file__).parent / "goldens" / f"{Path(model).name}.npz")[name]
    return errors(CASES[name], golden, source, folder, *more, **options)


@pytest.mark.parametrize(("name", "model"), [(n, m) for n, c in CASES.items() for m in c.models])
def test_f32_matches_the_library(name, model, models, tmp_path):
    worst = error(name, model, models(model), tmp_path, "--precision", "f32").max()
    print(f"{name} on {model}: {worst:.1e}")
    assert worst < 1e-4


@pytest.mark.parametrize("kernels", ["plain", "clblast"])
def test_portable_kernels_match_the_library(kernels, model, tmp_path):
    env = {"PYTHIA_KERNELS": kernels}
    assert (
        error("known_covariates", "small", model, tmp_path, "--precision", "f32", env=env).max()
        < 1e-4
    )


def test_a_gpus_kernels_match_the_library_on_chronos_3(models, tmp_path):
    words = "known_covariates", "three-text", models("three-text"), tmp_path, "--precision", "f32"
    assert error(*words, env={"PYTHIA_KERNELS": "teams"}).max() < 1e-4


@pytest.mark.parametrize(("precision", "allowed"), [("bf16", 0.005), ("int8", 0.02)])
@pytest.mark.parametrize("name", ["one", "known_covariates"])
@pytest.mark.parametrize("model_name", ["small", "three-text", REAL])
def test_narrow_precisions_stay_close(name, precision, allowed, model_name, models, tmp_path):
    mean = error(name, model_name, models(model_name), tmp_path, "--precision", precision).mean()
    print(f"{name} on {model_name} at {precision}: {mean:.1e}")
    # The random Chronos-3 errs more, and most with int8 on CPUs that lack VNNI.
    assert 1e-6 < mean < allowed * (3 if model_name == "three-text" else 1)
