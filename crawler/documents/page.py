"""One response, parsed once. Every step reads this tree, and none changes it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, wraps
from typing import Any, NamedTuple, TypeVar, cast

from ada_url import join_url
from lxml import etree
from parsel import Selector
from w3lib.encoding import html_to_unicode

Element = etree._Element
T = TypeVar("T")

# libxml2 stops reading near depth 2,048, and drops the rest of the page without a word.
MAX_DEPTH = 2000

_HTML5_BLOCKS = ("article", "aside", "figure", "footer", "header", "main", "nav", "section")
_OF_THE_HEAD = ("base", "link", "meta", "noscript", "script", "style", "template", "title")
_INDEXED_TAGS = ("base", "h1", "main", "meta", "script", "select", "style", "title")
_JSON = json.JSONDecoder(strict=False)
_JSON_START = re.compile(r"\{|(?<!CDATA)\[(?=\s*[\[{])")
_BODY_TAG = re.compile("<(?:body|BODY|Body)")
_ANCHOR_COUNT = etree.XPath("count(descendant-or-self::a)")
_VISIBLE_TEXT = etree.XSLT(
    etree.XML(
        """<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
        <output method="text" encoding="utf-8"/>
        <template match="head|script|style|noscript|template|svg"/>
        <template match="a|abbr|b|em|font|i|mark|small|span|strong|u"><apply-templates/></template>
        <template match="*"><text> </text><apply-templates/><text> </text></template>
        </stylesheet>"""
    ),
    access_control=etree.XSLTAccessControl.DENY_ALL,
)


def squeeze(text: str) -> str:
    """Return the text with each run of white space, non-breaking spaces included, as one space."""
    return " ".join(text.split())


def text_of(element: Element) -> str:
    return squeeze(etree.tostring(element, method="text", encoding="unicode", with_tail=False))


class Link(NamedTuple):
    url: str
    element: Element

    @property
    def href(self) -> str:
        return self.element.get("href", "")

    @property
    def text(self) -> str:
        return text_of(self.element)


class Page:
    def __init__(self, url: str, html: str) -> None:
        self.url = url
        self.html = html
        self.results: dict[object, Any] = {}  # what steps have worked out, for the next to ask

    @classmethod
    def from_bytes(cls, url: str, body: bytes, content_type: str | None = None) -> Page:
        encoding, html = html_to_unicode(content_type, body)
        page = cls(url, html)
        page.encoding = encoding
        return page

    # The charset that the page came in, which its forms expect back.
    encoding = "utf-8"
    # The values of its `X-Robots-Tag` headers.
    robots_tags: tuple[str, ...] = ()

    @cached_property
    def root(self) -> Element:
        root: Element = Selector(text=self.html, type="html").root
        # lxml.html runs Python code for every element that is visited; plain elements do not.
        root.getroottree().parser.set_element_class_lookup(None)  # type: ignore[union-attr]
        _close_head(root, self.html)
        return root

    @cached_property
    def elements(self) -> dict[str, list[Element]]:
        """The elements that many steps look for, by tag. One pass finds them all."""
        found: dict[str, list[Element]] = {tag: [] for tag in _INDEXED_TAGS}
        for element in self.root.iter(*_INDEXED_TAGS):
            found[str(element.tag)].append(element)
        return found

    @cached_property
    def base_url(self) -> str:
        for base in self.elements["base"]:
            if href := base.get("href"):
                return _join(self.url, href) or _join(href, "") or self.url
        return self.url

    def absolute(self, href: str) -> str | None:
        """Return the http(s) URL that `href` leads to from this page, if there is one."""
        # A site's pages share most links, so the base is cut to the part that counts.
        if href.startswith(("http://", "https://")):
            return _join_kept(href, href)
        if href.startswith("/"):
            return _join_kept(self._home, href)
        return _join(self.base_url, href) or _join(href, href)

    @cached_property
    def _home(self) -> str:
        return _join(self.base_url, "/") or self.base_url

    @cached_property
    def title(self) -> str:
        return next(map(text_of, self.elements["title"]), "")

    @cached_property
    def heading(self) -> str:
        return next(filter(None, map(text_of, self.elements["h1"])), "")

    @cached_property
    def text(self) -> str:
        """The words that a reader sees."""
        return squeeze(str(_VISIBLE_TEXT(self.root)))

    @cached_property
    def links(self) -> list[Link]:
        """Links to http(s) URLs, in document order."""
        return [
            Link(url, anchor)
            for anchor in self.root.iter("a", "area")
            if (href := anchor.get("href")) is not None and (url := self.absolute(href))
        ]

    def has_more_links_than(self, count: int) -> bool:
        """Return whether it has so many links. This costs far less than `text` or `links`."""
        return self._anchor_count > count

    @cached_property
    def _anchor_count(self) -> float:
        return cast(float, _ANCHOR_COUNT(self.root))

    @cached_property
    def runs_scripts(self) -> bool:
        kinds = (script.get("type", "").lower() for script in self.elements["script"])
        return any(kind in ("", "module") or "javascript" in kind for kind in kinds)

    @cached_property
    def canonical_link(self) -> str | None:
        for link in self.root.iter("link"):
            if "canonical" in link.get("rel", "").lower().split() and link.get("href"):
                return self.absolute(link.get("href", ""))
        return None

    @cached_property
    def json_ld(self) -> list[dict[str, Any]]:
        """The page's top-level JSON-LD objects, with lists and `@graph` unpacked."""
        found: list[dict[str, Any]] = []
        for script in self.elements["script"]:
            if "ld+json" in script.get("type", "").lower():
                try:
                    found += _objects(_json_in(script.text or ""))
                except (ValueError, RecursionError):
                    continue
        return found

    @property
    def too_deep(self) -> bool:
        """Return whether the parser gave up. It then ends on its deepest element."""
        element, depth = self.root, 0
        while (last := next(element.iterchildren(reversed=True), None)) is not None:
            element, depth = last, depth + 1
        return depth > MAX_DEPTH


def once_per_page(function: Callable[[Page], T]) -> Callable[[Page], T]:
    """Keep the function's result with the page, however many steps ask.

    A result must not refer to its page, or the tree would wait for the garbage collector.
    """

    @wraps(function)
    def kept(page: Page) -> T:
        if function not in page.results:
            page.results[function] = function(page)
        return cast(T, page.results[function])

    return kept


def _close_head(root: Element, html: str) -> None:
    """Move content from the head to the body. libxml2 leaves it there if <body> is missing."""
    head = root.find("head")
    if head is None:
        return
    first = next(head.iterchildren(*_HTML5_BLOCKS), None)
    stray = next((one for one in head.iterchildren("*") if one.tag not in _OF_THE_HEAD), None)
    if stray is not None and not _BODY_TAG.search(html):
        first = stray
    if first is not None:
        body = root.find("body")
        body = etree.SubElement(root, "body") if body is None else body
        body[:0] = [first, *first.itersiblings()]


def _join(base: str, href: str) -> str | None:
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


_join_kept = lru_cache(maxsize=1024)(_join)


def _json_in(script: str) -> Any:
    """Return the first JSON value, whatever comment or CDATA marks stand around it."""
    start = _JSON_START.search(script)
    return _JSON.raw_decode(script, start.start())[0] if start else None


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for member in value:
            yield from _objects(member)
    elif isinstance(value, dict):
        if value.keys() - {"@context", "@graph"}:
            yield value
        yield from _objects(value.get("@graph"))
