"""Imports the product once, and forks a process for each command that `tests.forking` sends.

Its standard input is a socket, and it ends when that closes. Each command has a watcher, which
passes on signals, reports the exit status, and kills the command if the test goes away.
"""

import atexit
import gc
import json
import os
import pkgutil
import runpy
import signal
import socket
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module

import crawler

# What a crawl imports on its way, besides what the product's modules do.
LIBRARIES = [
    "alembic.command",
    "alembic.config",
    "chardet",
    "pydantic.plugin._loader",
    "rich.console",
    "rich.table",
    "scrapy.cmdline",
    "scrapy.dupefilters",
    "scrapy.squeues",
    "scrapy.statscollectors",
    "sqlalchemy.dialects.sqlite",
    "stdnum.isbn",
    "twisted.internet.asyncioreactor",
]
# Tests show that a crawl does without the browser, and a migration's `env` runs when imported.
LEFT_OUT = ("crawler.network.browser.", "crawler.store.migrations.")


def preload():
    from scrapy.settings import Settings

    product = [one.name for one in pkgutil.walk_packages(crawler.__path__, "crawler.")]
    packages = ("crawler.spiders", "crawler.pipelines", "crawler.settings", "scrapy.commands")
    for package in (*packages, "wrapsmith"):
        found = pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
        product += [one.name for one in found]
    components = [
        path.rpartition(".")[0]
        for kind in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS")
        for path in Settings().getdict(f"{kind}_BASE")
    ]
    for name in LIBRARIES + components + product:
        if not name.startswith(LEFT_OUT) and not name.endswith("__main__"):
            with suppress(Exception):  # The command that needs a broken module will say so.
                import_module(name)
    fill_caches()
    assert "twisted.internet.reactor" not in sys.modules, "a reactor cannot be shared by forks"
    gc.freeze()


def fill_caches():
    """Does once what every crawl does at first use, which is half of a small crawl's work."""
    import scrapy.cmdline
    import stdnum.isbn

    from crawler.api.reading import read
    from crawler.engine.arguments import Arguments
    from crawler.text.phrases import Phrases

    for one in gc.get_objects():
        with suppress(Exception):  # As above, the command that needs a broken part will say so.
            if type(one) is Phrases:
                one.search("compiled")
            elif isinstance(one, type) and issubclass(one, Arguments):
                one.model_rebuild()
    with suppress(Exception):
        read("<h1>A Book</h1><p>Author: A. Writer<p>ISBN: 9780306406157<p>£9.99", kind="book")
    stdnum.isbn.split("9780306406157")
    scrapy.cmdline.entry_points = cache(scrapy.cmdline.entry_points)
    scrapy.cmdline.entry_points(group="scrapy.commands")


def serve():
    """Returns, in a new process, the command that it is to run."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system reaps the watchers.
    with socket.socket(fileno=os.dup(0)) as tests:
        while descriptors := socket.recv_fds(tests, 1, 3)[1]:
            if os.fork() == 0:
                break
            for descriptor in descriptors:
                os.close(descriptor)
        else:
            os._exit(0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    line, stdout, stderr = descriptors
    for number, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), stdout, stderr]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with os.fdopen(line, "rb") as messages:
        command = json.loads(messages.readline())
        if pid := os.fork():
            watch(pid, messages)
    return command


def watch(pid, messages):
    def pass_on_signals():
        with suppress(OSError):
            for number in messages:
                os.kill(pid, int(number))
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)

    try:
        os.close(1)
        os.close(2)
        threading.Thread(target=pass_on_signals, daemon=True).start()
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        os.write(messages.fileno(), b"%d\n" % status)
    finally:
        os._exit(0)


def run(module, arguments, cwd, env):
    """Does what `python -m module` does."""
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[0] = cwd
    sys.argv[1:] = arguments
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        if isinstance(ending.code, int):
            end_quickly(ending.code)
        raise


def end_quickly(status):
    """Ends as the interpreter does, short of freeing the server's objects one by one."""
    threading._shutdown()
    atexit._run_exitfuncs()
    with suppress(OSError, ValueError):  # The interpreter then reports it in its own way.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    preload()
    run(**serve())
