"""How many items a text says are sold as one, and in what condition."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from crawler.text.phrases import Phrases, listed, word_lists, word_pattern

NEW, USED, REFURBISHED = "new", "used", "refurbished"

_ONE_THING = Phrases("packs", "one_thing")
_BACKPACK = Phrases("packs", "backpack")
_MAGNIFIES = Phrases("packs", "magnifies")
_REFURBISHED = Phrases("packs", REFURBISHED)
_NEW = Phrases("packs", NEW)
_CONDITION = Phrases("packs", REFURBISHED, USED, "grade", NEW)
_ANY_CONDITION = Phrases("packs", REFURBISHED, USED, "grade", "bare_grade", NEW)
_SURE = Phrases("packs", "sure")
_AT_EDGE = Phrases("packs", "at_edge")
_PROSE = Phrases("packs", "prose")
_LABEL = Phrases("packs", "condition")
_FILLER = Phrases("packs", "condition", "filler")
_LABELLED = word_pattern("packs", r"(?<!air )(?<!skin )\b@label ?:\s*([^.:]{1,40})")
_WEAR = Phrases("packs", "wear")

_LONGEST = 500
_ANY_TITLE = "title"
# Before a bare "Pack", any other number is likelier a part of the model's name.
_USUAL_SIZES = {*range(1, 13), 14, 15, 16, 18, 20, 24, 25, 30, 32, 36, 40, 48, 50, 60, 72, 80, 96}
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[^\W\d_]")
_PART_END = re.compile(r"[()\[\]【】|,;:!*•·–—]|\s[-/]|-\s|\.(?!\d)")
_MODEL_NUMBER = re.compile(r"(?<!\d)(?!(?:19|20)\d\d\b)\d")


class _PackPatterns(NamedTuple):
    """The ways to write a pack's size. The size is the product of a match's groups."""

    nested: re.Pattern[str]  # "2 packs of 6", "24 ct (pack of 2)"
    pack_of: re.Pattern[str]  # "box of 12"
    pack: re.Pattern[str]  # "3-pack"
    contents: re.Pattern[str]  # "6 x 330 ml"
    items: re.Pattern[str]  # "24 ct"
    times: re.Pattern[str]  # "x2"
    named: re.Pattern[str]  # "twin pack", in a group that is named after the size


def pack_size_in(text: str) -> int | None:
    """Return how many like items a title or a variant's name says are sold together.

    The parts of one thing are no pack: a "12-piece dinner set" has no size.
    """
    text = " ".join(text[:_LONGEST].split())
    lowered, patterns = text.lower(), _pack_patterns()
    if _DIGIT.search(text) and (size := _size_in_digits(text, lowered)):
        return size
    named = patterns.named.search(lowered)
    return int(named.lastgroup[1:]) if named and named.lastgroup else None


def _size_in_digits(text: str, lowered: str) -> int | None:
    patterns = _pack_patterns()
    if found := patterns.nested.search(lowered) or patterns.pack_of.search(lowered):
        return _product(found)
    if (found := patterns.pack.search(lowered)) and not _is_model_name(found):
        return _product(found)
    if found := patterns.contents.search(lowered):
        return _product(found)
    if (found := patterns.items.search(lowered)) and not _ONE_THING.search(text):
        return _product(found)
    # A capital X is a model's letter, so this pattern sees the text as it is written.
    if (found := patterns.times.search(text)) and not _MAGNIFIES.search(text):
        return _product(found)
    return None


def _product(found: re.Match[str]) -> int:
    size = 1
    for number in filter(None, found.groups()):
        size *= int(re.sub(r"\D", "", number))
    return size


def _is_model_name(found: re.Match[str]) -> bool:
    """Return whether the match is like "Ridge 22 Pack", which is one backpack."""
    if not found[0].endswith(" pack"):
        return False
    size = _product(found)
    is_usual = size in _USUAL_SIZES or size >= 100
    return not is_usual or (size > 6 and bool(_BACKPACK.search(found.string)))


@cache
def _pack_patterns() -> _PackPatterns:
    lists = word_lists("packs")
    pack_of, pack, items, unit, measure = (
        rf"(?:{'|'.join(listed(lists[name]))})(?![^\W\d_])"
        for name in ("pack_of", "pack", "items", "contents", "measure")
    )
    digits = r"([1-9]\d?,000|[1-9]\d{0,3})(?![.,]?\d)"
    count = rf"(?<![a-z\d#])(?<!\d[.,/-]){digits}"
    last_count = rf"{digits}(?![a-wyz]|[-/]\d| ?(?:{unit}|{measure}))"
    amount = rf"\d+(?:[.,]\d+)? ?{unit}"
    times = " ?[x×*] ?"
    nested = (
        rf"{count} (?:packs|boxes|cases) of {last_count}",
        rf"{count}{times}{digits}[ -]?(?:{pack}|{items})",
        rf"{count}[ -]?{items}[ ,(-]+pack of {last_count}",
    )
    contents = (
        rf"{count}(?:{times}{digits})?{times}{amount}",
        rf"\d ?{unit}{times}{last_count}(?!{times}\d)",
        rf"\d(?:ml|cl|g|oz)x{last_count}",
    )
    bare_times = (
        r"(?<![^ (])[x×] ?([2-9]|[1-9]\d|100)(?=$|[),]| [-(|])",
        r"^([2-9]|[1-9]\d)(?: ?[x×]| X) (?=[^\W\d_]{2})",
    )
    named = (
        rf"(?P<n{size}>\b(?:{'|'.join(listed({size: phrases}))})\b)"
        for size, phrases in lists["named"].items()
    )
    return _PackPatterns(
        re.compile("|".join(nested)),
        re.compile(rf"\b{pack_of} ?(?:{digits}(?={pack}|{items})|{last_count})"),
        re.compile(rf"{count}[ -]?{pack}(?! abs)"),
        re.compile("|".join(contents)),
        re.compile(rf"(?<!for )(?<!für )(?<!pour ){count}(?:{times}|[ -]?){items}"),
        re.compile(rf"^(?!.*\d ?\w{{0,4}} [x×] ?\d).*?(?:{'|'.join(bare_times)})"),
        re.compile("|".join(named)),
    )


def condition_in(text: str, *, is_labelled: bool = False) -> str | None:
    """Return "new", "used" or "refurbished", if the text names the condition of an item.

    The words must stand apart, as in "Emma (Very Good)", so "Good Omens" names none. In a text that
    `is_labelled` as a condition, such as a cell of that column, they may stand anywhere.
    A bare "Fine" or "Mint" is a grade, so a variant's name is for `condition_among`.
    """
    text = " ".join(text[:_LONGEST].replace("_", " ").split())
    if not _ANY_CONDITION.search(text):
        return None
    if is_labelled or is_condition(text):
        return _named_in(text)
    parts = [part.strip() for part in _PART_END.split(text) if _LETTER.search(part)]
    named = [part for place, part in enumerate(parts) if _is_condition_at(parts, place)]
    return _named_in(" , ".join(named) or _SURE.search(text) or _at_edge(text))


def condition_among(*texts: str | None) -> str | None:
    """Return the condition in words that stand beside a title, where "Mint" may be a colour."""
    return condition_in(" | ".join([_ANY_TITLE, *filter(None, texts)]))


def labelled_condition(text: str) -> str | None:
    """Return the condition after its label in a longer text, as in "… Condition: Very good. …"."""
    found = _LABELLED().search(text) if ":" in text else None
    return _named_in(found[1]) if found and _ANY_CONDITION.opens(found[1]) else None


def is_condition(text: str) -> bool:
    """Return whether the text is a condition and nothing else, as "Used - Very Good" is."""
    return _is_only(_ANY_CONDITION, text)


def is_second_hand(condition: str | None) -> bool:
    return condition in (USED, REFURBISHED)


def _named_in(text: str) -> str | None:
    """The first word decides, as in "New, never used". But what is refurbished has a grade too."""
    if _REFURBISHED.search(text):
        return REFURBISHED
    if not (first := _ANY_CONDITION.search(text)):
        return None
    return NEW if _NEW.is_all_of(first) else USED


def _is_only(conditions: Phrases, text: str) -> bool:
    rest = conditions.removed_from(text)
    return len(rest) < len(text) and not _LETTER.search(_FILLER.removed_from(rest))


def _is_condition_at(parts: list[str], place: int) -> bool:
    """Return whether one part of a text, such as what is in brackets, is a condition."""
    part, others = parts[place], " ".join(parts[place + 1 :])
    if place and _LABEL.is_all_of(parts[place - 1]):
        return bool(_ANY_CONDITION.search(part))
    if not is_condition(part):
        return _ANY_CONDITION.opens(part) and not place and _describes_copy(part)
    if _LABEL.search(part) or (not place and _WEAR.search(others)):
        return True
    if place:
        return _is_only(_CONDITION, part)
    # "Very Good, Jeeves" is a title, and "Used: Emma" is not.
    return bool(_AT_EDGE.search(part) or _SURE.search(part) or _DIGIT.search(part))


def _describes_copy(text: str) -> bool:
    """Return whether words such as "Good with some wear" follow the grade that opens a text."""
    rest = _ANY_CONDITION.removed_from(text).split()
    return bool(rest) and rest[0] in ("with", "in", "but") and bool(_WEAR.search(text))


def _at_edge(title: str) -> str:
    """Return the "Used" of "Used Heron D70" or "Heron Kettle Used", but not of "Used Car Guide"."""
    word = _AT_EDGE.search(title)
    if not word or _PROSE.search(title):
        return ""
    if title.startswith(word):
        return word if _MODEL_NUMBER.search(title) else ""
    is_last = title.endswith(word) and len(title.split()) > 2
    return word if is_last and (word.lower() == USED or _MODEL_NUMBER.search(title)) else ""
