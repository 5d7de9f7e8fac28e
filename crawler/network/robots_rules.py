"""The rules of a robots.txt, as the `robots_parsed` signal carries them."""

from __future__ import annotations

from typing import Self

from protego import Protego
from scrapy.crawler import Crawler
from scrapy.robotstxt import RobotParser
from scrapy.utils.misc import build_from_crawler, load_object


class RobotsRules(RobotParser):
    """Asks the parser that ROBOTSTXT_PARSER names, and adds `sitemaps` to its interface."""

    def __init__(self, parser: RobotParser, body: bytes) -> None:
        self._parser = parser
        self._body = body

    @classmethod
    def from_crawler(cls, crawler: Crawler, robotstxt_body: bytes) -> Self:
        chosen = load_object(crawler.settings["ROBOTSTXT_PARSER"])
        return cls(build_from_crawler(chosen, crawler, robotstxt_body), robotstxt_body)

    @property
    def sitemaps(self) -> list[str]:
        return list(Protego.parse(self._body.decode("utf-8-sig", errors="ignore")).sitemaps)

    def allowed(self, url: str | bytes, user_agent: str | bytes) -> bool:
        return self._parser.allowed(url, user_agent)

    def crawl_delay(self, user_agent: str | bytes) -> float | None:
        return self._parser.crawl_delay(user_agent)
