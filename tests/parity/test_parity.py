"""--raw at f32 is within 1e-4 of each series' deviation of chronos-forecasting 3.0."""

from pathlib import Path

import numpy as np
import pytest

from tests.parity.cases import CASES
from tests.support.command import pythia, values_of
from tests.support.models import REAL


def error(name, model, source, folder, *more, **options):
    """In deviations, for each value."""
    case = CASES[name]
    history, future = case.write(folder)
    words = [
        "--target",
        ",".join(case.targets),
        "--horizon",
        case.horizon,
        "--context",
        case.context,
    ]
    words += [
        "--quantiles",
        ",".join(map(str, case.levels)),
        *(["--future", future] if future else []),
    ]
    if case.cross_learning:
        words += [
            "--cross-learning",
            *(["--batch-size", case.batch_size] if case.batch_size != 256 else []),
        ]
    ours = values_of(
        pythia("forecast", history, "--raw", "--model", source, *words, *more, **options)
    )
    golden = np.load(Path(__file__).parent / "goldens" / f"{Path(model).name}.npz")[name]
    return np.abs(ours.reshape(golden.shape) - golden) / case.deviations()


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


@pytest.mark.parametrize(("precision", "allowed"), [("bf16", 0.005), ("int8", 0.02)])
@pytest.mark.parametrize("name", ["one", "known_covariates"])
@pytest.mark.parametrize("model_name", ["small", REAL])
def test_narrow_precisions_stay_close(name, precision, allowed, model_name, models, tmp_path):
    errors = error(name, model_name, models(model_name), tmp_path, "--precision", precision)
    assert 1e-6 < errors.mean() < allowed
