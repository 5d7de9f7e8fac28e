"""JMESPath expressions: checking one, finding what it selects, and reading that as text."""

from __future__ import annotations

import json
import math
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any

import jmespath
from jmespath.exceptions import ArityError, JMESPathTypeError, UnknownFunctionError
from jmespath.functions import Functions

from crawler.documents.node_text import node_text
from crawler.documents.page import Page
from crawler.documents.structured import json_text
from crawler.extraction.kinds import Kind

MAX_PATH_DEPTH = 50

_compiled = lru_cache(maxsize=1024)(jmespath.compile)


def check_jmespath(path: str) -> None:
    """Raise ValueError for any fault that the library would meet only on data that reaches it."""
    too_deep = ValueError(f"its JMESPath is nested deeper than the limit of {MAX_PATH_DEPTH}")
    try:
        level = [_compiled(path).parsed]
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise ValueError(f"{path!r} is not valid JMESPath") from None
    for _ in range(MAX_PATH_DEPTH):
        for node in level:
            if node["type"] == "function_expression":
                _check_call(node["value"], len(node["children"]))
        level = [child for node in level for child in node["children"] if isinstance(child, dict)]
    if level:
        raise too_deep


def _check_call(name: str, arguments: int) -> None:
    try:
        with suppress(JMESPathTypeError):
            Functions().call_function(name, [None] * arguments)
    except UnknownFunctionError:
        raise ValueError(f"JMESPath has no function {name}()") from None
    except ArityError:
        raise ValueError(f"{name}() has the wrong number of arguments") from None


def literal(text: str) -> str:
    """The expression whose value is this text, whatever signs it holds."""
    if not set(text) & set("'\\"):
        return f"'{text}'"
    return "`{}`".format(json.dumps(text).replace("`", "\\u0060"))


def selected(path: str, data: Any) -> list[Any]:
    """What the path selects. A list stands for its members, and null for nothing."""
    try:
        found = _compiled(path).search(data)
    except (ValueError, TypeError, OverflowError):  # The data has other types than the path needs.
        return []
    return [one for one in (found if isinstance(found, list) else [found]) if one is not None]


def value_text(value: Any, kind: Kind, *, is_html: bool = False) -> str:
    """A JSON value as text. An object stands for its name."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        if not math.isfinite(value):
            return ""
        written = f"{Decimal(repr(value)):f}".removesuffix(".0")
        # As text, 10.825 might be ten thousand.
        is_ambiguous = kind in (Kind.NUMBER, Kind.PRICE) and written[-4:-3] == "."
        return written + "0" * is_ambiguous
    if isinstance(value, str) and (is_html or kind is Kind.URL):
        text = value.encode(errors="ignore").decode()  # JSON can spell half a surrogate pair.
        if not is_html:
            return text.strip()  # As HTML, "&region=" would hold the entity "&reg".
        fragment = Page("", f"<body>{text}")
        return "" if fragment.too_deep else node_text(fragment.root, price=kind is Kind.PRICE)
    return json_text(value)
