"""The word lists in `wordlists/`, as patterns.

A list is a TOML table with a line for each language. Commas part its phrases, and each phrase is a
small regular expression, in lower case, for whole words.
"""

import re
import tomllib
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

# Chinese and Japanese have no word breaks, so only the European alphabets count as neighbours.
_LETTER = "[a-zà-öø-ӿ]"


@cache
def word_lists(topic: str) -> dict[str, Any]:
    return tomllib.loads(
        files("crawler.text").joinpath(f"wordlists/{topic}.toml").read_text("utf-8")
    )


def listed(by_language: dict[str, str]) -> list[str]:
    """The phrases of one list, in all its languages."""
    phrases = (phrase for line in by_language.values() for phrase in line.split(","))
    return list(dict.fromkeys(" ".join(phrase.split()) for phrase in phrases))


class Phrases:
    """One or more word lists of a topic, whatever the case of the text."""

    def __init__(self, topic: str, *names: str) -> None:
        self._topic, self._names = topic, names

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """For text in lower case."""
        lists = word_lists(self._topic)
        choices = "|".join(phrase for name in self._names for phrase in listed(lists[name]))
        ending = rf"(?:(?!{_LETTER})|(?<!{_LETTER}))"
        return re.compile(rf"(?:(?<!{_LETTER})|(?![\0-ӿ]))(?:{choices}){ending}")

    def search(self, text: str) -> str:
        """The first of the phrases in the text, as the text writes it, or ""."""
        found = self.pattern.search(_lowered(text)) if text else None
        return text[found.start() : found.end()] if found else ""

    def opens(self, text: str) -> bool:
        return bool(text and self.pattern.match(_lowered(text)))

    def is_all_of(self, text: str) -> bool:
        return bool(self.pattern.fullmatch(_lowered(text)))

    def removed_from(self, text: str) -> str:
        return self.pattern.sub("", _lowered(text))


def _lowered(text: str) -> str:
    """Keeps every character's place, which the Turkish İ would not."""
    return text.replace("İ", "i").replace("’", "'").lower()
