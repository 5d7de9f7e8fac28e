"""One side of a pair: what a list's line, a card or a product's page says of a thing."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from crawler.text.codes import code_key, to_gtin, to_isbn13
from crawler.text.money import Notation, parse_price

_LONGEST_NAME = 300
# One in ten of a shop's own numbers passes a check digit, so a short one proves nothing.
_SHORTEST_BARCODE = 12
_LONGEST_DESCRIPTION = 20_000


class Description(NamedTuple):
    """What is known of a thing. A text that is not known is empty."""

    title: str = ""
    variant: str = ""
    brand: str = ""
    gtin: str = ""  # a valid GTIN or ISBN, as `code_key` spells it
    mpn: str = ""
    sku: str = ""
    price: float | None = None
    currency: str = ""
    description: str = ""
    pack_size: int | None = None
    condition: str = ""
    authors: tuple[str, ...] = ()
    publisher: str = ""
    year: str = ""
    format: str = ""
    pages: str = ""

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Description:
        """Describe a product's record, a card or a list's line. Any value may be missing."""
        texts = {name: _text(values.get(name)) for name in _PLAIN_TEXTS}
        codes = [_text(values.get(name)) for name in ("gtin", "isbn13")]
        if len(texts["sku"]) >= _SHORTEST_BARCODE and texts["sku"].isdigit():
            codes.append(texts["sku"])
        authors = values.get("authors") or values.get("author") or ()
        pack_size = _text(values.get("pack_size"))
        return cls(
            gtin=next((code_key(code) for code in codes if to_gtin(code) or to_isbn13(code)), ""),
            price=_price(values.get("price"), texts["currency"]),
            description=_text(values.get("description"), _LONGEST_DESCRIPTION),
            pack_size=(int(pack_size) or None) if pack_size.isdecimal() else None,
            authors=tuple(map(_text, [authors] if isinstance(authors, str) else authors)),
            **texts,
        )

    @property
    def name(self) -> str:
        """The title with the variant, unless the title already ends with it."""
        if not self.variant or f" {self.title}".casefold().endswith(f" {self.variant}".casefold()):
            return self.title
        return f"{self.title} - {self.variant}" if self.title else self.variant


_PLAIN_TEXTS = (
    *("title", "variant", "brand", "mpn", "sku", "currency", "condition"),
    *("publisher", "year", "format", "pages"),
)


def _text(value: Any, longest: int = _LONGEST_NAME) -> str:
    return " ".join(str(value)[:longest].split()) if value else ""


def _price(value: Any, currency: str) -> float | None:
    with suppress(ValueError):
        if isinstance(value, str):
            value = parse_price(value, Notation.TYPED, currency or None)
        if value and 0 < float(value) < float("inf"):
            return float(value)
    return None
