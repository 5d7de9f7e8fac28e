"""The columns that the user has chosen for a list's records, and their new names."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from crawler.engine.arguments import wrong_argument

ORIGIN = ("query", "site", "url", "fetched_at")


class ColumnChoice:
    """Reads a text such as `title,pay=salary`. An empty one keeps every field as it is."""

    def __init__(self, text: str) -> None:
        self.sources: dict[str, str] = {}  # by column, the wrapper's field
        for part in filter(None, map(str.strip, text.split(","))):
            name, is_renamed, source = map(str.strip, part.partition("="))
            if is_renamed and not (name and source):
                raise wrong_argument("fields", f"has {part!r}: write NEW=OLD, as in pay=salary.")
            if name in self.sources or (name in ORIGIN and source not in ("", name)):
                raise wrong_argument("fields", f"would give two columns called {name}.")
            if name not in ORIGIN:  # Every record has these.
                self.sources[name] = (source or name).lower()
        if text and not self.sources:
            raise wrong_argument("fields", "names no field: write them as in title,pay=salary.")

    def check(self, known: Collection[str]) -> None:
        """Raise InputError if a chosen field is not one of these."""
        names = [name.lower() for name in known if name not in ORIGIN]
        for column, source in self.sources.items():
            if source not in (*names, *ORIGIN):
                close = get_close_matches(source, names, n=1)
                advice = f"did you mean {close[0]}? " if close else ""
                if column.lower() in names:
                    advice = f"the new name comes first, as in {source}={column}. "
                fields = f"{advice}{'The' if advice else 'the'} fields are {', '.join(names)}."
                raise wrong_argument("fields", f"has {source!r}, which the list lacks: {fields}")

    def apply(self, item: Mapping[str, Any], *, checks: bool = False) -> dict[str, Any]:
        """Return the item as the feeds get it. A missing field is blank, unless it `checks`."""
        origin = {name: item[name] for name in ORIGIN if name in item}
        if not self.sources:
            return origin | dict(item)
        if checks:
            self.check(item)
        values = {name.lower(): value for name, value in item.items()}
        return origin | {name: values.get(source) for name, source in self.sources.items()}
