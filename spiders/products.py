"""`scrapy crawl products`: `lookup` for any product, by its code or its address."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from crawler.lookup.crawl.arguments import SearchArguments

from . import lookup

if TYPE_CHECKING:
    from crawler.extraction.subject import Seed, Subject


class ProductsArguments(SearchArguments):
    codes: str | None = Field(
        None, description="A file or a list of GTINs, SKUs or part numbers", examples=["codes.csv"]
    )
    urls: str | None = Field(None, description="A file or a list of product pages to read")


class ProductsSpider(lookup.LookupSpider):
    name = "products"
    argument_model = ProductsArguments

    def read_inputs(self, arguments: ProductsArguments) -> tuple[Subject, list[Seed], list[Seed]]:
        from crawler.io.inputs import product_lists
        from crawler.products.subject import Products

        if not (arguments.codes or arguments.urls):
            raise arguments.missing("codes")
        seeds = product_lists.read_codes(arguments.codes) if arguments.codes else []
        seeds += product_lists.read_product_addresses(arguments.urls) if arguments.urls else []
        samples = product_lists.read_product_samples(arguments.samples) if arguments.samples else []
        return Products(), seeds, samples

    def open_run(self) -> None:
        from crawler.products.book_record import FIELDS

        self.item_fields = ("query", "site", "url", *FIELDS, "fetched_at")
        shops = ("site",) if len(self._spec.homes) > 1 else ()
        self.preview_fields = (*shops, "query", "title", "price", "currency", "availability")
        super().open_run()
