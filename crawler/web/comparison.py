"""A list's comparison as the page shows it.

A long list takes seconds, so its comparison is kept. Until there is one, the page compares only
the lines that it shows, and then asks for the counts.
"""

from __future__ import annotations

import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from flask import Blueprint, abort, current_app, render_template
from werkzeug import Response

from crawler.store.database import AnyRow, Store
from crawler.store.pagination import Screenful, screenful_of
from crawler.store.pairings import PairState
from crawler.watches.comparison import ComparedLine, Comparison, Status
from crawler.watches.queries.watches import line_counts, list_of
from crawler.watches.review import LineMatch, matches_in
from crawler.watches.sheet import (
    SheetOptions,
    compare_asked,
    compare_watch,
    is_currency_final,
    sheet_rows,
)
from crawler.watches.watch import PriceList, Watch
from crawler.web.downloads import as_download
from crawler.web.queries.records import answers_version, decisions_version, list_version
from crawler.web.queries.runs import is_any_running, list_of_run
from crawler.web.runs import list_argument, run_numbered
from crawler.web.visit import argument, page_number, store

_KEPT = 16
_PREPARED = 12  # The other places are for the comparisons that the user opens.
_LONG_LIST = 500  # lines
# The arguments that need every line to be compared.
_NEED_ALL_LINES = ("counts", "show", "cheapest", "q", "sort")
# During a crawl, at most this share of the time goes into comparing again.
_SHARE_OF_TIME = 0.1
_NOTICEABLE_SECONDS = 0.1
_DOUBTFUL = (Status.TO_REVIEW, Status.UNREACHABLE, Status.NO_PRICE, Status.UNCORRECTED)

# The page's filters: for each name, its label and its test.
VIEWS: dict[str, tuple[str, Callable[[ComparedLine], object]]] = {
    "undercut": ("a shop is cheaper", lambda line: (line.difference or 0) > 0),
    "cheapest": (
        "no shop is cheaper",
        lambda line: line.difference is not None and line.difference <= 0,
    ),
    "unsold": ("no price to compare", lambda line: line.line.key and not line.offers.cheapest),
    "attention": (
        "needs attention",
        lambda line: (
            line.notes or any(one.status in _DOUBTFUL for one in line.offers.answers.values())
        ),
    ),
}


class _Version(NamedTuple):
    """What a sheet was made from."""

    source: Hashable  # the list and its settings
    decisions: Hashable
    answers: Hashable

    @classmethod
    def now(cls, store: Store, source: Hashable) -> _Version:
        return cls(source, decisions_version(store), answers_version(store))


class Sheet(NamedTuple):
    """A comparison with its compared lines and their counts."""

    comparison: Comparison
    lines: list[ComparedLine]
    counts: Counter[str]  # by view
    foreign: list[tuple[str, str | None, int]]  # See `Comparison.foreign_shops`.
    matches: Sequence[LineMatch]  # of a watch that has any, the doubtful first

    @classmethod
    def of(
        cls,
        store: Store,
        comparison: Comparison,
        watch: Watch | None = None,
        lines: list[ComparedLine] | None = None,
    ) -> Sheet:
        lines = list(comparison.lines()) if lines is None else lines
        counts = Counter(v for line in lines for v, (_, shows) in VIEWS.items() if shows(line))
        matches = matches_in(store, watch, lines) if watch and watch.has_matches else ()
        return cls(comparison, lines, counts, comparison.foreign_shops(lines), matches)


class _KeptSheet(NamedTuple):
    sheet: Sheet
    version: _Version
    made_at: float
    cost: float  # seconds


class Sheets:
    """A cache of the latest comparisons. One is used until its list or its answers change."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, _KeptSheet] = OrderedDict()
        self._lock = threading.Lock()

    def of_watch(self, store: Store, watch: Watch) -> Sheet:
        def make() -> Sheet:
            return Sheet.of(store, compare_watch(store, watch), watch)

        return self.get(store, watch.name, _source_of(store, watch), make)

    def prepare(self, store: Store, watches: Sequence[Watch]) -> None:
        """Compare the longest of these watches before their pages are opened."""
        lengths = line_counts(store)
        longest_first = sorted(watches, key=lambda watch: -lengths.get(watch.name, 0))
        for watch in longest_first[:_PREPARED]:
            self.of_watch(store, watch)

    def kept(self, store: Store, name: Hashable, source: Hashable) -> Sheet | None:
        """Return the sheet of this name, if there is one that is up to date."""
        kept = self._kept.get(name)
        return (
            kept.sheet if kept and self._serves(store, kept, _Version.now(store, source)) else None
        )

    def get(
        self, store: Store, name: Hashable, source: Hashable, make: Callable[[], Sheet]
    ) -> Sheet:
        """Return the sheet of this name. `source` differs whenever the list or its settings do."""
        if sheet := self.kept(store, name, source):
            return sheet
        with self._lock:
            version = _Version.now(store, source)
            if (kept := self._kept.get(name)) and kept.version == version:
                return kept.sheet  # Another thread has just made it.
            started = time.monotonic()
            sheet, now = make(), time.monotonic()
            self._kept[name] = _KeptSheet(sheet, version, now, now - started)
            self._kept.move_to_end(name)
            if len(self._kept) > _KEPT:
                self._kept.popitem(last=False)
        return sheet

    @contextmanager
    def deciding(self, store: Store, watch: Watch, key: str) -> Iterator[None]:
        """Let the caller decide on an item. Then compare only its lines again, not the list."""
        with self._lock:
            kept, was_idle = self._kept.get(watch.name), not is_any_running(store)
            before = _Version.now(store, _source_of(store, watch))
            yield
            if not kept or kept.version._replace(answers=before.answers) != before:
                return
            version = _Version.now(store, before.source)
            if kept.version != before or not was_idle or is_any_running(store):
                version = version._replace(answers=None)  # Other lines may be out of date.
            new = {one.line.line: one for one in compare_watch(store, watch, keys=[key]).lines()}
            lines = [new.get(one.line.line, one) for one in kept.sheet.lines]
            sheet = Sheet.of(store, kept.sheet.comparison, watch, lines)
            self._kept[watch.name] = kept._replace(sheet=sheet, version=version)

    def _serves(self, store: Store, kept: _KeptSheet, version: _Version) -> bool:
        if kept.version == version:
            return True
        is_recent = time.monotonic() - kept.made_at < kept.cost / _SHARE_OF_TIME
        is_slow = kept.cost > _NOTICEABLE_SECONDS
        only_answers_differ = kept.version._replace(answers=version.answers) == version
        return is_slow and is_recent and only_answers_differ and is_any_running(store)


def _source_of(store: Store, watch: Watch) -> Hashable:
    return repr(watch), list_version(store, watch.name)


def sheets() -> Sheets:
    own: Sheets = current_app.extensions["sheets"]
    return own


pages = Blueprint("comparison", __name__)

_RUN = "/runs/<int(max=2147483647):number>"
_AMOUNTS = ("mine", "cheapest_price", "difference", "margin")


class SheetView:
    """The lines that the request's arguments choose, in the order that they ask for."""

    def __init__(self, sheet: Sheet, part: Screenful | None = None) -> None:
        """If the sheet has only one `part` of its list, its counts are not those of the list."""
        self.is_whole, self.total = part is None, part.total if part else len(sheet.lines)
        self.comparison, self.counts = sheet.comparison, sheet.counts
        self.foreign, self.has_matches = sheet.foreign, bool(sheet.matches)
        self.to_review = sum(one.status == PairState.REVIEW for one in sheet.matches)
        self.views = {name: words for name, (words, _) in VIEWS.items()}
        self.lines = self._sorted(self._filtered(sheet.lines))
        self.found = (
            replace(part, rows=self.lines) if part else screenful_of(self.lines, page_number())
        )

    def download(self, name: str, format_name: str) -> Response:
        header = list(next(sheet_rows(self.comparison), ())) if not self.lines else []
        rows = sheet_rows(self.comparison, self.lines)
        return as_download(rows, f"{name}.{format_name}", header)

    @staticmethod
    def title_of(line: ComparedLine) -> str:
        return line.title or line.line.query

    @staticmethod
    def listing_of(line: ComparedLine) -> str | None:
        """Return the listing that leads to the item's page: a doubtful one if there is no other."""
        listed = (one for one in line.offers.answers.values() if one.listing)
        best = min(listed, key=lambda one: one.status is Status.TO_REVIEW, default=None)
        return best.listing if best else None

    def _filtered(self, lines: list[ComparedLine]) -> list[ComparedLine]:
        if view := VIEWS.get(argument("show") or ""):
            lines = list(filter(view[1], lines))
        if site := argument("cheapest"):
            lines = [line for line in lines if site in line.offers.cheapest]
        for word in (argument("q") or "").casefold().split():
            lines = [line for line in lines if word in _text_of(line)]
        return lines

    def _sorted(self, lines: list[ComparedLine]) -> list[ComparedLine]:
        """Sort the lines. One that has no such value comes last, whichever way they run."""
        order = argument("sort") or ""
        value_of = self._sort_key(order.removeprefix("-"))
        valued = [(value_of(line), line) for line in lines]
        known = [pair for pair in valued if pair[0] is not None]
        known.sort(key=lambda pair: pair[0], reverse=order.startswith("-"))
        return [line for _, line in known] + [line for value, line in valued if value is None]

    def _sort_key(self, column: str) -> Callable[[ComparedLine], Any]:
        """Return how to read the column from a line. An unknown column is a shop's site."""
        if column == "title":
            return lambda line: self.title_of(line).casefold()
        if column in _AMOUNTS:
            return lambda line: getattr(line, column)
        return lambda line: line.offers.prices.get(column)


@pages.get(f"{_RUN}/comparison")
def of_run(number: int) -> str:
    run = run_numbered(number)
    return render_template("run_comparison.html", run=run, view=_view_of_run(run, may_be_part=True))


@pages.get(f"{_RUN}/comparison.<any(xlsx, csv, json):format_name>")
def download(number: int, format_name: str) -> Response:
    return _view_of_run(run_numbered(number)).download(f"run-{number}-comparison", format_name)


def view_of_watch(watch: Watch) -> SheetView:
    if sheet := sheets().kept(store(), watch.name, _source_of(store(), watch)):
        return SheetView(sheet)
    # With no list, only the answers tell which listings of several shops are one line.
    has_fixed_lines = watch.kind != "catalogue" or len(watch.shops) == 1
    view = has_fixed_lines and _view_of_part(
        list_of(store(), watch), lambda keys: compare_watch(store(), watch, keys=keys), watch
    )
    return view or SheetView(sheets().of_watch(store(), watch))


def _view_of_run(run: AnyRow, *, may_be_part: bool = False) -> SheetView:
    if not list_argument(run):
        abort(404)
    options = SheetOptions(mine=argument("mine") or "")
    source = options, run.started_at
    if sheet := sheets().kept(store(), run.id, source):
        return SheetView(sheet)
    price_list = list_of_run(store(), run.id)
    compare = partial(compare_asked, store(), price_list, options)
    if may_be_part and (view := _view_of_part(price_list, compare)):
        return view
    return SheetView(sheets().get(store(), run.id, source, lambda: Sheet.of(store(), compare())))


def _view_of_part(
    price_list: PriceList,
    compare: Callable[[Collection[str]], Comparison],
    watch: Watch | None = None,
) -> SheetView | None:
    """Compare only the lines of the page that is asked for. Return None if that is not enough."""
    if len(price_list.lines) < _LONG_LIST or any(map(argument, _NEED_ALL_LINES)):
        return None
    part = screenful_of(price_list.lines, page_number())
    comparison = compare({line.key for line in part.rows if line.key})
    has_currency = watch is not None and watch.rules.exchange.currency is not None
    if not (has_currency or is_currency_final(store(), comparison, price_list)):
        return None
    comparison = replace(comparison, price_list=price_list._replace(lines=part.rows))
    return SheetView(Sheet.of(store(), comparison, watch), part)


def _text_of(line: ComparedLine) -> str:
    texts = (line.title, line.variant, line.line.key, *line.line.cells)
    return " ".join(filter(None, texts)).casefold()
