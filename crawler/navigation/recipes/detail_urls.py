"""Learns detail URLs that follow from the key, which make the search unnecessary."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote

_AGREEING = 3
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_ADDRESS = re.compile(r"(\w+://[^/?#]*)([^#]*)")


def learn_detail_url(found: Sequence[tuple[Mapping[str, str], str]]) -> str | None:
    """A template such as `https://shop.example/book/{isbn13}`, from (spellings, URL) pairs.

    Three different pages must agree, and they must be most of those seen, or misses would cost
    more requests than hits save. URLs that also hold a slug never agree.
    """
    pages: defaultdict[str, set[str]] = defaultdict(set)
    for spellings, url in found:
        for template in _templates(spellings, url):
            pages[template].add(url)
    best = max(pages, key=lambda template: len(pages[template]), default=None)
    if best is None or len(pages[best]) < _AGREEING:
        return None
    return best if 2 * len(pages[best]) > len({url for _, url in found}) else None


def detail_url(template: str, spellings: Mapping[str, str]) -> str | None:
    """The template filled in; None if the key has no such spelling."""
    if not all(spellings.get(name, "").strip(".") for name in _PLACEHOLDER.findall(template)):
        return None
    return _PLACEHOLDER.sub(lambda name: quote(spellings[name[1]], safe=""), template)


def _templates(spellings: Mapping[str, str], url: str) -> Iterator[str]:
    if not (address := _ADDRESS.match(url)):
        return
    origin, rest = address[1], address[2].replace("{", "%7B").replace("}", "%7D")
    for name, spelling in spellings.items():
        parts = re.split(rf"(?<!\d){re.escape(quote(spelling, safe=''))}(?!\d)", rest)
        if spelling and len(parts) > 1:
            yield origin + f"{{{name}}}".join(parts)
