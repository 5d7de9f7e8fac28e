"""What a look-up was asked to do, checked once."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from crawler.documents.urls import site_of
from crawler.errors import InputError
from crawler.extraction.subject import Seed, Subject, Task, is_address
from crawler.extraction.teacher import Values
from crawler.io.inputs.lists import read_urls
from crawler.lookup.arguments import SearchArguments
from crawler.navigation.forms.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class LookupSpec:
    subject: Subject
    homes: Mapping[str, str]  # the address to start from, by site
    searched_sites: Sequence[str]  # those that are asked for every key, and not just named by one
    # Those that the user gave, by site.
    recipes: Mapping[str, Recipe] = field(default_factory=dict)
    samples: Sequence[Task] = ()
    unusable_samples: Sequence[Seed] = ()
    render: str = "auto"
    collects_all: bool = False
    retry: bool = False
    relearn: bool = False
    asked_before: Mapping[str, int] = field(default_factory=dict)  # keys, by site, in vain

    @property
    def named_urls(self) -> list[str]:
        return list(self.homes.values())

    def samples_for(self, site: str) -> list[Task]:
        """The site's samples. A row that names one of the shops is for that shop.

        A shop with no row of its own learns from the others', as it does from their records.
        """
        shops = [self._shop_of(task) for task in self.samples]
        tasks = [
            replace(task, facts=_without_site(task.facts)) if shop else task
            for task, shop in zip(self.samples, shops, strict=True)
        ]
        if site not in shops:
            return tasks
        own = [task for task, shop in zip(tasks, shops, strict=True) if shop == site]
        shared = [task for task, shop in zip(tasks, shops, strict=True) if shop is None]
        return [*own, *(task for task in shared if task.key not in {one.key for one in own})]

    def samples_digest(self, site: str = "") -> str:
        """Return a name for the site's samples, or for all. It is empty if there are none."""
        samples = self.samples_for(site) if site else self.samples
        facts = sorted(repr(sorted(task.facts.items())) for task in samples)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16] if facts else ""

    def _shop_of(self, sample: Task) -> str | None:
        named = str(sample.facts.get("site", ""))
        site = site_of(named if "://" in named else f"https://{named}")
        return site if site in self.homes else None

    def sites_asked(self, seeds: Sequence[Seed]) -> set[str]:
        """Return the sites that get any of these lines."""
        addresses = [seed.key for seed in seeds if seed.key and is_address(seed.key)]
        searched = self.searched_sites if len(addresses) < len(seeds) else ()
        return {*searched, *map(site_of, addresses)}


def read_spec(
    arguments: SearchArguments,
    subject: Subject,
    seeds: Sequence[Seed],
    samples: Sequence[Seed],
    default_sites: Callable[[], list[str]],
    *,
    collects_all: bool,
) -> LookupSpec:
    usable = [Task(seed.key, seed.query, seed.facts, asked=False) for seed in samples if seed.key]
    if samples and not usable:
        raise InputError(f"No sample can be used. Line {samples[0].line}: {samples[0].note}.")
    recipes = _recipes(arguments.search_url)
    if named := arguments.site:
        urls = read_urls(named)
    else:
        urls = ["/".join(recipe.url.split("/")[:3]) for recipe in recipes.values()]
    homes: dict[str, str] = {}
    addresses = [seed.key for seed in seeds if seed.key and is_address(seed.key)]
    has_keys = not addresses or any(seed.key and not is_address(seed.key) for seed in seeds)
    for url in urls or (default_sites() if has_keys else addresses[:1]):
        homes.setdefault(site_of(url), url)
    searched_sites = list(homes)
    for url in addresses:
        homes.setdefault(site_of(url), url)
    if strangers := recipes.keys() - homes.keys():
        raise InputError(
            f"is for {min(strangers)}, which is not one of the sites.", argument="-a search_url"
        )
    return LookupSpec(
        subject=subject,
        homes=homes,
        searched_sites=searched_sites,
        recipes=recipes,
        samples=usable,
        unusable_samples=[seed for seed in samples if not seed.key],
        render=arguments.render,
        collects_all=collects_all,
        retry=arguments.retry,
        relearn=arguments.relearn,
    )


def _without_site(facts: Values) -> Values:
    return {name: value for name, value in facts.items() if name != "site"}


def _recipes(templates: str | None) -> dict[str, Recipe]:
    found = map(
        Recipe.from_template, re.split(r",\s*(?=https?://)", templates) if templates else ()
    )
    return {site_of(recipe.url): recipe for recipe in found}
