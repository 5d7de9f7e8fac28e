"""How close the name of a link is to the keywords in meaning: "Sparrow" leads toward birds."""

from __future__ import annotations

import asyncio
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from crawler.errors import InputError
from crawler.focused.encoder import Encoder
from crawler.focused.model_files import MeaningMode, model_folder
from crawler.text.language import language_of
from crawler.text.topic import Topic, url_text
from crawler.text.words import tokens

if TYPE_CHECKING:
    from crawler.focused.encoder import Vectors

# A longer list is cut into several sentences, and the closest one counts.
_KEYWORDS_A_SENTENCE = 8
# Of one page: about two seconds of work.
_MAX_NEW_NAMES = 1000
_MAX_REMEMBERED = 100_000
_LANGUAGE_SAMPLE = 1000
_EXTENSION = re.compile(r"\.\w{2,5}$")
_WORD = re.compile(r"\b[^\W\d]{2,}\b")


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
        self._turn = asyncio.Lock()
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
        async with self._turn:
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
            raise InputError("-a meaning=yes needs keywords in English: the model knows no other.")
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
