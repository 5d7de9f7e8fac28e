"""A look-up in this process: the real flow, pipelines and store, with a fake downloader."""

import asyncio
import inspect
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

from scrapy import signals
from scrapy.exceptions import DropItem
from scrapy.http import HtmlResponse
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager
from twisted.python.failure import Failure

from crawler.engine.page_loader import StoppedError
from crawler.engine.run import Run
from crawler.lookup.arguments import SearchArguments
from crawler.lookup.crawl.job import LookupJob
from crawler.lookup.crawl.spec import read_spec
from crawler.network.errors import ClosingError
from crawler.network.sites import Site
from crawler.products.subject import Books
from crawler.store.database import Store
from crawler.store.ledger import Ledger
from pipelines.extract import ExtractPipeline
from pipelines.induce import InducePipeline
from pipelines.store import StorePipeline
from tests.inputs.readers import read_isbns
from tests.serving import Asked, Reply

HOME = "http://shop.test"


class FakeEngine:
    """Answers with a function of the kind that `tests.serving` serves."""

    def __init__(self, answer, stop_after=None):
        self.answer, self.stop_after, self.asked = answer, stop_after, []
        self.downloader = SimpleNamespace(site=lambda name: Site(1, asyncio.Semaphore()))

    @property
    def _slot(self):
        is_stopped = self.stop_after is not None and len(self.asked) >= self.stop_after
        return None if is_stopped else SimpleNamespace(closing=None)

    async def download_async(self, request):
        await asyncio.sleep(0)
        if self._slot is None:
            raise ClosingError
        target = urlsplit(request.url)._replace(scheme="", netloc="").geturl() or "/"
        headers = {"Host": urlsplit(request.url).netloc}
        self.asked.append(Asked(request.method, target, headers, request.body, 0))
        reply = self.answer(self.asked[-1])
        if not isinstance(reply, Reply):
            reply = Reply("Not found", 404) if reply is None else Reply(reply)
        if location := reply.headers.get("Location"):
            again = request.replace(url=urljoin(request.url, location), method="GET", body=b"")
            return await self.download_async(again)
        body = reply.body
        return HtmlResponse(request.url, reply.status, body=body, encoding="utf-8", request=request)


class OfflineRun:
    """A run whose items pass our pipelines, after any `first_pipeline` of a user's."""

    def __init__(self, folder, answer=None, stop_after=None, first_pipeline=None, **overrides):
        settings = Settings({"LOG_ENABLED": False, **overrides})
        settings.setmodule("settings", "default")
        self.crawler = SimpleNamespace(
            settings=settings,
            signals=SignalManager(object()),
            stats=SimpleNamespace(inc_value=lambda *_: None, set_value=lambda *_: None),
            spidercls=SimpleNamespace(name="bookstore"),
            spider=self,
            engine=FakeEngine(answer, stop_after),
        )
        self.store = Store(folder)
        self.run = Run(
            self.crawler,
            self.store,
            "job",
            {},
            fresh=False,
            lock=None,
            start_item=lambda item, response: asyncio.create_task(self._process(item)),
            report=None,
            observer_for=lambda site: None,
        )
        self.items, self.dropped, self.told = [], [], []
        self.run.tell = self.told.append
        ours = (InducePipeline, ExtractPipeline, StorePipeline)
        self._steps = [one(self.crawler).process_item for one in ours]
        self._steps[:0] = filter(None, [first_pipeline])

    def close(self, *, finished=True):
        self.run.close_reason = "finished" if finished else "shutdown"
        self.run.end()

    async def _process(self, item):
        output, send = item, self.crawler.signals.send_catch_log
        try:
            for step in self._steps:
                output = step(output)
                output = await output if inspect.isawaitable(output) else output
        except DropItem as reason:
            self.dropped.append(reason)
            send(signals.item_dropped, item=item, exception=reason)
        except Exception:
            send(signals.item_error, item=item, failure=Failure())
        else:
            self.items.append(output)


def look_up(folder, answer, keys, *, subject=None, samples=(), stop_after=None, **options):
    """Run a look-up to its end. `keys` are seeds, or what `-a isbns` takes."""
    seeds = read_isbns(str(keys)) if not isinstance(keys, list) else keys
    arguments = SearchArguments(site=options.pop("site", HOME), **options.pop("arguments", {}))
    spec = read_spec(arguments, subject or Books(), seeds, samples, list, collects_all=False)
    result = OfflineRun(folder / "state", answer, stop_after, **options)
    job = LookupJob(result.run, spec)
    job.open_ledger(seeds)
    try:
        asyncio.run(asyncio.wait_for(job.run(), 120))
    except StoppedError:
        assert stop_after is not None
    result.ledger = list(Ledger(result.store, result.run.id).outcomes())
    result.outcomes = [row["outcome"] for row in result.ledger]
    result.details = {row["query"]: row["detail"] for row in result.ledger}
    result.asked, result.job = result.crawler.engine.asked, job
    result.close(finished=stop_after is None)
    return result
