"""A quiet log: what the run reports in a sentence is not logged again with a traceback."""

from __future__ import annotations

import logging
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from twisted.python.failure import Failure

from crawler.errors import WrapsmithError


class QuietLogFormatter(LogFormatter):
    """Logs a WrapsmithError at DEBUG."""

    def spider_error(
        self, failure: Failure, request: Request, response: Response | Failure, spider: Spider
    ) -> LogFormatterResult:
        return _demoted(super().spider_error(failure, request, response, spider), failure.value)

    def item_error(
        self,
        item: Any,
        exception: BaseException,
        response: Response | Failure | None,
        spider: Spider,
    ) -> LogFormatterResult:
        return _demoted(super().item_error(item, exception, response, spider), exception)


def _demoted(entry: LogFormatterResult, error: BaseException | None) -> LogFormatterResult:
    if isinstance(error, WrapsmithError):
        entry["level"] = logging.DEBUG
    return entry
