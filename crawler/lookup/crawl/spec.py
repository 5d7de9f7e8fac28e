"""What a look-up was asked to do, checked once."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from crawler.documents.urls import shop_of, site_of
from crawler.errors import InputError
from crawler.extraction.subject import Seed, Subject, Task, is_address
from crawler.extraction.teacher import Values
from crawler.io.inputs.lists import read_urls
from crawler.lookup.arguments import SearchArguments
from crawler.lookup.key_lookup import home_of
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
    # The whole list, where only some of it is looked up: a product may suit another line better.
    items: Callable[[], Iterable[Mapping[str, str]]] | None = None
    asked_before: Mapping[str, int] = field(default_factory=dict)  # keys, by site, in vain

    @property
    def named_urls(self) -> list[str]:
        return list(self.homes.values())

    def samples_for(self, site: str) -> list[Task]:
        """Return the site's samples. A row that names one of the shops is for that shop.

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
        site = shop_of(named if "://" in named else f"https://{named}")
        return site if site in self.homes else None

    def sites_asked(self, seeds: Sequence[Seed]) -> set[str]:
        """Return the sites that get any of these lines."""
        has_keys = any(not is_address(seed.key or "") for seed in seeds)
        return {*(self.searched_sites if has_keys else ()), *map(shop_of, _addresses_in(seeds))}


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
    given = _recipes(arguments.search_url)
    addresses = _addresses_in(seeds)
    urls = read_urls(arguments.site) if arguments.site else [home_of(one.url) for one in given]
    if not (urls or any(seed.pinned for seed in seeds)):
        urls = addresses[:1] if _has_only_addresses(seeds) else default_sites()
    homes = _by_shop([*urls, *addresses])
    return LookupSpec(
        subject=subject,
        homes=homes,
        searched_sites=list(_by_shop(urls)),
        recipes={_shop_for(recipe, homes): recipe for recipe in given},
        samples=usable,
        unusable_samples=[seed for seed in samples if not seed.key],
        render=arguments.render,
        collects_all=collects_all,
        retry=arguments.retry,
        relearn=arguments.relearn,
    )


def _addresses_in(seeds: Sequence[Seed]) -> list[str]:
    return [url for seed in seeds for url in seed.addresses]


def _has_only_addresses(seeds: Sequence[Seed]) -> bool:
    return {is_address(seed.key) for seed in seeds if seed.key} == {True}


def _without_site(facts: Values) -> Values:
    return {name: value for name, value in facts.items() if name != "site"}


def _by_shop(urls: Sequence[str]) -> dict[str, str]:
    """Return the first address of each shop."""
    homes: dict[str, str] = {}
    for url in urls:
        homes.setdefault(shop_of(url), url)
    return homes


def _recipes(templates: str | None) -> list[Recipe]:
    parts = re.split(r",\s*(?=https?://)", templates) if templates else []
    return list(map(Recipe.from_template, parts))


def _shop_for(recipe: Recipe, homes: Mapping[str, str]) -> str:
    """Return the shop that a search is for: that of its market, or the only one on its site."""
    if shop_of(recipe.url) in homes:
        return shop_of(recipe.url)
    on_site = [shop for shop, url in homes.items() if site_of(url) == site_of(recipe.url)]
    if len(on_site) != 1:
        raise InputError(
            f"-a search_url is for {shop_of(recipe.url)}, which -a site does not name."
        )
    return on_site[0]
