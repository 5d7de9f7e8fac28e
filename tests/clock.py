"""Runs a command at another time. This is a settings module, which moves the clock when it loads.

Pass `env=days_later(7)` to the `wrapsmith` fixture. Only `time.time` moves.
"""

import os
import sys
import time
from pathlib import Path

from crawler.settings import *  # noqa: F403

DAY = 86_400
_SHIFT = "TEST_CLOCK_SHIFT"


def seconds_later(seconds):
    """The environment of a command whose clock is so far ahead."""
    project = str(Path(__file__).parent.parent)
    ours = {"SCRAPY_SETTINGS_MODULE": __name__, "PYTHONPATH": project, _SHIFT: str(seconds)}
    return os.environ | ours


def days_later(days):
    return seconds_later(days * DAY)


def _move_clock(seconds):
    real = time.time

    def moved():
        return real() + seconds

    time.time = moved
    for name, module in list(sys.modules.items()):
        if name.startswith("crawler.") and vars(module).get("time") is real:
            module.time = moved  # It has `from time import time`.


if _SHIFT in os.environ:
    _move_clock(float(os.environ[_SHIFT]))
