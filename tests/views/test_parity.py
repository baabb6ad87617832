"""At f32, every view is within 1e-4 of each series' deviation of chronos-forecasting 3.0."""

from pathlib import Path

import numpy as np
import pytest

from tests.views.cases import CASES
from tests.views.ours import errors


@pytest.mark.parametrize(("name", "model"), [(n, m) for n, c in CASES.items() for m in c.models])
def test_views_match_the_library(name, model, models, tmp_path):
    golden = np.load(Path(__file__).parent / "goldens" / f"{model}.npz")[name]
    worst = errors(CASES[name], golden, models(model), tmp_path, "f32").max()
    print(f"{name} on {model}: {worst:.1e}")
    assert worst < 1e-4
