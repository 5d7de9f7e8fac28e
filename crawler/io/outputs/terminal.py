"""The command line's name and its output: maybe a closed pipe, a full disk or an ASCII screen."""

import argparse
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawler.errors import WrapsmithError


def program_name() -> str:
    """What the user types for our commands. In a project of theirs, `scrapy` lacks them."""
    project = sys.modules.get(os.environ.get("SCRAPY_SETTINGS_MODULE", ""))
    has_ours = getattr(project, "COMMANDS_MODULE", None) == "crawler.commands"
    return "scrapy" if has_ours and Path(sys.argv[0]).stem == "scrapy" else "wrapsmith"


def name_the_program(parser: argparse.ArgumentParser) -> None:
    """Put the typed program in the usage line, as `scrapy` needs the project's folder."""
    parser.prog = program_name()
    parser.usage = parser.usage and parser.usage.replace("scrapy", parser.prog, 1)


@contextmanager
def standard_output() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would report the failure with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` has seen enough.
            action = f"use {error.filename}" if error.filename else "write the output"
            raise WrapsmithError(f"Cannot {action}: {error.strerror or error}.") from error
