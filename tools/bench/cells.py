"""The shapes of work that are compared, and their real series."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tools.bench.timing import HORIZON, STRIDE

Series = NDArray[np.float32]


@dataclass(frozen=True)
class Cell:
    count: int
    context: int
    horizon: int = HORIZON
    grouped: bool = False
    shortest: int = 0  # with this, lengths rise geometrically from it to `context`

    def cut(self, values: Series) -> list[Series]:
        """Windows that end `STRIDE` steps apart."""
        lengths = np.geomspace(self.shortest or self.context, self.context, self.count).round()
        ends = len(values) - STRIDE * np.arange(self.count)
        return [values[end - int(length) : end] for end, length in zip(ends, lengths, strict=True)]

    def words(self, series: list[Series], folder: Path) -> list[object]:
        """Writes the series for `pythia bench`, and gives its arguments."""
        path = folder / "series.csv"
        if self.grouped:
            table = pd.DataFrame({f"y{i}": each for i, each in enumerate(series)})
        else:
            parts = [pd.DataFrame({"id": f"s{i}", "y": each}) for i, each in enumerate(series)]
            table = pd.concat(parts)
        table.to_csv(path, index=False)
        return [path, "--context", self.context, "--horizon", self.horizon]

    @property
    def repeats(self) -> int:
        tokens = self.count * (self.context + self.horizon) // 16
        return 9 if tokens < 200 else 3 if tokens < 800 else 1


CELLS = {
    **{f"1x{context}": Cell(1, context) for context in (128, 512, 2048, 8192)},
    **{f"32x{context}": Cell(32, context) for context in (128, 512, 2048)},
    "1024x128": Cell(1024, 128),
    "64 mixed": Cell(64, 1024, shortest=128),
    **{f"group 8x{context}": Cell(8, context, grouped=True) for context in (512, 2048)},
    "1x512 for 1024": Cell(1, 512, horizon=1024),
}
