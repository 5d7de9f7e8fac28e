import tarfile
import time

import pytest

from tests.clock import seconds_later
from tests.releases.jobs import FLAGS, through, write_inputs


@pytest.fixture
def environment():
    return {}


@pytest.fixture
def restore(wrapsmith, release, environment):
    """Unpacks a state folder, and sets the crawls' clock to a minute after it was written."""

    def restore(name):
        with tarfile.open(release / f"{name}.tar.xz") as archive:
            archive.extractall(wrapsmith.folder, filter="data")
            written_at = max(member.mtime for member in archive)
        environment.update(seconds_later(written_at + 60 - time.time()))
        write_inputs(wrapsmith.folder)

    return restore


@pytest.fixture
def crawl(wrapsmith, serve, environment):
    def crawl(site, *arguments):
        proxy = serve(site)
        env = (environment or seconds_later(0)) | through(proxy)
        result = wrapsmith("crawl", *arguments, *FLAGS, "-O", "feed.jsonl", env=env)
        result.items, result.paths = wrapsmith.read("feed.jsonl"), proxy.paths
        return result

    return crawl
