"""The controls of a form: what they are called, and what a browser would send for them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from crawler.documents.page import Element, text_of
from crawler.navigation.words import CHANGE, SEARCH, any_of, words_in

Fields = tuple[tuple[str, str], ...]

CONTROL_TAGS = ("input", "select", "textarea", "button")
_BUTTONS = ("submit", "image")
_NEVER_SENT = (*_BUTTONS, "button", "reset", "file")
_TOKEN_NAME = any_of(
    whole="sid form~key form~build~id sig signature",
    within="csrf xsrf token nonce sess view~?state eventvalidation",
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d+=]{24,}")
_POSTBACK = re.compile(r"""(?:__doPostBack|PostBackOptions)\(\s*['"]([^'"]+)""")


def type_of(control: Element) -> str:
    if control.tag in ("select", "textarea"):
        return str(control.tag)
    return control.get("type", "").strip().lower() or (
        "submit" if control.tag == "button" else "text"
    )


def is_button(control: Element) -> bool:
    return type_of(control) in _BUTTONS


def is_text_box(control: Element) -> bool:
    usable = control.get("disabled") is None
    return usable and type_of(control) in ("text", "search", "textarea")


def is_token(name: str, value: str) -> bool:
    """Whether a parameter looks as if it were issued for one visit."""
    return bool(
        _TOKEN_NAME.search(words_in(name)) or _RANDOM.fullmatch(value) or _RANDOM.fullmatch(name)
    )


def identity(element: Element) -> str:
    """The words that the page's author knows the element by."""
    return words_in(*map(element.get, ("name", "id", "class", "role")))


def caption(control: Element) -> str:
    """The words that a visitor reads on the control."""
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
    """The button that a visitor would press after typing into the box."""
    position = controls.index(box)
    nearest_first = [*controls[position + 1 :], *reversed(controls[:position])]
    buttons = list(filter(is_button, nearest_first))
    searching = (b for b in buttons if SEARCH.search(button_words(b)) and not changes_something(b))
    return next(searching, buttons[0] if buttons else None)


def postback_target(box: Element) -> str | None:
    """The name of the search link beside the box, which ASP.NET treats as a button."""
    for parent in islice(box.iterancestors(), 3):
        for link in parent.iter("a"):
            target = _POSTBACK.search(link.get("href", ""))
            if target and SEARCH.search(button_words(link)) and not changes_something(link):
                return target[1]
    return None


def option_value(option: Element) -> str:
    return option.get("value", text_of(option))


def sent_values(control: Element) -> Iterator[tuple[str, str]]:
    """What the control adds to a submission when it is left alone."""
    name, kind = control.get("name"), type_of(control)
    if not name or control.get("disabled") is not None or kind in _NEVER_SENT:
        return
    if kind == "select":
        options = list(control.iter("option"))
        chosen = [option for option in options if option.get("selected") is not None]
        if control.get("multiple") is None:
            chosen = chosen[-1:] or options[:1]
        yield from ((name, option_value(option)) for option in chosen)
    elif kind in ("checkbox", "radio"):
        if control.get("checked") is not None:
            yield name, control.get("value", "on")
    elif is_text_box(control):
        # Text in another box is a prompt or an earlier search. Either would narrow ours.
        yield name, ""
    else:
        yield name, control.get("value", "")


def pressed_values(button: Element) -> Fields:
    name = button.get("name")
    if not name:
        return ()
    if type_of(button) == "image":
        return (f"{name}.x", "1"), (f"{name}.y", "1")
    return ((name, button.get("value", "")),)
