"""What a programmer would write down about each shop: its search, its lists and its fields."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urljoin

_NUMBERS = {
    "year": (r"\d{4}", int),
    "pages": (r"\d+", int),
    "price": (r"\d+\.\d\d", float),
    "list_price": (r"\d+\.\d\d", float),
}


class Shop(NamedTuple):
    search: str
    result: str  # empty if a single hit redirects to its page
    first_list: str
    listed: str
    next_list: str
    xpaths: dict[str, str]

    def record(self, url: str, first_match: Callable[[str], str | None]) -> dict[str, Any]:
        fields: dict[str, Any] = {"url": url}
        for name, xpath in self.xpaths.items():
            fields[name] = (first_match(xpath) or "").strip(": ()\r\n\t") or None
        for name in _NUMBERS.keys() & fields.keys():
            pattern, number = _NUMBERS[name]
            found = re.search(pattern, fields[name] or "")
            fields[name] = number(found[0]) if found else None
        if fields.get("image"):
            fields["image"] = urljoin(url, fields["image"])
        return fields


_DETAIL = "//ul[@class='overview-details']/li[strong='{}']/text()"
_REPLAYED = Shop(
    search="/search?query={isbn}",
    result="//div[@id='main']/ol/li/a/@href",
    first_list="/list",
    listed="//main/ul/li/a/@href",
    next_list="//a[@rel='next']/@href",
    xpaths={
        "isbn13": _DETAIL.format("ISBN-13"),
        "isbn10": _DETAIL.format("ISBN-10"),
        "title": "//div[@id='content']//h2/text()",
        "author": "//h3[@class='author']/a/text()",
        "publisher": _DETAIL.format("Publisher"),
        "year": _DETAIL.format("Date"),
        "pages": _DETAIL.format("Page Count"),
        "price": "//td[@class='our-price'][starts-with(., 'Online')]/text()",
        "list_price": "//td/strike/text()",
        "availability": "//div[@class='availability_title_detail']/text()",
        "format": "//h2/span[@class='subtitle']/text()",
        "description": "//div[@class='details-copy']/p/text()",
    },
)

_ENTRY = "substring-after(//ul[@id='productDetailsList']/li[contains(., '{0}')], '{0}')"
_ZEN_CART = Shop(
    search="/index.php?main_page=search_result&keyword={isbn}",
    result="//h3[@class='itemTitle']/a/@href",
    first_list="/index.php?main_page=products_all",
    listed="//h3[@class='itemTitle']/a/@href",
    next_list="//li[@class='pagination-next']/a/@href",
    xpaths={
        "isbn13": _ENTRY.format("Model:"),
        "title": "//h1/text()",
        "author": "//strong[.='Author:']/following-sibling::text()",
        "publisher": _ENTRY.format("Manufactured by:"),
        "pages": "//strong[.='Pages:']/following-sibling::text()",
        "price": "(//h2[@id='productPrices']//text()[contains(., '$')])[last()]",
        "list_price": "//h2[@id='productPrices']/span[@class='normalprice']/text()",
        "availability": "//ul[@id='productDetailsList']/li[2]/text()",
        "image": "//div[@id='productMainImage']//img/@src",
        "description": "normalize-space(//div[@id='productDescription'])",
        "category": "normalize-space(//div[@id='categoryIcon'])",
    },
)

_ROW = "normalize-space(//tr[th='{}']/td)"
_WOOCOMMERCE = Shop(
    search="/?s={isbn}&post_type=product",
    result="",
    first_list="/",
    listed="//a[contains(@class, 'LoopProduct-link')]/@href",
    next_list="//a[@class='next page-numbers']/@href",
    xpaths={
        "isbn13": "//span[@class='sku']/text()",
        "title": "//h1/text()",
        **{name: _ROW.format(name.title()) for name in ("author", "publisher", "year", "pages")},
        "price": "string((//p[@class='price']//bdi)[last()])",
        "list_price": "string(//p[@class='price']/del)",
        "availability": "//p[starts-with(@class, 'stock')]/text()",
        "image": "//img[@class='wp-post-image']/@src",
        "description": "normalize-space(//div[@id='tab-description'])",
        "category": "//span[@class='posted_in']/a/text()",
    },
)

_OSCAR = Shop(
    search="/search/?q={isbn}",
    result="//article[@class='product_pod']/h3/a/@href",
    first_list="/catalogue/",
    listed="//article[@class='product_pod']/h3/a/@href",
    next_list="//a[@class='page-link'][contains(., 'next')]/@href",
    xpaths={
        "isbn13": _ROW.format("UPC"),
        "isbn10": _ROW.format("ISBN-10"),
        "title": "//h1/text()",
        **{name: _ROW.format(name.title()) for name in ("author", "publisher", "year", "pages")},
        "price": "//p[@class='price_color']/text()",
        "availability": _ROW.format("Availability"),
        "description": "//div[@id='product_description']/following-sibling::p/text()",
        "category": "normalize-space(//ol[@class='breadcrumb']/li[last() - 1])",
    },
)

SHOPS = {"replayed": _REPLAYED, "zencart": _ZEN_CART, "woocommerce": _WOOCOMMERCE, "oscar": _OSCAR}
