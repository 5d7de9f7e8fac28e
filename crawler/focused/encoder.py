"""A small sentence encoder: texts in, and vectors out that lie close when the texts mean alike."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.errors import InputError
from crawler.focused.model_files import TOKENIZER, weights_in

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

# A text costs by its tokens, and this many say what a link is about.
_MAX_TOKENS = 24
_BATCH = 32


class Encoder:
    """Owns the model. It runs on one core, as a crawl does."""

    def __init__(self, folder: Path) -> None:
        # Unless told so before its import, onnxruntime reports to its makers.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised as well.
        self._truncation = Truncation(_MAX_TOKENS)
        try:
            self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
            self._session = onnxruntime.InferenceSession(
                weights_in(folder), options, providers=["CPUExecutionProvider"]
            )
            self.encode(["a trial"])
        except Exception as error:  # The libraries' errors share no narrower class.
            cause = str(error).partition("\n")[0].rstrip(".")
            raise InputError(f"Cannot load the model in {folder}: {cause}.") from error

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text, of which there must be at least one."""
        import numpy as np

        # Texts of one length go together, so that no work is spent on padding.
        by_length: defaultdict[int, dict[int, list[int]]] = defaultdict(dict)
        for place, text in enumerate(texts):
            ids = self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids
            by_length[len(ids)][place] = ids
        means: dict[int, Vectors] = {}
        for group in by_length.values():
            places = list(group)
            for start in range(0, len(places), _BATCH):
                batch = places[start : start + _BATCH]
                tokens = np.array([group[place] for place in batch], dtype=np.int64)
                inputs = {
                    "input_ids": tokens,
                    "attention_mask": np.ones_like(tokens),
                    "token_type_ids": np.zeros_like(tokens),
                }
                states = self._session.run(None, inputs)[0]
                means.update(zip(batch, states.mean(axis=1), strict=True))
        vectors: Vectors = np.stack([means[place] for place in range(len(texts))])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors
