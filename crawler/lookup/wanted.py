"""The keys that a look-up seeks in a catalogue, and what the catalogue has shown of each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from urllib.parse import unquote

from crawler.documents.page import Page
from crawler.documents.urls import local_part
from crawler.extraction.subject import TITLE, Task
from crawler.lookup.copies import is_used_copy, wants_copies
from crawler.lookup.health import Miss
from crawler.lookup.key_lookup import LookupFailure
from crawler.outcomes import Outcome
from crawler.products.reader.books import read_book
from crawler.products.record import Record, keys_of
from crawler.text.codes import code_key, to_gtin
from crawler.text.keys import as_key, fold, words
from crawler.text.titles import main_title
from crawler.wording import counted

_LONGEST_NAME = 12  # in words
_MOST_WORDS = 40
_SHORTEST_NAME = 3
_SMALL_SHOP = 100  # products
_TELLING_PAGES = 10


class WantedKeys:
    """Owns the tasks that are open, by their keys and by the names that may stand for them."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self.tasks = {task.key: task for task in tasks if not task.address}
        self.asked = sum(task.asked for task in self.tasks.values())  # The others are samples.
        self.matched = 0  # by description
        self.codes_seen: set[str] = set()
        self.shows_barcodes = self.shows_part_numbers = False
        self.failures: dict[str, LookupFailure] = {}  # by key, why a likely page gave no answer
        self.copies: dict[str, list[str]] = defaultdict(list)  # by key, its used copies' pages
        self.has_gtins = any(map(to_gtin, self.tasks))
        self.has_descriptions = bool(self.described())
        self._by_title: dict[str, list[str]] = defaultdict(list)
        for task in self.tasks.values():
            if not task.is_described and isinstance(title := task.facts.get(TITLE), str):
                self._by_title[as_key(fold(main_title(title)))].append(task.key)

    def note_codes(self, keys: Collection[str]) -> None:
        self.codes_seen.update(keys)
        self.shows_barcodes = self.shows_barcodes or any(map(to_gtin, keys))

    def described(self) -> list[Task]:
        return [task for task in self.tasks.values() if task.is_described and task.asked]

    def with_codes_to_find(self, products: int, *, can_search: bool) -> list[str]:
        """Return the keys that any product's page may settle, whatever its title."""
        # In a small shop it is cheap to find out whether any page shows a code.
        # Searches cost more, and the pages that were read have told.
        may_show = products <= _SMALL_SHOP and not (can_search and self.matched >= _TELLING_PAGES)
        by_barcode, by_part_number = (
            may_show or is_shown for is_shown in (self.shows_barcodes, self.shows_part_numbers)
        )
        return [
            key
            for key, task in self.tasks.items()
            if task.asked
            and (
                (task.code and (by_barcode or not task.is_described))
                or (by_part_number and "mpn" in task.item)
            )
        ]

    def take(self, keys: Iterable[str]) -> list[Task]:
        """Remove and return the tasks that have any of these keys."""
        taken = [self.tasks.pop(key) for key in keys if key in self.tasks]
        self.asked -= sum(task.asked for task in taken)
        return taken

    def put_back(self, task: Task, url: str) -> None:
        """Want the key again, since its page could not be verified."""
        self.tasks[task.key] = task
        self.asked += task.asked
        self._note_unverified(task, url)

    def hinted_at(self, url: str, title: str) -> list[Task]:
        """Return the tasks whose code or title is whole words of the address or the title."""
        keys = []
        for name in (*_names_in(unquote(local_part(url))), *_names_in(title)):
            keys += [code_key(name) if name[:9].isdigit() else name, *self._by_title.get(name, ())]
        return [self.tasks[key] for key in dict.fromkeys(keys) if key in self.tasks]

    def has_all_codes(self, records: Sequence[Record]) -> bool:
        """Return whether the JSON can stand for the page, which may have a barcode more."""
        codes = (record["gtin"] if self.has_gtins else keys_of(record) for record in records)
        return bool(records) and all(codes)

    def take_on_page(self, page: Page) -> list[Task]:
        """Take the codes that a product's page has. A used copy waits for the shop's others."""
        product = read_book(page)
        if not product.keys:
            for task in self.hinted_at(page.url, product.fields["title"] or ""):
                self._note_unverified(task, page.url)
        keys = sorted(product.keys & self.tasks.keys())
        is_used = bool(keys) and is_used_copy(page, {})
        for key in keys:
            if is_used or key in self.copies or wants_copies(self.tasks[key]):
                self.copies[key].append(page.url)
        return self.take(key for key in keys if key not in self.copies)

    def misses(
        self, products: int, doubt: LookupFailure | None, *, is_only_gap: bool
    ) -> Iterator[Miss]:
        """Yield the outcome of each key that is left.

        `doubt` says why the catalogue is no proof. It `is_only_gap` if all that was found was read.
        """
        size = counted(products, "product")
        for key, task in self.tasks.items():
            shows_such_codes = self.shows_barcodes if to_gtin(key) else bool(self.codes_seen)
            is_provable = bool(task.code) and shows_such_codes
            if failure := self.failures.get(key):
                yield Miss(task, failure.outcome, failure.detail)
            elif task.is_described and (is_only_gap or not (doubt or is_provable)):
                detail = f"none of the {size} in its catalogue is like it"
                yield Miss(task, Outcome.MISMATCH, detail).without_proof()
            elif doubt:
                yield Miss(task, doubt.outcome, doubt.detail)
            elif not is_provable:
                detail = f"none of the catalogue's {size} shows such a code"
                yield Miss(task, Outcome.FAILED, detail)
            else:
                yield Miss(task, Outcome.NOT_FOUND, f"the whole catalogue was seen: {size}")

    def _note_unverified(self, task: Task, url: str) -> None:
        if not task.is_described:
            detail = f"{url} may be the item, but shows no key to verify"
            self.failures[task.key] = LookupFailure(Outcome.FAILED, detail)


def _names_in(text: str) -> Iterator[str]:
    parts = words(fold(text))[-_MOST_WORDS:]
    for start in range(len(parts)):
        name = ""
        for part in parts[start : start + _LONGEST_NAME]:
            if len(name := name + part) >= _SHORTEST_NAME:
                yield name
