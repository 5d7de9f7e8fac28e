"""The one owner of a site's wrapper, for every crawl that reads records."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from crawler.documents.page import Page
from crawler.engine.absences import OTHER_KIND, Absence
from crawler.engine.items import QuietDrop
from crawler.engine.record_checks import Tally, kept_values, unreadable_fields
from crawler.engine.run import Run
from crawler.engine.saved_rules import saved_wrapper
from crawler.extraction.audit import Audit, confirmed_fields
from crawler.extraction.kind_check import KindCheck
from crawler.extraction.redesign import repair_wrapper, suspect_fields
from crawler.extraction.subject import (
    KEYS,
    VISITS,
    Subject,
    Task,
    is_listed,
    is_page_of,
    reads_rows,
)
from crawler.extraction.teacher import Example, Readings, sample_values, with_followers
from crawler.extraction.wrapper import Wrapper
from crawler.outcomes import Outcome
from crawler.products.quotes import offer_of
from crawler.store.listings import Listings
from crawler.text.keys import fold
from crawler.text.packs import is_second_hand
from crawler.wording import counted

# Shops differ in price and stock, so only these carry over from one to the next.
_SHARED_BY_SHOPS = ("title", "authors", "publisher", "year", "pages")
# A wrapper from fewer pages is learned again when a run has many more to offer.
_WELL_TAUGHT = 10
Record = Mapping[str, Any]


class RefusedPage(QuietDrop):
    """The page gives no record. The arguments are an Absence's, and become its task's outcome."""

    def __init__(self, outcome: Outcome, detail: str, is_stated: bool = True) -> None:
        super().__init__(detail)
        self.absence = Absence(outcome, detail, is_stated)


class WrapperKeeper:
    """Owns a site's wrapper for its RecordWriter: learning, reading, audit and repair.

    `samples` is a digest of the user's samples, which is saved with the wrapper.
    """

    def __init__(
        self, run: Run, site: str, subject: Subject, listings: Listings, *, samples: str = ""
    ) -> None:
        self.site = site
        self.subject = subject
        self.tally = Tally(all_may_change=is_listed(subject.name))
        self._listings = listings
        self._run = run
        self._samples = samples
        self._saved = saved_wrapper(run, site, subject)
        self._audit = Audit(subject)
        self._readings: WeakKeyDictionary[Page, tuple[Wrapper, Readings]] = WeakKeyDictionary()
        self._lost: set[str] = set()  # broken fields for which no new rule was found
        self._was_repaired = False
        self._kind = KindCheck() if is_listed(subject.name) else None
        self._has_worked = False  # whether some page of this run was read with no symptom
        self._blank: list[str] | None = None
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
    def why_unlearned(self) -> str:
        if self.subject.self_teaching or is_listed(self.subject.name):
            return "no field could be learned from the site's pages"
        return "no wrapper was learned: the site shows none of the samples"

    @property
    def was_learned_in_this_run(self) -> bool:
        return self._saved.origin.get("run") == self._run.id

    def follow(self, version: float | None) -> bool:
        """Load the wrapper that another worker uses. Return whether it is a new one."""
        self.is_learning = version is None
        if is_new := version is not None and version > (self._saved.stamp or 0):
            self._saved.reload()
        return is_new

    def start_learning_if_outdated(self, pages_to_come: int, *, relearn: bool = False) -> None:
        """Learn anew, once in a run, if the user asks for that or the wrapper is outdated."""
        if not self.was_learned_in_this_run:
            self.is_learning |= relearn or self._is_outdated(pages_to_come)

    def _is_outdated(self, pages_to_come: int) -> bool:
        """Return whether new samples, or many more pages, are a reason to learn again."""
        if self._saved.edited:
            return False
        origin = self._saved.origin
        pages = origin.get("pages", _WELL_TAUGHT)
        could_do_better = pages < _WELL_TAUGHT <= pages_to_come and pages_to_come >= 3 * pages
        has_new_samples = self._samples not in ("", origin.get("samples"))
        needs_no_samples = self.subject.self_teaching or is_listed(self.subject.name)
        return has_new_samples or (could_do_better and needs_no_samples)

    def read(self, page: Page) -> Readings:
        """Return what the wrapper reads, if there is one. Each page is read only once."""
        if (wrapper := self.wrapper) is None:
            return {}
        if page not in self._readings or self._readings[page][0] is not wrapper:
            self._readings[page] = wrapper, wrapper.read(page)
        return self._readings[page][1]

    def is_of_another_kind(self, page: Page) -> bool:
        """Return whether a list's wrapper is not for this page, which may be an advert's."""
        return bool(self._kind and self.wrapper and not self._kind.is_record(self.wrapper, page))

    def symptoms(self, example: Example) -> list[str]:
        """Return the fields that are blank, invalid or unlike the stored record's."""
        assert self.wrapper is not None
        return suspect_fields(self.subject, self.wrapper, example, self.read(example.page))

    def suspect_fields(self, example: Example) -> list[str]:
        """Return the fields that have symptoms, or else those that the page itself contradicts.

        A page with a stored record counts towards the evidence of a redesign.
        """
        page = example.page
        symptoms = self.symptoms(example)
        if example.stored:
            self.tally.add(list(sample_values(example.stored, symptoms)))
        if self._kind and self.wrapper and not symptoms:
            if example.stored:
                self._kind.note_record(page)
            elif not self._kind.can_tell(self.wrapper) or self.is_of_another_kind(page):
                return list(self.field_names)
        self._has_worked |= not symptoms
        return symptoms or self._audit.objections(page, self.read(page), self._confirmed)

    def extract(
        self, page: Page, task: Task, *, was_held: bool, variant: str | None = None
    ) -> tuple[dict[str, Any], list[str]]:
        """Return the page's record, and the fields that are blank because their rule is broken.

        A page that `was_held` is doubted, and may be refused.
        """
        if self.is_learning:
            raise RefusedPage(Outcome.FAILED, self.why_unlearned)
        if was_held and not task.stored and self.is_of_another_kind(page):
            raise RefusedPage(*OTHER_KIND)
        readings = self._vetted(page, task) if was_held else self.read(page)
        key = task.code
        if key and task.queue == VISITS and not is_page_of(self.subject, task, page, readings):
            key = None  # The shop may have given the item another code.
        record, rejected = self.subject.record(page, readings, key, variant)
        if task.stored and not was_held and offer_of(record) != offer_of(task.stored):
            record, rejected = self.subject.record(page, self.corrected(page), key, variant)
        for name in rejected:
            self._run.crawler.stats.inc_value(f"wrapper/rejected/{name}")
        unreadable = self._unreadable(page, task, record, was_held=was_held)
        if task.stored:
            self._refuse_if_redesigned(task, unreadable)
        record |= dict.fromkeys(with_followers(record, unreadable))
        columns = self.subject.columns(record)
        if is_second_hand(record.get("condition")):  # Its price is among its offers.
            columns.pop("price", None)
        self._note_blanks(columns)
        return record, unreadable

    def confirm_offer(self, page: Page, record: Record, stored: Record) -> None:
        """Refuse a new price that the reader reads otherwise, unless the user taught the rule."""
        price = record.get("price")
        is_ours = "price" in self._confirmed and not self._saved.origin.get("samples")
        if is_ours and price and price != stored.get("price") and not record.get("variant"):
            _, own = self.subject.described(page) or (None, {})
            if own.get("price") and own["price"] != price:
                detail = (
                    f"the new price is not confirmed: the page may say {price} or {own['price']}"
                )
                raise RefusedPage(Outcome.FAILED, detail)

    def kept_values(self, stored: Record, record: Record, unreadable: Collection[str]) -> Record:
        """Return the stored values that stay: no rule reads them, or a new design respells them."""
        assert self.wrapper is not None
        kept = kept_values(self.wrapper, stored, record, with_followers(record, unreadable))
        for name in self.subject.stable_fields(self.wrapper) if self._was_repaired else ():
            if stored.get(name) and fold(str(stored[name])) == fold(str(record.get(name))):
                kept |= with_followers(stored, [name])
        return kept

    async def learn(self, examples: list[Example]) -> None:
        """Induce the wrapper from these pages. If they teach nothing, an older one stays."""
        examples = self._with_other_shops(examples)
        induction = await asyncio.to_thread(self.subject.learn, examples)
        for name, reason in induction.failures.items():
            self._run.tell(f"{self.site}: could not learn {name}: {reason.rstrip('.')}.")
        if induction.wrapper.fields:
            wrapper, pages = self._with_pins(induction.wrapper), [one.page for one in examples]
            confirmed = await asyncio.to_thread(confirmed_fields, self.subject, wrapper, pages)
            origin = {"run": self._run.id, "samples": self._samples, "pages": len(pages)}
            await self._learn_kind(wrapper, examples, is_new=True)
            self._saved.adopt(wrapper, **origin, confirmed=confirmed, reason="learned")
            names = ", ".join(wrapper.fields)
            taught = counted(len(pages), "row" if reads_rows(self.subject.name) else "page")
            self._run.tell(f"{self.site}: learned {names} from {taught}.")
            self._run.tell(f"The rules are in {self._saved.path}.")
        self.is_learning = self._saved.value is None

    async def repair(self, examples: Sequence[Example]) -> bool:
        """Learn again what these pages show to be broken. Return whether any rule is new."""
        assert self.wrapper is not None
        repair = await asyncio.to_thread(
            repair_wrapper,
            self.subject,
            self.wrapper,
            examples,
            self._confirmed,
            has_worked=self._has_worked or self.was_learned_in_this_run,
        )
        is_new = repair.wrapper != self.wrapper and bool(repair.relearned or repair.lost)
        if lost := [name for name in repair.lost if name not in self._lost]:
            self._lost.update(lost)
            self._run.tell(
                f"{self.site}: its pages no longer show {', '.join(lost)} as they did, "
                "and no new rule was found. Such values are left blank."
            )
        if repair.relearned:
            names = ", ".join(repair.relearned)
            news = f"some of its pages have another layout, so rules for {names} were added."
            if repair.is_redesign:
                news = f"its pages have changed, so the rules for {names} were learned again."
            self._run.tell(f"{self.site}: {news} The old wrapper is kept beside the new one.")
        if is_new:
            self._saved.adopt(repair.wrapper, reason="repaired")
            if repair.is_redesign:
                self._run.crawler.stats.inc_value("wrapper/repairs")
            self._lost.difference_update(repair.relearned)
            self.tally, self._was_repaired = Tally(self.tally.all_may_change), True
        await self._learn_kind(repair.wrapper, examples, is_new=is_new)
        return is_new

    async def _learn_kind(
        self, wrapper: Wrapper, examples: Sequence[Example], *, is_new: bool
    ) -> None:
        if self._kind and (is_new or not self._kind.can_tell(wrapper)):
            await asyncio.to_thread(self._kind.learn, wrapper, [one.page for one in examples])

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
        """Return the wrapper's readings, with the reader's values where the two disagree.

        One or two pages are too few to change a rule, but they still know their own price.
        """
        readings = dict(self.read(page))
        contradictions = self.subject.contradicted(page, readings) if self._confirmed else {}
        for name, correction in contradictions.items():
            if correction and name in self._confirmed:
                readings[name] = correction
        return readings

    def _vetted(self, page: Page, task: Task) -> Readings:
        is_search_result = task.code and task.queue == KEYS
        if is_search_result and not is_page_of(
            self.subject, task, page, self.read(page), strictly=True
        ):
            raise RefusedPage(Outcome.MISMATCH, f"the search led only to other items: {page.url}")
        readings = self.corrected(page)
        blank = [name for name in self.symptoms(task.example(page)) if readings[name].value is None]
        read = sum(one.value is not None for one in readings.values())
        if len(blank) > 2 * read and not task.stored:
            raise RefusedPage(Outcome.FAILED, f"the wrapper cannot read {page.url}")
        return readings

    def _unreadable(self, page: Page, task: Task, record: Record, *, was_held: bool) -> list[str]:
        """Return the fields whose rule is broken, as far as this page goes."""
        assert self.wrapper is not None
        stored = task.stored
        if stored is None:
            doubted = [name for name in self._lost if record.get(name) is not None]
        elif was_held:
            doubted = list(sample_values(stored, self.symptoms(task.example(page))))
            if self.wrapper.fits(page):
                doubted = [
                    name
                    for name in doubted
                    if self.tally.is_misread(name, record.get(name), stored[name], page)
                ]
        else:
            doubted = []
        return unreadable_fields(self.subject, page, record, doubted)

    def _refuse_if_redesigned(self, task: Task, unreadable: Collection[str]) -> None:
        """Refuse a reading that has lost a product's price or most fields. The record stays."""
        known = sample_values(task.stored or {}, self.field_names)
        has_lost_price = "price" in unreadable and self.subject.self_teaching
        if has_lost_price or 2 * len(unreadable) > len(known):
            detail = f"the design has changed, and {', '.join(unreadable)} cannot be read"
            raise RefusedPage(Outcome.FAILED, detail)

    def _with_pins(self, wrapper: Wrapper) -> Wrapper:
        earlier = self._saved.value.fields if self._saved.value else {}
        pinned = {name: earlier[name] for name in self.pinned}
        return replace(wrapper, fields={**wrapper.fields, **pinned})

    def _with_other_shops(self, examples: list[Example]) -> list[Example]:
        if not self.subject.self_teaching:
            return examples
        elsewhere = self._listings.elsewhere([example.key for example in examples if example.key])
        enriched = []
        for example in examples:
            known = sample_values(elsewhere.get(example.key or "", {}), _SHARED_BY_SHOPS)
            if "authors" not in known:  # Only a book has the same title at every shop.
                known = {}
            if "author" in example.known:
                known.pop("authors", None)
            enriched.append(example._replace(known={**known, **example.known}))
        return enriched
