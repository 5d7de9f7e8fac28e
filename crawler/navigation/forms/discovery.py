"""Lists every way of searching that a page offers, as recipes to try in turn.

Those are its forms, the searches that it declares by OpenSearch or schema.org, and loose boxes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from urllib.parse import parse_qsl, unquote, urlsplit

from lxml import etree
from w3lib.encoding import resolve_encoding

from crawler.documents.page import Element, Page, text_of
from crawler.documents.structured import members
from crawler.errors import InputError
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
from crawler.navigation.forms.recipe import QUERY, Recipe
from crawler.navigation.forms.search_forms import (
    SearchForm,
    box_evidence,
    label_of,
    labels_by_id,
    search_forms,
)
from crawler.navigation.links import SEARCH, scripted_address
from crawler.text.keys import words_in

_MAX_FORMS = 8
_MAX_BOXES = 3
_PLAIN_VALUE = re.compile(r"[^\W\d][\w .…-]*")

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%7B\w+%7D", re.IGNORECASE)
_OPENSEARCH = "http://a9.com/-/spec/opensearch/1.1/"
_PARAMETER = re.compile(r"\{(?:(?P<prefix>[^{}:]+):)?(?P<name>[^{}?]+)(?P<optional>\?)?\}")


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
        holders = (box, *islice(box.iterancestors(), 2))
        if stated := next(filter(None, map(scripted_address, holders)), None):
            found += _stated_templates(page, page.absolute(stated) or "")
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
    """Return the form's own recipe, and those with a box or an option that a hint names."""
    if form.is_scripted and form.method == "GET" and has_placeholder(form.action):
        return []
    plain = _plain_recipe(page, form)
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


def _plain_recipe(page: Page, form: SearchForm) -> Recipe:
    fields = form.other_fields(form.field)
    in_action = parse_qsl(urlsplit(form.action).query)
    if form.is_scripted and form.method == "GET":
        # A browser would drop the query of the action, but a script adds to it.
        taken = {form.field, *dict(fields)}
        fields = (*(pair for pair in in_action if pair[0] not in taken), *fields)
    is_post = form.method == "POST"
    has_token = any(is_token(*pair) for pair in ([*fields, *in_action] if is_post else fields))
    return Recipe(
        method=form.method,
        url=form.action.partition("#")[0],
        field=form.field,
        fields=fields,
        encoding=charset_of(page, form.element),
        multipart=is_post and "multipart" in form.element.get("enctype", "").lower(),
        form_page=page.url,
        needs_session=has_token or ";jsessionid=" in form.action.lower(),
    )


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
        if beside is not None:
            around += f" {identity(beside)} {caption(beside)}"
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


def opensearch_links(page: Page) -> list[str]:
    """Return the addresses of the page's OpenSearch descriptions."""
    urls = (
        page.absolute(link.get("href", ""))
        for link in page.root.iter("link")
        if "opensearchdescription" in link.get("type", "").lower() and link.get("href")
    )
    return list(dict.fromkeys(filter(None, urls)))


def opensearch_recipes(body: bytes, url: str) -> list[Recipe]:
    """Return the searches with HTML results in the OpenSearch description fetched from `url`."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    try:
        root: Element | None = etree.fromstring(body.strip(), parser)
    except etree.XMLSyntaxError:
        return []
    if root is None:
        return []
    charset = _input_charset(root)
    found = (
        _opensearch_recipe(entry, Page(url, ""), charset)
        for entry in root.iter("{*}Url")
        if "html" in entry.get("type", "text/html")
        and "results" in (entry.get("rel") or "results").split()
    )
    encoding = resolve_encoding(charset) or "utf-8"
    return [replace(recipe, encoding=encoding) for recipe in found if recipe]


def _input_charset(description: Element) -> str:
    """Return UTF-8 if the site takes it, or else the first known charset that it names."""
    accepted = [(one.text or "").strip() for one in description.iter("{*}InputEncoding")]
    known = [name for name in accepted if resolve_encoding(name)]
    return "UTF-8" if not known or "utf-8" in map(resolve_encoding, known) else known[0]


def _opensearch_recipe(entry: Element, description: Page, charset: str) -> Recipe | None:
    try:
        template = _filled(entry.get("template", ""), entry, charset)
        parameters = {
            child.get("name", ""): _filled(child.get("value", ""), entry, charset)
            for child in entry.iterchildren("{*}Param", "{*}Parameter")
        }
    except KeyError:
        return None
    field = next((name for name, value in parameters.items() if value == QUERY), None)
    fields = tuple(pair for pair in parameters.items() if pair[0] != field)
    methods = (value for name, value in entry.items() if name.rpartition("}")[2] == "method")
    method = "POST" if next(methods, "").upper() == "POST" else "GET"
    if field and (action := description.absolute(template)):
        own = parse_qsl(urlsplit(action).query, keep_blank_values=True) if method == "GET" else []
        return Recipe(method=method, url=action, field=field, fields=(*own, *fields))
    recipe = _from_template(description, template)
    return recipe and replace(recipe, method=method, fields=fields)


def _filled(template: str, entry: Element, charset: str) -> str:
    """Return the template for the first page of results, with `{query}` left in it.

    Raises KeyError for a required parameter that is unknown: the spec forbids using that template.
    """
    known = {
        "searchTerms": QUERY,
        "startIndex": entry.get("indexOffset", "1"),
        "startPage": entry.get("pageOffset", "1"),
        "inputEncoding": charset,
        "outputEncoding": "UTF-8",
    }
    # Where these are optional, the site's own default is better than ours.
    required = known | {"count": "20", "language": "*"}

    def value(parameter: re.Match[str]) -> str:
        is_ours = not parameter["prefix"] or entry.nsmap.get(parameter["prefix"]) == _OPENSEARCH
        name = parameter["name"] if is_ours else ""
        return known.get(name, "") if parameter["optional"] else required[name]

    return _PARAMETER.sub(value, template)


def search_action_recipes(page: Page) -> list[Recipe]:
    templates = [*_json_ld_targets(page), *_microdata_targets(page)]
    return [recipe for template in templates if (recipe := template_recipe(page, template))]


def has_placeholder(address: str) -> bool:
    return bool(_PLACEHOLDER.search(address))


def template_recipe(page: Page, template: str) -> Recipe | None:
    """Return the recipe for an address with a placeholder for the query. Others are left empty."""
    names = _PLACEHOLDER.findall(template)
    ours = next((n for n in names if re.search("search|query|term|^.q.$", unquote(n))), None)
    filled = _PLACEHOLDER.sub(lambda m: QUERY if m[0] == (ours or names[0]) else "", template)
    recipe = _from_template(page, filled)
    return recipe and replace(recipe, form_page=page.url)


def _from_template(page: Page, template: str) -> Recipe | None:
    try:
        return Recipe.from_template(page.absolute(template) or "")
    except InputError:
        return None


def _json_ld_targets(page: Page) -> Iterator[str]:
    for thing in page.json_ld:
        for action in (thing, *members(thing.get("potentialAction"))):
            if isinstance(action, dict) and "SearchAction" in str(action.get("@type")):
                for target in members(action.get("target")):
                    template = target.get("urlTemplate") if isinstance(target, dict) else target
                    if isinstance(template, str):
                        yield template


def _microdata_targets(page: Page) -> Iterator[str]:
    if "SearchAction" in page.html:
        for target in page.root.xpath(
            "//*[contains(@itemtype, 'SearchAction')]"
            "//*[@itemprop='target' or @itemprop='urlTemplate']"
        ):
            yield target.get("content") or target.get("href") or ""
