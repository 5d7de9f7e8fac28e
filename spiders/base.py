"""What every spider here has: checked arguments, a run in the store, and a closing report."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from scrapy import Spider

from crawler.addon import adopt_defaults, merge_components, settings_warnings
from crawler.engine.arguments import Arguments
from crawler.errors import WrapsmithError

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings

    from crawler.cluster.cluster import Cluster
    from crawler.engine.run import Report, Run


class RunSpider(Spider):
    """Subclasses import their heavy parts inside methods, so that `scrapy list` stays quick.

    This is no ABC: feeds read every attribute of the spider, and an ABC has one that raises.
    """

    purpose = ""  # one line for `crawl -h`
    argument_model: type[Arguments] = Arguments
    exported_as = "records"  # the `export` that gives this spider's items
    item_fields: Sequence[str] = ()  # those that every item has
    preview_fields: Sequence[str] = ()
    named_urls: Sequence[str] = ()  # what the user named, which the address guard lets through
    shares_its_work = False  # whether several workers can run one job together
    samples_digest = ""  # A run is continued only with the samples that it began with.
    _demo_notes: Sequence[str] = ()
    run: Run
    cluster: Cluster | None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        adopt_defaults(settings, keep=["LOG_LEVEL"])  # It binds every crawl of the process.
        super().update_settings(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        from crawler.cluster import join_cluster
        from crawler.components.compat import start_item
        from crawler.engine.run import Run
        from crawler.store.database import Store
        from crawler.store.runs import job_id
        from crawler.watches.queries.judge import watch_observer

        given = {name: str(value) for name, value in kwargs.items()}
        arguments = cls.argument_model.checked(given)
        merge_components(crawler.settings)
        # Feed URIs may name scrapyd's arguments, as in %(_job)s.
        scrapyd_arguments = {name: kwargs[name] for name in kwargs if name.startswith("_")}
        spider = super().from_crawler(crawler, *args, **scrapyd_arguments)
        job = job_id(cls.name, spider.read_arguments(arguments))
        store = Store.from_settings(crawler.settings)
        spider.cluster = join_cluster(crawler.settings, store, job, shared=cls.shares_its_work)
        spider.run = Run(
            crawler,
            store,
            job,
            given,
            fresh=arguments.fresh,
            lock=spider.cluster,
            start_item=partial(start_item, crawler),
            report=spider.report,
            observer_for=partial(watch_observer, store),
            samples=spider.samples_digest,
            feeds_records=cls.exported_as == "records",
        )
        for note in spider._demo_notes:
            spider.run.tell(note)
        try:
            spider.open_run()
        except WrapsmithError as error:
            spider.run.refuse(error)
            raise
        return spider

    def read_arguments(self, arguments: Any) -> Iterable[str]:
        """Read what the arguments name, and return the texts that tell this job from others."""
        raise NotImplementedError

    def open_demo(
        self, path: str = "", kind: str = "shop", example: str = "https://shop.example"
    ) -> str:
        """Serve the bundled shop for a crawl that was given no site, and return its URL."""
        from crawler.demo.server import open_demo_shop
        from crawler.store.database import state_folder

        url = open_demo_shop(state_folder(self.settings)) + path
        self._demo_notes = (
            f"No site was given, so this crawls the bundled demo {kind} at {url}.",
            f"To crawl a real {kind}, add -a site={example}",
        )
        return url

    def open_run(self) -> None:
        """Prepare for the crawl. `self.run` exists by now, and Scrapy's components do not yet."""
        raise NotImplementedError

    async def work(self) -> None:
        """Do what the run has yet to do, apart from what its scheduler hands out."""
        raise NotImplementedError

    def progress(self) -> tuple[int, int | None]:
        """How much is done, and of how much. It is asked often, so it reads no store."""
        raise NotImplementedError

    def report(self) -> Report:
        """The closing summary."""
        raise NotImplementedError

    def outcomes(self) -> Iterable[dict[str, Any]]:
        """What became of each input, once the spider has closed."""
        return ()

    async def start(self) -> AsyncIterator[Any]:
        from crawler.engine.page_loader import StoppedError

        if self.run.error:
            return
        for warning in settings_warnings(self.settings):
            self.run.tell(warning)
        if self.run.continued and self.cluster and len(self.cluster.members) > 1:
            self.run.tell(f"Joining run {self.run.id}.")
        elif self.run.continued:
            self.run.tell(f"Continuing run {self.run.id}. To start over, add -a fresh=yes.")
        try:
            await self.run.items.send_stored()
            await self.work()
            await self.run.items.drain()
        except StoppedError:
            pass
        except WrapsmithError as error:
            self.run.abort(error)
        return
        yield  # Scrapy wants a generator, though items and requests take other ways.
