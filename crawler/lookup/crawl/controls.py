"""The experiments behind a site's claims: a key that cannot exist, and an item that does."""

from __future__ import annotations

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import count

from crawler.documents.page import Page
from crawler.engine.page_loader import PageLoader
from crawler.extraction.subject import TITLE, Subject, Task
from crawler.lookup.crawl.task_runner import TaskRunner
from crawler.lookup.key_lookup import KeyLookup, searches, shortcuts
from crawler.lookup.miss_page import MissPage, impossible_task
from crawler.navigation.forms.recipe import Recipe
from crawler.navigation.page_types.blocking_pages import is_login_wall
from crawler.navigation.results.main_list import result_list, template_of
from crawler.navigation.results.targets import LinkTarget, Targets
from crawler.network.errors import FetchError
from crawler.text.codes import code_key

# The most pages to open in search of an item that the site has.
PAGES_FOR_OWN_ITEM = 8


class Controls:
    """Owns what one site's controls have shown in this run."""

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
    def has_seen_shared_answer(self) -> bool:
        """Whether a search led to an address that shows whatever the session asked last."""
        return any(page and page.shared_url for page in self._miss_pages.values())

    async def miss_page(self, lookup: KeyLookup, *, new_token: bool) -> MissPage | None:
        """What a miss looks like with the look-up's recipe. The site is asked once."""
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
        """The recipe's address for any key, unless it seems to have an impossible item too."""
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

    async def own_items(self, start: Page, recipe: Recipe, *, render: bool) -> list[Task]:
        """An item that the site's own pages show, for a list that offers none. Sought once."""
        if self._has_sought_own_item or not self._subject.self_teaching:
            return self._own_items
        self._has_sought_own_item = True
        page, seen = start, {start.url}
        # Many catalogues answer an empty search with everything that they have.
        waiting = [recipe.submission("").url] if recipe.method == "GET" and not recipe.box else []
        for _ in range(PAGES_FOR_OWN_ITEM):
            key, fields = self._subject.described(page) or (None, {})
            if key:
                facts = {TITLE: fields[TITLE]} if fields.get(TITLE) else {}
                codes = dict.fromkeys(filter(None, map(fields.get, self._subject.code_fields)))
                self._own_items = [Task(code_key(one), one, facts, asked=False) for one in codes]
                break
            listed, others = _leads(page, seen)
            waiting = [*listed, *waiting, *others]
            if not waiting:
                break
            with suppress(FetchError):
                loaded = await self._loader.load(
                    waiting.pop(0), render=render, is_usable=is_login_wall
                )
                page = loaded.page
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
