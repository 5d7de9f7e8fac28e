"""Keeps a site's search recipe: gets one, refines it, and replaces it when it fails."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

from crawler.crawls.fetcher import Fetcher
from crawler.crawls.lookup.search_discovery import Finding, SearchDiscovery
from crawler.crawls.lookup.spec import LookupSpec
from crawler.crawls.lookup.task_runner import TaskRunner
from crawler.crawls.run import Run
from crawler.crawls.saved_rules import saved_recipe
from crawler.documents.urls import canonical_url
from crawler.errors import FailureKind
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
TEMPLATE_LINKS_TO_SAVE = 500


class SearchBrokenError(FetchError):
    """The search has stopped working, so the run's misses are in doubt too."""


class SearchKeeper:
    """Owns a site's recipe, its proof and its versions."""

    def __init__(
        self, run: Run, spec: LookupSpec, site: str, fetcher: Fetcher, runner: TaskRunner
    ) -> None:
        settings = run.crawler.settings
        self._run = run
        self._site = site
        self._subject = spec.subject
        self._render = spec.render
        self._given = spec.recipes.get(site)
        self._runner = runner
        most_pages = settings.getint("FORM_SEARCH_PAGES")
        self._discovery = SearchDiscovery(spec, site, fetcher, runner, most_pages)
        self._saved = saved_recipe(run, site, spec.subject.name)
        self._skips_searches = settings.getbool("SKIP_SEARCHES")
        self._found_at: deque[tuple[Mapping[str, str], str]] = deque(maxlen=URLS_TO_COMPARE)
        self._hits = self._title_hits = self._token_renewals = 0
        self.recipe: Recipe
        self.is_proven = False

    @property
    def needs_new_tokens(self) -> bool:
        """Whether a token serves one search only. Searches must then take turns."""
        return self._token_renewals >= 2

    async def prepare(self, trial: Sequence[Task], *, anew: bool) -> Finding | None:
        """Take up the saved recipe, or else discover one and return its proof."""
        recipe = None if anew else self._saved.value
        if recipe and not (self._given and self._given.url != recipe.url):
            if self._render != "auto":
                recipe = replace(recipe, render=self._render == "always")
            if recipe.render or not recipe.box:
                self.recipe = (
                    await self._discovery.renewed(recipe) if recipe.needs_session else recipe
                )
                self._recall_template_links()
                self.is_proven = True
                return None
        return self._take(await self._discovery.find(trial, self._given))

    @property
    def template_links(self) -> frozenset[str]:
        return self._discovery.template_links

    def reload(self) -> None:
        """Take up what another worker has learned."""
        self._saved.reload()
        self._recall_template_links()

    def plan(self, task: Task, *, collects_all: bool = False) -> KeyLookup:
        """The task's look-up, with the steps that the recipe gives it."""
        spellings = self._subject.spellings(task)
        steps = searches(self.recipe, spellings, new_token=self.needs_new_tokens)
        if self._skips_searches and not collects_all:
            steps[:0] = shortcuts(task, self.recipe, spellings)
        links = self.template_links
        return KeyLookup(self._site, task, self.recipe, steps, collects_all, template_links=links)

    def note_hit(self, lookup: KeyLookup) -> None:
        """Learn from a look-up that has found its item."""
        step, url = lookup.last_step, lookup.found_at
        assert step is not None
        assert url is not None
        if lookup.renewed_token:
            self._token_renewals += 1
            self.recipe = replace(self.recipe, url=lookup.recipe.url, fields=lookup.recipe.fields)
        if lookup.collects_all and self.is_proven:
            return
        spellings = self._subject.spellings(lookup.task)
        if step.purpose is not Purpose.SEARCH or url != lookup.recipe.submission(step.text).url:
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
            if not self._saved.edited:
                self._save("learned")

    async def check(self, known: Sequence[Task], missed: Sequence[Task]) -> bool:
        """Search for items that the site had, and return whether the misses need another try.

        If those are not found, the session is renewed, and then the recipe is learned again.
        """
        if not self.is_proven:
            return bool(self._take(await self._discovery.find(missed, self._given)).lookup)
        if not known:
            return False
        before = self.recipe
        if before.spelling not in (TITLE, UNKNOWN_SPELLING):
            # Finding a title would not show that the keys can still be found.
            known = [_without_title(task) for task in known]
        finding = await self._discovery.prove(before, known)
        if finding and finding.lookup and finding.recipe.render == before.render:
            return False
        if before.form_page and not (finding and finding.lookup):
            finding = await self._discovery.prove(await self._discovery.renewed(before), known)
            if finding and finding.lookup and _path(finding.recipe) == _path(before):
                # Only the session had run out.
                self._token_renewals += 1
                self.recipe = finding.recipe
                return True
        return await self._replace(finding, known, missed)

    async def _replace(
        self, finding: Finding | None, known: Sequence[Task], missed: Sequence[Task]
    ) -> bool:
        if not (finding and finding.lookup):
            try:
                finding = await self._discovery.find([*known, *missed[:2]], self._given)
            except FetchError as error:
                raise SearchBrokenError(
                    error.outcome, f"the search stopped working: {error.detail}"
                ) from None
        if finding.lookup is None:
            if await self._still_has_any(known):
                raise SearchBrokenError(
                    FailureKind.FAILED, "the search no longer finds items that the site still has"
                )
            return False
        self._run.tell(f"{self._site}: its search stopped working, so it was learned again.")
        assert finding.lookup.last_step is not None
        self._found_at.clear()
        self._hits = 0
        self.recipe = replace(finding.recipe, spelling=UNKNOWN_SPELLING)
        self.recipe = replace(self.recipe, spelling=self._spelling(finding.lookup.last_step))
        self._save("repaired")
        return True

    async def _still_has_any(self, known: Sequence[Task]) -> bool:
        for task in known:
            steps = shortcuts(task, self.recipe, {})
            if await self._runner.probe(KeyLookup(self._site, task, self.recipe, steps)):
                return True
        return False

    def _recall_template_links(self) -> None:
        self._discovery.template_links = frozenset(self._saved.origin.get("frame", ()))

    def _save(self, reason: str) -> None:
        links = sorted(self.template_links)[:TEMPLATE_LINKS_TO_SAVE]
        self._saved.adopt(self.recipe, reason=reason, frame=links)

    def _take(self, finding: Finding) -> Finding:
        self.recipe = finding.recipe
        if finding.lookup and finding.match:
            self.note_hit(finding.lookup)
            if self.recipe.render and self._render == "auto":
                self._run.tell(f"{self._site} needs a browser, so its pages are rendered.")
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
