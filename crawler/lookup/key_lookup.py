"""The look-up of one key on one site: its remaining steps, and what it has seen so far."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, NamedTuple

from crawler.documents.urls import canonical_url
from crawler.errors import FailureKind
from crawler.lookup.outcomes import Outcome
from crawler.navigation.recipes.detail_urls import detail_url
from crawler.navigation.recipes.recipe import Recipe
from crawler.subjects.subject import TITLE, Task
from crawler.wording import counted


class Purpose(StrEnum):
    SHORTCUT = "shortcut"  # a detail page that the store knows, or whose URL follows from the key
    FORM = "form"  # the search form again, for a new token
    SEARCH = "search"
    MORE = "more"  # the next page of results
    RESULT = "result"


class Step(NamedTuple):
    purpose: Purpose
    url: str = ""  # A search has none: the recipe makes its request.
    text: str = ""  # what was or will be searched for
    spelling: str = ""


class LookupFailure(NamedTuple):
    kind: FailureKind
    detail: str
    final: bool = False  # The whole site has been given up.


@dataclass(slots=True)
class KeyLookup:
    """Owns one key's progress. It travels as JSON, to the worker that runs it and back."""

    site: str
    task: Task
    recipe: Recipe
    steps: list[Step]  # The first is the one under way.
    collects_all: bool = False
    # Of the wrapper that was in force when the look-up began; None while the site was learning.
    wrapper_version: float | None = None
    # The links that every page of the site has. A worker has its own copy.
    template_links: frozenset[str] = frozenset()
    # A dict for its order and because JSON has no sets.
    seen: dict[str, None] = field(default_factory=dict)
    result_pages: int = 0
    found: int = 0
    found_at: str | None = None
    last_step: Step | None = None
    offered_other: bool = False
    left_results_unopened: bool = False
    # The search's answer showed the item, but its links were tried first.
    passed_over_answer: bool = False
    renewed_token: bool = False
    wants_browser: bool = False
    met_blocking_page: bool = False  # a captcha or a login page
    failure: LookupFailure | None = None

    def has_seen(self, url: str) -> bool:
        return canonical_url(url) in self.seen

    def is_new(self, url: str) -> bool:
        """Whether the look-up meets this page for the first time; from now on it has seen it."""
        count = len(self.seen)
        self.seen[canonical_url(url)] = None
        return len(self.seen) > count

    def verdict(self) -> tuple[Outcome, str]:
        """The outcome and its detail, once no step is left."""
        if self.failure:
            progress = f" (after {self.found} results)" if self.found else ""
            return Outcome(self.failure.kind), self.failure.detail + progress
        if self.found:
            return Outcome.FOUND, counted(self.found, "result")
        if self.wants_browser and not self.recipe.render:
            return Outcome.FAILED, "the page is drawn by script; try -a render=always"
        if self.offered_other and self.left_results_unopened:
            detail = "the first results were other items; RESULTS_TO_OPEN opens more"
            return Outcome.MISMATCH, detail
        if self.offered_other:
            return Outcome.MISMATCH, "the search led only to other items"
        return Outcome.NOT_FOUND, ""

    def to_json(self) -> dict[str, Any]:
        data = {one.name: getattr(self, one.name) for one in fields(self)}
        del data["template_links"]
        return data | {"task": self.task.to_json(), "recipe": json.loads(self.recipe.to_json())}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> KeyLookup:
        def step(parts: list[str]) -> Step:
            return Step(Purpose(parts[0]), *parts[1:])

        failure = data["failure"]
        rebuilt = {
            "task": Task(**data["task"]),
            "recipe": Recipe.from_json(json.dumps(data["recipe"])),
            "steps": [step(parts) for parts in data["steps"]],
            "last_step": data["last_step"] and step(data["last_step"]),
            "failure": failure and LookupFailure(FailureKind(failure[0]), *failure[1:]),
        }
        return cls(**{**data, **rebuilt})


def shortcuts(task: Task, recipe: Recipe, spellings: Mapping[str, str]) -> list[Step]:
    if task.stored:
        return [Step(Purpose.SHORTCUT, task.stored["url"])]
    url = recipe.detail_url and detail_url(recipe.detail_url, spellings)
    return [Step(Purpose.SHORTCUT, url)] if url else []


def searches(
    recipe: Recipe, spellings: Mapping[str, str], *, new_token: bool = False
) -> list[Step]:
    """The spelling that the site understands, or all while that is unknown; then the title."""
    if recipe.spelling == TITLE:
        names = [TITLE if TITLE in spellings else next(iter(spellings))]
    elif recipe.spelling in spellings:
        names = [recipe.spelling, TITLE]
    else:
        names = list(spellings)
    steps = []
    for name in filter(spellings.__contains__, names):
        if new_token and recipe.form_page:
            steps.append(Step(Purpose.FORM, recipe.form_page))
        steps.append(Step(Purpose.SEARCH, text=spellings[name], spelling=name))
    return steps
