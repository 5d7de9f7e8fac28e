"""Candidates for a product's brand, picture, description and category."""

from __future__ import annotations

import re
from collections.abc import Iterator

from crawler.documents.lines import HEADINGS, enclosing, joined
from crawler.documents.node_text import node_text
from crawler.documents.page import Element, text_of
from crawler.documents.rows import EDGES, without_lists
from crawler.documents.structured import items_in, meta_tags, texts_in
from crawler.subjects.products.evidence import Candidate, Text, facts
from crawler.subjects.products.labels import VAGUE
from crawler.subjects.products.offers import image_addresses
from crawler.subjects.products.statements import are_alike
from crawler.subjects.products.view import View
from crawler.text.folding import fold
from crawler.text.phrases import Phrases

_DESCRIPTION, _HOME = Phrases("pages", "description"), Phrases("pages", "home")
_BRAND_NAME = re.compile(
    r"(?<![a-z])(?<!text-)(?<!font-)(?<!bg-)(?:brand|vendor|manufacturer)(?![a-z]|-title-)"
)
_PHOTO_NAME = re.compile(r"product|gallery|main|cover|zoom|landing|hero|primary|featured")
_NO_PHOTO_NAME = re.compile(
    r"logo|icon|badge|payment|avatar|sprite|banner|placeholder|flag|rating|stars?\b"
)
_LOGO = re.compile(r"(?<![a-z])(?:logo|favicon|sprite|og[-_]?(?:default|image)|social[-_]?shar\w+)")
_DESCRIPTION_NAME = re.compile(r"descri|synopsis|blurb|beschreibung")
_SOURCES = (
    "data-zoom-image",
    "data-large_image",
    "data-old-hires",
    "data-src",
    "data-lazy-src",
    "data-original",
    "src",
)
_NEAR = 25
_SHORTEST_DESCRIPTION = 20


def raw(field: str, text: Text, source: str, *evidence: str) -> Candidate:
    """A candidate whose value has yet to be cleaned."""
    return Candidate(field, None, text, source, evidence)


def detail_candidates(view: View) -> Iterator[Candidate]:
    for said in view.statements:
        for field, properties in (
            ("brand", ("brand", "manufacturer")),
            ("description", ("description",)),
            ("category", ("category",)),
        ):
            for text in said.texts(*properties)[:1]:
                yield raw(field, text, said.source)
    for row in without_lists(
        [row for row in view.rows if row.field in ("brand", "category", "title")]
    ):
        links = [
            piece
            for piece in row.lines[0]
            if enclosing(piece.element, "a") is not None and piece.text.strip()
        ]
        text = joined(links[:1]).strip(EDGES) if links and row.field == "category" else row.text
        # What stands well before the title is a side box of all brands or categories.
        doubts = {
            "before the title": row.field != "title" and view.offset(row.position) < -3,
            "vague label": row.rank == VAGUE,
            "in a card": view.is_in_card(row.element),
            "hidden": view.is_hidden(row.element),
        }
        if not view.labels_control(row):
            yield raw(row.field, text, "row", *facts(doubts))
    yield from _brands(view)
    yield from _images(view)
    yield from _descriptions(view)
    yield from _trails(view)


def _brands(view: View) -> Iterator[Candidate]:
    # A maker's own shop puts its name before the product's, with nothing between.
    shop = dict(meta_tags(view.page)).get("og:site_name", "")
    if shop and view.heading and re.match(rf"{re.escape(shop)} \w", view.page.title):
        is_named = fold(view.heading.title) in fold(re.split(r" [|–-] |: ", view.page.title)[0])
        if is_named:
            yield raw("brand", shop, "text", "the shop's name, in the title")
    for position, line in view.nearby:
        if (
            view.heading
            and 0 < abs(view.offset(position)) <= 3
            and len(line.text) <= 40
            and ":" not in line.text
        ):
            holders = view.holders(line.pieces[-1].element)[:3]
            if any(
                _BRAND_NAME.search(view.names(one)) and "navbar" not in view.names(one)
                for one in holders
            ):
                yield raw("brand", line.text.removeprefix("by "), "text", "named in markup")


def _images(view: View) -> Iterator[Candidate]:
    page = view.page
    title = fold(view.heading.title) if view.heading else ""
    logos = {address for item in page.json_ld for address in image_addresses(item.get("logo"))}
    images = view.layout.images
    logos |= {
        _address(image)
        for _, image in images[:5]
        if "logo" in f"{view.names(image)} {image.get('alt', '').lower()}" and "logo" not in title
    }
    logos = {page.absolute(address) or address for address in logos}

    def photo(address: str, source: str, *evidence: str) -> list[Candidate]:
        url = page.absolute(address) if address else None
        is_logo = url in logos or (
            _LOGO.search((url or "").lower().rpartition("/")[2]) and "logo" not in title
        )
        return [raw("image", url, source, *evidence)] if url and not is_logo else []

    for said in view.statements:
        for address in image_addresses(said.item.get("image"))[:3]:
            yield from photo(address, said.source)
    near = [pair for pair in images if view.heading and abs(view.offset(pair[0])) <= 2 * _NEAR]
    for position, image in near[:60]:
        caption = fold(image.get("alt") or image.get("title") or "")
        markup = " ".join(map(view.names, view.holders(image)[:3]))
        evidence = facts(
            {
                "captioned with the title": title and title[:40] in caption,
                "named in markup": _PHOTO_NAME.search(markup),
            }
        )
        is_small = any(
            image.get(side, "").isdecimal()
            and len(image.get(side, "")) < 3
            and int(image.get(side, "")) < 50
            for side in ("width", "height")
        )
        if (
            evidence
            and not is_small
            and not _NO_PHOTO_NAME.search(markup)
            and not view.leads_away(image)
        ):
            yield from photo(
                _address(image),
                "text",
                *evidence,
                *facts({"near the title": abs(view.offset(position)) <= _NEAR}),
            )


def _address(image: Element) -> str:
    addresses = (image.get(name, "") for name in _SOURCES)
    return next(
        (one for one in addresses if one and not one.startswith("data:")),
        image.get("srcset", "").partition(" ")[0],
    )


def _descriptions(view: View) -> Iterator[Candidate]:
    for name, content in meta_tags(view.page):
        if name == "description":
            yield raw("description", content, "meta", "for search engines")
    if not view.heading or any(
        said.source != "meta" and said.texts("description") for said in view.statements
    ):
        return
    for position, line in view.nearby:
        if view.offset(position) <= 0 or len(line.text) < _SHORTEST_DESCRIPTION:
            continue
        above = view.lines[position - 1]
        is_headed = (
            len(above.text) < 30
            and _DESCRIPTION.is_all_of(above.text.strip(EDGES))
            and (above.block.tag in (*HEADINGS, "summary", "dt", "th") or len(line.text) > 80)
        )
        holders = view.holders(line.block)[:3] if is_headed or len(line.text) > 40 else []
        named = next((one for one in holders if _DESCRIPTION_NAME.search(view.names(one))), None)
        if (is_headed or named is not None) and not view.is_in_card(line.block):
            text = line.text if named is None or above.block in named.iter() else node_text(named)
            yield raw(
                "description", text, "text", "under its heading" if is_headed else "named in markup"
            )
            return


def _trails(view: View) -> Iterator[Candidate]:
    """The last step of the breadcrumbs before the product itself."""
    holders = [
        one for item in view.page.json_ld for one in (item, *items_in(item.get("breadcrumb")))
    ]
    trails = [
        (
            "json_ld",
            [
                name
                for step in items_in(item.get("itemListElement"))
                for name in texts_in(step.get("name") or items_in(step.get("item")))[:1]
            ],
        )
        for item in holders
        if "BreadcrumbList" in str(item.get("@type"))
    ]
    trails += [
        ("text", [text_of(link) for link in trail.iter("a")]) for trail in view.layout.trails[:1]
    ]
    title = view.heading.title if view.heading else view.page.title
    for _, steps in trails:
        steps = [
            step
            for step in steps[1:] + steps[:1] * (len(steps) == 1)
            if step and not _HOME.is_all_of(step)
        ]
        if steps and are_alike(steps[-1], title) and len(steps[-1]) >= 0.5 * min(len(title), 40):
            steps.pop()
        if steps:
            yield raw("category", steps[-1], "text", "in the trail")
