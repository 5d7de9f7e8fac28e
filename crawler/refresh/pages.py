"""Reading a focused crawl's page, or a bookmarked one, again."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from crawler.documents.own_content import content_digest, own_lines, own_text
from crawler.documents.page import Page
from crawler.engine.absences import Absence, announced_absence
from crawler.extraction.changes import Change, has_moved, text_change
from crawler.extraction.repair import symptoms
from crawler.extraction.wrapper import Wrapper
from crawler.navigation.page_types.blocking_pages import is_blank
from crawler.outcomes import Outcome
from crawler.text.clocks import steady
from crawler.text.keys import as_key


class Assessor(Protocol):
    """The rubric of the crawl that first read the page."""

    @property
    def wrapper(self) -> Wrapper | None: ...
    def assess(self, page: Page, text: str) -> tuple[float, Mapping[str, Any] | None, float]: ...


class Copy(NamedTuple):
    """What is compared of a page."""

    title: str
    text: str
    digest: str
    score: float
    record: Mapping[str, Any] | None


def copy_of(page: Page, url: str, rubric: Assessor | None, old: Copy | None) -> Copy | Absence:
    """The page as it is now, or why it is not there. With no rubric it has no score or record."""
    digest, text = content_digest(page), own_text(page)
    score, record, _ = rubric.assess(page, text) if rubric else (0, None, 0)
    if old and (digest, record) == (old.digest, old.record):
        return old  # Only the template or a clock can have moved its score.
    if absence := announced_absence(page, url):
        return absence
    if is_blank(page) and not text:
        return Absence(Outcome.FAILED, "the page is empty")
    if old and old.record and rubric and rubric.wrapper:
        lost = symptoms(rubric.wrapper, rubric.wrapper.read(page))
        values = filter(None, map(old.record.get, lost))
        if record is None or not all(was_taken_off(value, old.text, page) for value in values):
            return Absence(Outcome.FAILED, "its wrapper no longer fits: learn it and crawl again")
    return Copy(page.title or page.heading, text, digest, score, record)


def page_changes(old: Copy, new: Copy, score_share: float) -> list[Change]:
    """The changes of title, score and text. Those of its record are `field_changes`."""
    changes = []
    if steady(old.title) != steady(new.title):
        changes.append(Change("title", old.title, new.title))
    if has_moved(old.score, new.score, score_share):
        changes.append(Change("score", old.score, new.score))
    if old.digest != new.digest and (content := text_change(old.text, new.text)):
        changes.append(content)
    return changes


_NUMBER = re.compile(r"\d+")


def was_taken_off(value: Any, old_text: str, page: Page) -> bool:
    """Return True if a value has left the page's text, and no new number has appeared."""
    parts = [as_key(str(part)) for part in (value if isinstance(value, list) else [value])]
    lines = [line.text for line in own_lines(page)]
    before, after = as_key(old_text), as_key(page.text)
    numbers = {number for line in lines for number in _NUMBER.findall(steady(line))}
    has_left = all(part in before and part not in after for part in parts)
    return has_left and numbers <= set(_NUMBER.findall(old_text))
