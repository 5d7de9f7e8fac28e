"""A Google Merchant feed in RSS or Atom, as the rows of its tab-separated form."""

import io
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from crawler.errors import InputError
from crawler.io.inputs.delimited import NumberedCells

MAX_ATTRIBUTES = 200
MAX_DEPTH = 20

_GOOGLE = "base.google.com/"
# For each kind of feed, the tag of its items and how deep they lie.
_ITEMS = {"rss": ("item", 3), "feed": ("entry", 2), "RDF": ("item", 2)}
_NO_FEED = "is XML, but not a Google Merchant feed. Give such a feed, or a CSV or .xlsx table."


def feed_rows(text: str, path: str | Path, most: int) -> list[NumberedCells]:
    """Return a header, and up to `most` items, numbered from 1."""
    items: list[dict[str, str]] = []
    names = {"id": None, "title": None}
    try:
        for item in _items(text, path):
            items.append(item)
            names |= dict.fromkeys(item)
            if len(names) > MAX_ATTRIBUTES:
                problem = f"has more than the limit of {MAX_ATTRIBUTES} attributes for its items."
                raise InputError(problem, argument=path)
            if len(items) == most:
                break
    except etree.XMLSyntaxError as error:
        problem = f", line {error.lineno or 1}: this is not valid XML ({error.msg.split(',')[0]})."
        raise InputError(problem, argument=path) from None
    rows = ([item.get(name, "") for name in names] for item in items)
    return list(enumerate([list(names), *rows]))


def _items(text: str, path: str | Path) -> Iterator[dict[str, str]]:
    """Yield each item's attributes. What is nested in one, as the price of shipping is, is not."""
    events = etree.iterparse(
        io.BytesIO(text.lstrip().encode()),
        encoding="utf-8",
        events=("start", "end"),
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    _, root = next(events)
    item_tag, item_depth = _kind_of_feed(root, path)
    depth, is_merchant = 1, False
    item: dict[str, str] = {}
    for event, element in events:
        if event == "start":
            depth += 1
            if depth > MAX_DEPTH:
                raise InputError(f"has more than {MAX_DEPTH} levels of nesting.", argument=path)
            continue
        namespace, _, tag = str(element.tag).rpartition("}")
        if depth == item_depth + 1:
            is_merchant = is_merchant or _GOOGLE in namespace
            name = "description" if tag == "summary" else tag
            item[name] = item.get(name) or (element.text or "").strip() or element.get("href", "")
        elif depth == item_depth:
            if tag == item_tag:
                yield item
            item = {}
        depth -= 1
        _drop(element)
    if not is_merchant:
        raise InputError(_NO_FEED, argument=path)


def _drop(element: etree._Element) -> None:
    """Drop what has been read, so that memory does not grow with the tree."""
    element.clear()
    if (parent := element.getparent()) is not None:
        while element.getprevious() is not None:
            del parent[0]


def _kind_of_feed(root: etree._Element, path: str | Path) -> tuple[str, int]:
    if (kind := _ITEMS.get(str(root.tag).rpartition("}")[2])) is None:
        raise InputError(_NO_FEED, argument=path)
    if root.getroottree().docinfo.doctype:  # Its entities would be missing from the texts.
        raise InputError("has a DOCTYPE, and entities are not read: remove it.", argument=path)
    return kind
