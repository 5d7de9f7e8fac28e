"""`scrapy correct`: put a misread field right, from the stored pages."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from crawler.errors import InputError
from crawler.io.command import PlainCommand
from crawler.io.outputs.terminal import command_hint
from crawler.wording import counted, iso_time

if TYPE_CHECKING:
    from crawler.engine.corrections import Corrector, Revision
    from crawler.store.database import Store

_ROWS_PRINTED = 20
_EXAMPLE = "correct shop.example price --on 9781916993174 --to 12.99"


class CorrectCommand(PlainCommand):
    details = "It uses the stored pages, and sends no request. SITE alone lists its corrections."
    output_help = "write every change to FILE (.csv, .xlsx, .json, .jsonl or .parquet)"

    def syntax(self) -> str:
        return "SITE FIELD (--on KEY|URL --to VALUE | --undo) [--dry-run] [-O FILE]"

    def short_desc(self) -> str:
        return "Correct a wrong field in a site's wrapper and its records"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--on", metavar="KEY|URL", help="an item whose field is wrong")
        parser.add_argument("--to", metavar="VALUE", help="the right value, as its page shows it")
        parser.add_argument("--undo", action="store_true", help="undo the last correction")
        parser.add_argument("--dry-run", action="store_true", help="only show what would change")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        given = [opts.on is not None, opts.to is not None]
        is_listing = len(args) == 1 and not (any(given) or opts.undo)
        if not is_listing and (len(args) != 2 or given != [not opts.undo] * 2):
            raise InputError(
                "Name a site and a field, and then give --on and --to, or --undo. "
                f"Example: {command_hint(_EXAMPLE)}. Put quotes around a value of several words."
            )
        from crawler.engine.corrections import Corrector
        from crawler.store.database import Store
        from crawler.store.record_names import site_named, wrapped_subjects
        from crawler.watches.queries.judge import watch_observer

        with Store.existing(self.settings) as store:
            site = site_named(store, args[0])
            if is_listing:
                correctors = [Corrector(store, site, one) for one in wrapped_subjects(store, site)]
                if not self.write([row for one in correctors for row in _log(one)], opts):
                    self.warn(f"{site} has no corrections.")
                return
            plans = self._plans(store, site, args[1], opts)
            self._show([revision for _, revision in plans], opts)
            for corrector, revision in plans:
                if not opts.dry_run:
                    corrector.apply(revision, watch_observer(store, site))
                for line in _report(corrector, revision, opts):
                    self.warn(line)

    def _plans(
        self, store: Store, site: str, name: str, opts: argparse.Namespace
    ) -> list[tuple[Corrector, Revision]]:
        """Return a revision for each wrapper of the site that has read the item."""
        from crawler.engine.corrections import Corrector
        from crawler.extraction.correction.learning import Pointer
        from crawler.store.record_names import listings_named, wrapped_subjects

        keys = {} if opts.undo else listings_named(store, site, opts.on)
        plans, errors = [], []
        for subject in keys or wrapped_subjects(store, site):
            try:
                corrector = Corrector(store, site, subject)
                if key := keys.get(subject):
                    listing, item = corrector.item(key)
                    revision = corrector.correction(name, listing, Pointer(item, opts.to))
                    plans.append((corrector, revision))
                else:
                    plans.append((corrector, corrector.undoing(name)))
            except InputError as error:
                errors.append((subject, error))
        if not plans:
            raise errors[0][1] if errors else InputError(f"{site} has no corrections.")
        for subject, reason in () if opts.undo else errors:
            self.warn(f"The site's {subject} wrapper was not changed: {reason}")
        return plans

    def _show(self, revisions: list[Revision], opts: argparse.Namespace) -> None:
        rows = [one._asdict() for revision in revisions for one in revision.differences]
        if opts.output:
            self.write(rows, opts)
            return
        shown = [{name: row[name] for name in row if name != "url"} for row in rows[:_ROWS_PRINTED]]
        self.write(shown, opts)
        if len(rows) > _ROWS_PRINTED:
            self.warn(f"… and {len(rows) - _ROWS_PRINTED:,} more. -O FILE writes them all.")


def _log(corrector: Corrector) -> Iterator[dict[str, Any]]:
    for entry in corrector.log:
        made = {"on": entry["key"], "to": entry["value"], "corrected_at": iso_time(entry["at"])}
        yield {"field": entry["field"], **made}


def _report(corrector: Corrector, revision: Revision, opts: argparse.Namespace) -> Iterator[str]:
    name, pages = revision.name, counted(revision.pages_read, "stored page")
    verb = "would change" if opts.dry_run else "changed"
    yield f"{corrector.site}: {name} {verb} on {len(revision.changed):,} of {pages}."
    yield from revision.cautions()
    if opts.dry_run:
        yield "Nothing was changed. To apply it, run this again without --dry-run."
    elif opts.undo:
        yield "The correction is undone."
    else:
        undo = command_hint(f"correct {corrector.site} {shlex.quote(name)} --undo")
        yield f"Pinned {revision.wrapper.fields[name].rules[0]}. To undo this, run {undo}."
