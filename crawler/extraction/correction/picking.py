"""A stored page as boxes and texts to click on, and the values that a click may mean.

Nothing of the page's own markup is kept, so nothing in it can run or load.
"""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from lxml import etree

from crawler.documents.page import Element, Page
from crawler.documents.visible import STRUCK, UNSEEN, clean, node_text
from crawler.extraction.kinds import SELF_DELIMITING, Kind, ValueType

_STYLES = {
    "title": "h1",
    "subtitle": "h2 h3 h4 h5 h6",
    "line": "tr",
    "cell": "td",
    "label": "th",
    "struck": " ".join(STRUCK),
    "bold": "b strong",
    "small": "sup sub small",
    "inline": "a abbr bdi button cite code em font i ins label mark span time u",
}
_STYLE_OF = {tag: style for style, tags in _STYLES.items() for tag in tags.split()}
_FOLDED = frozenset({"nav", "header", "footer", "aside", "select"})
_LONGEST_PRICE = 24
_LONGEST_WHOLE = 2000


class PageText(NamedTuple):
    text: str
    element: Element
    is_image: bool = False  # Its text is then its address.


class DrawingStep(NamedTuple):
    """One step of drawing the page. `number` is that of a text."""

    action: Literal["open", "close", "fold", "unfold", "text", "space", "break"]
    style: str = ""
    number: int = 0


class PickablePage:
    """Owns a page's texts, which are numbered in their order, and the steps that draw them."""

    def __init__(self, page: Page) -> None:
        self.texts: list[PageText] = []
        self.steps: list[DrawingStep] = []
        self._page = page
        around_titles = {one for title in page.root.iter("h1") for one in title.iterancestors()}
        starts: list[tuple[int, int]] = []
        walk = etree.iterwalk(page.root, events=("start", "end", "comment", "pi"))
        for event, node in walk:
            is_folded = node.tag in _FOLDED and node not in around_titles
            if event == "start":
                starts.append((len(self.steps), len(self.texts)))
                style = _STYLE_OF.get(str(node.tag), "box")
                self.steps.append(
                    DrawingStep("fold", str(node.tag)) if is_folded else DrawingStep("open", style)
                )
                if node.tag in UNSEEN or node.tag == "head":
                    walk.skip_subtree()
                else:
                    self._enter(node)
                continue
            if event == "end":
                self._leave(node, *starts.pop(), is_folded=is_folded)
            self._add(node.tail, node.getparent())

    def values_at(self, number: int, value_type: ValueType) -> tuple[list[str], Element]:
        """Return the values that a click on the text may mean, the likeliest first, and where."""
        text, element, is_image = self.texts[number]
        if value_type.kind is Kind.PRICE and not is_image:
            text, element = _whole_price(text, element, value_type)
        if value_type.kind in SELF_DELIMITING:
            return list(dict.fromkeys(value_type.find(text))) or [text], element
        line = next((one for one in element.iterancestors("h1", "h2")), element)
        whole = node_text(line)
        if is_image or whole == text or len(whole) > _LONGEST_WHOLE:
            return [text], element
        return ([whole, text] if line.tag in ("h1", "h2") else [text, whole]), element

    def _enter(self, element: Element) -> None:
        if element.tag == "img" and (url := self._page.absolute(element.get("src") or "")):
            self.steps.append(DrawingStep("text", number=len(self.texts)))
            self.texts.append(PageText(url, element, is_image=True))
        self._add(element.text, element)

    def _leave(self, element: Element, step: int, texts: int, *, is_folded: bool) -> None:
        if len(self.texts) > texts:
            self.steps.append(DrawingStep("unfold" if is_folded else "close"))
        else:
            self.steps[step:] = [DrawingStep("break" if element.tag == "br" else "space")]

    def _add(self, raw: str | None, element: Element | None) -> None:
        if not raw or element is None:
            return
        if raw[0].isspace():
            self.steps.append(DrawingStep("space"))
        if text := clean(raw):
            self.steps.append(DrawingStep("text", number=len(self.texts)))
            self.texts.append(PageText(text, element))
            if raw[-1].isspace():
                self.steps.append(DrawingStep("space"))


def _whole_price(text: str, element: Element, value_type: ValueType) -> tuple[str, Element]:
    """Return the price of which the text may be only the sign, the units or the cents."""
    digits, found = re.sub(r"\D", "", text), (text, element)
    for box in [element, *element.iterancestors()][:3]:
        whole = node_text(box, price=True)
        amounts = value_type.find(whole) if len(whole) <= _LONGEST_PRICE else []
        if len(amounts) != 1 or digits not in re.sub(r"\D", "", whole):
            break
        found = whole, box
        if box.tag in STRUCK or re.search(r"\d[.,]\d", whole):
            break
    return found
