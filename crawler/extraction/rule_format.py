"""Rules as JSON. What is wrong with a hand-edited one is raised as a ValueError, in plain words."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from lxml import etree

from crawler.extraction.rules import Language, Rule, Source, Trim, compiled

_XPATH_NAMES = frozenset(
    """and or div mod node text comment processing-instruction last position count id local-name
    namespace-uri name string concat starts-with contains substring-before substring-after
    substring string-length normalize-space translate boolean not true false lang number sum floor
    ceiling round""".split()  # noqa: SIM905
)


def rule_to_json(rule: Rule) -> dict[str, Any]:
    cuts = {
        name: list(mark) if isinstance(mark, tuple) else mark
        for name, mark in vars(rule.trim).items()
        if mark
    }
    return {str(rule.source.language): rule.source.path, **cuts}


def rule_from_json(data: Any) -> Rule:
    if isinstance(data, str):
        data = {"xpath": data}
    if not isinstance(data, dict) or len(data.keys() & set(Language)) != 1:
        raise ValueError(f"a rule needs exactly one of {', '.join(Language)}")
    defaults = vars(Trim())
    if unknown := data.keys() - {*Language, *defaults}:
        raise ValueError(f"{min(unknown)!r} is not something that a rule can have")
    cuts: dict[str, Any] = {
        name: _marks(data[name], name)
        if isinstance(default, tuple)
        else entry(data, name, type(default))
        for name, default in defaults.items()
        if name in data
    }
    language = next(language for language in Language if language in data)
    path = entry(data, language.value, str)
    if language is Language.XPATH:
        checked_xpath(path)
    return Rule(Source(path, language), Trim(**cuts))


def entry(data: Mapping[str, Any], name: str, expected: Any, default: Any = None) -> Any:
    value = data.get(name, default)
    if not isinstance(value, expected):
        raise ValueError(f"{name!r} cannot be {json.dumps(value)}")
    return value


def checked_xpath(xpath: Any) -> str:
    try:
        compiled(xpath)(etree.Element("html"))
    except (etree.XPathError, TypeError, ValueError):
        raise ValueError(f"{xpath!r} is not valid XPath 1.0") from None
    # libxml2 meets an unknown function, variable or prefix only on a page that reaches it.
    bare = re.sub(r"'[^']*'|\"[^\"]*\"", "''", xpath)
    names = re.findall(r"([A-Za-z][\w-]*)\s*\(", bare)
    if not _XPATH_NAMES.issuperset(names) or re.search(r"\$|\w:\w", bare):
        raise ValueError(f"{xpath!r} uses a name that plain XPath 1.0 does not have")
    return str(xpath)


def _marks(value: Any, name: str) -> tuple[str, ...]:
    marks = value if isinstance(value, list) else [value]
    if not all(isinstance(mark, str) and mark for mark in marks):
        raise ValueError(f"{name!r} must be a text or a list of texts")
    return tuple(marks)
