"""What a page tells machines about its book: JSON-LD, microdata, RDFa and meta tags."""

import re
from collections.abc import Iterator
from typing import Any

from crawler.documents.page import Page
from crawler.documents.structured import (
    Item,
    items_in,
    marked_up_item,
    marked_up_scopes,
    members,
    meta_tags,
    resolved,
    texts_in,
    type_of,
)
from crawler.subjects.books.values import clean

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


def statements(page: Page) -> list[Statement]:
    """Each source's fields, the most trusted first. Sources that list several books are silent."""
    sources = [_own_items(page.json_ld, page), _own_items(_marked_up_items(page), page)]
    return [*(_statement(item) for items in sources for item in items), _meta_statement(page)]


def _own_items(items: list[Item], page: Page) -> list[Item]:
    """The items that describe the page's book. One book may be both a Book and a Product."""
    mains = (main for item in items for main in (item, *items_in(item.get("mainEntity"))))
    books = [
        _with_only_edition(item) for item in mains if _BOOK_TYPE.search(str(item.get("@type")))
    ]
    isbns = {isbn for book in books for isbn in _isbns(book)}
    types = [str(book["@type"]) for book in books]
    if len(isbns) > 1 or (len(set(types)) < len(types) and len(_names(books)) > 1):
        return []
    return [
        book
        | {
            name: [resolved(one, page) for one in members(book.get(name))]
            for name in ("author", "publisher")
        }
        for book in books
    ]


def _names(books: list[Item]) -> set[str]:
    return {name for book in books for name in texts_in(book.get("name"))}


def _isbns(book: Item) -> set[str]:
    return {clean("isbn13", text) for text in _statement(book).get("isbn13", [])} - {None}


def _with_only_edition(work: Item) -> Item:
    editions = items_in(work.get("workExample") or work.get("hasVariant"))
    return (
        work | editions[0] | {"@type": work["@type"]}
        if len(editions) == 1 and not _isbns(work)
        else work
    )


def _statement(book: Item) -> Statement:
    found: Statement = {}
    for field, names in _PROPERTIES.items():
        options = (texts_in(book.get(name)) for name in names)
        found[field] = next((texts for texts in options if texts and clean(field, texts)), [])
    offers = [offer for offer in _offers(book.get("offers")) if _is_for_everyone(offer)]
    prices = [price for offer in offers for price in _prices(offer)]
    if len(set(prices)) == 1:
        found["price"] = prices[:1]
    if offers and len(set(prices)) <= 1:
        found["availability"] = texts_in(offers[0].get("availability"))
    return {field: texts for field, texts in found.items() if texts}


def _offers(value: Any) -> Iterator[Item]:
    for offer in items_in(value):
        yield from items_in(offer.get("offers")) or [offer]


def _prices(offer: Item) -> list[str]:
    details = filter(_is_for_everyone, items_in(offer.get("priceSpecification")))
    return texts_in(offer.get("price")) or texts_in([detail.get("price") for detail in details])


def _is_for_everyone(offer: Item) -> bool:
    kind = f"{offer.get('itemCondition')} {offer.get('priceType')}"
    return "validForMemberTier" not in offer and not _NOT_FOR_EVERYONE.search(kind)


def _marked_up_items(page: Page) -> list[Item]:
    """Microdata and RDFa items, in the shape of JSON-LD."""
    books = [scope for scope in marked_up_scopes(page) if _BOOK_TYPE.search(type_of(scope))]
    # Among the tiles of other books, the page's own is the one with the heading.
    headed = [scope for scope in books if scope.find(".//h1") is not None]
    items = [marked_up_item(scope) for scope in headed[:1] or books]
    return items if headed else [item for item in items if _is_subject(item, page)]


def _is_subject(item: Item, page: Page) -> bool:
    """An item that the page is not named after is a tile, such as "recently viewed"."""
    names = texts_in(item.get("name"))
    return not names or names[0][:20].casefold() in f"{page.title} {page.heading}".casefold()


def _meta_statement(page: Page) -> Statement:
    found: Statement = {}
    for name, content in meta_tags(page):
        if (match := _META_FIELD.fullmatch(name)) and not content.startswith("http"):
            field = str(match.lastgroup)
            if clean(field, content):
                found.setdefault(field, []).append(content)
    return found
