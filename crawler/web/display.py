"""The filters and functions with which the templates write values and links."""

from __future__ import annotations

import re
import shlex
import zlib
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote, unquote, urlencode

from ada_url import normalize_url
from babel.dates import format_timedelta
from flask import current_app, g, request, url_for
from rapidfuzz.distance import Indel

from crawler.demo.server import demo_sites
from crawler.documents.urls import site_of
from crawler.extraction.changes import BACK, GONE, NEW, Change
from crawler.extraction.subject import ROWS, is_listed, reads_rows
from crawler.io.outputs.cells import as_text
from crawler.io.outputs.words import field_text, field_texts, money, worded
from crawler.store.runs import known_total
from crawler.watches.queries.watches import all_watches
from crawler.web.queries.changes import with_details
from crawler.web.visit import folder, store
from crawler.wording import counted

_TONES = {
    "good": (
        *("found", "finished", "done", "unchanged", "not_modified", "InStock"),
        *("for sale", "restock", "listed", "shop-recovered", "matched", "confirmed"),
    ),
    "note": (
        *("changed", "new", "pending", "waiting", "claimed", "no_form", "PreOrder"),
        *("running", "stopping", "drop", "rise", "pinned"),
    ),
    "warn": (
        *("mismatch", "review", "to review", "invalid", "stopped", "gone", "dead"),
        *("with problems", "OutOfStock", "paused", "sold out", "no longer listed"),
        *("used only", "new only", "sold-out", "delisted"),
    ),
    "bad": (
        *("blocked", "failed", "unreached", "interrupted", "could not be asked"),
        *("below-mine", "shop-failing"),
    ),
}
_WORDS = {"below-mine": "Below your price", "drop": "Price drop", "rise": "Price rise"}
_WORDS |= {"restock": "Back in stock", "listed": "Newly listed", "delisted": "No longer listed"}
_WORDS |= {"review": "To review", "none": "Unmatched"}
_WORDS |= {code: code.upper() for code in ("sku", "gtin", "mpn", "url")} | {"isbn13": "ISBN-13"}
_CRAWLS = {
    **dict.fromkeys(("bookstore", "products", "lookup"), "Look-up"),
    "catalogue": "Catalogue",
    "collect": "List",
    "refresh": "Refresh",
    "focused": "Crawl by topic",
    "deepweb": "Find search forms",
}
_LISTING_CHANGES = ((GONE, _WORDS["delisted"]), (NEW, _WORDS["listed"]), (BACK, "Listed again"))
# In Chinese, Japanese and Thai, which have no spaces, each character counts as a word.
_WORD = re.compile(r"(?:[^\s\u0e01-\u0eff\u3001-\u9fff]+|\S)\s*")
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words}


def web_address(text: Any) -> str | None:
    """Return the address as a browser reads it, if it is http(s): no other may be a link."""
    try:
        url = normalize_url(text) if isinstance(text, str) else ""
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


def is_demo(url: str) -> bool:
    if "demo_sites" not in g:
        g.demo_sites = demo_sites(folder())
    return site_of(url) in g.demo_sites


def link_to(url: str) -> str:
    """Return the address. A demo shop may be down, so its links lead to a page that checks."""
    return url_for("start.demo_page", url=url) if is_demo(url) else url


def short_url(url: str) -> str:
    readable = unquote(url.partition("://")[2] or url).removesuffix("/")
    return readable if readable.isprintable() else url


def here(path: str = "", **changes: Any) -> str:
    """Return this page's address with other arguments, or another path. None takes one out."""
    arguments = {name: value for name, value in (request.args.to_dict() | changes).items() if value}
    return quote(path or request.path) + (f"?{urlencode(arguments)}" if arguments else "")


def moment(time: float | str) -> str:
    """Write a time in the time zone of this machine, which is the reader's."""
    when = datetime.fromisoformat(time) if isinstance(time, str) else datetime.fromtimestamp(time)
    when = when.astimezone()
    return f"{when.day} {when:%b %Y, %H:%M}"


def duration(seconds: float) -> str:
    return format_timedelta(max(round(seconds), 1), threshold=1.5, format="short", locale="en")


def ago(time: float) -> str:
    """Say how far a time is from now, as in "5 minutes ago" and "in 3 hours"."""
    ahead = time - datetime.now().timestamp()
    if abs(ahead) < 90:
        return "in a moment" if ahead > 0 else "just now"
    return format_timedelta(int(ahead), threshold=1.5, add_direction=True, locale="en")


def shop_name(site: str) -> str:
    """Return what the user calls a site in any watch, or else the site."""
    if "shop_names" not in g:
        shops = (shop for watch in all_watches(store()) for shop in watch.shops)
        g.shop_names = {shop.site: shop.name for shop in shops if shop.name != shop.site}
    return str(g.shop_names.get(site, site))


def label(code: str) -> str:
    """Write a code as the start of a sentence: `InStock` becomes "In stock"."""
    return _WORDS.get(code) or worded(code).replace("-", " ").capitalize()


def element_id(text: str) -> str:
    """Return an id that stays the same when a row moves, so that the focus can return to it."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def match_id(line: int, site: str) -> str:
    return f"match-{line}-{element_id(site)}"


def match_link(watch: str, line: int, site: str, /, **arguments: Any) -> str:
    """Return the address of the review page that has this match, with the focus on it."""
    at = match_id(line, site)
    return url_for("review.listing", name=watch, **arguments, at=at, _anchor=at)


def change_name(change: Mapping[str, Any]) -> str:
    """Say what has changed: a field, or whether the item is listed at all."""
    found = Change(change["field"], change["old"], change["new"])
    return next((name for one, name in _LISTING_CHANGES if one == found), label(found.field))


def changed_words(text: str, other: str) -> list[tuple[str, bool]]:
    """Split a text into passages, each with whether its other version lacks it."""
    words, other_words = _WORD.findall(text), _WORD.findall(other)
    edits = Indel.opcodes([one.strip() for one in words], [one.strip() for one in other_words])
    return [
        ("".join(words[edit.src_start : edit.src_end]), edit.tag != "equal")
        for edit in edits
        if edit.src_end > edit.src_start
    ]


def subject_name(subject: str) -> str:
    """Name a kind of record in words: `listed-jobs-e84534b6` becomes "list jobs"."""
    if not is_listed(subject):
        return subject.replace("by-", "look-ups by ", 1)
    path = subject.removesuffix(ROWS).split("-")[1:-1]
    return " ".join(["rows of list" if reads_rows(subject) else "list", *path])


def run_title(run: Any) -> str:
    if watch := run.arguments.get("watch"):
        return f"Check of {watch}"
    return _CRAWLS.get(run.spider, str(run.spider))


def has_known_total(run: Any) -> bool:
    return known_total(run.spider, run.done, run.total) is not None


def progress_text(run: Any) -> str:
    """Say how far an unfinished run has come. It must never sound finished."""
    if has_known_total(run):
        return f"{run.done:,} of {run.total:,}"
    if not run.done:
        return "Nothing read so far"
    if run.total and run.total > run.done:
        return f"{run.done:,} of at least {run.total:,}"
    return f"{run.done:,} so far"


def command(arguments: str) -> str:
    """Return a command that works where the server was started, and on the store that it shows."""
    program, *options = current_app.config["CALL"]
    return f"{program} {arguments} {shlex.join(options)}".strip()


def columns_of(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the names of the fields that have a value in any row."""
    filled: dict[str, bool] = {}
    for row in rows:
        for name, value in row.items():
            filled[name] = filled.get(name) or value not in (None, "", [])
    return [name for name in filled if filled[name]]


FILTERS: dict[str, Callable[..., Any]] = {
    "tone": lambda word: _TONE_OF.get(word, "plain"),
    "thousands": "{:,}".format,
    "with_details": lambda changes: with_details(store(), changes),
    **{
        function.__name__: function
        for function in (
            *(ago, as_text, columns_of, counted, duration, element_id, label, link_to),
            *(change_name, changed_words, field_text, field_texts, is_listed, subject_name),
            *(has_known_total, progress_text),
            *(moment, money, run_title, shop_name, short_url, web_address, worded),
        )
    },
}
GLOBALS = {"command": command, "here": here, "match_id": match_id, "match_link": match_link}
