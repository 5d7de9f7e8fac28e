"""The rules of a robots.txt, as the `robots_parsed` signal carries them."""

from __future__ import annotations

from typing import Self

from protego import Protego
from scrapy.crawler import Crawler
from scrapy.robotstxt import RobotParser
from scrapy.utils.python import to_unicode


class RobotsRules(RobotParser):
    """Adds `sitemaps` to the interface of Scrapy's parsers."""

    def __init__(self, body: bytes) -> None:
        self._rules = Protego.parse(body.decode("utf-8-sig", errors="ignore"))
        self.sitemaps = list(self._rules.sitemaps)

    @classmethod
    def from_crawler(cls, crawler: Crawler, robotstxt_body: bytes) -> Self:
        return cls(robotstxt_body)

    def allowed(self, url: str | bytes, user_agent: str | bytes) -> bool:
        return self._rules.can_fetch(to_unicode(url), to_unicode(user_agent))

    def crawl_delay(self, user_agent: str | bytes) -> float | None:
        return self._rules.crawl_delay(to_unicode(user_agent))
