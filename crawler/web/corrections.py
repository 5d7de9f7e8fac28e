"""Correcting a field by a click on its right value in the stored page."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from crawler.engine.corrections import Corrector, Revision
from crawler.errors import InputError
from crawler.extraction.correction.learning import Pointer
from crawler.extraction.correction.picking import PickablePage
from crawler.extraction.correction.values import FieldValues
from crawler.extraction.kinds import Kind
from crawler.watches.queries.matches import watch_observer
from crawler.web.display import title_of
from crawler.web.visit import Notice, Undo, go_back, go_to, store, typed
from crawler.wording import counted

pages = Blueprint("corrections", __name__)

_PAGES_PREVIEWED = 30
_FIRST_CHOICES = ("price", "title")


class _Choice:
    """What a request says of a correction: the item, its field, and the click or typed value."""

    def __init__(self, given: Mapping[str, str]) -> None:
        site, subject, self.key, name, at, own = (
            given.get(one, "").replace("\0", " ")
            for one in ("site", "subject", "key", "field", "at", "to")
        )
        self.corrector = Corrector(store(), site, subject)
        self.listing, self.item = self.corrector.item(self.key)
        self.fields = self.corrector.fields(self.item)
        if not self.fields:
            raise InputError("The record has no field but its key, which cannot be corrected.")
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
    choice, revision, problem = _Choice(request.args), None, None
    try:
        revision = choice.revision(_PAGES_PREVIEWED) if choice.pointer else None
    except InputError as error:
        problem = str(error)
    title = title_of(choice.corrector.subject.name, choice.listing.key, choice.item.record)
    return render_template(
        "correct.html", choice=choice, revision=revision, problem=problem, title=title
    )


@pages.post("/correct")
def correct() -> Response:
    choice = _Choice(request.form)
    site, subject = choice.corrector.site, choice.corrector.subject.name
    choice.corrector.apply(revision := choice.revision(), watch_observer(store(), site))
    undo = Undo(url_for(".undo"), {"site": site, "subject": subject, "field": choice.name})
    return go_to(url_for("sites.one", name=site), Notice(_told("Corrected", revision), undo))


@pages.post("/correct/undo")
def undo() -> Response:
    site, subject, name = (typed(one) for one in ("site", "subject", "field"))
    corrector = Corrector(store(), site, subject)
    corrector.apply(revision := corrector.undoing(name), watch_observer(store(), site))
    return go_back(Notice(_told("Undid the correction of", revision)))


def _told(deed: str, revision: Revision) -> str:
    changed = counted(len(revision.changed), "record")
    return " ".join([f"{deed} {revision.name}, which changed {changed}.", *revision.cautions()])
