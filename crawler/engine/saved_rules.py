"""A site's search recipe and wrapper: which are in force, and how a new one takes over."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from crawler.engine.run import Run
from crawler.extraction.subject import BOOKS, Subject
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
        self,
        run: Run,
        site: str,
        name: str,
        parse: Callable[[Any], T],
        dump: Callable[[T], Any],
        label: str = "",
    ) -> None:
        self._run = run
        self._dump = dump
        self._file = RuleFile(run.store, site, name, parse, label)
        self._proposal = RuleFile(run.store, site, f"{name}.proposed", parse, label)
        self.reload()

    @property
    def path(self) -> Path:
        return self._file.path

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


def saved_wrapper(run: Run, site: str, subject: Subject) -> SavedRules[Wrapper]:
    name, label = f"{subject.name}-wrapper", _label(run, subject)
    return SavedRules(run, site, name, Wrapper.from_json, Wrapper.to_json, label)


def saved_recipe(run: Run, site: str, subject: Subject) -> SavedRules[Recipe]:
    return SavedRules(
        run,
        site,
        f"{subject.name}-search",
        lambda content: Recipe.from_json(json.dumps(content)),
        lambda recipe: json.loads(recipe.to_json()),
        _label(run, subject),
    )


def _label(run: Run, subject: Subject) -> str:
    """Return the prefix of the crawl's rule files. A refresh uses those that exist."""
    return subject.label if run.feeds_records or subject.label == BOOKS else ""
