"""What several pages of one shop teach, once they have settled what each leaves open."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from crawler.documents.page import Page
from crawler.products.reader.reader import Habits, Product, ProductReader
from crawler.products.reader.values import stock_class

# A shop may have one price and everything in stock. Then no source varies, and none is doubted.
_NEVER_CONSTANT = ("title", "image", "description", "sku", "gtin", "mpn", "isbn13")
# It may even sell one author, but then it shows the name. A hidden constant is the webmaster's.
_SHOWN_IF_CONSTANT = ("authors", "publisher", "year", "pages")
_ENOUGH_PAGES = 3
_MOST = 0.7


def agreed_readings(reader: type[ProductReader], pages: Sequence[Page]) -> list[Product]:
    """Each page's reading, without the values that turn out to be the template's."""
    products = [reader.read(page) for page in pages]
    habits: set[tuple[str, str, str]] = set()
    # Below the shop's name may stand its slogan, so a second look can find more.
    for _ in range(3):
        if not (news := set(_habits(products, pages)) - habits):
            break
        habits |= news
        products = [
            reader(page, None, habits).product() if _is_swayed(product, news) else product
            for page, product in zip(pages, products, strict=True)
        ]
    return products


def _is_swayed(product: Product, habits: Habits) -> bool:
    """Whether the habits may change a reading. A buy button that merely agrees does not."""
    return any(
        source != "button"
        or field not in product.decisions
        or product.decisions[field].winner.source == source
        or str(product.fields[field]) != value
        for field, source, value in habits
        if any(
            (one.field, one.source, str(one.value)) == (field, source, value)
            for one in product.candidates
        )
    )


def _habits(products: Sequence[Product], pages: Sequence[Page]) -> Habits:
    """The winning values that one source repeats on most pages, where that cannot be right."""
    said: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for product in products:
        credible = sorted(
            (one for one in product.candidates if one.score > 0), key=lambda one: one.score
        )
        for (field, source), value in {
            (one.field, one.source): one.value for one in credible
        }.items():
            said[field, source].append(str(value))
    most = max(1, _MOST * len(pages))
    common = {key: Counter(values).most_common(1)[0] for key, values in said.items()}
    constants = {key: value for key, (value, count) in common.items() if count > most}
    varied = {
        field
        for (field, source), values in said.items()
        if len(values) > most and len(pages) >= _ENOUGH_PAGES and _varies(field, values)
    }
    winners = {
        (field, str(one.winner.value))
        for product in products
        for field, one in product.decisions.items()
    }
    return [
        (field, source, value)
        for (field, source), value in constants.items()
        if (field, value) in winners or field in varied
        if field in _NEVER_CONSTANT
        or (field in varied and len(set(said[field, source])) == 1)
        or (field in _SHOWN_IF_CONSTANT and not _is_shown(value, pages[0]))
    ]


def _varies(field: str, values: list[str]) -> bool:
    """Two words for being in stock are no variation."""
    return len(set(map(stock_class, values) if field == "availability" else values)) > 1


def _is_shown(value: str, page: Page) -> bool:
    return all(word in page.text for word in re.findall(r"\w+", value))
