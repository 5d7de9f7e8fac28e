"""The hunt for one key on one site. It has one request out at a time and carries its own state,
so that any worker can take its next step."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from crawler.documents.urls import canonical_url
from crawler.navigation.recipes.detail_urls import detail_url
from crawler.navigation.recipes.recipe import Recipe
from crawler.subjects.subject import TITLE, Task

FailureKind = Literal["blocked", "failed"]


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


@dataclass(slots=True)
class KeyLookup:
    site: str
    task: Task
    recipe: Recipe
    steps: list[Step]  # The first is the one under way.
    collects_all: bool = False
    # Names the wrapper that was in force when the hunt began; None while the site was learning.
    rules: float | None = None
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
    met_wall: bool = False  # a captcha or a login page
    trouble: tuple[FailureKind, str] | None = None  # outcome and detail

    def has_seen(self, url: str) -> bool:
        return canonical_url(url) in self.seen

    def is_new(self, url: str) -> bool:
        """Whether the hunt meets this page for the first time; from now on it has seen it."""
        count = len(self.seen)
        self.seen[canonical_url(url)] = None
        return len(self.seen) > count

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"recipe": json.loads(self.recipe.to_json())}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> KeyLookup:
        def step(parts: list[str]) -> Step:
            return Step(Purpose(parts[0]), *parts[1:])

        rebuilt = {
            "task": Task(**data["task"]),
            "recipe": Recipe.from_json(json.dumps(data["recipe"])),
            "steps": [step(parts) for parts in data["steps"]],
            "last_step": data["last_step"] and step(data["last_step"]),
            "trouble": data["trouble"] and tuple(data["trouble"]),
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
