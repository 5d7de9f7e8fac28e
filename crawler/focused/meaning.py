"""How close the name of a link is to the keywords in meaning: "Sparrow" leads toward birds.

A small sentence encoder measures that. Its files are found, or downloaded, here too.
"""

from __future__ import annotations

import asyncio
import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from crawler.errors import InputError, WrapsmithError, missing_extra
from crawler.text.language import language_of
from crawler.text.topic import Topic, url_text
from crawler.text.words import tokens

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

# A longer list is cut into several sentences, and the closest one counts.
_KEYWORDS_A_SENTENCE = 8
# Of one page: about two seconds of work.
_MAX_NEW_NAMES = 1000
_MAX_REMEMBERED = 100_000
_LANGUAGE_SAMPLE = 1000
_EXTENSION = re.compile(r"\.\w{2,5}$")
_WORD = re.compile(r"\b[^\W\d]{2,}\b")

# A text costs by its tokens, and this many say what a link is about.
_MAX_TOKENS = 24
_BATCH = 32

MeaningMode = Literal["auto", "yes", "no"]

MODEL = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER = "tokenizer.json"
# The first is downloaded: it has a quarter of the other's size, and takes 0.6 of its time.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


class Meaning:
    """Measures names against a topic. Owns the encoder, and the closeness of recent names.

    The model knows English. To it, any two texts in another language are close.
    """

    def __init__(self, encoder: Encoder, keywords: Sequence[str]) -> None:
        count = math.ceil(len(keywords) / _KEYWORDS_A_SENTENCE)
        self._encoder = encoder
        self._topic: Vectors = encoder.encode([" ".join(keywords[n::count]) for n in range(count)])
        self._closeness: dict[str, float] = {}
        # Pages that come while the encoder is busy make one batch, which costs less.
        self._encoding = asyncio.Lock()
        self._pending: dict[str, None] = {}

    async def measure(self, names: Iterable[str], text: str) -> dict[str, float]:
        """The closeness, from 0 to 1, of the names of a page's links, whose own text is `text`.

        Of very many new names only the first are measured, and none if the page is not English.
        """
        if language_of(tokens(text[:_LANGUAGE_SAMPLE])) != "en":
            return {}
        wanted = dict.fromkeys(filter(None, names))
        known = self._closeness
        if len(known) > _MAX_REMEMBERED:
            known.clear()
        unknown = (name for name in wanted if name not in known)
        self._pending.update(dict.fromkeys(islice(unknown, _MAX_NEW_NAMES)))
        async with self._encoding:
            new, self._pending = [name for name in self._pending if name not in known], {}
            if new:
                known.update(zip(new, await asyncio.to_thread(self._cosines, new), strict=True))
        return {name: known[name] for name in wanted if name in known}

    def _cosines(self, names: Sequence[str]) -> list[float]:
        best = (self._encoder.encode(names) @ self._topic.T).max(axis=1)
        return list(best.clip(0, 1).tolist())


def load_meaning(
    mode: MeaningMode, topic: Topic | None, named_folder: str | os.PathLike[str] | None
) -> Meaning | None:
    """What `-a meaning` asks for, or None for a crawl that goes by words alone."""
    keywords = [keyword for keyword in topic.keywords if _is_latin(keyword)] if topic else []
    if not keywords:
        if mode == "yes":
            raise InputError(
                "-a meaning=yes needs keywords in English. The model knows only English."
            )
        return None
    folder = model_folder(mode, named_folder)
    return Meaning(Encoder(folder), keywords) if folder else None


def link_name(anchor: str, url: str) -> str:
    """The anchor's words, and then any others at the end of the URL: anchors may say "more"."""
    last_step = url_text(url.partition("?")[0]).rstrip("/").rpartition("/")[2]
    text = f"{anchor} {_EXTENSION.sub('', last_step)}".lower().replace("_", " ")
    return " ".join(dict.fromkeys(_WORD.findall(text)))


def _is_latin(keyword: str) -> bool:
    letters = [sign for sign in keyword if sign.isalpha()]
    return bool(letters) and all("LATIN" in unicodedata.name(sign, "") for sign in letters)


class Encoder:
    """Turns texts into vectors that lie close when the texts mean alike. It uses one core."""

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
            self._tokenizer = Tokenizer.from_file(folder / _TOKENIZER).compile()
            self._session = onnxruntime.InferenceSession(
                _weights_in(folder), options, providers=["CPUExecutionProvider"]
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


def model_folder(mode: MeaningMode, named: str | os.PathLike[str] | None) -> Path | None:
    """The folder of the model that a crawl is to use, if any. Only `yes` downloads.

    `named` is the MEANING_MODEL_DIR setting. Whoever sets it wants the model, as with `yes`.
    """
    if mode == "no":
        return None
    folder = Path(named).expanduser() if named else _cached_snapshot()
    if folder and not (os.path.isfile(folder / _TOKENIZER) and _weights_in(folder)):  # noqa: PTH113
        if named:
            raise InputError(
                f"MEANING_MODEL_DIR must hold {_TOKENIZER} and {_WEIGHTS[0]} of {MODEL}, "
                f"and {folder} does not."
            )
        folder = None
    if not all(map(find_spec, _LIBRARIES)):
        if mode == "auto" and not named:
            return None
        raise missing_extra("Ranking by meaning", "meaning")
    return folder or (_download() if mode == "yes" else None)


def _weights_in(folder: Path) -> Path | None:
    return next(filter(os.path.isfile, (folder / name for name in _WEIGHTS)), None)


def _cached_snapshot() -> Path | None:
    """Read the hub's documented layout: importing its client would cost each crawl 0.2 s."""
    variable = os.environ.get
    home = variable("HF_HOME", f"{variable('XDG_CACHE_HOME', '~/.cache')}/huggingface")
    cache = variable("HF_HUB_CACHE", variable("HUGGINGFACE_HUB_CACHE", f"{home}/hub"))
    try:
        model = Path(os.path.expandvars(cache), f"models--{MODEL.replace('/', '--')}").expanduser()
        return model / "snapshots" / (model / "refs/main").read_text().strip()
    except (OSError, RuntimeError):  # The second: a user with no home folder.
        return None


def _download() -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        tokenizer = hf_hub_download(MODEL, _TOKENIZER)
        hf_hub_download(MODEL, _WEIGHTS[0])
    except Exception as error:  # Those of the hub, of its HTTP client and of the disk.
        cause = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
        raise WrapsmithError(
            f"Cannot download the model {MODEL} ({cause}): try again, name a folder that has "
            "it in MEANING_MODEL_DIR, or use -a meaning=no."
        ) from error
    return Path(tokenizer).parent
