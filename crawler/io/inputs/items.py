"""What a table's row says of its item, whatever the columns are called."""

import html
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache

from crawler.documents.page import squeeze
from crawler.io.inputs.columns import columns_named, field_columns
from crawler.io.inputs.table import Row, Table
from crawler.text.currencies import CODES
from crawler.text.keys import as_key, mentions
from crawler.text.money import Notation, parse_price, typed_sign

_TEXT_FIELDS = ("title", "brand", "pack_size", "condition", "currency")
_BOOK_FIELDS = ("author", "authors", "publisher", "year", "format")
_LONGEST_DESCRIPTION = 500
_LONGEST_MARKUP = 20_000
_LONGEST_TITLE = 150
# WooCommerce writes a line break as a backslash and an n.
_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1>|$)|<[a-z/!][^>]*>?|\\n", re.I | re.S)
_YEAR = re.compile(r"(?<![0-9])(?:1[4-9]|20)[0-9]{2}(?![0-9])")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_SURE_SIGNS = {"€": "EUR", "£": "GBP"}


class ItemColumns:
    """The columns that describe a table's items. Its codes are the keys' to read."""

    def __init__(
        self, table: Table, header: Row, taken: Collection[int], *, are_books: bool
    ) -> None:
        names = ["" if at in taken else name for at, name in enumerate(table.names(header))]
        book = field_columns(names, _BOOK_FIELDS)
        self._texts = field_columns(names, _TEXT_FIELDS)
        if table.system or not are_books:
            self._texts = field_columns(names, ("name",)) | self._texts
        if are_books or book.keys() - {"year", "format"}:
            self._texts |= book
        self._descriptions = columns_named(names, "description")
        if "title" not in self._texts and not are_books and self._are_titles(table, header):
            self._texts["title"] = self._descriptions.pop(0)
        self._options = sorted(columns_named(names, "option"))
        self._type = columns_named(names, "type") if table.system == "WooCommerce" else []
        self._prices = field_columns(names, ("price", "sale_price", "sale_start", "sale_end"))
        self._cost = field_columns(names, ("cost",))
        price_name = " ".join(header.cell(at) for at in self._prices.values())
        signs = filter(None, map(_currency, re.findall(r"\b[A-Z]{3}\b|[€£]", price_name)))
        self._currency = next(signs, "")

    @property
    def has_titles(self) -> bool:
        return "title" in self._texts

    @property
    def has_two_prices(self) -> bool:
        return {"price", "sale_price"} <= self._prices.keys()

    def roles(self, rows: Sequence[Row]) -> dict[int, str]:
        """Return what each of the columns is taken for, if any row fills it."""
        prices = {name: at for name, at in self._prices.items() if name.endswith("price")}
        roles = {at: name for name, at in (self._texts | prices | self._cost).items()}
        if "sale_price" in prices and not self.has_two_prices:
            roles[prices["sale_price"]] = "price"
        roles |= dict.fromkeys(self._descriptions, "description")
        roles |= dict.fromkeys(self._options, "variant")
        roles = {at: role for at, role in roles.items() if any(row.cell(at) for row in rows)}
        return roles | ({prices["price"]: "regular_price"} if self.has_two_prices else {})

    def item(self, row: Row) -> dict[str, str]:
        item = {name: squeeze(row.cell(position)) for name, position in self._texts.items()}
        item["year"] = year_in(item.get("year", ""))
        item["author"] = first_author(item.get("author", ""), item.pop("authors", ""))
        item["description"] = _plain(next(filter(None, map(row.cell, self._descriptions)), ""))
        options = self._options_of(row)
        item["variant"] = " / ".join(options)
        item["title"] = _bare_title(item.get("title", ""), options)
        price = self.price_cell(row)
        currency = _currency(item.get("currency") or typed_sign(price)) or self._currency
        item["currency"] = currency
        with suppress(ValueError):
            if amount := parse_price(price, Notation.TYPED, currency or None):
                item["price"] = f"{amount:f}"
        return {name: text for name, text in item.items() if text}

    def price_cell(self, row: Row) -> str:
        """Return the cell with the price that is paid today."""
        if not self._prices:
            return ""
        cells = {name: row.cell(position) for name, position in self._prices.items()}
        sale = cells.get("sale_price", "")
        is_on_sale = re.search("[1-9]", sale) and _includes_today(
            cells.get("sale_start", ""), cells.get("sale_end", "")
        )
        return sale if is_on_sale else cells.get("price", "")

    def _options_of(self, row: Row) -> list[str]:
        # In WooCommerce, a simple product's attributes are no choice that a buyer makes.
        if self._type and "variation" not in row.cell(self._type[0]):
            return []
        cells = (squeeze(row.cell(position)).replace("\\,", ",") for position in self._options)
        return list(dict.fromkeys(filter(as_key, cells)))

    def _are_titles(self, table: Table, header: Row) -> bool:
        """Return True if the descriptions are as short as names, as a stock system's are."""
        if not self._descriptions:
            return False
        cells = [row.cell(self._descriptions[0]) for row in table.top if row.line > header.line]
        return all(len(cell) <= _LONGEST_TITLE and not _MARKUP.search(cell) for cell in cells)


def full_title(item: dict[str, str]) -> str:
    """Return the title with the variant, unless it names the variant itself."""
    title, options = item["title"], item.get("variant", "").split(" / ")
    missing = [option for option in options if option and not mentions(title, as_key(option))]
    return f"{title} {' / '.join(missing)}".strip()


def year_in(text: str) -> str:
    return year[0] if (year := _YEAR.search(text)) else ""


def first_author(author: str, authors: str) -> str:
    return (author or authors.split(" & ", maxsplit=1)[0]).split(";")[0].strip()


def _bare_title(title: str, options: Sequence[str]) -> str:
    """Return a title without markup, and without the options that WooCommerce adds to it."""
    if "</" in title or ";" in title:
        title = _plain(title)
    for dash in "-–":
        title = title.removesuffix(f" {dash} {', '.join(options)}")
    return title


def _currency(sign: str) -> str:
    """Return the code of a currency, unless its sign has several, as the dollar's does."""
    return sign.upper() if sign.upper() in CODES else _SURE_SIGNS.get(sign, "")


def _includes_today(start: str, end: str) -> bool:
    """Return False for a sale that is over or yet to come. Merchant has both days in `start`."""
    start, _, end_of_period = start.partition("/")
    today = date.today().isoformat()
    first, last = _DAY.search(start), _DAY.search(end or end_of_period)
    return (not first or first[0] <= today) and (not last or today <= last[0])


@lru_cache(maxsize=16)  # A product's variants follow each other.
def _plain(description: str) -> str:
    text = squeeze(html.unescape(_MARKUP.sub(" ", description[:_LONGEST_MARKUP])))
    if len(text) <= _LONGEST_DESCRIPTION:
        return text
    start = text[:_LONGEST_DESCRIPTION]
    return start.rpartition(" ")[0] or start
