"""Correcting a field by a click on its right value in the stored page."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from crawler.engine.corrections import Corrector, MissingPageError, Revision
from crawler.errors import InputError
from crawler.extraction.correction.learning import Pointer
from crawler.extraction.correction.picking import PickablePage
from crawler.extraction.correction.values import FieldValues
from crawler.extraction.kinds import Kind
from crawler.search.entries import record_title
from crawler.store.runs import is_running
from crawler.watches.queries.judge import watch_observer
from crawler.web.launcher import launcher
from crawler.web.queries.runs import run_of_launch
from crawler.web.schedule import refresh_now
from crawler.web.visit import Notice, Undo, argument, go_back, go_to, store, typed
from crawler.wording import counted

pages = Blueprint("corrections", __name__)

_PAGES_PREVIEWED = 30
_FIRST_CHOICES = ("price", "title")


class _Choice:
    """A request's correction: the item, its field, and the clicked or typed value."""

    def __init__(self, given: Mapping[str, str]) -> None:
        site, subject, self.key, name, at, own = (
            given.get(one, "").replace("\0", " ")
            for one in ("site", "subject", "key", "field", "at", "to")
        )
        self.corrector = Corrector(store(), site, subject)
        self.listing, self.item = self.corrector.item(self.key)
        self.fields = self.corrector.fields(self.item)
        if not self.fields:
            raise InputError("This record has only its key, and a key cannot be corrected.")
        self.name = next(one for one in (name, *_FIRST_CHOICES, *self.fields) if one in self.fields)
        self.page = PickablePage(self.item.page)
        is_click = at.isdecimal() and len(at) < 10 and int(at) < len(self.page.texts)
        self.at = int(at) if is_click else None
        self.values: list[str] = []
        element = None
        if self.at is not None:
            values = self._field_values(self.page.texts[self.at].text)
            self.values, element = self.page.values_at(self.at, values.value_type)
        text = own.strip() or next(iter(self.values), "")
        self.pointer = Pointer(self.item, text, element) if text else None

    @property
    def arguments(self) -> dict[str, Any]:
        corrector = self.corrector
        item = {"site": corrector.site, "subject": corrector.subject.name, "key": self.key}
        return item | {"field": self.name}

    @property
    def start(self) -> int | None:
        """The text to scroll to: the clicked one, the field's present value, or the heading."""
        if self.at is not None:
            return self.at
        old = self.corrector.wrapper.fields.get(self.name)
        read = (
            [one for rule in old.rules for one in rule.source.elements(self.item.page)]
            if old
            else []
        )
        for wanted in (*read[:5], *self.item.page.root.iter("h1")):
            inside = set(wanted.iter())
            for number, text in enumerate(self.page.texts):
                if text.element in inside:
                    return number
        return None

    @cached_property
    def is_address(self) -> bool:
        """Whether the field's value may be a picture's address."""
        stored = self.item.record.get(self.name)
        return self._field_values(str(stored or self.name)).value_type.kind is Kind.URL

    def revision(self, most: int | None = None) -> Revision:
        if self.pointer is None:
            raise InputError("Click the right value in the page, or type it.")
        return self.corrector.correction(self.name, self.listing, self.pointer, most)

    def _field_values(self, text: str) -> FieldValues:
        old = self.corrector.wrapper.fields.get(self.name)
        return self.corrector.subject.field_values(self.name, old, text)


@pages.get("/correct")
def choose() -> str:
    try:
        choice = _Choice(request.args)
    except MissingPageError as missing:
        return _download_page(missing)
    revision, problem = None, None
    try:
        revision = choice.revision(_PAGES_PREVIEWED) if choice.pointer else None
    except InputError as error:
        problem = str(error)
    title = record_title(choice.corrector.subject.name, choice.listing.key, choice.item.record)
    return render_template(
        "correct.html", choice=choice, revision=revision, problem=problem, title=title
    )


@pages.post("/correct/download")
def download() -> Response:
    """Start the crawl that stores a record's page."""
    record: dict[str, Any] = {name: typed(name) for name in ("site", "subject", "key")}
    if not (missing := _missing_page(**record)):
        return go_back()
    launch = launcher().crawl(missing.spider, missing.arguments | {"fresh": "yes"})
    return go_to(url_for(".wait", launch=launch.removeprefix("web-"), **record))


@pages.get("/correct/download/<string(length=16):launch>")
def wait(launch: str) -> str | Response:
    """Follow that crawl, and then go on to the correction or say why the page is still missing."""
    record: dict[str, Any] = {name: argument(name) or "" for name in ("site", "subject", "key")}
    launch = f"web-{launch}"
    last_message = launcher().failure(launch)
    run = run_of_launch(store(), launch)
    is_going = is_running(store(), run) if run else last_message is None
    if is_going:
        return render_template("correct_download.html", live="downloading")
    if missing := _missing_page(**record):
        return _download_page(missing, run=run, failure=last_message or "")
    return redirect(url_for(".choose", **record))


def _missing_page(site: str, subject: str, key: str) -> MissingPageError | None:
    try:
        Corrector(store(), site, subject).item(key)
    except MissingPageError as missing:
        return missing
    return None


def _download_page(missing: MissingPageError, **attempt: Any) -> str:
    listing = missing.listing
    title = record_title(listing.subject, listing.key, listing.data)
    return render_template("correct_download.html", missing=missing, title=title, **attempt)


@pages.post("/correct")
def correct() -> Response:
    choice = _Choice(request.form)
    site, subject = choice.corrector.site, choice.corrector.subject.name
    choice.corrector.apply(revision := choice.revision(), watch_observer(store(), site))
    undo = Undo(url_for(".undo"), {"site": site, "subject": subject, "field": choice.name})
    return go_to(url_for("sites.one", name=site), Notice(_summary("Corrected", revision), undo))


@pages.post("/correct/undo")
def undo() -> Response:
    site, subject, name = (typed(one) for one in ("site", "subject", "field"))
    corrector = Corrector(store(), site, subject)
    corrector.apply(revision := corrector.undoing(name), watch_observer(store(), site))
    return go_back(Notice(_summary("Undid the correction of", revision)))


@pages.post("/correct/refresh")
def refresh() -> Response:
    """Read the records again that had no stored page. They may not be due."""
    return go_to(f"/starting/{refresh_now(launcher(), all='yes')}")


def _summary(action: str, revision: Revision) -> str:
    changed = counted(len(revision.changed), "record")
    return " ".join([f"{action} {revision.name}, which changed {changed}.", *revision.cautions()])
