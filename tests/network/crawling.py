"""Runs the plain spider in a process of its own, as a reactor starts only once."""

import json
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.forking import ForkedProcess

HERE = Path(__file__).parent
QUICK = {"LOG_LEVEL": "WARNING", "AUTOTHROTTLE_ENABLED": False, "BACKOFF_START": 0.01}


def step(name, url, **options):
    return {"name": name, "url": url, **options}


def steps_for(site, *paths, **options):
    return [step(path, site.url + path, **options) for path in paths]


@contextmanager
def crawling(steps, *, named=None, environment=None, **settings):
    named = [one["url"] for one in steps] if named is None else named
    inherited = {key: value for key, value in os.environ.items() if "proxy" not in key.lower()}
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder, "plan.json")
        plan.write_text(json.dumps({"steps": steps, "named": named, "settings": QUICK | settings}))
        with ForkedProcess(
            "tests.network.plain_spider",
            plan,
            cwd=HERE.parent.parent,
            env=inherited | (environment or {}),
        ) as process:
            try:
                yield process
            finally:
                process.kill()


def crawl(steps, **options):
    """Each step's result by its name, in the order of arrival. The log must stay empty."""
    with crawling(steps, **options) as process:
        output, log = process.communicate(timeout=180)
    assert (log, process.returncode) == ("", 0), log
    return dict(map(json.loads, output.splitlines()))
