"""The word lists in `wordlists/`, as patterns.

A list is a TOML table with a line for each language. Commas part its phrases, and each phrase is a
small regular expression, in lower case, for whole words. A `|` must stand within brackets.
As in a dictionary, a hyphen at its start or end says that the word may go on there: `busc-` is in
"buscar", and `-zoek-` in "doorzoeken".

A digit ends a word, as in "9.99each", unless the file sets `digits_in_words`. The lists for names
and addresses do, so that "add" is not found in the id "7add3".
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from importlib.resources import files
from itertools import groupby
from typing import Any

# Chinese and Japanese have no word breaks, so only the European alphabets count as neighbours.
_LETTERS = "a-zà-öø-ӿ"
_PLAIN_START = re.compile(r"\w(?![?*+{])")
_DIGITS_AT_START = re.compile(r"\\d\+(?![?+])")
_CHOICE_AT_START = re.compile(r"\(\?:(?P<choices>[^()\[\\]*)\)(?P<optional>\??+)(?![?*+{])")
_COMMA = re.compile(r",(?!\d*\})")  # not that of `.{0,30}`


@cache
def word_lists(topic: str) -> dict[str, Any]:
    return tomllib.loads(
        files("crawler.text").joinpath(f"wordlists/{topic}.toml").read_text("utf-8")
    )


def listed(by_language: dict[str, str]) -> list[str]:
    """Return the phrases of one list, in all its languages."""
    phrases = (phrase for line in by_language.values() for phrase in _COMMA.split(line))
    return list(dict.fromkeys(" ".join(phrase.split()) for phrase in phrases))


def word_pattern(
    topic: str, template: str, flags: re.RegexFlag = re.IGNORECASE
) -> Callable[[], re.Pattern[str]]:
    """Return a function that gives the template's pattern, and compiles it at its first call.

    Each `@name` in the template stands for any phrase of that list. The template says where a
    word must start and end.
    """

    def any_phrase(name: re.Match[str]) -> str:
        phrases = listed(word_lists(topic)[name[1]])
        choices = (re.sub("^-|-$", r"[^\\W\\d]*", phrase) for phrase in phrases)
        return f"(?-x:{'|'.join(choices)})"  # A phrase's spaces count in a verbose template too.

    return cache(lambda: re.compile(re.sub("@([a-z_]+)", any_phrase, template), flags))


class Phrases:
    """One or more word lists of a topic, whatever the case of the text.

    A list of another topic is named with that topic, as in "packs.used".
    """

    def __init__(self, topic: str, *names: str) -> None:
        self._topic, self._names = topic, names

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """The pattern for text in lower case. It is compiled at its first use."""
        lists = word_lists(self._topic)
        letter = f"[0-9{_LETTERS}]" if lists.get("digits_in_words") else f"[{_LETTERS}]"
        phrases = []
        for topic, _, name in (name.rpartition(".") for name in self._names):
            phrases += listed(word_lists(topic or self._topic)[name])
        at_start = [phrase for phrase in phrases if not phrase.startswith("-")]
        anywhere = [phrase[1:] for phrase in phrases if phrase.startswith("-")]
        choices = [rf"(?!(?<={letter})[\0-ӿ])(?:{_one_of(at_start, letter)})"] if at_start else []
        if anywhere:
            choices.append(_one_of(anywhere, letter))
        return re.compile("|".join(choices))

    def search(self, text: str) -> str:
        """Return the first of the phrases in the text, as the text writes it, or ""."""
        found = self.pattern.search(_lowered(text)) if text else None
        return text[found.start() : found.end()] if found else ""

    def opens(self, text: str) -> bool:
        return bool(text and self.pattern.match(_lowered(text)))

    def is_all_of(self, text: str) -> bool:
        return bool(self.pattern.fullmatch(_lowered(text)))

    def removed_from(self, text: str) -> str:
        return self.pattern.sub("", _lowered(text))


def _one_of(phrases: list[str], letter: str) -> str:
    """Return a pattern for the phrases, each up to a word's end unless it ends in a hyphen."""
    choices = _by_first_letter(phrase[:-1] for phrase in phrases if phrase.endswith("-"))
    if whole := "|".join(_by_first_letter(one for one in phrases if not one.endswith("-"))):
        choices.insert(0, f"(?:{whole})(?:(?!{letter})|(?<!{letter}))")
    return "|".join(choices)


def _by_first_letter(phrases: Iterable[str]) -> list[str]:
    """Return alternatives that match as the phrases do, in their order, and several times as fast.

    `re` tries alternatives one by one, and passes quickly only over one that starts with a letter.
    """
    choices: list[str] = []
    spelled = (one for phrase in phrases for one in _with_plain_start(phrase))
    for is_plain, run in groupby(spelled, key=lambda one: bool(_PLAIN_START.match(one))):
        if not is_plain:
            choices += run
            continue
        rests = defaultdict(list)
        for phrase in run:
            rests[phrase[0]].append(phrase[1:])
        choices += (f"{first}(?:{'|'.join(rest)})" for first, rest in rests.items())
    return choices


def _with_plain_start(phrase: str) -> list[str]:
    """Return phrases that mean the same and, where that is simple, start with a letter."""
    if found := _CHOICE_AT_START.match(phrase):
        starts = [*found["choices"].split("|"), *([""] if found["optional"] else [])]
        return [start + phrase[found.end() :] for start in starts]
    if phrase.startswith("^") and _PLAIN_START.match(phrase, 1):
        return [f"{phrase[1]}(?<=^.){phrase[2:]}"]
    return [rf"\d\d*{phrase[3:]}" if _DIGITS_AT_START.match(phrase) else phrase]


def _lowered(text: str) -> str:
    """Return the text in lower case, with each character in its place, even the Turkish İ."""
    return text.replace("İ", "i").replace("’", "'").lower()
