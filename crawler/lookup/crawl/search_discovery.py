"""Finds the way to search a site, and proves it by finding an item."""

from __future__ import annotations

import heapq
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from crawler.documents.page import Page
from crawler.documents.urls import site_of
from crawler.engine.page_loader import PageLoader
from crawler.extraction.subject import TITLE, Task
from crawler.lookup.crawl.controls import Controls
from crawler.lookup.crawl.spec import LookupSpec
from crawler.lookup.crawl.task_runner import TaskRunner
from crawler.lookup.key_lookup import KeyLookup, searches
from crawler.lookup.miss_page import caption_of
from crawler.navigation.forms.discovery import opensearch_links, opensearch_recipes, recipes
from crawler.navigation.forms.recipe import Recipe
from crawler.navigation.forms.search_forms import form_leads
from crawler.navigation.page_types.blocking_pages import is_captcha
from crawler.network.errors import FetchError, SiteGivenUpError
from crawler.outcomes import Outcome
from crawler.store.held_pages import ItemPage
from crawler.wording import counted

MOST_CANDIDATES = 6
# If this many of the list's keys are not found, an item from the site's own pages is tried.
KEYS_BEFORE_OWN_ITEM = 2
# A link further from the home page must look that much better to be followed first.
DEPTH_PENALTY = 0.02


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
        self._start: tuple[Page, bool] | None = None  # the home page, and whether it was rendered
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

    @property
    def start_page(self) -> Page | None:
        """The home page, if this run has fetched it."""
        return self._start[0] if self._start else None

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
            shown = f', which shows "{caption_of(self._start[0])}"' if self._start else ""
            cause = f"no search form was found on {pages} from {self._home}{shown};"
        raise self._error or FetchError(
            Outcome.FAILED, f"{cause} name its search with -a search_url="
        )

    async def own_items(self, recipe: Recipe) -> list[Task]:
        """An item that the site's own pages show, if there is one."""
        try:
            self._start = self._start or await self._open(self._home, self._render == "always")
        except FetchError:
            return []
        page, rendered = self._start
        return await self._controls.own_items(page, recipe, render=rendered)

    async def _prove_with_own_item(self, recipe: Recipe, tasks: Sequence[Task]) -> Finding | None:
        first = await self.prove(recipe, tasks[:KEYS_BEFORE_OWN_ITEM])
        if not first or first.match:
            return first
        rest = [*await self.own_items(first.recipe), *tasks[KEYS_BEFORE_OWN_ITEM:]]
        return await self.prove(first.recipe, rest) or first

    async def prove(self, recipe: Recipe, tasks: Sequence[Task]) -> Finding | None:
        """None if the site refused every search."""
        answered = False
        for task in tasks:
            lookup, match = await self._try(recipe, task)
            if not match and lookup.wants_browser and self._render == "auto" and not recipe.render:
                recipe = replace(recipe, render=True)
                lookup, match = await self._try(recipe, task)
            if match:
                return Finding(lookup.recipe, lookup, match)
            if lookup.failure:
                self._error = self._error or FetchError(
                    lookup.failure.outcome, lookup.failure.detail
                )
            answered |= not lookup.failure and bool(lookup.last_step)
            if lookup.met_wall:
                break
        return Finding(recipe) if answered else None

    async def renewed(self, recipe: Recipe) -> Recipe:
        """The recipe with the cookies and tokens of a new visit to its form."""
        if recipe.form_page:
            with suppress(FetchError):
                form = await self._loader.load(
                    recipe.form_page, render=recipe.render, is_usable=bool
                )
                return recipe.refreshed(form.page) or recipe
        return recipe

    async def _try(self, recipe: Recipe, task: Task) -> tuple[KeyLookup, ItemPage | None]:
        steps = searches(task, recipe, self._subject.spellings(task))
        lookup = KeyLookup(self._site, task, recipe, steps, template_links=self.template_links)
        lookup.miss_page = await self._controls.miss_page(lookup, new_token=recipe.needs_session)
        return lookup, await self._runner.probe(lookup)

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
        """The home page, then those most likely to have a form, and whether each was rendered."""
        render = self._render == "always"
        order = count()
        leads = [(0.0, next(order), 0, self._home)]
        seen = {self._home}
        for pages_seen in range(1, self._most_pages + 1):
            self._pages_seen = pages_seen
            *_, depth, url = heapq.heappop(leads)
            try:
                page, render = await self._open(url, render)
            except FetchError:
                if depth == 0:
                    raise
            else:
                self._start = (page, render) if depth == 0 else self._start
                yield page, render
                for score, lead in form_leads(page):
                    if lead not in seen:
                        seen.add(lead)
                        rank = depth * DEPTH_PENALTY - score
                        heapq.heappush(leads, (rank, next(order), depth + 1, lead))
            if not leads:
                return

    async def _open(self, url: str, render: bool) -> tuple[Page, bool]:
        """Return the page, and whether it was rendered. One that has a search form will do."""
        loaded = await self._loader.load(
            url,
            render=render or None,
            is_usable=lambda page: recipes(page) and not is_captcha(page),
        )
        return loaded.page, loaded.is_rendered


def without_title(task: Task) -> Task:
    """Return the task so that only its key can find it. One that has no code stays as it is."""
    facts = {name: fact for name, fact in task.facts.items() if name != TITLE}
    return replace(task, facts=facts) if task.code else task
