"""What to search a shop for. Most shops want every word, so few and telling words are best."""

from __future__ import annotations

import re

from crawler.matching.books import is_book
from crawler.matching.description import Description
from crawler.matching.evidence import Rarity
from crawler.matching.names import compact, parsed
from crawler.matching.vocabulary import Role, singular
from crawler.text.keys import fold
from crawler.text.titles import main_title, name_parts

MOST_SEARCHES = 4
_WORD = re.compile(r"[^\s,;:|()\[\]]+")
_LETTERS_AND_REST = re.compile(r"([A-Za-z]{2,})(\d\w*)")
_NAMING = (Role.WORD, Role.NUMBER, Role.EDITION)
_SHORTEST_MODEL_NUMBER = 6


def searches_for(item: Description, rarity: Rarity) -> list[str]:
    """Return the searches in the order to try them. They leave out sizes and colours."""
    searches: dict[str, str] = {}
    for search in _for_book(item) if is_book(item) else _for_goods(item, rarity):
        if words := fold(search):
            searches.setdefault(" ".join(sorted(words.split())), search.strip())
    return list(searches.values())[:MOST_SEARCHES]


def _for_book(item: Description) -> list[str]:
    """Return the title as typed, its main part, and the author."""
    author = item.authors[0]
    if "," in author or "." in author:  # The shop is unlikely to write it just so.
        surname = name_parts(author)[0]
        author = next((one for one in re.findall(r"\w+", author) if fold(one) == surname), author)
    return [item.title, main_title(item.title), author]


def _for_goods(item: Description, rarity: Rarity) -> list[str]:
    typed = _as_typed(item.title)
    terms = parsed(Description(title=item.title)).terms
    terms = [term for term in terms if not term.after and term.text in typed]

    def with_role(*roles: Role) -> list[str]:
        return [typed[term.text] for term in terms if term.role in roles]

    codes = _likeliest_first(with_role(Role.CODE))
    respelled = codes[1:2] or [other for code in codes for other in _respelled(code)]
    if not (names := with_role(*_NAMING) or with_role(Role.KIND, Role.ACCESSORY)):
        return [*codes[:1], item.mpn, *respelled, item.title]
    first = names[0]  # It is usually the brand.
    words = [word for word in with_role(Role.WORD) if word != first]
    with_noun = _phrase(first, *(with_role(Role.KIND, Role.ACCESSORY) or words)[-1:])
    if codes:
        rarest = max(words, key=lambda word: rarity(singular(compact(word))), default="")
        return [codes[0], with_noun, *respelled, _phrase(first, rarest), first]
    # A shop may leave the brand out of its titles, or write the model's name in another way.
    start = _phrase(*names[:3]) if len(names) > 1 else with_noun
    return [start, item.mpn, *words[:1], with_noun, item.brand, first]


def _likeliest_first(codes: list[str]) -> list[str]:
    """Put long codes first. "2-DIN" and "CD/MP3/WMA" are features, and not the model."""
    single = (code for code in codes if code.count("/") < 2)
    return sorted(single, key=lambda code: len(code) < _SHORTEST_MODEL_NUMBER)


def _phrase(*words: str) -> str:
    return " ".join(dict.fromkeys(words))


def _as_typed(title: str) -> dict[str, str]:
    """Return each word of the title with its own case and accents, by its term's text."""
    words = [word.strip(".-/\"'!?*™®") for word in _WORD.findall(title)]
    parts = re.findall(r"\w+", title)
    return {compact(word): word for word in (*parts, *reversed(words))}


def _respelled(code: str) -> list[str]:
    """Return a model number without its signs, or the part that a shop may set off by a hyphen."""
    if not code.isalnum():
        return ["".join(re.findall(r"[^\W_]+", code))]
    if not (found := _LETTERS_AND_REST.fullmatch(code)):
        return []
    letters, rest = found.groups()
    return [f"{letters}-{rest}" if len(letters) <= 3 else f"{letters[:3]}-{letters[3:]}{rest}"]
