"""Themes that carry every stock message on every page, and hide those that do not apply."""

from dataclasses import replace

from lxml import etree

from crawler.documents.lines import Line, visible_lines
from crawler.documents.page import Element, Page
from crawler.extraction.rules import Language, Rule, Source
from crawler.extraction.wrapper import Field
from crawler.subjects.products.terms import to_availability

_HIDES = (
    "@hidden or contains(translate(@style, ' ', ''), 'display:none')"
    " or contains(concat(' ', @class, ' '), ' hidden ')"
    " or contains(concat(' ', @class, ' '), ' d-none ')"
)
# Further up, what is hidden is a tab that a click opens.
_HIDDEN = f"ancestor-or-self::*[position() <= 2][{_HIDES}]"
_HIDERS = etree.XPath(_HIDDEN)
_LONGEST_MESSAGE = 100


def is_hidden(line: Line) -> bool:
    return all(_HIDERS(piece.element) for piece in line.pieces if piece.text.strip())


def hidden_stock_messages(page: Page) -> list[Element]:
    return [
        piece.element
        for line in visible_lines(page)
        if len(line.text) <= _LONGEST_MESSAGE and to_availability(line.text) and is_hidden(line)
        for piece in line.pieces
        if piece.text.strip()
    ]


def reading_only_shown(field: Field) -> Field:
    return replace(field, rules=tuple(map(_only_shown, field.rules)))


def _only_shown(rule: Rule) -> Rule:
    if rule.source.language is not Language.XPATH:
        return rule
    return replace(rule, source=Source(f"({rule.source.path})[not({_HIDDEN})]"))
