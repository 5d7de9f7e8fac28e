"""A product's code as the key of a look-up."""

from functools import lru_cache

from crawler.text.codes import to_gtin
from crawler.text.isbn import to_isbn13
from crawler.text.keys import as_key


@lru_cache(maxsize=4096)
def code_key(code: str) -> str:
    """One text for all spellings of a code. A UPC or an ISBN-10 becomes its 13-digit GTIN."""
    if gtin := to_isbn13(code) or to_gtin(code):
        return gtin.lstrip("0").zfill(8 if len(gtin.lstrip("0")) <= 8 else 13)
    return as_key(code)
