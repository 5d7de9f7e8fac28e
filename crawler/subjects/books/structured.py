"""What a page tells machines about its book: JSON-LD, microdata, RDFa and meta tags."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from crawler.documents.page import Element, Page, squeeze, text_of
from crawler.extraction.structured import json_text
from crawler.subjects.books.values import clean

Item = dict[str, Any]
Statement = dict[str, list[str]]

_PROPERTIES = {
    "isbn13": ("isbn", "gtin13", "gtin", "ean", "productID", "sku", "mpn"),
    "title": ("name",),
    "authors": ("author", "creator"),
    "publisher": ("publisher",),
    "year": ("datePublished", "releaseDate", "copyrightYear"),
    "pages": ("numberOfPages",),
    "format": ("bookFormat",),
}
_META_NAMES = {
    "isbn13": r"(?:books?:|og:|product:|citation_)?(?:isbn|ean)|og:upc|dc(?:terms)?\.identifier.*",
    "title": r"citation_title|dc(?:terms)?\.title",
    "authors": r"books?:author|citation_author|dc(?:terms)?\.creator",
    "publisher": r"citation_publisher|dc(?:terms)?\.publisher",
    "year": r"books?:release_date|citation_(?:publication_date|date|year)|dc(?:terms)?\.issued",
    "pages": r"books?:page_count",
    "price": r"(?:product|og):price:amount",
    "availability": r"(?:product|og):availability",
}
_META_FIELD = re.compile("|".join(f"(?P<{field}>{names})" for field, names in _META_NAMES.items()))
_BOOK_TYPE = re.compile(r"\b(?:Book|Audiobook|Product|ProductGroup|IndividualProduct)\b")
_NOT_FOR_EVERYONE = re.compile(r"Used|Refurbished|Damaged|ListPrice|Strikethrough|MSRP")
_SCOPES = etree.XPath("//*[@itemscope or @typeof]")
_DEEPEST_ITEM = 4


def statements(page: Page) -> list[Statement]:
    """Each source's fields, the most trusted first. Sources that list several books are silent."""
    sources = [_own_items(page.json_ld), _own_items(_marked_up_items(page))]
    return [*(_statement(item) for items in sources for item in items), _meta_statement(page)]


def _own_items(items: list[Item]) -> list[Item]:
    """The items that describe the page's book. One book may be both a Book and a Product."""
    mains = (main for item in items for main in (item, *_items(item.get("mainEntity"))))
    books = [
        _with_only_edition(item) for item in mains if _BOOK_TYPE.search(str(item.get("@type")))
    ]
    isbns = {isbn for book in books for isbn in _isbns(book)}
    types = [str(book["@type"]) for book in books]
    if len(isbns) > 1 or (len(set(types)) < len(types) and len(_names(books)) > 1):
        return []
    return [_with_references(book, items) for book in books]


def _names(books: list[Item]) -> set[str]:
    return {name for book in books for name in _texts(book.get("name"))}


def _isbns(book: Item) -> set[str]:
    return {clean("isbn13", text) for text in _statement(book).get("isbn13", [])} - {None}


def _with_only_edition(work: Item) -> Item:
    editions = _items(work.get("workExample") or work.get("hasVariant"))
    return (
        work | editions[0] | {"@type": work["@type"]}
        if len(editions) == 1 and not _isbns(work)
        else work
    )


def _with_references(book: Item, items: list[Item]) -> Item:
    """In a graph, the author and publisher may be only the `@id` of another item."""
    by_id = {str(item["@id"]): item for item in items if "@id" in item}
    return book | {
        name: [by_id.get(str(target.get("@id")), target) for target in targets]
        for name in ("author", "publisher")
        if (targets := _items(book.get(name)))
    }


def _statement(book: Item) -> Statement:
    found: Statement = {}
    for field, names in _PROPERTIES.items():
        options = (_texts(book.get(name)) for name in names)
        found[field] = next((texts for texts in options if texts and clean(field, texts)), [])
    offers = [offer for offer in _offers(book.get("offers")) if _is_for_everyone(offer)]
    prices = [price for offer in offers for price in _prices(offer)]
    if len(set(prices)) == 1:
        found["price"] = prices[:1]
    if offers and len(set(prices)) <= 1:
        found["availability"] = _texts(offers[0].get("availability"))
    return {field: texts for field, texts in found.items() if texts}


def _offers(value: Any) -> Iterator[Item]:
    for offer in _items(value):
        yield from _items(offer.get("offers")) or [offer]


def _prices(offer: Item) -> list[str]:
    details = filter(_is_for_everyone, _items(offer.get("priceSpecification")))
    return _texts(offer.get("price")) or _texts([detail.get("price") for detail in details])


def _is_for_everyone(offer: Item) -> bool:
    kind = f"{offer.get('itemCondition')} {offer.get('priceType')}"
    return "validForMemberTier" not in offer and not _NOT_FOR_EVERYONE.search(kind)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _items(value: Any) -> list[Item]:
    return [member for member in _listed(value) if isinstance(member, dict)]


def _texts(value: Any) -> list[str]:
    texts = []
    for member in _listed(value):
        if isinstance(member, dict):
            member = next(iter(_listed(member.get("name") or member.get("@value"))), None)
        if isinstance(member, str | int | float) and (text := json_text(member)):
            texts.append(text)
    return texts


def _marked_up_items(page: Page) -> list[Item]:
    """Microdata and RDFa items, in the shape of JSON-LD."""
    if "itemscope" not in page.html and "typeof" not in page.html:
        return []
    scopes = [
        scope for scope in _SCOPES(page.root) if not set(_property_names(scope)) - {"mainEntity"}
    ]
    books = [scope for scope in scopes if _BOOK_TYPE.search(_type_of(scope))]
    # Among the tiles of other books, the page's own is the one with the heading.
    headed = [scope for scope in books if scope.find(".//h1") is not None]
    items = [_marked_up_item(scope, _DEEPEST_ITEM) for scope in headed[:1] or books]
    return items if headed else [item for item in items if _is_subject(item, page)]


def _is_subject(item: Item, page: Page) -> bool:
    """An item that the page is not named after is a tile, such as "recently viewed"."""
    names = _texts(item.get("name"))
    return not names or names[0][:20].casefold() in f"{page.title} {page.heading}".casefold()


def _type_of(element: Element) -> str:
    return element.get("itemtype") or element.get("typeof") or ""


def _property_names(element: Element) -> list[str]:
    names = element.get("itemprop") or element.get("property") or ""
    return [re.sub(r".*[:/]", "", name) for name in names.split()]


def _marked_up_item(scope: Element, depth: int) -> Item:
    item: Item = {"@type": _type_of(scope)}
    waiting = list(scope.iterchildren("*", reversed=True))
    while waiting:
        element = waiting.pop()
        is_scope = "itemscope" in element.attrib or "typeof" in element.attrib
        for name in _property_names(element) if depth else ():
            value = _marked_up_item(element, depth - 1) if is_scope else _marked_up_text(element)
            item.setdefault(name.lstrip("@"), []).append(value)
        if not is_scope:
            waiting += element.iterchildren("*", reversed=True)
    return item


def _marked_up_text(element: Element) -> str:
    stated = element.get("content") or element.get("datetime")
    return stated or text_of(element) or element.get("href", "")


def _meta_statement(page: Page) -> Statement:
    found: Statement = {}
    for meta in page.root.iter("meta"):
        name = (meta.get("property") or meta.get("name") or "").lower()
        content = squeeze(meta.get("content", ""))
        if (match := _META_FIELD.fullmatch(name)) and not content.startswith("http"):
            field = str(match.lastgroup)
            if clean(field, content):
                found.setdefault(field, []).append(content)
    return found
