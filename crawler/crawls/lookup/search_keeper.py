"""Keeps a site's search recipe: gets one, refines it, and replaces it when it fails."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

from crawler.crawls.fetcher import Fetcher
from crawler.crawls.lookup.search_discovery import Finding, SearchDiscovery
from crawler.crawls.site_rules import learned_recipe
from crawler.crawls.site_state import SiteState
from crawler.documents.urls import canonical_url
from crawler.lookup.key_lookup import KeyLookup, Purpose, Step, searches, shortcuts
from crawler.navigation.recipes.detail_urls import learn_detail_url
from crawler.navigation.recipes.recipe import Recipe
from crawler.network.errors import FetchError
from crawler.subjects.subject import TITLE, Task

UNKNOWN_SPELLING = "plain"
# After this many items that only their title found, the site is taken not to know the keys.
TITLE_HITS = 5
URLS_TO_COMPARE = 6
HITS_PER_COMPARISON = 100
FRAME_LINKS_TO_SAVE = 500


class SearchKeeper:
    def __init__(
        self, site: SiteState, courier: Fetcher, *, home: str, render: str, given: Recipe | None
    ) -> None:
        self._site = site
        self._courier = courier
        self._scout = SearchDiscovery(site, courier, home, render)
        self._render = render
        self._given = given
        self.saved = learned_recipe(site.run, site.name, site.subject.name)
        self._skips_searches = site.run.crawler.settings.getbool("SKIP_SEARCHES")
        self._found_at: deque[tuple[Mapping[str, str], str]] = deque(maxlen=URLS_TO_COMPARE)
        self._hits = self._title_hits = self._token_renewals = 0
        self.recipe: Recipe
        self.is_proven = False

    @property
    def needs_new_tokens(self) -> bool:
        """Whether a token serves one search only. Searches must then take turns."""
        return self._token_renewals >= 2

    async def prepare(self, trial: Sequence[Task]) -> Finding | None:
        """Take up the saved recipe, or scout for one."""
        recipe = self.saved.value
        if recipe and not (self._given and self._given.url != recipe.url):
            if self._render != "auto":
                recipe = replace(recipe, render=self._render == "always")
            if recipe.render or not recipe.box:
                self.recipe = await self._scout.renewed(recipe) if recipe.needs_session else recipe
                self.recall_frame()
                self.is_proven = True
                return None
        return self._take(await self._scout.find(trial, self._given))

    def recall_frame(self) -> None:
        self._courier.frame = frozenset(self.saved.origin.get("frame", ()))

    def hunt(self, task: Task, *, collects_all: bool = False) -> KeyLookup:
        spellings = self._site.subject.spellings(task)
        steps = searches(self.recipe, spellings, new_token=self.needs_new_tokens)
        if self._skips_searches and not collects_all:
            steps[:0] = shortcuts(task, self.recipe, spellings)
        rules = self._site.saved_wrapper.stamp if self._site.wrapper else None
        return KeyLookup(self._site.name, task, self.recipe, steps, collects_all, rules)

    def note_hit(self, hunt: KeyLookup) -> None:
        """Learn from a hunt that has found its item."""
        step, url = hunt.last_step, hunt.found_at
        assert step is not None
        assert url is not None
        if hunt.renewed_token:
            self._token_renewals += 1
            self.recipe = replace(self.recipe, url=hunt.recipe.url, fields=hunt.recipe.fields)
        if hunt.collects_all and self.is_proven:
            return
        spellings = self._site.subject.spellings(hunt.task)
        if step.purpose is not Purpose.SEARCH or url != hunt.recipe.submission(step.text).url:
            # Session ids and tracking parameters would make every URL look different.
            keys = {name: text for name, text in spellings.items() if name != TITLE}
            self._found_at.append((keys, canonical_url(url)))
        if step.purpose is Purpose.SHORTCUT:
            return
        self._hits += 1
        refined = replace(self.recipe, spelling=self._spelling(step), detail_url=self._template())
        if refined != self.recipe or not self.is_proven:
            self.recipe, self.is_proven = refined, True
            # Small refinements are no reason to bother a user who keeps their own recipe.
            if not self.saved.edited:
                self._save("learned")

    async def check(self, known: Sequence[Task], missed: Sequence[Task]) -> bool:
        """After misses, search for items that the site had. True if the misses need another try."""
        if not self.is_proven:
            return bool(self._take(await self._scout.find(missed, self._given)).hunt)
        if not known:
            return False
        before = self.recipe
        if before.spelling not in (TITLE, UNKNOWN_SPELLING):
            # Finding a title would not show that the keys can still be found.
            known = [_without_title(task) for task in known]
        finding = await self._scout.prove(before, known)
        if finding and finding.hunt and finding.recipe.render == before.render:
            return False
        if before.form_page and not (finding and finding.hunt):
            finding = await self._scout.prove(await self._scout.renewed(before), known)
            if finding and finding.hunt and _path(finding.recipe) == _path(before):
                # Only the session had run out.
                self._token_renewals += 1
                self.recipe = finding.recipe
                return True
        return await self._replace(finding, known, missed)

    async def _replace(
        self, finding: Finding | None, known: Sequence[Task], missed: Sequence[Task]
    ) -> bool:
        if not (finding and finding.hunt):
            try:
                finding = await self._scout.find([*known, *missed[:2]], self._given)
            except FetchError as trouble:
                raise FetchError(
                    trouble.outcome, f"the search stopped working: {trouble.detail}"
                ) from None
        if finding.hunt is None:
            if await self._still_has_any(known):
                raise FetchError(
                    "failed", "the search no longer finds items that the site still has"
                )
            return False
        self._site.run.tell(
            f"{self._site.name}: its search stopped working, so it was learned again."
        )
        assert finding.hunt.last_step is not None
        self._found_at.clear()
        self._hits = 0
        self.recipe = replace(finding.recipe, spelling=UNKNOWN_SPELLING)
        self.recipe = replace(self.recipe, spelling=self._spelling(finding.hunt.last_step))
        self._save("repaired")
        return True

    async def _still_has_any(self, known: Sequence[Task]) -> bool:
        for task in known:
            steps = shortcuts(task, self.recipe, {})
            if await self._courier.probe(KeyLookup(self._site.name, task, self.recipe, steps)):
                return True
        return False

    def _save(self, reason: str) -> None:
        frame = sorted(self._courier.frame)[:FRAME_LINKS_TO_SAVE]
        self.saved.adopt(self.recipe, reason=reason, frame=frame)

    def _take(self, finding: Finding) -> Finding:
        self.recipe = finding.recipe
        if finding.hunt and finding.catch:
            self.note_hit(finding.hunt)
            if self.recipe.render and self._render == "auto":
                self._site.run.tell(
                    f"{self._site.name} needs a browser, so its pages are rendered."
                )
        return finding

    def _spelling(self, step: Step) -> str:
        if self.recipe.spelling != UNKNOWN_SPELLING:
            return self.recipe.spelling
        if step.spelling != TITLE:
            return step.spelling
        self._title_hits += 1
        return TITLE if self._title_hits >= TITLE_HITS else UNKNOWN_SPELLING

    def _template(self) -> str | None:
        template = self.recipe.detail_url
        is_due = self._hits <= URLS_TO_COMPARE or self._hits % HITS_PER_COMPARISON == 0
        # With a template in force, a hit by search means that the template has just missed.
        if len(self._found_at) >= 3 and (is_due or (template and self._skips_searches)):
            return learn_detail_url(self._found_at)
        return template


def _without_title(task: Task) -> Task:
    return replace(task, facts={name: fact for name, fact in task.facts.items() if name != TITLE})


def _path(recipe: Recipe) -> str:
    return recipe.url.partition("?")[0].partition(";")[0]
