"""Searches that a site declares for machines: OpenSearch and schema.org's SearchAction."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from lxml import etree
from w3lib.encoding import resolve_encoding

from crawler.documents.page import Element, Page
from crawler.errors import InputError
from crawler.navigation.recipes.recipe import QUERY, Recipe

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%7B\w+%7D", re.IGNORECASE)
_OPENSEARCH_DEFAULTS = {
    "searchTerms": QUERY,
    "startPage": "1",
    "startIndex": "1",
    "count": "20",
    "language": "*",
    "inputEncoding": "UTF-8",
    "outputEncoding": "UTF-8",
}


def opensearch_links(page: Page) -> list[str]:
    """The addresses of the page's OpenSearch descriptions."""
    urls = (
        page.absolute(link.get("href", ""))
        for link in page.root.iter("link")
        if "opensearchdescription" in link.get("type", "").lower() and link.get("href")
    )
    return list(dict.fromkeys(filter(None, urls)))


def opensearch_recipes(body: bytes, url: str) -> list[Recipe]:
    """The searches with HTML results in the OpenSearch description fetched from `url`."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    try:
        root: Element | None = etree.fromstring(body.strip(), parser)
    except etree.XMLSyntaxError:
        return []
    if root is None:
        return []
    encoding = resolve_encoding(root.findtext("{*}InputEncoding") or "utf-8") or "utf-8"
    found = (
        _opensearch_recipe(entry, Page(url, ""))
        for entry in root.iter("{*}Url")
        if "html" in entry.get("type", "text/html") and entry.get("rel", "results") == "results"
    )
    return [replace(recipe, encoding=encoding) for recipe in found if recipe]


def _opensearch_recipe(entry: Element, description: Page) -> Recipe | None:
    def filled(template: str) -> str:
        return _PLACEHOLDER.sub(lambda m: _OPENSEARCH_DEFAULTS.get(m[0].strip("{?}"), ""), template)

    template = filled(entry.get("template", ""))
    parameters = {
        child.get("name", ""): filled(child.get("value", ""))
        for child in entry.iterchildren("{*}Param", "{*}Parameter")
    }
    field = next((name for name, value in parameters.items() if value == QUERY), None)
    fields = tuple(pair for pair in parameters.items() if pair[0] != field)
    method = "POST" if entry.get("method", "").upper() == "POST" else "GET"
    if field and (action := description.absolute(template)):
        return Recipe(method=method, url=action, field=field, fields=fields)
    recipe = _from_template(description, template)
    return recipe and replace(recipe, method=method, fields=fields)


def search_action_recipes(page: Page) -> list[Recipe]:
    templates = [*_json_ld_targets(page), *_microdata_targets(page)]
    found = (_from_template(page, _with_query(template)) for template in templates)
    return [replace(recipe, form_page=page.url) for recipe in found if recipe]


def _with_query(template: str) -> str:
    """The template with its placeholder for the query renamed, and any others left empty."""
    names = _PLACEHOLDER.findall(template)
    ours = next((n for n in names if re.search("search|query|term|^.q.$", unquote(n))), None)
    return _PLACEHOLDER.sub(lambda m: QUERY if m[0] == (ours or names[0]) else "", template)


def _from_template(page: Page, template: str) -> Recipe | None:
    try:
        return Recipe.from_template(page.absolute(template) or "")
    except InputError:
        return None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _json_ld_targets(page: Page) -> Iterator[str]:
    for thing in page.json_ld:
        for action in (thing, *_listed(thing.get("potentialAction"))):
            if isinstance(action, dict) and "SearchAction" in str(action.get("@type")):
                for target in _listed(action.get("target")):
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
