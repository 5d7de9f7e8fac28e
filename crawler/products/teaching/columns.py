"""The table that a wrapper is taught: for each field, a value or a blank for each page."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from crawler.extraction.teacher import Example
from crawler.products.reader.evidence import Text
from crawler.products.teaching.consensus import agreed_readings
from crawler.products.teaching.syllabus import Syllabus

Column = list[Text | None]

CODES = ("isbn13", "gtin", "sku", "mpn")
# On a page with variants, these depend on which one is meant.
OF_A_VARIANT = (*CODES, "price", "list_price", "availability", "format")
_NOT_LEARNED = frozenset({"isbn", "isbn10", "code", "currency", *CODES})
_ENOUGH_PAGES = 3


def columns_for(
    examples: Sequence[Example], syllabus: Syllabus
) -> tuple[dict[str, Column], dict[str, Column]]:
    """What the pages say with confidence, and what is known of their items."""
    products = agreed_readings(syllabus.reader, [example.page for example in examples])
    said = [dict(syllabus.taught_by(product)) for product in products]
    known = list(map(_known_values, examples))
    has_plain_pages = sum(not one.variants for one in products) >= min(_ENOUGH_PAGES, len(said))
    for row, facts, example, product in zip(said, known, examples, products, strict=True):
        key, field = example.key, syllabus.key_field
        if key and field and (product.keys <= {key} or field not in row):
            row[field] = key
        for name in OF_A_VARIANT if product.variants else ():
            facts.pop(name, None)
            if has_plain_pages:
                row.pop(name, None)
    syllabus.settle(said)
    # What only a stray page has is no part of the template. A sale is, however rare.
    counts = Counter(name for row in said for name in row)
    enough = min(_ENOUGH_PAGES, len(said) / 3)
    usual = [name for name, count in counts.items() if count >= enough or name == "list_price"]
    given = (name for facts in known for name in facts if name not in _NOT_LEARNED)
    return _columns(filter(usual.__contains__, syllabus.kinds), said), _columns(given, known)


def _columns(names: Iterable[str], rows: Sequence[Mapping[str, Text]]) -> dict[str, Column]:
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(names)}


def _known_values(example: Example) -> dict[str, Text]:
    values: dict[str, Text] = {
        name: value if isinstance(value, list) else str(value)
        for name, value in example.known.items()
        if value
    }
    if author := values.pop("author", None):
        values.setdefault("authors", author)
    return values
