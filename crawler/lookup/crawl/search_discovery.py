"""Finds the way to search a site, and proves it by finding an item."""

from __future__ import annotations

import asyncio
import heapq
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from crawler.documents.page import Page
from crawler.documents.urls import site_of
from crawler.engine.absences import caption_of
from crawler.engine.page_loader import Loaded, PageLoader
from crawler.extraction.subject import TITLE, Subject, Task, described_key
from crawler.lookup.crawl.spec import LookupSpec
from crawler.lookup.crawl.task_runner import TaskRunner
from crawler.lookup.key_lookup import KeyLookup, in_market_of, searches, shortcuts, why_outside
from crawler.lookup.miss_page import MissPage, impossible_task
from crawler.navigation.forms.discovery import opensearch_links, opensearch_recipes, recipes
from crawler.navigation.forms.recipe import Recipe
from crawler.navigation.forms.search_forms import form_leads
from crawler.navigation.page_types.blocking_pages import is_captcha, is_login_wall
from crawler.navigation.results.main_list import result_list, template_of
from crawler.navigation.results.targets import LinkTarget, Targets
from crawler.network.errors import FetchError, SiteGivenUpError, WallError
from crawler.outcomes import Outcome
from crawler.products.read import is_product_page
from crawler.store.held_pages import ItemPage
from crawler.text.codes import code_key
from crawler.wording import counted

MOST_CANDIDATES = 6
# If this many of the list's keys are not found, an item from the site's own pages is tried.
KEYS_BEFORE_OWN_ITEM = 2
_MOST_SHOP_LISTS = 2
# A link further from the home page must look that much better to be followed first.
DEPTH_PENALTY = 0.02
# The most pages to open in search of an item that the site has.
PAGES_FOR_OWN_ITEM = 8


@dataclass(frozen=True)
class Finding:
    """A way of searching that answers."""

    recipe: Recipe
    # The look-up that proved it. Without one, it only answers: the site may lack the items.
    lookup: KeyLookup | None = None
    match: ItemPage | None = None

    @property
    def spelling(self) -> str | None:
        """The spelling by which the item was found."""
        return self.lookup.last_step.spelling if self.lookup and self.lookup.last_step else None


class SearchDiscovery:
    """Tries a site's ways of searching. Owns the template links of the page that offered one."""

    def __init__(
        self,
        spec: LookupSpec,
        site: str,
        loader: PageLoader,
        runner: TaskRunner,
        controls: Controls,
        most_pages: int,
    ) -> None:
        self._controls = controls
        self.start: Loaded | None = None  # the home page, if this run has fetched it
        self._site = site
        self._subject = spec.subject
        self._home = spec.homes[site]
        self._render = spec.render
        self._loader = loader
        self._runner = runner
        self._most_pages = most_pages
        self.template_links: frozenset[str] = frozenset()
        self._pages_seen = 0
        self._has_answered = False
        self._error: FetchError | None = None

    async def find(self, tasks: Sequence[Task], given: Recipe | None = None) -> Finding:
        """Try each way of searching until one finds an item, and by its key if it has one."""
        fallback: Finding | None = None
        tried = 0
        self._has_answered, self._error = False, None
        async for candidate in self._candidates(given):
            finding = await self._prove_with_own_item(candidate, tasks)
            if finding and finding.match:
                task = finding.match.task
                if finding.spelling != TITLE or not task.code:
                    return finding
                # The item is there and its key did not find it, so another form may do better.
                if not (fallback and fallback.match):
                    fallback, tasks = finding, [without_title(task)]
            fallback = fallback or finding
            self._has_answered = fallback is not None
            if (tried := tried + 1) == MOST_CANDIDATES:
                break
        if fallback:
            return fallback
        if tried:
            cause = 'the site answered every search with "not found"; add an item that it has, or'
        else:
            pages = counted(self._pages_seen, "page")
            shown = f', which shows "{caption_of(self.start.page)}"' if self.start else ""
            cause = f"no search form was found on {pages} from {self._home}{shown};"
        raise self._error or FetchError(
            Outcome.FAILED, f"{cause} name its search with -a search_url="
        )

    async def own_items(self, recipe: Recipe) -> list[Task]:
        """Return an item that the site's own pages show, if there is one."""
        try:
            self.start = self.start or await self._open(self._home, self._render == "always")
        except FetchError:
            return []
        return await self._controls.own_items(self.start, recipe)

    async def _prove_with_own_item(self, recipe: Recipe, tasks: Sequence[Task]) -> Finding | None:
        first = await self.prove(recipe, tasks[:KEYS_BEFORE_OWN_ITEM])
        if not first or first.match:
            return first
        rest = [*await self.own_items(first.recipe), *tasks[KEYS_BEFORE_OWN_ITEM:]]
        return await self.prove(first.recipe, rest) or first

    async def prove(self, recipe: Recipe, tasks: Sequence[Task]) -> Finding | None:
        """Search until an item is found. Return None if the site refused every search."""
        answered = False
        for task in tasks:
            lookup, match = await self._try(recipe, task)
            if (
                not match
                and lookup.evidence.wants_browser
                and self._render == "auto"
                and not recipe.render
            ):
                recipe = replace(recipe, render=True)
                lookup, match = await self._try(recipe, task)
            if match:
                return Finding(lookup.recipe, lookup, match)
            if lookup.failure:
                self._error = self._error or FetchError(
                    lookup.failure.outcome, lookup.failure.detail
                )
            answered |= not lookup.failure and bool(lookup.last_step)
            if lookup.failure and lookup.failure.is_wall:
                break
        return Finding(recipe) if answered else None

    async def renewed(self, recipe: Recipe) -> Recipe:
        """Return the recipe with the cookies and tokens of a new visit to its form."""
        if recipe.form_page:
            with suppress(FetchError):
                form = await self._loader.load(
                    recipe.form_page, render=recipe.render, is_usable=bool
                )
                return recipe.refreshed(form.page) or recipe
        return recipe

    async def _try(self, recipe: Recipe, task: Task) -> tuple[KeyLookup, ItemPage | None]:
        words = await self._runner.shop.queries(task)
        steps = searches(task, recipe, self._subject.spellings(task), words)
        lookup = KeyLookup(self._site, task, recipe, steps, template_links=self.template_links)
        lookup.miss_page = await self._controls.miss_page(lookup, new_token=recipe.needs_session)
        return lookup, next(iter(await self._runner.probe(lookup)), None)

    async def _candidates(self, given: Recipe | None) -> AsyncIterator[Recipe]:
        if given:
            yield replace(given, render=self._render == "always")
            return
        offered = set()
        async for page, rendered in self._pages():
            async for recipe in self._recipes_on(page):
                fields = () if recipe.needs_session else recipe.fields  # Tokens differ by page.
                identity = (recipe.method, recipe.url, recipe.field, recipe.box, fields)
                if identity in offered or (recipe.render and self._render == "never"):
                    continue
                offered.add(identity)
                self.template_links = frozenset(link.url for link in page.links)
                yield replace(recipe, render=recipe.render or rendered)

    async def _recipes_on(self, page: Page) -> AsyncIterator[Recipe]:
        found = recipes(page, hints=self._subject.hints)
        here = site_of(page.url)
        last_resorts = [recipe for recipe in found if recipe.box or site_of(recipe.url) != here]
        for recipe in found:
            if recipe not in last_resorts:
                if why_outside(self._site, recipe.url):  # Themes forget the market in their forms.
                    yield replace(recipe, url=in_market_of(self._home, recipe.url))
                yield recipe
        for url in opensearch_links(page)[:2]:
            with suppress(FetchError, SiteGivenUpError):  # It may be another site's file.
                for recipe in opensearch_recipes((await self._loader.file(url)).body, url):
                    yield recipe
        # A browser or another site's search is not worth trying beside a form that answers.
        for recipe in last_resorts:
            if not self._has_answered:
                yield recipe

    async def _pages(self) -> AsyncIterator[tuple[Page, bool]]:
        """Yield the home page, then those likeliest to have a form, and whether each is drawn."""
        render = self._render == "always"
        order = count()
        leads = [(0.0, next(order), 0, self._home)]
        seen, shop_lists = {self._home}, 0
        for pages_seen in range(1, self._most_pages + 1):
            self._pages_seen = pages_seen
            *_, depth, url = heapq.heappop(leads)
            try:
                loaded = await self._open(url, render)
            except FetchError:
                if depth == 0:
                    raise
            else:
                page, render = loaded.page, loaded.is_rendered
                self.start = loaded if depth == 0 else self.start
                yield page, render
                # A shop's categories all have the search that has just been tried.
                shop_lists += bool(depth and self._has_answered and _lists_goods(page))
                for score, lead in form_leads(page):
                    if lead not in seen:
                        seen.add(lead)
                        rank = depth * DEPTH_PENALTY - score
                        heapq.heappush(leads, (rank, next(order), depth + 1, lead))
            if not leads or shop_lists == _MOST_SHOP_LISTS:
                return

    async def _open(self, url: str, render: bool) -> Loaded:
        """Load the page. One that has a search form needs no browser."""
        return await self._loader.load(
            url,
            render=render or None,
            is_usable=lambda page: recipes(page) and not is_captcha(page),
        )


def _lists_goods(page: Page) -> bool:
    found = result_list(page)
    return found is not None and found.is_priced


def without_title(task: Task) -> Task:
    """Return the task so that only its key can find it. One that has no code stays as it is."""
    facts = {name: fact for name, fact in task.facts.items() if name != TITLE}
    return replace(task, facts=facts, item={}) if task.code else task


def titled_task(title: str) -> Task:
    """Return a task that nobody asked for, for a shop's own product that has no code."""
    item = {TITLE: title}
    return Task(described_key(item), title, asked=False, item=item)


class Controls:
    """Runs one site's experiments, with a key that cannot exist and an item that does."""

    def __init__(self, site: str, subject: Subject, loader: PageLoader, runner: TaskRunner) -> None:
        self._site = site
        self._subject = subject
        self._loader = loader
        self._runner = runner
        self._numbers = count()
        self._lock = asyncio.Lock()
        self._miss_pages: dict[tuple[object, ...], MissPage | None] = {}
        self._templates: dict[str, bool] = {}
        self._own_items: list[Task] = []
        self._has_sought_own_item = False

    @property
    def has_own_item(self) -> bool:
        return bool(self._own_items)

    @property
    def has_seen_shared_answer(self) -> bool:
        """Whether a search led to an address that shows whatever the session asked last."""
        return any(page and page.shared_url for page in self._miss_pages.values())

    async def miss_page(self, lookup: KeyLookup, *, new_token: bool) -> MissPage | None:
        """Return what a miss looks like with the look-up's recipe. The site is asked once."""
        recipe = lookup.recipe
        identity = (recipe.url.partition("?")[0], recipe.field, recipe.box, recipe.render)
        async with self._lock:
            if identity not in self._miss_pages:
                self._miss_pages[identity] = await self.new_miss_page(lookup, new_token=new_token)
        return self._miss_pages[identity]

    async def new_miss_page(self, like: KeyLookup, *, new_token: bool) -> MissPage | None:
        task = self._impossible(like.task)
        recipe = replace(like.recipe, spelling=TITLE) if like.task.by_title else like.recipe
        steps = searches(task, recipe, self._subject.spellings(task), new_token=new_token)
        lookup = KeyLookup(self._site, task, recipe, steps, template_links=like.template_links)
        return await self._runner.miss_page(lookup)

    async def trusted_template(self, recipe: Recipe, like: Task) -> str | None:
        """Return the recipe's address for any key, unless it shows an impossible item too."""
        if (template := recipe.detail_url) is None:
            return None
        async with self._lock:
            if template not in self._templates:
                task = self._impossible(like)
                steps = shortcuts(task, template, self._subject.spellings(task))
                lookup = KeyLookup(self._site, task, recipe, steps)
                self._templates[template] = not await self._runner.probe(
                    lookup, trusts_wrapper=True
                )
        return template if self._templates[template] else None

    async def own_items(self, start: Loaded, recipe: Recipe) -> list[Task]:
        """Return an item that the site's own pages show. It is sought once."""
        if self._has_sought_own_item or not self._subject.self_teaching:
            return self._own_items
        self._has_sought_own_item = True
        page, render, seen = start.page, start.is_rendered, {start.page.url}
        # Many catalogues answer an empty search with everything that they have.
        waiting = [recipe.submission("").url] if recipe.method == "GET" and not recipe.box else []
        for _ in range(PAGES_FOR_OWN_ITEM):
            key, fields = self._subject.described(page) or (None, {})
            if key:
                facts = {TITLE: fields[TITLE]} if fields.get(TITLE) else {}
                codes = dict.fromkeys(filter(None, map(fields.get, self._subject.code_fields)))
                self._own_items = [Task(code_key(one), one, facts, asked=False) for one in codes]
                break
            if fields.get(TITLE) and is_product_page(page):
                self._own_items = [titled_task(fields[TITLE])]
                break
            listed, others = _leads(page, seen)
            waiting = [*listed, *waiting, *others]
            if not waiting:
                break
            try:
                url = waiting.pop(0)
                page = (await self._loader.load(url, render=render, is_usable=is_login_wall)).page
            except WallError as wall:
                self._runner.last_wall = wall
            except FetchError:
                continue
        return self._own_items

    def _impossible(self, like: Task) -> Task:
        return impossible_task(like, f"{self._site} {next(self._numbers)}")


def _leads(page: Page, seen: set[str]) -> tuple[list[str], list[str]]:
    """Return two of the page's listed items, and the links of its longest menu."""
    listed = result_list(page, suggestions=True)
    items = [link.url for link in listed.links if link.url not in seen][:2] if listed else []
    seen.update(items)
    targets = Targets(page, None)
    links = [one for one in page.links if targets.of(one) in (LinkTarget.PAGE, LinkTarget.INDEX)]
    shapes = Counter(template_of(link) for link in links)
    menu = [link.url for link in sorted(links, key=lambda link: -shapes[template_of(link)])]
    others = [url for url in dict.fromkeys(menu) if url not in seen][:3]
    seen.update(others)
    return items, others
