"""Pages for the commands that take URLs. One crawl fetches them all, so a crawl's rules hold."""

from __future__ import annotations

import json
import shutil
import sys
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from crawler.addon import our_settings
from crawler.engine.child_process import WaitedCrawl, chosen_settings, crawl_command
from crawler.errors import WrapsmithError
from crawler.io.inputs.pages import is_url


class UrlFetcher:
    """A function from a URL to the final URL, the body and the content type.

    The first call fetches every URL among the expected arguments. The pages wait on disk.
    """

    def __init__(self, settings: Mapping[Any, Any], expected: Iterable[str] = ()) -> None:
        self._settings = chosen_settings(settings)
        self._expected: dict[str, None] = {}
        self._outcomes: dict[str, dict[str, Any] | WrapsmithError] = {}
        self.expect(expected)

    def expect(self, arguments: Iterable[str]) -> None:
        self._expected.update(dict.fromkeys(filter(is_url, arguments)))

    def __call__(self, url: str) -> tuple[str, bytes, str]:
        if url not in self._outcomes:
            urls, self._expected = list(self._expected | {url: None}), {}
            try:
                self._outcomes.update((outcome["query"], outcome) for outcome in self._crawl(urls))
            except WrapsmithError as error:
                self._outcomes.update(dict.fromkeys(urls, error))
        outcome = self._outcomes[url]
        if isinstance(outcome, WrapsmithError):
            raise outcome.with_traceback(None)
        if "problem" in outcome:
            raise WrapsmithError(outcome["problem"])
        content_type = f"text/html; charset={outcome['encoding']}"
        return outcome["url"], outcome["file"].read_bytes(), content_type

    def _crawl(self, urls: list[str]) -> list[dict[str, Any]]:
        folder = Path(mkdtemp(prefix="wrapsmith-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        crawl = WaitedCrawl(folder, in_project=True, on_line=self._show)
        command = crawl_command("fetch", {"urls": json.dumps(urls)})
        return crawl.run(command, self._settings | _downloads_only(folder)).outcomes

    def _show(self, line: str) -> None:
        if "LOG_LEVEL" in self._settings:  # The user has asked for the log.
            print(line, file=sys.stderr)


def _downloads_only(folder: Path) -> dict[str, Any]:
    """Return the settings that keep the crawl away from the user's store, pipelines and feeds."""
    ours = our_settings()
    spiders_package = ours["SPIDER_MODULES"][0].rpartition(".")[0]
    return {
        "SPIDER_MODULES": [f"{spiders_package}.fetch"],
        "STATE_DIR": folder,
        **dict.fromkeys(("STORE_URL", "REDIS_URL", "JOBDIR", "WARC_FILE", "FEED_URI")),
        "ITEM_PIPELINES": dict.fromkeys(ours["ITEM_PIPELINES"]),
        "EXTENSIONS": {"scrapy.extensions.closespider.CloseSpider": None},
        "SPIDER_MIDDLEWARES": {},
        "FEEDS": {},
    }
