"""The keys that a look-up seeks in a catalogue, and what the catalogue has shown of each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from crawler.documents.page import Page
from crawler.documents.urls import local_part
from crawler.extraction.subject import TITLE, Task
from crawler.lookup.health import Miss
from crawler.lookup.key_lookup import LookupFailure
from crawler.lookup.results import TitleCandidate, best_candidates, why_ambiguous
from crawler.outcomes import Outcome
from crawler.products.reader.books import read_book
from crawler.products.record import Record, keys_of
from crawler.store.held_pages import ItemPage
from crawler.store.listings import FetchInfo
from crawler.text.codes import code_key, to_gtin
from crawler.text.keys import as_key, fold, words
from crawler.text.titles import main_title
from crawler.wording import counted

_LONGEST_NAME = 12  # in words
_MOST_WORDS = 40
_SHORTEST_NAME = 3


class WantedKeys:
    """Owns the tasks that are open, by their keys and by the names that may stand for them."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self.tasks = {task.key: task for task in tasks if not task.by_address}
        self.asked = sum(task.asked for task in self.tasks.values())  # The others are samples.
        self.has_titles = any(task.by_title for task in self.tasks.values())
        self.codes_seen: set[str] = set()
        self.unverified: dict[str, str] = {}  # by key, a page that may be its item
        self.has_gtins = any(map(to_gtin, self.tasks))
        self._candidates: dict[str, dict[TitleCandidate, ItemPage]] = defaultdict(dict)
        self._by_title: dict[str, list[str]] = defaultdict(list)
        for task in self.tasks.values():
            if isinstance(title := task.facts.get(TITLE), str):
                self._by_title[as_key(fold(main_title(title)))].append(task.key)

    def take(self, keys: Iterable[str]) -> list[Task]:
        """Remove and return the tasks that have any of these keys."""
        taken = [self.tasks.pop(key) for key in keys if key in self.tasks]
        self.asked -= sum(task.asked for task in taken)
        return taken

    def put_back(self, task: Task, url: str) -> None:
        """Want the key again, since its page could not be verified."""
        self.tasks[task.key], self.unverified[task.key] = task, url
        self.asked += task.asked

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

    def take_on_page(self, page: Page, fetch: FetchInfo) -> list[ItemPage]:
        """Take the codes that a product's page has. A title waits for `take_best_titles`."""
        product = read_book(page)
        fields = product.fields
        for task in self.hinted_at(page.url, fields["title"] or ""):
            if task.by_title:
                if candidate := TitleCandidate.of(task, page, fields, fields["isbn13"]):
                    unparsed = Page(page.url, page.html)  # Many may wait.
                    self._candidates[task.key][candidate] = ItemPage(unparsed, task, fetch)
            elif not product.keys:
                self.unverified[task.key] = page.url
        return [ItemPage(page, task, fetch) for task in self.take(sorted(product.keys))]

    def take_best_titles(self) -> Iterator[ItemPage]:
        """Take each title that one book has matched better than any other."""
        for key, pages in list(self._candidates.items()):
            if len(best := best_candidates(list(pages))) == 1 and self.take([key]):
                yield self._candidates.pop(key)[best[0]]

    def misses(self, products: int, doubt: LookupFailure | None) -> Iterator[Miss]:
        """Yield the outcome of each key that is left. `doubt` says what went unseen."""
        size, shows_gtins = counted(products, "product"), any(map(to_gtin, self.codes_seen))
        for key, task in self.tasks.items():
            if rivals := self._candidates.get(key):
                yield Miss(task, Outcome.MISMATCH, why_ambiguous(best_candidates(list(rivals))))
            elif url := self.unverified.get(key):
                detail = f"{url} may be the item, but shows no key to verify"
                yield Miss(task, Outcome.FAILED, detail)
            elif doubt:
                yield Miss(task, doubt.outcome, doubt.detail)
            elif task.code and not (shows_gtins if to_gtin(key) else self.codes_seen):
                detail = f"none of the catalogue's {size} shows such a code"
                yield Miss(task, Outcome.FAILED, detail)
            else:
                yield Miss(task, Outcome.NOT_FOUND, f"the whole catalogue was seen: {size}")


def _names_in(text: str) -> Iterator[str]:
    parts = words(fold(text))[-_MOST_WORDS:]
    for start in range(len(parts)):
        name = ""
        for part in parts[start : start + _LONGEST_NAME]:
            if len(name := name + part) >= _SHORTEST_NAME:
                yield name
