"""Which book a page is about, judged before anything is known of its site."""

from urllib.parse import unquote

from crawler.documents.lines import HEADINGS, Line, enclosing, visible_lines
from crawler.documents.page import Element, Page
from crawler.documents.rows import LabelledRow, labelled_rows, without_lists
from crawler.subjects.books.labels import field_named
from crawler.subjects.books.structured import statements
from crawler.subjects.books.values import clean
from crawler.text.isbn import compact, find_isbns
from crawler.text.phrases import any_of

_SEARCH = any_of(
    r"""search results?, results? for, \d+ (?:results?|hits?|matches), you searched, your search,
    search(?:ed|ing)? (?:for|matches), ^search(?=:|$), suchergebnis\w*, ergebnisse für, treffer,
    (?:ihre|deine) suche, suche nach, résultats? (?:de (?:la )?recherche|pour), votre recherche,
    resultados? (?:de (?:la )?búsqueda|da pesquisa|para), risultati (?:della|di|per), hai cercato,
    zoekresulta\w+, resultaten voor, wyniki wyszukiwania, wyniki dla, результаты поиска,
    по запросу, sökresultat, søkeresultat\w*, søgeresultat\w*, hakutulo\w+, 検索結果"""
)
_NOTHING_FOUND = any_of(
    r"""not (?:be )?found, no (?:\w+ )?(?:results?|match\w*|hits), (?:not|n.t) (?:find|match|exist),
    no (?:such )?(?:books?|products?|items?|titles?), nothing (?:found|matched), ^(?:error )?404,
    nicht gefunden, keine (?:treffer|ergebnisse), aucun (?:résultat|produit|livre), introuvable,
    no (?:se )?(?:han? |hemos )?encontr\w+, sin resultados, não encontr\w+, nessun risultato,
    non trovat\w, niet gevonden, geen resultaten, nie znaleziono, brak wyników, не найден\w*,
    inga träffar, ingen (?:treff|resultater), hittades inte, ei (?:löytynyt|tuloksia),
    見つかりません"""
)
_DESCRIBING_FIELDS = frozenset({"authors", "publisher", "year", "pages"})
_LONGEST_NOTICE = 200


def is_about(page: Page, isbn13: str) -> bool:
    """Whether this is the detail page of that very book."""
    return page_isbn(page) == isbn13


def page_isbn(page: Page) -> str | None:
    """The ISBN-13 of the book that the page describes. Echoes and other books do not count."""
    shown = own_isbn_text(page)
    return str(clean("isbn13", shown)) if shown else None


def own_isbn_text(page: Page) -> str | None:
    """The page's own ISBN, as the page writes it."""
    for statement in statements(page):
        texts = statement.get("isbn13", [])
        if len({clean("isbn13", text) for text in texts} - {None}) == 1 and not _is_search(page):
            return next(text for text in texts if clean("isbn13", text))
    lines = visible_lines(page)
    mentions = [line for line in lines if len(line.text) >= 10 and find_isbns(line.text)]
    if not mentions:
        return None
    rows = labelled_rows(lines, field_named)
    is_described = len({row.field for row in rows} & _DESCRIBING_FIELDS) >= 2
    if not is_described and _says_nothing_found(page, lines):
        return None
    isbn_rows = [row for row in rows if row.field == "isbn13" and _is_stated(row)]
    if isbn_rows:
        own = without_lists(isbn_rows)
        row = min(own, key=lambda row: (len(compact(row.text)) != 13, row.rank), default=None)
        return None if row is None or _is_a_hit(row.element, page, lines) else row.text
    line = _only_mention(mentions)
    if line is None or _is_a_hit(line.block, page, lines):
        return None
    return line.text if is_described or not _was_asked_for(page, line) else None


def _is_search(page: Page) -> bool:
    """Whether the page calls itself a result list. A book may be "The Search for Life"."""
    return any(
        _SEARCH.search(text) and find_isbns(text) for text in (page.title, page.heading)
    ) and not any(
        statement.get("title", [None])[0] == page.heading for statement in statements(page)
    )


def _says_nothing_found(page: Page, lines: list[Line]) -> bool:
    notices = (line.text for line in lines if len(line.text) < _LONGEST_NOTICE)
    return any(map(_NOTHING_FOUND.search, (page.title, *notices)))


def _is_stated(row: LabelledRow) -> bool:
    """A heading that says "ISBN 978…" may only repeat what was asked."""
    return bool(clean("isbn13", row.text)) and enclosing(row.element, "h1", "h2") is None


def _only_mention(mentions: list[Line]) -> Line | None:
    # One in eleven telephone numbers passes for an ISBN-10.
    likely = [line for line in mentions if "97" in line.text or "isbn" in line.text.lower()]
    if len({isbn for line in likely for isbn in find_isbns(line.text)}) != 1:
        return None
    stated = (line for line in likely if not _SEARCH.search(line.text) and not _is_link(line))
    return min(stated, key=lambda line: line.block.tag in HEADINGS, default=None)


def _is_link(line: Line) -> bool:
    return any(
        enclosing(piece.element, "a") is not None and find_isbns(piece.text)
        for piece in line.pieces
    )


def _was_asked_for(page: Page, mention: Line) -> bool:
    boxes = (box for box in page.root.iter("input") if box.get("type") in (None, "search", "text"))
    asked = " | ".join([unquote(page.url), *(box.get("value", "") for box in boxes)])
    return find_isbns(mention.text)[0] in find_isbns(asked)


def _is_a_hit(element: Element, page: Page, lines: list[Line]) -> bool:
    """Whether the ISBN stands in an entry of a result list, which links to the book's page."""
    captions = [page.title, *(line.text for line in lines if line.block.tag in HEADINGS)]
    searches = [text for text in captions if _SEARCH.search(text)]
    if not any(find_isbns(text) or _SEARCH.fullmatch(text.split(" | ")[0]) for text in searches):
        return False
    # The last two are the body and the root, whose links are the site's menu.
    holders = [*element.iterancestors()][:-2][:3]
    return any(holder.find(".//a[@href]") is not None for holder in holders)
