"""The command line names the program that was typed."""

import os
import sys
from importlib import import_module

import pytest

from crawler import __version__
from crawler.io.outputs.terminal import PROGRAM_VARIABLE, program_name


def test_help_lists_our_commands_before_those_of_scrapy(wrapsmith):
    shown = wrapsmith("-h").stdout
    assert shown == wrapsmith().stdout
    assert shown.startswith(f"wrapsmith {__version__}: ")
    places = [shown.index(f"  {name} ") for name in ("crawl    ", "watch", "read", "prune")]
    assert places == sorted(places)
    assert places[-1] < shown.index("genspider")
    assert "scrapy " not in shown


def test_the_first_command_of_the_help_needs_no_input(wrapsmith):
    done = wrapsmith.crawl("catalogue", max_pages=12)
    assert "crawls the bundled demo shop" in done.stderr
    assert done.items
    assert all(item["title"] and item["price"] for item in done.items)


@pytest.mark.parametrize("command", ["crawl", "export", "fetch"])
def test_a_usage_line_names_wrapsmith(wrapsmith, command):
    shown = wrapsmith(command, "-h").stdout
    assert f"wrapsmith {command} " in shown
    assert f"scrapy {command}" not in shown


def test_a_line_of_help_that_ends_in_a_colon_stays_as_it_is(wrapsmith):
    shown = wrapsmith("watch", "-h", env=os.environ | {"COLUMNS": "80"}).stdout
    assert "alerts, as in below-mine,drop:10%,restock (default: all)" in " ".join(shown.split())


def test_the_version_is_ours(wrapsmith):
    assert wrapsmith("--version").stdout.startswith(f"wrapsmith {__version__} (Scrapy 2.")


def test_an_unknown_command_gets_the_nearest_one(wrapsmith):
    assert wrapsmith("wacth", status=2).stderr == (
        "Error: There is no command 'wacth'. Did you mean watch? "
        "Run `wrapsmith -h` to list the commands.\n"
    )


@pytest.mark.parametrize(
    ("started_as", "inherited", "name"),
    [
        ("bin/scrapy", "wrapsmith", "scrapy"),
        ("Scripts/scrapy.exe", "wrapsmith", "scrapy"),
        ("bin/wrapsmith", "scrapy", "wrapsmith"),
        ("crawler/__main__.py", "scrapy", "scrapy"),
    ],
)
def test_only_a_child_process_inherits_the_name(monkeypatch, started_as, inherited, name):
    settings = import_module("settings").__name__
    environment = {"SCRAPY_SETTINGS_MODULE": settings, PROGRAM_VARIABLE: inherited}
    monkeypatch.setattr(os, "environ", environment)
    monkeypatch.setattr(sys, "argv", [started_as])
    assert program_name() == name
