"""A blocking fetch for the commands that take URLs as pages.

The pages come through Scrapy itself, so every rule of a crawl holds. Its reactor cannot run in a
blocking caller, so it runs in a child process, started by the first URL.
"""

from __future__ import annotations

import pickle
import subprocess
import weakref
from collections.abc import Callable
from functools import cached_property

from scrapy.settings import BaseSettings

from crawler.cli.child_process import chosen_settings, start_child
from crawler.errors import WrapsmithError
from crawler.network.cookie_file import read_cookies

Fetched = tuple[str, bytes, str | None]


def fetcher(settings: BaseSettings) -> Callable[[str], Fetched]:
    """A function from a URL to the final URL, the body and the content type."""
    return _Fetcher(settings)


class _Fetcher:
    def __init__(self, settings: BaseSettings) -> None:
        self.settings = settings

    @cached_property
    def child(self) -> subprocess.Popen[bytes]:
        if cookies := self.settings.get("COOKIES_FILE"):
            read_cookies(cookies)  # A fault in the file is told here, in one sentence.
        child = start_child("crawler.cli.fetch_process")
        weakref.finalize(self, _end, child)
        assert child.stdin
        pickle.dump(chosen_settings(self.settings), child.stdin)
        return child

    def __call__(self, url: str) -> Fetched:
        child = self.child
        assert child.stdin
        assert child.stdout
        try:
            pickle.dump(url, child.stdin)
            child.stdin.flush()
            answer: Fetched | WrapsmithError = pickle.load(child.stdout)
        except (EOFError, BrokenPipeError):
            raise WrapsmithError(f"Could not fetch {url}: the downloader stopped.") from None
        if isinstance(answer, WrapsmithError):
            raise answer
        return answer


def _end(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.communicate()
