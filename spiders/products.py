"""`scrapy crawl products`: `lookup` for any product, by its code or its address."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from crawler.lookup.arguments import SearchArguments

from . import lookup

if TYPE_CHECKING:
    from crawler.extraction.subject import Seed, Subject


class ProductsArguments(SearchArguments):
    codes: str | None = Field(
        None,
        description="GTINs, SKUs or part numbers, or a file of codes or titles",
        examples=["codes.csv"],
    )
    urls: str | None = Field(None, description="URLs of product pages, or a file of them")


class ProductsSpider(lookup.LookupSpider):
    name = "products"
    purpose = "Look up products by code, title or URL"
    argument_model = ProductsArguments

    def read_inputs(self, arguments: ProductsArguments) -> tuple[Subject, list[Seed], list[Seed]]:
        from crawler.io.inputs.key_kinds import PAGE_KEYS, PRODUCT_KEYS
        from crawler.io.inputs.samples import read_item_samples
        from crawler.products.subject import Products

        if not (arguments.codes or arguments.urls):
            raise arguments.missing("codes")
        seeds = self.read_items(arguments.codes, PRODUCT_KEYS) if arguments.codes else []
        seeds += self.read_items(arguments.urls, PAGE_KEYS) if arguments.urls else []
        table = arguments.samples
        return Products(), seeds, read_item_samples(table, PRODUCT_KEYS).rows if table else []

    def open_run(self) -> None:
        from crawler.products.fields import PRODUCT_FIELDS

        self.item_fields = ("query", "site", "url", *PRODUCT_FIELDS, "fetched_at")
        shops = ("site",) if len(self._spec.homes) > 1 else ()
        self.preview_fields = (*shops, "query", "title", "price", "currency", "availability")
        super().open_run()
