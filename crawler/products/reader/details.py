"""Candidates for a product's brand, picture, description and category."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote, urlsplit

from lxml import etree

from crawler.documents.lines import HEADINGS, Line, enclosing, joined
from crawler.documents.page import Element, text_of
from crawler.documents.rows import EDGES, without_lists
from crawler.documents.structured import Item, items_in, meta_tags, texts_in
from crawler.documents.visible import node_text
from crawler.products.fields import KEY_FIELDS
from crawler.products.reader.evidence import Candidate, facts, raw
from crawler.products.reader.offers import GTIN_PROPERTIES, image_addresses
from crawler.products.reader.statements import are_alike
from crawler.products.reader.values import HOME, VAGUE, as_description, names_field
from crawler.products.reader.view import View
from crawler.text.keys import as_key, fold
from crawler.text.phrases import Phrases, word_pattern

_DESCRIPTION = Phrases("pages", "description")
_DESCRIPTION_TAB = Phrases("pages", "description", "information")
_BRAND_NAME = re.compile(
    r"(?<![a-z])(?<!text-)(?<!font-)(?<!bg-)(?:brand|vendor|manufacturer)(?![a-z]|-title-)"
)
_BRAND_ADDRESS = re.compile(
    r"(?:/(?:product[-_])?(?:brands?|manufacturers?|marken?|marques?|marcas?|hersteller)/"
    r"|[?&](?:brand|manufacturers?)(?:_?id)?=|/vendors\?q=)([^/?&#]+)",
    re.IGNORECASE,
)
# Each starts with plain letters, which are found quickly in a long page.
_BRAND_KEYS = [
    re.compile(rf"""{key}(?<=["'_]{key})["']: ?["']([^"'\\<>]{{2,40}})["'][,}}\s]""")
    for key in ("brand", "vendor")
]
_BY = word_pattern("people", "^@never_in_name ")
_BY_INSIDE = word_pattern("people", " @by ", re.NOFLAG)
_MADE_BY = word_pattern("pages", r"\b@made_by ")
_DESCRIPTION_NAME = re.compile(r"descri|synopsis|blurb|beschreibung")
_CODES = ("sku", "mpn", *GTIN_PROPERTIES)
_PROPERTIES = {
    "brand": ("brand", "manufacturer"),
    "description": ("description",),
    "category": ("category",),
}
_BESIDE = 3
_LONGEST_BRAND = 40
_MOST_BRAND_WORDS = 4
_SHORTEST_DESCRIPTION = 20
_LONGEST_TAB = 80
_BY_ID = etree.XPath("/descendant::*[@id = $id]")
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


def detail_candidates(view: View) -> Iterator[Candidate]:
    for said in view.statements:
        for field, properties in _PROPERTIES.items():
            for text in said.texts(*properties)[:1]:
                if field != "brand" or not _names_product(text, view):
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


def _names_product(brand: str, view: View) -> bool:
    """Return whether a stated brand is really the product's name, or its family's."""
    return len(fold(brand).split()) > _MOST_BRAND_WORDS and are_alike(brand, view.title)


def _brands(view: View) -> Iterator[Candidate]:
    if not view.heading:
        return
    if shop := _shop_as_maker(view):
        yield raw("brand", shop, "text", "the shop's name, in the title")
    for position, line in view.nearby:
        if len(line.text) <= _LONGEST_BRAND and (name := _brand_at(view, position)):
            yield raw("brand", name, "text", "named in markup")
    if not any(said.texts("brand") for said in view.statements) and (name := _in_scripts(view)):
        yield raw("brand", name, "state")


def _brand_at(view: View, position: int) -> str | None:
    """Return the brand that a label has as a logo, or that stands marked beside the title."""
    line = view.lines[position]
    if line.text.endswith(":") and view.offset(position) > 0:
        is_label = names_field(line.text.strip(EDGES), "brand")
        logos = list(islice(line.block.iter("img"), 2)) if is_label else []
        return logos[0].get("alt") if len(logos) == 1 and not view.is_in_card(logos[0]) else None
    if not 0 < abs(view.offset(position)) <= _BESIDE or ":" in line.text:
        return None
    element = line.pieces[-1].element
    markup = " ".join(map(view.names, view.holders(element)[:3]))
    is_marked = _BRAND_NAME.search(markup) or _links_to_brand(view, position)
    return _BY().sub("", line.text) if is_marked and "navbar" not in markup else None


def _links_to_brand(view: View, position: int) -> bool:
    """Return whether the line is the title's neighbour, and a link to the page of one brand."""
    line = view.lines[position]
    link = enclosing(line.pieces[-1].element, "a")
    if link is None or abs(view.offset(position)) > 1 or text_of(link) != _BY().sub("", line.text):
        return False
    found = _BRAND_ADDRESS.search(link.get("href", ""))
    if not found or next(link.iterancestors("li", "nav", "aside"), None) is not None:
        return False
    # The address tells "Heron" from "More from Heron", unless it has only a number.
    name = as_key(unquote(found[1]))
    return as_key(text_of(link)) in name or (name.isdigit() and len(line.text.split()) <= 3)


def _in_scripts(view: View) -> str | None:
    """Return the one brand that the page's scripts name, if the product's title has it too."""
    html = view.page.html
    names = {found[1] for key in _BRAND_KEYS for found in islice(key.finditer(html), 20)}
    name = names.pop() if len(names) == 1 else ""
    return name if fold(name) and f" {fold(name)} " in f" {fold(view.title)} " else None


def _shop_as_maker(view: View) -> str | None:
    """Return the shop's name where the page gives it as the maker's, which a dealer's does not."""
    page = view.page
    site_name = dict(meta_tags(page)).get("og:site_name", "")
    host = (urlsplit(page.url).hostname or "").removeprefix("www.").partition(".")[0]
    keys = {as_key(site_name), as_key(host)} - {""}
    # A maker's own shop puts its name before the product's, with nothing between.
    opening = re.split(r" [|–—-] |: ", page.title)[0]
    name = _opening_name(opening, keys)
    if name and (rest := opening.removeprefix(name).strip()) and are_alike(rest, view.title):
        return name
    texts = (line.text for _, line in view.nearby if _BY_INSIDE().search(line.text))
    credits = (_BY_INSIDE().search(opening), *map(_MADE_BY().search, texts))
    names = (_opening_name(one.string[one.end() :], keys) for one in credits if one)
    return next(filter(None, names), None)


def _opening_name(text: str, keys: set[str]) -> str | None:
    """Return the first words of the text, if they have one of the keys."""
    words = text.split()[:_MOST_BRAND_WORDS]
    openings = (" ".join(words[:count]).rstrip(",.") for count in range(1, len(words) + 1))
    return next((name for name in openings if as_key(name) in keys), None)


def _descriptions(view: View) -> Iterator[Candidate]:
    title = set(fold(view.heading.title).split()) if view.heading else set()
    for name, content in meta_tags(view.page):
        # One that has no word of the title is the shop's, and stands on every page.
        if name == "description" and title & set(fold(content).split()):
            yield raw("description", content, "meta", "for search engines")
    stated = (said.texts("description") for said in view.statements if said.source != "meta")
    if view.heading and not any(as_description(texts[0]) for texts in stated if texts):
        shown = (_description_at(view, at) for at, _ in view.nearby if view.offset(at) > 0)
        if found := next(filter(None, shown), None) or _in_tab(view):
            yield found


def _in_tab(view: View) -> Candidate | None:
    """Return the prose in the pane that a tab such as "Product information" opens."""
    for position, line in view.nearby:
        if view.offset(position) <= 0 or len(line.text) > _LONGEST_TAB:
            continue
        tab = enclosing(line.pieces[0].element, "a", "button")
        if tab is None or not _DESCRIPTION_TAB.is_all_of(text_of(tab)):
            continue
        target = tab.get("aria-controls") or tab.get("data-bs-target") or tab.get("href", "")
        for pane in _BY_ID(view.page.root, id=target.rpartition("#")[2])[:1]:
            text = node_text(pane)
            is_table = next(pane.iter("table", "dl", "form", "h1"), None) is not None
            if len(text) >= _SHORTEST_DESCRIPTION and not is_table:
                return raw("description", text, "text", "under its heading")
    return None


def _description_at(view: View, position: int) -> Candidate | None:
    """Return the text that starts on this line, if a heading or a class calls it a description."""
    line, above = view.lines[position], view.lines[position - 1]
    if len(line.text) < _SHORTEST_DESCRIPTION:
        return None
    is_headed = _heads_description(above, line)
    holders = view.holders(line.block)[:3] if is_headed or len(line.text) > 40 else []
    named = next((one for one in holders if _DESCRIPTION_NAME.search(view.names(one))), None)
    if (named is None and not is_headed) or view.is_in_card(line.block):
        return None
    text = line.text if named is None or above.block in named.iter() else node_text(named)
    return raw("description", text, "text", "under its heading" if is_headed else "named in markup")


def _heads_description(above: Line, line: Line) -> bool:
    return (
        len(above.text) < 30
        and _DESCRIPTION.is_all_of(above.text.strip(EDGES))
        and (above.block.tag in (*HEADINGS, "summary", "dt", "th") or len(line.text) > 80)
    )


def _trails(view: View) -> Iterator[Candidate]:
    """Yield the last step of the breadcrumbs before the product itself."""
    holders = (
        one for item in view.page.json_ld for one in (item, *items_in(item.get("breadcrumb")))
    )
    trails = [_steps(item) for item in holders if "BreadcrumbList" in str(item.get("@type"))]
    trails += [list(map(text_of, trail.iter("a"))) for trail in view.layout.trails[:1]]
    brands = {fold(name) for said in view.statements for name in said.texts("brand")}
    codes = _own_codes(view)
    for trail in trails:
        if category := _category_in(trail, view.title or view.page.title, brands, codes):
            yield raw("category", category, "text", "in the trail")


def _own_codes(view: View) -> set[str]:
    stated = (code for said in view.statements for name in _CODES for code in said.texts(name))
    shown = (row.text for row in view.rows if row.field in KEY_FIELDS)
    return set(map(fold, (*stated, *shown)))


def _category_in(trail: list[str], title: str, brands: set[str], codes: set[str]) -> str | None:
    # The first of several steps is the home page, whatever it is called.
    steps = [step for step in trail[1:] or trail if step and not HOME.is_all_of(step)]
    if steps and fold(steps[-1]) in codes:  # Some shops name the product by its code here.
        steps.pop()
    if steps and are_alike(steps[-1], title) and 2 * len(steps[-1]) >= min(len(title), 40):
        steps.pop()
    if len(steps) > 1 and fold(steps[-1]) in brands:
        steps.pop()
    return steps[-1] if steps else None


def _steps(trail: Item) -> list[str]:
    names = (
        step.get("name") or items_in(step.get("item"))
        for step in items_in(trail.get("itemListElement"))
    )
    return [text for name in names for text in texts_in(name)[:1]]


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
