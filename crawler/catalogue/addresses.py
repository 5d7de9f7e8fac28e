"""What a shop's addresses say: which name one product or one list, and which belong to a crawl."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from urllib.parse import parse_qsl

from crawler.documents.sites import site_of
from crawler.documents.urls import canonical_url, split_address
from crawler.navigation.words import any_of, words_in

_PRODUCT_ID = re.compile(r"(?:products?|prod|item|article)_?id|id_product|pid|anid", re.I)
_ROUTER = re.compile(r"main_page|route|controller|dispatch|cl|rt|action|view", re.I)
_IN_COLLECTION = re.compile(r"/collections/[^/]+(?=/products/)")
# Parameters that sort, narrow, page or restyle a list.
_VIEW = any_of(
    whole="""dir direction limit count show size mode display layout style grid offset start paged
        min max price colou?r rating stock availability currency lang language ref per~page ^n$""",
    within="sort order filter facet",
)
_PAGE_PARAMETER = re.compile(r"(?:page|p|pg|seite|pagina|page_?(?:no|num\w*))=\d+", re.I)
_PAGE_STEP = re.compile(r"/(?:page|seite|pagina)[-/]\d+(?=/?$)")
_LANGUAGE = re.compile(
    "(?:ar|bg|cs|da|de|el|en|es|et|fi|fr|he|hr|hu|it|ja|ko|lt|lv|nb|nl|no|pl|pt|ro|ru|sk|sl|sv|tr"
    "|uk|zh)(?:[-_][a-z]{2})?",
    re.I,
)
_FRONT_PAGE = re.compile(r"(?:(?:index|default|home)(?:\.\w+)?)?", re.I)
_FRONT_ROUTE = ("index", "common/home", "home")
_EXTENSION = re.compile(r"\.[a-z]{3,5}$")


@lru_cache(maxsize=4096)
def product_identity(url: str) -> str:
    """Return one text for a product's addresses, whichever list they come from."""
    address, _, query = canonical_url(url).partition("?")
    pairs = parse_qsl(query)
    if any(_PRODUCT_ID.fullmatch(name) for name, _ in pairs):
        pairs = [one for one in pairs if _PRODUCT_ID.fullmatch(one[0]) or _ROUTER.fullmatch(one[0])]
        query = "&".join(map("=".join, pairs))
    path = _IN_COLLECTION.sub("", "/".join(["", *address.split("/")[3:]])).rstrip("/")
    return f"{site_of(url)}{path}{'?' * bool(query)}{query}"


def digest_of(urls: Iterable[str]) -> str:
    """Return a short text that is the same for two pages that list the same products."""
    names = " ".join(sorted(map(product_identity, urls)))
    return blake2b(names.encode(errors="replace"), digest_size=8).hexdigest()


@lru_cache(maxsize=4096)  # A site's menu repeats on every page.
def plain_list(url: str) -> str:
    """Return the first page of the list, with no sort order, filter or page size."""
    address, _, query = url.partition("?")
    kept = [
        pair
        for pair in query.split("&")
        if pair and not _PAGE_PARAMETER.fullmatch(pair) and not _is_view(*pair.partition("=")[::2])
    ]
    return _PAGE_STEP.sub("", address) + (f"?{'&'.join(kept)}" if kept else "")


def _is_view(name: str, value: str) -> bool:
    return bool(_VIEW.search(words_in(name))) or (name == "view" and value in ("grid", "list"))


def steps_of(url: str) -> list[str]:
    """Return the steps of the address's path, without a language in front."""
    steps = list(filter(None, split_address(url)[0].split("/")[3:]))
    return steps[1:] if steps and _LANGUAGE.fullmatch(steps[0]) else steps


def parameters_of(url: str) -> dict[str, str]:
    return dict(parse_qsl(split_address(canonical_url(url))[1]))


def pattern_of(url: str, *, names_folder: bool = True) -> str:
    """Return what the addresses of one template share, such as `products/*.html`."""
    steps = steps_of(url)
    shape = ["*"] * len(steps)
    if names_folder and len(steps) > 1 and not any(map(str.isdigit, steps[0])):
        shape[0] = steps[0]
    extension = _EXTENSION.search(steps[-1]) if steps else None
    asked = [
        f"{name}={value}" if _ROUTER.fullmatch(name) else name
        for name, value in parameters_of(url).items()
    ]
    return "?".join(["/".join(shape) + (extension[0] if extension else ""), *asked])


def language_of(url: str) -> str:
    first = next(iter(split_address(url)[0].split("/")[3:4]), "")
    return first.lower() if _LANGUAGE.fullmatch(first) else ""


def is_front_page(url: str) -> bool:
    asked = parameters_of(plain_list(url)).values()
    is_root = _FRONT_PAGE.fullmatch("/".join(steps_of(url)))
    return bool(is_root) and all(value in _FRONT_ROUTE for value in asked)


@dataclass(frozen=True)
class Extent:
    """What a crawl covers: the whole shop at `url`, or that category and those below it."""

    url: str
    is_whole_shop: bool

    def is_on_site(self, url: str) -> bool:
        return site_of(url) == site_of(self.url)

    def is_translation(self, url: str) -> bool:
        return language_of(url) not in ("", language_of(self.url))

    def holds(self, url: str) -> bool:
        """Return whether a list at this address is part of it."""
        if not self.is_on_site(url) or self.is_translation(url):
            return False
        if self.is_whole_shop:
            return True
        own, other = (
            [_EXTENSION.sub("", step) for step in steps_of(one)] for one in (self.url, url)
        )
        asked = parameters_of(url)
        return other[: len(own)] == own and all(
            # A path of categories may also be one value, as in `cPath=3_10`.
            re.match(rf"{re.escape(value)}(?:$|[_/])", asked.get(name, ""))
            for name, value in parameters_of(plain_list(self.url)).items()
        )
