"""Turns the text of a book's field into its value, or into None if it cannot be one."""

import re
import unicodedata
from collections.abc import Sequence

from crawler.documents.rows import EDGES
from crawler.text.isbn import find_isbns
from crawler.text.phrases import Phrases

FORMAT = Phrases("books", "format")
PAGE_COUNT = re.compile(
    r"(?<![\d.,])(\d{1,2}[., ]\d{3}|\d{1,5}) ?(?:(?:pages|pp|p|seiten|s|páginas|págs|pagine"
    r"|pagina['’]s|blz|stron|strony|str|страниц[аы]?|стр|с|sidor|sider|sivua|stran)\b|ページ|頁|页)",
    re.I,
)

_BARE_COUNT = re.compile(r"(?:\D* )?(\d{1,2}[., ]\d{3}|\d{1,5})(?: \([^()]*\)| [^\W\d]+\.?)?")
_AFTER_PUBLISHER = re.compile(
    r"\s*(?:;[^;]*(?:\d|\b[Eé]dition|Auflage).*"
    r"|\([^()]*\b(?:1[5-9]|20)\d\d\b[^()]*\)|,[^,]{0,20}(?<!\d)(?:1[5-9]|20)\d\d(?: ?г|\??\])?\.?)$"
)
# Libraries write "London : Faber, c2017."
PLACE = re.compile(r"^(?:[^:\d]{2,60} : |[^:\d]{2,30}: |: )(?=\D)")
_DATE = re.compile(r"(?:\w+\.? )?[\[c©]*(?:1[5-9]|20)\d\d\W*")
_ONLY_A_YEAR = re.compile(r"\[?[c©]?\d+\??\]?\.?")
_OTHER_FACT = re.compile(r"\bISBN\b|\d (?:pages|pp)\b", re.I)
# Catalogues count volumes and discs, and measure height, in the row of the pages.
_OTHER_UNIT = r" ?(?:v\b|vols?\b|volumes?|online|[cm]m\b|(?:audio|sound) |discs?\b|CDs?\b|Bd\b)"
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_SCHEMA_URL = re.compile(r"^(?:https?://schema\.org/|schema:)")
_BRACKETED_END = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$")
_EDITION_NOTE = Phrases("books", "edition_note")
_CREDIT = re.compile(r" ; |\bby |\bvon ")


def title_and_format(heading: str, authors: Sequence[str]) -> tuple[str, str | None]:
    """ "Emma (Paperback)" is a title and a format. "Emma (Paperback Classics)" is a title."""
    title, book_format = _without_credit(heading, authors), None
    while (end := _BRACKETED_END.search(title)) and end.start():
        if any(map(str.isalnum, _EDITION_NOTE.removed_from(FORMAT.removed_from(end[1])))):
            break
        if book_format is None and FORMAT.search(end[1]):
            book_format = end[1].strip()
        title = title[: end.start()]
    return title.strip(EDGES), book_format


def _without_credit(title: str, authors: Sequence[str]) -> str:
    """Libraries write "Emma / Jane Austen.", and some shops "Emma by Jane Austen"."""
    title = re.sub(r"^(?:Publication|Record|Details for): ", "", title)
    proper, _, credit = title.partition(" / ")
    words = re.findall(r"\w{3,}", authors[0]) if authors else []
    if any(word in credit for word in words) or _CREDIT.search(credit):
        return proper
    author = re.escape(authors[0]) if authors else "\0"
    credited = re.fullmatch(rf"(.+?),? (?:by|von|[-–—|]) {author}(?:(?:,| &| and) .*)?", title)
    return credited[1] if credited else title


def isbn_in(text: str) -> str | None:
    isbns = find_isbns(text) or find_isbns(unicodedata.normalize("NFKC", text))
    return isbns[0] if len(isbns) == 1 else None


def _before_other_facts(text: str) -> str:
    """ "Teasel Press / 2008 / Paperback" names a publisher, a year and a format."""
    parts = re.split(r"( [/|·•–;-] |, )", text)
    for at in range(2, len(parts), 2):
        part = parts[at]
        if (
            " : " in part
            or _DATE.fullmatch(part)
            or FORMAT.is_all_of(part)
            or PAGE_COUNT.fullmatch(part)
        ):
            return "".join(parts[: at - 1])
    return text


def as_publisher(text: str) -> str | None:
    name = _before_other_facts(_AFTER_PUBLISHER.sub("", PLACE.sub("", text)))
    name = re.sub(r"(?<=[ ,](?:Inc|Ltd|LLC))(\.?), .*", r"\1", name)  # The place follows.
    # Catalogues end each part with a stop, as in "Penguin., 1986". "Co." keeps its own.
    name = re.sub(r"(?<=[a-z]{4})\.$", "", name) if name != text else name
    # Where a run-on line lacks the publisher, the next facts move into its place.
    return (
        name if name and not _ONLY_A_YEAR.fullmatch(name) and not _OTHER_FACT.search(name) else None
    )


def as_pages(text: str) -> int | None:
    text = unicodedata.normalize("NFKC", text)
    count = PAGE_COUNT.search(text) or _BARE_COUNT.fullmatch(text)
    return (int(re.sub(r"\D", "", count[1])) or None) if count else None


def checked_pages(number: int, text: str) -> int | None:
    """The number that a rule cut from the text, unless the text says that it counts no pages."""
    counts = [as_pages(count[0]) for count in PAGE_COUNT.finditer(text)]
    if number in counts:
        return number
    if re.search(rf"(?<![\d.,]){number}{_OTHER_UNIT}", text):
        return counts[0] if counts else None
    return number


def as_format(text: str) -> str | None:
    name = _SCHEMA_URL.sub("", text).removesuffix("Format")
    name = (end[1] if (end := _BRACKETED.fullmatch(name)) else name).strip()
    # Sizes and page counts share the row with the binding, or stand there alone.
    if re.search(r"\b\d", name):
        return FORMAT.search(name) or None
    return name if any(map(str.isalpha, name)) else None
