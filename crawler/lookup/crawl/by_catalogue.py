"""Settles a look-up's keys by the shop's catalogue, where its search cannot or costs more."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from hashlib import sha256
from itertools import islice

from crawler.catalogue.crawl.inventory import source_names
from crawler.catalogue.leads import shows_a_catalogue
from crawler.catalogue.state import SourceName
from crawler.engine.record_writer import RecordWriter
from crawler.extraction.subject import Task
from crawler.lookup.crawl.catalogue_pages import TakeHits
from crawler.lookup.crawl.index_filler import IndexFiller
from crawler.lookup.crawl.lookup_shop import LookupShop
from crawler.lookup.crawl.search_keeper import SearchKeeper
from crawler.lookup.crawl.spec import LookupSpec
from crawler.lookup.crawl.task_runner import TaskRunner
from crawler.lookup.crawl.task_source import TaskSource
from crawler.lookup.health import Miss
from crawler.lookup.results import is_book_line
from crawler.network.errors import FetchError
from crawler.outcomes import MISSES, Outcome
from crawler.store.held_pages import ItemPage

# With fewer keys than these, finding out would cost more than it could save.
_KEYS_TO_SIZE_THE_SHOP, _TITLES_TO_SIZE_THE_SHOP = 100, 20
_KEYS_TO_LEARN_THE_JSON = 10
# Categories leave products out more often than a sitemap or an API does.
_MISSES_PER_CHECK, _MISSES_PER_CHECK_OF_LISTS, _FEWEST_CHECKS = 25, 4, 5


class Strategy(Enum):
    """How a site's keys are found. The value tells the user why."""

    SEARCH = "it has a search"
    # The catalogue first. The search gets the keys that are left.
    SMALL_SHOP = "it has few products for the length of the list"
    JSON_FIRST = "its search needs a browser"
    POOR_SEARCH = "its search does not find an item that its pages show"
    # The catalogue settles every key that is open.
    NO_SEARCH = "it has no search that works"
    FORBIDDEN = "robots.txt forbids its search"
    ONLY_TITLES = "its search finds only titles"


class CatalogueLookup:
    """Chooses a site's strategy, and reads its catalogue for it. Hits go to `take_hits`."""

    def __init__(
        self,
        spec: LookupSpec,
        writer: RecordWriter,
        runner: TaskRunner,
        searches: SearchKeeper,
        source: TaskSource,
        take_hits: TakeHits,
    ) -> None:
        settings = writer.run.crawler.settings
        self._home = spec.homes[writer.site]
        self._writer = writer
        self._runner = runner
        self._searches = searches
        self._source = source
        self._take_hits = take_hits
        knows_codes = spec.subject.self_teaching and not spec.collects_all
        self.is_available = knows_codes and bool(source_names(settings))
        skips_searches = settings.getbool("SKIP_SEARCHES") and writer.site not in spec.recipes
        self.is_preferred = self.is_available and skips_searches
        self.first_match: ItemPage | None = None  # by which the search was found

    def choose_strategy(self, no_search: FetchError | None, *, is_shared: bool) -> Strategy:
        """Return the site's strategy. Raise `no_search` if there is no other way."""
        if no_search:
            if self.is_available and no_search.outcome is Outcome.FAILED:
                return Strategy.NO_SEARCH
            if self.is_available and self._writer.loader.downloads.last_forbidden:
                return Strategy.FORBIDDEN
            raise no_search
        if self.is_available and self._searches.misses_own_item:
            return Strategy.POOR_SEARCH
        if self._searches.recipe.render:
            has_many = len(self._source.trial(_KEYS_TO_LEARN_THE_JSON)) == _KEYS_TO_LEARN_THE_JSON
            return Strategy.JSON_FIRST if self.is_available and has_many else Strategy.SEARCH
        # Workers share no catalogue.
        return Strategy.SMALL_SHOP if not is_shared and self._may_be_small() else Strategy.SEARCH

    async def read_known(self) -> None:
        await self._filler().read_known(self._source.tasks())

    async def read_first(self, strategy: Strategy) -> list[Miss]:
        """Read the catalogue before the search, if the strategy says so. Return what it settles."""
        with suppress(FetchError):
            if strategy is Strategy.JSON_FIRST:
                await self._filler().read_json(self._source.tasks())
            elif strategy is Strategy.SMALL_SHOP:
                return await self._read_if_small()
            elif strategy is Strategy.POOR_SEARCH:
                misses = await self.misses(strategy, FetchError(Outcome.FAILED, strategy.value))
                return [miss for miss in misses if miss.outcome in MISSES]
        return []

    async def misses(self, strategy: Strategy, error: FetchError) -> list[Miss]:
        """Read the catalogue, and return the keys that it lacks. Raise `error` if there is none."""
        filler = self._filler()
        state = filler.shop.state
        try:
            await filler.read_everything(self._source.tasks())
        except FetchError:
            if state.products:
                raise
        misses = await filler.misses(error)
        if misses and not state.used:
            raise error
        source = " and ".join(state.used) or "its pages"
        filler.shop.tell(f"{strategy.value}, so the items were looked up in {source}")
        return misses

    def _may_be_small(self) -> bool:
        if not self.is_preferred:
            return False
        fewest = _TITLES_TO_SIZE_THE_SHOP if self._goes_by_titles() else _KEYS_TO_SIZE_THE_SHOP
        if self._source.count_new(fewest) < fewest:
            return False
        start = self._searches.start_page
        has_sitemap = bool(self._writer.loader.downloads.sitemaps)
        return not start or has_sitemap or shows_a_catalogue(start.page)

    def _goes_by_titles(self) -> bool:
        """Return whether the shop's lists can tell which pages to open for the new keys."""
        first = list(islice(self._source.new_tasks(), _KEYS_TO_SIZE_THE_SHOP))
        return 2 * sum(map(self._is_found_by_title, first)) > len(first)

    def _is_found_by_title(self, task: Task) -> bool:
        is_by_code = task.code and self._searches.finds_codes
        return task.is_described and not (is_book_line(task) or is_by_code)

    async def _read_if_small(self) -> list[Miss]:
        filler = self._filler()
        if not await filler.shop.is_small(self._source.count_new()):
            return []
        filler.shop.log(f"{Strategy.SMALL_SHOP.value}, so its catalogue is read")
        await filler.read_everything(self._source.tasks(), can_search=True)
        misses = [miss for miss in await filler.misses() if miss.outcome in MISSES]
        return misses if await self._search_agrees(filler.shop, misses) else []

    async def _search_agrees(self, shop: LookupShop, misses: Sequence[Miss]) -> bool:
        """Search for some keys that the catalogue lacks. Return True if none is found."""
        is_of_lists = shop.last_source == SourceName.LISTS and not shop.by_titles
        count = len(misses) // (_MISSES_PER_CHECK_OF_LISTS if is_of_lists else _MISSES_PER_CHECK)
        shuffled = sorted(misses, key=lambda miss: sha256(miss.task.key.encode()).digest())
        for miss in shuffled[: max(count, _FEWEST_CHECKS)]:
            lookup = await self._searches.plan(miss.task)
            if hits := await self._runner.probe(lookup, trusts_wrapper=True):
                shop.log(f"its catalogue lacks {hits[0].url}, so its search is used")
                await self._take_hits(hits)
            if hits or lookup.failure or Miss.of(lookup).doubt(lookup.miss_page):
                return False
        return True

    def _filler(self) -> IndexFiller:
        return IndexFiller(
            self._writer,
            self._home,
            self._runner,
            self._searches,
            self._take_hits,
            self.first_match,
            by_titles=self._goes_by_titles(),
        )
