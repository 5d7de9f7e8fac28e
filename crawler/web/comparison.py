"""A comparison as the page shows it, and that of a look-up's list."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from flask import Blueprint, abort, render_template
from werkzeug import Response

from crawler.store.database import AnyRow
from crawler.store.pagination import screenful_of
from crawler.watches.comparison import ComparedLine, Comparison, Status
from crawler.watches.sheet import SheetOptions, compare_asked, sheet_rows
from crawler.web.downloads import as_download
from crawler.web.queries.runs import list_of_run
from crawler.web.runs import list_argument, run_numbered
from crawler.web.sheets import VIEWS, Sheet, sheets
from crawler.web.visit import argument, page_number, store

pages = Blueprint("comparison", __name__)

_RUN = "/runs/<int(max=2147483647):number>"
_AMOUNTS = ("mine", "cheapest_price", "difference", "margin")


class SheetView:
    """The lines that the request's arguments choose, in the order that they ask for."""

    def __init__(self, sheet: Sheet) -> None:
        self.comparison, self.counts, self.total = sheet.comparison, sheet.counts, len(sheet.lines)
        self.views = {name: words for name, (words, _) in VIEWS.items()}
        self.lines = self._sorted(self._filtered(sheet.lines))
        self.found = screenful_of(self.lines, page_number())

    def download(self, name: str, format_name: str) -> Response:
        header = list(next(sheet_rows(self.comparison), ())) if not self.lines else []
        rows = sheet_rows(self.comparison, self.lines)
        return as_download(rows, f"{name}.{format_name}", header)

    @staticmethod
    def title_of(line: ComparedLine) -> str:
        return line.title or line.line.facts.get("title") or line.line.query

    def _filtered(self, lines: list[ComparedLine]) -> list[ComparedLine]:
        if view := VIEWS.get(argument("show") or ""):
            lines = list(filter(view[1], lines))
        if site := argument("cheapest"):
            lines = [line for line in lines if any(shop.site == site for shop in line.cheapest)]
        for word in (argument("q") or "").casefold().split():
            lines = [line for line in lines if word in _text_of(line)]
        return lines

    def _sorted(self, lines: list[ComparedLine]) -> list[ComparedLine]:
        """A line that has no such value comes last, whichever way they run."""
        order = argument("sort") or ""
        if (value_of := self._sort_key(order.removeprefix("-"))) is None:
            return lines
        valued = [(value_of(line), line) for line in lines]
        known = [pair for pair in valued if pair[0] is not None]
        known.sort(key=lambda pair: pair[0], reverse=order.startswith("-"))
        return [line for _, line in known] + [line for value, line in valued if value is None]

    def _sort_key(self, column: str) -> Callable[[ComparedLine], Any] | None:
        def price_at(line: ComparedLine) -> Decimal | None:
            if (answer := line.answers.get(column)) and answer.status is Status.FOR_SALE:
                return self.comparison.exchange.convert(answer.price, answer.currency)
            return None

        if column == "title":
            return lambda line: self.title_of(line).casefold()
        if column in _AMOUNTS:
            return lambda line: getattr(line, column)
        return price_at if any(shop.site == column for shop in self.comparison.shops) else None


@pages.get(f"{_RUN}/comparison")
def of_run(number: int) -> str:
    run = run_numbered(number)
    return render_template("run_comparison.html", run=run, view=_view_of(run))


@pages.get(f"{_RUN}/comparison.<any(xlsx, csv, json):format_name>")
def download(number: int, format_name: str) -> Response:
    return _view_of(run_numbered(number)).download(f"run-{number}-comparison", format_name)


def _view_of(run: AnyRow) -> SheetView:
    if not list_argument(run):
        abort(404)
    options = SheetOptions(mine=argument("mine") or "")

    def compare() -> Comparison:
        return compare_asked(store(), list_of_run(store(), run.id), options)

    return SheetView(sheets().get(store(), run.id, (options, run.started_at), compare))


def _text_of(line: ComparedLine) -> str:
    return f"{line.title or ''} {line.line.key} {' '.join(line.line.cells)}".casefold()
