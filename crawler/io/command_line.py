"""The `wrapsmith` command line: Scrapy's, with our name, version and list of commands."""

from __future__ import annotations

import difflib
import sys
import textwrap
from collections.abc import Iterator, Mapping

import scrapy
from scrapy import cmdline
from scrapy.commands import ScrapyCommand
from scrapy.settings import Settings

from crawler import __version__
from crawler.components.compat import replace_command_help

_INTRODUCTION = f"""\
wrapsmith {__version__}: a crawler that learns sites by itself.

Usage: wrapsmith COMMAND [options]

Try it on the bundled demo shop:
  wrapsmith crawl catalogue -O products.csv
  wrapsmith serve"""
_GROUPS = {
    "Crawl sites and watch prices": ("crawl", "serve", "watch", "compare", "match", "export"),
    "Work on saved pages or a few URLs": ("read", "learn", "extract", "inspect"),
}


def run_command_line(settings: Settings | None = None) -> None:
    if sys.argv[1:] in (["--version"], ["version"]):
        print(f"wrapsmith {__version__} (Scrapy {scrapy.__version__})")
        return
    replace_command_help("wrapsmith", _list_commands, _refuse_command)
    cmdline.execute(settings=settings)


def _list_commands(commands: Mapping[str, ScrapyCommand]) -> None:
    print("\n".join(_help_lines(commands)))


def _help_lines(commands: Mapping[str, ScrapyCommand]) -> Iterator[str]:
    ours = {name for name, one in commands.items() if _is_ours(name, one)}
    grouped = {name for names in _GROUPS.values() for name in names}
    yield _INTRODUCTION
    for heading, names in {**_GROUPS, "More": sorted(ours - grouped)}.items():
        yield f"\n{heading}:"
        yield from (f"  {name:10}{commands[name].short_desc()}" for name in names if name in ours)
    yield "\nScrapy's own commands:"
    others = ", ".join(sorted(commands.keys() - ours))
    yield textwrap.fill(others, 80, initial_indent="  ", subsequent_indent="  ")
    yield "\nRun `wrapsmith COMMAND -h` for a command's options."


def _is_ours(name: str, command: ScrapyCommand) -> bool:
    # Our `shell` only lets Scrapy's open a saved page.
    return type(command).__module__.startswith("crawler.") and name != "shell"


def _refuse_command(name: str, commands: Mapping[str, ScrapyCommand]) -> None:
    close = difflib.get_close_matches(name, commands, n=1)
    guess = f" Did you mean {close[0]}?" if close else ""
    advice = "Run `wrapsmith -h` to list the commands."
    print(f"Error: There is no command {name!r}.{guess} {advice}", file=sys.stderr)
