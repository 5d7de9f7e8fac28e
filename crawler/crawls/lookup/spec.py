"""What a look-up was asked to do, checked once."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from crawler.crawls.arguments import Arguments
from crawler.documents.sites import site_of
from crawler.errors import InputError
from crawler.inputs.addresses import read_urls
from crawler.inputs.seed import Seed
from crawler.navigation.recipes.recipe import Recipe
from crawler.subjects.subject import Subject, Task


@dataclass(frozen=True, kw_only=True)
class LookupSpec:
    subject: Subject
    homes: Mapping[str, str]  # the address to start from, by site
    recipes: Mapping[str, Recipe]  # those that the user gave, by site
    samples: Sequence[Task]
    unusable_samples: Sequence[Seed]
    render: str
    collects_all: bool
    retry: bool
    relearn: bool

    @property
    def named_urls(self) -> list[str]:
        return list(self.homes.values())

    def identity(self) -> Iterator[object]:
        """What makes this job another than the last. `retry` and `relearn` do not."""
        yield from (self.subject.name, self.homes, self.recipes, self.render, self.collects_all)
        yield from self.samples


def read_order(
    arguments: Arguments,
    subject: Subject,
    samples: Sequence[Seed],
    default_sites: Callable[[], list[str]],
) -> LookupSpec:
    render = arguments.choice("render", "auto", "always", "never")
    collects_all = arguments.choice("match", "exact", "all") == "all"
    usable = [Task(seed.key, seed.query, seed.facts, asked=False) for seed in samples if seed.key]
    if samples and not usable:
        raise InputError(f"No sample can be used. Line {samples[0].line}: {samples[0].note}.")
    recipes = _recipes(arguments.get("search_url"))
    if named := arguments.get("site"):
        urls = read_urls(named)
    else:
        urls = ["/".join(recipe.url.split("/")[:3]) for recipe in recipes.values()]
    homes: dict[str, str] = {}
    for url in urls or default_sites():
        homes.setdefault(site_of(url), url)
    if strangers := recipes.keys() - homes.keys():
        raise InputError(f"-a search_url is for {min(strangers)}, which -a site does not name.")
    return LookupSpec(
        subject=subject,
        homes=homes,
        recipes=recipes,
        samples=usable,
        unusable_samples=[seed for seed in samples if not seed.key],
        render=render,
        collects_all=collects_all,
        retry=arguments.flag("retry"),
        relearn=arguments.flag("relearn"),
    )


def _recipes(templates: str | None) -> dict[str, Recipe]:
    found = map(
        Recipe.from_template, re.split(r",\s*(?=https?://)", templates) if templates else ()
    )
    return {site_of(recipe.url): recipe for recipe in found}
