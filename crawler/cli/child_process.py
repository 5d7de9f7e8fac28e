"""Starting a module in a Python of its own, where Scrapy's reactor can run. Imports no Scrapy."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def start_child(module: str, *arguments: str, stderr: int | None = None) -> subprocess.Popen[bytes]:
    """Run the module with this process's import path, and with pipes in and out."""
    path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | {"PYTHONPATH": path, "PYTHONIOENCODING": "utf-8"},
        start_new_session=True,  # Ctrl-C is for the caller, which then ends the child.
    )


def chosen_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as plain data. Of Scrapy's `Settings`, those that are not its defaults."""
    is_chosen = getattr(settings, "getpriority", lambda name: True)
    return {
        name: dict(value) if isinstance(value, Mapping) else value
        for name, value in settings.items()
        if is_chosen(name)
    }
