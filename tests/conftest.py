import gc
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from tests.forking import ForkedProcess
from tests.serving import serving

PROJECT = Path(__file__).parent.parent

os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
# Or each new interpreter would compile the project again, which takes longer than its work.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# No crawl finds the sentence encoder, unless its test asks for the fixture `hub_with_model`.
# The user's value is passed on under another name, as pytest-xdist's workers inherit ours.
USERS_HUB_CACHE = os.environ.setdefault("USERS_HUB_CACHE", os.environ.get("HF_HUB_CACHE", ""))
os.environ["HF_HUB_CACHE"] = os.devnull
# A shell's background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare the garbage collector all that is imported by now, as a crawl does."""
    gc.freeze()
    gc.set_threshold(20_000)


class Wrapsmith:
    """Runs the real command line in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, *arguments, cold=False, **options):
        """A fork that has the imports done, unless `cold` or an option needs a new interpreter."""
        if not cold and options.keys() <= {"env"}:
            return ForkedProcess("crawler", *arguments, cwd=self.folder, **options)
        return subprocess.Popen(
            [sys.executable, "-m", "crawler", *map(str, arguments)],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def __call__(self, *arguments, status=0, **options):
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=180)
            finally:
                process.kill()
        assert "Traceback" not in stderr, stderr
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    @staticmethod
    def crawl_arguments(spider, *flags, **arguments):
        named = [part for name, value in arguments.items() for part in ("-a", f"{name}={value}")]
        return ["crawl", spider, "-s", "AUTOTHROTTLE_ENABLED=0", *named, *flags]

    def crawl(self, spider, *flags, status=0, **arguments):
        """The finished process, with the feed as `.items`."""
        call = self.crawl_arguments(spider, "-O", "feed.jsonl", *flags, **arguments)
        result = self(*call, status=status)
        result.items = self.read("feed.jsonl") if (self.folder / "feed.jsonl").exists() else None
        return result

    def rows(self, *arguments):
        """What a command writes to `-O`."""
        self(*arguments, "-O", "rows.jsonl")
        return self.read("rows.jsonl")

    def read(self, name):
        with (self.folder / name).open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]


@pytest.fixture
def wrapsmith(tmp_path):
    return Wrapsmith(tmp_path)


@pytest.fixture
def serve():
    """`serve(answer)` starts a site that lasts until the test ends."""
    with ExitStack() as stack:
        yield lambda answer, **options: stack.enter_context(serving(answer, **options))


def require_program(name, package, path=None):
    """The program's path. Without it a test skips, but in CI it fails."""
    if found := shutil.which(name, path=path):
        return found
    report = pytest.fail if os.environ.get("CI") else pytest.skip
    return report(f"needs {name}: apt-get install {package}")
