"""One site's part in a look-up, as the spider and the pipelines share it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from crawler.crawls.run import Run
from crawler.crawls.site_rules import learned_wrapper
from crawler.extraction.wrapper import Wrapper
from crawler.lookup.audit import Audit
from crawler.lookup.repair import Visit
from crawler.store.ledger import Ledger, Outcome
from crawler.store.records import FetchInfo, Records
from crawler.store.waiting import WaitingPages
from crawler.subjects.subject import Readings, Subject, Task


class SiteState:
    def __init__(self, run: Run, name: str, subject: Subject) -> None:
        self.run = run
        self.name = name
        self.subject = subject
        self.ledger = Ledger(run.store, run.id)
        self.records = Records(run.store, name, subject.name)
        self.saved_wrapper = learned_wrapper(run, name, subject.name)
        self.is_learning = self.saved_wrapper.value is None
        self.waiting = WaitingPages(run.store, run.id, name)
        self.waiting_keys = set(self.waiting.keys())
        self.audit = Audit(subject)

    @property
    def wrapper(self) -> Wrapper | None:
        return None if self.is_learning else self.saved_wrapper.value

    @property
    def confirmed_fields(self) -> list[str]:
        """The fields on which a page may overrule the wrapper. It never overrules the user."""
        saved = self.saved_wrapper
        return [] if saved.edited else list(saved.origin.get("confirmed", ()))

    def hold(self, item: DetailPage) -> None:
        """Keep the page in the store until the wrapper is learned or checked."""
        task = item.visit.task
        context = {"task": asdict(task), "fetch": asdict(item.fetch)}
        self.waiting.add(task.key, item.visit.page, context)
        item.settle(Outcome.WAITING, "")
        self.run.store.page_done()

    def held(self) -> Iterator[tuple[Visit, FetchInfo]]:
        for page, context in self.waiting:
            yield Visit(page, Task(**context["task"])), FetchInfo(**context["fetch"])

    def let_go(self, key: str) -> None:
        self.waiting.remove(key)
        self.waiting_keys.discard(key)


@dataclass(kw_only=True)
class DetailPage:
    """The item that a spider yields for a page that it has verified."""

    site: SiteState = field(repr=False)
    visit: Visit = field(repr=False)
    fetch: FetchInfo
    readings: Readings = field(repr=False)  # by the wrapper that verified it, if there was one
    # Gives the page's input its outcome and detail.
    settle: Callable[[Outcome, str], None] = field(repr=False)
    # The wrapper has been checked since the page came, so a blank field is the page's own.
    vetted: bool = False
    # One of a query's many results, which its own key must tell from the others.
    is_one_of_many: bool = False


@dataclass(kw_only=True)
class Lesson:
    """The item that asks for a site's wrapper to be learned, or checked, from its held pages."""

    site: SiteState = field(repr=False)
    # Pages of stored records, fetched again to show whether the site has changed.
    witnesses: list[Visit] = field(default_factory=list, repr=False)
    origin: dict[str, Any] = field(default_factory=dict)
    # Whether the wrapper changed.
    result: asyncio.Future[bool] = field(default_factory=asyncio.Future, repr=False)
