"""`match`: two tables in, a row for each line out. It imports no Scrapy."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from crawler.api.arguments import Listing, spider_arguments, with_parameter_name
from crawler.errors import InputError
from crawler.io.inputs.products import read_products
from crawler.matching.tables import judge_all, result_row


def match(items: Listing, catalogue: Listing) -> list[dict[str, Any]]:
    """Find each of the items in the catalogue, by its codes or its title. Nothing is requested.

    Each is a file's name, a list of dicts or a DataFrame. The rows are those of `scrapy match`.
    """
    given = {"items": [] if items is None else items}
    given["catalogue"] = [] if catalogue is None else catalogue
    with tempfile.TemporaryDirectory() as folder:
        try:
            sources = spider_arguments(given, Path(folder))
            lines, products = (read_products(sources[name]) for name in ("items", "catalogue"))
        except InputError as error:
            raise with_parameter_name(error, Path(folder)) from None
    return [dict(result_row(*judged, lines, products)) for judged in judge_all(lines, products)]
