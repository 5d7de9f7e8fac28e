"""`read`, `learn` and `Wrapper`: a page's text in, plain data out. They import no Scrapy."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self, overload

from crawler.api.arguments import as_cell
from crawler.documents.json_data import UnreadableJsonError
from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.extraction import wrapper as rules
from crawler.extraction.target import Sample
from crawler.io.inputs.addresses import read_url
from crawler.io.inputs.pages import SavedPage
from crawler.text.money import with_json_numbers

Html = str | bytes
_NAMES_A_PAGE = re.compile(r"\s*(?:https?://\S+|[^<>\n]+\.html?)\s*", re.I)
_LONGEST_NAME = 2000


@overload
def read(
    html: Html, url: str | None = None, kind: Literal["product", "book"] = "product"
) -> dict[str, Any]: ...
@overload
def read(html: Html, url: str | None, kind: Literal["listing"]) -> list[dict[str, Any]]: ...
@overload
def read(html: Html, *, kind: Literal["listing"]) -> list[dict[str, Any]]: ...
def read(
    html: Html, url: str | None = None, kind: str = "product"
) -> dict[str, Any] | list[dict[str, Any]]:
    """Read a product's or a book's page with no samples, or each item of a "listing".

    A record ends with `confidence`, from 0 to 1 for each field, and with `error`, which says why a
    page gave no record. `url` is the page's address, for its relative links.
    """
    from crawler.products.read import read_listing, read_record

    if kind not in ("product", "book", "listing"):
        raise InputError(f'kind must be "product", "book" or "listing", not {kind!r}.')
    page = _page(html, url)
    plain: dict[str, Any] | list[dict[str, Any]] = with_json_numbers(
        read_listing(page) if kind == "listing" else read_record(page, kind)
    )
    return plain


def learn(samples: Iterable[tuple[Html, Mapping[str, Any]]]) -> Wrapper:
    """Learn a wrapper from pairs of a page and the values that it shows.

    A field that cannot be learned is left out, with a warning. If none can, InputError says why.
    """
    from crawler.extraction.induction.learner import induce

    learned = induce([_sample(number, pair) for number, pair in enumerate(samples, start=1)])
    failures = [f"Could not learn {name!r}: {why}." for name, why in learned.failures.items()]
    if not learned.wrapper.fields:
        raise InputError(" ".join(failures) or "Give at least one page with a value.")
    for failure in failures:
        warnings.warn(failure, stacklevel=2)
    return Wrapper(learned.wrapper)


class Wrapper:
    """The rules that read one site's pages. `learn` and `Wrapper.load` make one."""

    def __init__(self, learned: rules.Wrapper) -> None:
        self._rules = learned

    def __repr__(self) -> str:
        return f"<Wrapper: {', '.join(self._rules.fields)}>"

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Load the wrapper in a file that `save`, `scrapy learn` or a crawl wrote."""
        return cls(rules.load_wrapper(Path(path).expanduser()))

    def save(self, path: str | os.PathLike[str]) -> None:
        rules.save_wrapper(self._rules, Path(path).expanduser())

    def extract(self, html: Html, url: str | None = None) -> dict[str, Any]:
        """Return the page's record. A field that the page lacks is None."""
        if self._rules.rows:
            raise InputError("This wrapper gives a record for each row: use extract_rows.")
        return self.extract_rows(html, url)[0]

    def extract_rows(self, html: Html, url: str | None = None) -> list[dict[str, Any]]:
        """Return a record for each row. Without `rows` in the wrapper, the page is one row."""
        try:
            return self._rules.extract_rows(_page(html, url))
        except UnreadableJsonError as error:
            raise InputError(f"The page cannot be read: {error}.") from None


def _page(html: object, url: str | None, name: str = "The page") -> Page:
    if not isinstance(html, str | bytes):
        kind = type(html).__name__
        raise InputError(f"{name} must be text or bytes, such as response.text, and not {kind}.")
    address = None if url is None else read_url(str(url))
    if isinstance(html, bytes):
        saved = SavedPage(name, html, address)
    elif len(html) < _LONGEST_NAME and _NAMES_A_PAGE.fullmatch(html):
        raise InputError(f"{name} must be the HTML itself: fetch or open {html.strip()} first.")
    else:  # Already decoded, whatever charset it declares.
        saved = SavedPage(name, html.encode(errors="replace"), address, "text/html; charset=utf-8")
    saved.check()
    return saved.load()


def _sample(number: int, pair: object) -> Sample:
    match pair:
        case [html, Mapping() as values]:
            texts = {str(name): _texts(value) for name, value in values.items()}
            return Sample(_page(html, None, f"The page of sample {number}"), texts)
    raise InputError(f'Sample {number} must be a pair such as (html, {{"title": "Dune"}}).')


def _texts(value: object) -> str | list[str]:
    return list(map(as_cell, value)) if isinstance(value, list | tuple) else as_cell(value)
