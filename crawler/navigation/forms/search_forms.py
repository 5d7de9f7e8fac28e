"""Which of a page's forms are search forms, and which box takes the query."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from urllib.parse import urlsplit

from crawler.documents.page import Element, Page, text_of
from crawler.documents.sites import site_of
from crawler.navigation.forms.controls import (
    CONTROL_TAGS,
    Fields,
    button_for,
    button_words,
    caption,
    changes_something,
    identity,
    is_button,
    is_text_box,
    postback_target,
    pressed_values,
    sent_values,
    type_of,
)
from crawler.navigation.words import CHANGE, PERSONAL, QUERY_NAME, SEARCH, any_of, words_in

# Points of evidence. A wrong GET costs one request; a wrong POST may change something.
_ENOUGH = {"GET": 2.0, "POST": 3.0}
# No search form has more boxes that are worth telling apart.
_MAX_BOXES = 30
_ORIGIN = re.compile(r"^(?:\w+:)?//[^/?]*")
_NOT_A_QUERY = any_of(
    whole="""mail user login pass pwd phone tel zip post~?code qty quantity captcha sql coupon
        message comment price date min max page url""",
    within="e-?mail username passw",
)
_CATALOGUE_FIELD = any_of(whole="title titel titre titulo título titolo tytuł isbn название 書名")


@dataclass(frozen=True)
class SearchForm:
    index: int
    field: str
    score: float
    # Empty when the form is sent by a script, or the page has no web address.
    action: str
    method: str
    element: Element
    box: Element
    controls: tuple[Element, ...]
    button: Element | None

    @property
    def target(self) -> tuple[str, str]:
        return site_of(self.action) + urlsplit(self.action).path, self.field

    @property
    def width(self) -> int:
        """The number of controls with which a visitor can shape the search."""
        return sum(type_of(c) != "hidden" and not is_button(c) for c in self.controls)

    def other_fields(self, field: str) -> Fields:
        """All that a browser sends beside the query in `field`."""
        sent = [pair for c in self.controls for pair in sent_values(c) if pair[0] != field]
        if self.button is not None:
            return (*sent, *pressed_values(self.button))
        if target := postback_target(self.box):
            return (*(p for p in sent if p[0] != "__EVENTTARGET"), ("__EVENTTARGET", target))
        return tuple(sent)


def search_forms(page: Page) -> list[SearchForm]:
    """The forms that search and change nothing, best first."""
    labels = labels_by_id(page)
    found = (
        _as_search_form(page, index, form, controls, labels)
        for index, (form, controls) in enumerate(_forms_with_controls(page))
    )
    forms = list(filter(None, found))
    # A quick box and a full form can be one search. The full one shows all that it can be told.
    best: defaultdict[tuple[str, str], float] = defaultdict(float)
    for form in forms:
        best[form.target] = max(best[form.target], form.score)

    def rank(form: SearchForm) -> tuple[float, ...]:
        # A form that is sent to another host searches that host, or the whole web.
        leaves = bool(form.action) and site_of(form.action) != site_of(page.url)
        return leaves, -best[form.target], -form.width, -form.score

    return sorted(forms, key=rank)


def labels_by_id(page: Page) -> dict[str | None, str]:
    return {e.get("for"): words_in(text_of(e)) for e in page.root.iter("label") if e.get("for")}


def label_of(box: Element, labels: dict[str | None, str]) -> str:
    """The box's label, or else the few words that stand just before it."""
    if box.get("id") in labels:
        return labels[box.get("id")]
    for element in (box, *islice(box.iterancestors(), 1)):
        previous, parent = element.getprevious(), element.getparent()
        if previous is None:
            text = "" if parent is None else parent.text or ""
        elif isinstance(previous.tag, str) and previous.tag not in ("script", "style", "select"):
            text = (previous.tail or "").strip() or text_of(previous)
        else:
            text = previous.tail or ""
        if text.strip():
            return words_in(text) if len(text.strip()) < 60 else ""
    return ""


def box_evidence(box: Element, labels: dict[str | None, str]) -> float:
    """How strongly a text box itself says that it takes a query."""
    name, shown = words_in(box.get("name")), f"{caption(box)} {label_of(box, labels)}"
    if _NOT_A_QUERY.search(name) or (CHANGE.search(name) and not SEARCH.search(name)):
        return -10
    return (
        2 * (type_of(box) == "search")
        + 2.5 * bool(QUERY_NAME.search(name))
        + 2 * bool(SEARCH.search(identity(box)))
        + 2 * bool(SEARCH.search(shown))
        + 1 * bool(QUERY_NAME.search(shown) or _CATALOGUE_FIELD.search(f"{name} {shown}"))
        + 2 * (name.startswith("filter") and name.endswith(("filter", "value", "text")))
        - 4 * ("mail" in shown or "@" in box.get("placeholder", ""))
    )


def _forms_with_controls(page: Page) -> Iterator[tuple[Element, list[Element]]]:
    forms = list(page.root.iter("form"))
    by_id = {form.get("id"): form for form in forms if form.get("id")}
    owned: defaultdict[Element | None, list[Element]] = defaultdict(list)
    for control in page.root.iter(*CONTROL_TAGS):
        owned[by_id.get(control.get("form"), next(control.iterancestors("form"), None))].append(
            control
        )
    return ((form, owned[form]) for form in forms)


def _as_search_form(
    page: Page, index: int, form: Element, controls: list[Element], labels: dict[str | None, str]
) -> SearchForm | None:
    boxes = [c for c in controls if is_text_box(c) and c.get("name")][:_MAX_BOXES]
    if not boxes:
        return None
    box = max(boxes, key=lambda candidate: box_evidence(candidate, labels))
    points = box_evidence(box, labels)
    button = button_for(box, controls)
    if _holds_whole_page(controls):
        # Its other boxes and buttons belong to other jobs, so only the box can speak for it.
        if button is not None and not _is_beside(box, button):
            button = None
        points += 1 if points >= 2 else -10
    elif _takes_personal_input(box, controls, points):
        return None
    else:
        points += _form_evidence(form, button) - 0.5 * min(len(boxes) - 1, 3)
    method = "POST" if _setting(form, button, "method").upper() == "POST" else "GET"
    written = _setting(form, button, "action")
    if points < _ENOUGH[method] or _may_change_something(form, controls, button, method):
        return None
    action = (page.absolute(written) if written else page.absolute(page.url)) or ""
    score = round(points / (points + 2), 3)
    return SearchForm(
        index, box.get("name", ""), score, action, method, form, box, tuple(controls), button
    )


def _setting(form: Element, button: Element | None, name: str) -> str:
    override = None if button is None else button.get(f"form{name}")
    return (override or form.get(name, "")).strip()


def _holds_whole_page(controls: Sequence[Element]) -> bool:
    """ASP.NET WebForms puts every control of the page into one form."""
    return any(control.get("name", "").startswith("__VIEWSTATE") for control in controls)


def _is_beside(box: Element, button: Element) -> bool:
    if SEARCH.search(button_words(button)):
        return True
    return button.getparent() in list(box.iterancestors())[:2] and not changes_something(button)


def _takes_personal_input(box: Element, controls: Sequence[Element], points: float) -> bool:
    for control in controls:
        kind = type_of(control)
        if kind in ("password", "file", "email"):
            return True
        if kind == "textarea" and (control is not box or points < 4):
            return True
        if kind == "text" and "mail" in control.get("name", "").lower():
            return True
    return False


def _form_evidence(form: Element, button: Element | None) -> float:
    surroundings = " ".join(map(identity, islice(form.iterancestors(), 2)))
    return (
        2 * bool(SEARCH.search(words_in(form.get("action"))))
        + 1.5 * bool(SEARCH.search(f"{identity(form)} {caption(form)}"))
        + 2 * (button is not None and bool(SEARCH.search(button_words(button))))
        + 0.5 * bool(SEARCH.search(surroundings))
    )


def _may_change_something(
    form: Element, controls: Sequence[Element], button: Element | None, method: str
) -> bool:
    if button is not None and changes_something(button):
        return True
    if _holds_whole_page(controls):
        return False
    target = words_in(_ORIGIN.sub("", _setting(form, button, "action")))
    orders = (c.get("value") for c in controls if c.get("name") in ("action", "do", "_method"))
    purpose = f"{target} {words_in(form.get('id'), form.get('name'), *orders)}"
    if CHANGE.search(purpose):
        return True
    says_search = SEARCH.search(purpose) or (
        method == "GET" and any(SEARCH.search(identity(c)) for c in controls)
    )
    return bool(PERSONAL.search(f"{purpose} {identity(form)}")) and not says_search
