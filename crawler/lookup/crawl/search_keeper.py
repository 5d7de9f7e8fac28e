"""Keeps a site's search recipe: gets one, refines it, and replaces it when it fails."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple

from crawler.documents.urls import canonical_url
from crawler.engine.page_loader import Loaded, PageLoader
from crawler.engine.run import Run
from crawler.engine.saved_rules import saved_recipe
from crawler.extraction.subject import TITLE, Task
from crawler.lookup.copies import wants_copies
from crawler.lookup.crawl.search_discovery import Controls, Finding, SearchDiscovery, without_title
from crawler.lookup.crawl.spec import LookupSpec
from crawler.lookup.crawl.task_runner import TaskRunner
from crawler.lookup.health import Miss, QueryKind
from crawler.lookup.key_lookup import KeyLookup, Purpose, Step, searches, shortcuts
from crawler.lookup.miss_page import MissPage
from crawler.navigation.forms.recipe import QUERY, Recipe, learn_detail_url
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.text.codes import code_key

UNKNOWN_SPELLING = "plain"
# After this many items that only their title found, the site is taken not to know the keys.
TITLE_HITS = 5
# A second one shows which of the page's lines change from visit to visit.
NEGATIVE_CONTROLS = 2
URLS_TO_COMPARE = 6
HITS_PER_COMPARISON = 100
TEMPLATE_LINKS_TO_SAVE = 500


class SearchBrokenError(FetchError):
    """The positive control was not found, so no miss can be believed."""


class Proof(NamedTuple):
    """What a check of the search has shown."""

    kinds: Set[QueryKind] = frozenset()  # by which a known item was found just now
    was_repaired: bool = False  # so the misses need another try


class SearchKeeper:
    """Owns a site's recipe, its proof and its versions."""

    def __init__(self, run: Run, spec: LookupSpec, loader: PageLoader, runner: TaskRunner) -> None:
        site = loader.site
        self._loader = loader
        settings = run.crawler.settings
        self._run = run
        self._site = site
        self._subject = spec.subject
        self._render = spec.render
        self._given = spec.recipes.get(site)
        self._runner = runner
        most_pages = settings.getint("FORM_SEARCH_PAGES")
        self._controls = Controls(site, spec.subject, loader, runner)
        self._discovery = SearchDiscovery(spec, site, loader, runner, self._controls, most_pages)
        self._saved = saved_recipe(run, site, spec.subject)
        self._skips_searches = settings.getbool("SKIP_SEARCHES")
        # Where a watch asks again for what the shop lacked, a guessed address is a wasted request.
        self._guesses = not spec.asked_before.get(site)
        self._last_hits: dict[QueryKind, Task] = {}
        self._found_at: deque[tuple[Mapping[str, str], str]] = deque(maxlen=URLS_TO_COMPARE)
        self._hits = self._title_hits = self._token_renewals = 0
        # Until there is a search, this only says whether pages are rendered.
        self.recipe = Recipe(url=f"{spec.homes[site]}#{QUERY}", render=spec.render == "always")
        self.is_proven = self._has_sought_key_form = False
        # Taken just after a known item was found, so it is no error page.
        self.miss_page: MissPage | None = None

    @property
    def needs_new_tokens(self) -> bool:
        """Whether a token serves one search only."""
        return self._token_renewals >= 2

    @property
    def has_plain_recipe(self) -> bool:
        """Whether an earlier run has saved a search that needs no browser."""
        return self._saved.value is not None and not self._saved.value.render

    async def prepare(self, trial: Sequence[Task], *, anew: bool) -> Finding | None:
        """Use the saved recipe, or else discover one and return its proof."""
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
    def takes_turns(self) -> bool:
        """Whether searches go one by one: each needs a token, or the session keeps its query."""
        return self.needs_new_tokens or self._controls.has_seen_shared_answer

    @property
    def finds_only_titles(self) -> bool:
        """Whether an item has been found by its title, and no form has found one by its key."""
        has_title_hits = self._title_hits > 0 and self._has_sought_key_form
        spelling = self.recipe.spelling
        return spelling == TITLE or (spelling == UNKNOWN_SPELLING and has_title_hits)

    @property
    def finds_codes(self) -> bool:
        return self.recipe.spelling not in (TITLE, UNKNOWN_SPELLING)

    @property
    def template_links(self) -> frozenset[str]:
        return self._discovery.template_links

    @property
    def misses_own_item(self) -> bool:
        """Whether no search has found anything, not even an item that the site's pages show."""
        return not self.is_proven and self._controls.has_own_item

    @property
    def start_page(self) -> Loaded | None:
        return self._discovery.start

    def reload(self) -> None:
        """Load what another worker has learned."""
        self._saved.reload()
        self._recall_template_links()

    async def plan(
        self, task: Task, indexed_url: str | None = None, *, collects_all: bool = False
    ) -> KeyLookup:
        """Return the task's look-up, with its steps. `indexed_url` is from the shop's index."""
        recipe, links = self.recipe, self.template_links
        lookup = KeyLookup(self._site, task, recipe, [], collects_all, template_links=links)
        if task.address:
            lookup.steps = [Step(Purpose.ADDRESS, task.address)]
            return lookup
        spellings = self._subject.spellings(task) if task.code else {}
        words = await self._runner.shop.queries(task)
        lookup.steps = searches(task, recipe, spellings, words, new_token=self.needs_new_tokens)
        skips_searches = self._skips_searches and not wants_copies(task)
        # A search's answer must be compared with the site's "no results" page.
        stored_url = task.stored["url"] if task.stored else None
        answers = (recipe.submission(step.text).url for step in lookup.steps if step.text)
        is_known = stored_url and stored_url not in answers
        if not (is_known and skips_searches):
            lookup.miss_page = await self._controls.miss_page(
                lookup, new_token=recipe.needs_session
            )
        if skips_searches and not collects_all and (is_known or not stored_url):
            lookup.steps[:0] = await self._shortcuts(task, stored_url or indexed_url, spellings)
        return lookup

    async def _shortcuts(
        self, task: Task, known_url: str | None, spellings: Mapping[str, str]
    ) -> list[Step]:
        if known_url:
            return [Step(Purpose.SHORTCUT, known_url)]
        if not self._guesses:
            return []
        return shortcuts(task, await self._controls.trusted_template(self.recipe, task), spellings)

    def note_hit(self, lookup: KeyLookup) -> None:
        """Learn from a look-up that has found its item."""
        step, url = lookup.last_step, lookup.found_at
        assert step is not None
        assert url is not None
        if step.spelling and lookup.task.code:
            self._last_hits[QueryKind.of(step.spelling)] = replace(lookup.task, asked=False)
        if lookup.renewed_token:
            self._token_renewals += 1
            self.recipe = replace(self.recipe, url=lookup.recipe.url, fields=lookup.recipe.fields)
        if lookup.task.address or (lookup.collects_all and self.is_proven):
            return
        if lookup.task.by_title:  # It says nothing of how keys are spelled.
            if not self.is_proven:
                self.is_proven = True
                self._save("learned")
            return
        self._refine(lookup, step, url)

    def _refine(self, lookup: KeyLookup, step: Step, url: str) -> None:
        """Learn from a hit how the site spells its keys, and how its addresses follow from them."""
        spellings = self._subject.spellings(lookup.task)
        if step.purpose is not Purpose.SEARCH or url != lookup.recipe.submission(step.text).url:
            # Session ids and tracking parameters would make every URL look different.
            keys = {name: text for name, text in spellings.items() if name != TITLE}
            self._found_at.append((keys, canonical_url(url)))
        if step.purpose is Purpose.SHORTCUT:
            return
        self._hits += 1
        refined = replace(
            self.recipe, spelling=self._spelling(step.spelling), detail_url=self._template()
        )
        if refined != self.recipe or not self.is_proven:
            self.recipe, self.is_proven = refined, True
            # Small refinements are no reason to bother a user who keeps their own recipe.
            if not self._saved.edited:
                self._save("learned")

    async def check(
        self, known: Sequence[Task], missed: Sequence[Task], misses: Sequence[Miss]
    ) -> Proof:
        """Search for items that the site has, to show that the misses are real.

        If they are not found, the session is renewed, and then the recipe is learned again.
        """
        if not self.is_proven:
            first = self._take(await self._discovery.find(missed, self._given))
            return Proof(was_repaired=bool(first.match))
        known = [task for task in known if not task.by_address]
        known = known or await self._discovery.own_items(self.recipe)
        finding = await self._positive_control(known, missed)
        if finding is None or finding.spelling is None or finding.lookup is None:
            return Proof(was_repaired=True)
        proven = {QueryKind.of(finding.spelling)}
        unproven = {kind for miss in misses if not miss.kinds & proven for kind in miss.kinds}
        if finding.spelling == TITLE and unproven and await self._find_key_form(finding):
            return Proof(was_repaired=True)
        proven |= await self._prove_kinds(unproven, finding, known)
        await self._negative_controls(misses)
        return Proof(proven)

    async def _prove_kinds(
        self, kinds: Set[QueryKind], found: Finding, known: Sequence[Task]
    ) -> set[QueryKind]:
        """Return those other kinds of query by which a known item is found too."""
        proven = set()
        for kind in kinds:
            spelling = TITLE if kind is QueryKind.TITLE else self.recipe.spelling
            recipe = replace(self.recipe, spelling=spelling)
            other = await self._discovery.prove(recipe, self._known_by(kind, found, known))
            if other and other.spelling:
                proven.add(QueryKind.of(other.spelling))
        return proven

    def _known_by(self, kind: QueryKind, found: Finding, known: Sequence[Task]) -> list[Task]:
        """Return two known items, as tasks for another kind of query than has just found one."""
        if kind in self._last_hits and kind is not QueryKind.TITLE:
            return [without_title(self._last_hits[kind])]
        assert found.match is not None
        _, fields = self._subject.described(found.match.page) or (None, {})
        if kind is QueryKind.TITLE:
            titled = replace(
                found.match.task, facts={TITLE: fields[TITLE]} if fields.get(TITLE) else {}
            )
            return [task for task in (titled, *known) if task.code and TITLE in task.facts][:2]
        return self._tasks_for_codes(kind, [fields, *(task.stored or {} for task in known)])[:2]

    def _tasks_for_codes(self, kind: QueryKind, records: Sequence[Mapping[str, Any]]) -> list[Task]:
        codes = (record.get(name) for record in records for name in self._subject.code_fields)
        tasks = (Task(code_key(code), code, asked=False) for code in dict.fromkeys(codes) if code)
        spellings = self._subject.spellings
        return [task for task in tasks if QueryKind.of(next(iter(spellings(task)))) is kind]

    async def _positive_control(
        self, known: Sequence[Task], missed: Sequence[Task]
    ) -> Finding | None:
        """Return the finding of a known item, or None if that took a repair."""
        before = self.recipe
        if self.finds_codes:
            # Finding a title would not show that the keys can still be found.
            known = [without_title(task) for task in known]
        finding = await self._find_by(before, known)
        if finding and finding.recipe.render == before.render:
            return finding
        if before.form_page and not finding:
            finding = await self._find_by(await self._discovery.renewed(before), known)
            if finding and _path(finding.recipe) == _path(before):
                # Only the session had run out.
                self._token_renewals += 1
                self.recipe = finding.recipe
                return None
        if not finding:
            finding = await self._discover_again([*known, *missed[:2]])
            if _is_same_search(finding.recipe, before) and finding.spelling == before.spelling:
                return finding  # The site has dropped the known items.
        self._run.tell(f"{self._site}: its search stopped working, so it was learned again.")
        self._replace(finding)
        return None

    async def _find_by(self, recipe: Recipe, known: Sequence[Task]) -> Finding | None:
        finding = await self._discovery.prove(recipe, known)
        return finding if finding and finding.match else None

    async def _negative_controls(self, misses: Sequence[Miss]) -> None:
        """Learn more of how a miss looks, while some miss has an answer that is not explained."""
        recipe, links = self.recipe, self.template_links
        for _ in range(NEGATIVE_CONTROLS):
            if not (doubted := next((one for one in misses if one.doubt(self.miss_page)), None)):
                return
            like = KeyLookup(self._site, doubted.task, recipe, [], template_links=links)
            if new := await self._controls.new_miss_page(like, new_token=recipe.needs_session):
                self.miss_page = self.miss_page.merged(new) if self.miss_page else new

    async def _discover_again(self, tasks: Sequence[Task]) -> Finding:
        try:
            finding = await self._discovery.find(tasks, self._given)
        except FetchError as error:
            detail = f"the search stopped working: {error.detail}"
            raise SearchBrokenError(error.outcome, detail) from None
        if not finding.match:
            detail = "the search stopped working: it finds no item that the site has or had"
            raise SearchBrokenError(Outcome.FAILED, detail)
        return finding

    async def _find_key_form(self, by_title: Finding) -> bool:
        """Look, once, for a way to find by its key an item that only its title found."""
        assert by_title.match is not None
        if self._has_sought_key_form or not by_title.match.task.code:
            return False
        self._has_sought_key_form = True
        finding = await self._discovery.find([without_title(by_title.match.task)], self._given)
        if is_better := finding.spelling not in (None, TITLE):
            self._replace(finding)
        return is_better

    def _replace(self, finding: Finding) -> None:
        assert finding.spelling is not None
        self._found_at.clear()
        self._hits, self.miss_page = 0, None
        self.recipe = replace(finding.recipe, spelling=UNKNOWN_SPELLING)
        self.recipe = replace(self.recipe, spelling=self._spelling(finding.spelling))
        if self.recipe.render:
            self._loader.use_browser()
        self._save("repaired")

    def _recall_template_links(self) -> None:
        self._discovery.template_links = frozenset(self._saved.origin.get("template_links", ()))

    def _save(self, reason: str) -> None:
        links = sorted(self.template_links)[:TEMPLATE_LINKS_TO_SAVE]
        self._saved.adopt(self.recipe, reason=reason, template_links=links)

    def _take(self, finding: Finding) -> Finding:
        self.recipe = finding.recipe
        self._has_sought_key_form |= bool(finding.match and finding.match.task.code)
        if finding.lookup and finding.match:
            self.note_hit(finding.lookup)
            if self.recipe.render:
                self._loader.use_browser()
        return finding

    def _spelling(self, found_by: str) -> str:
        if self.recipe.spelling != UNKNOWN_SPELLING:
            return self.recipe.spelling
        if found_by != TITLE:
            return found_by
        self._title_hits += 1
        return TITLE if self._title_hits >= TITLE_HITS else UNKNOWN_SPELLING

    def _template(self) -> str | None:
        template = self.recipe.detail_url
        is_due = self._hits <= URLS_TO_COMPARE or self._hits % HITS_PER_COMPARISON == 0
        # With a template in force, a hit by search means that the template has just missed.
        if len(self._found_at) >= 3 and (is_due or (template and self._skips_searches)):
            return learn_detail_url(self._found_at)
        return template


def _is_same_search(one: Recipe, other: Recipe) -> bool:
    return (_path(one), one.field, one.render) == (_path(other), other.field, other.render)


def _path(recipe: Recipe) -> str:
    return recipe.url.partition("?")[0].partition(";")[0]
