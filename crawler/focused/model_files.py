"""Where the sentence encoder's files are, and their download."""

from __future__ import annotations

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from crawler.errors import InputError, WrapsmithError

MeaningMode = Literal["auto", "yes", "no"]

MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
# The first is downloaded: it has a quarter of the other's size, and takes 0.6 of its time.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


def model_folder(mode: MeaningMode, named: str | os.PathLike[str] | None) -> Path | None:
    """The folder of the model that a crawl is to use, if any. Only `yes` downloads.

    `named` is the MEANING_MODEL_DIR setting. Whoever sets it wants the model, as with `yes`.
    """
    if mode == "no":
        return None
    folder = Path(named).expanduser() if named else _cached_snapshot()
    if folder and not (os.path.isfile(folder / TOKENIZER) and weights_in(folder)):  # noqa: PTH113
        if named:
            raise InputError(
                f"MEANING_MODEL_DIR must hold {TOKENIZER} and {_WEIGHTS[0]} of {MODEL}, "
                f"and {folder} does not."
            )
        folder = None
    if missing := [name for name in _LIBRARIES if find_spec(name) is None]:
        if mode == "auto" and not named:
            return None
        raise InputError(f'Ranking by meaning needs {missing[0]}: pip install ".[meaning]".')
    return folder or (_download() if mode == "yes" else None)


def weights_in(folder: Path) -> Path | None:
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
        tokenizer = hf_hub_download(MODEL, TOKENIZER)
        hf_hub_download(MODEL, _WEIGHTS[0])
    except Exception as error:  # Those of the hub, of its HTTP client and of the disk.
        cause = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
        raise WrapsmithError(
            f"Cannot download the model {MODEL} ({cause}): try again, name a folder that has "
            "it in MEANING_MODEL_DIR, or use -a meaning=no."
        ) from error
    return Path(tokenizer).parent
