"""Reads a form's controls: what they are called, and what a browser would send for them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from w3lib.encoding import resolve_encoding

from crawler.documents.page import Element, Page, text_of
from crawler.navigation.links import CHANGE, SEARCH
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

Fields = tuple[tuple[str, str], ...]

_CONTROL_TAGS = ("input", "select", "textarea", "button")
_BUTTONS = ("submit", "image")
_TYPED = ("text", "search", "textarea", "number", "tel")
_NEVER_SENT = (*_BUTTONS, "button", "reset", "file")
_TOKEN_NAME = Phrases("forms", "token_name")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d+=]{24,}")
_FORM_TAGS = re.compile(
    r"<(?:!--.*?(?:-->|$)|(script|style)\b.*?(?:</\1|$)"
    r"|(?P<name>/?form|input|select|textarea|button)(?=[\s/>]))",
    re.IGNORECASE | re.DOTALL,
)
_POSTBACK = re.compile(r"""(?:__doPostBack|PostBackOptions)\(\s*['"]([^'"]+)""")


def type_of(control: Element) -> str:
    if control.tag in ("select", "textarea"):
        return str(control.tag)
    return control.get("type", "").strip().lower() or (
        "submit" if control.tag == "button" else "text"
    )


def is_button(control: Element) -> bool:
    return type_of(control) in _BUTTONS


def takes_text(control: Element) -> bool:
    """Return whether the control is for typing into, even if it is disabled for now."""
    return type_of(control) in _TYPED


def is_text_box(control: Element) -> bool:
    """Return whether a visitor can type a query into the control."""
    return takes_text(control) and not is_disabled(control)


def is_disabled(control: Element) -> bool:
    """Return whether it is disabled itself, or by a fieldset in whose legend it does not stand."""
    return control.get("disabled") is not None or any(
        fieldset.get("disabled") is not None
        and fieldset.find("legend") not in list(control.iterancestors("legend"))
        for fieldset in control.iterancestors("fieldset")
    )


def controls_by_form(page: Page) -> dict[Element, list[Element]]:
    """Return each form of the page, in order, with the controls that a browser would give it."""
    owned: dict[Element, list[Element]] = {form: [] for form in page.root.iter("form")}
    by_id = {form.get("id"): form for form in owned if form.get("id")}
    controls = list(page.root.iter(*_CONTROL_TAGS)) if owned else []
    owners = [next(control.iterancestors("form"), None) for control in controls]
    # A form that is opened in one cell and closed in another ends with the first in the tree.
    if None in owners and any(map(_may_be_cut_short, owned)):
        written = _open_forms(page.html, list(owned))
        if len(written) == len(owners):
            owners = [b if a is None else a for a, b in zip(owners, written, strict=True)]
    for control, nearest in zip(controls, owners, strict=True):
        if (owner := by_id.get(control.get("form"), nearest)) is not None:
            owned[owner].append(control)
    return owned


def _may_be_cut_short(form: Element) -> bool:
    in_table = next(form.iterancestors("table"), None) is not None
    return in_table or not any(map(is_button, form.iter("input", "button")))


def _open_forms(html: str, forms: list[Element]) -> list[Element | None]:
    """Return for each control in the source the form whose end tag is still to come, if any."""
    waiting, current, found = iter(forms), None, []
    for tag in _FORM_TAGS.finditer(html):
        name = (tag["name"] or "").lower()
        if name in ("form", "/form"):
            current = next(waiting, None) if name == "form" else None
        elif name:
            found.append(current)
    return found


def is_token(name: str, value: str) -> bool:
    """Return whether a parameter looks as if it were issued for one visit."""
    return bool(
        _TOKEN_NAME.search(words_in(name)) or _RANDOM.fullmatch(value) or _RANDOM.fullmatch(name)
    )


def identity(element: Element) -> str:
    """Return the words that the page's author knows the element by."""
    return words_in(*map(element.get, ("name", "id", "class", "role")))


def caption(control: Element) -> str:
    """Return the words that a visitor reads on the control."""
    shown = map(control.get, ("placeholder", "aria-label", "title", "alt", "value"))
    return words_in(*shown, text_of(control) if control.tag in ("button", "a") else None)


def button_words(button: Element) -> str:
    picture = button.get("src", "").rpartition("/")[2]
    icons = (icon.get("class") or icon.get("alt") for icon in button.iterdescendants("*"))
    return f"{identity(button)} {caption(button)} {words_in(picture, *icons)}"


def changes_something(button: Element) -> bool:
    # Classes are left out: themes borrow the look of their "buy" button for any other.
    shown = caption(button)
    if SEARCH.search(shown):
        return bool(CHANGE.search(shown))
    return bool(CHANGE.search(f"{shown} {words_in(button.get('name'))}"))


def button_for(box: Element, controls: Sequence[Element]) -> Element | None:
    """Return the button that a visitor would press after typing into the box."""
    position = controls.index(box)
    nearest_first = [*controls[position + 1 :], *reversed(controls[:position])]
    buttons = list(filter(is_button, nearest_first))
    searching = (b for b in buttons if SEARCH.search(button_words(b)) and not changes_something(b))
    return next(searching, buttons[0] if buttons else None)


def form_setting(form: Element, button: Element | None, name: str) -> str:
    """Return the form's `action` or `method`, which the pressed button may override."""
    override = None if button is None else button.get(f"form{name}")
    return (override or form.get(name, "")).strip()


def method_of(form: Element, button: Element | None) -> str:
    return "POST" if form_setting(form, button, "method").upper() == "POST" else "GET"


def charset_of(page: Page, form: Element) -> str:
    accepted = form.get("accept-charset", "").replace(",", " ").split()
    encoding = next(filter(None, map(resolve_encoding, accepted)), page.encoding)
    # Browsers send UTF-8 for every Unicode encoding.
    return "utf-8" if encoding.startswith("utf") else encoding


def postback_target(box: Element) -> str | None:
    """Return the name of the search link beside the box, which ASP.NET treats as a button."""
    for parent in islice(box.iterancestors(), 3):
        for link in parent.iter("a"):
            target = _POSTBACK.search(link.get("href", ""))
            if target and SEARCH.search(button_words(link)) and not changes_something(link):
                return target[1]
    return None


def usable_options(select: Element) -> list[Element]:
    return [
        option
        for option in select.iter("option")
        if all(one.get("disabled") is None for one in (option, *option.iterancestors("optgroup")))
    ]


def option_value(option: Element) -> str:
    return option.get("value", text_of(option))


def sent_values(control: Element) -> Iterator[tuple[str, str]]:
    """Yield what the control adds to a submission when it is left alone."""
    name, kind = control.get("name"), type_of(control)
    if not name or kind in _NEVER_SENT or is_disabled(control):
        return
    if kind == "select":
        usable = usable_options(control)
        chosen = [one for one in control.iter("option") if one.get("selected") is not None]
        if control.get("multiple") is None:
            chosen = chosen[-1:] or usable[:1]
        yield from ((name, option_value(option)) for option in chosen if option in usable)
    elif kind in ("checkbox", "radio"):
        if control.get("checked") is not None:
            yield name, control.get("value", "on")
    elif kind in ("text", "search", "textarea") and control.get("readonly") is None:
        # Text in another box is a prompt or an earlier search. Either would narrow ours.
        yield name, ""
    else:
        yield name, control.get("value", "")


def pressed_values(button: Element) -> Fields:
    name = button.get("name")
    if not name or is_disabled(button):
        return ()
    if type_of(button) == "image":
        return (f"{name}.x", "1"), (f"{name}.y", "1")
    return ((name, button.get("value", "")),)
