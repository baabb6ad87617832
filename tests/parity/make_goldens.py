"""Rewrites goldens/ from chronos-forecasting, for all models or for those named:

tools/with-peers -m tests.parity.make_goldens [MODEL...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.parity.cases import CASES
from tests.parity.library import forecast, load
from tests.support.models import CONFIGS, REAL, make_model


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for model in sys.argv[1:] or [*CONFIGS, REAL]:
            pipeline = load(model if model == REAL else make_model(folder / model, model))
            goldens = {
                n: forecast(pipeline, c, folder) for n, c in CASES.items() if model in c.models
            }
            np.savez_compressed(Path(__file__).parent / "goldens" / Path(model).name, **goldens)


if __name__ == "__main__":
    main()
