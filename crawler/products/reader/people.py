"""Authors' names out of a byline."""

import re
from itertools import takewhile

from crawler.documents.page import squeeze

BY = re.compile(
    r"(?:(?:written )?by|von|par|de|por|di|door|av|af|autor(?:zy)?|authors?|автор)(?::\s*|\s+)",
    re.I,
)

_AUTHOR_ROLE = re.compile(r"aut[eho]|scénario|автор|writ|verfass|f[öo]rfatt|著|作|文", re.I)
_OTHER_ROLE = re.compile(
    r"transl|illustr|ilustr|narrat|reader|foreword|preface|préface|introd|afterword|photogr|übers"
    r"|dessin|couleurs|sprecher|vorwort|tradu|tradot|vertal|tłum|перев|övers|overs|訳|絵|イラスト|解説",
    re.I,
)
_ROLE = re.compile(r"\s*[(\[（【]([^()\[\]（）【】]*)[)\]）】]|[/／ ](著|作|訳|編|編著|監修)$")
_CREDIT = re.compile(
    r"\b(?:(?:translated|illustrated|narrated|read|foreword|introduction|illustrations)"
    r"(?: from (?:the )?\w+)? by|(?:übersetzt|illustriert|gelesen|aus dem \w+en) von"
    r"|(?:traduit|illustré)(?: d[eu] [\w'’]+)? par|(?:traducido|ilustrado) por|tradotto da"
    r"|vertaald door)\b",
    re.I,
)
_CREDIT_BEFORE = re.compile(
    rf"(?:{_CREDIT.pattern}|\b(?:transl|illustr|übers|tradu)\w* ?:) ?$", re.I
)
_AUTHOR_BEFORE = re.compile(r"\b(?:auth?or\w{0,2}|auteur)\(?s?\)? ?:? ?$", re.I)
_ROLE_AFTER = re.compile(r" ?[(\[（【]([^()\[\]（）【】]*)[)\]）】]|[/／ ](訳|絵)(?!\w)")
# Catalogues write "Calloway, Ines, 1962- author."
_LIFE_DATES = re.compile(
    r",? \(?(?:b\. |d\. |ca\. )?\d{4}\?? ?[-–](?: ?\d{4}|\.{4})?\)?\.?|, [bd]\. \d{4}"
)
_RELATOR = (
    r"(?:author|editor|translator|illustrator|compiler|narrator|auteur|writer of \w+"
    r"|verfasser(?:in)?|autora?|autrice|traduct\w+|illustrat\w+|übersetzer(?:in)?|författare)"
)
_RELATORS = re.compile(
    rf"(?i)(?:[,.]+| -)? ({_RELATOR}(?:, {_RELATOR})*|Personal Name)\.?(?= ?;|$)"
)
_FOLLOW = re.compile(
    r"(?:^|[ ;])\+? ?(?:Follow|Folgen|Suivre|Seguir|Segui|Volgen)(?: (?:the "
    r"|this )?[Aa]uthor)?(?= ?[;,(]|$)"
)
_AND_OTHERS = re.compile(r"[ ,]+(?:et al\.?|u\. ?a\.|and others|(?:& |and |\+ ?)\d+ more|ほか)$")
_SURE_BREAK = re.compile(
    r"(?:[;|、，•]|(?<![\u3040-\u9fff])·|\s[/／&]\s|(?<=[)）】\]]),)(?![^(]*\))"
)
_AND = re.compile(r",? (?:and|with|und|et|y|e|en|i|и|och|og|ja) ")
_DANGLING = re.compile(r"(?:,|,? (?:and|with|und|et|y|e|en|i|и|och|og|ja|&))\s*$")
_COMMA = re.compile(r",(?![^(]*\))")
_SUFFIX = re.compile(r"(?:[JS]r|I{2,3}|IV|Ph\.? ?D|M\.? ?D|Esq|Inc|Ltd)\.?", re.I)
_INITIALS = re.compile(r"(?:\w\.[ -]?)+")
_PARTICLES = re.compile(r"^(?:(?:van|von|der|den|de|del|di|du|la|le) )+", re.I)
_PHRASE = re.compile(r" [a-z]\S* (?:\S+ )*[a-z]\S{3,}$")
_LONGEST_NAME = 80


def split_authors(text: str) -> list[str]:
    """The authors that a text lists, in order, without translators and illustrators."""
    text = squeeze(text)
    # "De Waal" and "Von Arnim" begin with no byline word, and "Von Selma Okoro" does.
    text = re.sub(r"^(?:Von|Par|Por|Door|Av) (?=\w+ [^,]+$)", "", text)
    if (by := BY.match(text)) and (text[0].islower() or ":" in by[0] or "by" in by[0].lower()):
        text = text[by.end() :]
    text = _AND_OTHERS.sub("", _CREDIT.split(_FOLLOW.sub("", text))[0])
    text = _RELATORS.sub(lambda roles: f" ({roles[1]})", _LIFE_DATES.sub(",", text))
    credits = [
        credit.strip(" :›»>")
        for part in _SURE_BREAK.split(text)
        for group in _split_at_and(_DANGLING.sub("", part))
        for credit in _split_at_commas(group)
    ]
    # A colon marks the next field of a run: "Ann Lee | Publisher: Oxbow".
    credits = list(takewhile(lambda credit: not re.search("[:：]", credit), credits))
    names = (_ROLE.sub("", credit).strip() for credit in credits if _credits_author(credit))
    found = list(dict.fromkeys(filter(_is_name, names)))
    # Links such as "Visit the author's page" follow the names.
    return found[:1] + [name for name in found[1:] if not _PHRASE.search(name)]


def without_contributors(names: list[str], text: str) -> list[str]:
    """Where each name is a link, the text around it tells a translator from an author."""
    authors = []
    # Where the first name follows its role, so do the others.
    roles_lead = bool(_AUTHOR_BEFORE.search(text.partition(names[0])[0][-20:]))
    for name in names:
        before, found, after = text.partition(name)
        if found and _CREDIT_BEFORE.search(before[-50:]):
            break
        if found and roles_lead and _OTHER_ROLE.search(before.rstrip().rpartition(" ")[2]):
            continue
        role = _ROLE_AFTER.match(after)
        if not role or _is_authorship(role[1] or role[2] or ""):
            authors.append(name)
    return authors or names


def _split_at_and(text: str) -> list[str]:
    """Only between full names: "Ortega y Gasset" is one man."""
    parts = _AND.split(text)
    return parts if all(" " in part.strip() for part in parts) else [text]


def _split_at_commas(text: str) -> list[str]:
    pieces = list(filter(None, map(str.strip, _COMMA.split(text))))
    # Inverted names come in pairs.
    may_be_inverted = sum(not _SUFFIX.fullmatch(piece) for piece in pieces) % 2 == 0
    parts: list[str] = []
    for part in pieces:
        if parts and (
            _SUFFIX.fullmatch(part) or (may_be_inverted and _is_inverted(parts[-1], part))
        ):
            parts[-1] += f", {part}"
        else:
            parts.append(part)
    return parts


def _is_inverted(before: str, after: str) -> bool:
    """Whether the two sides of a comma are one person's surname and given names."""
    if "," in before:
        return False
    given = _ROLE.sub("", after)
    is_one_surname = " " not in _PARTICLES.sub("", before)
    # Japanese names are one word each.
    return before[0] < "\u3000" and (
        is_one_surname or " " not in given or bool(_INITIALS.fullmatch(given.split()[-1]))
    )


def _credits_author(credit: str) -> bool:
    return _is_authorship(" ".join(map("".join, _ROLE.findall(credit))))


def _is_authorship(roles: str) -> bool:
    return not _OTHER_ROLE.search(roles) or bool(_AUTHOR_ROLE.search(roles))


def _is_name(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and any(map(str.isalpha, name))
