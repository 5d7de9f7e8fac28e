"""How the templates word and link what they show."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote, unquote, urlencode

from ada_url import normalize_url
from flask import current_app, request

from crawler.output.cells import as_text
from crawler.wording import counted

_TONES = {
    "good": ("found", "finished", "done", "unchanged", "not_modified", "InStock"),
    "note": ("changed", "new", "pending", "waiting", "claimed", "no_form", "PreOrder"),
    "warn": ("mismatch", "invalid", "unfinished", "gone", "dead", "with problems"),
    "bad": ("blocked", "failed", "unreached"),
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words}


def web_address(text: Any) -> str | None:
    """The address as a browser would read it, if it is http(s): no other may become a link."""
    try:
        url = normalize_url(text) if isinstance(text, str) else ""
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


def short_url(url: str) -> str:
    readable = unquote(url.partition("://")[2] or url).removesuffix("/")
    return readable if readable.isprintable() else url


def here(**changes: Any) -> str:
    """This page's address with some arguments changed. None takes one out."""
    arguments = {name: value for name, value in (request.args.to_dict() | changes).items() if value}
    return quote(request.path) + (f"?{urlencode(arguments)}" if arguments else "")


def moment(time: float | str) -> str:
    """A time in words, in the time zone of this machine, which is the reader's."""
    when = datetime.fromisoformat(time) if isinstance(time, str) else datetime.fromtimestamp(time)
    when = when.astimezone()
    return f"{when.day} {when:%b %Y, %H:%M}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def money(data: Mapping[str, Any]) -> str:
    price = data.get("price")
    return "" if price is None else f"{price:,.2f}\u00a0{data.get('currency') or ''}".strip()


def worded(name: str) -> str:
    """A code as words: `not_found` and `InStock` become "not found" and "in stock"."""
    spaced = "".join(f" {letter}" if letter.isupper() else letter for letter in name)
    return spaced.replace("_", " ").strip().lower()


def standing(run: Any) -> str:
    if run.state == "finished":
        return "with problems" if run.exit_status else "finished"
    return str(run.state)


def command(arguments: str) -> str:
    """A command that works where the server was started, and on the store that it shows."""
    program, *options = current_app.config["CALL"]
    return f"{program} {arguments} {shlex.join(options)}".strip()


def crawl_arguments(run: Any) -> str:
    named = (part for name, value in run.arguments.items() for part in ("-a", f"{name}={value}"))
    return shlex.join(["crawl", run.spider, *named])


def columns_of(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """The fields that hold something."""
    filled: dict[str, bool] = {}
    for row in rows:
        for name, value in row.items():
            filled[name] = filled.get(name) or value not in (None, "", [])
    return [name for name in filled if filled[name]]


FILTERS: dict[str, Callable[..., Any]] = {
    "tone": lambda word: _TONE_OF.get(word, "plain"),
    "thousands": "{:,}".format,
    **{
        function.__name__: function
        for function in (
            *(as_text, columns_of, counted, crawl_arguments, duration, moment),
            *(money, short_url, standing, web_address, worded),
        )
    },
}
GLOBALS = {"command": command, "here": here}
