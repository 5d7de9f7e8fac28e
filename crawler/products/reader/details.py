"""Candidates for a product's brand, description and category."""

from __future__ import annotations

import re
from collections.abc import Iterator

from crawler.documents.lines import HEADINGS, enclosing, joined
from crawler.documents.page import text_of
from crawler.documents.rows import EDGES, without_lists
from crawler.documents.structured import Item, items_in, meta_tags, texts_in
from crawler.documents.visible import node_text
from crawler.products.reader.evidence import Candidate, facts, raw
from crawler.products.reader.images import image_candidates
from crawler.products.reader.labels import VAGUE
from crawler.products.reader.statements import are_alike
from crawler.products.reader.values import HOME
from crawler.products.reader.view import View
from crawler.text.keys import fold
from crawler.text.phrases import Phrases

_DESCRIPTION = Phrases("pages", "description")
_BRAND_NAME = re.compile(
    r"(?<![a-z])(?<!text-)(?<!font-)(?<!bg-)(?:brand|vendor|manufacturer)(?![a-z]|-title-)"
)
_DESCRIPTION_NAME = re.compile(r"descri|synopsis|blurb|beschreibung")
_PROPERTIES = {
    "brand": ("brand", "manufacturer"),
    "description": ("description",),
    "category": ("category",),
}
_BESIDE = 3
_LONGEST_BRAND = 40
_SHORTEST_DESCRIPTION = 20


def detail_candidates(view: View) -> Iterator[Candidate]:
    for said in view.statements:
        for field, properties in _PROPERTIES.items():
            for text in said.texts(*properties)[:1]:
                yield raw(field, text, said.source)
    for source in (_rows, _brands, _descriptions, _trails, image_candidates):
        yield from source(view)


def _rows(view: View) -> Iterator[Candidate]:
    rows = [row for row in view.rows if row.field in ("brand", "category", "title")]
    for row in without_lists([row for row in rows if not view.labels_control(row)]):
        links = [
            one
            for one in row.lines[0]
            if enclosing(one.element, "a") is not None and one.text.strip()
        ]
        text = joined(links[:1]).strip(EDGES) if links and row.field == "category" else row.text
        doubts = {
            # There stands a side box of all brands or categories.
            "before the title": row.field != "title" and view.offset(row.position) < -_BESIDE,
            "vague label": row.rank == VAGUE,
            "in a card": view.is_in_card(row.element),
            "hidden": view.is_hidden(row.element),
        }
        yield raw(row.field, text, "row", *facts(doubts))


def _brands(view: View) -> Iterator[Candidate]:
    if not view.heading:
        return
    # A maker's own shop puts its name before the product's, with nothing between.
    shop = dict(meta_tags(view.page)).get("og:site_name", "")
    opening = re.split(r" [|–-] |: ", view.page.title)[0]
    if shop and opening.startswith(f"{shop} ") and fold(view.heading.title) in fold(opening):
        yield raw("brand", shop, "text", "the shop's name, in the title")
    for position, line in view.nearby:
        if 0 < abs(view.offset(position)) <= _BESIDE and ":" not in line.text:
            markup = " ".join(map(view.names, view.holders(line.pieces[-1].element)[:3]))
            if (
                _BRAND_NAME.search(markup)
                and "navbar" not in markup
                and len(line.text) <= _LONGEST_BRAND
            ):
                yield raw("brand", line.text.removeprefix("by "), "text", "named in markup")


def _descriptions(view: View) -> Iterator[Candidate]:
    title = set(fold(view.heading.title).split()) if view.heading else set()
    for name, content in meta_tags(view.page):
        # One that has no word of the title is the shop's, and stands on every page.
        if name == "description" and title & set(fold(content).split()):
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
    holders = (
        one for item in view.page.json_ld for one in (item, *items_in(item.get("breadcrumb")))
    )
    trails = [_steps(item) for item in holders if "BreadcrumbList" in str(item.get("@type"))]
    trails += [list(map(text_of, trail.iter("a"))) for trail in view.layout.trails[:1]]
    title = view.heading.title if view.heading else view.page.title
    brands = {fold(name) for said in view.statements for name in said.texts("brand")}
    for trail in trails:
        # The first of several steps is the home page, whatever it is called.
        steps = [step for step in trail[1:] or trail if step and not HOME.is_all_of(step)]
        if steps and are_alike(steps[-1], title) and 2 * len(steps[-1]) >= min(len(title), 40):
            steps.pop()
        if len(steps) > 1 and fold(steps[-1]) in brands:
            steps.pop()
        if steps:
            yield raw("category", steps[-1], "text", "in the trail")


def _steps(trail: Item) -> list[str]:
    names = (
        step.get("name") or items_in(step.get("item"))
        for step in items_in(trail.get("itemListElement"))
    )
    return [text for name in names for text in texts_in(name)[:1]]
