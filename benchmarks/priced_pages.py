"""Real pages whose price is known, or that have none, for measuring and for fitting."""

import copy
import zlib
from collections.abc import Collection, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from lxml import etree

from benchmarks.common import read_json_lines, unpacked
from crawler.documents.page import Page
from crawler.products.reader.amounts import ShownAmount
from crawler.products.reader.reader import ProductReader

WITH_PRICES = ("products", "more-products")
WITHOUT_PRICES = ("page-kinds", "listings")
_MARKUP = ("itemprop", "itemscope", "itemtype", "typeof", "property", "data-price")


class Labelled(NamedTuple):
    collection: str
    row: dict[str, Any]
    page: Page

    @property
    def name(self) -> str:
        return f"{self.collection}/{self.row['page']}"

    @property
    def site(self) -> str:
        """The site's name without its country, so that amazon.de and amazon.com are one site."""
        parts = (self.row.get("site") or urlsplit(self.page.url).hostname or "").split(".")
        has_two_endings = len(parts) > 2 and parts[-2] in ("co", "com", "org", "net")
        return parts[-3] if has_two_endings else parts[-2:][0]

    @property
    def is_set_aside(self) -> bool:
        """A fifth of the sites of `more-products`. Nobody reads their errors or fits to them."""
        return self.collection == "more-products" and zlib.crc32(self.site.encode()) % 5 == 0

    @property
    def prices(self) -> set[Decimal]:
        return set(map(Decimal, self.row.get("values", {}).get("price", [])))


def labelled_pages(data: Path, collection: str) -> Iterator[Labelled]:
    with unpacked(data, collection) as folder:
        for row in read_json_lines(folder / "truth.jsonl"):
            if collection in WITHOUT_PRICES or row.get("values"):
                url = row.get("url") or f"https://{row.get('site', 'shop.example')}/page"
                body = (folder / "pages" / row["page"]).read_bytes()
                yield Labelled(collection, row, Page.from_bytes(url, body))


def other_convention(prices: Collection[Decimal], reader: ProductReader) -> str:
    """Return the convention that a label follows, if it is not the reader's own.

    The tests are the same for every page, and none of them depends on a weight.
    """
    shown = [one for one in reader.offered.amounts if not one.is_other_products]
    same = [one for one in shown if one.value in prices]
    if prices and not any(prices):
        return "nought is a price"
    if not same and any(one.value / 1000 in prices and one.text[-4:-3] == "." for one in shown):
        return "a thousands point is a decimal one"
    if same and all({"before tax", "worded as another price"} <= one.evidence for one in same):
        return "a price before tax"
    return "a used item has a price" if _is_used(prices, reader, same) else ""


def _is_used(prices: Collection[Decimal], reader: ProductReader, same: list[ShownAmount]) -> bool:
    stated = [one.condition != "new" for _, one in reader.offered.stated if one.price in prices]
    verdicts = stated or ["used" in one.evidence for one in same]
    return bool(verdicts) and all(verdicts)


def without_markup(page: Page) -> Page:
    """Return the page with only what a visitor sees: no scripts, meta tags or microdata."""
    root = copy.deepcopy(page.root)
    etree.strip_elements(root, "script", "meta", with_tail=False)
    etree.strip_attributes(root, *_MARKUP)
    for value in root.xpath("//@*[starts-with(., '{') or starts-with(., '[')]"):
        value.getparent().attrib.pop(value.attrname, None)
    return _as_page(page.url, root)


def without_price(reader: ProductReader, prices: Collection[Decimal]) -> Page:
    """Return the reader's page without the lines that show the price. This spoils the reader.

    That is how a page looks before a script draws its price, or when the product is gone.
    """
    for amount in reader.offered.amounts:
        if amount.value in prices:
            line = reader.view.lines[amount.position]
            for element in {piece.element for piece in line.pieces}:
                element.text = None
                for child in element:
                    child.tail = None
    return _as_page(reader.view.page.url, reader.view.page.root)


def _as_page(url: str, root: etree._Element) -> Page:
    return Page(url, etree.tostring(root, method="html", encoding="unicode"))
