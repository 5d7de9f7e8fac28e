"""The keys that a look-up still wants, and which of them a product's address or title hints at."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from crawler.extraction.subject import TITLE, Task
from crawler.text.codes import code_key, to_gtin
from crawler.text.keys import as_key, fold, words
from crawler.text.titles import main_title

_LONGEST_NAME = 12  # in words
_MOST_WORDS = 40
_SHORTEST_NAME = 3


class WantedTasks:
    """Owns the tasks that are open, by their keys and by the names that may stand for them."""

    def __init__(self) -> None:
        self.by_key: dict[str, Task] = {}
        self.asked = 0  # how many of them are no mere samples
        self.has_titles = self.has_gtins = False
        self._by_title: dict[str, list[str]] = defaultdict(list)

    def add(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            if not task.by_address and task.key not in self.by_key:
                self.by_key[task.key] = task
                self.asked += task.asked
                self.has_titles |= task.by_title
                self.has_gtins |= bool(to_gtin(task.key))
                if isinstance(title := task.facts.get(TITLE), str):
                    self._by_title[as_key(fold(main_title(title)))].append(task.key)

    def take(self, key: str) -> Task | None:
        if task := self.by_key.pop(key, None):
            self.asked -= task.asked
        return task

    def hinted_at(self, url: str, title: str = "") -> list[Task]:
        """Return the tasks whose code or title is whole words of the address or the title."""
        keys = []
        for name in (*_names_in(unquote(url.split("/", 3)[-1])), *_names_in(title)):
            keys += [code_key(name) if name[:9].isdigit() else name, *self._by_title.get(name, ())]
        return [self.by_key[key] for key in dict.fromkeys(keys) if key in self.by_key]


def _names_in(text: str) -> Iterator[str]:
    parts = words(fold(text))[-_MOST_WORDS:]
    for start in range(len(parts)):
        name = ""
        for part in parts[start : start + _LONGEST_NAME]:
            if len(name := name + part) >= _SHORTEST_NAME:
                yield name
