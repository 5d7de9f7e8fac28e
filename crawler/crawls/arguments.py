"""The `-a` arguments of a spider."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

from crawler.errors import InputError


class Arguments:
    """The `-a` arguments. Scrapy would make them attributes, where a typo goes unnoticed."""

    def __init__(self, given: Mapping[str, Any], known: Sequence[str]) -> None:
        self.given = {name: str(value) for name, value in given.items()}
        for name, value in self.given.items():
            if any("\udc80" <= sign <= "\udcff" for sign in value):  # Python could not decode it.
                raise InputError(f"-a {name} is not text in this locale: try LC_ALL=C.UTF-8.")
            if name not in known and not name.startswith("_"):
                close = difflib.get_close_matches(name, known, n=1)
                advice = f"did you mean {close[0]}?" if close else f"use {', '.join(known)}."
                raise InputError(f"Unknown argument -a {name}: {advice}")

    def get(self, name: str) -> str | None:
        if name in self.given and not self.given[name].strip():
            raise InputError(f"-a {name} is empty: give it a value, or leave it out.")
        return self.given.get(name)

    def required(self, name: str, example: str) -> str:
        if (value := self.get(name)) is None:
            raise InputError(f"-a {name} is missing: add, for example, -a {name}={example}.")
        return value

    def choice(self, name: str, *choices: str) -> str:
        """One of the choices; the first is the default."""
        value = (self.get(name) or choices[0]).strip().lower()
        if value not in choices:
            raise InputError(f"-a {name} must be one of {', '.join(choices)}, not {value!r}.")
        return value

    def flag(self, name: str) -> bool:
        return self.choice(name, "no", "yes", "false", "true", "0", "1") in ("yes", "true", "1")

    def count(self, name: str) -> int | None:
        if (value := self.get(name)) is None:
            return None
        if not value.strip().isdecimal() or len(value) > 15 or int(value) < 1:
            raise InputError(f"-a {name} must be a whole number above 0, not {value!r}.")
        return int(value)
