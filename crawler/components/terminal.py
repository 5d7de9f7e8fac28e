"""Standard output, which may be a closed pipe, a full disk or an ASCII terminal."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from crawler.errors import WrapsmithError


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
