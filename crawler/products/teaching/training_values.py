"""The values that a wrapper is taught: for each field, a value or a blank for each page."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from crawler.documents.page import Page
from crawler.extraction.teacher import Example
from crawler.products.fields import BOOK_FIELDS, KEY_FIELDS, KINDS, VARIANT_FIELDS
from crawler.products.reader.books import BookReader, read_book
from crawler.products.reader.evidence import Text
from crawler.products.reader.people import split_authors
from crawler.products.reader.reader import Product, TemplateValues
from crawler.products.reader.values import stock_class
from crawler.products.record import is_book, isbn_of
from crawler.text.codes import to_gtin
from crawler.text.phrases import word_pattern

Column = list[Text | None]
Row = dict[str, Text]

_NOT_LEARNED = frozenset({"isbn", "isbn10", "code", "currency", "variant", *KEY_FIELDS})
# A shop may have one price and everything in stock. Then no source varies, and none is doubted.
_NEVER_CONSTANT = ("title", "image", "description", *KEY_FIELDS)
# It may even sell one author, but then it shows the name. A hidden constant is the webmaster's.
_SHOWN_IF_CONSTANT = ("authors", "publisher", "year", "pages")
_CREDITED = word_pattern("people", r"(.+) @never_in_name (\S+ .+)", re.NOFLAG)
_LEAST_CONFIDENCE = 0.7
_ENOUGH_PAGES = 3
_MOST = 0.7


def training_columns(
    examples: Sequence[Example], products: Sequence[Product]
) -> tuple[dict[str, Column], dict[str, Column]]:
    """Return what the pages say with confidence, and what is known of their items."""
    known = list(map(_known_values, examples))
    said = list(map(_said_by, products, examples))
    has_plain_pages = sum(not one.variants for one in products) >= min(_ENOUGH_PAGES, len(said))
    for row, facts, product in zip(said, known, products, strict=True):
        for name in VARIANT_FIELDS if product.variants else ():
            facts.pop(name, None)
            if has_plain_pages:
                row.pop(name, None)
    _split_credited_titles(said)
    # What only a stray page has is no part of the template. A sale is, however rare.
    counts = Counter(name for row in said for name in row)
    enough = min(_ENOUGH_PAGES, len(said) / 3)
    usual = [name for name, count in counts.items() if count >= enough or name == "list_price"]
    given = (name for facts in known for name in facts if name not in _NOT_LEARNED)
    return _columns(filter(usual.__contains__, KINDS), said), _columns(given, known)


def confident_texts(product: Product, *, as_book: bool = False) -> Row:
    """Return the fields that the page gives with confidence, as it writes them."""
    texts = {
        name: decision.winner.text
        for name, decision in product.decisions.items()
        if decision.confidence >= _LEAST_CONFIDENCE and decision.winner.text
    }
    # Markup has one place for every state of stock, where a message may have one for each.
    for one in product.candidates if "availability" in texts else ():
        is_stated = one.field == "availability" and one.source in ("json_ld", "microdata")
        if is_stated and one.score > 0 and one.value == product.fields[one.field]:
            texts[one.field] = one.text
    if as_book or _is_book_page(product):
        return texts
    # A kettle's "Date first available" is no year of publication.
    return {name: text for name, text in texts.items() if name not in BOOK_FIELDS}


def _is_book_page(product: Product) -> bool:
    """Return whether it is a book's page. A byline is not enough, since it may name a brand."""
    authors = product.decisions.get("authors")
    return is_book(product.fields) or bool(authors and authors.winner.source == "row")


def _said_by(product: Product, example: Example) -> Row:
    """Return what the page teaches. A barcode that it was found by teaches where that stands."""
    isbn = isbn_of(example.key)
    has_author = bool(example.known.keys() & {"author", "authors"})
    row = confident_texts(product, as_book=bool(isbn) or has_author)
    if isbn and (product.keys <= {isbn} or "isbn13" not in row):
        row["isbn13"] = isbn
    if example.key and to_gtin(example.key) and not product.keys:
        row["gtin"] = example.key
    return row


def _known_values(example: Example) -> Row:
    values: Row = {
        name: value if isinstance(value, list) else str(value)
        for name, value in example.known.items()
        if value
    }
    if author := values.pop("author", None):
        values.setdefault("authors", author)
    return values


def _columns(names: Iterable[str], rows: Sequence[Mapping[str, Text]]) -> dict[str, Column]:
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(names)}


def _split_credited_titles(rows: list[Row]) -> None:
    """Move the author out of the titles, if nearly all of them end in "by" and a name."""
    credited = [
        (row, match) for row in rows if (match := _CREDITED().fullmatch(str(row.get("title"))))
    ]
    if len(credited) > max(1, _MOST * len(rows)):
        for row, match in credited:
            row["title"] = match[1]
            if authors := split_authors(match[2]):
                row.setdefault("authors", authors)


def without_template_values(pages: Sequence[Page]) -> tuple[list[Product], TemplateValues]:
    """Return each page's reading without the values that are the template's, and those."""
    products = [read_book(page) for page in pages]
    constants: set[tuple[str, str, str]] = set()
    # Below the shop's name may stand its slogan, so a second round can find more.
    for _ in range(3):
        if not (news := set(_template_values(products, pages)) - constants):
            break
        constants |= news
        products = [
            BookReader(page, template_values=constants).product()
            if _depends_on(product, news)
            else product
            for page, product in zip(pages, products, strict=True)
        ]
    return products, constants


def read_without(
    constants: TemplateValues, page: Page, code: str | None, variant: str | None
) -> Product:
    """Return the page's reading, with no field that has one of the template's values."""
    product = read_book(page, code, variant)
    if not (names := _fields_with(constants, product)):
        return product
    again = BookReader(page, code, variant, constants).product()
    kept = names.intersection(again.decisions) - _fields_with(constants, again)
    values = {name: again.fields[name] if name in kept else None for name in names}
    decisions = {name: one for name, one in product.decisions.items() if name not in names}
    decisions |= {name: again.decisions[name] for name in kept}
    return replace(product, fields={**product.fields, **values}, decisions=decisions)


def _fields_with(constants: TemplateValues, product: Product) -> set[str]:
    winners = ((name, one.winner) for name, one in product.decisions.items())
    return {name for name, one in winners if (name, one.source, str(one.value)) in constants}


def _depends_on(product: Product, constants: TemplateValues) -> bool:
    """Return True if ignoring the template's own values could change this page's result.

    A buy button that merely agrees with the result could not.
    """
    candidates = {(one.field, one.source, str(one.value)) for one in product.candidates}
    return any(
        source != "button"
        or field not in product.decisions
        or product.decisions[field].winner.source == source
        or str(product.fields[field]) != value
        for field, source, value in candidates.intersection(constants)
    )


def _template_values(products: Sequence[Product], pages: Sequence[Page]) -> TemplateValues:
    """Return the winning values that one source repeats on most pages, where that is wrong."""
    said = _values_by_source(products)
    most = max(1, _MOST * len(pages))
    usual = {key: values for key, values in said.items() if len(values) > most}
    varied = {field for (field, _), values in usual.items() if _varies(field, values)}
    if len(pages) < _ENOUGH_PAGES:
        varied.clear()
    winners = {
        (field, str(one.winner.value))
        for product in products
        for field, one in product.decisions.items()
    }
    found = []
    for (field, source), values in usual.items():
        value, count = Counter(values).most_common(1)[0]
        matters = (field, value) in winners or field in varied
        varies_elsewhere = field in varied and count == len(values)
        if count > most and matters and (varies_elsewhere or _must_vary(field, value, pages[0])):
            found.append((field, source, value))
    return found


def _values_by_source(products: Sequence[Product]) -> dict[tuple[str, str], list[str]]:
    """Return the best credible value of each page, by field and source."""
    said: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for product in products:
        ranked = sorted(product.candidates, key=lambda one: one.score)
        best = {(one.field, one.source): one.value for one in ranked if one.score > 0}
        for key, value in best.items():
            said[key].append(str(value))
    return said


def _varies(field: str, values: list[str]) -> bool:
    """Return whether the values differ. Two words for "in stock" count as one value."""
    return len(set(map(stock_class, values) if field == "availability" else values)) > 1


def _must_vary(field: str, value: str, page: Page) -> bool:
    if field in _SHOWN_IF_CONSTANT:
        return not all(word in page.text for word in re.findall(r"\w+", value))
    return field in _NEVER_CONSTANT
