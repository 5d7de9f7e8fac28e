"""Altered copies of a page, which teach the learner what the real samples cannot."""

import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

from crawler.documents.lines import enclosing, visible_lines
from crawler.documents.page import Element, Page, squeeze, text_of
from crawler.documents.rows import labelled_rows
from crawler.extraction.rules import Language, Rule
from crawler.extraction.wrapper import Field
from crawler.products.fields import KEY_FIELDS
from crawler.products.reader.stock import hidden_messages
from crawler.products.reader.values import field_named
from crawler.products.reader.view import View
from crawler.text.codes import find_isbns

SOLD_OUT = "Unavailable"

_DEEPEST_VALUE = 20
_BESIDE_TITLE = 3
_OTHER_STEPS = ("Aisle", "Bay", "Corner")
_HIDES = (
    "@hidden or contains(translate(@style, ' ', ''), 'display:none')"
    " or contains(concat(' ', @class, ' '), ' hidden ')"
    " or contains(concat(' ', @class, ' '), ' d-none ')"
)
# Further up, what is hidden is a tab that a click opens.
_HIDDEN = f"ancestor-or-self::*[position() <= 2][{_HIDES}]"
_IN_STOCK = re.compile(r"in([-_]?)stock")
_IDENTIFIER = re.compile(r"isbn|ean|gtin|upc|sku|mpn|asin|productid|identifier", re.I)


def without_echoes(page: Page, code: str) -> Page:
    """Return the page with the code only where it is stated as the product's own.

    The search box, the heading and addresses repeat what was asked for, on a wrong page too.
    """

    def has_code(text: str) -> bool:
        return code in text or (len(text) >= 10 and bool(find_isbns(text)))

    copy = _copied(page)
    copy.json_ld = _scrubbed(page.json_ld, has_code)
    stating = _stating_elements(copy, has_code)
    for element in copy.root.iter("*"):
        is_marked = _IDENTIFIER.search(
            element.get("itemprop") or element.get("property") or element.get("name") or ""
        )
        if is_marked and (element.tag != "input" or element.get("type") == "hidden"):
            continue
        for name, value in element.items():
            if has_code(value):
                element.attrib.pop(name, None)
        if element not in stating:
            _rewrite(element, lambda text: "" if has_code(text) else text)
    return copy


def without_menus(page: Page, field: str, name: str, added_steps: int = 0) -> Page:
    """Return the page with a category's or a brand's name only where it is said of the product.

    A menu has the name on every page. The breadcrumbs get more steps, since the category is the
    last of any number.
    """
    copy = _copied(page)
    view = View(copy)
    step = _step_named(name, view) if field == "category" else None
    own = _naming_elements(field, view) if step is None else set(step.iter("*"))
    for element in copy.root.iter("*"):
        if element not in own and element.tag != "script" and name in (element.text or ""):
            _rewrite(element, lambda text: text.replace(name, ""))
    if step is not None:
        for other in _OTHER_STEPS[:added_steps]:
            _add_step_before(step, name, other)
    return copy


def _naming_elements(field: str, view: View) -> set[Element]:
    """Return the elements of the field's rows and, for a brand, those beside the title."""
    runs = [run for row in view.rows if row.field == field for run in row.lines]
    if field == "brand":
        runs += [line.pieces for at, line in view.nearby if abs(view.offset(at)) <= _BESIDE_TITLE]
    return {piece.element for run in runs for piece in run}


def _add_step_before(step: Element, name: str, other: str) -> None:
    step.addprevious(added := deepcopy(step))
    for element in added.iter("*"):
        _rewrite(element, lambda text: text.replace(name, other))


def _step_named(name: str, view: View) -> Element | None:
    """Return the step of the breadcrumbs. Unmarked ones are known by the title at their end."""
    trails = set(view.layout.trails)
    for link in (one for one in view.page.root.iter("a") if text_of(one) == name):
        steps = [link, *islice(link.iterancestors(), 3)]
        for step, holder in pairwise(steps):
            if len(holder.findall(str(step.tag))) > 1:
                is_marked = not trails.isdisjoint((holder, *holder.iterancestors()))
                if is_marked or (view.title and text_of(holder).endswith(view.title)):
                    return step
                break
    return None


def sold_out(page: Page, availability: str) -> Page | None:
    """The page as it might look with `SOLD_OUT` in place of its availability, if it shows that.

    When every sample is in stock, the words look like a label and their class like a landmark.
    """
    copy = _copied(page)
    pieces = (piece for line in visible_lines(copy) for piece in line.pieces)
    holders = {piece.element for piece in pieces if availability in squeeze(piece.text)}
    for holder in holders:
        _rewrite(holder, lambda text: squeeze(text).replace(availability, SOLD_OUT))
        for element in (holder, *holder.iterancestors()):
            if names := element.get("class"):
                element.set("class", _IN_STOCK.sub(r"out\1of\1stock", names))
    return copy if holders else None


def as_shown(page: Page) -> Page | None:
    """Return the page without the words of the stock messages that it hides, if it has any."""
    if not hidden_messages(View(page)):
        return None
    copy = _copied(page)
    for element in hidden_messages(View(copy)):
        _rewrite(element, lambda _: "")
    return copy


def reading_only_shown(field: Field) -> Field:
    """A field learned on `as_shown` pages, made to pass over hidden messages on the real ones."""
    return replace(field, rules=tuple(map(_only_shown, field.rules)))


def _only_shown(rule: Rule) -> Rule:
    if rule.source.language is not Language.XPATH:
        return rule
    path = f"({rule.source.path})[not({_HIDDEN})]"
    return replace(rule, source=replace(rule.source, path=path))


def _copied(page: Page) -> Page:
    copy = Page(page.url, page.html)
    copy.root = deepcopy(page.root)
    copy.json_ld = page.json_ld
    return copy


def _stating_elements(page: Page, has_code: Callable[[str], bool]) -> set[Element]:
    lines = visible_lines(page)
    rows = (row for row in labelled_rows(lines, field_named) if row.field in KEY_FIELDS)
    runs = [run for row in rows for run in row.lines if has_code(row.text)]
    pieces = (piece for run in runs or [line.pieces for line in lines] for piece in run)
    tags = ("h1",) if runs else ("h1", "a")
    return {piece.element for piece in pieces if enclosing(piece.element, *tags) is None}


def _rewrite(element: Element, change: Callable[[str], str]) -> None:
    for node, side in ((element, "text"), *((child, "tail") for child in element)):
        if (text := getattr(node, side)) and (changed := change(text)) != text:
            # lxml reads control characters, but refuses to write them.
            setattr(node, side, "".join(filter(str.isprintable, changed)))


def _scrubbed(value: Any, has_code: Callable[[str], bool], name: str = "", depth: int = 0) -> Any:
    if depth > _DEEPEST_VALUE:
        return None
    if isinstance(value, dict):
        return {key: _scrubbed(member, has_code, key, depth + 1) for key, member in value.items()}
    if isinstance(value, list):
        return [_scrubbed(member, has_code, name, depth + 1) for member in value]
    return value if _IDENTIFIER.search(name) or not has_code(str(value)) else ""
