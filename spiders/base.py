"""What every spider here has: checked arguments, a run in the store, and a closing report."""

from __future__ import annotations

import difflib
import hashlib
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from scrapy import Spider

from crawler.components.shutdown import close_after_start_items
from crawler.errors import InputError, WrapsmithError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

    from crawler.components.run import Report, Run


class Arguments:
    """The `-a` arguments. Scrapy would make them attributes, where a typo goes unnoticed."""

    def __init__(self, given: Mapping[str, Any], known: Sequence[str]) -> None:
        self.given = {name: str(value) for name, value in given.items()}
        for name, value in self.given.items():
            if any("\udc80" <= sign <= "\udcff" for sign in value):  # Python could not decode it.
                raise InputError(f"-a {name} is not text in this locale: try LC_ALL=C.UTF-8.")
            if name not in known and not name.startswith("_"):
                close = difflib.get_close_matches(name, known, n=1)
                advice = f"did you mean {close[0]}?" if close else f"use {', '.join(known)}."
                raise InputError(f"Unknown argument -a {name}: {advice}")

    def get(self, name: str) -> str | None:
        if name in self.given and not self.given[name].strip():
            raise InputError(f"-a {name} is empty: give it a value, or leave it out.")
        return self.given.get(name)

    def required(self, name: str, example: str) -> str:
        if (value := self.get(name)) is None:
            raise InputError(f"-a {name} is missing: add, for example, -a {name}={example}.")
        return value

    def choice(self, name: str, *choices: str) -> str:
        """One of the choices; the first is the default."""
        value = (self.get(name) or choices[0]).strip().lower()
        if value not in choices:
            raise InputError(f"-a {name} must be one of {', '.join(choices)}, not {value!r}.")
        return value

    def flag(self, name: str) -> bool:
        return self.choice(name, "no", "yes", "false", "true", "0", "1") in ("yes", "true", "1")

    def count(self, name: str) -> int | None:
        if (value := self.get(name)) is None:
            return None
        if not value.strip().isdecimal() or len(value) > 15 or int(value) < 1:
            raise InputError(f"-a {name} must be a whole number above 0, not {value!r}.")
        return int(value)


class RunSpider(Spider):
    """Subclasses import their heavy parts inside methods, so that `scrapy list` stays quick.

    This is no ABC: feeds read every attribute of the spider, and an ABC has one that raises.
    """

    argument_names: Sequence[str] = ()
    exported_as = "records"  # the `export` that gives this spider's items
    item_fields: Sequence[str] = ()  # those that every item has
    preview_fields: Sequence[str] = ()
    named_urls: Sequence[str] = ()  # what the user named, which the address guard lets through
    shares_its_work = False  # whether several workers can run one job together
    run: Run

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        from crawler.components.run import Run

        arguments = Arguments(kwargs, [*cls.argument_names, "fresh"])
        fresh = arguments.flag("fresh")
        _add_required_components(crawler.settings)
        # Feed URIs may name scrapyd's arguments, as in %(_job)s.
        scrapyd_arguments = {name: kwargs[name] for name in kwargs if name.startswith("_")}
        spider = super().from_crawler(crawler, *args, **scrapyd_arguments)
        job = hashlib.sha256(cls.name.encode())
        for part in spider.read_arguments(arguments):
            job.update(repr(part).encode(errors="replace") + b"\n")
        spider.run = Run(
            crawler,
            job.hexdigest()[:24],
            arguments.given,
            fresh=fresh,
            shared=cls.shares_its_work,
            report=spider.report,
        )
        try:
            spider.open_run()
        except WrapsmithError as error:
            spider.run.refuse(error)
            raise
        return spider

    def read_arguments(self, arguments: Arguments) -> Iterable[object]:
        """Check the arguments, and return the values whose `repr` tells this job from others."""
        raise NotImplementedError

    def open_run(self) -> None:
        """Prepare for the crawl. `self.run` exists by now, and Scrapy's components do not yet."""
        raise NotImplementedError

    def work(self) -> AsyncIterator[Any]:
        """The start requests and items of what the run has yet to do."""
        raise NotImplementedError

    def progress(self) -> tuple[int, int | None]:
        """How much is done, and of how much. It is asked often, so it reads no store."""
        raise NotImplementedError

    def report(self) -> Report:
        """The closing summary."""
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        if self.run.error:
            return
        close_after_start_items(self.crawler.engine.scraper)
        if self.run.continued and self.run.team and len(self.run.team.members) > 1:
            self.run.tell(f"Joining run {self.run.id}.")
        elif self.run.continued:
            self.run.tell(f"Continuing run {self.run.id}; -a fresh=yes would start over.")
        try:
            for item in self.run.earlier_items():
                yield item
            async for output in self.work():
                yield output
        except WrapsmithError as error:
            self.run.abort(error)


def _add_required_components(settings: BaseSettings) -> None:
    for name, components in settings.getdict("REQUIRED_COMPONENTS").items():
        priority = settings.getpriority(name) or 0
        settings.set(name, {**components, **settings.getdict(name)}, priority)
