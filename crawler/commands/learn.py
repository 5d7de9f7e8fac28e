"""`scrapy learn`: a table of samples in, a wrapper out."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from crawler.errors import InputError
from crawler.io.command import PlainCommand

if TYPE_CHECKING:
    from crawler.documents.page import Page
    from crawler.engine.url_fetcher import UrlFetcher
    from crawler.extraction.target import Sample
    from crawler.extraction.wrapper import Wrapper

_MAX_UNLABELLED = 50
_EXAMPLE_LENGTH = 100


class LearnCommand(PlainCommand):
    output_help = "save the wrapper to FILE (.json)"

    def syntax(self) -> str:
        return "SAMPLES [PAGES...] [-O wrapper.json] [--method default|paper]"

    def short_desc(self) -> str:
        return "Learn a wrapper from a table of samples"

    def long_desc(self) -> str:
        return (
            f"{self.short_desc()}. The column 'page' names each row's page, as a path relative to "
            "the table or a URL, and every other column is a field. PAGES are more pages of the "
            "same kind, which help to choose between rules."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--method",
            choices=["default", "paper"],
            default="default",
            help="'paper' is sample-based XPath ranking as published",
        )

    def check_output(self, target: str | None) -> None:
        if target and Path(target).suffix.lower() != ".json":
            raise InputError(f"A wrapper is JSON, so end {target} in .json.")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.engine.url_fetcher import UrlFetcher
        from crawler.extraction.induction.learner import induce
        from crawler.extraction.wrapper import save_wrapper
        from crawler.io.inputs.pages import saved_pages
        from crawler.io.outputs.terminal import printable

        if not args:
            raise InputError("Name the table of samples: learn samples.csv -O wrapper.json")
        fetch = UrlFetcher(self.settings, args[1 : 1 + _MAX_UNLABELLED])
        samples = read_sample_table(Path(args[0]), fetch)
        others = saved_pages(args[1:], warn=self.warn, fetch=fetch) if args[1:] else iter(())
        unlabelled = [saved.load() for saved in islice(others, _MAX_UNLABELLED)]
        learned = induce(samples, unlabelled=unlabelled, method=opts.method)
        wrapper = learned.wrapper
        if wrapper.fields and opts.output:
            wrapper = _with_pins_of(Path(opts.output), wrapper)
            save_wrapper(wrapper, Path(opts.output))
        for line in _report(wrapper):
            print(printable(line))
        for name, reason in learned.failures.items():
            self.warn(f"Could not learn {name!r}: {reason}.")
        if not learned.wrapper.fields:
            raise InputError("No field could be learned, so there is no wrapper.")
        self.warn(f"Saved {opts.output}." if opts.output else "Add -O wrapper.json to save it.")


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
        raise InputError(f"{table} names pages but no values: add a column for each field.")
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
        raise InputError(f"{cell} holds several pages, and a sample has one.")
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
        raise InputError(f"{path} has rows and pins, which would be lost: choose another -O.")
    return replace(new, fields={**new.fields, **pinned})


def _report(wrapper: Wrapper) -> Iterator[str]:
    for name, field in wrapper.fields.items():
        if field.pinned:
            yield f"{name}: pinned, so it stays as it was"
            continue
        kind = f"several, {field.kind}" if field.many else field.kind
        yield (
            f"{name} ({kind}): matched {field.matched} of {field.samples} samples, "
            f"confidence {field.confidence:.2f}"
        )
        yield from (f"  {'or' if at else 'rule':<8} {rule}" for at, rule in enumerate(field.rules))
        ellipsis = "…" if len(field.example) > _EXAMPLE_LENGTH else ""
        yield f"  example  {field.example[:_EXAMPLE_LENGTH]}{ellipsis}"
