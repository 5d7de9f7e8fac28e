"""What the shop answers to each request."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FunctionLoader, StrictUndefined

from crawler.demo.catalogue import Book, Brand, books, related, search, slug
from crawler.demo.events import EVENTS, EVENTS_PATH, Event

PAGE_SIZE = 8
BASKET_SIZE = 50

_FILES = files("crawler.demo")
_STATIC = {"/robots.txt": "text/plain", "/shop.css": "text/css"}
_PLAIN_PAGES = {"/": "home.html", "/about": "about.html", "/account": "account.html"}
_BY_PATH = {book.path: book for book in books()}
_BY_NUMBER = {str(book.number): book for book in books()}
_COVERS = {f"/covers/{book.number}.svg": book for book in books()}
_CATEGORIES = {f"/category/{slug(book.category)}": book.category for book in books()}
_EVENTS = {event.path: event for event in EVENTS}

_TEMPLATES = Environment(
    loader=FunctionLoader(lambda name: (_FILES / "templates" / name).read_text(encoding="utf-8")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(slug=slug, wrap=textwrap.wrap)
_TEMPLATES.globals.update(
    categories=_CATEGORIES,
    bestsellers=sorted(books(), key=lambda book: -book.stock)[:5],
    newest=sorted(books(), key=lambda book: -book.year)[:PAGE_SIZE],
)


@dataclass(frozen=True, slots=True)
class ShopRequest:
    brand: Brand
    origin: str
    path: str
    fields: Mapping[str, str]  # of the query string, or of a posted form
    basket_cookie: str

    @property
    def basket(self) -> list[Book]:
        items = self.basket_cookie.split("-")
        return self.brand.stocked(_BY_NUMBER[item] for item in items if item in _BY_NUMBER)


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    status: HTTPStatus = HTTPStatus.OK
    media_type: str = "text/html"
    headers: Mapping[str, str] = field(default_factory=dict)


def get(visit: ShopRequest) -> Reply:
    path, stock = visit.path, visit.brand.stocked(books())
    if (book := _BY_PATH.get(path)) and (own := visit.brand.stocked([book])):
        return _page(visit, "book.html", book=own[0], related=visit.brand.stocked(related(book)))
    if path == "/search":
        query = visit.fields.get("q", "").strip()
        return _listing(visit, f"Search results for “{query}”", search(query, stock))
    if category := _CATEGORIES.get(path):
        return _listing(visit, category, [book for book in stock if book.category == category])
    if path == EVENTS_PATH:
        return _listing(visit, "Events", EVENTS, "events.html")
    if event := _EVENTS.get(path):
        return _page(visit, "event.html", event=event)
    if path == "/basket":
        return _page(visit, "basket.html")
    if template := _PLAIN_PAGES.get(path):
        return _page(visit, template)
    if book := _COVERS.get(path):
        cover = _TEMPLATES.get_template("cover.svg").render(book=book)
        return Reply(cover, media_type="image/svg+xml")
    if media_type := _STATIC.get(path):
        text = (_FILES / "static" / path[1:]).read_text(encoding="utf-8")
        return Reply(text, media_type=media_type)
    return _not_found(visit)


def post(visit: ShopRequest) -> Reply:
    if visit.path == "/basket/add" and (book := _BY_NUMBER.get(visit.fields.get("book", ""))):
        return _to_basket([*visit.basket, book][-BASKET_SIZE:])
    if visit.path == "/basket/empty":
        return _to_basket([])
    if visit.path == "/newsletter":
        return _notice(visit, "Thank you", "A real shop would now write to you every month.")
    if visit.path == "/account":
        text = "We have no account with that email address and password."
        return _notice(visit, "We could not sign you in", text, HTTPStatus.FORBIDDEN)
    return _not_found(visit)


def _listing(
    visit: ShopRequest, heading: str, found: Sequence[Book | Event], template: str = "listing.html"
) -> Reply:
    numbers = range(1, max(1, math.ceil(len(found) / PAGE_SIZE)) + 1)
    links = {n: f"{visit.path}?{urlencode({**visit.fields, 'page': n})}" for n in numbers}
    number = next((n for n in numbers if str(n) == visit.fields.get("page", "1")), None)
    if number is None:
        return _not_found(visit)
    shown = found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    context = {"shown": shown, "total": len(found), "number": number, "links": links}
    return _page(visit, template, heading=heading, **context)


def _to_basket(basket: list[Book]) -> Reply:
    cookie = f"basket={'-'.join(str(book.number) for book in basket)}; Path=/; SameSite=Lax"
    return Reply("", HTTPStatus.SEE_OTHER, headers={"Location": "/basket", "Set-Cookie": cookie})


def _not_found(visit: ShopRequest) -> Reply:
    text = "We have looked behind the shelves, and it is not there. Try the search box above."
    return _notice(visit, "Page not found", text, HTTPStatus.NOT_FOUND)


def _notice(
    visit: ShopRequest, heading: str, text: str, status: HTTPStatus = HTTPStatus.OK
) -> Reply:
    return Reply(_page(visit, "notice.html", heading=heading, text=text).text, status)


def _page(visit: ShopRequest, template: str, **context: Any) -> Reply:
    return Reply(_TEMPLATES.get_template(template).render(visit=visit, **context))
