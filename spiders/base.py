"""What every spider here has: checked arguments, a run in the store, and a closing report."""

from __future__ import annotations

import hashlib
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from scrapy import Spider

from crawler.addon import Addon
from crawler.components.shutdown import close_after_start_items
from crawler.crawls.arguments import Arguments
from crawler.errors import WrapsmithError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from crawler.crawls.run import Report, Run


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
        from crawler.crawls.run import Run

        arguments = Arguments(kwargs, [*cls.argument_names, "fresh"])
        fresh = arguments.flag("fresh")
        Addon.enable(crawler.settings)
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
