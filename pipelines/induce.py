"""The first step: induce a site's wrapper from the pages that wait for it, or repair it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

from scrapy.crawler import Crawler

from crawler.crawls.results import HeldBack
from crawler.crawls.site_state import DetailPage, Lesson, SiteState
from crawler.errors import InputError
from crawler.lookup.audit import confirmed_fields
from crawler.lookup.repair import repair_wrapper
from crawler.subjects.subject import Example, sample_values
from crawler.wording import counted

# Shops differ in price and stock, so only these carry over from one to the next.
_SHARED_BY_SHOPS = ("title", "authors", "publisher", "year", "pages")


class InducePipeline:
    def __init__(self, learning_pages: int) -> None:
        # A few more than asked for may have been on their way.
        self._most_pages = 2 * learning_pages
        self._reported: set[tuple[str, str]] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> InducePipeline:
        return cls(crawler.settings.getint("LEARNING_PAGES"))

    def process_item(self, item: Any) -> Any:
        if isinstance(item, DetailPage) and item.site.is_learning:
            item.site.hold(item)
            raise HeldBack("the page waits for its site's wrapper")
        if isinstance(item, Lesson):
            try:
                item.result.set_result(
                    self._learn(item) if item.site.is_learning else self._repair(item)
                )
            except InputError as error:
                item.result.set_exception(error)
            raise HeldBack("a lesson is no record")
        return item

    def _learn(self, lesson: Lesson) -> bool:
        site = lesson.site
        examples = self._examples(site)
        induction = site.subject.learn(examples)
        for name, reason in induction.failures.items():
            site.run.tell(f"{site.name}: could not learn {name}: {reason.rstrip('.')}.")
        if induction.wrapper.fields:
            taught = [example.page for example in examples]
            confirmed = confirmed_fields(site.subject, induction.wrapper, taught)
            origin = lesson.origin | {"pages": len(examples), "confirmed": confirmed}
            site.saved_wrapper.adopt(induction.wrapper, **origin, reason="learned")
            pages = counted(len(examples), "page")
            site.run.tell(
                f"{site.name}: learned {', '.join(induction.wrapper.fields)} from {pages}."
            )
            site.run.tell(f"The rules are in {site.saved_wrapper.path}.")
        site.is_learning = site.saved_wrapper.value is None
        return bool(induction.wrapper.fields)

    def _examples(self, site: SiteState) -> list[Example]:
        visits = [visit for visit, _ in islice(site.held(), self._most_pages)]
        keys = [task.key for _, task in visits]
        elsewhere = site.records.elsewhere(keys) if site.subject.self_teaching else {}
        examples = []
        for page, task in visits:
            known = sample_values(elsewhere.get(task.key, {}), _SHARED_BY_SHOPS)
            if "author" in task.facts:
                known.pop("authors", None)
            examples.append(Example(page, task.key, {**known, **task.facts}))
        return examples

    def _repair(self, lesson: Lesson) -> bool:
        site = lesson.site
        assert site.wrapper is not None
        held = [visit for visit, _ in islice(site.held(), self._most_pages)]
        visits = [*lesson.witnesses, *held]
        repair = repair_wrapper(site.subject, site.wrapper, visits, site.confirmed_fields)
        self._tell_lost(site, repair.lost)
        if not repair.relearned:
            return False
        site.run.tell(
            f"{site.name}: its pages have changed, so the rules for {', '.join(repair.relearned)} "
            "were learned again. The old wrapper is kept beside the new one."
        )
        site.saved_wrapper.adopt(repair.wrapper, reason="repaired")
        site.run.crawler.stats.inc_value("wrapper/repairs")
        return True

    def _tell_lost(self, site: SiteState, names: Sequence[str]) -> None:
        if news := [name for name in names if (site.name, name) not in self._reported]:
            self._reported.update((site.name, name) for name in news)
            site.run.tell(
                f"{site.name}: its pages no longer show {', '.join(news)} as they did, "
                "and no new rule was found."
            )
