"""The one owner of a site's wrapper, for every crawl that reads records."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from crawler.documents.page import Page
from crawler.engine.items import QuietDrop
from crawler.engine.run import Run
from crawler.engine.saved_rules import saved_wrapper
from crawler.extraction.audit import Audit, confirmed_fields
from crawler.extraction.redesign import repair_wrapper, suspect_fields
from crawler.extraction.subject import Subject, Task, is_page_of
from crawler.extraction.teacher import Example, Readings, sample_values
from crawler.extraction.wrapper import Wrapper
from crawler.products.reader.other_offers import other_offers
from crawler.store.held_pages import HeldPages
from crawler.store.record_pages import room_for_pages
from crawler.store.records import Records
from crawler.wording import counted

# Shops differ in price and stock, so only these carry over from one to the next.
_SHARED_BY_SHOPS = ("title", "authors", "publisher", "year", "pages")
# A wrapper from fewer pages is learned again when a run has many more to offer.
_WELL_TAUGHT = 10


class NoWrapperYet(QuietDrop):
    """The held pages taught nothing, so they go on waiting."""


class OtherItemsPage(QuietDrop):
    """The new wrapper reads another key than the page was held for."""


class UnreadablePage(QuietDrop):
    """The wrapper has been checked, and still reads little of the page."""


class WrapperKeeper:
    """Owns a site's wrapper and the pages that wait for it: learning, audit and repair.

    It needs no key. `samples` is a digest of the user's samples, which is saved with the wrapper.
    """

    def __init__(self, run: Run, site: str, subject: Subject, *, samples: str = "") -> None:
        self.site = site
        self.subject = subject
        room = room_for_pages(run.crawler.settings)
        self.records = Records(run.store, site, subject.name, run.id, room)
        self.held = HeldPages(run.store, run.id, site)
        self._run = run
        self._samples = samples
        self._saved = saved_wrapper(run, site, subject.name)
        self._audit = Audit(subject)
        self._readings: WeakKeyDictionary[Page, tuple[Wrapper, Readings]] = WeakKeyDictionary()
        self._told_lost: set[str] = set()
        self._blank: list[str] | None = None
        # A few more than were asked for may have been on their way.
        self._most_pages = 2 * run.crawler.settings.getint("LEARNING_PAGES")
        self._reads_all_offers = run.crawler.settings.getbool("READ_ALL_OFFERS")
        self.is_learning = self._saved.value is None

    @property
    def wrapper(self) -> Wrapper | None:
        return None if self.is_learning else self._saved.value

    @property
    def version(self) -> float | None:
        """Names the wrapper in force, for other workers. None while the site is learning."""
        return None if self.is_learning else self._saved.stamp

    @property
    def field_names(self) -> Collection[str]:
        """Those of the saved wrapper, also while its successor is being learned."""
        return self._saved.value.fields if self._saved.value else ()

    @property
    def pinned(self) -> list[str]:
        """The fields that the user has pinned, which no shop's JSON or list may give."""
        fields = self._saved.value.fields if self._saved.value else {}
        return [name for name, field in fields.items() if field.pinned]

    @property
    def was_learned_in_this_run(self) -> bool:
        return self._saved.origin.get("run") == self._run.id

    def follow(self, version: float | None) -> bool:
        """Take up the wrapper that another worker has in force. Return whether it is a new one."""
        self.is_learning = version is None
        if is_new := version is not None and version > (self._saved.stamp or 0):
            self._saved.reload()
        return is_new

    def is_outdated(self, pages_to_come: int) -> bool:
        """Whether new samples, or many more pages, are a reason to learn the wrapper again."""
        if self._saved.edited:
            return False
        origin = self._saved.origin
        pages = origin.get("pages", _WELL_TAUGHT)
        could_do_better = pages < _WELL_TAUGHT <= pages_to_come and pages_to_come >= 3 * pages
        has_new_samples = self._samples not in ("", origin.get("samples"))
        return has_new_samples or (could_do_better and self.subject.self_teaching)

    def read(self, page: Page) -> Readings:
        """What the wrapper reads, if there is one. A page is read once, however many steps ask."""
        if (wrapper := self.wrapper) is None:
            return {}
        if page not in self._readings or self._readings[page][0] is not wrapper:
            self._readings[page] = wrapper, wrapper.read(page)
        return self._readings[page][1]

    def symptoms(self, example: Example) -> list[str]:
        """The fields that are blank, invalid or unlike the stored record's."""
        assert self.wrapper is not None
        return suspect_fields(self.subject, self.wrapper, example, self.read(example.page))

    def suspect_fields(self, example: Example) -> list[str]:
        """The fields that have symptoms, or else those that the page itself contradicts."""
        page = example.page
        return self.symptoms(example) or self._audit.objections(
            page, self.read(page), self._confirmed
        )

    def extract(self, page: Page, task: Task, *, was_held: bool) -> dict[str, Any]:
        """Return the page's fields. A page that `was_held` is doubted, and may be refused."""
        if self.is_learning:
            raise NoWrapperYet("no field could be learned from the site's pages")
        readings = self._vetted(page, task) if was_held else self.read(page)
        fields, rejected = self.subject.record(page, readings, task.code)
        fields = self.subject.columns(fields)
        for name in rejected:
            self._run.crawler.stats.inc_value(f"wrapper/rejected/{name}")
        self._note_blanks(fields)
        return fields

    def offers(
        self, page: Page, key: str | None, *, expected: bool = False
    ) -> list[dict[str, Any]]:
        """What to save with the page's record. They are `expected` if it had some before."""
        return other_offers(self.subject, page, key, at_any_cost=expected or self._reads_all_offers)

    def lesson(self) -> list[str]:
        """The names of the held pages to learn from."""
        return sorted(self.held.names)[: self._most_pages]

    async def learn(self, lesson: Collection[str]) -> None:
        """Induce the wrapper from these held pages. If they teach nothing, an older one stays."""
        examples = self._with_other_shops([match.example for match in self.held.named(lesson)])
        induction = await asyncio.to_thread(self.subject.learn, examples)
        for name, reason in induction.failures.items():
            self._run.tell(f"{self.site}: could not learn {name}: {reason.rstrip('.')}.")
        if induction.wrapper.fields:
            wrapper, pages = self._with_pins(induction.wrapper), [one.page for one in examples]
            confirmed = await asyncio.to_thread(confirmed_fields, self.subject, wrapper, pages)
            origin = {"run": self._run.id, "samples": self._samples, "pages": len(pages)}
            self._saved.adopt(wrapper, **origin, confirmed=confirmed, reason="learned")
            names = ", ".join(wrapper.fields)
            self._run.tell(f"{self.site}: learned {names} from {counted(len(pages), 'page')}.")
            self._run.tell(f"The rules are in {self._saved.path}.")
        self.is_learning = self._saved.value is None

    async def repair(self, examples: Sequence[Example]) -> bool:
        """Learn again what these pages and the held ones show to be broken. Return if any was."""
        assert self.wrapper is not None
        examples = [*examples, *(match.example for match in self.held.named(self.lesson()))]
        repair = await asyncio.to_thread(
            repair_wrapper, self.subject, self.wrapper, examples, self._confirmed
        )
        if lost := [name for name in repair.lost if name not in self._told_lost]:
            self._told_lost.update(lost)
            self._run.tell(
                f"{self.site}: its pages no longer show {', '.join(lost)} as they did, "
                "and no new rule was found."
            )
        if repair.relearned:
            self._run.tell(
                f"{self.site}: its pages have changed, so the rules for "
                f"{', '.join(repair.relearned)} were learned again. "
                "The old wrapper is kept beside the new one."
            )
            self._saved.adopt(repair.wrapper, reason="repaired")
            self._run.crawler.stats.inc_value("wrapper/repairs")
        return bool(repair.relearned)

    @property
    def _confirmed(self) -> list[str]:
        """The fields on which a page may overrule the wrapper. It never overrules the user."""
        if self._saved.edited or not (wrapper := self._saved.value):
            return []
        names = self._saved.origin.get("confirmed", ())
        return [one for one in names if one in wrapper.fields and not wrapper.fields[one].pinned]

    def _note_blanks(self, fields: Mapping[str, Any]) -> None:
        """Keep the run's statistics up to date on the fields that no page has filled."""
        blank = [
            name
            for name in (fields if self._blank is None else self._blank)
            if name in fields and fields[name] is None
        ]
        if blank != self._blank:
            self._blank = blank
            self._run.crawler.stats.set_value(f"wrapper/blank/{self.site}", blank)

    def corrected(self, page: Page) -> Readings:
        """The readings, with what the page itself says where it contradicts them.

        One or two pages are too few to change a rule, but they still know their own price.
        """
        readings = dict(self.read(page))
        contradictions = self.subject.contradicted(page, readings) if self._confirmed else {}
        for name, correction in contradictions.items():
            if correction and name in self._confirmed:
                readings[name] = correction
        return readings

    def _vetted(self, page: Page, task: Task) -> Readings:
        if task.code and not is_page_of(self.subject, task, page, self.read(page), strictly=True):
            raise OtherItemsPage("the search led only to other items")
        readings = self.corrected(page)
        blank = [name for name in self.symptoms(task.example(page)) if readings[name].value is None]
        # A field that a page may lack, such as a book's among other goods, counts for neither.
        if len(blank) > 2 * sum(one.value is not None for one in readings.values()):
            raise UnreadablePage(f"the wrapper cannot read {page.url}")
        return readings

    def _with_pins(self, wrapper: Wrapper) -> Wrapper:
        earlier = self._saved.value.fields if self._saved.value else {}
        pinned = {name: earlier[name] for name in self.pinned}
        return replace(wrapper, fields={**wrapper.fields, **pinned})

    def _with_other_shops(self, examples: list[Example]) -> list[Example]:
        if not self.subject.self_teaching:
            return examples
        elsewhere = self.records.elsewhere([example.key for example in examples if example.key])
        enriched = []
        for example in examples:
            known = sample_values(elsewhere.get(example.key or "", {}), _SHARED_BY_SHOPS)
            if "author" in example.known:
                known.pop("authors", None)
            enriched.append(example._replace(known={**known, **example.known}))
        return enriched
