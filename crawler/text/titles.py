"""Comparing titles and authors as a list and a shop each write them."""

import re

from rapidfuzz.distance import Indel

from crawler.text.keys import fold, words

_BRACKETS = re.compile(r"\s*[(\[][^()\[\]]*[)\]]")
_SUBTITLE = re.compile(r"\s*(?::|;|\s[-–—/]\s|,? or,? )")
_ARTICLE = "the|a|an|der|die|das|le|la|les|l|el|los|las|il|lo|de|het|een"
_LEADING_ARTICLE = re.compile(rf"^(?:{_ARTICLE}) (?=\S)")
_MOVED_ARTICLE = re.compile(rf", (?:{_ARTICLE})$", re.I)
_NUMBER = re.compile(r"\d+|\b[ivx]{1,4}\b")
# What a subtitle or a bracket says of a volume, or of a work about the book.
_VOLUME = re.compile(r"(?:#|\b(?:vol(?:ume)?|part|book|band|tome|teil|tomo)\.? ?)(\d+)", re.I)
_COMPANION = re.compile(
    r"study guide|summary|workbook|analysis|graphic novel|box(?:ed)? set|colou?ring|screenplay",
    re.I,
)
_NAME_SEPARATOR = re.compile(r"\s*(?:;|&|\band\b|/)\s*")
_SUFFIXES = frozenset(("jr", "sr", "ii", "iii", "phd", "md", "dr", "sir"))
_LEAST_SIMILARITY = 0.92


def main_title(title: str) -> str:
    """The title without its series, subtitle or other tail: what a search is likeliest to find."""
    bare = _BRACKETS.sub("", title).strip() or title
    return _MOVED_ARTICLE.sub("", _SUBTITLE.split(bare)[0].strip(" .") or bare)


def title_match(wanted: str, shown: str) -> float:
    """From 0 for another work's title to 1 for the same words."""
    volumes = [set(_VOLUME.findall(title)) for title in (wanted, shown)]
    is_companion = _COMPANION.search(shown) and not _COMPANION.search(wanted)
    if is_companion or (all(volumes) and not volumes[0] & volumes[1]):
        return 0
    one, other = (_BRACKETS.sub("", title).strip() or title for title in (wanted, shown))
    # Two subtitles that differ are two works: only one side may lack its own.
    pairs = (
        (1.0, wanted, shown),
        (0.97, one, other),
        (0.9, one, main_title(other)),
        (0.85, main_title(one), other),
    )
    return round(max(weight * _similarity(left, right) for weight, left, right in pairs), 2)


def author_match(wanted: str, shown: str) -> float:
    """From 0 for another person to 1 for the same name, in either order, by the first wanted."""
    surname, given = name_parts(_NAME_SEPARATOR.split(wanted)[0])
    best = 0.0
    for name in _NAME_SEPARATOR.split(shown):
        their_surname, their_given = name_parts(name)
        if sorted([surname, *given]) == sorted([their_surname, *their_given]):
            return 1
        if surname and _are_alike(surname, their_surname):
            best = max(best, _given_names_match(given, their_given))
    return best


def name_parts(name: str) -> tuple[str, list[str]]:
    """The surname's last word and the other names, of `Ursula K. Le Guin` or `Le Guin, U. K.`."""
    parts = [
        [one for one in fold(part).split() if one not in _SUFFIXES] for part in name.split(",")
    ]
    last, first = [*filter(None, parts), [], []][:2]
    if first and len(last) > 1 and len(first) > 1 and min(map(len, (last[-1], first[-1]))) > 2:
        first = []  # Two people: Ann Lee, Bo Chan.
    names = [word for word in (*first, *last) if not word.isdigit()]
    return (names[-1], names[:-1]) if names else ("", [])


def _given_names_match(one: list[str], other: list[str]) -> float:
    if not one or not other:
        return 0.85
    if "".join(one) == "".join(other):
        return 0.97
    # One side may leave a middle name out, but those that both give must agree.
    pairs = list(zip(one, other, strict=False))
    if not all(_are_alike(*pair) or _is_initial(*pair) for pair in pairs):
        return 0
    return 0.97 if _are_alike(*pairs[0]) else 0.9


def _is_initial(one: str, other: str) -> bool:
    return min(len(one), len(other)) == 1 and one[0] == other[0]


def _are_alike(one: str, other: str) -> bool:
    """Dostoyevsky is Dostoevsky, but Brown is not Browne."""
    is_long = min(len(one), len(other)) >= 7
    return one == other or (is_long and Indel.normalized_similarity(one, other) >= 0.88)


def _similarity(one: str, other: str) -> float:
    one, other = _comparable(one), _comparable(other)
    if one.replace(" ", "") == other.replace(" ", ""):
        return 1 if one else 0
    # A slip of the pen changes one word a little. A sequel adds a word, a number or an s.
    pairs = list(zip(one.split(), other.split(), strict=False))
    differing = [pair for pair in pairs if pair[0] != pair[1]]
    is_respelled = (
        one.count(" ") == other.count(" ")
        and _NUMBER.findall(one) == _NUMBER.findall(other)
        and len(differing) == 1
        and not max(differing[0], key=len).startswith(min(differing[0], key=len))
        and Indel.normalized_similarity(*differing[0]) >= 0.8
    )
    similarity = Indel.normalized_similarity(one, other)
    return similarity if is_respelled and similarity >= _LEAST_SIMILARITY else 0


def _comparable(title: str) -> str:
    title = re.sub("['’]", "", _MOVED_ARTICLE.sub("", title).replace("&", " and "))
    signs = " ".join(word for word in words(title) if word.endswith(("+", "#")))
    return _LEADING_ARTICLE.sub(
        "", f"{fold(title)} {signs.replace('+', 'p').replace('#', 's')}".strip()
    )
