"""`scrapy watch`: show, make, change, pause and remove watches."""

from __future__ import annotations

import argparse
from functools import partial
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from crawler.io.command import PRICE_OPTIONS, PlainCommand, add_price_options
from crawler.io.outputs.terminal import command_hint, printable

if TYPE_CHECKING:
    from crawler.store.database import Store
    from crawler.watches.watch import Watch, WatchedShop

_SETTINGS = (
    *("items", "sites", "samples", *PRICE_OPTIONS, "with_shipping"),
    *("when", "every", "render", "paused", "receivers"),
)


class WatchCommand(PlainCommand):
    details = "With no NAME, it lists the watches. `crawl refresh` checks them."

    def syntax(self) -> str:
        return "[NAME [--list FILE] --site FILE|URL,... [--mine COLUMN] [--notify URL] [options]]"

    def short_desc(self) -> str:
        return "Create, change or list watches, which send alerts about prices"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add(
            "--list",
            dest="items",
            metavar="FILE",
            help="your list of titles, codes or URLs (default: all products)",
        )
        add("--site", dest="sites", action="append", metavar="SHOPS", help="URL, NAME=URL or FILE")
        add(
            "--samples",
            metavar="FILE",
            help="with no list: sample records; their columns are watched",
        )
        add_price_options(parser)
        add(
            "--without-shipping",
            dest="with_shipping",
            action="store_const",
            const=False,
            help="turn --with-shipping off",
        )
        add(
            "--when",
            metavar="EVENTS",
            help="alerts, as in below-mine,drop:10%%,restock (default: all)",
        )
        add(
            "--notify",
            dest="receivers",
            action="append",
            metavar="URL",
            help="where to send alerts, as an Apprise URL",
        )
        add("--every", metavar="PERIOD", help="check each offer at least this often (default: 24h)")
        add("--render", metavar="WHEN", help="use a browser: auto, always or never")
        action = parser.add_mutually_exclusive_group().add_argument
        action("--pause", dest="paused", action="store_const", const=True, help="stop its alerts")
        action("--resume", dest="paused", action="store_const", const=False, help="start it again")
        action("--remove", action="store_true", help="remove the watch, but keep its history")
        action("--test", action="store_true", help="send a test message to each --notify URL")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        is_edit = any(getattr(opts, name) is not None for name in _SETTINGS)
        if len(args) > 1 or (not args and (is_edit or opts.remove or opts.test)):
            raise UsageError(
                "name one watch, as in: watch rivals --list stock.csv", print_help=False
            )
        from crawler.store.database import Store

        if not (args or Store.exists(self.settings)):
            self._explain_none()
            return
        open_store = Store.from_settings if opts.items or opts.sites else Store.existing
        with open_store(self.settings) as store:
            if args:
                self._act_on(store, args[0], opts, is_edit=is_edit)
            else:
                self._show(store, None, opts)

    def _act_on(self, store: Store, name: str, opts: argparse.Namespace, *, is_edit: bool) -> None:
        from crawler.watches.queries.watches import remove_watch, watch_named

        if is_edit and not opts.remove:
            self._edit(store, name, opts)
        watch = watch_named(store, name)
        if opts.remove:
            remove_watch(store, watch.name)
            self.warn(f"Removed the watch {watch.name}. Its history and alerts stay.")
            return
        if opts.test:
            self._test(watch)
        else:
            self._show(store, watch.name, opts)
        if watch.kind == "catalogue":
            self.warn(f"{watch.name} has no list, so it watches all that its addresses list.")
        if opts.items or opts.sites:
            self.warn(f"To check it, run {command_hint('crawl refresh')} as often as you like.")

    def _show(self, store: Store, name: str | None, opts: argparse.Namespace) -> None:
        """Write the row of this watch, or of each, and say which of their shops are failing."""
        from crawler.watches.editing import failure_notes, overview
        from crawler.watches.queries.watches import all_watches

        if not self.write((row for row in overview(store) if name in (None, row["watch"])), opts):
            self._explain_none()
        for watch in (one for one in all_watches(store) if name in (None, one.name)):
            for note in failure_notes(store, watch):
                self.warn(printable(note))

    def _edit(self, store: Store, name: str, opts: argparse.Namespace) -> None:
        from crawler.watches.editing import WatchEdit, edit_watch

        edit = WatchEdit(**{name: getattr(opts, name) for name in _SETTINGS})
        _, remarks = edit_watch(store, name, edit, partial(self._default_shops, store, edit.items))
        for remark in remarks:
            self.warn(printable(remark))

    def _default_shops(self, store: Store, items: str | None, kind: str) -> list[WatchedShop]:
        from crawler.demo.catalogue import BRANDS, is_demo_list
        from crawler.demo.server import open_demo_shop
        from crawler.watches.lists import read_shops

        if sites := self.settings.getlist("SITES"):
            return read_shops(sites)
        is_demo = is_demo_list(items or "")
        if not (is_demo or kind == "isbns"):
            return []
        brands = [one for one in BRANDS if is_demo or one.shows_isbns]
        self.warn("No site was given, so this watches the bundled demo shops.")
        self.warn("To watch a real shop, add --site https://shop.example")
        return read_shops(f"{one.name}={open_demo_shop(store.folder, one)}" for one in brands)

    def _test(self, watch: Watch) -> None:
        from crawler.watches.delivery import send_test

        for service, _, succeeded in send_test(watch):
            outcome = (
                "accepted the test" if succeeded else "could not be reached, or refused the test"
            )
            self.warn(f"The {service} receiver {outcome}.")
            self.exitcode |= not succeeded

    def _explain_none(self) -> None:
        example = "watch NAME --list FILE --site URL"
        self.warn(f"There are no watches. To make one, run {command_hint(example)}.")
