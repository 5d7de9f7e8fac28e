"""A spider that knows nothing of wrapsmith. It asks for what a plan lists, and notes the results.

Run as a script with a plan's path. A step may have `then`, a step to take after it.
"""

import json
import sys
from pathlib import Path

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from crawler.network.errors import FetchError, SiteGivenUpError, fetch_error_of, page_of


class PlainSpider(Spider):
    name = "plain"

    async def start(self):
        for step in self.steps:
            yield self.ask(step)

    def ask(self, step):
        options = {key: step[key] for key in step.keys() - {"name", "then"}}
        return Request(**options, errback=self.failed, cb_kwargs={"step": step})

    def parse(self, response, step):
        json.dumps(response.meta)
        try:
            page = page_of(response)
        except FetchError as error:
            return self.note_error(step, error, size=len(response.body))
        return self.note(step, url=page.url, text=page.text, encoding=page.encoding)

    def failed(self, failure):
        return self.note_error(failure.request.cb_kwargs["step"], fetch_error_of(failure.value))

    def note_error(self, step, error, **more):
        return self.note(
            step, error=[error.outcome, error.detail, isinstance(error, SiteGivenUpError)], **more
        )

    def note(self, step, **result):
        result["playwright"] = "playwright" in sys.modules
        print(json.dumps([step["name"], result]), flush=True)
        return [self.ask(step["then"])] if "then" in step else []


def run(plan):
    settings = Settings({"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
    settings.setmodule("settings.network")
    settings.setdict(plan["settings"], "cmdline")
    process = AsyncCrawlerProcess(settings)
    process.crawl(PlainSpider, steps=plan["steps"], named_urls=plan["named"])
    process.start()


if __name__ == "__main__":
    run(json.loads(Path(sys.argv[1]).read_text()))
