"""Reads the searches that a site declares: OpenSearch and schema.org's SearchAction."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from lxml import etree
from w3lib.encoding import resolve_encoding

from crawler.documents.page import Element, Page
from crawler.errors import InputError
from crawler.navigation.recipes.recipe import QUERY, Recipe

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%7B\w+%7D", re.IGNORECASE)
_OPENSEARCH = "http://a9.com/-/spec/opensearch/1.1/"
_PARAMETER = re.compile(r"\{(?:(?P<prefix>[^{}:]+):)?(?P<name>[^{}?]+)(?P<optional>\?)?\}")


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
    accepted = [(one.text or "").strip() for one in root.iter("{*}InputEncoding")]
    known = [name for name in accepted if resolve_encoding(name)]
    charset = "UTF-8" if not known or "utf-8" in map(resolve_encoding, known) else known[0]
    found = (
        _opensearch_recipe(entry, Page(url, ""), charset)
        for entry in root.iter("{*}Url")
        if "html" in entry.get("type", "text/html")
        and "results" in (entry.get("rel") or "results").split()
    )
    encoding = resolve_encoding(charset) or "utf-8"
    return [replace(recipe, encoding=encoding) for recipe in found if recipe]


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
