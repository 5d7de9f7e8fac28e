"""What a page tells machines about its own product, as items in schema.org's shape."""

import re
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from crawler.documents.page import Element, Page, text_of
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
from crawler.text.keys import fold

_PRODUCT = re.compile(
    r"\b(?:Book|Audiobook|(?:Individual|Some)?Products?(?:Group|Model)?|Vehicle|Car)\b", re.I
)
_REFERENCES = ("author", "publisher", "brand", "offers", "image", "hasVariant", "workExample")
_META_NAMES = {
    "isbn": r"(?:books?:|og:|product:|citation_)?isbn|dc(?:terms)?\.identifier.*",
    "gtin": r"(?:og:|product:)?(?:ean|upc|gtin)",
    "sku": r"(?:og:|product:)?sku",
    "productID": r"product:retailer_(?:item_id|part_no)|productid",
    "mpn": r"product:mfr_part_no",
    "name": r"citation_title|dc(?:terms)?\.title",
    "brand": r"(?:og|product):brand",
    "category": r"product:category",
    "image": r"og:image(?::secure_url|:url)?|twitter:image",
    "description": r"og:description",
    "author": r"books?:author|citation_author|dc(?:terms)?\.creator",
    "publisher": r"citation_publisher|dc(?:terms)?\.publisher",
    "datePublished": r"books?:release_date|citation_(?:publication_date|date|year)"
    r"|dc(?:terms)?\.issued",
    "numberOfPages": r"books?:page_count",
    "price": r"(?:product|og|og:product):price:amount",
    "salePrice": r"product:sale_price:amount",
    "listPrice": r"product:original_price:amount|og:price:standard_amount",
    "priceCurrency": r"(?:product|og|og:product):price:currency",
    "availability": r"(?:product|og):availability",
    "itemCondition": r"(?:product|og):condition",
}
_META_PROPERTY = re.compile("|".join(f"(?P<{key}>{names})" for key, names in _META_NAMES.items()))
_MOST_ITEMS = 200


class Statement(NamedTuple):
    source: str
    item: Item

    def texts(self, *properties: str) -> list[str]:
        """Return the values of the first of these properties that has any."""
        return next(filter(None, (texts_in(self.item.get(name)) for name in properties)), [])


def statements(page: Page) -> list[Statement]:
    """Return the items about the page's own product. Those about other products are left out."""
    return [
        *(Statement("json_ld", item) for item in _own(_json_ld_products(page), page)),
        *(Statement("microdata", item) for item in _marked_up_products(page)),
        Statement("meta", _meta_item(page)),
    ]


def are_alike(name: str, other: str) -> bool:
    """Return whether two names are one product's: one has most of the other's words."""
    one, two = _folded(name), _folded(other)
    if not one or not two:
        return name == other
    if not one.isascii() and (one in two or two in one):
        return True
    words, others = set(one.split()), set(two.split())
    return len(words & others) >= 0.6 * min(len(words), len(others))


_folded = lru_cache(maxsize=256)(fold)


def _json_ld_products(page: Page) -> list[Item]:
    tops = page.json_ld[:_MOST_ITEMS]
    mains = (main for item in tops for main in (item, *items_in(item.get("mainEntity"))))
    # An offer may stand first, and name its product.
    offered = [
        item | {"offers": offer}
        for offer in tops
        for item in items_in(offer.get("itemOffered"))
        if "Offer" in str(offer.get("@type"))
    ]
    products = [item for item in (*mains, *offered) if _PRODUCT.search(str(item.get("@type")))]
    return [_with_references(item, page) for item in products]


def _with_references(item: Item, page: Page) -> Item:
    """Return the item with each bare `@id` replaced by the item that it stands for."""

    def target(value: Any) -> Any:
        is_reference = isinstance(value, str) and "#" in value
        found = resolved({"@id": value} if is_reference else value, page)
        return value if is_reference and len(found) == 1 else found

    names = (name for name in _REFERENCES if name in item)
    return item | {name: list(map(target, members(item[name])[:_MOST_ITEMS])) for name in names}


def _own(items: list[Item], page: Page) -> list[Item]:
    """Of several products, those that the page is named after. Several of those are variants."""
    variants = [item for item in items if "isVariantOf" in item]
    groups = [item for item in items if "Group" in str(item.get("@type"))]
    if variants and len(groups) == 1 and "hasVariant" not in groups[0]:
        return [groups[0] | {"hasVariant": variants}]
    items = _closest(items, page) if len(items) > 1 else items
    kinds = [str(item.get("@type")) for item in items]
    if _count_codes(items) > 1 and len(set(kinds)) < len(kinds):
        return [_as_group(items)]
    return items


def _closest(items: list[Item], page: Page) -> list[Item]:
    """Return the items that are most like the page, unless they all are one product."""
    names = {name for item in items for name in texts_in(item.get("name"))[:1]}
    if len(names) == 1 or (not names and _count_codes(items) <= 1):
        return items
    ranks = [_closeness(item, page) for item in items]
    return [item for item, rank in zip(items, ranks, strict=True) if 0 < rank == max(ranks)]


def _as_group(variants: list[Item]) -> Item:
    first, last = variants[0], variants[-1]
    shared = {
        name: first[name] for name in first.keys() - {"offers"} if first[name] == last.get(name)
    }
    return shared | {"hasVariant": variants}


def _count_codes(items: list[Item]) -> int:
    return len({code for item in items for code in _codes(item)[:1]})


def _codes(item: Item) -> list[str]:
    return Statement("", item).texts("sku", "isbn", "gtin13", "gtin12", "gtin")


def _closeness(item: Item, page: Page) -> int:
    name = next(iter(texts_in(item.get("name"))), "")
    address = next(iter(texts_in(item.get("url"))), "")
    url = page.absolute(address) if address else None
    if url and urlsplit(url).path == urlsplit(page.url).path and "?" not in page.url:
        return 3
    if name and fold(name) == fold(page.heading):
        return 3
    if name and (page.heading and fold(name).startswith(fold(page.heading))):
        return 2
    return int(bool(name) and fold(name) in fold(f"{page.title} {page.heading}"))


def _marked_up_products(page: Page) -> list[Item]:
    outermost = marked_up_scopes(page)
    scopes = [scope for scope in outermost if _PRODUCT.search(type_of(scope))][:_MOST_ITEMS]
    # Among the tiles of other products, the page's own is the one with the heading.
    if headed := [scope for scope in scopes if scope.find(".//h1") is not None]:
        return _headed_product(headed, scopes, page)
    if not scopes:
        return _loose_offer(outermost, page)
    items = list(map(marked_up_item, scopes))
    return _own([item for item in items if "name" not in item or _is_named(item, page)], page)


def _headed_product(headed: list[Element], scopes: list[Element], page: Page) -> list[Item]:
    main = headed[-1] if headed[0] in headed[-1].iterancestors() else headed[0]
    # Some themes state the product once more, in meta tags alone.
    unseen = [marked_up_item(one) for one in scopes[:2] if one not in headed and not text_of(one)]
    named = [item for item in unseen if "name" in item and _is_named(item, page)]
    return [marked_up_item(main), *named]


def _loose_offer(scopes: list[Element], page: Page) -> list[Item]:
    """Return the one offer of a page that marks up no product."""
    offers = [scope for scope in scopes if type_of(scope).endswith("Offer")]
    if len(offers) == 1:
        return [{"offers": marked_up_item(offers[0])}]
    if 'itemprop="price"' in page.html and _is_one(loose := marked_up_item(page.root)):
        return [loose]
    return []


def _is_one(loose: Item) -> bool:
    """Return whether properties that stand in no scope at all are a single product's."""
    return len(set(texts_in(loose.get("price")))) <= 1 and len(members(loose.get("offers"))) <= 1


def _is_named(item: Item, page: Page) -> bool:
    """Return whether the page's title or heading names the item. If not, it is a suggestion."""
    names = texts_in(item.get("name"))
    return not names or names[0][:20].casefold() in f"{page.title} {page.heading}".casefold()


def _meta_item(page: Page) -> Item:
    item: Item = {}
    for name, content in meta_tags(page):
        if (match := _META_PROPERTY.fullmatch(name)) and content:
            key = str(match.lastgroup)
            if key in ("image", "availability") or not content.startswith("http"):
                item.setdefault(key, []).append(content)
    if "salePrice" in item:
        item |= {"listPrice": item.get("price"), "price": item["salePrice"]}
    return item
