"""`scrapy learn`: pages or a table of samples in, a wrapper out."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.errors import InputError
from crawler.io.command import PlainCommand
from crawler.wording import counted

if TYPE_CHECKING:
    from crawler.documents.page import Page
    from crawler.engine.url_fetcher import UrlFetcher
    from crawler.extraction.induction.learner import Induction
    from crawler.extraction.target import Sample
    from crawler.extraction.wrapper import Wrapper

_MAX_UNLABELLED = 50
_PAGES_THAT_TELL = 5
_EXAMPLE_LENGTH = 100
_PAGES_SUFFIX = re.compile(r"\.(?:[sx]?html?|warc(?:\.gz)?)$", re.IGNORECASE)
_PAGE_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!|html)|WARC/", re.IGNORECASE)


class LearnCommand(PlainCommand):
    details = (
        "With only PAGES, it finds the fields by itself. SAMPLES is a table: its column 'page' has "
        "each page's URL, or its path from the table's folder, and each other column is a field. "
        "More PAGES then help to choose the best rules."
    )
    output_help = "save the wrapper to FILE (.json)"

    def syntax(self) -> str:
        return "[SAMPLES] [PAGES...] [-O wrapper.json] [--method default|paper]"

    def short_desc(self) -> str:
        return "Learn a wrapper from pages, with or without samples"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--method",
            choices=["default", "paper"],
            default="default",
            help="'paper' ranks XPaths as the research paper does, and needs samples",
        )

    def check_output(self, target: str | None) -> None:
        if target and Path(target).suffix.lower() != ".json":
            raise InputError(f"A wrapper is a JSON file, so the name {target} must end in .json.")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.extraction.wrapper import save_wrapper
        from crawler.io.outputs.terminal import printable

        if not args:
            raise InputError("Name the pages, or a table of samples: learn pages/ -O wrapper.json")
        has_samples = not _names_pages(args[0])
        if opts.method == "paper" and not has_samples:
            raise InputError("--method paper needs a table of samples.")
        learned = self._learned(args, opts.method, has_samples=has_samples)
        wrapper = learned.wrapper
        if wrapper.fields and opts.output:
            wrapper = _with_pins_of(Path(opts.output), wrapper)
            save_wrapper(wrapper, Path(opts.output))
        for line in _report(wrapper) if has_samples else _columns(wrapper):
            print(printable(line))
        for name, reason in learned.failures.items():
            self.warn(f"Could not learn {name!r}: {reason}.")
        if not learned.wrapper.fields:
            raise InputError("No field could be learned, so there is no wrapper.")
        self.warn(f"Saved {opts.output}." if opts.output else "Add -O wrapper.json to save it.")

    def _learned(self, args: list[str], method: str, *, has_samples: bool) -> Induction:
        from crawler.engine.url_fetcher import UrlFetcher
        from crawler.extraction.induction.learner import induce
        from crawler.io.inputs.pages import saved_pages

        places = args[1:] if has_samples else args
        fetch = UrlFetcher(self.settings, places[:_MAX_UNLABELLED])
        samples = read_sample_table(Path(args[0]), fetch) if has_samples else []
        saved = saved_pages(places, warn=self.warn, fetch=fetch) if places else iter(())
        pages = [one.load() for one in islice(saved, _MAX_UNLABELLED)]
        if has_samples:
            return induce(samples, unlabelled=pages, method=method)
        return self._without_samples(pages)

    def _without_samples(self, pages: list[Page]) -> Induction:
        from crawler.extraction.discovery.columns import MOST_PAGES, discover
        from crawler.extraction.teacher import Example
        from crawler.extraction.templates import main_template
        from crawler.products.subject import Products

        alike = main_template(pages)
        if others := len(pages) - len(alike):
            self.warn(f"Left out {counted(others, 'page')} of another kind.")
        if all(map(_is_for_sale, alike[:_PAGES_THAT_TELL])):
            self.warn("These are product pages, so the wrapper has the product fields.")
            return Products().learn([Example(page) for page in alike[:MOST_PAGES]])
        learned = discover(alike)
        if not learned.wrapper.fields:
            raise InputError(f"No field was found: {' '.join(learned.failures.values())}.")
        return learned


def _is_for_sale(page: Page) -> bool:
    """Return whether the reader takes it for a product's. A job, too, has an amount and a code."""
    from crawler.products.subject import Products

    _, fields = Products().described(page) or (None, {})
    return any(fields.get(name) for name in ("availability", "gtin", "isbn13"))


def _names_pages(argument: str) -> bool:
    """Return whether this is a URL, a folder, a page or an archive, and so no table of samples."""
    from crawler.io.inputs.pages import is_url

    if is_url(argument) or Path(argument).is_dir() or _PAGES_SUFFIX.search(argument):
        return True
    with suppress(OSError):
        if Path(argument).is_file():
            with Path(argument).open("rb") as file:
                return bool(_PAGE_START.match(file.read(200)))
    return False


def read_sample_table(table: Path, fetch: UrlFetcher | None = None) -> list[Sample]:
    from crawler.extraction.target import Sample
    from crawler.io.inputs.samples import read_samples

    rows = read_samples(table).rows
    if not any("page" in row.facts for row in rows):
        raise InputError(f"{table} needs a column 'page' with the path or URL of each row's page.")
    if fetch:
        fetch.expect(row.facts.get("page", "") for row in rows)
    samples = []
    for row in rows:
        values = dict(row.facts)
        try:
            samples.append(Sample(_page(values.pop("page", ""), table.parent, fetch), values))
        except InputError as error:
            raise InputError(f"{table}, line {row.line}: {error}") from None
    if not any(sample.values for sample in samples):
        raise InputError(f"{table} has pages but no values. Add a column for each field.")
    return samples


def _page(cell: str, folder: Path, fetch: UrlFetcher | None) -> Page:
    from crawler.io.inputs.pages import is_url, saved_pages

    def refuse(problem: str) -> None:
        raise InputError(problem)

    if not cell:
        raise InputError("the page cell is empty.")
    place = cell if is_url(cell) else str(folder / cell.replace("\\", "/"))
    first, *more = islice(saved_pages([place], warn=refuse, fetch=fetch), 2)
    if more:
        raise InputError(f"{cell} holds several pages. A sample must be one page.")
    return first.load()


def _with_pins_of(path: Path, new: Wrapper) -> Wrapper:
    """Return the new wrapper, with the fields that are pinned in the file that it replaces."""
    from crawler.extraction.wrapper import load_wrapper

    try:
        old = load_wrapper(path)
    except InputError:
        return new
    pinned = {name: field for name, field in old.fields.items() if field.pinned}
    if pinned and old.rows:
        raise InputError(f"{path} has rows and pins that would be lost. Choose another -O file.")
    return replace(new, fields={**new.fields, **pinned})


def _columns(wrapper: Wrapper) -> Iterator[str]:
    """Yield a table of the fields, each with an example."""
    if not wrapper.fields:
        return
    width = max(len("column"), *map(len, wrapper.fields))
    yield f"{'column':<{width}}  {'kind':<10}  pages  example"
    for name, field in wrapper.fields.items():
        kind = f"{field.kind} list" if field.many else field.kind
        share = "pin" if field.pinned else f"{field.present:.0%}"
        example = field.example if len(field.example) <= 60 else f"{field.example[:59]}…"
        yield f"{name:<{width}}  {kind:<10}  {share:>5}  {example}"


def _report(wrapper: Wrapper) -> Iterator[str]:
    for name, field in wrapper.fields.items():
        if field.pinned:
            yield f"{name}: pinned, so it was not changed"
            continue
        kind = f"several, {field.kind}" if field.many else field.kind
        yield (
            f"{name} ({kind}): matched {field.matched} of {field.samples} samples, "
            f"confidence {field.confidence:.2f}"
        )
        yield from (f"  {'or' if at else 'rule':<8} {rule}" for at, rule in enumerate(field.rules))
        ellipsis = "…" if len(field.example) > _EXAMPLE_LENGTH else ""
        yield f"  example  {field.example[:_EXAMPLE_LENGTH]}{ellipsis}"
