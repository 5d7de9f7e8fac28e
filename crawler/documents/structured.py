"""What a page tells machines: JSON-LD, microdata and RDFa as items of one shape, and meta tags."""

from __future__ import annotations

import html
import re
from typing import Any

from lxml import etree

from crawler.documents.page import Element, Page, once_per_page, squeeze
from crawler.documents.visible import clean, node_text

Item = dict[str, Any]

_OF_THE_PAGE = {"mainEntity", "mainEntityOfPage", "about", "breadcrumb"}
# A last step to the parent would take quadratic time in libxml2.
_SCOPES = {
    "itemscope": etree.XPath("/descendant::*/@itemscope"),
    'typeof="': etree.XPath("/descendant::*/@typeof"),
}
_PROPERTIES = etree.XPath("descendant::*[@itemprop or @property]")
_MOST_PROPERTIES = 2000
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,32};)")


def members(value: Any) -> list[Any]:
    """Return a property's values: it may hold none, one or a list."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def items_in(value: Any) -> list[Item]:
    return [member for member in members(value) if isinstance(member, dict)]


def texts_in(value: Any) -> list[str]:
    return list(filter(None, map(json_text, members(value))))


def types_of(item: Item) -> list[str]:
    return [str(name).rsplit("/", 1)[-1] for name in members(item.get("@type"))]


def resolved(thing: Any, page: Page) -> Any:
    """Return the item that a bare `@id` stands for, or the thing itself."""
    if isinstance(thing, dict) and "@id" in thing and thing.keys() <= {"@id", "@type"}:
        return next((other for other in page.json_ld if other.get("@id") == thing["@id"]), thing)
    return thing


def json_text(thing: Any) -> str:
    """Return a value as text. An item stands for its name."""
    if isinstance(thing, dict):
        thing = next(iter(members(thing.get("name") or thing.get("@value"))), None)
    if not isinstance(thing, str | int | float):
        return ""
    if isinstance(thing, float) and len(str(thing).partition(".")[2]) == 3:
        return f"{thing}0"  # As text, 10.825 might be ten thousand.
    # JSON can spell half of a surrogate pair, which no file can hold.
    text = str(thing).encode(errors="ignore").decode()
    # Themes escape what their shop's engine has escaped already.
    return clean(_ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text))


@once_per_page
def meta_tags(page: Page) -> list[tuple[str, str]]:
    """Return each meta tag's name, in lower case, and its content."""
    return [
        (name.lower(), squeeze(meta.get("content", "")))
        for meta in page.elements["meta"]
        if (name := meta.get("property") or meta.get("name"))
    ]


def marked_up_scopes(page: Page) -> list[Element]:
    """Return the elements that hold the page's outermost microdata and RDFa items."""
    marks = (one for sign, find in _SCOPES.items() if sign in page.html for one in find(page.root))
    scopes = [mark.getparent() for mark in marks]
    return [scope for scope in dict.fromkeys(scopes) if set(_properties(scope)) <= _OF_THE_PAGE]


def type_of(scope: Element) -> str:
    return scope.get("itemtype") or scope.get("typeof") or ""


def marked_up_item(scope: Element) -> Item:
    """Return a microdata or RDFa item, in the shape of JSON-LD."""
    items: dict[Element, Item] = {scope: {"@type": type_of(scope)}}
    for element in _PROPERTIES(scope)[:_MOST_PROPERTIES]:
        owners = (one for one in element.iterancestors() if one is scope or _is_scope(one))
        if (owner := items.get(next(owners))) is None:
            continue
        value: Item | str
        if _is_scope(element):
            value = items[element] = {"@type": type_of(element)}
        else:
            value = _marked_up_text(element)
        for name in _properties(element):
            owner.setdefault(name.lstrip("@"), []).append(value)
    return items[scope]


def _is_scope(element: Element) -> bool:
    return element.get("itemscope") is not None or element.get("typeof") is not None


def _properties(element: Element) -> list[str]:
    names = element.get("itemprop") or element.get("property") or ""
    return [re.sub(r".*[:/]", "", name) for name in names.split()]


def _marked_up_text(element: Element) -> str:
    stated = element.get("content") or element.get("datetime") or element.get("src")
    is_price = "price" in _properties(element)
    return stated or node_text(element, price=is_price) or element.get("href", "")
