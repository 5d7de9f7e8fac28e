"""Lists every way of searching that a page offers, as recipes to try in turn."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from crawler.documents.page import Element, Page, text_of
from crawler.navigation.forms.controls import (
    caption,
    charset_of,
    identity,
    is_text_box,
    is_token,
    option_value,
    takes_text,
    type_of,
    usable_options,
)
from crawler.navigation.forms.search_forms import (
    SearchForm,
    box_evidence,
    label_of,
    labels_by_id,
    search_forms,
)
from crawler.navigation.recipes.declared import (
    has_placeholder,
    search_action_recipes,
    template_recipe,
)
from crawler.navigation.recipes.recipe import QUERY, Recipe
from crawler.navigation.scripted_links import scripted_address
from crawler.navigation.words import SEARCH, words_in

_MAX_FORMS = 8
_MAX_BOXES = 3
_PLAIN_VALUE = re.compile(r"[^\W\d][\w .…-]*")


def recipes(page: Page, *, hints: Sequence[str] = ()) -> list[Recipe]:
    """Return recipes, best first: forms, declared searches, then boxes that need a browser.

    `hints` name what will be searched for, such as "isbn". A box or an option of that name gives
    a further candidate.
    """
    forms = search_forms(page)[:_MAX_FORMS]
    found: list[Recipe] = []
    for form in forms:
        if form.is_scripted:
            found += _stated_templates(page, form.action)
        if form.action:
            found += _form_recipes(page, form, [words_in(hint) for hint in hints if hint.strip()])
    found += search_action_recipes(page)
    formless = _formless_boxes(page)[:_MAX_BOXES]
    for box in formless:
        stated = next(
            filter(None, map(scripted_address, (box, *islice(box.iterancestors(), 2)))), ""
        )
        found += _stated_templates(page, page.absolute(stated) or "") if stated else []
    for box in [*(form.box for form in forms if _is_sent_by_script(form)), *formless][:_MAX_BOXES]:
        found.append(Recipe(url=page.url, form_page=page.url, box=_xpath(page, box), render=True))
    # A page often has one search twice, for wide and for narrow screens.
    distinct: dict[object, Recipe] = {}
    for recipe in found:
        distinct.setdefault((recipe.submission("query")[:3], recipe.box), recipe)
    return list(distinct.values())


def _is_sent_by_script(form: SearchForm) -> bool:
    intercepted = form.element.get("onsubmit") and not form.element.get("action")
    return bool(form.is_scripted or intercepted or not form.action)


def _stated_templates(page: Page, address: str) -> list[Recipe]:
    """Return the recipe for an address with a placeholder, or one that ends as `?q=` does."""
    recipe = template_recipe(page, address + QUERY if address.endswith("=") else address)
    return [recipe] if recipe else []


def _form_recipes(page: Page, form: SearchForm, hints: Sequence[str]) -> list[Recipe]:
    fields = form.other_fields(form.field)
    in_action = parse_qsl(form.action.partition("?")[2]) if form.method == "POST" else []
    if form.is_scripted and form.method == "GET":
        if has_placeholder(form.action):
            return []
        # A browser would drop the query of the action, but a script adds to it.
        stated = parse_qsl(urlsplit(form.action).query)
        fields = (*(p for p in stated if p[0] not in (form.field, *dict(fields))), *fields)
    plain = Recipe(
        method=form.method,
        url=form.action.partition("#")[0],
        field=form.field,
        fields=fields,
        encoding=charset_of(page, form.element),
        multipart=form.method == "POST" and "multipart" in form.element.get("enctype", "").lower(),
        form_page=page.url,
        needs_session=";jsessionid=" in form.action.lower()
        or any(is_token(*pair) for pair in (*fields, *in_action)),
    )
    if not hints:
        return [plain]
    labels = labels_by_id(page)
    by_box = [
        replace(plain, field=name, fields=form.other_fields(name))
        for box in form.controls
        if is_text_box(box)
        and (name := box.get("name"))
        and _names(f"{identity(box)} {caption(box)} {label_of(box, labels)}", hints)
    ]
    by_choice = [
        _with_choice(plain, form, control, value)
        for control, value in islice(_hinted_choices(form, hints, labels), 1)
    ]
    return [plain, *by_box[:1], *by_choice]


def _with_choice(plain: Recipe, form: SearchForm, control: Element, value: str) -> Recipe:
    """Return the recipe with this option chosen, and the query in the box of the option's row."""
    boxes = [box for box in form.controls if is_text_box(box) and box.get("name")]
    nearest = (box for row in control.iterancestors() for box in row.iter("input") if box in boxes)
    field, name = next(nearest, form.box).get("name", ""), control.get("name", "")
    others = list(form.other_fields(field))
    position = next((i for i, pair in enumerate(others) if pair[0] == name), len(others))
    others[position : position + 1] = [(name, value)]
    return replace(plain, field=field, fields=tuple(others))


def _names(words: str, hints: Sequence[str]) -> bool:
    return any(f" {hint}" in f" {words}" for hint in hints)


def _hinted_choices(
    form: SearchForm, hints: Sequence[str], labels: dict[str | None, str]
) -> Iterator[tuple[Element, str]]:
    for control in form.controls:
        if not control.get("name"):
            continue
        value = control.get("value", "")
        for option in usable_options(control):
            if _names(words_in(option_value(option), text_of(option)), hints):
                yield control, option_value(option)
        shown = words_in(value, control.tail, labels.get(control.get("id")))
        if type_of(control) == "radio" and _names(shown, hints):
            yield control, value


def _formless_boxes(page: Page) -> list[Element]:
    """Search boxes that submit nothing by themselves: outside any form, or without a name."""
    labels = labels_by_id(page)
    scored = []
    for box in filter(takes_text if page.runs_scripts else is_text_box, page.root.iter("input")):
        form = next(box.iterancestors("form"), None)
        if form is not None and (box.get("name") or _is_more_than_a_box(form)):
            continue
        if box.get("form") and box.get("name"):
            continue
        around = " ".join(map(identity, islice(box.iterancestors(), 2)))
        beside = next(box.itersiblings("button", "input", "a"), None)
        around += "" if beside is None else f" {identity(beside)} {caption(beside)}"
        named = box.get("id") in ("q", "query")
        own = box_evidence(box, labels)
        if own >= 0 and (points := own + bool(named or SEARCH.search(around))) >= 1:
            scored.append((points, box))
    return [box for _, box in sorted(scored, key=lambda pair: -pair[0])]


def _is_more_than_a_box(form: Element) -> bool:
    typed = ("text", "search", "textarea", "password", "email")
    boxes = sum(type_of(control) in typed for control in form.iter("input", "textarea"))
    return boxes > 1 or form.get("method", "").upper() == "POST"


def _xpath(page: Page, box: Element) -> str:
    """Return the box's XPath: by a unique attribute if it can, since scripts move elements."""
    for attribute in ("id", "name", "type", "placeholder", "aria-label", "class"):
        if _PLAIN_VALUE.fullmatch(value := box.get(attribute, "")):
            xpath = f'//{box.tag!s}[@{attribute}="{value}"]'
            if page.root.xpath(xpath) == [box]:
                return xpath
    return f"(//{box.tag!s})[{list(page.root.iter(str(box.tag))).index(box) + 1}]"
