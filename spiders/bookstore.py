"""`scrapy crawl bookstore`: `lookup` with knowledge of books."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import lookup
from .base import Arguments

if TYPE_CHECKING:
    from crawler.inputs.seed import Seed
    from crawler.lookup.subject import Subject


class BookstoreSpider(lookup.LookupSpider):
    name = "bookstore"
    argument_names: Sequence[str] = ("isbns", *lookup.SHARED_ARGUMENTS)

    _demo_url: str | None = None

    def read_inputs(self, arguments: Arguments) -> tuple[Subject, list[Seed], list[Seed]]:
        from crawler.books.seeds import read_book_samples, read_isbns
        from crawler.books.subject import Books

        seeds = read_isbns(arguments.required("isbns", "seed.txt"))
        table = arguments.get("samples")
        return Books(), seeds, read_book_samples(table) if table else []

    def last_resort(self) -> list[str]:
        from crawler.components.demo_shop import open_demo_shop
        from crawler.store.database import state_folder

        self._demo_url = open_demo_shop(state_folder(self.settings))
        return [self._demo_url]

    def open_run(self) -> None:
        from crawler.books.record import FIELDS

        self.item_fields = ("query", "site", "url", *FIELDS, "fetched_at")
        shops = ("site",) if len(self._order.homes) > 1 else ()
        self.preview_fields = (*shops, "isbn13", "title", "author", "year", "price")
        if self._demo_url:
            self.run.tell(
                f"No site was given, so this crawls the bundled demo shop at {self._demo_url}."
            )
            self.run.tell("To crawl a real shop, add -a site=https://shop.example")
        super().open_run()
