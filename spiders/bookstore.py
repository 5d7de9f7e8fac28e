"""`scrapy crawl bookstore`: `lookup` with knowledge of books."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from crawler.lookup.arguments import SearchArguments

from . import lookup

if TYPE_CHECKING:
    from crawler.extraction.subject import Seed, Subject


class BookstoreArguments(SearchArguments):
    isbns: str = Field(
        description="ISBNs, or a file of ISBNs or of titles and authors",
        examples=["seed.txt"],
    )


class BookstoreSpider(lookup.LookupSpider):
    name = "bookstore"
    purpose = "Look up books by ISBN, or by title and author"
    argument_model = BookstoreArguments

    def read_inputs(self, arguments: BookstoreArguments) -> tuple[Subject, list[Seed], list[Seed]]:
        from crawler.io.inputs.key_kinds import BOOK_KEYS
        from crawler.io.inputs.samples import read_item_samples
        from crawler.products.subject import Books

        seeds = self.read_items(arguments.isbns, BOOK_KEYS)
        table = arguments.samples
        return Books(), seeds, read_item_samples(table, BOOK_KEYS).rows if table else []

    def last_resort(self) -> list[str]:
        return [self.open_demo()]

    def open_run(self) -> None:
        from crawler.products.fields import BOOK_COLUMNS

        self.item_fields = ("query", "site", "url", *BOOK_COLUMNS, "fetched_at")
        shops = ("site",) if len(self._spec.homes) > 1 else ()
        self.preview_fields = (*shops, "isbn13", "title", "author", "year", "price")
        super().open_run()
