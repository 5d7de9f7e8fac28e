"""Authors' names out of a byline."""

import re
from functools import partial
from itertools import takewhile

from crawler.documents.page import squeeze
from crawler.text.phrases import word_pattern

_names = partial(word_pattern, "people")
BY = _names(r"(?:@by|@by_in_byline)(?::\s*|\s+)")
# With a capital, "De Waal" begins with no byline word, but "By Ann Lee" and "Von Selma Okoro" do.
_SURELY_BY = _names(r"@never_in_name\s+|@by_before_full_name (?=\w+ [^,]+$)")
_AUTHOR_ROLE = _names("@author_role")
_OTHER_ROLE = _names("@other_role")
_ROLE = _names(r"\s*[(\[（【]([^()\[\]（）【】]*)[)\]）】]|[/／ ](@role_mark|@other_role_mark)$")
_CREDIT = _names(r"\b@other_credit\b")
_CREDIT_BEFORE = _names(r"\b(?:@other_credit|@other_label ?:) ?$")
_AUTHOR_BEFORE = _names(r"\b@author\w{0,2}\(?s?\)? ?:? ?$")
_ROLE_AFTER = _names(r" ?[(\[（【]([^()\[\]（）【】]*)[)\]）】]|[/／ ](@other_role_mark)(?!\w)")
# Catalogues write "Calloway, Ines, 1962- author." and "Lind, Eva (b. 1950)".
_YEAR = r"(?:@about\ ?)? \d{3,4}\?? (?:\ ?@era | \ [a-z]{3,9}\ \d\d?\b)?"
_LIFE_DATES = _names(
    rf""",?\ [(\[<‹]? (?: (?:@born\ ?)? {_YEAR}\ ?[-–] (?:\ ?{_YEAR} | \.{{3,4}})?
      | (?:@born|[-–])\ ?{_YEAR} ) (?:\ ?;\ (?P<role>[^()]*)(?=\)))? [)\]>›]?\.?""",
    re.IGNORECASE | re.VERBOSE,
)
# Stands in for a person's dates, as a role does, until the names are parted.
_DATED = " (†)"
_RELATORS = _names(r"(?:[,.]+| -)? (@relator(?:, @relator)*)\.?(?= ?;|$)")
_FOLLOW = _names(r"(?:^|[ ;])\+? ?@follow(?= ?[;,(]|$)")
_AND_OTHERS = _names(r"[ ,]+(?:@and_others|\[@and_others\])$")
_SURE_BREAK = re.compile(
    r"(?:[;|、，•]|(?<![\u3040-\u9fff])·|\s[/／&]\s|(?<=[)）】\]]),)(?![^(]*\))"
)
_AND = _names(",? @and ", re.NOFLAG)
_DANGLING = _names(r"(?:,|,? (?:@and|&))\s*$", re.NOFLAG)
_COMMA = re.compile(r",(?![^(]*\))")
_SUFFIX = _names(r"@suffix\.?")
_INITIALS = re.compile(r"(?:\w\.[ -]?)+")
_PARTICLES = _names("^(?:@particle )+")
_PHRASE = re.compile(r" [a-z]\S* (?:\S+ )*[a-z]\S{3,}$")
_LONGEST_NAME = 80


def split_authors(text: str) -> list[str]:
    """Return the authors that a text lists, in order, without translators and illustrators."""
    text = squeeze(text)
    by = _SURELY_BY().match(text)
    if by or ((by := BY().match(text)) and (text[0].islower() or ":" in by[0])):
        text = text[by.end() :]
    text = _AND_OTHERS().sub("", _CREDIT().split(_FOLLOW().sub("", text))[0])
    text = _LIFE_DATES().sub(_without_dates, text)
    text = _RELATORS().sub(lambda roles: f" ({roles[1]})", text)
    credits = [
        credit.strip(" :›»>")
        for part in _SURE_BREAK.split(text)
        for group in _split_at_and(_DANGLING().sub("", part))
        for credit in _split_at_commas(group)
    ]
    # A colon marks the next field of a run: "Ann Lee | Publisher: Oxbow".
    credits = list(takewhile(lambda credit: not re.search("[:：]", credit), credits))
    names = (_bare_name(credit) for credit in credits if _credits_author(credit))
    found = list(dict.fromkeys(filter(_is_name, names)))
    # Links such as "Visit the author's page" follow the names.
    return found[:1] + [name for name in found[1:] if not _PHRASE.search(name)]


def _without_dates(dates: re.Match[str]) -> str:
    role = f" ({dates['role']})" if dates["role"] else ""
    goes_on = dates.string.startswith((" [", " (", ","), dates.end())
    return _DATED + role + ("" if goes_on else ",")


def without_contributors(names: list[str], text: str) -> list[str]:
    """Drop the names that the text around them calls translators, illustrators or the like."""
    authors = []
    # Where the first name follows its role, so do the others.
    roles_lead = bool(_AUTHOR_BEFORE().search(text.partition(names[0])[0][-20:]))
    for name in names:
        before, found, after = text.partition(name)
        if found and _CREDIT_BEFORE().search(before[-50:]):
            break
        if found and roles_lead and _OTHER_ROLE().search(before.rstrip().rpartition(" ")[2]):
            continue
        role = _ROLE_AFTER().match(after)
        if not role or _is_authorship(role[1] or role[2] or ""):
            authors.append(name)
    return authors or names


def _split_at_and(text: str) -> list[str]:
    """Split at "and" between full names. "Ortega y Gasset" is one person."""
    parts = _AND().split(text)
    return parts if all(" " in part.strip() for part in parts) else [text]


def _split_at_commas(text: str) -> list[str]:
    pieces = list(filter(None, map(str.strip, _COMMA.split(text))))
    # Inverted names come in pairs.
    may_be_inverted = sum(not _is_suffix(piece) for piece in pieces) % 2 == 0
    parts: list[str] = []
    for part in pieces:
        if parts and (_is_suffix(part) or (may_be_inverted and _is_inverted(parts[-1], part))):
            parts[-1] += f", {part}"
        else:
            parts.append(part)
    return parts


def _is_suffix(text: str) -> bool:
    return bool(_SUFFIX().fullmatch(_ROLE().sub("", text)))


def _is_inverted(before: str, after: str) -> bool:
    """Return whether the two sides of a comma are one person's surname and given names."""
    if "," in before:
        return False
    if _DATED in after:  # Catalogues, which give dates, put the surname first.
        return True
    given = _ROLE().sub("", after)
    is_one_surname = " " not in _PARTICLES().sub("", before)
    # Japanese names are one word each.
    return before[0] < "\u3000" and (
        is_one_surname or " " not in given or bool(_INITIALS.fullmatch(given.split()[-1]))
    )


def _bare_name(credit: str) -> str:
    """Return the name without its role, or the stop that a catalogue ends it with."""
    name = _ROLE().sub("", credit).strip()
    is_ended = re.search(r", [^,]*[^\W\d]{4}\.$", name) and not _is_suffix(name.split()[-1])
    return name[:-1] if is_ended else name


def _credits_author(credit: str) -> bool:
    return _is_authorship(" ".join(map("".join, _ROLE().findall(credit))))


def _is_authorship(roles: str) -> bool:
    return not _OTHER_ROLE().search(roles) or bool(_AUTHOR_ROLE().search(roles))


def _is_name(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and any(map(str.isalpha, name))
