"""What `pythia forecast --raw` gives for a case."""

import numpy as np

from tests.support.command import pythia, values_of


def errors(case, expected, source, folder, *more, **options):
    """In deviations, for each value."""
    history, future = case.write(folder)
    given = {
        "--target": ",".join(case.targets),
        "--covariates": ",".join(case.covariates),
        "--horizon": case.horizon,
        "--context": case.context,
        "--quantiles": ",".join(map(str, case.levels)),
        "--future": future,
        "--batch-size": case.batch_size,
        "--total": case.total,
    }
    words = [word for option in given.items() if option[1] for word in option]
    words += ["--cross-learning"] * case.cross_learning
    done = pythia("forecast", history, "--raw", "--model", source, *words, *more, **options)
    return np.abs(values_of(done).reshape(expected.shape) - expected) / case.deviations()
