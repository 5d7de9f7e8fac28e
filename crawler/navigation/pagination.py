"""The link to the next page of a list."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from crawler.documents.page import Element, Link, Page, text_of
from crawler.navigation.words import any_of, words_in

_NEXT_WORDS = """next older weiter vor vorwärts nächste[rs]? naechste ältere suivante?s? siguientes?
    próxim[ao]s? proxim[ao]s? seguinte successiv[aoie] avanti prossim[ao] volgende nästa neste
    næste seuraava następn[aey] dalej další ďalš(?:ia|ie|í) következő următoarea înainte sonraki
    ileri след следующ(?:ая|ие|ий) далее дальше впер[её]д наступна далі следваща επόμεν[ηοα]"""
_NEXT = any_of(
    whole=_NEXT_WORDS, within="次へ 次の 次ページ ^次$ 下一页 下一頁 下页 다음 التالي הבא"
)
_FILLER = any_of(
    whole="""go to the zur zu la de page pages seite página pagina sida side sivu strona strana
        страница сторінка results? ergebnisse treffer résultats resultados risultati items products
        records entries posts einträge beiträge articles \\d+""",
    within="ページ \\d*件 へ の",
)
_MORE = re.compile(r"(?:(?:load|show|see|view) more|more|mehr (?:laden|anzeigen))\b")
_BACK = any_of(starts="prev last first zurück précéd anterior newer", whole="end")
_PAGER = re.compile(r"pagin|pager|paging|page[-_ ]?(?:nav|num|link|list)|pages\b|seiten", re.I)
_NOT_A_PAGER = re.compile(r"carousel|slide|swiper|slick|calendar|month|lightbox", re.I)
_CURRENT = re.compile(r"current|active|selected", re.I)
_PAGE_NUMBER = re.compile(r"(?:page|paged|seite|pagina|[/?&_-]pg?)[-_=/]?(\d{1,6})(?!\d)", re.I)
_PAGED = re.compile(
    r"page|seite|pagina|offset|(?:start|cursor|next|after|from)\w*=|\bpg?[=\d]", re.I
)
_ARROWS = (">", "›", "→", "▶", "►", "❯", "＞", "⟩", "〉", "->", "▸")
_DOUBLE_ARROWS = (">>", "»", "≫", "＞＞", "››")
_FORWARD_ICON = re.compile(r"next|(?:chevron|angle|arrow|caret)[-_]?right", re.I)
_ENOUGH = 3.0


def next_link(page: Page) -> Link | None:
    """The link to the page after this one. It never leads to this page itself."""
    points: dict[str, float] = {}
    links: dict[str, Link] = {}
    for score, link in sorted(_scored_links(page), key=lambda pair: -pair[0]):
        if score > 0 and _leads_on(page, link):
            # The best link speaks for its URL, and others that agree add a little.
            points[link.url] = points[link.url] + 0.1 if link.url in points else score
            links.setdefault(link.url, link)
    best = max(points, key=points.__getitem__, default=None)
    return links[best] if best and points[best] >= _ENOUGH else None


def _leads_on(page: Page, link: Link) -> bool:
    if link.href.strip().startswith("#") or _address(link.url) == _address(page.url):
        return False
    # On the last page, some pagers wrap around to the first.
    return not _page_number(link.url) == 1 < _page_number(page.url)


def _page_number(url: str) -> int:
    return max(map(int, _PAGE_NUMBER.findall(url)), default=0)


def _address(url: str) -> tuple[str, str, list[tuple[str, str]]]:
    parts = urlsplit(url)
    return parts.netloc, parts.path.partition(";")[0], sorted(parse_qsl(parts.query))


def _scored_links(page: Page) -> Iterator[tuple[float, Link]]:
    for link in page.links:
        if score := _own_evidence(link) or _follows_current_number(page, link):
            yield score + _setting(page, link), link
    for element in page.root.iter("link"):
        is_next = "next" in element.get("rel", "").lower().split()
        if is_next and (url := page.absolute(element.get("href", ""))):
            yield (3.0 if _PAGED.search(url) and not _ends_here(page) else 1.0), Link(url, element)
            break


def _ends_here(page: Page) -> bool:
    """Whether the pager closes with the current page. Some sites declare a next page even then."""
    return any(
        _CURRENT.search(item.get("class", ""))
        and _number(text_of(item))
        and item.getprevious() is not None
        and item.getnext() is None
        for item in page.root.iter("span", "li")
    )


def _own_evidence(link: Link) -> float:
    anchor, text = link.element, link.text
    if len(text) > 40:
        return 0
    pictures = [words_in(p.get("alt") or p.get("title")) for p in anchor.iter("img")]
    said = [words_in(text), words_in(anchor.get("aria-label")), words_in(anchor.get("title"))]
    nearby = (anchor, *islice(anchor.iterdescendants("*"), 3), *islice(anchor.iterancestors(), 1))
    names = words_in(*(e.get(name) for e in nearby for name in ("class", "id")))
    if "disabled" in names or anchor.get("aria-disabled") == "true":
        return 0
    named = "next" in anchor.get("rel", "").lower().split()
    marked = "next" in names and not _BACK.search(words_in(anchor.get("class"), anchor.get("id")))
    if any(map(_says_next, said + pictures)):
        # The bare word needs some support, since a book may be called "Next".
        return 2.5 + named + 0.5 * (marked or text.lower() != said[0] or " " in text or not text)
    if _BACK.search(" ".join(said + pictures)):
        return 0
    wordless = not said[0] or said[0].isdigit()
    if named or marked:
        return (2 + named) if wordless else (0.5 + named)
    if text in _ARROWS or (_MORE.match(said[0]) and _PAGE_NUMBER.search(link.href)):
        return 2
    icons = " ".join(e.get("src") or e.get("class", "") for e in islice(anchor.iter("*"), 4))
    return 1.5 if text in _DOUBLE_ARROWS or (not text and _FORWARD_ICON.search(icons)) else 0


def _says_next(words: str) -> bool:
    """True of "Next page" and "next 20", but not of "Next article" or "The Next Best Thing"."""
    return bool(_NEXT.search(words)) and not _FILLER.sub("", _NEXT.sub("", words)).strip()


def _number(text: str | None) -> int | None:
    digits = (text or "").strip(" \t\r\n\xa0[]()|·-").replace(",", "")
    return int(digits) if digits.isdecimal() and len(digits) < 7 else None


def _follows_current_number(page: Page, link: Link) -> float:
    """In a row of page numbers, the one after the number that is marked or not a link."""
    number = _number(link.text)
    if number is None or number < 2:
        return 0
    item = link.element
    while (parent := item.getparent()) is not None and len(parent) == 1:
        if _number(text_of(parent)) != number:
            break
        item = parent
    if item.tag == "tr" or not _is_current(page, item, number - 1):
        return 0
    return 2.6 if re.search(r"\d", link.href) else 0


def _is_current(page: Page, item: Element, number: int) -> bool:
    """Whether `number` stands just before `item`, as the page that is being shown."""
    parent = item.getparent()
    for previous in islice(item.itersiblings("*", preceding=True), 3):
        if _number(" ".join((previous.tail or "").replace("|", " ").split()[-1:])) == number:
            return True
        if (shown := _last_number(text_of(previous))) is not None:
            return shown == number and _is_marked(page, previous, number)
    return parent is not None and _last_number(parent.text or "") == number


def _last_number(text: str) -> int | None:
    numbers = re.findall(r"\d+", text) if len(text.strip()) < 40 else []
    return _number(numbers[-1]) if numbers else None


def _is_marked(page: Page, item: Element, number: int) -> bool:
    href = next((anchor.get("href") for anchor in item.iter("a")), None)
    if not href or href.startswith(("#", "javascript:")) or page.absolute(href) == page.url:
        return True
    if any(e.get("aria-current") or _CURRENT.search(e.get("class", "")) for e in item.iter("*")):
        return True
    return number == _page_number(page.url)


def _setting(page: Page, link: Link) -> float:
    around = (link.element, *islice(link.element.iterancestors(), 4))
    names = " ".join(
        e.get(name, "") for e in around for name in ("class", "id", "aria-label", "title")
    )
    parent = link.element.getparent()
    row = parent.getparent() if parent is not None and len(parent) == 1 else parent
    among_numbers = row is not None and any(
        e is not link.element and _number(text_of(e)) for e in islice(row.iter("a"), 30)
    )
    return (
        1.0 * bool(_PAGER.search(names) or among_numbers)
        + 1.0 * bool(_PAGED.search(link.url.split("/", 3)[-1]) or _same_script(page, link))
        - 2.0 * bool(_NOT_A_PAGER.search(names))
    )


def _same_script(page: Page, link: Link) -> bool:
    return "?" in link.url and _address(link.url)[:2] == _address(page.url)[:2]
