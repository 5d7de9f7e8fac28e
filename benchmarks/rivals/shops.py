"""What a programmer would write down about the replayed shop and the made one."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

_DETAIL = "//ul[@class='overview-details']/li[strong='{}']/text()"
_REPLAYED = {
    "isbn13": _DETAIL.format("ISBN-13"),
    "isbn10": _DETAIL.format("ISBN-10"),
    "title": "//div[@id='content']//h2/text()",
    "author": "//h3[@class='author']/a/text()",
    "publisher": _DETAIL.format("Publisher"),
    "year": _DETAIL.format("Date"),
    "pages": _DETAIL.format("Page Count"),
    "price": "//td[@class='our-price'][starts-with(., 'Online')]/text()",
    "availability": "//div[@class='availability_title_detail']/text()",
    "format": "//h2/span[@class='subtitle']/text()",
}
_NUMBERS = {"year": (r"\d{4}", int), "pages": (r"\d+", int), "price": (r"\d+\.\d\d", float)}
_ROW = "//tr[th='{}']/td/text()"
_MADE = {
    "isbn13": _ROW.format("ISBN"),
    "title": "//h1/text()",
    **{name: _ROW.format(name.title()) for name in ("author", "publisher", "year", "pages")},
    "price": "//p[@class='price']/text()",
}


class Shop(NamedTuple):
    search: str
    result: str
    xpaths: dict[str, str]

    def record(self, url: str, first_match: Callable[[str], str | None]) -> dict[str, Any]:
        fields: dict[str, Any] = {"url": url}
        for name, xpath in self.xpaths.items():
            fields[name] = (first_match(xpath) or "").strip(": ()\r\n\t") or None
        for name, (pattern, number) in _NUMBERS.items():
            found = re.search(pattern, fields[name] or "")
            fields[name] = number(found[0]) if found else None
        return fields


SHOPS = {
    "real": Shop("{site}/search?query={isbn}", "//div[@id='main']/ol/li/a/@href", _REPLAYED),
    "made": Shop("{site}/search?q={isbn}", "//ol/li/a/@href", _MADE),
}
