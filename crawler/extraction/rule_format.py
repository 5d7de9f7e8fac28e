"""Rules as JSON. What is wrong with a hand-edited one is raised as a ValueError, in plain words."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from lxml import etree

from crawler.documents.visible import clean
from crawler.extraction.json_paths import check_jmespath
from crawler.extraction.rules import Language, Rule, RuleScope, Source, Trim, compiled

_XPATH_NAMES = frozenset(
    """and or div mod node text comment processing-instruction last position count id local-name
    namespace-uri name string concat starts-with contains substring-before substring-after
    substring string-length normalize-space translate boolean not true false lang number sum floor
    ceiling round""".split()  # noqa: SIM905
)
_SOURCE_KEYS = frozenset({*Language, "in", "html", "scope"})
_SCALES = (1e-12, 1e12)
_LITERAL = re.compile(r"'[^']*'|\"[^\"]*\"")
_PREDICATE = re.compile(r"\[[^\[\]]*\]")
_FROM_THE_ROOT = re.compile(r"(?:^|[(|,])\s*/")


def source_to_json(source: Source) -> dict[str, Any]:
    scope = "" if source.scope is RuleScope.ROW else str(source.scope)
    options = {"in": source.inside, "html": source.is_html, "scope": scope}
    given = {name: value for name, value in options.items() if value}
    return {str(source.language): source.path, **given}


def rule_to_json(rule: Rule) -> dict[str, Any]:
    cuts = {
        name: dict(mark) if name == "map" else list(mark) if isinstance(mark, tuple) else mark
        for name, mark in vars(rule.trim).items()
        if mark
    }
    return source_to_json(rule.source) | cuts


def rule_from_json(data: Any) -> Rule:
    if isinstance(data, str):
        data = {"xpath": data}
    if not isinstance(data, dict) or len(data.keys() & set(Language)) != 1:
        raise ValueError(f"a rule needs exactly one of {', '.join(Language)}")
    cuts = vars(Trim()).keys()
    if unknown := data.keys() - {*_SOURCE_KEYS, *cuts}:
        raise ValueError(f"{min(unknown)!r} is not a known key of a rule")
    return Rule(_source(data), Trim(**{name: _cut(data, name) for name in cuts if name in data}))


def rows_from_json(data: Any) -> Source:
    """Return the source of a wrapper's rows or groups."""
    if isinstance(data, str):
        data = {"xpath": data}
    if not isinstance(data, dict) or data.keys() - {"in"} not in ({"xpath"}, {"jmespath"}):
        raise ValueError('they need an XPath, or an object with "jmespath" and perhaps "in"')
    return _source(data)


def check_start(source: Source, start: Source, name: str) -> None:
    """Raise ValueError unless `source` can be read from one of the parts that `start` selects.

    A path that leaves its row would give every row the first one's value.
    """
    if start.language is Language.JMESPATH:
        if source.language is not Language.JMESPATH or source.inside:
            raise ValueError(f'a {name} is JSON, which only "jmespath" without "in" can read')
        return
    if source.language is not Language.XPATH and not source.inside:
        needed = '"in"' if source.language is Language.JMESPATH else '"scope": "page"'
        raise ValueError(f'a {name} is HTML, so "{source.language}" needs {needed}')
    xpath = source.inside or source.path
    bare, count = _LITERAL.sub("''", xpath), 1
    while count:
        bare, count = _PREDICATE.subn("", bare)
    if _FROM_THE_ROOT.search(bare):
        raise ValueError(
            f"{xpath!r} starts from the page, not from the {name}: begin it with a dot or, for a "
            'value of the whole page, add "scope": "page"'
        )


def _source(data: Mapping[str, Any]) -> Source:
    language = next(language for language in Language if language in data)
    path = entry(data, language.value, str)
    if language is Language.JMESPATH:
        check_jmespath(path)
    elif misplaced := data.keys() & {"in", "html"}:
        raise ValueError(f'{min(misplaced)!r} goes only with "jmespath"')
    elif language is Language.XPATH:
        checked_xpath(path)
    scope = entry(data, "scope", str, "row")
    if scope not in list(RuleScope):
        raise ValueError(f"its scope must be one of {', '.join(RuleScope)}")
    inside = checked_xpath(entry(data, "in", str)) if "in" in data else ""
    return Source(path, language, RuleScope(scope), inside, entry(data, "html", bool, False))


def _cut(data: Mapping[str, Any], name: str) -> Any:
    value, default = data[name], getattr(Trim, name)
    if name == "map":
        if not (value and isinstance(value, dict) and set(map(type, value.values())) == {str}):
            raise ValueError("""'map' must be an object of texts, such as {"true": "InStock"}""")
        return tuple((clean(text), meaning) for text, meaning in value.items())
    if name == "scale":
        if type(value) not in (int, float) or not _SCALES[0] <= value <= _SCALES[1]:
            raise ValueError("'scale' must be a factor from 1e-12 to 1e12, such as 0.01 for pence")
        return value
    if isinstance(default, tuple):
        return texts_from_json(value, name)
    return entry(data, name, type(default))


def entry(data: Mapping[str, Any], name: str, expected: Any, default: Any = None) -> Any:
    """Return the value under `name`, which must be of the `expected` type."""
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
    bare = _LITERAL.sub("''", xpath)
    names = re.findall(r"([A-Za-z][\w-]*)\s*\(", bare)
    if not _XPATH_NAMES.issuperset(names) or re.search(r"\$|\w:\w", bare):
        raise ValueError(f"{xpath!r} uses a name that plain XPath 1.0 does not have")
    return str(xpath)


def texts_from_json(value: Any, name: str) -> tuple[str, ...]:
    marks = value if isinstance(value, list) else [value]
    if not all(isinstance(mark, str) and mark for mark in marks):
        raise ValueError(f"{name!r} must be a text or a list of texts")
    return tuple(marks)
