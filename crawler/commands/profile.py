"""`scrapy profile`: whom a search is for."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from crawler.errors import InputError
from crawler.io.command import PlainCommand
from crawler.io.outputs.terminal import command_hint

if TYPE_CHECKING:
    from crawler.search.index import Index
    from crawler.search.profiles import Profile


class ProfileCommand(PlainCommand):
    details = "With no NAME, it lists the profiles."

    def syntax(self) -> str:
        return "[NAME] [--profession TEXT] [--like TEXT] [--dislike TEXT] [--forget TEXT]"

    def short_desc(self) -> str:
        return "Make, change or show a profile for `search --as`"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--profession", metavar="TEXT", help="the person's job, in your own words"
        )
        for flag, meaning in (
            ("--like", "show more results like these words or this URL"),
            ("--dislike", "show fewer results with these words, or hide this URL"),
            ("--forget", "remove this like or dislike"),
        ):
            parser.add_argument(flag, action="append", default=[], metavar="TEXT", help=meaning)
        parser.add_argument("--delete", action="store_true", help="delete the profile")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.search.queries.index_source import ask_index
        from crawler.search.queries.profiles import change_profile, check_held, delete_profile
        from crawler.store.database import Store

        changes = {
            name: getattr(opts, name) for name in ("profession", "like", "dislike", "forget")
        }
        is_changed = opts.profession is not None or any(changes.values())
        if not args and not opts.delete and not is_changed:
            self._list(opts)
        elif len(args) != 1:
            raise InputError("Name one profile, and put quotes around a text of several words.")
        elif opts.delete and is_changed:
            raise InputError("--delete deletes the whole profile. To remove a part, use --forget.")
        elif opts.delete:
            with Store.existing(self.settings) as store:
                delete_profile(store, args[0])
            self.warn("Deleted the profile.")
        else:
            with Store.from_settings(self.settings) as store:
                check_held(store, args[0], opts.forget)
                profile = change_profile(store, args[0], **changes)
                rows = ask_index(store, lambda index: list(_rows(index, profile)), self.warn)
            if not self.write(rows, opts):
                self.warn("The profile is empty: give it a --profession, a --like or a --dislike.")
            for row in rows:
                if not row["leads_to"]:
                    self.warn(f"Nothing that is stored matches {row['text']!r} yet.")

    def _list(self, opts: argparse.Namespace) -> None:
        from dataclasses import asdict

        from crawler.search.queries.profiles import load_profile, profile_names
        from crawler.store.database import Store

        with Store.existing(self.settings) as store:
            rows = [asdict(load_profile(store, name)) for name in profile_names(store)]
        if not self.write(rows, opts):
            example = command_hint("profile NAME --profession TEXT")
            self.warn(f"There are no profiles. To make one, run {example}.")


def _rows(index: Index, profile: Profile) -> Iterator[dict[str, Any]]:
    from crawler.search.profiles import leads_to

    for kind, text in profile.interests:
        yield {"kind": kind, "text": text, "leads_to": leads_to(index, text)}
