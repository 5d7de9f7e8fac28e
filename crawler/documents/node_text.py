"""The text of a node, and text made ready for comparison."""

from __future__ import annotations

import re

from lxml import etree

from crawler.documents.page import Element, squeeze
from crawler.text.money import SEAM, with_decimal_points

UNSEEN = frozenset({"script", "style", "noscript", "template", "svg"})
STRUCK = frozenset({"del", "s", "strike"})
_INLINE = frozenset(
    "a abbr b bdi cite code em font i ins mark small span strong sub sup time u wbr".split()  # noqa: SIM905
)
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ufffe\uffff]"
)


def clean(text: str) -> str:
    text = squeeze(text)
    return text if text.isprintable() else squeeze(_INVISIBLE.sub("", text))


def node_text(element: Element, *, price: bool = False) -> str:
    """What a reader sees. A price loses what is struck out and gains its decimal point."""
    if not len(element) and not (price and "€" in (element.text or "")):
        return clean(element.text or "")
    parts = []
    walk = etree.iterwalk(element, events=("start", "end", "comment", "pi"))
    for event, node in walk:
        gap = "" if node.tag in _INLINE or event in ("comment", "pi") else " "
        if event != "start":
            parts += [gap, node.tail or ""] if node is not element else []
        elif node.tag in UNSEEN or (price and node.tag in STRUCK and node is not element):
            walk.skip_subtree()
        else:
            parts += [SEAM if price and not gap else gap, node.text or ""]
    text = squeeze("".join(parts))
    if price:
        text = with_decimal_points(text)
    return clean(text)
