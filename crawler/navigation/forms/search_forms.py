"""Finds a page's search forms and the box that takes the query, or else links that lead to one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from urllib.parse import urlsplit

from crawler.documents.page import Element, Link, Page, text_of
from crawler.documents.urls import is_file, path_steps, site_of, without_anchor
from crawler.navigation.forms.controls import (
    Fields,
    button_for,
    button_words,
    caption,
    changes_something,
    controls_by_form,
    form_setting,
    identity,
    is_button,
    is_disabled,
    is_text_box,
    method_of,
    postback_target,
    pressed_values,
    sent_values,
    takes_text,
    type_of,
)
from crawler.navigation.links import CHANGE, PERSONAL, QUERY_NAME, SEARCH, scripted_address
from crawler.navigation.side_effects import has_side_effects
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

# Signs of a search. A wrong GET costs one request; a wrong POST may change something.
_ENOUGH = {"GET": 1, "POST": 1.5}
_MAX_BOXES = 30
_MAX_FORMS = 50
_LABEL_TAGS = ("label", "span", "b", "strong", "font", "p", "div", "td", "th", "h2", "h3", "h4")
_ORIGIN = re.compile(r"^(?:\w+:)?//[^/?]*")
_NOT_A_QUERY = Phrases("forms", "not_a_query")
_CATALOGUE_FIELD = Phrases("forms", "catalogue_field")

_ADVANCED = Phrases("links", "advanced")
_CATALOGUE = Phrases("links", "catalogue")
# "500 records" promises a list, and long lists come with a search.
_COUNTED = Phrases("links", "counted")
_SMALL_PRINT = Phrases("links", "small_print")


@dataclass(frozen=True)
class SearchForm:
    index: int
    field: str
    score: float
    # Empty when only a script knows it, or the page has no web address.
    action: str
    method: str
    element: Element
    box: Element
    controls: tuple[Element, ...]
    button: Element | None
    # The action comes from `data-url` or the like, so a script may treat it otherwise.
    is_scripted: bool

    def other_fields(self, field: str) -> Fields:
        """Return all that a browser sends beside the query in `field`."""
        sent = [pair for c in self.controls for pair in sent_values(c) if pair[0] != field]
        if is_disabled(self.box):  # The script that enables the box enables these too.
            hidden = (c for c in self.controls if type_of(c) == "hidden" and is_disabled(c))
            sent += [(name, c.get("value", "")) for c in hidden if (name := c.get("name"))]
        if self.button is not None:
            return (*sent, *pressed_values(self.button))
        if target := postback_target(self.box):
            return (*(p for p in sent if p[0] != "__EVENTTARGET"), ("__EVENTTARGET", target))
        return tuple(sent)


def search_forms(page: Page) -> list[SearchForm]:
    """Return the forms that search and change nothing, best first."""
    labels, here = labels_by_id(page), site_of(page.url)
    found = (
        _as_search_form(page, index, form, controls, labels)
        for index, (form, controls) in enumerate(controls_by_form(page).items())
    )
    forms = list(islice(filter(None, found), _MAX_FORMS))

    def rank(form: SearchForm) -> tuple[float, ...]:
        # A quick box and a full form can be one search. The full one shows all that it can be told.
        best = max(other.score for other in forms if _target(other) == _target(form))
        width = sum(type_of(c) != "hidden" and not is_button(c) for c in form.controls)
        # A form that is sent to another host searches that host, or the whole web.
        return site_of(form.action) not in ("", here), -best, -width, -form.score

    return sorted(forms, key=rank)


def _target(form: SearchForm) -> tuple[str, str]:
    return form.action.partition("?")[0], form.field


def labels_by_id(page: Page) -> dict[str | None, str]:
    return {e.get("for"): words_in(text_of(e)) for e in page.root.iter("label") if e.get("for")}


def label_of(box: Element, labels: dict[str | None, str]) -> str:
    """Return the box's label, or else the few words that stand just before it."""
    if box.get("id") in labels:
        return labels[box.get("id")]
    parent = box.getparent()
    for element in (box,) if parent is None else (box, parent):
        previous, holder = element.getprevious(), element.getparent()
        text = (None if holder is None else holder.text) if previous is None else previous.tail
        if previous is not None and previous.tag in _LABEL_TAGS and not (text or "").strip():
            text = text_of(previous)
        if text := (text or "").strip():
            return words_in(text) if len(text) < 60 else ""
    return ""


def box_evidence(box: Element, labels: dict[str | None, str]) -> float:
    """Count the signs on a text box itself that it takes a query. Negative rules it out."""
    name, shown = words_in(box.get("name")), caption(box)
    if _NOT_A_QUERY.search(name) or (CHANGE.search(name) and not SEARCH.search(name)):
        return -1
    if not SEARCH.search(shown) and ("mail" in shown or "@" in box.get("placeholder", "")):
        return -1
    shown = f"{shown} {label_of(box, labels)}"
    is_filter = name.startswith("filter") and name.endswith(("filter", "value", "text"))
    return (
        bool(QUERY_NAME.search(name) or is_filter)
        + bool(type_of(box) == "search" or SEARCH.search(identity(box)))
        + bool(SEARCH.search(shown))
        + 0.5 * bool(QUERY_NAME.search(shown) or _CATALOGUE_FIELD.search(f"{name} {shown}"))
    )


def _as_search_form(
    page: Page, index: int, form: Element, controls: list[Element], labels: dict[str | None, str]
) -> SearchForm | None:
    evidence = {box: box_evidence(box, labels) for box in _boxes(page, controls)}
    box = max(evidence, key=evidence.__getitem__, default=None)
    if box is None or (signs := evidence[box]) < (1 if is_disabled(box) else 0):
        return None
    button = button_for(box, controls)
    if any(control.get("name", "").startswith("__VIEWSTATE") for control in controls):
        # ASP.NET puts the whole page into one form, so only the box can speak for it.
        button = button if _is_beside(box, button) else None
        signs += signs >= 1
    elif _may_change_something(form, box, controls, button):
        return None
    else:
        signs += _form_evidence(form, button)
    method = method_of(form, button)
    if signs < _ENOUGH[method]:
        return None
    if min(evidence.values()) < 0:
        signs /= 2  # A form that also asks for a place or a date may search for something else.
    action, is_scripted = _action_of(page, form, box, button)
    field, score = box.get("name", ""), round(signs / (signs + 1), 3)
    return SearchForm(
        index, field, score, action, method, form, box, tuple(controls), button, is_scripted
    )


def _boxes(page: Page, controls: list[Element]) -> list[Element]:
    """Return the form's named text boxes. If all are disabled, a script may be about to use one."""
    boxes = [control for control in controls if control.get("name") and takes_text(control)]
    enabled = list(islice(filter(is_text_box, boxes), _MAX_BOXES))
    return boxes[:_MAX_BOXES] if boxes and not enabled and page.runs_scripts else enabled


def _form_evidence(form: Element, button: Element | None) -> int:
    """Count which of the form's address, its names and its button speak of a search."""
    said = (
        words_in(form.get("action"), scripted_address(form)),
        f"{identity(form)} {caption(form)}",
        "" if button is None else button_words(button),
    )
    return sum(bool(SEARCH.search(words)) for words in said)


def _action_of(page: Page, form: Element, box: Element, button: Element | None) -> tuple[str, bool]:
    """Return where the form is sent, and whether that address is stated for a script."""
    written = form_setting(form, button, "action")
    stated = None
    if not written or written.startswith(("#", "javascript:")):
        holders = (form, box) if button is None else (form, button, box)
        stated = next(filter(None, map(scripted_address, holders)), None)
    return page.absolute(stated or written or page.url) or "", bool(stated)


def _is_beside(box: Element, button: Element | None) -> bool:
    if button is None:
        return False
    is_near = button.getparent() in list(box.iterancestors())[:2]
    return (is_near or bool(SEARCH.search(button_words(button)))) and not changes_something(button)


def _takes_personal_data(control: Element, box: Element) -> bool:
    """Return whether it asks for a password, a file, an e-mail address or a message."""
    kind = type_of(control)
    if kind == "textarea":
        return control is not box and "captcha" not in identity(control)
    if kind == "text":
        return "mail" in control.get("name", "").lower()
    return kind in ("password", "file", "email")


def _may_change_something(
    form: Element, box: Element, controls: Sequence[Element], button: Element | None
) -> bool:
    if any(_takes_personal_data(control, box) for control in controls):
        return True
    written = form_setting(form, button, "action") or scripted_address(form) or ""
    orders = (c.get("value") for c in controls if c.get("name") in ("action", "do", "_method"))
    purpose = words_in(_ORIGIN.sub("", written), form.get("id"), form.get("name"), *orders)
    if CHANGE.search(purpose) or (button is not None and changes_something(button)):
        return True
    is_get = method_of(form, button) == "GET"
    if SEARCH.search(purpose) or (is_get and any(SEARCH.search(identity(c)) for c in controls)):
        return False
    return box.tag == "textarea" or bool(PERSONAL.search(f"{purpose} {identity(form)}"))


def form_leads(page: Page) -> list[tuple[float, str]]:
    """Return the site's own links, best first, scored from 0 to 1 for leading to a search form."""
    here = without_anchor(page.url)
    frames = (
        Link(url, frame)
        for frame in page.root.iter("frame", "iframe")
        if (url := page.absolute(frame.get("src", "")))
    )
    best: dict[str, float] = {}
    for link in (*page.links, *frames):
        url = without_anchor(link.url)
        is_own = url != here and _within(site_of(url), site_of(here))
        if is_own and not has_side_effects(link.url, page) and (score := _score(link)):
            best[url] = max(score, best.get(url, 0))
    return sorted(((score, url) for url, score in best.items()), key=lambda lead: -lead[0])


def _within(site: str, home: str) -> bool:
    return site == home or site.endswith(f".{home}")


def _score(link: Link) -> float:
    address = urlsplit(link.url)
    pictures = (picture.get("alt") for picture in link.element.iter("img"))
    words = f"{caption(link.element)} {words_in(address.path, address.query, *pictures)}"
    if is_file(link.url) or link.element.get("download") is not None:
        return 0
    if CHANGE.search(words) or PERSONAL.search(words):
        return 0
    if SEARCH.search(f"{words} {words_in(link.element.get('class'))}"):
        score = 1.0 if _ADVANCED.search(words) else 0.95
    elif _SMALL_PRINT.search(words):
        score = 0.15
    elif _COUNTED.search(caption(link.element)):
        score = 0.8
    elif _CATALOGUE.search(words) or link.element.tag == "frame":
        score = 0.7
    else:
        score = 0.4
    depth = len(path_steps(link.url.partition("#")[0]))
    return round(score * 0.95**depth * (0.8 if address.query else 1), 3)
