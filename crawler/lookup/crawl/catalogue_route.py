"""Decides when a look-up goes through the shop's catalogue, and not through its search."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from crawler.catalogue.crawl.inventory import source_names
from crawler.catalogue.leads import shows_a_catalogue
from crawler.documents.page import Page
from crawler.engine.record_writer import RecordWriter
from crawler.engine.saved_rules import saved_recipe
from crawler.extraction.subject import Task
from crawler.lookup.crawl.catalogue_matcher import Found
from crawler.lookup.crawl.catalogue_search import CatalogueSearch
from crawler.lookup.crawl.spec import LookupSpec
from crawler.lookup.crawl.task_source import TaskSource
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.store.shops import ProductPages

# With fewer keys than these, finding out would cost more than it could save.
_KEYS_TO_SIZE_THE_SHOP = 100
_KEYS_TO_LEARN_THE_JSON = 10


class Verdict(NamedTuple):
    """The outcome of a key that the catalogue did not give."""

    task: Task
    outcome: Outcome
    detail: str


class CatalogueRoute:
    """One site's other way to its items. Each method yields the keys that it can settle."""

    def __init__(self, spec: LookupSpec, writer: RecordWriter, source: TaskSource) -> None:
        self._run = run = writer.run
        self._site = site = writer.site
        self._spec = spec
        self._writer = writer
        self._source = source
        has_sources = bool(source_names(run.crawler.settings))
        self.is_open = has_sources and spec.subject.self_teaching and not spec.collects_all
        skips = run.crawler.settings.getbool("SKIP_SEARCHES") and site not in spec.recipes
        self._may_skip_searches = self.is_open and skips

    async def before_the_search(self) -> AsyncIterator[Found | Verdict]:
        """Go straight to the pages that a catalogue has shown, where no plain search is known."""
        run, site = self._run, self._site
        recipe = saved_recipe(run, site, self._spec.subject).value
        is_slow = self._may_skip_searches and (not recipe or recipe.render)
        if is_slow and ProductPages(run.store, site):
            with suppress(FetchError):
                async for match in self._search().known(self._source.tasks()):
                    yield match

    async def if_the_shop_is_small(self, start: Page | None) -> AsyncIterator[Found | Verdict]:
        """Read the whole catalogue if that is cheaper. `start` is the home page, if at hand."""
        tasks = self._source.tasks() if self._may_skip_searches else ()
        unknown = sum(task.asked and not task.stored and not task.by_address for task in tasks)
        if unknown < _KEYS_TO_SIZE_THE_SHOP:
            return
        if start and not self._writer.loader.downloads.sitemaps and not shows_a_catalogue(start):
            return
        with suppress(FetchError):
            search = self._search()
            if await search.is_cheaper(unknown):
                search.shop.tell("it is small beside the list, so its catalogue is read")
                async for match in search.find(self._source.tasks()):
                    yield match
                for verdict in map(Verdict._make, search.misses()):
                    if verdict.outcome is not Outcome.FAILED:  # The search may do better.
                        yield verdict

    async def beside_the_browser(self) -> AsyncIterator[Found | Verdict]:
        """Take what the JSON has of a shop that is drawn by script. The rest is searched for."""
        if (
            self.is_open
            and len(self._source.trial(_KEYS_TO_LEARN_THE_JSON)) == _KEYS_TO_LEARN_THE_JSON
        ):
            with suppress(FetchError):
                async for match in self._search().find(self._source.tasks(), thorough=False):
                    yield match

    def can_replace(self, error: FetchError) -> bool:
        """Return whether no search was found because there is none, or robots.txt forbids it."""
        is_missing = error.outcome is Outcome.FAILED
        return self.is_open and (is_missing or bool(self._last_forbidden))

    def refusal_of(self, search_url: str) -> FetchError | None:
        """Return an error if robots.txt has come to forbid a search that was learned before."""
        if self.is_open and self._last_forbidden.partition("?")[0] == search_url.partition("?")[0]:
            return FetchError(Outcome.BLOCKED, "robots.txt forbids the search")
        return None

    async def in_place_of_the_search(
        self, error: FetchError, why: str = ""
    ) -> AsyncIterator[Found | Verdict]:
        """Settle every key. Raises `error` again if the shop has no catalogue to be found."""
        search = self._search()
        try:
            async for match in search.find(self._source.tasks()):
                yield match
        except FetchError:
            if search.shop.state.products:
                raise
        if not search.shop.state.used and search.wanted.asked:
            raise error
        why = why or (
            "robots.txt forbids its search"
            if error.outcome is Outcome.BLOCKED
            else "it has no search that works"
        )
        source = " and ".join(search.shop.state.used) or "its pages"
        search.shop.tell(f"{why}, so the keys were looked for by way of {source}")
        is_partial = not (search.shop.state.is_complete or search.shop.state.is_over_budget)
        for task, outcome, detail in search.misses():
            if outcome is Outcome.FAILED and is_partial:  # Only the search could have told.
                outcome, detail = Outcome(error.outcome), f"{error.detail}; {detail}"
            yield Verdict(task, outcome, detail)

    async def after_titles(self, left: Mapping[str, Verdict]) -> AsyncIterator[Found | Verdict]:
        """Settle the codes that a search for titles has left. A shop may spell a title otherwise.

        The search's verdict stands where the catalogue cannot tell, or it names another edition.
        """
        verdicts = dict(left)
        error = FetchError(Outcome.FAILED, "its search finds only titles")
        with suppress(FetchError):
            async for result in self.in_place_of_the_search(error, why=error.detail):
                earlier = left.get(result.task.key)
                is_mismatch = earlier is not None and earlier.outcome is Outcome.MISMATCH
                if isinstance(result, Verdict) and (
                    is_mismatch or result.outcome is Outcome.FAILED
                ):
                    continue
                verdicts.pop(result.task.key, None)
                yield result
        for verdict in verdicts.values():
            yield verdict

    @property
    def _last_forbidden(self) -> str:
        return self._writer.loader.downloads.last_forbidden

    def _search(self) -> CatalogueSearch:
        return CatalogueSearch(self._writer, self._spec.homes[self._site])
