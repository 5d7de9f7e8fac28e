"""The look-up of one key on one site: its remaining steps, and what it has seen so far."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from crawler.documents.page import Link, Page
from crawler.documents.urls import canonical_url, local_part, market_of, origin_of, path_steps
from crawler.extraction.subject import TITLE, Task
from crawler.lookup.choice import Choice
from crawler.lookup.miss_page import Answer, MissPage
from crawler.navigation.forms.recipe import Recipe, detail_url
from crawler.outcomes import Outcome
from crawler.text.titles import main_title
from crawler.wording import counted

_ADDRESSES_SHOWN = 3
# A site's look-ups nearly all have one recipe, and reading one checks it.
_recipe_text = lru_cache(maxsize=64)(Recipe.to_json)
_recipe_from = lru_cache(maxsize=64)(Recipe.from_json)


class Purpose(StrEnum):
    """What a step asks for."""

    SHORTCUT = "shortcut"  # a detail page that the store knows, or whose URL follows from the key
    ADDRESS = "address"  # a page that the user named
    FORM = "form"  # the search form again, for a new token
    SEARCH = "search"
    MORE = "more"  # the next page of results
    RESULT = "result"
    LIKELY_RESULT = "likely result"  # by the ResultRule; if it fails, the search is read in full


class Step(NamedTuple):
    """One request of a look-up."""

    purpose: Purpose
    url: str = ""  # A search has none: the recipe makes its request.
    text: str = ""  # what was or will be searched for
    spelling: str = ""


class LookupFailure(NamedTuple):
    """Why a look-up could not tell whether the site has the key."""

    outcome: Outcome
    detail: str
    ends_site: bool = False  # The whole site has been given up.
    is_wall: bool = False  # a captcha, a login or the like


class OpenAnswer(NamedTuple):
    """A search's answer whose best result has not been opened yet."""

    page: Page
    query: str
    links: list[Link]


@dataclass(slots=True)
class SearchProgress:
    """What a look-up has tried. Only the worker that runs it needs this."""

    seen: set[str] = field(default_factory=set)  # addresses
    result_pages: int = 0
    answer: OpenAnswer | None = None
    # The search's answer showed the item, but its links were tried first.
    passed_over_answer: bool = False
    tried_result_rule: bool = False
    repeated_searches: int = 0  # because another query's answer came
    with_code: list[str] = field(default_factory=list)  # the pages that show the task's code
    choice: Choice | None = None  # among the products that do not
    seeks_copies: bool = False

    def has_seen(self, url: str) -> bool:
        return canonical_url(url) in self.seen

    def is_new(self, url: str) -> bool:
        """Return whether the page is met for the first time, and note it as seen."""
        count = len(self.seen)
        self.seen.add(canonical_url(url))
        return len(self.seen) > count


@dataclass(slots=True)
class MissEvidence:
    """What a look-up has seen in place of its item."""

    searched: dict[str, str] = field(default_factory=dict)  # the query of each spelling
    doubts: list[tuple[Answer, str]] = field(default_factory=list)  # each with what was seen
    rejected: list[str] = field(default_factory=list)  # the pages of other items
    gone: str | None = None  # a page that no longer exists
    has_seen_barcode: bool = False
    left_results_unopened: bool = False
    wants_browser: bool = False

    def verdict(self, task: Task, *, was_rendered: bool) -> tuple[Outcome, str]:
        if self.wants_browser and not was_rendered:
            return Outcome.FAILED, "the page is drawn by script; try -a render=always"
        if self.rejected:
            pages = ", ".join(self.rejected[:_ADDRESSES_SHOWN])
            if task.address:
                return Outcome.MISMATCH, f"{pages} is a list or a start page, not one product's"
            if self.left_results_unopened:
                more = "RESULTS_TO_OPEN opens more"
                return Outcome.MISMATCH, f"the first results were other items ({more}): {pages}"
            return Outcome.MISMATCH, f"the search led only to other items: {pages}"
        if self.gone:
            return Outcome.NOT_FOUND, f"{self.gone} does not exist"
        queries = " or ".join(dict.fromkeys(self.searched.values()))
        if not queries:
            return Outcome.MISMATCH, "no product is like it"
        other = " with that title" if task.by_title else ""
        return Outcome.NOT_FOUND, f"the search for {queries} gave no result{other}"


@dataclass(slots=True)
class KeyLookup:
    """Owns one key's look-up. It travels as JSON, to the worker that runs it and back."""

    # The plan.
    site: str
    task: Task
    recipe: Recipe
    steps: list[Step]  # The first is the one under way.
    collects_all: bool = False
    # Of the wrapper that was in force when the look-up began; None while the site was learning.
    wrapper_version: float | None = None
    # The links that every page of the site has. A worker has its own copy.
    template_links: frozenset[str] = frozenset()
    miss_page: MissPage | None = None

    # What came of it.
    progress: SearchProgress = field(default_factory=SearchProgress)
    evidence: MissEvidence = field(default_factory=MissEvidence)
    found: int = 0
    found_at: str | None = None
    last_step: Step | None = None
    renewed_token: bool = False
    failure: LookupFailure | None = None

    def verdict(self) -> tuple[Outcome, str]:
        """Return the outcome and its detail, once no step is left."""
        if self.failure:
            progress = f" (after {self.found} results)" if self.found else ""
            return self.failure.outcome, self.failure.detail + progress
        if self.collects_all and self.found:
            return Outcome.FOUND, counted(self.found, "result")
        return self.evidence.verdict(self.task, was_rendered=self.recipe.render)

    def to_json(self) -> dict[str, Any]:
        data = _values_of(self)
        del data["template_links"], data["progress"]
        recipe, evidence = _recipe_text(self.recipe), _values_of(self.evidence)
        return data | {"task": self.task.to_json(), "recipe": recipe, "evidence": evidence}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> KeyLookup:
        def step(parts: list[str]) -> Step:
            return Step(Purpose(parts[0]), *parts[1:])

        failure, evidence = data["failure"], MissEvidence(**data["evidence"])
        evidence.doubts = [(Answer(*answer), seen) for answer, seen in evidence.doubts]
        rebuilt = {
            "task": Task(**data["task"]),
            "recipe": _recipe_from(data["recipe"]),
            "steps": [step(parts) for parts in data["steps"]],
            "last_step": data["last_step"] and step(data["last_step"]),
            "miss_page": data["miss_page"] and MissPage(*data["miss_page"]),
            "evidence": evidence,
            "failure": failure and LookupFailure(Outcome(failure[0]), *failure[1:]),
        }
        return cls(**{**data, **rebuilt})


def shortcuts(task: Task, template: str | None, spellings: Mapping[str, str]) -> list[Step]:
    """Return the step to the address that follows from the key, if there is one."""
    url = template and task.code and detail_url(template, spellings)
    return [Step(Purpose.SHORTCUT, url)] if url else []


def searches(
    task: Task,
    recipe: Recipe,
    spellings: Mapping[str, str],
    words: Sequence[str] = (),
    *,
    new_token: bool = False,
) -> list[Step]:
    """Return the searches: in the site's spelling, or all while that is unknown; then by title.

    `words` are the searches for an item that its line describes, in place of its whole title.
    """
    if task.is_described:
        codes = _code_queries(recipe, spellings) if task.code and recipe.spelling != TITLE else []
        queries = [*codes, *((TITLE, text) for text in words)]
    else:
        queries = [*_code_queries(recipe, spellings), *_title_queries(recipe, spellings)]
    steps = []
    for name, text in queries:
        if new_token and recipe.form_page:
            steps.append(Step(Purpose.FORM, recipe.form_page))
        steps.append(Step(Purpose.SEARCH, text=text, spelling=name))
    return steps


def _code_queries(recipe: Recipe, spellings: Mapping[str, str]) -> list[tuple[str, str]]:
    codes = {name: text for name, text in spellings.items() if name != TITLE}
    if recipe.spelling == TITLE and TITLE in spellings:
        return []
    if recipe.spelling in codes:
        return [(recipe.spelling, codes[recipe.spelling])]
    return list(codes.items())


def _title_queries(recipe: Recipe, spellings: Mapping[str, str]) -> list[tuple[str, str]]:
    if not (title := spellings.get(TITLE)):
        return []
    # Until a key has found something, the title may be the only way.
    is_last_resort = recipe.spelling != TITLE and recipe.spelling in spellings
    titles = [title] if is_last_resort else dict.fromkeys((title, main_title(title)))
    return [(TITLE, text) for text in titles]


def home_of(url: str) -> str:
    """Return the address of the site's home page, in the same market."""
    return f"{origin_of(url)}/{path_steps(url)[0] if market_of(url) else ''}"


def why_outside(site: str, url: str) -> str:
    """Return, for a shop in one market, why a page in another is none of its pages; or else ""."""
    market = site.partition("/")[2]
    if market_of(url).startswith(market):  # A shop may send /en on to /en-gb.
        return ""
    return f"{url} is outside the market /{market} that the shop's address names"


def in_market_of(home: str, url: str) -> str:
    """Return the address as it would be in the market of the home page."""
    rest = local_part(url).removeprefix(local_part(home_of(url))).lstrip("/")
    return f"{home_of(home)}/{rest}"


def _values_of(part: KeyLookup | MissEvidence) -> dict[str, Any]:
    return {one.name: getattr(part, one.name) for one in fields(part)}
