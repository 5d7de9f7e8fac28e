"""`scrapy match`: match a list with a catalogue, or show a watch's matches and decide on one."""

from __future__ import annotations

import argparse
import gc
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from scrapy.exceptions import UsageError

from crawler.io.command import PlainCommand
from crawler.io.outputs.terminal import command_hint, printable
from crawler.wording import counted

if TYPE_CHECKING:
    from crawler.extraction.subject import Seed
    from crawler.matching.verdict import Verdict

_ON_THE_TERMINAL = ("line", "site", "status", "confidence", "title", "match_title", "reason")


class MatchCommand(PlainCommand):
    def syntax(self) -> str:
        decision = "--line N --site SHOP --confirm|--reject|--url URL|--undo"
        return f"LIST CATALOGUE | WATCH [{decision}] [-O FILE]"

    def short_desc(self) -> str:
        return "Match your list with a catalogue, or review a watch's matches"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--line", type=int, metavar="N", help="the line of your list")
        parser.add_argument("--site", metavar="SHOP", help="the shop's name or address")
        add = parser.add_mutually_exclusive_group().add_argument
        for name, help_text in (
            ("confirm", "the match is right"),
            ("reject", "the match is wrong; look for another product"),
            ("undo", "undo your decisions for this line and shop"),
        ):
            add(f"--{name}", dest="decision", action="store_const", const=name, help=help_text)
        add("--url", metavar="URL", help="the right product is at this URL")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) == 1:
            self._of_watch(args[0], opts)
        elif len(args) != 2:
            raise UsageError("name your list and a catalogue, or one watch", print_help=False)
        elif any(one is not None for one in (opts.decision, opts.url, opts.line, opts.site)):
            raise UsageError(
                "only a watch can store a decision; name a watch, not two files", print_help=False
            )
        else:
            self._match_tables(args[0], args[1], opts)

    def _match_tables(self, list_file: str, catalogue_file: str, opts: argparse.Namespace) -> None:
        from crawler.io.inputs.products import read_products
        from crawler.matching.tables import judge_all, result_row

        # The tables make millions of objects that all live to the end.
        gc.disable()
        lines, catalogue = read_products(list_file), read_products(catalogue_file)
        statuses: Counter[str] = Counter()

        def rows() -> Iterator[Mapping[str, Any]]:
            for line, verdict in judge_all(lines, catalogue):
                statuses[verdict.status] += 1
                if opts.output:
                    yield result_row(line, verdict, lines, catalogue)
                else:
                    yield _short_row(line, verdict)

        total = self.write(rows(), opts)
        self.warn(
            f"{counted(total, 'line')} against {counted(len(catalogue.rows), 'product')}: "
            f"{statuses['matched']:,} matched, {statuses['review']:,} to review, "
            f"{statuses['none']:,} with no match."
        )

    def _of_watch(self, name: str, opts: argparse.Namespace) -> None:
        decision = "pin" if opts.url is not None else opts.decision
        given = [one is not None for one in (decision, opts.line, opts.site)]
        if any(given) and not all(given):
            example = f"match {shlex.quote(name)} --line 4 --site SHOP --confirm"
            raise UsageError(f"name a line, a shop and a decision: {example}", print_help=False)
        from crawler.store.database import Store
        from crawler.watches.queries.watches import watch_named
        from crawler.watches.review import Decision, decide, watch_matches

        with Store.existing(self.settings) as store:
            watch = watch_named(store, name)
            if decision:
                done = decide(store, watch, opts.line, opts.site, Decision(decision), opts.url)
                self.warn(printable(done))
                return
            rows = [match.as_row() for match in watch_matches(store, watch)]
        # On the terminal, the many matches by code would hide the few doubts.
        judged = (row for row in rows if row["status"] != "matched" or row["confidence"])
        self.write(rows if opts.output else map(_in_brief, judged), opts)
        counts = Counter(row["status"] for row in rows)
        self.warn(", ".join(f"{count:,} {status}" for status, count in counts.items()) + ".")
        if counts["review"]:
            example = f"match {shlex.quote(watch.name)} --line N --site SHOP --confirm"
            self.warn(f"Decide with {command_hint(example)}, --reject or --url URL.")


def _short_row(line: Seed, verdict: Verdict) -> dict[str, Any]:
    """Return what fits a terminal."""
    from crawler.matching.description import Description

    product = verdict.candidates[0].description if verdict.status != "none" else Description()
    return {
        "line": line.line,
        "item": Description.of(line.item).name or line.query,
        "status": str(verdict.status),
        "confidence": verdict.confidence,
        "product": product.name or product.gtin or product.mpn or product.sku,
        "reason": verdict.reason,
    }


def _in_brief(row: dict[str, object]) -> dict[str, object]:
    for side in ("", "match_"):
        names = (row[f"{side}title"], row[f"{side}variant"])
        row[f"{side}title"] = " - ".join(str(name) for name in names if name)
    if row["status"] == "review":  # The user has to see the page.
        row["reason"] = f"{row['reason']}: {row['match_url']}"
    return {name: row[name] for name in _ON_THE_TERMINAL}
