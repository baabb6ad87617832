"""Rewrites goldens/ from sentence-transformers: tools/with-peers -m tests.text.make_goldens"""

import tempfile
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from tests.text.cases import E5, REAL, TEXTS, TINY, make_encoder


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for name in [*TINY, *REAL]:
            source = name if name in REAL else str(make_encoder(Path(scratch) / name, name))
            model = SentenceTransformer(source, device="cpu")
            ids = model.tokenizer(TEXTS, truncation=True, max_length=model.max_seq_length).input_ids
            np.savez_compressed(
                Path(__file__).parent / "goldens" / f"{Path(name).name}.npz",
                vectors=model.encode([("query: " if name == E5 else "") + t for t in TEXTS]),
                ids=np.concatenate(ids).astype("int32"),
                lengths=[len(row) for row in ids],
            )


if __name__ == "__main__":
    main()
