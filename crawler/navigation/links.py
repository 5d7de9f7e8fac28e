"""What links and forms say: the words that they are known by, and the addresses that they state.

The word lists are written for the output of `words_in`: lower case, with identifiers split.
"""

import re
from functools import lru_cache

from crawler.documents.page import Element
from crawler.documents.urls import without_anchor
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

SEARCH = Phrases("forms", "search")
QUERY_NAME = Phrases("forms", "query_name")
CHANGE = Phrases("forms", "change")
PERSONAL = Phrases("forms", "personal")

_ATTRIBUTE = re.compile(
    r"data-(?:(?:search|form|submit|results?|next|next-?page|load-?more|more|ajax)-?)?"
    r"(?:url|uri|href|link|action|next|next-?page)"
)
_ADDRESS = re.compile(r"(?:https?:|\.{0,2}/|\?|#!?/|[\w-]+(?:/|\.(?:php|aspx?|jsp|html?)\b))\S*")
_OPENS = re.compile(r"""location(?:\.href|\.assign)?\s*[=(]\s*['"]([^'"]+)['"](?!\s*\+)""")


@lru_cache(maxsize=1024)
def is_query_name(name: str) -> bool:
    """Return whether a URL's parameter of this name holds what was searched for."""
    words = words_in(name)
    return bool(SEARCH.search(words) or QUERY_NAME.search(words)) and words not in ("isbn", "ean")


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
