"""A site's search recipe and wrapper: which are in force, and how a new one takes over."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from crawler.catalogue.api import ShopApi
from crawler.engine.run import Run
from crawler.extraction.wrapper import Wrapper
from crawler.navigation.forms.recipe import Recipe
from crawler.store.rule_files import RuleFile

T = TypeVar("T")


class SavedRules(Generic[T]):
    """Owns one file of a site's rules.

    One that the user edited is never replaced: its successor is written beside it as a proposal,
    and serves for the present run only.
    """

    def __init__(
        self, run: Run, site: str, name: str, parse: Callable[[Any], T], dump: Callable[[T], Any]
    ) -> None:
        self._run = run
        self._dump = dump
        self._file = RuleFile(run.store, site, name, parse)
        self._proposal = RuleFile(run.store, site, f"{name}.proposed", parse)
        self.path = self._file.path
        self.reload()

    def reload(self) -> None:
        version = self._file.load()
        self.edited = bool(version and version.edited)
        proposal = self._proposal.load() if version and self.edited else None
        if version and proposal:
            is_current = proposal.created_at > max(self._run.started_at, version.created_at)
            version = proposal if is_current else version
        self.value: T | None = version.value if version else None
        self.stamp = version.created_at if version else None
        self.origin = dict(version.origin) if version else {}

    def adopt(self, value: T, **origin: Any) -> None:
        self.value = value
        self.origin |= origin
        if not self.edited:
            self.stamp = self._file.save(self._dump(value), **self.origin)
            return
        self.stamp = self._proposal.save(self._dump(value), **self.origin)
        self._run.tell(
            f"You edited {self.path}, so it stays as it is. This run uses {self._proposal.path}; "
            "copy that over yours to keep it."
        )


def saved_wrapper(run: Run, site: str, subject: str) -> SavedRules[Wrapper]:
    return SavedRules(run, site, f"{subject}-wrapper", Wrapper.from_json, Wrapper.to_json)


def saved_api(run: Run, site: str) -> SavedRules[ShopApi]:
    return SavedRules(run, site, "products-api", ShopApi.from_json, ShopApi.to_json)


def saved_recipe(run: Run, site: str, subject: str) -> SavedRules[Recipe]:
    return SavedRules(
        run,
        site,
        f"{subject}-search",
        lambda content: Recipe.from_json(json.dumps(content)),
        lambda recipe: json.loads(recipe.to_json()),
    )
