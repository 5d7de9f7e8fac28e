"""Candidates for a product's picture: never the shop's logo, nor another product's."""

from __future__ import annotations

import re
from collections.abc import Iterator

from crawler.documents.page import Element
from crawler.products.reader.evidence import Candidate, facts, raw
from crawler.products.reader.offers import image_addresses
from crawler.products.reader.view import View
from crawler.text.keys import fold

_PHOTO_NAME = re.compile(r"product|gallery|main|cover|zoom|landing|hero|primary|featured")
_NO_PHOTO_NAME = re.compile(
    r"logo|icon|badge|payment|avatar|sprite|banner|placeholder|flag|rating|stars?\b"
)
_LOGO = re.compile(r"(?<![a-z])(?:logo|favicon|sprite|og[-_]?(?:default|image)|social[-_]?shar\w+)")
# Where the address is, if the picture is loaded late or can be enlarged.
_ADDRESSES = (
    *("data-zoom-image", "data-large_image", "data-old-hires", "data-src", "data-lazy-src"),
    *("data-original", "src"),
)
_ICON_SIZE = re.compile(r"[0-4]?[0-9]")
_WIDTH = re.compile(r" \d+[wx](?:,.*)?$")
_NEAR = 25
_MOST_IMAGES = 60
# How many of a page's first pictures may be its logo.
_FIRST = 5


def image_candidates(view: View) -> Iterator[Candidate]:
    title = fold(view.heading.title) if view.heading else ""
    # A shirt may have a logo, and be named after it.
    has_logo = "logo" in title
    logos = set() if has_logo else _logos(view)
    for one in (*_stated(view), *_shown(view, title)):
        address = _WIDTH.sub("", str(one.text))
        url = view.page.absolute(address) if address else None
        if (
            url
            and url not in logos
            and (has_logo or not _LOGO.search(url.lower().rpartition("/")[2]))
        ):
            yield one._replace(text=url)


def _logos(view: View) -> set[str | None]:
    stated = [one for item in view.page.json_ld for one in image_addresses(item.get("logo"))]
    images = (image for _, image in view.layout.images[:_FIRST])
    shown = [
        _address(one) for one in images if "logo" in view.names(one) + one.get("alt", "").lower()
    ]
    return set(map(view.page.absolute, stated + shown))


def _stated(view: View) -> Iterator[Candidate]:
    for said in view.statements:
        for address in image_addresses(said.item.get("image"))[:3]:
            yield raw("image", address, said.source)


def _shown(view: View, title: str) -> Iterator[Candidate]:
    placed = ((abs(view.offset(position)), image) for position, image in view.layout.images)
    near = [pair for pair in placed if title and pair[0] <= 2 * _NEAR]
    for distance, image in near[:_MOST_IMAGES]:
        caption = fold(image.get("alt") or image.get("title") or "")
        markup = " ".join(map(view.names, view.holders(image)[:3]))
        is_captioned, is_named = title[:40] in caption, _PHOTO_NAME.search(markup)
        if not (is_captioned or is_named) or _NO_PHOTO_NAME.search(markup):
            continue
        is_icon = any(_ICON_SIZE.fullmatch(image.get(side, "")) for side in ("width", "height"))
        if not is_icon and not view.leads_away(image):
            evidence = {
                "captioned with the title": is_captioned,
                "named in markup": is_named,
                "near the title": distance <= _NEAR,
            }
            yield raw("image", _address(image), "text", *facts(evidence))


def _address(image: Element) -> str:
    addresses = (*map(image.get, _ADDRESSES), image.get("srcset", "").partition(" ")[0])
    return next((one for one in addresses if one and not one.startswith("data:")), "")
