"""Finds the address that a script opens or sends to, where the markup states it."""

import re

from crawler.documents.page import Element
from crawler.documents.urls import without_anchor

_ATTRIBUTE = re.compile(
    r"data-(?:(?:search|form|submit|results?|next|next-?page|load-?more|more|ajax)-?)?"
    r"(?:url|uri|href|link|action|next|next-?page)"
)
_ADDRESS = re.compile(r"(?:https?:|\.{0,2}/|\?|#!?/|[\w-]+(?:/|\.(?:php|aspx?|jsp|html?)\b))\S*")
_OPENS = re.compile(r"""location(?:\.href|\.assign)?\s*[=(]\s*['"]([^'"]+)['"](?!\s*\+)""")


def written_address(element: Element) -> str | None:
    """Return the `href` as it is written or, if that leads nowhere, the address for a script."""
    href = element.get("href", "")
    leads_away = without_anchor(href.strip()) and not href.lstrip().startswith("javascript:")
    return href if leads_away else scripted_address(element)


def scripted_address(element: Element) -> str | None:
    """Return the address in `data-url` or the like, or the one that `onclick` opens."""
    for name, value in element.items():
        if name == "onclick" and (opened := _OPENS.search(value)):
            return opened[1]
        if _ATTRIBUTE.fullmatch(name) and _ADDRESS.fullmatch(value.strip()):
            return value.strip()
    return None
